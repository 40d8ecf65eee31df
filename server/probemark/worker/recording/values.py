"""Writes live values as JSON recipes, which `inputs.recipes.recorded` reads back.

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
from ..introspection.namespaces import mro_of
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
    full_name_of,
    inherited,
    is_at,
    module_of,
    qualname_of,
)

MOST_PARTS = 600
DEEPEST = 14
TOO_LARGE = "a value that is too large"
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8
CONTENTS: tuple[Any, ...] = (list, tuple, set, dict)
TEXTS: dict[type, Callable[[Any], Any]] = {str: str.__str__, int: int.__int__, float: float.__float__}

Recipe = list[Any]


class ObjectHistory:
    """How an object was constructed, and the calls that it then got from outside."""

    def __init__(self, value: Any, arguments: Recipe | str, parts: int) -> None:
        """`arguments` is a text if they could not be written."""
        self.arguments, self.parts = arguments, parts
        self.steps: list[Recipe] = []
        self.running: Any = None  # The frame of its latest call from outside.
        self._kind = id(type(value))
        self._alive = ref(value) if inherited(type(value), "__weakref__") is not MISSING else None

    def is_of(self, value: Any) -> bool:
        """Whether this is the history of that very object. An address is used again once its object is gone."""
        return self._alive() is value if self._alive else self._kind == id(type(value))


class KnownObjects:
    """What a process knows of its objects. It keeps none of them alive."""

    def __init__(self, origin_of: Callable[[str], str], definitions: Definitions) -> None:
        """`origin_of` says of a file whether it is the `project`'s, a `test`'s or a `library`'s."""
        self.origin_of, self.definitions = origin_of, definitions
        self.constants = Constants()
        self.histories: dict[int, ObjectHistory] = {}

    def history_of(self, value: Any) -> ObjectHistory | None:
        history = self.histories.get(id(value))
        return history if history and history.is_of(value) else None

    def origin(self, module: str) -> str:
        """Whose module this is: the `project`'s, a `test`'s or a `library`'s."""
        file = dict_of(sys.modules.get(module)).get("__file__")
        if type(file) is str:
            return self.origin_of(file)
        return "library" if module in sys.modules and module != "__main__" else "test"


