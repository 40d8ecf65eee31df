"""Scripts that were written for the released command line: its flags, exit codes, JSON and reports."""

import json
import re
import sys

import coverage
import pytest

from harness import UNTIL_FOUND, run
from model_server import ModelServer, fenced
from released import answer, as_released, spawned, stored, unpack

FLAGS = stored("flags.json")
REQUIRED = {
    **dict.fromkeys(("diff", "prove", "witness move", "suppose"), "a b"),
    **dict.fromkeys(("hash", "reach", "rewrite", "conform", "crashes", "repair", "witness add", "witness remove"), "a"),
    "attach": "1",
    "lookup": "--sig a",
    "merge-check": "a --theirs b",
}
FEE = "def fee(amount: int) -> int:\n    return amount * «2→3»"
FLIP = "def flip(on: bool) -> bool:\n    return «False if on else True→not on»"
RARE = "def rare(n: int) -> int:\n    if n == 987654:\n        return 0\n    return 1"
TIDY = "def tidy(text: str | None, width: int = 3) -> str:\n    return text.strip()[:width]"


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_is_accepted(repo, command):
    """An unknown flag keeps the command from running, and must be the only one that is objected to."""
    for flag in FLAGS[command]:
        done = run(*command.split(), *REQUIRED.get(command, "").split(), *flag.split(), "--never-a-flag")
        assert done.code == 4
        assert set(re.findall(r"--[\w-]+", done.err)) - {"--help"} == {"--never-a-flag"}, (flag, done.err)
    assert run(*command.split(), "--help").code == 0


def test_the_version_and_a_failure(repo):
    done = run("--version")
    assert (done.code, done.out.split()[0]) == (0, "probemark")
    done = run("hash", "absent.py:f", "--json")
    assert done.code == 4
    as_released("failure", done.json)


@pytest.mark.parametrize(
    ("name", "text", "codes"),
    [
        ("changed", "def f(n: int) -> int:\n    return n * «2→3»\n\ndef user(n: int):\n    return f(n)", (1, 1, 0)),
        ("same", FLIP, (0, 0, 0)),
        ("added and removed", "def «f() -> int:\n    return 1→g(n):\n    return [n]»", (0, 0, 0)),
        ("signature", "def f(«n→n, m»):\n    return n", (2, 2, 2)),
        pytest.param(
            "blocked",
            "import os\n\ndef f():\n    os.fork() or os._exit(0)\n    return «1→2»",
            (3, 0, 0),
            marks=pytest.mark.posix,
        ),
        ("syntax-error", "def f():\n    return «1→(»", (3, 3, 3)),
        ("import-failed", "«→import absent_module»\ndef f():\n    return «1→2»", (3, 3, 3)),
    ],
    ids=["changed", "same", "added and removed", "signature", "blocked", "syntax-error", "import-failed"],
)
def test_check_gives_each_verdict_with_its_exit_codes(repo, name, text, codes):
    repo.edit({"mod.py": text})
    answer(repo, f"check, {name}", codes[0], "check", budget=5)
    assert tuple(repo.judge("check", "--fail-on", gate, budget=5).code for gate in ("change", "witness")) == codes[1:]


def test_check_of_refs_the_index_and_shards(repo):
    repo.edit({"fees.py": FEE, "other.py": FEE.replace("fee", "toll")})
    repo.git("add", "fees.py")
    assert list(repo.check("--staged", budget=UNTIL_FOUND)) == ["fee"]
    assert list(repo.check("other.py", "--no-cache", budget=UNTIL_FOUND)) == ["toll"]
    repo.commit({})
    shares = [repo.check("--base", "HEAD~", "--head", "HEAD", "--shard", share) for share in ("1/2", "2/2")]
    assert sorted(target for share in shares for target in share) == ["fee", "toll"]


def test_reports_for_ci(repo, tmp_path):
    repo.edit({"fees.py": FEE})
    words = ["check", "--python", repo.python, "--budget", UNTIL_FOUND, "--format"]
    sarif = run(*words, "sarif", "--summary", tmp_path / "summary.md", "--coverage-file", tmp_path / "lines")
    assert (sarif.code, as_released("check --format sarif", sarif.json)["version"]) == (1, "2.1.0")
    (found,) = sarif.json["runs"][0]["results"]
    assert (found["level"], found["partialFingerprints"]["target/v1"]) == ("error", "fees.py:fee")
    assert "`fees.py:1`" in (tmp_path / "summary.md").read_text()
    assert "`fees.py:1`" in run(*words, "markdown").out
    assert run(*words, "github").out.startswith("::error file=fees.py,line=2,")
    assert run(*words, "github", "--fail-on", "witness").out.startswith("::warning file=fees.py,line=2,")
    data = coverage.CoverageData(tmp_path / "lines")
    data.read()
    assert data.lines(str(repo.root / "fees.py")) == [2]


