"""Says how the live functions and classes of a project are called."""

from __future__ import annotations

import contextlib
import enum
import functools
import importlib
import inspect
import sys
from types import FunctionType, ModuleType
from typing import Any

from ...protocol.plain_values import export
from ...protocol.requests import DescribeRequest
from ..importing.loader import Importer
from ..introspection.namespaces import namespace_of
from .defaults import only_binds_default
from .hints import ANY, HintReader, Shape, with_bounds
from .models import model_fields

PARAMETER_KINDS = ("positional", "either", "varargs", "keyword", "varkw")
MOST_SUBCLASSES = 8
MOST_TABLE_ITEMS = 300
NOT_ORDINARY_METHODS = frozenset({"__init__", "__new__", "__del__", "__init_subclass__", "__class_getitem__"})


class Describer:
    def __init__(self, importer: Importer) -> None:
        self._importer = importer
        self._hints = HintReader(importer.read)

    def answer(self, request: DescribeRequest) -> Any:
        module, name = request.module, request.name
        importlib.import_module(module)
        if request.about == "target":
            return self._target(module, name)
        if request.about == "hint":
            return self._hints.shape(name, module)
        if request.about == "class":
            return self._class(self._hints.classes.get(f"{module}:{name}") or _look_up(module, name))
        values = []
        for home, dotted, *most_items in name:
            with contextlib.suppress(Exception):
                values.append([home, dotted, export(_look_up(home, dotted), *(most_items or [MOST_TABLE_ITEMS]))])
        return values

    def _target(self, module: str, name: str) -> dict[str, Any]:
        """The signature of the function, member, class or value that has this dotted name."""
        owner_name, _, member = name.rpartition(".")
        owner = _look_up(module, owner_name) if owner_name else None
        if isinstance(owner, type):
            if member in ("__init__", "__new__", "__post_init__", "__attrs_post_init__"):
                return {**self._constructor(owner), "owner": self._hints.key(owner)}
            if member.startswith("__") and not member.endswith("__"):
                member = f"_{owner.__name__.lstrip('_')}{member}"
            return {**self._member(owner, member), "owner": self._hints.key(owner)}
        found = _look_up(module, name)
        if isinstance(found, enum.EnumMeta) or not callable(found):
            return {"role": "enum" if callable(found) else "value", "module": module, "name": name, "parameters": []}
        if isinstance(found, type):
            return {**self._constructor(found), "role": "class", "owner": self._hints.key(found)}
        # A command-line or task decorator leaves an object that keeps the function.
        if not inspect.isroutine(found):
            for holder in ("callback", "run", "fn", "func"):
                inner = getattr(found, holder, None)
                if inspect.isroutine(inner) and inner.__name__ == member and not hasattr(found, "__wrapped__"):
                    found, name = inner, f"{name}.{holder}"
                    break
        return {**self._signature(found, module), "role": "function", "module": module, "name": name}

    def _member(self, cls: type, name: str) -> dict[str, Any]:
        """The signature of a method or property of a class."""
        raw = inspect.getattr_static(cls, name)
        place = {"module": cls.__module__, "name": name}
        if isinstance(raw, (staticmethod, classmethod)):
            signature = self._signature(getattr(cls, name), cls.__module__, cls)
            return {**signature, **place, "role": "function", "name": f"{cls.__qualname__}.{name}"}
        if callable(raw) or isinstance(raw, (functools.partialmethod, functools.singledispatchmethod)):
            function = raw if callable(raw) else raw.func
            return {**self._signature(function, cls.__module__, cls, skip=1), **place, "role": "method"}
        getter = getattr(raw, "fget", None) or getattr(raw, "func", None) or (lambda self: None)
        found = {**self._signature(getter, cls.__module__, cls, skip=1), **place, "role": "property", "parameters": []}
        if getattr(raw, "fset", None):
            setter = self._signature(raw.fset, cls.__module__, cls, skip=1)
            found["setter"] = {**setter, **place, "role": "setter"}
        if getattr(raw, "fdel", None):
            found["deleter"] = {**found, "role": "deleter", "setter": None}
        return found

    def _constructor(self, cls: Any) -> dict[str, Any]:
        found, fields = self._declared_constructor(cls), model_fields(cls, self._hints)
        return found if fields is None else {**found, "parameters": fields, "probed": found["parameters"]}

    def _declared_constructor(self, cls: Any) -> dict[str, Any]:
        """A class's constructor as addresses know it."""
        place = {"role": "constructor", "module": cls.__module__, "name": cls.__qualname__}
        for base in cls.__mro__[:-1]:
            function = vars(base).get("__init__") or getattr(vars(base).get("__new__"), "__func__", None)
            if hasattr(cls, "__signature__") and hasattr(cls, "model_fields"):
                return {"parameters": self._pydantic_parameters(cls), **place}
            if isinstance(function, FunctionType) and base.__module__ != "typing":
                return {**self._signature(function, base.__module__, cls, skip=1, fields=base), **place}
            for builtin, shape in ((dict, "dict"), (list, "list"), (set, "list"), (str, "str"), (int, "int")):
                if base is builtin:
                    given = {"name": "value", "kind": "positional", "optional": True, "shape": {"kind": shape}}
                    return {**place, "parameters": [given]}
        if not issubclass(cls, BaseException) and (cls.__init__, cls.__new__) != (object.__init__, object.__new__):
            with contextlib.suppress(TypeError, ValueError):
                inspect.signature(cls)
                return {**self._signature(cls, cls.__module__, cls), **place}
            # Written in C, and silent about its parameters.
            return {**place, "parameters": [{"name": name, "kind": "positional", "optional": True} for name in "ab"]}
        message = [{"name": "message", "kind": "positional", "optional": True, "shape": {"kind": "str"}}]
        return {**place, "parameters": message if issubclass(cls, BaseException) else []}

    def _pydantic_parameters(self, cls: Any) -> list[dict[str, Any]]:
        return [
            {
                "name": field.alias if field.alias and field.alias.isidentifier() else name,
                "kind": "keyword",
                "optional": not field.is_required(),
                "shape": with_bounds(self._hints.shape(field.annotation, cls.__module__), field.metadata),
            }
            for name, field in cls.model_fields.items()
        ]

    def _signature(
        self, function: Any, module: str, cls: type | None = None, skip: int = 0, fields: type | None = None
    ) -> dict[str, Any]:
        """A function's parameters after the first `skip`, and what it returns. `fields` is its class, if generated."""
        inner = inspect.unwrap(getattr(function, "__func__", function))
        home = getattr(inner, "__module__", None)
        home = home if home in sys.modules and hasattr(sys.modules[home], "__file__") else module
        try:
            signature = inspect.signature(function)
        except (TypeError, ValueError):
            signature = inspect.signature(lambda *args: None)
        parameters = list(signature.parameters.values())
        if parameters and parameters[0].kind != inspect.Parameter.VAR_POSITIONAL:
            parameters = parameters[skip:]
        code = getattr(inner, "__code__", None)
        return {
            "parameters": [self._parameter(parameter, home, cls, fields) for parameter in parameters],
            "returns": self._annotation(signature.return_annotation, home, cls),
            "source": [code.co_filename, code.co_firstlineno] if code else None,
            "awaited": inspect.iscoroutinefunction(inner),
        }

    def _parameter(self, parameter: inspect.Parameter, home: str, cls: type | None, fields: Any) -> dict[str, Any]:
        # A generated constructor's hints were written in the module of the class that declares the field.
        if hasattr(fields, "__dataclass_fields__"):
            declaring = (base for base in fields.__mro__ if parameter.name in getattr(base, "__annotations__", {}))
            home = next(declaring, fields).__module__
        optional = parameter.default is not parameter.empty
        return {
            "name": parameter.name,
            "kind": PARAMETER_KINDS[parameter.kind],
            "optional": optional,
            "default": export(parameter.default, 20) if optional else None,
            "default_shape": self._shape_of_default(parameter.default, home) if optional else None,
            "shape": self._annotation(parameter.annotation, home, cls),
            "binds": optional and parameter.annotation is parameter.empty and only_binds_default(parameter, home),
        }

    def _shape_of_default(self, value: Any, home: str) -> Shape | None:
        if isinstance(value, type):
            return {"kind": "type", "of": [self._hints.shape(value, home)]}
        return {"kind": "callable"} if inspect.isroutine(value) else self._hints.shape(type(value), home)

    def _annotation(self, hint: Any, home: str, cls: type | None) -> Shape | None:
        """The shape of a hint, with `cls` in place of `Self`. None if there is no hint."""
        if hint is inspect.Parameter.empty:
            return None
        own = {"kind": "instance", "name": self._hints.key(cls)} if cls else ANY

        def bind_self(shape: Shape) -> Shape:
            if shape["kind"] == "self":
                return own
            return {**shape, "of": [bind_self(part) for part in shape["of"]]} if "of" in shape else shape

        return bind_self(self._hints.shape(hint, home))

    def _class(self, cls: Any) -> dict[str, Any]:
        """How a class's instances are made, and what members they have."""
        key, own = self._hints.key(cls), self._importer.is_project_class(cls)
        protocol = bool(getattr(cls, "_is_protocol", False))
        members = []
        for name in sorted({name for base in cls.__mro__[:-1] for name in vars(base) if isinstance(name, str)}):
            base = next(base for base in cls.__mro__ if name in vars(base))
            raw = vars(base)[name]
            written_here = self._importer.is_project_class(base) or base is cls
            inherited = base.__module__ in ("builtins", "collections", "collections.abc") and name[0] != "_"
            routine = inspect.isroutine(raw) or isinstance(raw, (property, functools.cached_property))
            if routine and (written_here or inherited) and name not in NOT_ORDINARY_METHODS:
                with contextlib.suppress(Exception):
                    members.append(self._member(cls, name))
        declared = {}
        for base in reversed(cls.__mro__[:-1]):
            for name, hint in vars(base).get("__annotations__", {}).items():
                declared[name] = self._hints.shape(hint, base.__module__)
        return {
            "key": key,
            "own": own,
            "protocol": protocol,
            "reachable": _is_reachable(cls),
            "abstract": sorted(getattr(cls, "__abstractmethods__", ())),
            "constructor": self._constructor(cls),
            "members": members,
            "fields": declared,
            "frozen": bool(getattr(getattr(cls, "__dataclass_params__", None), "frozen", issubclass(cls, tuple))),
            "subclasses": [self._hints.key(sub) for sub in self._implementations(cls, protocol)[:MOST_SUBCLASSES]],
            "instances": self._instances(cls),
        }

    def _project_modules(self) -> list[ModuleType]:
        modules = [module for _, module in sorted(sys.modules.items()) if type(module) is ModuleType]
        return [module for module in modules if self._importer.is_project_file(vars(module).get("__file__") or "")]

    def _implementations(self, cls: type, protocol: bool) -> list[type]:
        """The concrete subclasses of a class, and for a protocol the project's classes that fit it."""
        found, pending = [], [cls]
        while pending:
            subclasses: list[type] = type.__subclasses__(pending.pop(0))
            found += subclasses
            pending += subclasses
        if protocol:
            wanted = [name for name, member in vars(cls).items() if inspect.isfunction(member) and name != "__init__"]
            values = (item for module in self._project_modules() for item in vars(module).values())
            classes = (item for item in values if isinstance(item, type))
            found += [item for item in classes if wanted and all(name in vars(item) for name in wanted)]
        usable = (item for item in found if _is_reachable(item) and not inspect.isabstract(item))
        usable = (item for item in usable if not getattr(item, "_is_protocol", False))
        library = cls.__module__.partition(".")[0]
        near = (item for item in usable if self._importer.is_project_class(item) or item.__module__.startswith(library))
        return list(dict.fromkeys(near))

    def _instances(self, cls: type) -> list[list[str]]:
        """The modules and names of a class's ready-made instances: constants and enum members."""
        found = {}
        for module in self._project_modules():
            for name, value in list(vars(module).items()):
                if cls in type(value).__mro__ and id(value) not in found:
                    found[id(value)] = [module.__name__, name]
        for name, value in vars(cls).items():
            if type(value) is cls:
                found.setdefault(id(value), [cls.__module__, f"{cls.__qualname__}.{name}"])
        return list(found.values())[:30]


def _look_up(module: str, dotted: str) -> Any:
    names, (top, *rest) = namespace_of(module), dotted.split(".")
    return functools.reduce(getattr, rest, names[top] if top in names else getattr(sys.modules[module], top))


def _is_reachable(cls: type) -> bool:
    """Whether a class can be found under its own module and name."""
    try:
        return _look_up(cls.__module__, cls.__qualname__) is cls
    except (AttributeError, KeyError):
        return False
