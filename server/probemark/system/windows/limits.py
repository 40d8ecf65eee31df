"""The limits that a worker puts on itself: on time, on memory, and on what Windows lets it do."""

from __future__ import annotations

import _thread
import contextlib
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import TYPE_CHECKING

assert sys.platform == "win32"

if TYPE_CHECKING:
    from .jobs import Job

WALL_CLOCK_FACTOR = 4
LOOK_SECONDS = 0.02

# The worker replaces these for users' code.
_set_handler, _raise_signal = signal.signal, signal.raise_signal
_processor_time, _wall_time, _sleep = time.process_time, time.monotonic, time.sleep


class _Timer:
    """A thread that raises a signal when the time is up, since Windows has no timers that do."""

    def __init__(self) -> None:
        self._limit = (0.0, 0.0, 0.0)  # Its length, and when it runs out on the processor's and on the wall's clock.
        self.is_running = False

    def start(self) -> None:
        """Returns once the thread runs, so that it is not taken for one that an input has started."""
        if not self.is_running:
            _thread.start_new_thread(self._watch, ())
        while not self.is_running:
            _sleep(0)

    def set(self, seconds: float) -> None:
        self._limit = (seconds, _processor_time() + seconds, _wall_time() + seconds * WALL_CLOCK_FACTOR)

    def has_run_out(self) -> bool:
        seconds, on_processor, on_wall = self._limit
        return bool(seconds) and (_processor_time() > on_processor or _wall_time() > on_wall)

    def repeat(self) -> None:
        self.set(self._limit[0])

    def _watch(self) -> None:
        self.is_running = True
        while True:
            _sleep(LOOK_SECONDS)
            if self.has_run_out():
                _raise_signal(signal.SIGINT)  # It is the one signal that also ends a sleep.


_timer = _Timer()
_jobs: list[Job] = []  # The one that holds this process, if there is one.


class Containment:
    """Closes what Windows offers without an administrator around this process. That cannot be undone."""

    def __init__(self, writable: list[str], use_kernel: bool, may_connect_locally: bool = False) -> None:
        self.layers: list[str] = []  # Those in force, by name.
        with contextlib.suppress(ImportError, OSError):  # Python can be built without `ctypes`.
            from .integrity import lower_integrity
            from .jobs import Job

            job = Job()
            if job.add():
                _jobs.append(job)
                if use_kernel and job.forbid_more():
                    self.layers.append("a job object")
            if use_kernel and lower_integrity(writable):
                self.layers.append("low integrity")

    def forbid_forks(self) -> None:
        """Its job has forbidden them from the start."""

    def end_with_parent(self) -> None:
        """The job that its parent has put it into sees to that."""


def limit_memory(extra_bytes: int) -> None:
    for job in _jobs:
        job.limit_memory(extra_bytes)


def on_time_limit(interrupt: Callable[[FrameType | None], None]) -> None:
    """Has `interrupt` called in the main thread, with the running frame, each time that the time limit runs out."""

    def handle(_: int, frame: FrameType | None) -> None:
        if _timer.has_run_out():  # The signal may arrive after its input has ended.
            _timer.repeat()
            interrupt(frame)

    _set_handler(signal.SIGINT, handle)
    _timer.start()


def set_time_limit(seconds: float) -> None:
    """Starts a limit on processor time, which repeats until it is set to 0. A longer one catches waiting."""
    _timer.set(seconds)


def running_threads() -> int:
    """How many threads run beside the main one, the timer's not counted."""
    return _thread._count() - _timer.is_running
