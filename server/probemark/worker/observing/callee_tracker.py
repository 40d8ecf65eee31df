"""Of all the functions that an outer call runs, those that ran below the target."""

from __future__ import annotations

import sys
from types import FrameType


class CalleeTracker:
    def __init__(self, entries: list[int]) -> None:
        self.steps: set[int] = set()
        self._entries = frozenset(entries)
        self._codes: set[int] = set()
        self._may_be_running = False

    def note(self, number: int) -> None:
        """Keeps a step if the target is on the stack. Each look there finds a new step, or that the target returned."""
        if number in self._entries:
            self._codes.add(id(sys._getframe(2).f_code))
            self._may_be_running = True
        if self._may_be_running and number not in self.steps:
            frame: FrameType | None = sys._getframe(2)
            while frame is not None and id(frame.f_code) not in self._codes:
                frame = frame.f_back
            self._may_be_running = frame is not None
            if self._may_be_running:
                self.steps.add(number)
