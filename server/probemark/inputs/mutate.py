"""Varies an input that reached something: at random, or aimed by the values that the code compared."""

from __future__ import annotations

import contextlib
import datetime as dt
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Any

from probemark.inputs.builder import element_of, is_free, within_bounds
from probemark.inputs.cases import Cases
from probemark.inputs.recipe import OMIT, Node, Path, at, replaced, walk
from probemark.inputs.shapes import shape_of

NUMBERS = (int, float, Decimal, Fraction)
GROWING = ("list", "tuple", "set", "dict", "star", "starstar")
LONGEST_LIST = 150
LONGEST_HISTORY = 12


def mutate(case: Node, cases: Cases, other: Node) -> Node:
    """`other` is another good input, from which parts can be borrowed."""
    rng = cases.builder.rng
    for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3))):
        places = list(walk(case))
        cases.builder.begin([node for _, node in places])
        # The last call's own arguments matter most.
        last = len(case.children) - 1
        weights = [
            (2 if path[:1] == (last,) else 1) * (0.3 if node.kind in ("omit", "pair", "call") else 1)
            for path, node in places
        ]
        for path, node in rng.choices(places, weights, k=4):
            new = _mutate_node(case, path, node, cases, other)
            if new is not None and cases.is_about_target(changed := replaced(case, path, new)):
                case = changed
                break
    return case


