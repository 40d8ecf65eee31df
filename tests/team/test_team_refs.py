"""`check --head` and `--staged` judge git's objects, whatever the work tree holds."""

from harness import contents, run, verdicts

DOUBLE = "def double(n: int) -> int:\n    return {}\n"


def test_two_refs_are_compared_beside_a_work_tree_that_is_neither(repo):
    repo.commit({"pkg/__init__.py": "", "pkg/old.py": DOUBLE.format("n * 2"), "pkg/rate.txt": "1"})
    repo.git("tag", "one")
    repo.commit({"pkg/old.py": DOUBLE.format("n + n")})
    repo.git("tag", "two")
    repo.commit({"pkg/old.py": DOUBLE.format("n * 3")})
    repo.git("tag", "three")
    repo.commit({"pkg/old.py": None, "pkg/__init__.py": "raise SystemExit"})
    repo.write({"pkg/untracked.py": "def ("})
    before = contents(repo.root)
    assert verdicts(repo.check("--base", "one", "--head", "two")) == {"double": "same"}
    found = repo.check("--base", "one...", "--head", "three")["double"]["differences"][0]
    assert (found["call"], found["old"], found["new"]) == ("double(1)", "2", "3")
    assert contents(repo.root) == before
    assert "git knows no commit 'four'" in run("check", "--head", "four").err


def test_what_is_staged_is_judged_with_the_witnesses_that_are_staged(repo):
    repo.write({"mod.py": DOUBLE.format("n * 2")})
    repo.judge("witness", "add", "mod.py:double", "--call", "double(2)", "--run")
    repo.commit({})
    repo.write({"mod.py": DOUBLE.format("n * 3")})
    assert repo.check("--staged") == {}
    repo.git("add", "mod.py")
    repo.write({"mod.py": DOUBLE.format("n * 2")})
    repo.judge("witness", "remove", "mod.py:double", "--all")
    assert verdicts(repo.check("--staged")) == {"double": "violated"}
    repo.git("add", ".probemark")
    assert verdicts(repo.check("--staged")) == {"double": "changed"}
