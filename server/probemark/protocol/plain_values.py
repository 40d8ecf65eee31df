"""Plain values as JSON, so that what was seen at run time can become an input. `inputs.recipes` reads them back."""

from __future__ import annotations

import enum
import itertools
import re
from typing import Any

PLAIN_TYPE_NAMES = frozenset(
    {"NoneType", "bool", "int", "float", "str", "bytes", "Decimal", "Fraction", "date", "datetime", "time", "timedelta"}
)
STANDARD_MODULES = frozenset({"builtins", "decimal", "fractions", "datetime"})
LONGEST_TEXT = 4000
DEEPEST = 4


def export(value: Any, most_items: int, depth: int = 0) -> list[Any] | None:
    """A value as `[kind, payload]`, or None if it cannot be written down. Containers keep the items that can be."""
    kind = type(value)
    name = kind.__name__
    if name in PLAIN_TYPE_NAMES and kind.__module__ in STANDARD_MODULES:
        return _scalar(name, value)
    if isinstance(value, enum.Enum):
        named = isinstance(value.name, str) and value.name.isidentifier() and "<" not in kind.__qualname__
        return ["name", [kind.__module__, f"{kind.__qualname__}.{value.name}"]] if named else None
    if kind is re.Pattern:
        text = value.pattern if isinstance(value.pattern, str) else value.pattern.decode("latin-1")
        return ["pattern", [text, int(value.flags)]]
    if depth >= DEEPEST:
        return None
    if isinstance(value, dict):
        entries = itertools.islice(dict.items(value), most_items)
        pairs = [[export(part, most_items, depth + 1) for part in entry] for entry in entries]
        return ["dict", [[key, item or ["NoneType", None]] for key, item in pairs if key]]
    for container in (list, tuple, set, frozenset):
        if isinstance(value, container):
            items = itertools.islice(container.__iter__(value), most_items)  # type: ignore[arg-type]
            return [container.__name__, list(filter(None, (export(item, most_items, depth + 1) for item in items)))]
    return None


def _scalar(name: str, value: Any) -> list[Any] | None:
    if name in ("str", "bytes"):
        return [name, value if name == "str" else value.decode("latin-1")] if len(value) <= LONGEST_TEXT else None
    if name == "int":
        return [name, hex(value)] if value.bit_length() <= 4096 else None
    if name == "timedelta":
        return [name, [value.days, value.seconds, value.microseconds]]
    return [name, value if name in ("NoneType", "bool") else str(value)]
