"""What kind of input something is, in the terms that people use: empty, negative, tied, spaced, far-fetched."""

import calendar
import contextlib
import datetime as dt
import itertools
import math
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from probemark.inputs.generation.simplify import magnitude
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of, walk
from probemark.inputs.recipes.render import render_value
from probemark.inputs.recipes.shapes import CONTAINER_KINDS, options_of
from probemark.inputs.values.scalars import NUMBER_KINDS

EVERYDAY, RARE, FAR_FETCHED = range(3)
# The traits for which a user may call an input invalid.
ODD = frozenset({"zero", "negative", "empty", "none", "descending", "foreign", "not finite"})
RAGGED = frozenset({"edge space", "space edge", "space space", "space mark", "edge mark", "mark edge", "mark mark"})
UNTIDY = RAGGED | {"no letter", "digit", "mark space", "large", "line break"}
# The kinds of input that a description most often leaves open.
OFTEN_OPEN = (ODD - {"foreign"}) | {"equal to the next", "repeats", "leap day", "edge space", "capitals"}
NUMBERS = (int, float, Decimal, Fraction)
CONTAINERS = ("list", "tuple", "set", "dict")

Trait = tuple[str, str]  # A parameter, and what is notable about its value.


def rarity(case: Node) -> int:
    found = [_rarity(node.value) for _, node in walk(case) if node.kind == "literal"]
    return max([RARE if guesswork_of(case) > Guesswork.GUESSED else EVERYDAY, *found])


def defies_hints(case: Node) -> bool:
    """Whether a literal cannot be of its parameter's type. A candidate's `counts.f(1)` can pass for a call of `f`."""
    for call in (node for node in case.children if node.kind == "call"):
        for parameter, node in zip(call.value.parameters, call.children, strict=True):
            if parameter.hint and node.kind == "literal" and type(node.value) in (int, float, str):
                wrong = NUMBER_KINDS if isinstance(node.value, str) else (*CONTAINER_KINDS, "dict", "record", "str")
                if all(option.kind in (*wrong, "none") for option in options_of(parameter.hint)):
                    return True
    return False


def size(case: Node) -> float:
    """Its largest number, or the days between its dates: a guide to how long honest code may take."""
    days = [node.value.toordinal() for _, node in walk(case) if isinstance(node.value, dt.date)]
    return max(magnitude(case), max(days) - min(days) if days else 0)


def traits(case: Node) -> frozenset[Trait]:
    found: set[Trait] = set()
    calls = [node for node in case.children if node.kind == "call"]
    for call in calls:
        member = call.value.member
        for parameter, node in zip(call.value.parameters, call.children, strict=True):
            found.update((f"{member} {parameter.name}", trait) for trait in _node_traits(node))
        found.update((member, trait) for trait in _order_traits(call.children, len(call.children) == 2))
        for index, (one, other) in enumerate(itertools.pairwise(call.children)):
            if "equal" in _order_traits((one, other), is_span=False):
                found.add((f"{member} {call.value.parameters[index].name}", "equal to the next"))
    if len(calls) > 1:  # What an object is asked to do matters more than what it holds.
        found = {trait for trait in found if is_odd(trait[1]) or is_untidy(trait[1])}
    found.update((call.value.member, f"before {calls[-1].value.member}") for call in calls[:-1])
    return frozenset(found)


def oddity(found: Iterable[Trait]) -> float:
    """How far an input is from what someone would write as a first example."""
    names = {bare(trait) for _, trait in found}
    return len(names & ODD) + len(names & UNTIDY) / 2


def bare(trait: str) -> str:
    """The trait, whether it is that of a value or of an item in one."""
    return trait.replace("inner ", "")


def is_odd(trait: str) -> bool:
    return bare(trait) in ODD


def is_untidy(trait: str) -> bool:
    return bare(trait) in UNTIDY


def result_traits(view: Any) -> set[str]:
    """What is notable about an observed value."""
    match view:
        case str() if view[:1] in ("'", '"'):
            return text_traits(re.sub(r"\\[nt]", " ", view[1:-1]))
        case str():
            return {re.sub(r"[1-9]\d*", "1", view)}
        case [_, _, list(items)]:
            return {f"{min(len(items), 3)} items", f"{min(len(set(map(repr, items))), 3)} distinct"}
    return set()