@pytest.mark.parametrize(
    ("aspect", "target", "text"),
    cases := [
        ("value", "f", "def f():\n    return «1→2»"),
        ("exception", "f", "def f():\n    raise «KeyError→ValueError»"),
        ("output", "f", "def f():\n    print(«1→2»)"),
        ("arguments", "f", "def f(items: list[int]):\n    items.append(«1→2»)"),
        ("state", "C.f", "class C:\n    def f(self):\n        self.n = «1→2»"),
        ("globals", "f", "n = 0\ndef f():\n    global n\n    n = «1→2»"),
        ("aliasing", "f", "def f(items: list[int]):\n    return «items→list(items)»"),
        ("effects", "f", "def f():\n    open('«a→b»', 'w').close()"),
        ("termination", "f", "def f():\n    while «False→True»:\n        pass"),
    ],
    ids=[case[0] for case in cases],
)
def test_diff_names_each_aspect(repo, aspect, target, text):
    assert as_released(f"diff, {aspect}", repo.diff(text, "changed", target))["differences"][0]["aspect"] == aspect


def test_hash_and_the_ledgers_commands(repo):
    repo.edit({"fees.py": FEE, "rare.py": RARE})
    words = ["--setup", "n = 2", "--call", "fee(n)", "--note", "Two each"]
    added = answer(repo, "witness add", 0, "witness", "add", "fees.py:fee", *words, "--old")
    answer(repo, "check, violated", 2, "check", "--fail-on", "witness")
    answer(repo, "hash", 0, "hash", "fees.py:fee", "--push", budget=0.5)
    repo.write({"fees.py": "def toll(amount: int) -> int:\n    return 2 * amount"})
    answer(repo, "witness move", 0, "witness", "move", "fees.py:fee", "fees.py:toll")
    (moved,) = repo.judge("witness", "list").json["witnesses"]
    assert (moved["call"], moved["note"], moved["holds"]) == ("toll(n)", added["note"], True)
    answer(repo, "witness remove", 0, "witness", "remove", "fees.py:toll", moved["id"][:6])
    assert [item["call"] for item in answer(repo, "reach", 0, "reach", "rare.py:rare")["kept"]] == ["rare(987654)"]
    answer(repo, "witness remove", 0, "witness", "remove", "rare.py:rare", "--all")
    repo.write({".probemark/witnesses/rare.py/rare/bad.json": "{", "stuck.py": "import absent_module\ndef f(): ..."})
    answer(repo, "witness list, damaged", 3, "witness", "list")
    answer(repo, "hash, no address", 3, "hash", "stuck.py:f")


def test_capture_attach_and_verify(repo):
    attach = "subprocess.run([sys.executable, '-m', 'probemark', 'attach', '--json', str(os.getpid())], check=True)"
    repo.edit({"fees.py": FEE, "test_it.py": "import fees\nfees.fee(41)"})
    repo.write({"test_more.py": f"import os, subprocess, sys, test_it\n{attach}\nsys.exit(7)"})
    done = spawned("capture", "--json", "--modules", "fees", "--", sys.executable, "test_more.py")
    assert done.returncode == 7, done
    *attached, last = done.stdout.splitlines()
    as_released("attach", json.loads("".join(attached)))
    assert as_released("capture", json.loads(last))["calls"] == 1
    done = spawned("verify", "--json", "--budget", UNTIL_FOUND, "--changed-only", "--", sys.executable, "test_it.py")
    assert done.returncode == 1, done
    as_released("verify", json.loads(done.stdout))


def test_the_mint_dialogue_takes_every_kind_of_answer(repo):
    head = "def pick(wide: bool) -> int:\n    "
    repo.commit({"one/a.py": f"{head}return 1", "one/b.py": f"{head}return 2"})
    words = ["mint", "--json", "--python", repo.python, "--intent", "Picks.", "--sig", "def pick(wide: bool) -> int"]

    def talk(out, confirmations, *answers):
        typed = "".join(json.dumps(item) + "\n" for item in answers)
        done = spawned(*words, "--candidates", "one", "--out", out, "--confirm", confirmations, typed=typed)
        return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]

    code, lines = talk("a.py", 1, {"choose": 99}, {"choose": 0}, {"back": True}, {"stop": True})
    assert (code, lines[-1]["done"]["file"], sum("error" in line for line in lines)) == (3, None, 1)
    as_released("mint, stopped", lines)
    code, lines = talk("b.py", 0, {"expect": "2"})
    assert (code, as_released("mint", lines)[-1]["done"]["file"]) == (0, "b.py")
    assert "return 2" in (repo.root / "b.py").read_text()
    talk("d.py", 0, {"invalid": True})
    assert len(repo.judge("witness", "list", "d.py").json["invalid"]) == 1
    assert talk("c.py", 0, {"raises": "KeyError"})[0] == 3
    repo.write({"c.py": f"{head}raise KeyError"})
    assert [item["holds"] for item in repo.judge("witness", "list", "c.py").json["witnesses"]] == [True]


