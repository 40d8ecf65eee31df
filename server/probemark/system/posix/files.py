"""Paths, file locks, and the capture of a process's own standard output."""

from __future__ import annotations

import contextlib
import fcntl
import os
import sys
from collections.abc import Iterator
from typing import IO

assert sys.platform != "win32"

PYTHONS_IN_ENVIRONMENT = ("bin/python",)
STREAM_PATHS = ("/dev/stdout", "/dev/stderr")  # Names for a process's own output.
VIRTUAL_FOLDERS = ("/proc/", "/sys/", "/dev/")  # Their files are made up by the kernel at each read.

_readlink = os.readlink  # Users' code may replace it.


def is_absolute(text: str) -> bool:
    """Whether a text is an absolute path that the system can look up."""
    return text.startswith("/") and "\0" not in text


def look_only_through_os() -> None:
    """The standard library has no way around `os.stat` and `open` here."""


def last_change_ns(status: os.stat_result) -> int:
    """When a file was last written or replaced. No program can set this time back."""
    return status.st_ctime_ns


def mode_of(status: os.stat_result) -> int | None:
    """A file's permissions, or None where the system keeps none."""
    return status.st_mode


def path_of_descriptor(descriptor: int) -> str:
    """The path of an open file or folder. Raises OSError where the system does not tell."""
    return _readlink(f"/proc/self/fd/{descriptor}")


@contextlib.contextmanager
def locked(file: IO[bytes]) -> Iterator[None]:
    """Waits until no other process has locked the file. A process that is killed meanwhile leaves no lock behind."""
    fcntl.flock(file, fcntl.LOCK_EX)
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)


def replace_file(new: os.PathLike[str], old: os.PathLike[str]) -> None:
    os.replace(new, old)


def with_unix_lines(text: str) -> str:
    """A text that code has written to a file, as it would be on Linux."""
    return text


def capture_output(folder: str) -> None:
    """Sends standard output, that of C code too, to a nameless file: in memory if possible, or else in the folder."""
    if hasattr(os, "memfd_create"):
        capture = os.memfd_create("output")
    else:
        name = os.path.join(folder, f"output-{os.getpid()}")
        capture = os.open(name, os.O_RDWR | os.O_CREAT)
        os.remove(name)
    os.dup2(capture, 1)
    os.close(capture)


def captured_output() -> bytes:
    """All that was written to standard output since it was last cleared."""
    size = os.lseek(1, 0, os.SEEK_CUR)
    return os.pread(1, size, 0) if size else b""


def clear_captured_output() -> None:
    os.ftruncate(1, 0)
    os.lseek(1, 0, os.SEEK_SET)
