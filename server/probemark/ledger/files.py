"""Writes below `.probemark/`: whole or not at all, one writer at a time, and in a way that can be taken back."""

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
    """One change to a file, with its content before and after. None stands for no file."""

    file: str
    before: bytes | None
    after: bytes | None


class LedgerWriter:
    """Changes files atomically while `writing` holds the lock, and lists the changes in `done`."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.done: list[Write] = []

    def put(self, file: str, content: bytes | None) -> None:
        """Replaces the file's content, or deletes the file if `content` is None."""
        path = _path_without_links(self._root, file)
        before = path.read_bytes() if path.is_file() else None  # What cannot be read could not be brought back.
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
            system.replace_file(partial, path)
        self.done.append(Write(file, before, content))


@contextlib.contextmanager
def writing(root: Path) -> Iterator[LedgerWriter]:
    """Locks `.probemark/` and gives a writer for it. The kernel holds the lock, so a killed writer blocks nobody."""
    try:
        _path_without_links(root, LOCAL).mkdir(parents=True, exist_ok=True)
        with _path_without_links(root, f"{LOCAL}/.gitignore").open("ab") as lock, system.locked(lock):
            if not os.fstat(lock.fileno()).st_size:
                lock.write(b"*\n")
                lock.flush()
            yield LedgerWriter(root)
    except OSError as error:
        place = error.filename or root / HOME
        raise UserError(f"Cannot write {place}: {error.strerror}. Make it writable, then try again.") from None


def undo(root: Path, writes: list[Write]) -> None:
    """Takes the writes back, unless one of their files has changed since."""
    with writing(root) as writer:
        for file, after in {write.file: write.after for write in writes}.items():
            if read_disk(root / file) != after or (after is None and os.path.lexists(root / file)):
                raise UserError(f"{file} has changed since, so nothing was undone. Edit or delete that file instead.")
        for write in reversed(writes):
            writer.put(write.file, write.before)


def _path_without_links(root: Path, file: str) -> Path:
    """The file's path, refused if it leads through a link: a cloned repository can hold links to anywhere."""
    path = root / file
    if path.resolve() != root.resolve() / file:
        raise UserError(f"{path} leads through a link, so nothing was written. Make it a plain folder.")
    return path
