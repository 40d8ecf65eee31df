"""`hash`, `init`, `trust`, `doctor`, `demo` and `--version`."""

import importlib.metadata
import subprocess
import sys
import tomllib

import pytest

from harness import UNTIL_FOUND, contents, run
from probemark.source.trust import is_trusted, trust_folder

SIGN = """
    def f(n: int):
        if n < 0:
            return "below"
        if n == 4711:
            return "cologne"
        return "above"
"""


def test_version():
    done = subprocess.run([sys.executable, "-m", "probemark", "--version"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, f"probemark {importlib.metadata.version('probemark')}\n")


def test_no_command_lists_the_commands():
    done = run()
    assert done.code == 4 and "doctor" in done.err


def test_hash_gives_examples_that_reach_all_that_it_claims(repo):
    found = repo.hash(SIGN, budget=UNTIL_FOUND)
    assert found["coverage"] == {
        "lines": 5, "lines_reached": 5, "unreached_lines": [], "branches": 4, "branches_reached": 4,
    }  # fmt: skip
    assert (found["target"], found["evidence"], found["reason"]) == ("f", None, None)
    assert {example["result"] for example in found["examples"]} == {"'below'", "'cologne'", "'above'"}
    assert all(repo.replay(".", example)["outcome"] == example["result"] for example in found["examples"])
    assert run("hash", "mod.py:f", "--python", repo.python).out.startswith(found["address"] + "\n")


def test_diff_of_two_names_in_one_file(repo):
    repo.write({"mod.py": "def slow(n: int): return n + n\ndef fast(n: int): return n << 1\ndef bad(n: int): return n"})
    assert repo.judge("diff", "mod.py:slow", "mod.py:fast").json["verdict"] == "same"
    assert repo.judge("diff", "mod.py:slow", "mod.py:bad").json["verdict"] == "changed"


@pytest.mark.parametrize("before", [None, b"[project]\nname = 'x'", b"\xef\xbb\xbf[tool.other]\r\nn = 1\r\n"])
def test_init_adds_the_table_once_and_keeps_the_rest(repo, before):
    path = repo.root / "pyproject.toml"
    repo.edit({"app.py": "def f(): return «1→2»"} | ({"pyproject.toml": before} if before else {}))
    assert run("init", "--json").json == {"file": str(path), "added": True}
    after = path.read_bytes()
    assert after.startswith(before or b"")
    assert tomllib.loads(after.decode("utf-8-sig"))["tool"]["probemark"] == {"version": 1}
    assert "already has" in run("init").out
    assert path.read_bytes() == after
    assert repo.judge("check").code == 1


def test_init_leaves_a_broken_file_alone(repo):
    repo.write({"pyproject.toml": "[project"})
    before = contents(repo.root)
    assert run("init").code == 4
    assert contents(repo.root) == before


def test_trust_is_kept_outside_the_project_and_can_be_revoked(repo, tmp_path):
    repo.commit({"lib/app.py": "X = 1"})
    before = contents(repo.root)
    assert not is_trusted(repo.root)
    assert run("trust", "lib", "--json").json == {"root": str(repo.root), "trusted": True}
    assert repo.judge("doctor").json["trusted"]
    assert not is_trusted(tmp_path) and trust_folder().is_relative_to(tmp_path.parent)
    assert list(trust_folder().glob("*.json")) and contents(repo.root) == before
    assert run("trust", "--revoke").code == 0
    assert not is_trusted(repo.root)


def test_doctor_explains_an_import(repo):
    repo.edit({"src/shop/__init__.py": "", "src/shop/tax.py": "X = 1\n«→import absent»"})
    done = repo.judge("doctor")
    (module,) = done.json["modules"]
    assert done.code == 3
    assert (module["module"], module["import_root"]) == ("shop.tax", str(repo.root / "src"))
    assert "No module named 'absent' at src/shop/tax.py:2" in module["problem"]
    assert done.json["interpreter"]["version"] == ".".join(map(str, sys.version_info[:3]))
    assert repo.judge("doctor", "src/shop/__init__.py").code == 0


def test_doctor_without_git(repo):
    repo.write({"app.py": "X = 1"})
    done = run("doctor", "--python", repo.python)
    assert done.code == 0
    assert "not in a git repository" in done.out and "sandbox" in done.out


def test_demo(repo):
    refactor, bug = (step["results"] for step in repo.judge("demo", budget=1).json["steps"])
    assert [result["verdict"] for result in refactor] == ["same"]
    assert {result["target"]: result["verdict"] for result in bug}["vat"] == "changed"
    assert not contents(repo.root)
