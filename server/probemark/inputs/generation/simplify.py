"""Proposes simpler versions of an input, and says which of two inputs a person would rather read."""

import contextlib
import dataclasses
import datetime as dt
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from probemark.inputs.generation.simpler_scenarios import scenario_cost, simpler_scenarios
from probemark.inputs.recipes.derived import DerivedForm
from probemark.inputs.recipes.recipe import OMIT, Node, Path, Scene, at, replaced, walk
from probemark.inputs.recipes.shapes import is_free, options_of, within_bounds
from probemark.inputs.recipes.tables import table_of, with_table
from probemark.inputs.tables.shrinking import simpler_tables, table_cost
from probemark.inputs.values.texts import TOKEN

PLAIN_DAY = dt.date(2025, 1, 1)
PLAIN = 3.0  # Up to this cost, a value says more than `None` in its place.
ODD = 40.0
DERIVED = 30.0
DIRECT_IN_A_WORLD = 8.0
COSTS = {"omit": 0, "pair": 0, "star": 0, "starstar": 0, "tuple": 1.1, "name": 1.5, "call": 3, "form": 3, "subclass": 8}

# A part of a case, and which of its replacements is meant. It stays the same while other parts change.
Move = tuple[Node | Scene, int]


def cost(node: Node) -> float:
    """How hard a recipe is to read and to believe. Of two that show the same thing, the cheaper is reported."""
    own = _value_cost(node.value) if node.kind == "literal" else COSTS.get(node.kind, 1.0)
    if node.kind == "case" and not node.value.is_plain:
        own += _scene_cost(node.value)
    elif table := table_of(node):
        own += table_cost(table)
    elif node.kind == "form":
        own += len(node.value.statements) / 20 + len(node.value.expression) / 50
        if isinstance(node.value, DerivedForm):  # A value that is written out is easier to believe.
            own += DERIVED
    if node.shape:
        own += node.shape.guesswork * 2
    return own + sum(map(cost, node.children))


def _scene_cost(scene: Scene) -> float:
    seed = 5 + scene.seed / 1000 if scene.seed else 0
    world = ODD + sum(map(cost, scene.world)) if scene.world else 0  # Any difference that needs none is told first.
    if scene.scenario:  # What users do with an application is easier to believe than a call of one of its parts.
        world += scenario_cost(scene.scenario) + (0 if scene.scenario.actions else DIRECT_IN_A_WORLD)
    return seed + world + (cost(scene.use) if scene.use else 0)


def _character_cost(char: str) -> float:
    if char in "a1":
        return 0.3
    return 0.4 if char.isascii() and char.isprintable() else 1.5


def _value_cost(value: Any) -> float:
    """The cost of a literal. Everyday values come first: `1` before `0.5`, both before `2**63`, and `nan` last."""
    if value is None or isinstance(value, bool):
        return 1.05 if value else 1.0
    if isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode("latin-1")
        if not text:
            return 1.5  # An example is easier to believe with something in it.
        return 1 + sum(map(_character_cost, text))
    if isinstance(value, float) and not math.isfinite(value):
        return ODD
    if isinstance(value, int | float | Decimal | Fraction):
        if isinstance(value, int) and value.bit_length() > 1000:
            return ODD * 4
        text = str(value).removesuffix(".0")
        size = math.log10(_size(value) + 1)
        exponent = 6 if "e" in text.lower() else 0
        return 1 + len(re.sub(r"[-0.]", "", text)) * 0.5 + len(text) * 0.25 + size * 0.3 + exponent
    if isinstance(value, dt.timedelta):
        return 2 + sum(_value_cost(part) for part in (value.days, value.seconds, value.microseconds) if part)
    if isinstance(value, dt.date):
        distance = abs(value.toordinal() - PLAIN_DAY.toordinal())
        return 2 + math.log10(distance + 1) + (len(value.isoformat().removesuffix("T00:00:00")) - 10) * 0.1
    return 3.0


def simpler(case: Node) -> list[Node]:
    """Cheaper cases that each differ from this one in one place or one value. Those that save the most come first."""
    return [other for _, other in simplifications(case)]


def simplifications(case: Node) -> list[tuple[Move, Node]]:
    """The same cases, each with the move that leads to it."""
    limit = cost(case)
    plainer = map(case.holding, _simpler_scenes(case.value)) if case.kind == "case" else ()
    found: list[tuple[float, Move, Node]] = [(cost(other), (case.value, at), other) for at, other in enumerate(plainer)]
    for path, node in walk(case):
        before = cost(node)
        for number, new in enumerate(_simpler_node(case, path, node)):
            if (saved := before - cost(new)) > 1e-9:
                found.append((limit - saved, (node, number), replaced(case, path, new)))
    found += [(total, (other, 0), other) for other in _simpler_together(case) if (total := cost(other)) < limit]
    return [(move, other) for _, move, other in sorted(found, key=lambda item: item[0])]


