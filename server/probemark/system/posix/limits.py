"""The limits that a worker puts on itself: on time, on memory, and on what the kernel lets it do."""

from __future__ import annotations

import _thread
import contextlib
import resource
import signal
import sys
from collections.abc import Callable
from types import FrameType

assert sys.platform != "win32"

FILE_SIZE_LIMIT = 16 << 20
WALL_CLOCK_FACTOR = 4

_set_timer, _set_handler = signal.setitimer, signal.signal  # The worker replaces these for users' code.


class Containment:
    """Closes the system's own sandbox around this process and its forks. That cannot be undone."""

    def __init__(self, writable: list[str], use_kernel: bool, may_connect_locally: bool = False) -> None:
        """With `may_connect_locally` it can reach sockets that are files, though still no network."""
        for limit, value in ((resource.RLIMIT_FSIZE, FILE_SIZE_LIMIT), (resource.RLIMIT_CORE, 0)):
            with contextlib.suppress(OSError, ValueError):
                resource.setrlimit(limit, (value, value))
        self.layers: list[str] = []  # Those in force, by name.
        self._linux = None
        if use_kernel:
            with contextlib.suppress(ImportError, OSError):  # Python can be built without `ctypes`.
                if sys.platform == "darwin":
                    from . import macos

                    self.layers = macos.contain(writable, may_connect_locally)
                elif sys.platform == "linux":
                    from . import linux

                    self._linux, self.layers = linux, linux.contain(writable, may_connect_locally)

    def forbid_forks(self) -> None:
        """Keeps this process from starting others, where the kernel can. Threads stay possible."""
        if self._linux and self.layers:
            self._linux.forbid_forks()

    def end_with_parent(self) -> None:
        """Has this process killed when its parent ends, where the kernel can."""
        if self._linux:
            self._linux.end_with_parent()


def limit_memory(extra_bytes: int) -> None:
    """Allows this much on top of what is mapped now, since a large library maps far more than it uses."""
    with contextlib.suppress(OSError, ValueError):
        with open("/proc/self/statm", "rb") as pages:
            mapped = int(pages.read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + extra_bytes, resource.getrlimit(resource.RLIMIT_AS)[1]))


def on_time_limit(interrupt: Callable[[FrameType | None], None]) -> None:
    """Has `interrupt` called in the main thread, with the running frame, each time that the time limit runs out."""
    for number in (signal.SIGPROF, signal.SIGALRM):
        _set_handler(number, lambda _, frame: interrupt(frame))


def set_time_limit(seconds: float) -> None:
    """Starts a limit on processor time, which repeats until it is set to 0.

    Processor time, so that a busy machine cuts nothing short. A longer limit by the wall clock catches waiting.
    """
    _set_timer(signal.ITIMER_PROF, seconds, seconds)
    _set_timer(signal.ITIMER_REAL, seconds * WALL_CLOCK_FACTOR, seconds * WALL_CLOCK_FACTOR)


def running_threads() -> int:
    """How many threads run beside the main one."""
    return _thread._count()
