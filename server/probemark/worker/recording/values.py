"""Writes live values as JSON recipes, which `inputs.recorded` reads back.

An object is written as the calls that made it, so that each version builds its own private state. A copy of its
attributes is a second account of the same call, which the engine takes only while the class keeps its layout.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import BuiltinFunctionType, FunctionType, MethodDescriptorType, MethodType, ModuleType
from typing import Any
from weakref import ref

from ...protocol.plain_values import PLAIN_TYPE_NAMES, STANDARD_MODULES, export
from ..introspection.slots import mro_of
from .definitions import Definitions
from .known import remade
from .live import (
    ATOMS,
    MISSING,
    Constants,
    Unbuildable,
    attributes_of,
    dict_of,
    flags_of,
    inherited,
    is_at,
    module_of,
    qualname_of,
    title_of,
)

MOST_PARTS = 600
DEEPEST = 14
TOO_LARGE = "a value that is too large"
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
CONTENTS: tuple[Any, ...] = (list, tuple, set, dict)
TEXTS: dict[type, Callable[[Any], Any]] = {str: str.__str__, int: int.__int__, float: float.__float__}

Recipe = list[Any]


class Past:
    """How an object was constructed, and the calls that it then got from outside."""

    def __init__(self, value: Any, arguments: Recipe | str, parts: int) -> None:
        """`arguments` is a text if they could not be written."""
        self.arguments, self.parts = arguments, parts
        self.steps: list[Recipe] = []
        self.running: Any = None  # The frame of its latest call from outside.
        self._kind = id(type(value))
        self._alive = ref(value) if inherited(type(value), "__weakref__") is not MISSING else None

    def is_of(self, value: Any) -> bool:
        """An address is used again once its object is gone."""
        return self._alive() is value if self._alive else self._kind == id(type(value))


class World:
    """What a process knows of its objects. It keeps none of them alive."""

    def __init__(self, origin_of: Callable[[str], str], definitions: Definitions) -> None:
        """`origin_of` says of a file whether it is the `project`'s, a `test`'s or a `library`'s."""
        self.origin_of, self.definitions = origin_of, definitions
        self.constants = Constants()
        self.pasts: dict[int, Past] = {}

    def past_of(self, value: Any) -> Past | None:
        past = self.pasts.get(id(value))
        return past if past and past.is_of(value) else None

    def origin(self, module: str) -> str:
        file = dict_of(sys.modules.get(module)).get("__file__")
        if type(file) is str:
            return self.origin_of(file)
        return "library" if module in sys.modules and module != "__main__" else "test"


