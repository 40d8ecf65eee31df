"""Notes the parts of the world that code looks for, so that a later input can supply them."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ...protocol.observation import Need
from ..introspection.builtin import Builtin
from .guard import is_importing

MOST_NEEDS = 8
PLAIN_NAME = re.compile(r"[\w.\- /]{1,80}")
KINDS: dict[str, Any] = {"open": "file", "os.listdir": "folder", "os.scandir": "folder", "stat": "path"}  # By event.
OUR_VARIABLES = ("HOME", "TMPDIR", "PWD", "PATH")


class Needs:
    def __init__(self, is_project_file: Callable[[str], bool]) -> None:
        self.found: list[Need] | None = None  # None while no call is running.
        self.folder = ""
        self._is_project_file = is_project_file

    def install(self) -> dict[str, Callable[[str, tuple[Any, ...]], None]]:
        """Wraps the look-ups that raise no audit event, and returns handlers for the others."""
        environ: Any = type(os.environ)
        look_up, stat = environ.__getitem__, os.stat

        def variable(mapping: Any, name: Any) -> Any:
            is_news = self.found is not None and isinstance(name, str) and name not in OUR_VARIABLES
            if is_news and self._is_asked_by_project(sys._getframe(1)):
                self._note(("variable", name))
            return look_up(mapping, name)

        def status(*arguments: Any, **keywords: Any) -> Any:
            if self.found is not None and arguments:
                self._on_path("stat", arguments)
            return stat(*arguments, **keywords)

        environ.__getitem__, status.__name__ = variable, "stat"
        wrapper: Any = Builtin(status)
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if stat in able:
                able.add(wrapper)
        vars(os)["stat"] = wrapper
        return {
            **dict.fromkeys(("open", "os.listdir", "os.scandir"), self._on_path),
            "builtins.input": lambda *_: self._note(("stdin", "")),
        }

    def _on_path(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.found is None or not isinstance(arguments[0], (str, os.PathLike)):
            return
        with contextlib.suppress(OSError, TypeError, ValueError):
            path = os.path.abspath(arguments[0])
            if (path + os.sep).startswith(self.folder + os.sep):
                name = os.path.relpath(path, self.folder).replace(os.sep, "/")
                self._note((KINDS[event], name))

    def _note(self, need: Need) -> None:
        is_news = self.found is not None and need not in self.found and len(self.found) < MOST_NEEDS
        if (
            self.found is not None
            and is_news
            and PLAIN_NAME.fullmatch(need[1] or "-")
            and not is_importing(sys._getframe())
        ):
            self.found.append(need)

    def _is_asked_by_project(self, frame: FrameType | None) -> bool:
        """Whether the project's own code made the look-up. The standard library has many variables of its own."""
        while frame is not None and frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc"):
            frame = frame.f_back
        return frame is not None and self._is_project_file(frame.f_code.co_filename)
