"""Paths, file locks, and the capture of a process's own standard output."""

from __future__ import annotations

import contextlib
import genericpath
import os
import sys
import time
from collections.abc import Iterator
from typing import IO

assert sys.platform == "win32"

import _winapi

PYTHONS_IN_ENVIRONMENT = ("Scripts/python.exe", "python.exe")  # The second is conda's.
STREAM_PATHS = ("nul", "NUL", "CON", "CONOUT$")
VIRTUAL_FOLDERS = ("\\\\.\\",)
REPLACE_SECONDS = 3.0

_read = os.read  # Users' code may replace it.


def is_absolute(text: str) -> bool:
    """Whether a text is an absolute path that the system can look up."""
    drive, rest = os.path.splitdrive(text)
    return bool(drive) and (rest[:1] in ("\\", "/") or len(drive) > len("C:")) and "\0" not in text


def look_only_through_os() -> None:
    """Has the standard library use `os.stat` and `open`, which the worker wraps, in place of its shortcuts in C."""
    for name in ("exists", "lexists", "isfile", "isdir", "islink"):
        setattr(os.path, name, getattr(genericpath, name, getattr(os.path, name)))
    vars(_winapi).pop("CopyFile2", None)  # For `shutil.copy2`.


def last_change_ns(status: os.stat_result) -> int:
    """When a file was last written or replaced. Here `st_ctime` is when it was made."""
    return max(status.st_ctime_ns, status.st_mtime_ns)


def mode_of(status: os.stat_result) -> int | None:
    """A file's permissions, or None where the system keeps none."""
    return None


def path_of_descriptor(descriptor: int) -> str:
    raise OSError("Windows's Python does not tell")


@contextlib.contextmanager
def locked(file: IO[bytes]) -> Iterator[None]:
    """Waits until no other process has locked the file. The lock is on one beside it, since it keeps readers out."""
    from filelock import FileLock

    with FileLock(f"{file.name}.lock"):
        yield


def replace_file(new: os.PathLike[str], old: os.PathLike[str]) -> None:
    """Waits a little for whoever has the old file open, such as an editor, an indexer or a virus scanner."""
    deadline = time.monotonic() + REPLACE_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(PermissionError):
            return os.replace(new, old)
        time.sleep(0.02)
    return os.replace(new, old)


def with_unix_lines(text: str) -> str:
    """A text that code has written to a file, as it would be on Linux."""
    return text.replace("\r\n", "\n")


def capture_output(folder: str) -> None:
    """Sends standard output, that of C code too, to a file beside the folder, which goes with this process."""
    name = os.path.join(os.path.dirname(folder), f"output-{os.getpid()}")
    capture = os.open(name, os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_BINARY | os.O_TEMPORARY | os.O_SHORT_LIVED)
    os.dup2(capture, 1)
    os.close(capture)


def captured_output() -> bytes:
    """All that was written to standard output since it was last cleared."""
    size = os.lseek(1, 0, os.SEEK_CUR)
    os.lseek(1, 0, os.SEEK_SET)
    return _read(1, size) if size else b""


def clear_captured_output() -> None:
    os.ftruncate(1, 0)
    os.lseek(1, 0, os.SEEK_SET)
