"""Learns what a JSON document should hold from the way in which code reads it.

In a run that is made only for this, decoded documents answer every question, and write a schema as they do.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from typing import Any

from ....protocol.world import Schema
from .patching import wrap
from .state import STATE

DEEPEST = 8
TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}

_watched: dict[str, tuple[Schema, bool]] = {}  # By a document's text: its schema, and whether it is only a blank.


def install() -> None:
    wrap(json.JSONDecoder, "decode", _decode)
    STATE.resets.append(_watched.clear)


def watch(text: str, schema: Schema, is_blank: bool = False) -> None:
    """Has `schema` filled in when this text is decoded. A blank stands for a document of any kind."""
    if STATE.is_spying:
        _watched[text] = (schema, is_blank)


def _decode(original: Callable[..., Any], decoder: Any, text: str, *more: Any) -> Any:
    value = original(decoder, text, *more)
    if not _watched or text not in _watched:
        return value
    schema, is_blank = _watched[text]
    return _Unknown(schema, 0) if is_blank else _spied(value, schema)


def _spied(value: Any, schema: Schema) -> Any:
    if type(value) is dict:
        return _SpiedDict(value, schema)
    if type(value) is list:
        return [_spied(item, _items(schema)) for item in value]
    return value


def _property(schema: Schema, key: str) -> Schema:
    schema["type"] = "object"
    found: Schema = schema.setdefault("properties", {}).setdefault(key, {})
    return found


def _items(schema: Schema) -> Schema:
    schema.setdefault("type", "array")
    found: Schema = schema.setdefault("items", {})
    return found


class _SpiedDict(dict[str, Any]):
    def __init__(self, content: dict[str, Any], schema: Schema) -> None:
        super().__init__({key: _spied(item, _property(schema, key)) for key, item in content.items()})
        self._schema = schema

    def __missing__(self, key: Any) -> Any:
        return _Unknown(self._schema, 0)[key]

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if dict.__contains__(self, key) else _Unknown(self._schema, 0).get(key, default)

    def __contains__(self, key: object) -> bool:
        return dict.__contains__(self, key) or key in _Unknown(self._schema, 0)


class _Unknown:
    """A part that the document lacks."""

    def __init__(self, schema: Schema, depth: int) -> None:
        self._schema, self._depth = schema, depth

    def _below(self, schema: Schema) -> Any:
        return _Unknown(schema, self._depth + 1) if self._depth < DEEPEST else None

    def _is_like(self, other: Any) -> None:
        if type(other) in TYPES:
            self._schema.setdefault("type", TYPES[type(other)])
            if other not in self._schema.setdefault("examples", []):
                self._schema["examples"].append(other)

    def _is(self, kind: str, stand_in: Any) -> Any:
        self._schema.setdefault("type", kind)
        return stand_in

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return self
        return self._below(_property(self._schema, key) if isinstance(key, str) else _items(self._schema))

    def get(self, key: Any, default: Any = None) -> Any:
        found = self[key]
        if isinstance(found, _Unknown) and type(default) in (*TYPES, list, dict):
            found._is({**TYPES, list: "array", dict: "object"}[type(default)], None)
        return found

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self[key] is not None

    def __iter__(self) -> Iterator[Any]:
        yield self._below(_items(self._schema))

    def __getattr__(self, name: str) -> Any:
        if name in ("items", "keys", "values"):
            return getattr(self._is("object", {}), name)
        if name.startswith("_") or not hasattr("", name):
            raise AttributeError(name)
        return getattr(self._is("string", "a"), name)

    def __eq__(self, other: object) -> bool:
        self._is_like(other)
        return True

    def __le__(self, other: Any) -> bool:
        """Like a number that is equal to the other, so that a loop over pages ends."""
        return bool(self._is("integer", True))

    def __lt__(self, other: Any) -> bool:
        return bool(self._is("integer", False))

    def __add__(self, other: Any) -> Any:
        return self._is("array" if isinstance(other, list) else TYPES.get(type(other), "integer"), other)

    def __mul__(self, other: Any) -> Any:
        return self._is("integer", other)

    def __len__(self) -> int:
        return 1

    def __hash__(self) -> int:
        return 1

    def __int__(self) -> int:
        return int(self._is("integer", 1))

    def __float__(self) -> float:
        return float(self._is("number", 1.5))

    def __format__(self, form: str) -> str:
        return format(float(self), form) if form[-1:] in ("f", "%") else "a"

    def __repr__(self) -> str:
        return "1"

    __ge__, __gt__, __radd__, __index__ = __le__, __lt__, __add__, __int__
    __rmul__ = __sub__ = __rsub__ = __truediv__ = __rtruediv__ = __floordiv__ = __mul__
