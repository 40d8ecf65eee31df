"""Proposes simpler versions of an input, and says which of two inputs a person would rather read."""

from __future__ import annotations

import contextlib
import datetime as dt
import itertools
import math
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from probemark.inputs.generation.builder import is_free, within_bounds
from probemark.inputs.recipes.recipe import OMIT, Node, Path, at, replaced, walk
from probemark.inputs.recipes.shapes import options_of
from probemark.inputs.values.texts import TOKEN

PLAIN_DAY = dt.date(2025, 1, 1)
ODD = 40.0
COSTS = {"omit": 0.0, "pair": 0.0, "star": 0.0, "starstar": 0.0, "call": 3.0, "form": 3.0, "subclass": 8.0, "name": 1.5}


def cost(node: Node) -> float:
    own = _value_cost(node.value) if node.kind == "literal" else COSTS.get(node.kind, 1.0)
    if node.kind == "case":
        own += bool(node.value) * 5 + node.value / 1000
    elif node.kind == "form":
        own += len(node.value.statements) / 20 + len(node.value.expression) / 50
    return (
        own
        + (node.shape.guesswork * 2 if node.shape else 0)
        + (node.kind == "tuple") * 0.1
        + sum(map(cost, node.children))
    )


def _value_cost(value: Any) -> float:
    """Everyday values come first: `1` before `0.5`, both before `2**63`, and `nan` last."""
    if value is None or isinstance(value, bool):
        return 1.0
    if isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode("latin-1")
        if not text:
            return 1.5  # An example is easier to believe with something in it.
        return 1 + sum(0.3 if char in "a1" else 0.4 if char.isascii() and char.isprintable() else 1.5 for char in text)
    if isinstance(value, float) and not math.isfinite(value):
        return ODD
    if isinstance(value, int | float | Decimal | Fraction):
        if isinstance(value, int) and value.bit_length() > 1000:
            return ODD * 4
        text = str(value).removesuffix(".0")
        size = math.log10(_size(value) + 1)
        return 1 + len(re.sub(r"[-0.]", "", text)) * 0.5 + len(text) * 0.25 + size * 0.3 + ("e" in text.lower()) * 6
    if isinstance(value, dt.timedelta):
        return 2 + sum(_value_cost(part) for part in (value.days, value.seconds, value.microseconds) if part)
    if isinstance(value, dt.date):
        distance = abs(value.toordinal() - PLAIN_DAY.toordinal())
        return 2 + math.log10(distance + 1) + (len(value.isoformat().removesuffix("T00:00:00")) - 10) * 0.1
    return 3.0


def simpler(case: Node) -> list[Node]:
    """Each differs from `case` in one place. Those that save the most come first."""
    limit = cost(case)
    found: list[tuple[float, int, Node]] = [(limit - 5, 0, case.holding(0))] * bool(case.value)
    for path, node in walk(case):
        before = cost(node)
        for new in _simpler_node(case, path, node):
            if (saved := before - cost(new)) > 1e-9:
                found.append((limit - saved, len(found), replaced(case, path, new)))
    for together in _simpler_together(case):
        if (total := cost(together)) < limit:
            found.append((total, len(found), together))
    return [node for _, _, node in sorted(found)]


def _simpler_node(case: Node, path: Path, node: Node) -> Iterator[Node]:
    parent = at(case, path[:-1]) if path else None
    if parent and parent.kind == "call" and node.kind != "omit" and parent.value.parameters[path[-1]].optional:
        yield OMIT.placed(node.slot)
    if node.kind == "literal" and is_free(node):
        yield from (node.holding(value) for value in _simpler_values(node.value) if within_bounds(node.shape, value))
    elif node.kind in ("case", "object"):
        made, *steps = node.children
        for rest in _shorter(steps):
            if rest or made.kind != "omit":
                yield node.having([made, *rest])
    elif node.kind in ("list", "tuple", "set", "dict", "star", "starstar") and not (
        node.shape and node.shape.kind == "record"
    ):
        required = set(node.shape.keys) - node.shape.optional if node.shape else set()
        for rest in _shorter(list(node.children)):
            if within_bounds(node.shape, tuple(rest)) and (
                not required or required <= {item.children[0].value for item in rest}
            ):
                yield node.having(rest)
    if node.shape and node.shape.kind in ("sequence", "iterable"):
        items = node.children[0].children if node.kind == "form" else node.children
        yield Node("list", None, items, node.shape, node.slot)
    for option in options_of(node.slot) if node.slot and node.kind != "omit" else ():
        if (
            option.kind in ("int", "str")
            and not option.bounds
            and (not node.shape or option.guesswork <= node.shape.guesswork)
        ):
            yield Node("literal", 1 if option.kind == "int" else "a", (), option, node.slot)


