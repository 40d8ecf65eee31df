"""The editor's options, checked."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

from probemark.engine.change import Options
from probemark.source.settings import RULES

SECTION = "probemark"
FIELDS = {"python": "editor_python", "baseline": "baseline", "budget": "budget"}


def with_options(base: Options, given: Any, complain: Callable[[str], None]) -> Options:
    """A value that is null or empty leaves `base` as it is: that is how editors spell "not set"."""
    values: dict[str, Any] = {}
    for key, field in FIELDS.items():
        value = given.get(key) if isinstance(given, dict) else None
        is_valid, expected = RULES[key]
        if is_valid(value):
            values[field] = value
        elif value not in (None, ""):
            complain(f"The editor's option {key} is {value!r}, but must be {expected}. It is ignored.")
    return dataclasses.replace(base, **values)


def is_switched_on(given: Any, key: str) -> bool:
    return isinstance(given, dict) and given.get(key) is True