def gap(ours: Any, theirs: Any) -> tuple[int, ...]:
    """Roughly how two observed values differ: which is longer, and in how many places or by how much."""
    with contextlib.suppress(TypeError, ValueError):
        distance = float(ours) - float(theirs)
        return (distance > 0, abs(distance) > 1)
    first, second = (view[2] if isinstance(view, list) else view or "" for view in (ours, theirs))
    places = sum(a != b for a, b in zip(first, second, strict=False))
    return (max(-1, min(len(first) - len(second), 1)), min(places, 3 if isinstance(ours, list) else 1))


def text_traits(text: str) -> set[str]:
    """Which classes of character stand next to a space or a mark, or at an end."""
    classes = ["edge", *map(_class_of, text), "edge"]
    pairs = {" ".join(pair) for pair in itertools.pairwise(classes) if "letter" not in pair}
    pairs.add(f"{min(len(text.split()), 3)} words")
    if not any(map(str.isalpha, text)):
        pairs.add("no letter")
    return pairs | set(classes) - {"edge"} if text else {"empty"}


def _class_of(char: str) -> str:
    if char.isalpha():
        return "letter" if char.isascii() else "foreign"
    if char.isdigit():
        return "digit"
    return "space" if char.isspace() else "mark"


def _node_traits(node: Node) -> Iterator[str]:
    if node.kind == "literal":
        yield from _value_traits(node.value)
    elif node.kind in CONTAINERS:
        items = list(map(render_value, node.children))
        yield ("empty", "single", "pair", "several")[min(len(items), 3)]
        if len(set(items)) < len(items):
            yield "repeats"
        yield from _order_traits(node.children, node.kind == "tuple" and len(items) == 2)
    elif node.kind == "omit":
        yield "left out"
    for child in node.children:
        yield from (f"inner {trait}" for trait in _node_traits(child))


def _order_traits(nodes: tuple[Node, ...], is_span: bool) -> Iterator[str]:
    values = [node.value for node in nodes if node.kind == "literal"]
    for first, second in itertools.pairwise(values):
        if type(first) is type(second) and type(first) in (int, float, dt.date):
            falling = "descending" if is_span else "unsorted"
            unequal = "ascending" if first < second else falling
            yield "equal" if first == second else unequal


def _value_traits(value: Any) -> list[str]:
    holds = {}
    if value is None or isinstance(value, bool):
        holds = {str(value).lower(): True}
    elif isinstance(value, str):
        holds = {"capitals": value != value.lower(), "line break": not value.isprintable()}
        holds |= dict.fromkeys(text_traits(value), True)
    elif isinstance(value, float | Decimal) and not math.isfinite(value):
        holds = {"not finite": True}
    elif isinstance(value, NUMBERS):
        holds = {"zero": not value, "negative": value < 0, "positive": value > 0, "fraction": value != int(value)}
        holds["large"] = not -1000 < value < 1000
    elif isinstance(value, dt.date):
        holds = {"leap day": (value.month, value.day) == (2, 29), "weekend": value.weekday() > 4}
        holds["end of month"] = value.day == calendar.monthrange(value.year, value.month)[1]
    return [trait for trait in holds if holds[trait]]


def _rarity(value: Any) -> int:
    is_plausible = is_everyday = True
    if isinstance(value, str):
        is_readable = all(char.isalpha() or char in "\n\t" or (char.isascii() and char.isprintable()) for char in value)
        is_plausible, is_everyday = is_readable and len(value) <= 60, value.isascii()
    elif isinstance(value, float | Decimal) and not math.isfinite(value):
        is_plausible = False
    elif isinstance(value, NUMBERS):
        is_negative_zero = not value and str(value).startswith("-")
        is_plausible = -(10**13) < value < 10**13 and not is_negative_zero
        is_everyday = is_plausible and len(str(value)) <= 6
    elif isinstance(value, dt.date):
        is_plausible, is_everyday = 1800 < value.year < 2300, 1950 < value.year < 2050
    if not is_plausible:
        return FAR_FETCHED
    return EVERYDAY if is_everyday else RARE