def _simpler_scenes(scene: Scene) -> Iterator[Scene]:
    if scene.seed:
        yield dataclasses.replace(scene, seed=0)
    if scene.scenario:
        yield from (dataclasses.replace(scene, scenario=other) for other in simpler_scenarios(scene.scenario))
    if scene.use:
        yield from (dataclasses.replace(scene, use=use) for use in (None, *simpler(scene.use)))
    for index, part in enumerate(scene.world):
        for others in ((), *((other,) for other in simpler(part))):
            yield dataclasses.replace(scene, world=(*scene.world[:index], *others, *scene.world[index + 1 :]))


def _simpler_node(case: Node, path: Path, node: Node) -> Iterator[Node]:
    """Candidates to replace the node at `path`. Not all of them are cheaper."""
    parent = at(case, path[:-1]) if path else None
    is_record = node.shape and node.shape.kind == "record"
    parameter = parent.value.parameters[path[-1]] if parent and parent.kind == "call" else None
    # The default of a notebook's cell is the whole of its real table.
    if parameter and parameter.optional and node.kind != "omit" and not (parameter.binds_default and table_of(node)):
        yield OMIT.placed(node.slot)
    if node.kind == "literal" and is_free(node):
        yield from (node.holding(value) for value in _simpler_values(node.value) if within_bounds(node.shape, value))
    elif node.kind in ("case", "object"):
        made, *steps = node.children
        yield from (node.having([made, *rest]) for rest in _shorter(steps) if rest or made.kind != "omit")
    elif node.kind in ("list", "tuple", "set", "dict", "star", "starstar") and not is_record:
        required = set(node.shape.keys) - node.shape.optional if node.shape else set()
        for rest in _shorter(list(node.children)):
            has_required = not required or required <= {item.children[0].value for item in rest}
            if has_required and within_bounds(node.shape, tuple(rest)):
                yield node.having(rest)
    if table := table_of(node):
        yield from (with_table(node, other) for other in simpler_tables(table))
    if isinstance(node.value, DerivedForm):
        yield from node.value.plainer
    if node.shape and node.shape.kind in ("sequence", "iterable"):
        items = node.children[0].children if node.kind == "form" else node.children
        yield Node("list", None, items, node.shape, node.slot)
    if node.slot and node.kind != "omit":
        for option in options_of(node.slot):
            is_as_plausible = not node.shape or option.guesswork <= node.shape.guesswork
            if option.kind in ("int", "str") and not option.bounds and is_as_plausible:
                yield Node("literal", 1 if option.kind == "int" else "a", (), option, node.slot)
            elif option.kind == "none" and is_as_plausible and cost(node) > PLAIN:
                yield Node("literal", None, (), option, node.slot)


def _simpler_together(case: Node) -> Iterator[Node]:
    """Cases in which all occurrences of a value are simplified at once: equal values often have to stay equal."""
    groups: dict[tuple[type, Any], list[tuple[Path, Node]]] = {}
    for path, node in walk(case):
        if node.kind == "literal" and is_free(node):
            groups.setdefault((type(node.value), node.value), []).append((path, node))
    for (_, old), places in groups.items():
        if len(places) == 1:
            continue
        for value in list(_simpler_values(old))[:6]:
            changed = case
            for path, node in places:
                if within_bounds(node.shape, value):
                    changed = replaced(changed, path, node.holding(value))
            yield changed


def _shorter(items: list[Any]) -> Iterator[list[Any]]:
    """The list without one run of its items: first all of them, then halves, quarters and so on."""
    size = len(items)
    while size:
        for start in range(0, len(items), size)[:12]:
            yield items[:start] + items[start + size :]
        size //= 2


def _simpler_values(value: Any) -> Iterator[Any]:
    kind = type(value)
    with contextlib.suppress(ArithmeticError, ValueError):
        if kind is bool:
            yield False
        elif kind is bytes:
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
    smaller = (whole // 2, whole // 10, whole // 1024, whole - sign, whole * 3 // 4)
    yield from map(kind, (whole, *powers, *rounded, *smaller))
    text = str(value)
    for position in (index for index, char in enumerate(text[:16]) if char in "123456789" and "/" not in text):
        yield from (kind(text[:position] + digit + text[position + 1 :]) for digit in ("0", "1"))
    if kind in (float, Decimal):
        fraction = Decimal(str(value)) - whole
        shorter = (round(Decimal(str(value)), places) for places in (1, 2, 3))
        candidates = ("0.5", "1.5", "2.5", "0.1", fraction, fraction + 1, *shorter)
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
    """A number's absolute value as a finite float, and 0 for `nan`."""
    return float(min(abs(number), 10**300)) if number == number else 0
