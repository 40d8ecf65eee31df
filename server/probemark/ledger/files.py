"""Writes below `.probemark/`: whole or not at all, one writer at a time, and in a way that can be taken back."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from probemark import system
from probemark.errors import UserError
from probemark.source.layout import read_disk

HOME = ".probemark"
LOCAL = f"{HOME}/local"  # Ignored by git.


@dataclass(frozen=True)
class Write:
    """None stands for no file."""

    file: str
    before: bytes | None
    after: bytes | None


class Writer:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.done: list[Write] = []

    def put(self, file: str, content: bytes | None) -> None:
        path = _inside(self._root, file)
        before = read_disk(path)
        if content is None:
            path.unlink(missing_ok=True)
            with contextlib.suppress(OSError):
                os.removedirs(path.parent)  # Stops at the first folder that holds something.
        else:
            partial = self._root / LOCAL / "partial"
            partial.unlink(missing_ok=True)
            with partial.open("xb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.replace(path)
        self.done.append(Write(file, before, content))


@contextlib.contextmanager
def writing(root: Path) -> Iterator[Writer]:
    """The kernel holds the lock, so a writer that is killed blocks nobody."""
    try:
        _inside(root, LOCAL).mkdir(parents=True, exist_ok=True)
        with _inside(root, f"{LOCAL}/.gitignore").open("ab") as lock:
            system.lock_file(lock)
            if not os.fstat(lock.fileno()).st_size:
                lock.write(b"*\n")
                lock.flush()
            yield Writer(root)
    except OSError as error:
        place = error.filename or root / HOME
        raise UserError(f"Cannot write {place}: {error.strerror}. Make it writable, then try again.") from None


def undo(root: Path, writes: list[Write]) -> None:
    with writing(root) as writer:
        for file, after in {write.file: write.after for write in writes}.items():
            if read_disk(root / file) != after:
                raise UserError(f"{file} has changed since, so nothing was undone. Edit or delete that file instead.")
        for write in reversed(writes):
            writer.put(write.file, write.before)


def _inside(root: Path, file: str) -> Path:
    """A cloned repository can hold links to anywhere."""
    path = root / file
    if path.resolve() != root.resolve() / file:
        raise UserError(f"{path} leads through a link, so nothing was written. Make it a plain folder.")
    return path
