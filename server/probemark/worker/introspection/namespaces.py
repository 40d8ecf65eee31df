"""Reads the names in a module, a class or an instance's slots, past any proxy or metaclass."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import MemberDescriptorType
from typing import Any

EXECUTED: dict[str, dict[str, Any]] = {}  # Filled by the loader, for the project's modules.

mro_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Any] = vars(type)["__dict__"].__get__


def namespace_of(module: str) -> dict[str, Any]:
    """A module's own names. Some modules put a proxy in their place in `sys.modules`, which does not list them."""
    return EXECUTED[module] if module in EXECUTED else getattr(sys.modules.get(module), "__dict__", {})


def with_slots(value: Any, attributes: dict[str, Any]) -> dict[str, Any]:
    """Adds the slots that are set in an object to `attributes`, and returns those."""
    for members in map(members_of, mro_of(type(value))):
        if "__slots__" not in members:
            continue
        for name, slot in members.items():
            if type(slot) is MemberDescriptorType:
                try:
                    attributes[name] = slot.__get__(value)
                except AttributeError:
                    continue
    return attributes
