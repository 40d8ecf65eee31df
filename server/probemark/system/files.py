"""Paths, file locks, and the capture of a process's own standard output."""

from __future__ import annotations

import fcntl
import os
from typing import IO

STREAM_PATHS = ("/dev/stdout", "/dev/stderr")  # Names for a process's own output.
VIRTUAL_FOLDERS = ("/proc/", "/sys/", "/dev/")  # Their files are made up by the kernel at each read.

_readlink = os.readlink  # Users' code may replace it.


def is_absolute(text: str) -> bool:
    """Whether a text is an absolute path that the system can look up."""
    return text.startswith("/") and "\0" not in text


def path_of_descriptor(descriptor: int) -> str:
    """The path of an open file or folder. Raises OSError where the system does not tell."""
    return _readlink(f"/proc/self/fd/{descriptor}")


def lock_file(file: IO[bytes]) -> None:
    """Waits until no other process has locked the file. The lock lasts until it is closed, or this process ends."""
    fcntl.flock(file, fcntl.LOCK_EX)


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
