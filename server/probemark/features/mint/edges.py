"""The values on which reasonable implementations tend to part: ties, halves, leap days, odd spacing."""

import datetime as dt
import itertools
import math
from collections.abc import Iterator
from decimal import Decimal
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.recipe import Node, Path, at, replaced, walk
from probemark.inputs.recipes.shapes import is_free, within_bounds

HALVES = ("0", "1", "-1", "0.5", "1.5", "2.5", "-0.5", "-1.5", "-2.5", "0.1", "0.125", "0.005", "1.005", "2.675", "100")
DAYS = list(map(dt.date.fromisoformat, (
    "2024-02-29", "2024-02-28", "2025-02-28", "2025-03-01", "2028-02-29", "2024-01-31", "2025-01-31", "2025-04-30",
    "2024-12-31", "2025-01-01", "2025-01-03", "2025-01-04", "2025-01-05", "2025-01-06", "2025-06-15", "2000-02-29",
    "2100-01-31", "2100-02-28", "2100-03-01",
)))  # fmt: skip
EDGES: dict[type, list[Any]] = {
    int: [0, 1, 2, 3, 4, 5, 7, 10, 11, 12, 100, -1, -2, -7, -100],
    float: [*map(float, HALVES), math.nextafter(0.5, 0), 0.1 + 0.2],
    Decimal: list(map(Decimal, HALVES)),
    dt.date: DAYS,
    dt.datetime: [dt.datetime.combine(day, dt.time(hour)) for day in DAYS[:10] for hour in (0, 12)],
    str: [
        "", " ", "a", "A", "ab", "a b", "a  b", " a b ", "a\nb", "a\tb", "a b c", "red green blue", "Red Green", "RED",
        "it's", "x-ray", "a - b", "a,b", "a, b", "a.b", "a_b", "aB", "ABc", "a1", "12", "Hi, you!", "a/b", "é", "Éa",
        "ß", "日本", "0", "1", "1.0", "1.2", "1.2.3",
    ],
}  # fmt: skip


def crossed(case: Node, rng: Random, most: int) -> Iterator[Node]:
    """The case with every combination of edge values, or a sample of them if there are too many."""
    places = _literal_paths(case)
    tables = [EDGES[type(at(case, path).value)] for path in places]
    if math.prod(map(len, tables)) <= most:
        rows: Any = itertools.product(*tables)
    else:
        rows = (list(map(rng.choice, tables)) for _ in range(most))
    return (_with_values(case, dict(zip(places, row, strict=True))) for row in rows)


def at_an_edge(case: Node, rng: Random) -> Node:
    """The case with some values made edges, or with all drawn from a few, so that they tie and touch."""
    places, chances = _literal_paths(case), tuning.MINT_EDGE_CHANCES
    if rng.random() < chances["few values"]:
        few = {kind: rng.sample(table, 3) for kind, table in EDGES.items()}
        if rng.random() < chances["few small ints"]:
            few[int] = list(range(1, rng.randint(3, 7)))
        return _with_values(case, {path: rng.choice(few[type(at(case, path).value)]) for path in places})
    values = {path: rng.choice(EDGES[type(at(case, path).value)]) for path in places if rng.random() < chances["each"]}
    for path, value in values.items():
        if isinstance(value, str) and rng.random() < chances["joined text"]:
            values[path] = value + rng.choice(("", " ")) + rng.choice((*EDGES[str], at(case, path).value[:12]))
    return _with_values(case, values)


def with_long_history(cases: list[Node], rng: Random) -> Node:
    """A case of many of these cases' calls with few values, so that an object fills up and meets what it has seen."""
    made, steps = rng.choice(cases).children[0], [step for case in cases for step in case.children[1:]]
    names = dict.fromkeys(step.value.member for step in steps)
    kinds = [[step for step in steps if step.value.member == name] for name in names]
    history = [rng.choice(rng.choice(kinds)) for _ in range(rng.randint(3, 10))]
    case, size = cases[0].having([made, *history, rng.choice(cases).children[-1]]), rng.randint(2, 4)
    few: dict[type, Any] = {int: range(1, size + 1), float: (1.0, 2.0, 0.5, 3.0)[:size], str: "abcd"[:size]}
    places = (path for path in _literal_paths(case) if type(at(case, path).value) in few)
    return _with_values(case, {path: rng.choice(few[type(at(case, path).value)]) for path in places})


def _literal_paths(case: Node) -> list[Path]:
    return [path for path, node in walk(case) if node.kind == "literal" and type(node.value) in EDGES and is_free(node)]


def _with_values(case: Node, values: dict[Path, Any]) -> Node:
    for path, value in values.items():
        if within_bounds((node := at(case, path)).shape, value):
            case = replaced(case, path, node.holding(value))
    return case
