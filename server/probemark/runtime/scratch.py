"""The one temporary folder of a pool, which a watchdog deletes."""

import hashlib
import itertools
import json
import tempfile
from collections.abc import Iterable
from pathlib import Path

from probemark import system
from probemark.errors import UserError
from probemark.protocol.overlay import IN_FILE
from probemark.protocol.world import PostgresServer
from probemark.runtime.postgres import ThrowawayServer
from probemark.source.memo import cached_on_first_argument
from probemark.source.version import Version

MOST_BLOBS = 100
LONGEST_SENT_OVERLAY = 50


class Scratch:
    def __init__(self) -> None:
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="probemark-")).resolve()
        except OSError as error:
            raise UserError(f"Cannot make a temporary folder: {error}. Set TMPDIR to a writable one.") from None
        self.watchdog = system.Watchdog(str(self.folder))
        self.work, self.code, self._blobs = (self.folder / name for name in ("work", "code", "blobs"))
        for folder in (self.work, self.code, self._blobs):
            folder.mkdir(0o700)
        self._postgres: ThrowawayServer | None = None
        self._most_blobs = MOST_BLOBS
        self._numbers = itertools.count()
        self._written: dict[bytes, Path] = {}

    def new_work_folder(self) -> Path:
        folder = self.work / f"{next(self._numbers):06}"
        folder.mkdir()
        return folder

    def new_bundle_path(self) -> Path:
        """A path for the bundle of `worker/boot.py`. It runs before the sandbox closes, so inputs must not write it."""
        return self.folder / f"bundle{next(self._numbers)}"

    def postgres(self, programs: str) -> PostgresServer:
        """The pool's one server, which is started when it is first asked for."""
        if self._postgres is None or not self._postgres.is_running():
            self._postgres = ThrowawayServer(programs, self.folder / f"pg{next(self._numbers)}", self.watchdog)
        return self._postgres.address

    def overlay(self, version: Version) -> dict[str, str | None]:
        """A version's overlay as files that a worker can read but not write. Every request carries it."""
        blobs = [self._blob(content) for content in version.overlay.values()]
        # A small overlay must not push out another version's.
        self._most_blobs = max(self._most_blobs, 4 * len(blobs) + 4)
        if len(blobs) + len(version.hidden) > LONGEST_SENT_OVERLAY:
            found = {IN_FILE: self._blob(_as_json(version, tuple(blobs)))}
        else:
            found = _by_path(version, blobs)
        for content in list(self._written)[: -self._most_blobs]:
            self._written.pop(content).unlink()
        return found

    def _blob(self, content: bytes | None) -> str | None:
        """The path of a file that holds this content."""
        if content is None:
            return None
        path = self._written.pop(content, None)
        if path is None:
            path = self._blobs / hashlib.sha1(content).hexdigest()
            path.write_bytes(content)
        self._written[content] = path
        return str(path)

    def close(self) -> None:
        if self._postgres:
            self._postgres.close()
        self.watchdog.clean_up()


def _by_path(version: Version, blobs: Iterable[str | None]) -> dict[str, str | None]:
    hidden: dict[str, str | None] = dict.fromkeys(version.hidden_paths)
    return hidden | dict(zip(map(version.path_of, version.overlay), blobs, strict=True))


@cached_on_first_argument
def _as_json(version: Version, blobs: tuple[str | None, ...]) -> bytes:
    return json.dumps(_by_path(version, blobs)).encode()
