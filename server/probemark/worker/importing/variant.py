"""Gives a live function another body, so that an edit can be tried without importing its module again."""

from __future__ import annotations

from typing import Any

from .instrument import LiveFunctions, swap_in_counters
from .loader import Importer


class Swapper:
    """For a process that runs inputs: the function stays swapped until the process ends."""

    def __init__(self, importer: Importer, live: LiveFunctions) -> None:
        self._importer, self._live = importer, live
        self._present: dict[str, Any] | None = None

    def use(self, variant: dict[str, Any] | None) -> None:
        """`variant` holds the function's `path`, its new `text`, and its `unit` as for instrumenting."""
        if variant is None or variant == self._present:
            return
        self._present, unit = variant, variant["unit"]
        source = "\n" * (unit["first"] - 1) + variant["text"]
        swap_in_counters(source, self._importer.loaded[variant["path"]][1], [unit], self._live)
