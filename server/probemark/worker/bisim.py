"""Holds calls to what bisim recorded of them. Its encoding loses order, subclasses and the members of enums.

It is run by its path from an input's setup, so it imports nothing of ours.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Callable
from typing import Any

LONGEST_SHOWN = 80


def departure(recorded: str, make: Callable[[], Any], steps: list[Callable[[Any], Any]]) -> list[Any] | None:
    """The first place that differs from the record, and what is there. None if there is no such place.

    A place is a step's index, `make`, `state` or a file's name.
    """
    expected = json.loads(recorded)
    made, error = _attempt(make)
    if error or expected.get("at") == "init" or not (steps or "steps" in expected):
        is_meant = _fits(expected, made, error) and (not steps or expected.get("at") == "init")
        if not is_meant:
            return ["make", _shown(made, error)]
    steps_to_run = [] if error else steps
    for index, step in enumerate(steps_to_run):
        value, failure = _attempt(step, made)
        # Without steps of its own, the record is about the last one.
        own = expected if step is steps[-1] else None
        wanted = expected["steps"][index] if "steps" in expected else own
        if wanted is not None and not _fits(wanted, value, failure):
            return [index, _shown(value, failure)]
    if "state" in expected and not _matches(expected["state"], made if expected["state"][0] == "D" else _public(made)):
        return ["state", _shown(_public(made), None)]
    for _, path, digest in (effect for effect in expected.get("effects", ()) if effect[0] == "fs"):
        content, failure = _attempt(_read, path)
        if failure or hashlib.sha256(content).hexdigest() != digest:
            return [f"file {path}", "missing" if failure else _shown(content, None)]
    return None


def _attempt(action: Callable[..., Any], *arguments: Any) -> tuple[Any, str | None]:
    """The action's value, and the name of the exception that it raised."""
    try:
        return action(*arguments), None
    except (Exception, SystemExit) as error:
        return None, type(error).__name__


def _read(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read()


def _fits(outcome: dict[str, Any], value: Any, error: str | None) -> bool:
    """Whether a call's value or exception is the recorded one."""
    return error == outcome.get("exc") if error else "value" in outcome and _matches(outcome["value"], value)


def _shown(value: Any, error: str | None) -> str:
    if error:
        return f"raises {error}"
    if type(value).__repr__ is not object.__repr__:  # type: ignore[comparison-overlap]
        return repr(value)[:LONGEST_SHOWN]
    fields = ", ".join(f"{name}={item!r}" for name, item in _public(value).items())
    return f"{type(value).__name__}({fields})"[:LONGEST_SHOWN]


def _public(value: Any) -> dict[str, Any]:
    """An object's public attributes, slots included."""
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()) if hasattr(value, name))
    return {name: getattr(value, name) for name in (*getattr(value, "__dict__", ()), *slots) if name[:1] != "_"}


def _matches(encoded: Any, value: Any) -> bool:
    """Whether a value is one that bisim encodes this way."""
    form, content = encoded[0], encoded[-1]
    if form in "nB":
        return value is (None if form == "n" else bool(content))
    if value is None or isinstance(value, bool):
        return False
    if form == "i":
        return isinstance(value, int) and int.__repr__(value) == content
    if form == "f":
        return isinstance(value, float) and float.__repr__(value) == repr(float(content))
    if form == "s":
        return isinstance(value, str) and str.__eq__(value, content)
    if form == "b":
        return isinstance(value, (bytes, bytearray)) and value.hex() == content
    if form in "lt":
        is_alike = isinstance(value, list if form == "l" else tuple) and len(value) == len(content)
        return is_alike and all(map(_matches, content, value))
    if form == "S":
        return isinstance(value, (set, frozenset)) and _in_any_order(content, list(value))
    if form == "d":
        return isinstance(value, dict) and _in_any_order([["t", pair] for pair in content], list(value.items()))
    if encoded[1] not in (type(value).__qualname__, type(value).__name__):
        return False
    if form == "r":
        return bool(repr(value) == content)
    names = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else _public(value)
    has_same_names = sorted(names) == sorted(name for name, _ in content)
    return has_same_names and all(_matches(item, getattr(value, name)) for name, item in content)


def _in_any_order(encoded: list[Any], items: list[Any]) -> bool:
    """Whether the items match the encoded ones, one to one."""
    for wanted in encoded:
        index = next((index for index, item in enumerate(items) if _matches(wanted, item)), None)
        if index is None:
            return False
        del items[index]
    return not items