class Writer:
    """For the values of one call. With `copies`, objects go into that table, and may refer to one another."""

    def __init__(self, world: World, copies: bool = False) -> None:
        self._world = world
        self.copies: list[Recipe] | None = [] if copies else None
        self.parts = 0
        self.met_object = False
        self._waiting: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._classes: dict[int, Recipe] = {}  # Those whose instances need no second look at their kind.

    def write(self, value: Any, depth: int = 0) -> Recipe:
        kind = type(value)
        self._spend(1 if depth < DEEPEST else MOST_PARTS + 1)
        if id(kind) in ATOMS:
            return _plain(value)
        if kind is list or kind is tuple or kind is set:
            self._spend(len(value) > MOST_PARTS and MOST_PARTS)
            return [kind.__name__, [self.write(item, depth + 1) for item in tuple(value)]]
        if kind is dict:
            return self._content(dict, value, depth)
        if id(kind) in self._classes:
            return self._named(value) or self._object(value, depth)
        if issubclass(kind, type):
            return self._class(value, depth)
        if kind is FunctionType:
            return self._function(value, depth)
        return (
            self._special(value, depth) or self._named(value) or self._known(value, depth) or self._object(value, depth)
        )

    def finish(self) -> None:
        """Copies the objects that were met, and those that they lead to."""
        for value in self._waiting:
            kind = type(value)
            base = next(base for base in mro_of(kind) if not _is_written_in_python(base))
            if base is not object and base not in (*CONTENTS, *TEXTS):
                raise Unbuildable(title_of(kind))
            content = None if base is object else self._content(base, value, 0)
            attributes = {name: self.write(item) for name, item in attributes_of(value).items() if type(name) is str}
            assert self.copies is not None
            self.copies.append([self._classes.get(id(kind)) or self._class(kind, 0), content, attributes])

    def _spend(self, parts: int) -> None:
        self.parts += parts
        if self.parts > MOST_PARTS:
            raise Unbuildable(TOO_LARGE)

    def _content(self, base: Any, value: Any, depth: int) -> Recipe:
        if base in TEXTS:
            return _plain(TEXTS[base](value))
        self._spend(base.__len__(value) > MOST_PARTS and MOST_PARTS)
        if base is dict:
            return ["dict", [[self.write(part, depth + 1) for part in entry] for entry in tuple(dict.items(value))]]
        return [base.__name__, [self.write(item, depth + 1) for item in tuple(base.__iter__(value))]]

    def _name(self, value: Any, module: Any, dotted: str) -> Recipe | None:
        if not is_at(value, module, dotted) or self._world.origin(module) == "test":
            return None
        public = module.lstrip("_")  # `_operator.add` is `operator.add`.
        module = public if is_at(value, public, dotted) else module
        return ["name", [self._importable(module), dotted]]

    def _importable(self, module: str) -> str:
        if module not in ("__main__", "__mp_main__"):
            return module
        names = dict_of(sys.modules[module])
        spec = names.get("__spec__")
        return str(spec.name if spec else names["__file__"].rpartition("/")[2].removesuffix(".py"))

    def _named(self, value: Any) -> Recipe | None:
        place = self._world.constants.find(value)
        return self._name(value, *place) if place else None

    def _class(self, cls: type, depth: int) -> Recipe:
        if found := self._name(cls, module_of(cls), qualname_of(cls)) or self._named(cls):
            return found
        if cls is type(None):
            return _applied("builtins:type", [_plain(None)])
        if self._world.origin(module_of(cls)) != "test":
            raise Unbuildable(f"the local class {title_of(cls)}")
        return self._code(*self._world.definitions.of_class(cls), depth)

    def _function(self, function: Any, depth: int) -> Recipe:
        if found := self._name(function, function.__module__, function.__qualname__):
            return found
        # A copy of the project's own code would be the same in both versions.
        if self._world.origin_of(function.__code__.co_filename) != "test":
            raise Unbuildable(f"the inner function {function.__qualname__}")
        return self._code(*self._world.definitions.of_function(function), depth)

    def _code(self, name: str, source: str, free: dict[str, Any], depth: int) -> Recipe:
        return ["code", name, source, {key: self.write(item, depth + 3) for key, item in free.items()}]

    def _special(self, value: Any, depth: int) -> Recipe | None:
        kind = type(value)
        if kind is ModuleType and self._world.origin(name := dict_of(value).get("__name__", "")) != "test":
            return ["name", [self._importable(name), ""]]
        if kind is MethodType and type(value.__func__) is FunctionType and value.__func__.__name__.isidentifier():
            return ["member", self.write(value.__self__, depth + 1), value.__func__.__name__]
        if kind is MethodDescriptorType or kind is type(int.__add__):
            return ["member", self.write(value.__objclass__, depth + 1), value.__name__]
        if kind is BuiltinFunctionType or kind is type((0).__add__):
            if value.__self__ is None or type(value.__self__) is ModuleType:
                return self._name(value, value.__module__, value.__name__)
            return ["member", self.write(value.__self__, depth + 1), value.__name__]
        if value is Ellipsis or value is NotImplemented:
            return ["name", ["builtins", repr(value)]]
        if qualname_of(kind) in PLAIN_TYPE_NAMES and module_of(kind) in STANDARD_MODULES:
            return None if getattr(value, "tzinfo", None) is not None else _plain(value)
        if inherited(kind, "_member_map_") is not MISSING:
            name, cls = dict_of(value).get("_name_"), self._class(kind, depth)
            if type(name) is not str or not name.isidentifier():
                return ["apply", cls, [self.write(dict_of(value).get("_value_"), depth + 1)], {}]
            return ["name", [cls[1][0], f"{cls[1][1]}.{name}"]] if cls[0] == "name" else ["member", cls, name]
        return None

    def _known(self, value: Any, depth: int) -> Recipe | None:
        made = remade(value)
        if made is None:
            return None
        arguments = [self.write(item, depth + 1) for item in made[1]]
        return _applied(made[0], arguments, {key: self.write(item, depth + 1) for key, item in made[2].items()})

    def _object(self, value: Any, depth: int) -> Recipe:
        kind, past = type(value), self._world.past_of(value)
        is_ours = id(kind) in self._classes or self._world.origin(module_of(kind)) != "library"
        if is_ours and id(kind) not in self._classes:
            self._classes[id(kind)] = self._class(kind, depth)
        is_error = issubclass(kind, BaseException)
        self.met_object |= is_ours and not is_error
        # A library's object can be copied too, if all of it is in its attributes.
        is_plain = is_ours or all(map(_is_written_in_python, mro_of(kind)[:-1]))
        if self.copies is not None and is_plain and not is_error:
            if id(value) not in self._numbers:
                self._numbers[id(value)] = len(self._waiting)
                self._waiting.append(value)
            return ["copy", self._numbers[id(value)]]
        if past and past.arguments != "":
            if isinstance(past.arguments, str):
                raise Unbuildable(past.arguments)
            self._spend(past.parts)
            return ["made", self._classes.get(id(kind)) or self._class(kind, depth), past.arguments, list(past.steps)]
        if is_error:
            arguments = vars(BaseException)["args"].__get__(value)
            return ["apply", self._class(kind, depth), [self.write(item, depth + 1) for item in arguments], {}]
        return self._from_fields(value, past, is_ours, depth)

    def _from_fields(self, value: Any, past: Past | None, is_ours: bool, depth: int) -> Recipe:
        """For a class whose constructor is generated or inherited, and so was not seen to run."""
        kind, held = type(value), attributes_of(value)
        initial, fields = inherited(kind, "__init__"), inherited(kind, "_fields")
        public = {name: item for name, item in held.items() if type(name) is str and name[0] != "_"}
        steps = []
        if issubclass(kind, tuple) and type(fields) is tuple:
            given = dict(zip(fields, tuple.__iter__(value)))
        elif not is_ours:
            raise Unbuildable(title_of(kind))
        elif inherited(kind, "__pydantic_fields_set__") is not MISSING or "_state" in held:
            given = public
        elif type(initial) is FunctionType and self._world.origin_of(initial.__code__.co_filename) != "project":
            code = initial.__code__
            names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
            given = {name: held.get(name, held.get(f"_{name}", MISSING)) for name in names}
        elif type(initial) is FunctionType or type(inherited(kind, "__new__")) is staticmethod:
            raise Unbuildable(f"{title_of(kind)}, whose construction was not seen")
        else:
            base = next(base for base in mro_of(kind) if not _is_written_in_python(base))
            if base in (*CONTENTS, *TEXTS):
                return ["apply", self._class(kind, depth), [self._content(base, value, depth)], {}]
            if base is not object:
                raise Unbuildable(title_of(kind))
            given = {}
            steps = [[name, "setter", [[name, "either", self.write(item, depth + 1)]]] for name, item in public.items()]
        if any(item is MISSING for item in given.values()):
            raise Unbuildable(f"{title_of(kind)}, whose construction was not seen")
        arguments = [[name, "keyword", self.write(item, depth + 1)] for name, item in given.items()]
        # Fields are read as they are now, so what earlier calls did to them must not be done twice.
        return ["made", self._class(kind, depth), arguments, past.steps[:] if past and not given else steps]


def _plain(value: Any) -> Recipe:
    found = export(value, 0)
    if found is None:
        raise Unbuildable(TOO_LARGE)
    return found


def _applied(name: str, arguments: list[Recipe], keywords: dict[str, Recipe] | None = None) -> Recipe:
    return ["apply", ["name", name.split(":")], arguments, keywords or {}]


def _is_written_in_python(cls: type) -> bool:
    return flags_of(cls) & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE
