"""The modes that code gives its files. The kernel's filter lets no `chmod` take effect, so those are noted here."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Callable, Iterable
from typing import Any

from ... import system
from ...protocol.effects import Effect

UMASK = 0o022

_stat = os.stat


class FileModes:
    def __init__(self) -> None:
        self._given: dict[int, int] = {}  # By inode, which a file keeps when it is renamed.

    def install(self) -> dict[str, Callable[[str, tuple[Any, ...]], None]]:
        self.reset()
        return {"os.chmod": self._on_chmod}

    def reset(self) -> None:
        self._given.clear()
        os.umask(UMASK)

    def unusual(self, paths: Iterable[str], folder: str) -> list[Effect]:
        """An effect for each of these files and folders whose mode is not the one that new ones get."""
        found = []
        for path in paths:
            with contextlib.suppress(OSError):
                status = _stat(path)
                mode = self._given.get(status.st_ino, system.mode_of(status))
                usual = (0o777 if stat.S_ISDIR(status.st_mode) else 0o666) & ~UMASK
                if mode is not None and stat.S_IMODE(mode) != usual:
                    name = os.path.relpath(path, folder).replace(os.sep, "/")
                    found.append(Effect("file-mode", name, f"0o{stat.S_IMODE(mode):o}"))
        return found

    def _on_chmod(self, _: str, arguments: tuple[Any, ...]) -> None:
        with contextlib.suppress(OSError, TypeError, ValueError):
            self._given[_stat(arguments[0]).st_ino] = int(arguments[1])