def _simpler_together(case: Node) -> Iterator[Node]:
    """Values that are equal often have to stay equal."""
    groups: dict[tuple[type, Any], list[tuple[Path, Node]]] = {}
    for path, node in walk(case):
        if node.kind == "literal" and is_free(node):
            groups.setdefault((type(node.value), node.value), []).append((path, node))
    for (_, old), places in groups.items():
        for value in list(_simpler_values(old))[:6] if len(places) > 1 else ():
            changed = case
            for path, node in places:
                changed = replaced(changed, path, node.holding(value)) if within_bounds(node.shape, value) else changed
            yield changed


def _shorter(items: list[Any]) -> Iterator[list[Any]]:
    size = len(items)
    while size:
        for start in range(0, len(items), size)[:12]:
            yield items[:start] + items[start + size :]
        size //= 2


def _simpler_values(value: Any) -> Iterator[Any]:
    kind = type(value)
    with contextlib.suppress(ArithmeticError, ValueError):
        if kind is bytes:
            yield from (text.encode("latin-1") for text in _simpler_texts(value.decode("latin-1")))
        elif kind is str:
            yield from _simpler_texts(value)
        elif kind in (int, float, Decimal, Fraction):
            yield from map(kind, (1, 0, 2, -1, 3, 5, 10, 100))
            yield from _simpler_numbers(value, kind)
        elif kind is dt.timedelta:
            yield from (dt.timedelta(0), dt.timedelta(1), dt.timedelta(0, 1), dt.timedelta(value.days), abs(value))
            yield from (dt.timedelta(days) for days in _simpler_numbers(value.days, int))
            yield from (dt.timedelta(0, seconds) for seconds in _simpler_numbers(int(value.total_seconds()), int))
        elif kind in (dt.date, dt.datetime):
            gap = value.toordinal() - PLAIN_DAY.toordinal()
            yield from (value - dt.timedelta(days) for days in (gap, gap // 2, gap // 7 * 7, 1 if gap > 0 else -1))
            if kind is dt.datetime:
                yield from (value.replace(tzinfo=None), value.replace(hour=0, minute=0, second=0, microsecond=0))


def _simpler_numbers(value: Any, kind: type) -> Iterator[Any]:
    yield abs(value)
    whole = int(value)
    digits, sign = len(str(abs(whole))), -1 if whole < 0 else 1
    rounded = (round(whole, kept - digits) for kept in (1, 2, 3))
    powers = (sign * 10**exponent for exponent in (digits - 1, digits // 2))
    yield from map(
        kind, (whole, *powers, *rounded, whole // 2, whole // 10, whole // 1024, whole - sign, whole * 3 // 4)
    )
    text = str(value)
    for position in (index for index, char in enumerate(text[:16]) if char in "123456789" and "/" not in text):
        yield from (kind(text[:position] + digit + text[position + 1 :]) for digit in ("0", "1"))
    if kind in (float, Decimal):
        fraction = Decimal(str(value)) - whole
        candidates = (
            "0.5",
            "1.5",
            "2.5",
            "0.1",
            fraction,
            fraction + 1,
            *(round(Decimal(str(value)), places) for places in (1, 2, 3)),
        )
        yield from (kind(str(candidate)) for candidate in (*candidates, whole // 2 + fraction, whole // 10 + fraction))


def _simpler_texts(text: str) -> Iterator[str]:
    yield from ("a", "b", "", "ab", text.strip(), text.lower())
    tokens = TOKEN.findall(text)
    yield from ("".join(rest) for rest in _shorter(tokens))
    for index, token in enumerate(tokens[:16]):
        plain = ("1", "0" * (len(token) - 1) + "1") if token.isdigit() else ("a",)
        yield from ("".join([*tokens[:index], new, *tokens[index + 1 :]]) for new in plain)
    if len(text) <= 24 or len(tokens) == 1:
        yield from ("".join(rest) for rest in _shorter(list(text)))


def magnitude(node: Node) -> float:
    """The largest number in a recipe: a guide to how long honest code may take on it."""
    if node.kind != "literal":
        return max(map(magnitude, node.children), default=0)
    if isinstance(node.value, int | float | Decimal | Fraction):
        return _size(node.value)
    return abs(node.value.days) if isinstance(node.value, dt.timedelta) else 0


def _size(number: Any) -> float:
    return float(min(abs(number), 10**300)) if number == number else 0  # Not for `nan`.
