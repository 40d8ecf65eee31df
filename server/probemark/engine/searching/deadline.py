"""The end of a search's budget. Time spent waiting for a core is given back, so a busy machine does not thin it."""

from __future__ import annotations

import time

LONGEST = 3  # Times the budget.
# Only this thread's waits are known. The workers that it waits for are held up about as long again.
WAITS_PER_WAIT = 2


class Deadline:
    """Used from the thread that made it."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._started, self._waited = seconds, time.monotonic(), _seconds_waited()

    @property
    def has_passed(self) -> bool:
        spent = time.monotonic() - self._started
        if not self._seconds < spent < self._seconds * LONGEST:
            return spent > self._seconds
        return spent - WAITS_PER_WAIT * (_seconds_waited() - self._waited) > self._seconds


def _seconds_waited() -> float:
    """Only Linux tells."""
    try:
        with open("/proc/thread-self/schedstat", "rb") as counts:
            return int(counts.read().split()[1]) / 1e9
    except (OSError, IndexError, ValueError):
        return 0.0
