"""An unchanged `check` starts no interpreter, and no change that matters goes unnoticed."""

import os
import subprocess
import sys
import time
import zlib

import pytest
from platformdirs import user_cache_path

from harness import budget_flags, make_environment, run, write_interpreter
from probemark.session import cache_store

BUDGET = 0.1
FEES = """
    def fee(amount: int) -> int:
        return amount * «2→3»


    def rare(amount: int) -> int:
        if hash(str(amount)) == 12345:
            return «1→2»
        return 0
"""


class Checker:
    """Runs `check` with an interpreter that notes each of its starts."""

    def __init__(self, repo, python=sys.executable):
        self.repo, self._log = repo, repo.root.parent / "starts"
        repo.python = write_interpreter(repo.root.parent / "python", self._log, python)

    def __call__(self, *words, budget=BUDGET):
        time.sleep(0.03)  # Nothing is kept about a file that was written in the same tick of the clock.
        self._log.write_text("")
        self.results = self.repo.check(*words, budget=budget)
        return "-S" in self._log.read_text().split()

    def verdict(self, target):
        return self.results[target]["verdict"]


@pytest.fixture
def ran(repo):
    return Checker(repo)


def entries():
    return sorted(user_cache_path("probemark").glob("results/*/*"))


def test_an_unchanged_check_runs_nothing_and_says_the_same(repo, ran):
    repo.edit({"fees.py": FEES, "other.py": "def unrelated():\n    return 1"})
    assert repo.judge("witness", "add", "other.py:unrelated", "--call", "unrelated()", "--expect", "1").code == 0
    assert ran()
    first, status = ran.results, repo.git("status", "--porcelain", "--ignored")
    assert not ran()
    assert ran.results == first
    assert (ran.verdict("fee"), ran.verdict("rare")) == ("changed", "unverified")
    assert entries()
    assert repo.git("status", "--porcelain", "--ignored") == status

    repo.write({"other.py": "def unrelated():\n    return 2"})
    assert ran()
    assert ran.verdict("unrelated") == "violated"
    assert ran.results["rare"] == first["rare"]


def test_comments_and_formatting_run_nothing_and_move_the_lines(repo, ran):
    repo.edit({"fees.py": FEES})
    assert ran()
    path = repo.root / "fees.py"
    text = path.read_text().replace("amount * 3", "(\n        amount*3  # Triple.\n    )")
    path.write_bytes(("\ufeff# Fees.\n\n" + text).replace("\n", "\r\n").encode())
    assert not ran()
    rare = ran.results["rare"]
    assert (rare["line"], rare["unreached_lines"], rare["coverage"]["unreached_lines"]) == (9, [11], [11])
    assert "reached line 11." in rare["message"]

    path.write_text(text.replace("def fee", "# probemark: assume amount == 0\ndef fee"))
    assert ran()
    assert ran.verdict("fee") == "same"
    path.write_text(text.replace("return 2", "return 2  # pragma: no cover"))
    assert ran()
    assert ran.results["rare"]["coverage"]["unreached_lines"] == []
    repo.write({".coveragerc": "[report]\nexclude_also = Untested", "fees.py": text})
    assert ran()
    path.write_text(text.replace("return 2", "return 2  # Untested."))
    assert ran()
    assert ran.results["rare"]["coverage"]["unreached_lines"] == []


READERS = {
    "a module": ("helper.py", "import helper\nseen = lambda: helper.N", "N = {}"),
    "a module that a call imports": ("helper.py", "seen = lambda: __import__('hel' + 'per').N", "N = {}"),
    "a file read on import": ("n.txt", "N = int((HERE / 'n.txt').read_text())\nseen = lambda: N", "{}"),
    "a file read by a call": ("n.txt", "seen = lambda: int(os.read(os.open(HERE / 'n.txt', 0), 9))", "{}"),
    "a file outside": ("../n.txt", "seen = lambda: int((HERE.parent / 'n.txt').read_text())", "{}"),
    "a file's existence": ("n.txt", "seen = lambda: int((HERE / 'n.txt').exists())", None),
    "a folder's names": ("in/n.txt", "seen = lambda: len(list(HERE.glob('in/*')))", None),
    "an optional module": ("helper.py", "import importlib.util as u\nseen = lambda: bool(u.find_spec('helper'))", None),
    "a library": ("../library/helper.py", "import helper\nseen = lambda: helper.N", "N = {}"),
}


