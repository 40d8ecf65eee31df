"""Publishes at once, but never for more than a small part of the time: a check can have hundreds of results."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

REST_FACTOR = 8


class Paced:
    def __init__(self, action: Callable[[], None]) -> None:
        self._action = action
        self._loop = asyncio.get_running_loop()
        self._due = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def __enter__(self) -> Paced:
        return self

    def __exit__(self, *_error: object) -> None:
        """What is still owed is dropped: the end of a run publishes anyway."""
        if self._timer:
            self._timer.cancel()

    def ask(self) -> None:
        if self._timer is None and self._loop.time() >= self._due:
            self._act()
        elif self._timer is None:
            self._timer = self._loop.call_at(self._due, self._act)

    def _act(self) -> None:
        self._timer, started = None, self._loop.time()
        self._action()
        self._due = self._loop.time() + REST_FACTOR * (self._loop.time() - started)
