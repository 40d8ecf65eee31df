"""Reads live objects without running any of their code: no property, `__getattr__`, `__eq__` or metaclass."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

from ..introspection.namespaces import members_of, mro_of, with_slots

MISSING: Any = object()
ATOMS = frozenset(map(id, (type(None), bool, int, float, str, bytes)))
MOST_CONSTANTS = 2000

qualname_of: Callable[[type], str] = vars(type)["__qualname__"].__get__
module_of: Callable[[type], str] = vars(type)["__module__"].__get__
flags_of: Callable[[type], int] = vars(type)["__flags__"].__get__


class Unbuildable(Exception):
    """A value cannot be written as a recipe. The text names the kind of value, and never holds the value."""


def full_name_of(cls: type) -> str:
    """The class's name with its module's, which is left out for a builtin."""
    return f"{module_of(cls)}.{qualname_of(cls)}".removeprefix("builtins.")


def inherited(cls: type, name: str) -> Any:
    """The class's own or inherited attribute as it is stored, or `MISSING`."""
    for base in mro_of(cls):
        if name in members_of(base):
            return members_of(base)[name]
    return MISSING


def dict_of(value: Any) -> Any:
    """The `__dict__` of an object, a class or a module. Empty if it has none that can be read safely."""
    if issubclass(type(value), type):
        return members_of(value)
    reader = inherited(type(value), "__dict__")
    found = reader.__get__(value) if type(reader) in (GetSetDescriptorType, MemberDescriptorType) else None
    return found if type(found) is dict else {}


def attributes_of(value: Any) -> dict[str, Any]:
    return with_slots(value, dict(dict_of(value)))


def look_up(names: Any, dotted: str) -> Any:
    """The value of a dotted name in the namespace `names`, or `MISSING`."""
    found = MISSING
    for part in dotted.split("."):
        found = names.get(part, MISSING)
        names = dict_of(found)
    return found.__func__ if type(found) is staticmethod else found


def is_at(value: Any, module: Any, dotted: str) -> bool:
    """Whether the dotted name in the imported module of that name is this very value."""
    return type(module) is str and look_up(dict_of(sys.modules.get(module)), dotted) is value


def function_with(code: CodeType, holder: Any, depth: int = 0) -> FunctionType | None:
    """The function that has this code: `holder` itself, or one that it wraps as a decorator's result."""
    kind = type(holder)
    if kind is FunctionType and holder.__code__ is code:
        return holder  # type: ignore[no-any-return]
    if depth > 3 or id(kind) in ATOMS or issubclass(kind, (type, ModuleType)):
        return None
    inner = [holder.__func__] if kind is staticmethod or kind is classmethod else list(dict_of(holder).values())[:12]
    if kind is property:
        inner += [holder.fget, holder.fset]
    elif kind is FunctionType:
        inner += closure_of(holder).values()
    return next(filter(None, (function_with(code, item, depth + 1) for item in inner)), None)


def closure_of(function: FunctionType) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            continue
    return found


class Constants:
    """An index of the objects that the project's modules name, such as sentinels, which must not be copied."""

    def __init__(self) -> None:
        self.modules: dict[str, int] = {}  # The project's, with the number of names that each had when it was read.
        self._places: dict[int, tuple[str, str]] = {}

    def find(self, value: Any) -> tuple[str, str] | None:
        """The module and the dotted name under which this very object can be found, if any."""
        place = self._places.get(id(value))
        return place if place and is_at(value, *place) else None

    def refresh(self) -> None:
        """Indexes again each module whose number of names has changed."""
        for module, size in list(self.modules.items()):
            names = dict_of(sys.modules.get(module))
            if len(names) != size:
                self.modules[module] = len(names)
                self._index(module, names)

    def _index(self, module: str, names: Any) -> None:
        pending = [("", names)]
        for prefix, inside in pending:
            for name, value in list(inside.items()):
                kind = type(value)
                if type(name) is not str or name.startswith("__") or not name.isidentifier() or id(kind) in ATOMS:
                    continue
                if kind is FunctionType or kind is ModuleType or self.find(value) or (prefix and name[0] == "_"):
                    continue
                is_class = issubclass(kind, type)
                self._places[id(value)] = (module, prefix + name)
                if prefix.count(".") < 3 and len(pending) < MOST_CONSTANTS and not (is_class and prefix):
                    pending.append((f"{prefix}{name}.", dict_of(value)))