class RecipeWriter:
    """Writes the values of one call as recipes. With `copies`, objects go into that table and may form cycles."""

    def __init__(self, objects: KnownObjects, copies: bool = False) -> None:
        self._objects = objects
        self.copies: list[Recipe] | None = [] if copies else None
        self.parts = 0
        self.met_object = False
        self._waiting: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._classes: dict[int, Recipe] = {}  # Those whose instances need no second look at their kind.

    def write(self, value: Any, depth: int = 0) -> Recipe:
        """The recipe for a value. Raises `Unbuildable`."""
        kind = type(value)
        self._spend(1 if depth < DEEPEST else MOST_PARTS + 1)
        if id(kind) in ATOMS:
            return _plain_recipe(value)
        if kind is list or kind is tuple or kind is set:
            if len(value) > MOST_PARTS:
                self._spend(MOST_PARTS)
            return [kind.__name__, [self.write(item, depth + 1) for item in tuple(value)]]
        if kind is dict:
            return self._content(dict, value, depth)
        if id(kind) in self._classes:
            return self._constant(value) or self._object(value, depth)
        if issubclass(kind, type):
            return self._class(value, depth)
        if kind is FunctionType:
            return self._function(value, depth)
        found = self._special(value, depth) or self._constant(value) or self._library_value(value, depth)
        return found or self._object(value, depth)

    def finish(self) -> None:
        """Copies the objects that were met, and those that they lead to."""
        for value in self._waiting:
            kind = type(value)
            base = next(base for base in mro_of(kind) if not _is_written_in_python(base))
            if base is not object and base not in (*CONTENTS, *TEXTS):
                raise Unbuildable(full_name_of(kind))
            content = None if base is object else self._content(base, value, 0)
            attributes = {name: self.write(item) for name, item in attributes_of(value).items() if type(name) is str}
            assert self.copies is not None
            self.copies.append([self._classes.get(id(kind)) or self._class(kind, 0), content, attributes])

    def _spend(self, parts: int) -> None:
        """Counts parts towards the size limit of a call, and raises `Unbuildable` past it."""
        self.parts += parts
        if self.parts > MOST_PARTS:
            raise Unbuildable(TOO_LARGE)

    def _content(self, base: Any, value: Any, depth: int) -> Recipe:
        """The recipe for a value as its builtin type `base` sees it, so that no overriding method runs."""
        if base in TEXTS:
            return _plain_recipe(TEXTS[base](value))
        if base.__len__(value) > MOST_PARTS:
            self._spend(MOST_PARTS)
        if base is dict:
            return ["dict", [[self.write(part, depth + 1) for part in entry] for entry in tuple(dict.items(value))]]
        return [base.__name__, [self.write(item, depth + 1) for item in tuple(base.__iter__(value))]]

    def _by_name(self, value: Any, module: Any, dotted: str) -> Recipe | None:
        """A recipe that imports the value by this name. None if it is not found there, or the module is a test."""
        if not is_at(value, module, dotted) or self._objects.origin(module) == "test":
            return None
        public = module.lstrip("_")  # `_operator.add` is `operator.add`.
        module = public if is_at(value, public, dotted) else module
        return ["name", [self._importable(module), dotted]]

    def _importable(self, module: str) -> str:
        """The name under which a module can be imported, which for a running script is not `__main__`."""
        if module not in ("__main__", "__mp_main__"):
            return module
        names = dict_of(sys.modules[module])
        spec = names.get("__spec__")
        return str(spec.name if spec else names["__file__"].replace("\\", "/").rpartition("/")[2].removesuffix(".py"))

    def _constant(self, value: Any) -> Recipe | None:
        """A recipe that imports the value, if it is a constant of one of the project's modules."""
        place = self._objects.constants.find(value)
        return self._by_name(value, *place) if place else None

    def _class(self, cls: type, depth: int) -> Recipe:
        if found := self._by_name(cls, module_of(cls), qualname_of(cls)) or self._constant(cls):
            return found
        if cls is type(None):
            return ["apply", ["name", ["builtins", "type"]], [_plain_recipe(None)], {}]
        if self._objects.origin(module_of(cls)) != "test":
            raise Unbuildable(f"the local class {full_name_of(cls)}")
        return self._code(*self._objects.definitions.of_class(cls), depth)

    def _function(self, function: Any, depth: int) -> Recipe:
        if found := self._by_name(function, function.__module__, function.__qualname__):
            return found
        # A copy of the project's own code would be the same in both versions.
        if self._objects.origin_of(function.__code__.co_filename) != "test":
            raise Unbuildable(f"the inner function {function.__qualname__}")
        return self._code(*self._objects.definitions.of_function(function), depth)

    def _code(self, name: str, source: str, free: dict[str, Any], depth: int) -> Recipe:
        return ["code", name, source, {key: self.write(item, depth + 3) for key, item in free.items()}]

    def _special(self, value: Any, depth: int) -> Recipe | None:
        """The recipe for a module, a method, a builtin, a plain standard value or an enum's member. Else None."""
        kind = type(value)
        if kind is ModuleType and self._objects.origin(name := dict_of(value).get("__name__", "")) != "test":
            return ["name", [self._importable(name), ""]]
        if kind is MethodType and type(value.__func__) is FunctionType and value.__func__.__name__.isidentifier():
            return ["member", self.write(value.__self__, depth + 1), value.__func__.__name__]
        if kind is MethodDescriptorType or kind is type(int.__add__):
            return ["member", self.write(value.__objclass__, depth + 1), value.__name__]
        if kind is BuiltinFunctionType or kind is type((0).__add__):
            if value.__self__ is None or type(value.__self__) is ModuleType:
                return self._by_name(value, value.__module__, value.__name__)
            return ["member", self.write(value.__self__, depth + 1), value.__name__]
        if value is Ellipsis or value is NotImplemented:
            return ["name", ["builtins", repr(value)]]
        if qualname_of(kind) in PLAIN_TYPE_NAMES and module_of(kind) in STANDARD_MODULES:
            return None if getattr(value, "tzinfo", None) is not None else _plain_recipe(value)
        if inherited(kind, "_member_map_") is not MISSING:
            name, cls = dict_of(value).get("_name_"), self._class(kind, depth)
            if type(name) is not str or not name.isidentifier():
                return ["apply", cls, [self.write(dict_of(value).get("_value_"), depth + 1)], {}]
            return ["name", [cls[1][0], f"{cls[1][1]}.{name}"]] if cls[0] == "name" else ["member", cls, name]
        return None

    def _library_value(self, value: Any, depth: int) -> Recipe | None:
        """The recipe for a value of a library type that `remade` knows. Else None."""
        made = remade(value)
        if made is None:
            return None
        arguments = [self.write(item, depth + 1) for item in made[1]]
        keywords = {key: self.write(item, depth + 1) for key, item in made[2].items()}
        return ["apply", ["name", made[0].split(":")], arguments, keywords]

    def _object(self, value: Any, depth: int) -> Recipe:
        """The recipe for any other object: a reference to its copy, its history, or a construction from its fields."""
        kind, history = type(value), self._objects.history_of(value)
        is_ours = id(kind) in self._classes or self._objects.origin(module_of(kind)) != "library"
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
        if history and history.arguments != "":
            if isinstance(history.arguments, str):
                raise Unbuildable(history.arguments)
            self._spend(history.parts)
            cls = self._classes.get(id(kind)) or self._class(kind, depth)
            return ["made", cls, history.arguments, list(history.steps)]
        if is_error:
            arguments = vars(BaseException)["args"].__get__(value)
            return ["apply", self._class(kind, depth), [self.write(item, depth + 1) for item in arguments], {}]
        return self._from_fields(value, history, is_ours, depth)

    def _from_fields(self, value: Any, history: ObjectHistory | None, is_ours: bool, depth: int) -> Recipe:
        """A recipe that passes an object's fields to its generated or inherited constructor, which was not seen."""
        kind, held = type(value), attributes_of(value)
        initial, fields = inherited(kind, "__init__"), inherited(kind, "_fields")
        public = {name: item for name, item in held.items() if type(name) is str and name[0] != "_"}
        steps = []
        if issubclass(kind, tuple) and type(fields) is tuple:
            given = dict(zip(fields, tuple.__iter__(value)))
        elif not is_ours:
            raise Unbuildable(full_name_of(kind))
        elif inherited(kind, "__pydantic_fields_set__") is not MISSING or "_state" in held:
            given = public
        elif type(initial) is FunctionType and self._objects.origin_of(initial.__code__.co_filename) != "project":
            code = initial.__code__
            names = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
            given = {name: held.get(name, held.get(f"_{name}", MISSING)) for name in names}
        elif type(initial) is FunctionType or type(inherited(kind, "__new__")) is staticmethod:
            raise Unbuildable(f"{full_name_of(kind)}, whose construction was not seen")
        else:
            base = next(base for base in mro_of(kind) if not _is_written_in_python(base))
            if base in (*CONTENTS, *TEXTS):
                return ["apply", self._class(kind, depth), [self._content(base, value, depth)], {}]
            if base is not object:
                raise Unbuildable(full_name_of(kind))
            given = {}
            steps = [[name, "setter", [[name, "either", self.write(item, depth + 1)]]] for name, item in public.items()]
        if any(item is MISSING for item in given.values()):
            raise Unbuildable(f"{full_name_of(kind)}, whose construction was not seen")
        arguments = [[name, "keyword", self.write(item, depth + 1)] for name, item in given.items()]
        # Fields are read as they are now, so what earlier calls did to them must not be done twice.
        return ["made", self._class(kind, depth), arguments, history.steps[:] if history and not given else steps]


def _plain_recipe(value: Any) -> Recipe:
    found = export(value, 0)
    if found is None:
        raise Unbuildable(TOO_LARGE)
    return found


def _is_written_in_python(cls: type) -> bool:
    return flags_of(cls) & (HEAP_TYPE | IMMUTABLE_TYPE) == HEAP_TYPE
