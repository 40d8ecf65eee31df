"""The forms of a worker's descriptions, as far as `inputs.recipes.shapes` relies on them."""

from __future__ import annotations

from typing import Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from probemark.protocol.world import WorldDescription

LONGEST_NAME = 999


def is_description(answer: Any, about: str) -> bool:
    """Whether a worker's answer has the form that is due for a question about it."""
    try:
        msgspec.convert(answer, FORMS[about])
    except (ValueError, RecursionError, msgspec.ValidationError):
        return False
    return True


class ShapeForm(Struct):
    kind: str
    of: list[ShapeForm] = []
    name: str = ""
    values: list[Any] = []
    keys: list[str] = []
    optional: list[str] = []
    arity: int | None = None
    bounds: dict[str, int | float | bool] = {}
    interface: str = ""
    validated: bool = False

    def __post_init__(self) -> None:
        if self.kind == "instance":
            _check_class_keys(self.name)
        if (self.kind == "keyed" and len(self.of) != len(self.keys)) or (self.kind == "union" and not self.of):
            raise ValueError("the shape has the wrong number of parts")


class ParameterForm(Struct):
    name: str
    kind: Literal["positional", "either", "varargs", "keyword", "varkw"]
    optional: bool
    shape: ShapeForm | None = None
    default_shape: ShapeForm | None = None
    alias: str = ""
    binds: bool = False

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise ValueError("no parameter can have this name")


class SignatureForm(Struct):
    role: str
    module: str
    name: str
    parameters: list[ParameterForm]
    probed: list[ParameterForm] = []
    returns: ShapeForm | None = None
    source: tuple[str, int] | None = None
    owner: str | UnsetType = UNSET
    setter: SignatureForm | None = None
    deleter: SignatureForm | None = None

    def __post_init__(self) -> None:
        _check_names(self.module, self.name)
        if self.owner is not UNSET:
            _check_class_keys(self.owner)


class TargetForm(SignatureForm):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.owner is UNSET and self.role not in ("function", "enum", "value"):
            raise ValueError("a member needs its class")


class ClassForm(Struct):
    key: str
    constructor: SignatureForm
    members: list[SignatureForm]
    fields: dict[str, ShapeForm]
    abstract: list[str]
    subclasses: list[str]
    instances: list[tuple[str, str]]
    own: Any
    protocol: Any
    reachable: Any
    frozen: Any

    def __post_init__(self) -> None:
        _check_class_keys(self.key, *self.subclasses)
        _check_names(*(name for instance in self.instances for name in instance))


FORMS = {
    "target": TargetForm,
    "hint": ShapeForm,
    "class": ClassForm,
    "world": WorldDescription,
    "values": list[tuple[str, str, list[Any] | None]],
}


def _check_names(*names: str) -> None:
    if not all(0 < len(name) <= LONGEST_NAME and name.isprintable() for name in names):
        raise ValueError("this cannot be written into an input")


def _check_class_keys(*keys: str) -> None:
    _check_names(*keys)
    if not all(":" in key for key in keys):
        raise ValueError("a class is named as module:name")
