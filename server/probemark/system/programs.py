"""Finds a program on `PATH`."""

from __future__ import annotations

import os
import sys


def find_program(name: str, path: str | None = None) -> str | None:
    """Like `shutil.which`, which on Windows would look in the current folder first: perhaps a stranger's project."""
    listed = os.get_exec_path() if path is None else path.split(os.pathsep)
    folders = [""] if os.path.dirname(name) else filter(None, listed)
    places = (os.path.join(folder, name + suffix) for folder in folders for suffix in _suffixes(name))
    return next((place for place in places if os.path.isfile(place) and os.access(place, os.X_OK)), None)


def _suffixes(name: str) -> list[str]:
    if sys.platform != "win32":
        return [""]
    runnable = [item for item in (os.environ.get("PATHEXT") or ".com;.exe;.bat;.cmd").lower().split(";") if item]
    return [""] if name.lower().endswith(tuple(runnable)) else runnable
