"""Sends what code writes below the project's own folder to a copy in the scratch folder.

Applications make folders and logs there as they start, and keep uploads there.
"""

from __future__ import annotations

import builtins
import contextlib
import io
import os
from collections.abc import Callable, Iterator
from typing import Any

from ...introspection.builtin import Builtin

COPY_NAME = "project"
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT


class ProjectWrites:
    def __init__(self) -> None:
        self.is_on = False
        self.on_missing: Callable[[str], None] = lambda name: None  # Told of files that are looked for in vain.
        self._root = self._copy = ""
        self._originals: list[tuple[Any, str, Any, Any]] = []  # A module, a name, what it had, and what it has.
        self._has_written = False
        self._stat, self._mkdir = os.stat, os.mkdir

    def enter_project(self, root: str, scratch: str) -> None:
        self._root, self._copy = os.path.join(root, ""), os.path.join(scratch, COPY_NAME, "")

    def store(self, name: str, content: bytes) -> None:
        """Puts a file into the copy, under its path below the project's folder."""
        with open(self._root + name, "wb") as file:
            file.write(content)

    def install(self) -> None:
        """Replaces the functions that make, open and look at files."""
        if self._originals:
            return
        writes: dict[str, Callable[..., bool]] = {
            "open": lambda mode="r", *_, **__: any(letter in str(mode) for letter in "wax+"),
            "os.open": lambda flags=0, *_, **__: bool(flags & WRITE_FLAGS),
            "mkdir": lambda *_, **__: True,
        }
        places = [(builtins, "open", "open"), (io, "open", "open"), (os, "open", "os.open")]
        places += [(os, name, name) for name in ("mkdir", "stat", "lstat", "listdir", "remove", "unlink", "chmod")]
        for module, name, kind in places:
            original = getattr(module, name)
            wrapper = self._redirecting(original, writes.get(kind, lambda *_, **__: False), kind == "mkdir")
            for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
                if original in able:
                    able.add(wrapper)
            self._originals.append((module, name, original, wrapper))
            setattr(module, name, wrapper)

    @contextlib.contextmanager
    def during_import(self) -> Iterator[None]:
        """Afterwards the functions are put back, unless they are needed: they slow every look at a file."""
        was_installed, self.is_on = bool(self._originals), True
        self.install()
        try:
            yield
        finally:
            self.is_on = False
            if not (was_installed or self._has_written):
                for module, name, original, wrapper in self._originals:
                    if getattr(module, name) is wrapper:
                        setattr(module, name, original)
                self._originals = []

    def _redirecting(self, original: Callable[..., Any], writes: Callable[..., bool], is_mkdir: bool) -> Any:
        def redirected(*arguments: Any, **keywords: Any) -> Any:
            if arguments and (self.is_on or self._has_written) and isinstance(arguments[0], (str, os.PathLike)):
                path, *rest = arguments
                is_new = self.is_on and writes(*rest, **keywords) and not (is_mkdir and self._exists(path))
                arguments = (self._place_for(path, is_new), *rest)
            try:
                return original(*arguments, **keywords)
            except FileNotFoundError as error:
                if self.is_on and str(error.filename).startswith(self._root):
                    self.on_missing(str(error.filename)[len(self._root) :])
                raise

        redirected.__name__ = original.__name__
        return Builtin(redirected)

    def _place_for(self, given: Any, is_written: bool) -> Any:
        """The path in the copy, if it is to be written or has been. Otherwise the path as it was given."""
        if not (is_written or self._has_written):
            return given
        path = os.fspath(given)
        if not isinstance(path, str) or not path.startswith(self._root):
            return given
        path = os.path.normpath(path)
        if not path.startswith(self._root):
            return given
        copied = self._copy + path[len(self._root) :]
        if is_written:
            self._has_written = True
            self._make_folders(os.path.dirname(copied))
            return copied
        return copied if self._exists(copied) and not (self._exists(path) and os.path.isdir(copied)) else given

    def _make_folders(self, folder: str) -> None:
        if not self._exists(folder):
            self._make_folders(os.path.dirname(folder))
            self._mkdir(folder)

    def _exists(self, path: Any) -> bool:
        try:
            self._stat(path)
        except (OSError, ValueError):
            return False
        return True
