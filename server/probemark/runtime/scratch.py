"""The one temporary folder of a pool, and the janitor that deletes it."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from probemark.errors import UserError
from probemark.source.version import Version

MOST_BLOBS = 100


class Scratch:
    def __init__(self) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="probemark-")).resolve()
        except OSError as error:
            raise UserError(f"Cannot make a temporary folder: {error}. Set TMPDIR to a writable one.") from None
        self._janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("watchdog.py"), self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=self.folder.anchor,
            start_new_session=True,
        )
        self.work, self.code, self._blobs = (self.folder / name for name in ("work", "code", "blobs"))
        for folder in (self.work, self.code, self._blobs):
            folder.mkdir()
        self._most = MOST_BLOBS
        self._numbers = itertools.count()
        self._written: dict[bytes, Path] = {}

    def new_work_folder(self) -> Path:
        folder = self.work / f"{next(self._numbers):06}"
        folder.mkdir()
        return folder

    def overlay(self, version: Version) -> dict[str, str | None]:
        """A version's overlay as files that a worker can read but not write."""
        found = {version.path_of(file): self._blob(content) for file, content in version.overlay.items()}
        self._most = max(self._most, 4 * len(found))  # A small overlay must not push out the other side's.
        for content in list(self._written)[: -self._most]:
            self._written.pop(content).unlink()
        return found

    def _blob(self, content: bytes | None) -> str | None:
        if content is None:
            return None
        path = self._written.pop(content, None)
        if path is None:
            path = self._blobs / hashlib.sha1(content).hexdigest()
            path.write_bytes(content)
        self._written[content] = path
        return str(path)

    def adopt(self, process_group: int) -> None:
        self._tell(f"+{process_group}\n")

    def release(self, process_group: int) -> None:
        self._tell(f"-{process_group}\n")

    def _tell(self, line: str) -> None:
        assert self._janitor.stdin is not None
        with contextlib.suppress(OSError, ValueError):
            self._janitor.stdin.write(line.encode())
            self._janitor.stdin.flush()

    def close(self) -> None:
        self._janitor.communicate()
