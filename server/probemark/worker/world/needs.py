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
KINDS: dict[str, Any] = {  # By event.
    **dict.fromkeys(("open", "os.remove", "os.rename", "os.chmod"), "file"),
    **dict.fromkeys(("os.listdir", "os.scandir", "os.rmdir"), "folder"),
    "stat": "path",
}
OUR_VARIABLES = ("HOME", "TMPDIR", "PWD", "PATH")


class Needs:
    def __init__(self, is_project_file: Callable[[str], bool]) -> None:
        self.found: list[Need] | None = None  # None while no call is running.
        self.folder = ""
        self._is_project_file = is_project_file

    def install(self) -> dict[str, Callable[[str, tuple[Any, ...]], None]]:
        """Wraps `os.stat`, which raises no audit event, and returns handlers for the look-ups that do."""
        stat = os.stat

        def status(*arguments: Any, **keywords: Any) -> Any:
            if self.found is not None and arguments:
                self._on_path("stat", arguments)
            return stat(*arguments, **keywords)

        status.__name__ = "stat"
        wrapper: Any = Builtin(status)
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if stat in able:
                able.add(wrapper)
        vars(os)["stat"] = wrapper
        return {
            **dict.fromkeys(KINDS.keys() - {"stat"}, self._on_path),
            "builtins.input": lambda *_: self._note(("stdin", "")),
        }

    def on_variable(self, name: str, reader: FrameType) -> None:
        """Notes one that the project's own code looks up. The standard library has many variables of its own."""
        if self.found is not None and name not in OUR_VARIABLES and self._is_project_file(reader.f_code.co_filename):
            self._note(("variable", name))

    def _on_path(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.found is None or not isinstance(arguments[0], (str, os.PathLike)):
            return
        with contextlib.suppress(OSError, TypeError, ValueError):
            path = os.path.abspath(arguments[0])
            if (path + os.sep).startswith(self.folder + os.sep):
                name = os.path.relpath(path, self.folder).replace(os.sep, "/")
                self._note((KINDS[event], name))

    def _note(self, need: Need) -> None:
        if self.found is None or need in self.found or len(self.found) >= MOST_NEEDS:
            return
        if PLAIN_NAME.fullmatch(need[1] or "-") and not is_importing(sys._getframe()):
            self.found.append(need)
