"""What the operating system tells about this machine."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Iterable


def machine_identity() -> str:
    """A text that changes with the machine's name, its kernel and its kind of processor."""
    if sys.platform == "win32":
        return f"{socket.gethostname()} {sys.getwindowsversion()} {os.environ.get('PROCESSOR_ARCHITECTURE')}"
    return " ".join(os.uname())


def seconds_waited_for_core() -> float:
    """How long this thread has been ready to run while others had every core. Zero where the system does not tell."""
    if sys.platform != "linux":
        return 0.0
    try:
        with open("/proc/thread-self/schedstat", "rb") as counts:
            return int(counts.read().split()[1]) / 1e9
    except (OSError, IndexError, ValueError):
        return 0.0


def prefers_fork() -> bool:
    """Whether workers are copied by `fork` unless the settings say otherwise."""
    return uses_linux()


def has_spare_core() -> bool:
    """Whether a core is left while two versions run."""
    return usable_cores() > 2


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def has_kernel_sandbox() -> bool:
    """Whether workers should ask the system to contain them."""
    return os.environ.get("PROBEMARK_PORTABLE") != "1"


def is_fully_contained(layers: Iterable[str]) -> bool:
    """Whether these layers of a sandbox keep compiled code from files, programs and the network alike."""
    return any("seccomp" in layer or "macOS" in layer for layer in layers)


def has_recursive_watch() -> bool:
    """Whether one watch covers a whole tree at no cost. Linux would walk it, virtual environments and all."""
    return not uses_linux()


def uses_linux() -> bool:
    """False also with `PROBEMARK_PORTABLE=1`, which takes the path of other systems."""
    return sys.platform == "linux" and has_kernel_sandbox()
