"""How long a piece of work may go on: in seconds, in calls, or until the first of the two runs out."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

from probemark import system, tuning


@dataclass(frozen=True)
class Budget:
    """With calls alone, how busy the machine is has no say in what gets tried."""

    seconds: float | None = None
    calls: int | None = None

    @property
    def size(self) -> float:
        """The seconds that it is worth, for limits that grow with the budget."""
        return self.seconds or (self.calls or 0) / tuning.CALLS_PER_SECOND

    def times(self, factor: float) -> Budget:
        return Budget(self.seconds and self.seconds * factor, self.calls and max(round(self.calls * factor), 1))

    def at_least(self, seconds: float) -> Budget:
        """This budget, raised if need be to one that is worth so many seconds."""
        return self.times(max(seconds / self.size, 1))


class Meter:
    """Measures the spending of a budget from now on. It is used from the thread that made it."""

    def __init__(self, budget: Budget) -> None:
        self._budget, self._started, self._waited = budget, time.monotonic(), system.seconds_waited_for_core()
        self._given_back = 0.0
        self.calls = 0
        self.was_starved = False  # It ran out before it had had its seconds, since the machine was too busy.

    def give_back(self, seconds: float) -> None:
        """Does not count these seconds, in which no input could run. Waits for a core need no such call."""
        self._given_back += seconds

    @property
    def is_spent(self) -> bool:
        """Whether the calls or the seconds have run out. What is given back prolongs the seconds up to a limit."""
        seconds, calls = self._budget.seconds, self._budget.calls
        if calls is not None and self.calls >= calls:
            return True
        elapsed = time.monotonic() - self._started
        if seconds is None or elapsed <= seconds:
            return False
        waited = tuning.WAITS_PER_OWN_WAIT * (system.seconds_waited_for_core() - self._waited)
        has_had_its_seconds = elapsed - max(waited, self._given_back) > seconds
        self.was_starved = not has_had_its_seconds and elapsed >= seconds * tuning.LONGEST_OVERRUN
        return has_had_its_seconds or self.was_starved


class Allowance:
    """Seconds that many pieces of work share, such as the searches of an edit's callers."""

    def __init__(self, seconds: float) -> None:
        self.seconds, self._spent = seconds, 0.0

    @property
    def is_spent(self) -> bool:
        return self._spent >= self.seconds

    @contextlib.contextmanager
    def spending(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self._spent += time.monotonic() - started
