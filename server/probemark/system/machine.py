"""What the operating system tells about this machine."""

from __future__ import annotations

import os
import sys


def machine_identity() -> str:
    """A text that changes with the machine's name, its kernel and its kind of processor."""
    return " ".join(os.uname())


def seconds_waited_for_core() -> float:
    """How long this thread has been ready to run while others had every core. Zero where the system does not tell."""
    try:
        with open("/proc/thread-self/schedstat", "rb") as counts:
            return int(counts.read().split()[1]) / 1e9
    except (OSError, IndexError, ValueError):
        return 0.0


def prefers_fork() -> bool:
    """Whether workers are copied by `fork` unless the settings say otherwise."""
    return _uses_linux()


def has_kernel_sandbox() -> bool:
    """Whether workers should ask the kernel to contain them."""
    return _uses_linux()


def _uses_linux() -> bool:
    """False also with `PROBEMARK_PORTABLE=1`, which takes the path of other systems."""
    return sys.platform == "linux" and os.environ.get("PROBEMARK_PORTABLE") != "1"
