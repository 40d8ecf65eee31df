"""What a caller could do with a result beside looking at it, told from its class."""

from __future__ import annotations

from types import GeneratorType
from typing import Any

from ...protocol.observation import Ability, Observation
from .members import shows_private_fields
from .snapshot import ATOMS

BY_MEMBER: dict[str, Ability] = {"__enter__": "context", "__aenter__": "async-context"}
OF_OBJECTS_BY_MEMBER: dict[str, Ability] = {
    "__dataclass_fields__": "dataclass", "model_dump": "model", "__config__": "model-v1", "__hash__": "hash",
}  # fmt: skip


def abilities_of(result: Any, is_project_object: bool, observation: Observation) -> list[Ability]:
    """`result` is what the call itself gave, before it was awaited or drained."""
    kind: Any = type(result)
    if kind in ATOMS:
        return ["repeat"]
    if observation.laziness in ("coroutine", "async"):
        return ["coroutine" if kind.__name__ == "coroutine" else "async-generator"]
    found: list[Ability] = [ability for member, ability in BY_MEMBER.items() if hasattr(kind, member)]
    if hasattr(kind, "__next__"):
        found.append("iterator")
    if not found:
        found.append("repeat")
    if kind is GeneratorType:
        found.append("generator")
    if observation.laziness == "endless":
        found.append("endless")
    if is_project_object:
        found.append("object")
        found += [ability for member, ability in OF_OBJECTS_BY_MEMBER.items() if getattr(kind, member, None)]
        if kind.__lt__ is not getattr(object, "__lt__"):  # noqa: B009
            found.append("order")
        has_own_text = kind.__str__ is not object.__str__ or kind.__repr__ is not object.__repr__
        if has_own_text and not shows_private_fields(kind, "__repr__"):
            found.append("print")
    return found