def test_mint_from_a_policy(repo):
    unpack("policy", repo.root)
    code = (repo.root / "postage.py").read_text().partition("    if grams")[0]
    policy = re.sub(r"(?m)^call = .*", "", (repo.root / "postage.toml").read_text())
    repo.commit({"postage.py": f'{code}    """What a parcel costs."""\n    ...', "postage.toml": policy})
    answer(repo, "mint --policy", 0, "mint", "--policy", "postage.toml")
    assert repo.judge("conform", "postage.toml").code == 0


def test_rewrite_and_reach_with_a_model(repo, monkeypatch):
    lock = "import zlib\ndef lock(s: str):\n    if zlib.crc32(s.encode()) == 907060870:\n        return 1"
    repo.commit({"flags.py": "def flip(on: bool) -> bool:\n    return False if on else True", "lock.py": lock})
    with ModelServer([fenced("def flip(on: bool) -> bool:\n    return not on"), fenced("lock('hello')")]) as model:
        answer(repo, "rewrite", 0, "rewrite", "flags.py:flip", "--base-url", model.url, "--write", budget=5)
        monkeypatch.setenv("PROBEMARK_MODEL_URL", model.url)
        kept = answer(repo, "reach --ask-model", 0, "reach", "lock.py:lock", "--ask-model", budget=0.3)["kept"]
    assert "not on" in (repo.root / "flags.py").read_text()
    assert "lock('hello')" in [item["call"] for item in kept]


def test_prove(repo):
    repo.write({"a.py": "def f(n: int) -> int:\n    return n * 2\n\ndef g(n: int) -> int:\n    return n + n"})
    repo.write({"a.c": "int f(int n) { return n + 1 > n; }\nint g(int n) { return 1; }"})
    answer(repo, "prove", 0, "prove", "a.py:f", "a.py:g", "--assume", "n > 0", budget=0.3)
    answer(repo, "prove, C", 1, "prove", "a.c:f", "a.c:g", "--int-width", 16)


def test_suppose_crashes_explain_and_repair(repo):
    repo.commit({"labels.py": TIDY, "fees.py": "def fee(n: int) -> int:\n    return n * 2"})
    answer(repo, "suppose", 0, "suppose", "labels.py:tidy", "text=None", budget=0.3)
    answer(repo, "crashes", 1, "crashes", "labels.py", budget=0.3)
    answer(repo, "explain", 0, "explain", "labels.py:2", "--raises", "AttributeError", budget=0.3)
    repo.judge("witness", "add", "fees.py:fee", "--call", "fee(5)", "--expect", "10")
    repo.write({"fees.py": "def fee(n: int) -> int:\n    return n * 3"})
    answer(repo, "explain, a target", 0, "explain", "fees.py:fee", budget=0.3)
    assert "n * 2" in answer(repo, "repair", 0, "repair", "fees.py:fee", "--write", budget=0.3)["source"]
    assert "n * 2" in (repo.root / "fees.py").read_text()


def test_merge_check(repo):
    bill = "from prices import price\n\ndef bill(n: int) -> int:\n    return price(n)"
    price = "def price(n: int) -> int:\n    return n * 300"
    repo.commit({"prices.py": price, "bills.py": bill})
    for branch, text in (("prices", price), ("bills", bill)):
        repo.git("switch", "--create", branch, "main")
        repo.commit({f"{branch}.py": f"{text} - 5"})
    answer(repo, "merge-check", 2, "merge-check", "main", "--ours", "bills", "--theirs", "prices")


def test_setting_up(repo):
    repo.edit({"fees.py": FEE})
    for words in ("init", "trust", "trust --revoke", "install-hook", "install-hook --remove"):
        done = run(*words.split(), "--json")
        assert done.code == 0
        as_released(words, done.json)
    answer(repo, "doctor", 0, "doctor")
    repo.write({"broken.py": "import absent_module"})
    answer(repo, "doctor, no import", 3, "doctor", "broken.py")


def test_the_demo(repo):
    done = repo.judge("demo")
    assert done.code == 0
    # Its verdicts depend on the time that it is given.
    steps = done.json["steps"]
    assert steps and all(isinstance(step["edit"], str) and step["results"][0]["verdict"] for step in steps)
