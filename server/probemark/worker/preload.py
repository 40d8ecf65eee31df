"""Imports libraries ahead of time, so that forks need not."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys

from .. import system
from .sandbox import Sandbox

_exit = os._exit


def preload(names: list[str]) -> None:
    for name in names:
        if name not in sys.modules:
            with contextlib.suppress(BaseException):
                importlib.import_module(name)


def preload_harmless(names: list[str], sandbox: Sandbox) -> None:
    """Preloads in the middle of a project's import, but leaves out packages that fail or that import the project."""
    packages: dict[str, list[str]] = {}
    for name in names:
        if name not in sys.modules:
            packages.setdefault(name.partition(".")[0], []).append(name)
    pending = list(packages.values())
    while pending:
        harmless = _rehearse(pending, sandbox)
        preload([name for package in pending[:harmless] for name in package])
        del pending[: harmless + 1]


def _rehearse(packages: list[list[str]], sandbox: Sandbox) -> int:
    """Imports the packages in a throwaway fork, and returns how many came before the first harmful one."""
    ours, theirs = os.pipe()
    with sandbox.guard.paused():
        is_copy = system.fork()
    if is_copy:
        sandbox.importer.before_module = lambda module, path: _exit(0)
        with contextlib.suppress(BaseException):
            for package in packages:
                for name in package:
                    importlib.import_module(name)
                os.write(theirs, b".")
        _exit(0)
    os.close(theirs)
    with os.fdopen(ours, "rb") as marks:
        return len(marks.read())
