"""Proposes scenarios with less in them, and says how hard one is to read."""

from collections.abc import Iterator, Mapping
from typing import Any

from probemark.inputs.recipes.scenario import Action, Scenario, ServiceReply, TableRow

ACTION_COST, PART_COST, VALUE_COST = 3.0, 2.0, 1.0


def scenario_cost(scenario: Scenario) -> float:
    tables = [row.values for row in scenario.rows] + [reply.parts for reply in scenario.replies]
    cost = sum(PART_COST + _value_cost(dict(values)) for values in tables)
    cost += sum(PART_COST + _value_cost(item.value) for item in scenario.keys) + PART_COST * len(
        (*scenario.tables, *scenario.files, *scenario.permissions, *scenario.settings, *scenario.session)
    )
    for action in scenario.actions:
        cost += ACTION_COST + action.user + sum(map(_value_cost, action.values.values()))
    return cost + scenario.user


def simpler_scenarios(scenario: Scenario) -> Iterator[Scenario]:
    """Each lacks some parts, or one value."""
    for name in ("rows", "replies", "keys", "tables", "files", "permissions", "settings", "session"):
        yield from (scenario.having(**{name: rest}) for rest in _shorter(getattr(scenario, name)))
    if scenario.user:
        yield scenario.having(user=scenario.user - 1)
    for at, row in enumerate(scenario.rows):
        for values in map(dict, _shorter(tuple(row.values.items()))):
            yield scenario.having(rows=_replacing(scenario.rows, at, TableRow(row.table, values)))
    for at, reply in enumerate(scenario.replies):
        for parts in _smaller(dict(reply.parts)):
            yield scenario.having(replies=_replacing(scenario.replies, at, ServiceReply(reply.key, parts)))
    for at, action in enumerate(scenario.actions):
        if at < len(scenario.actions) - 1:
            yield scenario.having(actions=scenario.actions[:at] + scenario.actions[at + 1 :])
        others = [*map(action.having, _without_one(action.values)), Action(action.entry, action.values, 0)]
        yield from (scenario.having(actions=_replacing(scenario.actions, at, other)) for other in others)


def _value_cost(value: Any) -> float:
    if isinstance(value, dict | list):
        return sum(map(_value_cost, value.values() if isinstance(value, dict) else value), VALUE_COST / 2)
    return VALUE_COST + min(len(str(value)), 100) / 50


def _shorter(items: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    size = len(items)
    while size:
        yield from (items[:start] + items[start + size :] for start in range(0, len(items), size))
        size //= 2


def _without_one(values: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    return ({key: value for key, value in values.items() if key != left_out} for left_out in values)


def _smaller(document: Any) -> Iterator[Any]:
    """A JSON document without one of its parts, at any depth."""
    if isinstance(document, dict):
        yield from _without_one(document)
        yield from ({**document, key: other} for key, part in document.items() for other in _smaller(part))
    elif isinstance(document, list):
        yield from map(list, _shorter(tuple(document)))
        for at, part in enumerate(document):
            yield from (list(_replacing(tuple(document), at, other)) for other in _smaller(part))


def _replacing(items: tuple[Any, ...], at: int, item: Any) -> tuple[Any, ...]:
    return (*items[:at], item, *items[at + 1 :])
