"""Imports libraries ahead of time, so that forks need not."""

from __future__ import annotations

import builtins
import contextlib
import importlib
import os
import sys
from typing import Any

from .. import system
from .sandbox import Sandbox

_exit = os._exit


def preload(names: list[str]) -> None:
    for name in names:
        if name not in sys.modules:
            with contextlib.suppress(BaseException):
                importlib.import_module(name)


def preload_harmless(names: list[str], not_ready: list[str], sandbox: Sandbox) -> None:
    """Preloads in the middle of a project's import, without packages that fail, or import it or one of `not_ready`."""
    packages: dict[str, list[str]] = {}
    for name in names:
        if name not in sys.modules:
            packages.setdefault(name.partition(".")[0], []).append(name)
    pending = list(packages.values())
    while pending:
        harmless = _rehearse(pending, not_ready, sandbox)
        preload([name for package in pending[:harmless] for name in package])
        del pending[: harmless + 1]


def _rehearse(packages: list[list[str]], not_ready: list[str], sandbox: Sandbox) -> int:
    """Imports the packages in a throwaway fork, and returns how many came before the first harmful one."""
    ours, theirs = os.pipe()
    with sandbox.guard.paused():
        is_copy = system.fork()
    if is_copy:
        sandbox.importer.before_module = lambda module, path: _exit(0)
        _end_on_import_of(not_ready)
        with contextlib.suppress(BaseException):
            for package in packages:
                for name in package:
                    importlib.import_module(name)
                os.write(theirs, b".")
        _exit(0)
    os.close(theirs)
    with os.fdopen(ours, "rb") as marks:
        return len(marks.read())


def _end_on_import_of(packages: list[str]) -> None:
    """Has an import statement for one of the packages end the process, even if that package is imported already."""
    plain_import = builtins.__import__

    def watched_import(name: str, *arguments: Any, **keywords: Any) -> Any:
        if name.partition(".")[0] in packages:
            _exit(0)
        return plain_import(name, *arguments, **keywords)

    builtins.__import__ = watched_import
