"""Drives the command line on scratch projects. Most tests are data given to `Repo.diff` or `Repo.check`."""

import contextlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import venv
from dataclasses import dataclass
from pathlib import Path

from probemark import system
from probemark.cli.main import main

# A search that finds a difference ends there, so a long budget costs nothing and makes up for a busy machine.
UNTIL_FOUND = 20
BRIEF = 0.5
CALLS_PER_SECOND = 2000
EXIT_CODES = {"same": 0, "added": 0, "removed": 0, "changed": 1, "signature": 2, "unverified": 3}
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # On Windows, that ends a process as abruptly.
REPLAYER = Path(__file__).with_name("replayer.py")
PLAIN = re.compile(r"-?\d+|True|False|None|'[\w ]{,30}'|raises \w+")


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*words):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
    return Run(code, out.getvalue(), err.getvalue())


def budget_flags(seconds):
    """A short budget is given as the calls that it is worth, so that a busy machine cannot change a result."""
    return ["--budget", seconds] if seconds >= UNTIL_FOUND else ["--search-calls", round(seconds * CALLS_PER_SECOND)]


def source(text):
    return textwrap.dedent(text).lstrip("\n").rstrip(" \n") + "\n"


def versions(marked):
    """The old and the new text of a source in which each edit is written `«old→new»`."""
    assert "«" in marked, "the case has no edit"
    return [re.sub(r"«(.*?)→(.*?)»", rf"\{side}", source(marked), flags=re.DOTALL) for side in (1, 2)]


def verdicts(results):
    return {target: result["verdict"] for target, result in results.items()}


def contents(folder):
    """Every byte and mode below a folder."""
    return {path: (path.lstat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def write_program(path, body):
    """A stand-in for a command: Python that has `json`, `os`, `sys` and `time`. Returns the path that runs it."""
    path.write_text(f"#!{sys.executable} -IS\nimport json, os, sys, time\n{body}\n", encoding="utf-8")
    path.chmod(0o755)
    if sys.platform != "win32":
        return path
    launcher = path.with_name(f"{path.name}.cmd")
    launcher.write_text(f'@"{sys.executable}" -I -S -X utf8 "{path}" %*\n')
    return launcher


def write_interpreter(path, log, python=sys.executable):
    """A shim, as pyenv's are, that notes its first argument in `log` and runs `python`. Returns its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        (path := path.with_suffix(".bat")).write_text(f'@>>"{log}" echo %1\n@"{python}" %*\n')
    else:
        path.write_text(f'#!/bin/sh\necho "$1" >> "{log}"\nexec "{python}" "$@"\n')
        path.chmod(0o755)
    return path


def make_environment(folder):
    """An empty virtual environment's interpreter and its folder of packages."""
    venv.create(folder, symlinks=sys.platform != "win32")
    return folder / system.PYTHONS_IN_ENVIRONMENT[0], next(folder.glob("[lL]ib/**/site-packages"))


def script_output(repo, script, in_baseline=False, **variables):
    """What a script prints in the work tree, or in the baseline."""
    path = repo.root.parent / "script.py"
    path.write_text(script, encoding="utf-8")
    if in_baseline:
        repo.git("stash")
    environment = {name: os.environ[name] for name in system.NEEDED_VARIABLES if name in os.environ}
    environment |= {"PATH": os.defpath, "PYTHONHASHSEED": "0", **variables}
    done = subprocess.run([sys.executable, "-B", path], cwd=repo.root, env=environment, capture_output=True, text=True)
    if in_baseline:
        repo.git("stash", "pop")
    assert done.returncode == 0, done.stderr
    return done.stdout


def notebook(*cells, **metadata):
    """A notebook's JSON. A cell that starts with `# ` is a heading, and each of the others is code."""
    listed = [
        {"cell_type": "markdown" if text.startswith("# ") else "code", "source": text.splitlines(keepends=True)}
        for text in (source(cell).removesuffix("\n") for cell in cells)
    ]
    return json.dumps({"cells": listed, "metadata": metadata, "nbformat": 4}, ensure_ascii=False)


class Repo:
    def __init__(self, root):
        self.root = root
        self.python = sys.executable

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else source(content).encode())

    def git(self, *words):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *words]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files):
        self.write(files)
        if not (self.root / ".git").exists():
            self.git("init", "--initial-branch=main", "--template=")
        self.git("add", "--all")
        self.git("commit", "--message", "Edit")

    def edit(self, files):
        """Commit the old side of each marked file, and leave the new side in the work tree."""
        marked = {name: versions(text) for name, text in files.items() if isinstance(text, str) and "«" in text}
        self.commit(files | {name: old for name, (old, _) in marked.items()})
        self.write({name: new for name, (_, new) in marked.items()})

    def judge(self, *words, budget=BRIEF):
        python = ["--python", self.python] if self.python else []
        done = run(*words, "--json", *budget_flags(budget), *python)
        assert done.code != 4, done.err
        return done

    def check(self, *words, budget=BRIEF):
        """The results by target."""
        results = self.judge("check", *words, budget=budget).json["results"]
        by_target = {result["target"]: result for result in results}
        assert len(by_target) == len(results), results
        return by_target

    def hash(self, text, target="f", file="mod.py", budget=BRIEF):
        self.write({file: text})
        return self.judge("hash", f"{file}:{target}", budget=budget).json

    def diff(self, marked, verdict, target="f", beside=None, budget=None):
        """Compare the two sides of a marked source, and expect this verdict with its exit code."""
        for side, text in zip(("old", "new"), versions(marked), strict=True):
            self.write({f"{side}/{name}": content for name, content in {"mod.py": text, **(beside or {})}.items()})
        budget = budget or (UNTIL_FOUND if verdict == "changed" else BRIEF)
        done = self.judge("diff", f"old/mod.py:{target}", f"new/mod.py:{target}", budget=budget)
        assert done.json["verdict"] == verdict, done.json["message"]
        assert done.code == EXIT_CODES[verdict]
        assert bool(done.json["differences"]) == (verdict == "changed")
        assert (done.json["reason"] is not None) == (verdict == "unverified")
        return done.json

    def changed(self, marked, target="f", beside=None):
        """Like `diff`, and the first reported input must show the difference in plain Python too."""
        result = self.diff(marked, "changed", target, beside)
        difference = result["differences"][0]
        old, new = (self.replay(side, difference) for side in ("old", "new"))
        assert old != new, difference
        assert "raises NameError" not in (old["outcome"], new["outcome"]), difference
        for side, seen in (("old", old), ("new", new)):
            if difference["aspect"] == "value" and PLAIN.fullmatch(difference[side]):
                assert seen["outcome"] == difference[side]
        return result

    def replay(self, folder, given):
        command = [self.python, "-B", REPLAYER, "mod", given["setup"], given["call"]]
        done = subprocess.run(command, cwd=self.root / folder, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, (given, done.stderr)
        return json.loads(done.stdout)