@pytest.mark.parametrize(("file", "reader", "content"), READERS.values(), ids=READERS)
def test_a_change_that_git_does_not_see_is_noticed(repo, ran, monkeypatch, file, reader, content):
    monkeypatch.setenv("PYTHONPATH", str(repo.root.parent / "library"))
    head = "import os, pathlib\nHERE = pathlib.Path(__file__).parent\n"
    code = f"{head}{reader}\ndef total():\n    return seen() * «2→3»"
    repo.edit({"sums.py": code, ".gitignore": "helper.py\nn.txt", **({file: content.format(0)} if content else {})})
    assert ran()
    assert not ran()
    assert ran.results["total"]["reason"] == "unobserved"  # Twice nothing is three times nothing.
    before = content and (repo.root / file).stat()
    repo.write({file: (content or "{}").format(1)})
    if before and sys.platform != "win32":  # The same size and time, as after `cp -p`. Windows cannot notice that.
        os.utime(repo.root / file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ran()
    assert ran.verdict("total") == "changed"


def test_whatever_else_a_result_depends_on_is_noticed(repo):
    python, packages = make_environment(repo.root.parent / "env")
    ran = Checker(repo, python)
    repo.edit({"fees.py": "def fee():\n    return «2→3»", "test_fees.py": "import fees", "pyproject.toml": ""})

    def commit_a_test():
        repo.write({"test_fees.py": "from fees import fee\ndef test():\n    fee()"})
        repo.git("commit", "--message", "Test", "test_fees.py")

    steps = {
        "a test in the baseline": commit_a_test,
        "the settings": lambda: repo.write({"pyproject.toml": "[tool.probemark]\nenv = { A = 'b' }"}),
        "the ledger": lambda: repo.judge("witness", "add", "fees.py:fee", "--call", "fee()", "--expect", "3"),
        "recorded calls": lambda: repo.write({".probemark/recorded/any.json": "{}"}),
        "a package": lambda: packages.joinpath("a-1.dist-info").mkdir(),
        "the interpreter": lambda: repo.python.write_text(repo.python.read_text() + "\n"),
    }
    assert ran()
    for name, step in steps.items():
        assert not ran(), name
        step()
        assert ran(), name
    assert ran(budget=BUDGET * 2)


def test_another_probemark_does_not_use_these_answers(repo, ran, monkeypatch):
    repo.edit({"fees.py": "def fee():\n    return «2→3»"})
    assert ran()
    monkeypatch.setattr("probemark.verdict.caching.cache.own_code", lambda: "another")
    assert ran()


def test_a_failure_that_may_pass_is_not_kept(repo, ran):
    repo.edit({"fees.py": "import missing\ndef fee():\n    return «2→3»", "exits.py": EXITS})
    assert ran()
    assert [ran.results[name]["reason"] for name in ("fee", "leave")] == ["import-failed", "crashed"]
    assert not entries()


EXITS = "import os\ndef leave():\n    os._exit(«2→3»)"


def test_the_cache_can_be_switched_off_damaged_or_unwritable(repo, ran, monkeypatch):
    repo.edit({"fees.py": "def fee():\n    return «2→3»"})
    assert ran("--no-cache")
    with monkeypatch.context() as patch:
        patch.setenv("PROBEMARK_NO_CACHE", "1")
        assert ran()
    repo.write({"pyproject.toml": "[tool.probemark]\ncache = false"})
    assert ran()
    assert not entries()

    repo.write({"pyproject.toml": None})
    assert ran()
    for damage in (lambda whole: whole[:-2], lambda whole: whole[:40] + bytes([whole[40] ^ 1]) + whole[41:]):
        for entry in entries():
            entry.write_bytes(damage(entry.read_bytes()))
        assert ran()
        assert ran.verdict("fee") == "changed"
    assert not ran()
    assert ran("--no-cache")
    for name in ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(entry))
    assert ran()
    assert ran.verdict("fee") == "changed"


