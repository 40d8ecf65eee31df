"""A scenario: the rows, replies and requests of an input, as data and as the Python that builds them."""

from __future__ import annotations

import dataclasses
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from probemark.protocol.world import EntryPoint, Slot

Field = tuple[Slot, str]  # Where a value of a request or a command goes, and its name there.
Write = Callable[[Any], str]
SUFFIXES = (
    ("image|avatar|photo|picture|logo|icon|thumb|cover|banner", ".png"),
    ("zip|archive", ".zip"),
    ("csv", ".csv"),
)


@dataclass(frozen=True)
class TableRow:
    table: str
    values: Mapping[str, Any]  # By column. The others get usual values.


@dataclass(frozen=True)
class ServiceReply:
    key: str  # As `world.reply` takes them.
    parts: Mapping[str, Any]


@dataclass(frozen=True)
class RedisKey:
    key: str
    value: Any
    kind: str = ""


@dataclass(frozen=True)
class Action:
    """A request, a command line, or the saving of a row."""

    entry: EntryPoint
    values: Mapping[Field, Any] = field(default_factory=dict)
    user: int = 0  # With 0, nobody signs in.

    def having(self, values: Mapping[Field, Any]) -> Action:
        return Action(self.entry, values, self.user)

    def part(self, slot: Slot) -> dict[str, Any]:
        return {name: value for (place, name), value in self.values.items() if place == slot}


@dataclass(frozen=True, eq=False)
class Scenario:
    """If it has actions, the last of them is the input's call."""

    tables: tuple[str, ...] = ()  # The statements that create those which the code takes for granted.
    rows: tuple[TableRow, ...] = ()
    files: tuple[str, ...] = ()  # The paths of uploads and the like, below the project's folder.
    keys: tuple[RedisKey, ...] = ()
    replies: tuple[ServiceReply, ...] = ()
    settings: tuple[tuple[str, Any], ...] = ()
    session: tuple[tuple[str, Any], ...] = ()
    permissions: tuple[str, ...] = ()  # Of Django's, that whoever signs in has.
    actions: tuple[Action, ...] = ()
    user: int = 0  # Who is signed in for a direct call.
    subject: str = ""  # The column by which tokens name users.
    answered: frozenset[str] = frozenset()  # The queries and wants that its parts were made for. They are not written.

    def having(self, **parts: Any) -> Scenario:
        return dataclasses.replace(self, **parts)

    def ending_with(self, action: Action) -> Scenario:
        """The scenario with another last action."""
        return self.having(actions=(*self.actions[:-1], action))

    def answering(self, *questions: str) -> Scenario:
        return self.having(answered=self.answered.union(questions))

    @property
    def acting_user(self) -> int:
        return self.actions[-1].user if self.actions else self.user


def scenario_lines(scenario: Scenario, world: str, write: Write) -> Iterator[str]:
    """The statements that build a scenario. `world` is the name of that object, and `write` writes a plain value."""
    yield from (f"{world}.table({statement!r})" for statement in scenario.tables)
    for row in scenario.rows:
        yield f"{world}.row({row.table!r}, {_table(row.values, write)})"
    yield from (f"{world}.stored({name!r}, 'a')" for name in scenario.files)
    for item in scenario.keys:
        yield f"{world}.redis({', '.join(map(repr, (item.key, item.value, *filter(None, [item.kind]))))})"
    for reply in scenario.replies:
        yield f"{world}.reply({reply.key!r}, {_table(reply.parts, write)})"
    yield from (f"{world}.setting({name!r}, {value!r})" for name, value in scenario.settings)
    yield from (f"{world}.remember({name!r}, {value!r})" for name, value in scenario.session)
    yield from (f"{world}.permit({name!r})" for name in scenario.permissions)
    subject, signed_in = f", {scenario.subject!r}" if scenario.subject else "", scenario.user
    if signed_in:
        yield f"{world}.sign_in({signed_in}{subject})"
    for action in scenario.actions:
        if action.user not in (0, signed_in):
            signed_in = action.user
            yield f"{world}.sign_in({signed_in}{subject})"
        yield f"{world}.{_action_call(action, write)}"


def _action_call(action: Action, write: Write) -> str:
    entry = action.entry
    if entry.kind == "row":
        return f"row({entry.address!r}, {_table(action.part('form'), write)})"
    if entry.kind == "request":
        return _request_call(action, write)
    words = list(entry.words)
    words += (name for name, is_set in action.part("flag").items() if is_set)
    words += (word for name, value in action.part("option").items() for word in (name, _as_text(value)))
    words += map(_as_text, action.part("argument").values())
    return f"manage({words!r})" if entry.kind == "manage" else f"run({entry.address!r}, {words!r})"


def _request_call(action: Action, write: Write) -> str:
    inside, body, files = action.part("path"), action.part("json"), action.part("file")
    path = re.sub(r"\{(\w+)\}", lambda name: _in_path(inside.get(name[1], 1)), action.entry.address)
    named = {name: value for name, value in body.items() if name}
    texts = {
        "query": action.part("query"),
        "form": named | action.part("form") if files else action.part("form"),
        "headers": action.part("header"),
    }
    parts = {key: _table(_as_texts(values), write) for key, values in texts.items() if values}
    if files:
        parts["files"] = repr({name: (_file_name(name), _as_text(content)) for name, content in files.items()})
    elif body:
        parts.pop("form", None)
        parts["json"] = _table(named, write) if named or "" not in body else repr(body[""])
    return f"request({', '.join([repr(action.entry.words[0]), repr(path), *map('='.join, parts.items())])})"


def _file_name(field_name: str) -> str:
    return field_name + next((suffix for pattern, suffix in SUFFIXES if re.search(pattern, field_name)), ".txt")


def _in_path(value: Any) -> str:
    return quote(_as_text(value), safe="@:", errors="replace")


def _table(values: Mapping[str, Any], write: Write) -> str:
    return "{" + ", ".join(f"{name!r}: {write(value)}" for name, value in values.items()) + "}"


def _as_texts(values: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in values.items() if value is not None}
    return {
        name: list(map(_as_text, item)) if isinstance(item, list) else _as_text(item) for name, item in given.items()
    }


def _as_text(value: Any) -> str:
    return json.dumps(value) if isinstance(value, bool | dict) else str(value)
