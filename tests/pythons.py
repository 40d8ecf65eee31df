"""Finds the interpreters in which projects' code is supported. As a script, prints the versions that are missing."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

VERSIONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15")


def python(version):
    found = find(version)
    assert found, f"this test needs python{version}, on PATH or under `pyenv root`; .ci/run installs it"
    return found


@functools.cache
def find(version):
    """A version manager's shim is on PATH even when it cannot run, so each candidate is asked."""
    candidates = [Path(folder, f"python{version}") for folder in os.get_exec_path() if "shims" not in folder]
    if shutil.which("pyenv"):
        root = subprocess.run(["pyenv", "root"], capture_output=True, text=True).stdout.strip()
        candidates += sorted(Path(root).glob(f"versions/{version}.*/bin/python"))
    for candidate in filter(shutil.which, candidates):
        asked = subprocess.run([candidate, "-V"], capture_output=True, text=True)
        if asked.stdout.startswith(f"Python {version}."):
            return str(candidate)
    return None


if __name__ == "__main__":
    print(*(version for version in VERSIONS if not find(version)))
