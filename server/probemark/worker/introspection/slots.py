"""Reads a class's ancestors and an instance's slots, past anything that a metaclass overrides."""

from __future__ import annotations

from collections.abc import Callable
from types import MemberDescriptorType
from typing import Any

mro_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
members_of: Callable[[type], Any] = vars(type)["__dict__"].__get__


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
