"""Runs `capture` and `verify` as real processes, since what they pass through is the point."""

import json
import subprocess
import sys

PROBEMARK = [sys.executable, "-P", "-m", "probemark"]


def probemark(repo, *words, **options):
    command = [*PROBEMARK, *map(str, words)]
    return subprocess.run(command, cwd=repo.root, capture_output=True, text=True, timeout=240, **options)


def captured(repo, *words, flags=(), python=sys.executable):
    done = probemark(repo, "capture", "--json", *flags, "--", python, *words)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def stored(repo):
    return "".join(path.read_text() for path in (repo.root / ".probemark/recorded").glob("*.json"))
