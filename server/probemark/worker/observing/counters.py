"""What the counters in instrumented code report to: the places hit, the steps taken and the values compared."""

from __future__ import annotations

import builtins
import itertools
import re
import sys
from collections import Counter
from types import FrameType
from typing import Any

from ...protocol.plain_values import PLAIN_TYPE_NAMES, export
from ..importing.instrument import HIT, OPERAND, OPERANDS_PER_SITE, STEP

MOST_OPERANDS = 400
MOST_PAIRS = 60
UNLIMITED = 1 << 62
CONTAINERS: tuple[Any, ...] = (dict, set, frozenset, list, tuple)
KEPT = (*CONTAINERS, re.Pattern)
ORDERED_TYPE_NAMES = frozenset({"int", "float", "Decimal", "Fraction", "date", "datetime", "timedelta"})


class StepLimitReached(BaseException):
    """Not an Exception, so that ordinary handlers let it through."""


class Counters:
    def __init__(self) -> None:
        self.hits: list[int] = []
        self.operands: list[tuple[int, Any]] = []
        self.steps_left = UNLIMITED
        self.callees: CalleeTracker | None = None

    def install(self) -> None:
        """Defines the built-in functions that instrumented code calls."""
        hit, operands = self.hits.append, self.operands

        def step(number: int) -> None:
            hit(number)
            if self.callees is not None:
                self.callees.note(number)
            self.steps_left -= 1
            if self.steps_left < 0:
                raise StepLimitReached

        def operand(number: int, value: Any) -> Any:
            # Other objects are not kept: a reference would delay their finalizers.
            if len(operands) < MOST_OPERANDS:
                kind = type(value)
                operands.append((number, value if kind.__name__ in PLAIN_TYPE_NAMES or issubclass(kind, KEPT) else ...))
            return value

        vars(builtins).update({HIT: hit, STEP: step, OPERAND: operand})

    def reset(self, steps: int) -> None:
        """Forgets all that was counted, and allows this many steps."""
        self.hits.clear()
        self.operands.clear()
        self.steps_left, self.callees = steps, None

    def take_hits(self) -> Counter[int]:
        """How often each site ran since this was last asked."""
        counts = Counter(self.hits)
        self.hits.clear()
        return counts

    def comparisons(self) -> list[tuple[int, Any, Any]]:
        """The right operand's number and both values, for each comparison of plain values."""
        latest: dict[int, Any] = {}
        pairs = []
        for number, value in self.operands:
            latest[number] = value
            if number % OPERANDS_PER_SITE and value is not ... and latest.get(number - 1, ...) is not ...:
                pairs.append((number, latest[number - 1], value))
        return pairs


class CalleeTracker:
    """Of all the functions that an outer call runs, finds those that ran below the target."""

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


def repeats(counts: Counter[int]) -> list[int]:
    """A code for each site that ran more than once, which tells a few times from many."""
    return [number * 2 + (1 if count > 3 else 0) for number, count in counts.items() if count > 1]


def orderings(comparisons: list[tuple[int, Any, Any]]) -> list[int]:
    """A code for each comparison and whether it was below, equal or above, so that meeting a boundary counts as new."""
    found = set()
    for number, left, right in comparisons:
        if type(left).__name__ in ORDERED_TYPE_NAMES and type(right).__name__ in ORDERED_TYPE_NAMES:
            try:
                found.add(number * 3 + int(left >= right) + int(left > right))
            except (TypeError, ArithmeticError):
                continue
    return list(found)


def exported_pairs(comparisons: list[tuple[int, Any, Any]]) -> list[tuple[int, Any, Any]]:
    """A few comparisons from each site: the site's number, and both values as JSON."""
    per_site: Counter[int] = Counter()
    pairs: list[tuple[int, Any, Any]] = []
    for number, left, right in comparisons:
        per_site[number] += 1
        if isinstance(left, (dict, re.Pattern)):
            left, right = right, left
        # A loop over a table of patterns meets each of them at one place.
        if per_site[number] <= (12 if isinstance(right, re.Pattern) else 2) and len(pairs) < MOST_PAIRS:
            exported = [export(left, 8), export(_first_items(right), 40)]
            if None not in exported:
                pairs.append((number // OPERANDS_PER_SITE, exported[0], exported[1]))
    return pairs


def _first_items(value: Any) -> Any:
    """The first items of a container, read without running users' code. Any other value as it is."""
    container = next((kind for kind in CONTAINERS if issubclass(type(value), kind)), None)
    return value if container is None else list(itertools.islice(container.__iter__(value), 40))
