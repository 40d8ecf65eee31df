"""The editor's options, checked."""

import dataclasses
from collections.abc import Callable
from typing import Any

from probemark import api
from probemark.source.setting_rules import RULES

SECTION = "probemark"
OPTIONS = {  # The field of `api.Options` that each sets, and the setting whose rule it follows.
    "python": ("editor_python", "python"),
    "baseline": ("baseline", "baseline"),
    "budget": ("budget", "budget"),
    "searchCalls": ("calls", "search-calls"),
}


def with_options(base: api.Options, given: Any, complain: Callable[[str], None]) -> api.Options:
    """`base` with the valid options of `given`. Null and empty text are how editors spell an option that is not set."""
    values: dict[str, Any] = {}
    for key, (field, setting) in OPTIONS.items():
        value = given.get(key) if isinstance(given, dict) else None
        if RULES[setting].accepts(value):
            values[field] = value
        elif value not in (None, ""):
            complain(f"The editor's option {key} is {value!r}, but must be {RULES[setting].wanted}. It is ignored.")
    return dataclasses.replace(base, **values)


def is_switched_on(given: Any, key: str) -> bool:
    return isinstance(given, dict) and given.get(key) is True
