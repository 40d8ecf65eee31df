"""Each mistake gets one plain message with its cause."""

import sys

import pytest

from harness import run, write_program

APP = {"app.py": "def fee(kg: int): return «1→2»"}


def refused(*words):
    done = run(*words)
    assert (done.code, done.out) == (4, "")
    assert done.err.startswith("probemark") and done.err.count("\n") == 1, done.err
    return done.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("hash app.py", "names no target"),
        ("hash app.py:", "names no target"),
        ("hash absent.py:fee", "There is no file absent.py"),
        ("hash .:fee", "There is no file"),
        ("hash notes.txt:fee", "must end in .py"),
        ("hash app.py:fees", "Did you mean fee?"),
        ("hash app.py:Box.open", "It has: fee"),
        ("diff app.py:x app.py:x", "has no target 'x'"),
        ("diff app.py:fee", "required"),
        ("check --base nowhere", "git knows no commit 'nowhere'"),
        ("check --base nowhere...", "git knows no commit"),
        ("check --base=--all", "git knows no commit"),
        ("check absent", "There is no file or folder"),
        ("check . /", "outside the project"),
        ("check --python /absent/python", "There is no Python interpreter at /absent/python"),
        ("check --python notes.txt", "There is no Python interpreter"),
        ("check --python nothing", "is not a working Python interpreter"),
        ("check --budget 0", "seconds above 0"),
        ("check --budget nan", "seconds above 0"),
        ("check --budget 1,5", "seconds above 0"),
        ("check --fail-on never", "invalid choice"),
        ("frobnicate", "invalid choice"),
        ("init absent", "There is no folder absent"),
        ("trust absent", "There is no folder absent"),
        ("doctor absent.py", "There is no file absent.py"),
    ],
)
def test_usage(repo, programs, words, cause):
    write_program(programs / "nothing", "")
    repo.edit(APP | {"notes.txt": "text"})
    assert cause in refused(*words.split())


def test_no_repository_and_no_commit(repo):
    repo.write({"app.py": "X = 1"})
    assert "not in a git repository" in refused("check")
    repo.git("init")
    assert "no commit yet" in refused("check")


def test_git_is_not_installed(repo, monkeypatch):
    repo.edit(APP)
    monkeypatch.setenv("PATH", str(repo.root))
    assert "git is not installed" in refused("check")
    assert "needs git" in refused("demo")


@pytest.mark.posix
def test_an_interpreter_that_is_too_old(repo):
    repo.edit(APP | {"old-python": '#!/bin/sh\n[ "$2" = -c ] && echo 3.8'})
    (repo.root / "old-python").chmod(0o755)
    assert "is Python 3.8, and probemark needs 3.9" in refused("check", "--python", "./old-python")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("[tool.probemark", "not valid TOML"),
        ("[tool]\nprobemark = 1", "must be a table"),
        ("[tool.probemark]\nbugdet = 1", "no setting 'bugdet'"),
        ("[tool.probemark]\nbudget = '3'", "number of seconds"),
        ("[tool.probemark]\nbudget = true", "number of seconds"),
        ("[tool.probemark]\nversion = 2", "needs a newer probemark"),
        ("[tool.probemark]\nexclude = 'tests'", "list of patterns"),
        ("[tool.probemark]\nenv = { N = 1 }", "table of strings"),
        ("[tool.probemark]\nsetup = 'import'", "Python statements"),
        ("[tool.probemark]\nmemory = 1", "at least 64"),
        ("[tool.probemark]\nprocesses = 'threads'", '"spawn"'),
        ("[tool.probemark]\npython = 'env/bin/python'", "from the python setting"),
        ("[tool.probemark]\ntrusted = true", "no setting 'trusted'"),
        ("[tool.probemark.targets.fee]\nignore = true", "a table for each target"),
        ("[tool.probemark.targets.'app.py:fee']\nassume = ['kg >']", "conditions in Python"),
        ("[tool.probemark.targets.'app.py:fee']\nassume = ['kg = 1']", "conditions in Python"),
    ],
)
def test_settings(repo, table, cause):
    repo.edit(APP | {"pyproject.toml": table})
    assert cause in refused("check")


@pytest.mark.parametrize("comment", ["skip", "example", "example fee(", "assume kg = 1"])
def test_comments(repo, comment):
    repo.edit({"app.py": f"# probemark: {comment}\n{APP['app.py']}"})
    assert "app.py:1: `# probemark: " in refused("check", "--python", sys.executable)


def test_with_json_an_error_is_json_too(repo):
    done = run("check", "--json")
    assert done.code == 4
    assert "not in a git repository" in done.json["error"]


@pytest.mark.parametrize(
    ("text", "reason", "cause"),
    [
        (b"def fee(kg: int):\n    return (1\n", "syntax-error", "was never closed (line 2)"),
        (b"def fee(kg: int):\n<<<<<<< HEAD\n", "syntax-error", "(line 2)"),
        (b"def fee(kg: int):\n\n    return '\xe9'\n", "syntax-error", "not valid utf-8"),
        (b"# coding: klingon\n", "syntax-error", "klingon"),
        (b"# coding: hex\n", "syntax-error", "hex"),
        ("def fee(kg): return 1".encode("utf-16"), "syntax-error", "UTF-16"),
        (b"X = 1\0", "syntax-error", "null bytes"),
        (b"def fee(kg: int): break\n", "import-failed", "'break' outside loop"),
        (b"import absent\ndef fee(kg: int): return 2", "import-failed", "No module named 'absent' at app.py:1"),
        (b"1 / 0\ndef fee(kg: int): return 2", "import-failed", "ZeroDivisionError"),
        (b"raise SystemExit(1)\ndef fee(kg: int): return 2", "import-failed", "SystemExit"),
        (b"input()\ndef fee(kg: int): return 2", "import-failed", "EOFError"),
        (b"import os; os.abort()\ndef fee(kg: int): return 2", "import-failed", "the interpreter ended"),
    ],
)
def test_a_broken_file(repo, text, reason, cause):
    repo.commit({"app.py": "def fee(kg: int): return 1"})
    repo.write({"app.py": text})
    done = repo.judge("check", "--fail-on", "witness")
    (result,) = done.json["results"]
    assert (done.code, done.err, result["verdict"], result["reason"]) == (3, "", "unverified", reason)
    assert cause in result["message"] and "\n" not in result["message"]
    surveyed = repo.judge("hash", "app.py:fee")
    assert (surveyed.code, surveyed.json["address"], surveyed.json["reason"]) == (3, None, reason)


def test_an_import_that_never_ends(repo):
    repo.edit({"app.py": "10 ** 10 ** 9\n" + APP["app.py"], "pyproject.toml": "[tool.probemark]\nimport-timeout = 0.5"})
    assert "did not finish within 0.5 s" in repo.check()["fee"]["message"]


def test_a_baseline_that_does_not_parse(repo):
    repo.edit({"app.py": "def fee(kg: int): return «(→1»"})
    assert "the baseline's app.py does not parse" in repo.check()["fee"]["message"]
