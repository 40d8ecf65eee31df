"""Reads the names in a module, a class or an instance's slots, past any proxy or metaclass."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import MemberDescriptorType
from typing import Any

EXECUTED: dict[str, dict[str, Any]] = {}  # Filled by the loader, for the project's modules.
# By id, since a metaclass may define hashing. Each entry holds its class, so that the id is not given to another.
_SLOTS: dict[int, tuple[type, list[tuple[str, MemberDescriptorType]]]] = {}
MOST_CLASSES = 2000

mro_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Any] = vars(type)["__dict__"].__get__


def namespace_of(module: str) -> dict[str, Any]:
    """A module's own names. Some modules put a proxy in their place in `sys.modules`, which does not list them."""
    return EXECUTED[module] if module in EXECUTED else getattr(sys.modules.get(module), "__dict__", {})


def with_slots(value: Any, attributes: dict[str, Any]) -> dict[str, Any]:
    """Adds the slots that are set in an object to `attributes`, and returns those."""
    for name, slot in _slots_of(type(value)):
        try:
            attributes[name] = slot.__get__(value)
        except AttributeError:
            continue
    return attributes


def _slots_of(cls: type) -> list[tuple[str, MemberDescriptorType]]:
    if id(cls) not in _SLOTS:
        if len(_SLOTS) > MOST_CLASSES:
            _SLOTS.clear()
        members = (item for names in map(members_of, mro_of(cls)) if "__slots__" in names for item in names.items())
        _SLOTS[id(cls)] = cls, [(name, slot) for name, slot in members if type(slot) is MemberDescriptorType]
    return _SLOTS[id(cls)][1]
