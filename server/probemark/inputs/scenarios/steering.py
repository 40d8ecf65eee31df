"""Puts a value that code compared a part of a scenario with in the place of that part."""

import contextlib
import itertools
from collections.abc import Iterator
from datetime import date
from typing import Any

from probemark.inputs.recipes.scenario import Field, RedisKey, Scenario, ServiceReply
from probemark.inputs.scenarios.columns import usual_in
from probemark.inputs.scenarios.query_rows import with_row
from probemark.inputs.scenarios.row_variants import Place
from probemark.protocol.usual_values import number_of

SHORTEST_KEY, LONGEST_KEY = 4, 300


def steered(scenario: Scenario, places: list[Place], known: list[Field], found: Any, wanted: Any) -> Iterator[Scenario]:
    """For each part that has the value `found`, the scenario with `wanted` there. A `known` header may be missing."""
    for action in scenario.actions[-1:]:
        missing = (field for field in known if field[0] == "header" and field not in action.values)
        for field, other in itertools.product(missing, _resized("", found, wanted)):
            yield scenario.ending_with(action.having({**action.values, field: other}))
        for field, value in action.values.items():
            for other in (*_replaced(value, found, wanted), *_resized(value, found, wanted)):
                yield scenario.ending_with(action.having({**action.values, field: other}))
    for at, reply in enumerate(scenario.replies):
        for parts in _replaced(dict(reply.parts), found, wanted):
            yield scenario.having(
                replies=(*scenario.replies[:at], ServiceReply(reply.key, parts), *scenario.replies[at + 1 :])
            )
    for at, item in enumerate(scenario.keys):
        for other in _replaced(item.value, found, wanted):
            yield scenario.having(
                keys=(*scenario.keys[:at], RedisKey(item.key, other, item.kind), *scenario.keys[at + 1 :])
            )
    for table, values in places:
        number = number_of(values.get(table.keys[0].name, 1)) if table.keys else 1
        for column in table.columns:
            default = usual_in(column, 1 if column.references else number) if column.is_required else 0
            value = values.get(column.name, default)
            if not column.is_key and type(value) is type(wanted) and value == found and column.kind != "bool":
                yield with_row(scenario, table, {**values, column.name: wanted})


def _resized(value: Any, found: Any, wanted: Any) -> Iterator[str]:
    """A text of the wanted length, if what was compared may be its length, as with a key that must have 32 letters."""
    is_length = isinstance(value, str) and type(found) is type(wanted) is int and len(value) == found
    if is_length and SHORTEST_KEY <= wanted <= LONGEST_KEY:
        yield value.ljust(wanted, "a")[:wanted]


def _replaced(value: Any, found: Any, wanted: Any) -> Iterator[Any]:
    """A document with one of its leaves replaced. A number or a date may have come as text."""
    if isinstance(value, dict):
        yield from ({**value, key: other} for key, part in value.items() for other in _replaced(part, found, wanted))
    elif isinstance(value, list):
        for at, part in enumerate(value):
            yield from ([*value[:at], other, *value[at + 1 :]] for other in _replaced(part, found, wanted))
    elif type(found) is type(wanted) is date and value == str(found):
        yield str(wanted)
    elif type(value) in (str, int, float) and type(wanted) in (str, int, float) and str(value) == str(found):
        with contextlib.suppress(ValueError, OverflowError):
            yield type(value)(wanted)