def _mutate_node(case: Node, path: Path, node: Node, cases: Cases, other: Node) -> Node | None:
    builder, rng, slot = cases.builder, cases.builder.rng, node.slot
    roll = rng.random()
    if node.kind in ("case", "object"):
        return _mutate_history(node, cases, other)
    if path == (0,) and node.shape and roll < 0.5:
        made = (other if roll < 0.25 else cases.make()).children[0]
        return made if made.shape and node.shape and made.shape.name == node.shape.name else None
    if slot is not None and (node.kind == "omit" or roll < 0.2 or (not is_free(node) or node.kind == "name")):
        return builder.make(slot, min(len(path) // 2 - 1, 3) if len(path) > 2 else 0)
    if slot is not None and roll < 0.3:
        alike = [item for tree in (case, other) for _, item in walk(tree) if item.slot is slot and item is not node]
        parent = at(case, path[:-1])
        if parent.kind == "call" and parent.value.parameters[path[-1]].optional:
            alike.append(OMIT.placed(slot))
        return rng.choice(alike) if alike else None
    if node.kind == "literal" and is_free(node):
        if node.value is None:
            return builder.make(slot) if slot else None
        peers = [
            item.value for _, item in walk(case) if item.kind == "literal" and type(item.value) is type(node.value)
        ]
        base = rng.choice(peers) if roll > 0.8 else node.value
        value = (
            base
            if base != node.value and rng.random() < 0.6
            else builder.scalars.vary(base, slot.topic if slot else "")
        )
        return node.holding(value) if within_bounds(node.shape, value) else None
    if node.kind in GROWING and not (node.shape and node.shape.kind in ("record", "keyed")):
        items = _mutate_items(node, cases)
        return node.having(items) if within_bounds(node.shape, tuple(items)) else None
    return None


def _mutate_items(node: Node, cases: Cases) -> list[Node]:
    builder, rng, items = cases.builder, cases.builder.rng, list(node.children)
    way = rng.randrange(8) if items else 0
    index = rng.randrange(len(items)) if items else 0
    shape = node.shape or shape_of(node)
    if way < 2 and shape is not None:
        is_mapping = node.kind in ("dict", "starstar")
        items.insert(
            rng.randint(0, len(items)), builder.entry(shape, 1) if is_mapping else builder.make(element_of(shape), 1)
        )
    elif way < 4 and items:
        items.insert(rng.randint(0, len(items)), items[index])
    elif way == 4:
        del items[index]
    elif way == 5:
        rng.shuffle(items)
    elif way == 6:
        items = rng.choice((items[::-1], items[:index], items[index:]))
    elif len(items) * 2 < LONGEST_LIST and sum(1 for _ in walk(node)) < LONGEST_LIST:
        items *= 2
    return items


def _mutate_history(node: Node, cases: Cases, other: Node) -> Node | None:
    builder, rng = cases.builder, cases.builder.rng
    made, *steps = node.children
    if node.kind == "case" and cases.varies_seed and rng.random() < 0.5:
        return node.holding(rng.randrange(200))
    info = builder.catalog.class_info(made.shape.name) if node.kind == "case" and made.shape else node.value
    if made.kind == "omit" or not info or not (len(steps) > 1 or builder.catalog.can_change(info)):
        return None
    way, index = rng.randrange(6), rng.randrange(len(steps)) if steps else 0
    if way < 3 or not steps:
        steps[index:index] = builder.history(info, 1, 1)
    elif way == 3:
        steps.insert(index, steps[index])
    elif way == 4:
        del steps[index]
    elif (
        node.kind == "case"
        and rng.random() < builder.catalog.may_change_state(cases.target)
        and (readers := builder.catalog.readers(info))
    ):
        steps.append(builder.call(rng.choice([*readers, *(step.value for step in steps)])))
    return node.having([made, *steps]) if len(steps) <= LONGEST_HISTORY else None


def steer(case: Node, compared: list[tuple[Node, Node]], rng: Random) -> Iterator[Node]:
    """Inputs meant to make a comparison come out the other way, or to land on its boundary."""
    leaves = [(path, node) for path, node in walk(case) if node.kind == "literal" and is_free(node)][-24:]
    sized = [(path, node) for path, node in walk(case) if node.kind in ("list", "tuple") and node.children]
    for left, right in compared:
        members = [item for item in right.children if item.kind == "literal"]
        wanted = rng.sample(members, min(len(members), 8)) if right.children else [right]
        pairs = [(left, item) for item in wanted] + [(right, left)] * (not right.children)
        for seen, goal in ((a.value, b.value) for a, b in pairs if a.kind == b.kind == "literal"):
            for path, node in leaves:
                for value in _steered(node.value, seen, goal):
                    if value != node.value and within_bounds(node.shape, value):
                        yield replaced(case, path, node.holding(value))
            for path, node in sized:
                resizable = not (node.shape and (node.shape.kind == "record" or node.shape.bounds))
                if resizable and type(goal) is int and seen == len(node.children) and 0 <= goal < LONGEST_LIST:
                    yield from (
                        replaced(case, path, node.having((node.children * size)[:size])) for size in (goal, goal + 1)
                    )


def _steered(value: Any, seen: Any, goal: Any) -> list[Any]:
    """What `value` should be, if `seen` was computed from it and should have been `goal`."""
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
                return [_as(kind, exact + gap + step) for step in (0, 1, -1)]
            scaled = [exact * Fraction(str(goal)) / Fraction(str(seen))] if seen else []
            return [_as(kind, number) for number in (exact + gap, exact - gap, *scaled)]
        if kind in (dt.date, dt.datetime, dt.timedelta):
            gap = goal - seen
            steps = (
                [gap] if isinstance(gap, dt.timedelta) else [dt.timedelta(float(gap)), dt.timedelta(seconds=float(gap))]
            )
            return [
                value + sign * step + extra
                for step in steps
                for sign in (1, -1)
                for extra in (dt.timedelta(0), sign * dt.timedelta(1))
            ]
    return []


def _steered_text(value: Any, seen: Any, goal: Any) -> list[Any]:
    if value == seen:
        return [goal, value + goal, goal + value, value[: len(value) // 2] + goal + value[len(value) // 2 :]]
    if not seen:
        return [value + goal]
    for haystack, needle in ((value, seen), (value.lower(), seen.lower())):
        if needle in haystack:
            starts = dict.fromkeys((haystack.index(needle), haystack.rindex(needle)))
            return [value[:start] + goal + value[start + len(seen) :] for start in starts]
    return []


def _as(kind: type, number: Fraction) -> Any:
    if abs(number) > 10**60:
        raise OverflowError
    if kind is Decimal:
        return Decimal(f"{float(number):.4f}".rstrip("0").rstrip("."))
    return round(number) if kind is int else kind(number)
