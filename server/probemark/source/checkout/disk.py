"""What the work tree has under a name, found without following links and mostly without reading."""

import hashlib
import os
import stat
from typing import Literal, NamedTuple

from probemark.source.git import NOT_FETCHED, TreeEntry
from probemark.source.memo import ByFile
from probemark.source.version import is_settled

SHA1_LENGTH = 40

_blob_ids = ByFile[str](50_000, each=1)


class OnDisk(NamedTuple):
    kind: Literal["absent", "file", "link", "other", "unreadable"]
    size: int = 0
    text: str = ""  # A link's target, or why the file cannot be read.


def look_at(path: str) -> OnDisk:
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return OnDisk("link", text=os.readlink(path))
    except (FileNotFoundError, NotADirectoryError):
        return OnDisk("absent")
    except OSError as error:
        return OnDisk("unreadable", text=error.strerror or "")
    return OnDisk("file", status.st_size) if stat.S_ISREG(status.st_mode) else OnDisk("other")


def holds_blob(path: str, entry: TreeEntry) -> bool:
    """Whether the path is a regular file with exactly the bytes that git has stored for this entry."""

    def blob_id() -> str:
        start = hashlib.new("sha1" if len(entry.blob) == SHA1_LENGTH else "sha256", b"blob %d\0" % status.st_size)
        with open(path, "rb") as file:
            return hashlib.file_digest(file, lambda: start).hexdigest()

    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode) or entry.size not in (status.st_size, NOT_FETCHED):
            return False
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        return entry.blob == (_blob_ids.get(path, stamp, blob_id) if is_settled(status) else blob_id())
    except OSError:
        return False


def stamp_of(path: str) -> tuple[int, ...] | None:
    """Numbers that change when the file is written or replaced."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
