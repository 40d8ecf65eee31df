"""Snapshots of state, taken without running users' code, which show what a call changed and what it shares."""

from __future__ import annotations

import contextlib
import enum
import io
from collections import deque
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType
from typing import Any

from ...protocol.observation import Sharing
from ..introspection.namespaces import with_slots

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
CODE_LIKE = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType, enum.Enum)
MUTABLE_CONTAINERS = (list, dict, set, bytearray, deque)
SEQUENCES = (list, tuple, set, frozenset, deque)
ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())), type(iter("")), type(iter("é")), type(iter(range(0))))
MOST_NODES = 600
DEEPEST = 8
LARGE = 60


class StateSnapshot:
    """Two snapshots are equal when nothing that can be reached from the value was assigned, added or consumed."""

    def __init__(self, value: Any) -> None:
        self.mutable: dict[int, Any] = {}
        self._parts: list[Any] = []
        self._kept: list[Any] = []  # Keeps the identities in `_parts` from being reused.
        self.opened: dict[int, Any] = {}  # All that was looked into.
        self._add(value, 0)

    def differs_from(self, other: StateSnapshot) -> bool:
        return self._parts != other._parts

    def _add(self, value: Any, depth: int) -> None:
        kind = type(value)
        self._parts.append(id(value))
        self._kept.append(value)
        if kind in ATOMS or id(value) in self.opened or depth > DEEPEST or len(self.opened) > MOST_NODES:
            return
        self.opened[id(value)] = value
        if issubclass(kind, MUTABLE_CONTAINERS):
            self.mutable[id(value)] = value
        children = contents(value)
        if children is None:
            self._parts.append(_native_state(value))
        elif len(children) > LARGE:
            self._kept.append(children)
            self._parts.append(list(map(id, children)))
        else:
            self._parts.append(len(children))
            for child in children:
                self._add(child, depth + 1)
        if kind not in SEQUENCES and kind is not dict and not issubclass(kind, CODE_LIKE) and not _is_frame(kind):
            for name, child in fields(value).items():
                self._parts.append(name)
                self._add(child, depth + 1)


def shallow_states(values: Iterable[Any]) -> list[Any]:
    """What each value holds directly. For all that some snapshots opened, it changes when any of those would."""
    found: list[Any] = []
    for value in values:
        kind, children = type(value), contents(value)
        found.append(_native_state(value) if children is None else list(map(id, children)))
        if kind not in SEQUENCES and kind is not dict and not issubclass(kind, CODE_LIKE):
            named = fields(value)
            found += (list(named), list(map(id, named.values())))
    return found


def contents(value: Any) -> list[Any] | None:
    """The items of a built-in container, past any methods that a subclass overrides."""
    kind = type(value)
    if issubclass(kind, dict):
        return [*dict.keys(value), *dict.values(value)]
    for container in SEQUENCES:
        if issubclass(kind, container):
            return list(container.__iter__(value))
    return None


def fields(value: Any) -> dict[str, Any]:
    """Instance attributes, from `__dict__` and `__slots__`."""
    try:
        found = dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError, ValueError):
        found = {}
    return with_slots(value, found)


def shared_parts(result: Any, owners: dict[str, StateSnapshot]) -> list[Sharing]:
    """Mutable containers that the result shares with an argument, or holds twice."""
    first_seen: dict[int, str] = {}
    found = []
    for path, value in _public_containers(result, "the result", 0, set()):
        owner = next((name for name, snapshot in owners.items() if id(value) in snapshot.mutable), None)
        if owner is not None:
            found.append(Sharing(path, owner, is_argument=True))
        elif id(value) in first_seen:
            found.append(Sharing(path, first_seen[id(value)], is_argument=False))
        first_seen.setdefault(id(value), path)
    return found[:10]


def _public_containers(value: Any, path: str, depth: int, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """The mutable containers that indexing leads to from a value, each with the way to it."""
    kind = type(value)
    if kind in ATOMS or depth > 3 or len(seen) > 100:
        return
    if kind in MUTABLE_CONTAINERS:
        yield path, value
    if id(value) in seen:
        return
    seen.add(id(value))
    prefix = "result" if depth == 0 else path
    if kind in (list, tuple):
        for index, item in enumerate(value[:LARGE]):
            yield from _public_containers(item, f"{prefix}[{index}]", depth + 1, seen)
    elif kind is dict:
        for key, item in list(value.items())[:LARGE]:
            if type(key) in (str, bool):
                yield from _public_containers(item, f"{prefix}[{key!r}]", depth + 1, seen)


def _native_state(value: Any) -> Any:
    """The state of a value that keeps it in C, such as an iterator or a buffer."""
    kind = type(value)
    if kind in ITERATORS:
        return value.__length_hint__()
    if kind is bytearray:
        return bytes(value)
    if kind in (io.StringIO, io.BytesIO):
        return None if value.closed else (value.tell(), value.getvalue())
    if kind is GeneratorType:
        return value.gi_frame.f_lasti if value.gi_frame else None
    if kind.__name__ == "Connection" and kind.__module__ == "sqlite3":
        with contextlib.suppress(Exception):  # It is closed.
            return value.total_changes, value.in_transaction
    if kind.__name__ == "ndarray":
        return value.tobytes()
    if _is_frame(kind):
        columns = value.items() if kind.__name__ == "DataFrame" else [(value.name, value)]
        return repr(
            [value.index.names, value.index.tolist(), *((name, item.dtype, item.tolist()) for name, item in columns)]
        )
    return None


def _is_frame(kind: type) -> bool:
    """Its attributes are caches, which change as it is read."""
    return kind.__name__ in ("DataFrame", "Series") and kind.__module__.startswith("pandas")
