"""Varies an input so as to meet the values and patterns that the code compared it with."""

import contextlib
import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.recipe import Node, Path, replaced, walk
from probemark.inputs.recipes.shapes import is_free, within_bounds
from probemark.inputs.values.patterns import LOOKS_LIKE_A_PATTERN, TIME_FORMAT, moment_in, pattern_in, sample

NUMBERS = (int, float, Decimal, Fraction)


def steer(case: Node, compared: list[tuple[Node, Node]], rng: Random) -> Iterator[Node]:
    """Inputs meant to make a comparison come out the other way, or to land on its boundary."""
    leaves = _free_literals(case)
    sized = [(path, node) for path, node in walk(case) if node.kind in ("list", "tuple") and node.children]
    for left, right in compared:
        members = [item for item in right.children if item.kind == "literal" and right.kind != "form"]
        wanted = rng.sample(members, min(len(members), 8))
        pairs = [(left, item) for item in wanted] if right.children else [(left, right), (right, left)]
        for seen, goal in ((a.value, b.value) for a, b in pairs if a.kind == b.kind == "literal"):
            for path, node in leaves:
                for value in _steered(node.value, seen, goal):
                    if value != node.value and within_bounds(node.shape, value):
                        yield replaced(case, path, node.holding(value))
            for path, node in sized:
                if node.shape and (node.shape.kind == "record" or node.shape.bounds):
                    continue
                if type(goal) is int and seen == len(node.children) and 0 <= goal < tuning.LONGEST_CONTAINER:
                    for size in (goal, goal + 1):
                        yield replaced(case, path, node.having((node.children * size)[:size]))


def _free_literals(case: Node) -> list[tuple[Path, Node]]:
    """The last literals of a case that may be varied, with their paths."""
    found = [(path, node) for path, node in walk(case) if node.kind == "literal" and is_free(node)]
    return found[-tuning.MOST_STEERED_LITERALS :]


def match_patterns(case: Node, compared: list[tuple[Node, Node]], rng: Random) -> Iterator[Node]:
    """Inputs in which a text that met a pattern or a time format at run time is replaced by one that fits it."""
    leaves = _free_literals(case)
    for seen, wanted in (both for left, right in compared for both in ((left.value, right), (right.value, left))):
        if not isinstance(seen, str) or not (wanted.kind == "form" or isinstance(wanted.value, str)):
            continue
        if wanted.kind == "literal" and TIME_FORMAT.search(wanted.value):
            texts = [moment_in(wanted.value, rng) for _ in range(3)]
        else:
            pattern = pattern_in(wanted) if wanted.kind == "form" or LOOKS_LIKE_A_PATTERN.search(wanted.value) else None
            texts = [sample(pattern, rng) for _ in range(tuning.SAMPLES_PER_PATTERN)] if pattern else []
        for path, node in leaves:
            if isinstance(node.value, str) and (node.value == seen or (len(seen) > 1 and seen in node.value)):
                for text in (node.value.replace(seen, match, 1) for match in texts):
                    if within_bounds(node.shape, text):
                        yield replaced(case, path, node.holding(text))


def _steered(value: Any, seen: Any, goal: Any) -> list[Any]:
    """Candidates for `value`, supposing that `seen` was computed from it and should have been `goal`."""
    kind = type(value)
    with contextlib.suppress(ArithmeticError, ValueError, TypeError):
        if kind in (str, bytes) and type(seen) is kind is type(goal):
            return _steered_text(value, seen, goal)
        if kind is str and type(seen) is int is type(goal):
            if len(value) == seen and 0 <= goal < 5000:
                return [(value + (value[-1:] or "a") * size)[:size] for size in (goal, goal + 1)]
            return [value.replace(str(seen), str(goal + step), 1) for step in (0, 1, -1)] if str(seen) in value else []
        if kind in NUMBERS and type(seen) in NUMBERS and type(goal) in NUMBERS:
            exact, gap = Fraction(str(value)), Fraction(str(goal)) - Fraction(str(seen))
            if value == seen:
                return [_number_as(kind, exact + gap + step) for step in (0, 1, -1)]
            scaled = [exact * Fraction(str(goal)) / Fraction(str(seen))] if seen else []
            return [_number_as(kind, number) for number in (exact + gap, exact - gap, *scaled)]
        if kind in (dt.date, dt.datetime, dt.timedelta):
            gap = goal - seen
            if isinstance(gap, dt.timedelta):
                steps = [gap]
            else:  # A number, which may count days or seconds.
                steps = [dt.timedelta(float(gap)), dt.timedelta(seconds=float(gap))]
            extras = (dt.timedelta(0), dt.timedelta(1))
            return [value + sign * step + sign * extra for step in steps for sign in (1, -1) for extra in extras]
    return []


def _steered_text(value: Any, seen: Any, goal: Any) -> list[Any]:
    """Candidates for a text, with `goal` in place of the part that was `seen`, or beside it."""
    if value == seen:
        return [goal, value + goal, goal + value, value[: len(value) // 2] + goal + value[len(value) // 2 :]]
    if not seen:
        return [value + goal]
    for haystack, needle in ((value, seen), (value.lower(), seen.lower())):
        if needle in haystack:
            starts = dict.fromkeys((haystack.index(needle), haystack.rindex(needle)))
            return [value[:start] + goal + value[start + len(seen) :] for start in starts]
    return []


def _number_as(kind: type, number: Fraction) -> Any:
    """The number in this type. Raises `OverflowError` for one that is too large to be worth trying."""
    if abs(number) > 10**60:
        raise OverflowError
    if kind is Decimal:
        return Decimal(f"{float(number):.4f}".rstrip("0").rstrip("."))
    return round(number) if kind is int else kind(number)