WRITER = """
import os, sys
from probemark.session import cache_store
cache_store.SUBFOLDER_ENTRIES = 5
for number in range(300):
    key = f"a{number % 9}"
    cache_store.CacheStore().put(key, [key * 500, os.getpid()], on_disk=True)
    found = cache_store.CacheStore().get(key, on_disk=True)
    assert found is None or found[0] == key * 500
"""


def test_writers_share_a_bounded_folder(monkeypatch):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert 0 < len(entries()) <= 5
    monkeypatch.setattr(cache_store, "SUBFOLDER_BYTES", 30_000)
    for number in range(8):
        cache_store.CacheStore().put(f"a{number}", os.urandom(9000).hex(), on_disk=True)
    assert 9000 < sum(entry.stat().st_size for entry in entries()) <= 30_000


def test_callers_that_the_budget_leaves_are_counted_and_never_pass(repo, ran):
    callers = "".join(f"def use_{number}():\n    return helper() + {number}\n" for number in range(3))
    repo.edit({"app.py": "def helper():\n    return «2→len('ab')»\n" + callers})
    for left in (2, 1):
        ran("--callers-budget", "0.0001")
        assert next(iter(ran.results)) == "helper"
        assert [result["verdict"] for result in ran.results.values()] == ["same"] * (4 - left) + ["unverified"] * left
        assert f"{left} of 3 users of the edited code left" in ran.results["use_2"]["message"]
    done = run("check", "--no-cache", "--callers-budget", "0.0001", *budget_flags(BUDGET), "--python", repo.python)
    assert done.code == 3
    assert "unverified 2 targets: use_1, use_2\n" in done.out
    ran("--callers-budget", "0.0001")
    assert {result["verdict"] for result in ran.results.values()} == {"same"}


@pytest.mark.posix  # Windows also looks in the current folder, where an input can put the tool.
def test_path_counts_only_for_code_that_looks_at_it(repo, ran, monkeypatch, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    (tools / "rare-tool").touch(0o755)
    repo.edit({"fees.py": "def fee():\n    return «2→3»"})
    assert ran()
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert not ran()

    repo.edit({"fees.py": "import shutil\ndef fee():\n    return bool(shutil.which('rare-tool')) * «2→3»"})
    assert ran()
    assert not ran()
    assert ran.verdict("fee") != "changed"
    monkeypatch.setenv("PATH", str(tools), prepend=os.pathsep)
    assert ran()
    assert ran.verdict("fee") == "changed"


def test_a_search_that_was_starved_of_time_is_not_kept(repo, monkeypatch):
    repo.edit({"fees.py": "def fee(n: int):\n    return «1→2» if hash(str(n)) == 12345 else 0"})
    monkeypatch.setattr("probemark.tuning.PATIENCE", 1e12)  # Only the clock ends the search.

    def is_kept(seconds_waited_for_core):
        monkeypatch.setattr("probemark.system.seconds_waited_for_core", seconds_waited_for_core)
        time.sleep(0.03)  # As in `Checker`.
        assert run("check", "--budget", "0.001", "--python", repo.python).code in (0, 3)
        return any(b'"runs":{' in zlib.decompress(entry.read_bytes()).replace(b" ", b"") for entry in entries())

    assert not is_kept(time.monotonic)
    assert is_kept(lambda: 0.0)


def test_a_new_file_that_grows_counts_only_for_its_readers(repo, ran):
    reader = "import os\ndef size():\n    return os.stat(os.path.dirname(__file__) + '/new.bin').st_size"
    repo.edit({"fees.py": "def fee():\n    return «2→3»", "sizes.py": reader})
    repo.write({"run.log": b"1", "new.bin": b"1"})
    assert ran()
    repo.write({"run.log": b"12"})
    assert not ran()
    repo.write({"new.bin": b"123"})
    assert ran()
    assert ran.results["size"]["differences"][0]["new"] == "3"
