"""Turns a type hint into a shape: JSON that says what the hint means, however it is spelled."""

from __future__ import annotations

import ast
import builtins
import collections
import collections.abc as abc
import contextlib
import enum
import re
import sys
import types
import typing
from collections.abc import Callable
from typing import Any

from ...protocol.plain_values import export
from ..introspection.namespaces import namespace_of

Shape = dict[str, Any]
ANY: Shape = {"kind": "any"}
DEEPEST = 6
MOST_PARTS = 10_000  # Of one hint. A union of records that hold that union has millions within `DEEPEST`.

SCALARS = {
    "builtins": {name: name for name in ("bool", "int", "float", "complex", "str", "bytes", "bytearray", "range")}
    | {"slice": "slice"}
    | {"NoneType": "none", "object": "object", "memoryview": "memoryview", "module": "module", "function": "callable"},
    "decimal": {"Decimal": "decimal"},
    "fractions": {"Fraction": "fraction"},
    "numbers": {"Number": "number", "Real": "number", "Complex": "number", "Rational": "fraction", "Integral": "int"},
    "datetime": {name: name for name in ("date", "datetime", "time", "timedelta", "tzinfo")} | {"timezone": "tzinfo"},
    "zoneinfo": {"ZoneInfo": "tzinfo"},
    "pathlib": {"Path": "path", "PosixPath": "path", "PurePath": "purepath", "PurePosixPath": "purepath"},
    "os": {"PathLike": "path"},
    "uuid": {"UUID": "uuid"},
    "re": {"Pattern": "pattern", "Match": "match"},
    "ipaddress": {"IPv4Address": "ipv4", "IPv6Address": "ipv6"},
    "logging": {"Logger": "logger"},
    "io": dict.fromkeys(("StringIO", "TextIOBase", "TextIOWrapper", "IOBase"), "textio")
    | dict.fromkeys(("BytesIO", "BufferedIOBase", "RawIOBase", "BufferedReader", "BufferedWriter"), "binaryio"),
    "typing": {"TextIO": "textio", "IO": "textio", "BinaryIO": "binaryio", "SupportsInt": "int", "Any": "any"}
    | {"SupportsIndex": "int", "SupportsFloat": "number", "SupportsAbs": "number", "SupportsRound": "number"},
    "collections": {"Hashable": "hashable", "Buffer": "bytes", "ByteString": "bytes"},
    "xml": {"Element": "element"},
    "numpy": {"ndarray": "ndarray"},
    "pandas": {"DataFrame": "frame", "Series": "series"},
}  # fmt: skip
CONTAINERS: dict[Any, str] = {
    list: "list", abc.MutableSequence: "list", set: "set", abc.Set: "set", abc.MutableSet: "set",
    frozenset: "frozenset", collections.deque: "deque", abc.Sequence: "sequence", abc.Collection: "sequence",
    abc.Reversible: "sequence", abc.Container: "sequence", abc.Sized: "sequence", abc.Iterable: "iterable",
    abc.Iterator: "iterator", abc.Generator: "iterator", abc.KeysView: "set", abc.ValuesView: "sequence",
    abc.AsyncIterable: "async-iterator", abc.AsyncIterator: "async-iterator", abc.AsyncGenerator: "async-iterator",
    abc.Awaitable: "awaitable",
}  # fmt: skip
MAPPINGS: dict[Any, str] = {
    dict: "dict", abc.Mapping: "dict", abc.MutableMapping: "dict", collections.OrderedDict: "OrderedDict",
    collections.defaultdict: "defaultdict", collections.Counter: "Counter",
}  # fmt: skip
WRAPPERS = frozenset({"Final", "ClassVar", "Required", "NotRequired", "ReadOnly"})
BOUNDS = ("gt", "ge", "lt", "le", "min_length", "max_length")
INTERFACE = re.compile(r", 'interface': '\w+'")


class HintReader:
    def __init__(self, source_of: Callable[[str], bytes]) -> None:
        self.classes: dict[str, type] = {}
        self._source_of = source_of
        self._scopes: dict[str, dict[str, Any]] = {}
        self._unfinished = self._parts = 0  # Parts of the present hint: those still being read, and all so far.

    def shape(self, hint: Any, module: str, depth: int = 0) -> Shape:
        """The shape of a hint that was written in a module. It is `any` where the hint cannot be understood."""
        self._parts = self._parts + 1 if self._unfinished else 1
        if self._parts > MOST_PARTS:
            return ANY
        self._unfinished += 1
        try:
            found = self._shape(hint, module, depth) if depth <= DEEPEST else {"kind": "nothing"}
        except Exception:
            return ANY
        finally:
            self._unfinished -= 1
        return ANY if self._parts > MOST_PARTS else found

    def key(self, cls: type) -> str:
        """The `module:name` by which a class can be asked about later."""
        key = f"{cls.__module__}:{cls.__qualname__}"
        self.classes[key] = cls
        return key

    def scope(self, module: str) -> dict[str, Any]:
        """The module's names, with those that it defines only for type checkers."""
        if module not in self._scopes:
            names = self._scopes[module] = {**vars(typing), **vars(builtins), **namespace_of(module)}
            with contextlib.suppress(Exception):
                for statement in _checker_only_statements(ast.parse(self._source_of(names["__file__"]))):
                    self._define(statement, names)
        return self._scopes[module]

    def _define(self, statement: ast.stmt, names: dict[str, Any]) -> None:
        try:
            exec(compile(ast.Module([statement], []), "<hints>", "exec"), names)
        except Exception:
            # Most often an alias in syntax that this interpreter cannot run: keep it as text.
            target = getattr(statement, "target", None) or getattr(statement, "targets", [None])[0]
            if isinstance(target, ast.Name) and getattr(statement, "value", None):
                names[target.id] = ast.unparse(statement.value)  # type: ignore[attr-defined]

    def _from_text(self, node: ast.expr, module: str, depth: int) -> Shape:
        """The shape of a hint that is given as text. If it cannot be evaluated whole, its parts are."""
        try:
            return self.shape(self._evaluate(node, module), module, depth + 1)
        except Exception:
            if isinstance(node, ast.BinOp):
                return _union([self._from_text(side, module, depth) for side in (node.left, node.right)])
            if isinstance(node, ast.Subscript):
                parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
                origin = self._evaluate(node.value, module)
                arguments = [_as_text(part) for part in parts]
                if origin is typing.Optional:
                    origin, arguments = typing.Union, [*arguments, None]
                return self._generic(typing.get_origin(origin) or origin, arguments, module, depth)
            return ANY

    def _evaluate(self, node: ast.expr, module: str) -> Any:
        return eval(compile(ast.Expression(node), "<hints>", "eval"), self.scope(module))

    def _shape(self, hint: Any, module: str, depth: int) -> Shape:
        if hint is None:
            return {"kind": "none"}
        if isinstance(hint, (str, typing.ForwardRef)):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            return self._from_text(ast.parse(f"({text})", mode="eval").body, module, depth)
        if isinstance(hint, typing.TypeVar):
            options = hint.__constraints__ or ([hint.__bound__] if hint.__bound__ else [])
            home = hint.__module__ if hint.__module__ in sys.modules and hint.__module__ != "typing" else module
            return _union([self.shape(item, home, depth + 1) for item in options]) if options else {"kind": "variable"}
        if isinstance(hint, tuple):  # As in `isinstance`.
            return _union([self.shape(item, module, depth) for item in hint])
        origin = typing.get_origin(hint)
        if origin is not None:
            return self._generic(origin, list(typing.get_args(hint)), module, depth)
        if type(hint).__name__ == "TypeAliasType":
            return self.shape(hint.__value__, hint.__module__, depth + 1)
        if type(hint).__name__ == "InitVar":
            return self.shape(hint.type, module, depth)
        if hasattr(hint, "__supertype__"):
            return self.shape(hint.__supertype__, module, depth)
        if isinstance(hint, type):
            return self._generic(hint, [], module, depth)
        return {"Self": {"kind": "self"}, "LiteralString": {"kind": "str"}}.get(getattr(hint, "_name", ""), ANY)

    def _generic(self, origin: Any, arguments: list[Any], module: str, depth: int) -> Shape:
        """The shape of `origin[arguments]`."""

        def inner(index: int) -> Shape:
            return self.shape(arguments[index], module, depth + 1) if index < len(arguments) else ANY

        special = getattr(origin, "_name", None) if not isinstance(origin, type) else None
        if origin is typing.Union or origin is getattr(types, "UnionType", typing.Union):
            return _union([self.shape(argument, module, depth) for argument in arguments])
        if special == "Literal":
            return {"kind": "choice", "values": sorted(filter(None, (export(item, 1) for item in arguments)), key=repr)}
        if origin is typing.Annotated:
            return with_bounds(self.shape(arguments[0], module, depth), arguments[1:])
        if special in WRAPPERS or type(origin).__name__ == "TypeAliasType":
            return self.shape(arguments[0] if special else origin, module, depth + 1)
        if origin is tuple:
            if not arguments or arguments[-1] is ...:
                return {"kind": "tuple", "of": [inner(0)]}
            return {"kind": "record", "of": [inner(index) for index in range(len(arguments)) if arguments[index] != ()]}
        if origin in CONTAINERS or origin is abc.Coroutine:
            return {"kind": CONTAINERS.get(origin, "awaitable"), "of": [inner(2 if origin is abc.Coroutine else 0)]}
        if origin in MAPPINGS:
            values = {"kind": "int"} if origin is collections.Counter else inner(1)
            shape = {"kind": "dict", "name": MAPPINGS[origin], "of": [inner(0), values]}
            return {**shape, "interface": origin.__name__} if origin in (abc.Mapping, abc.MutableMapping) else shape
        if origin is abc.Callable:
            arity = len(arguments[0]) if arguments and isinstance(arguments[0], list) else None
            return {"kind": "callable", "arity": arity, "of": [inner(1)]}
        if origin is type:
            return {"kind": "type", "of": [inner(0)]}
        if origin is typing.IO and arguments == [bytes]:
            return {"kind": "binaryio"}
        return self._class(origin, depth) if isinstance(origin, type) else ANY

    def _class(self, cls: Any, depth: int) -> Shape:
        library = cls.__module__.partition(".")[0]
        known = SCALARS.get(library.lstrip("_"), {}).get(cls.__name__)
        if known:
            return {"kind": known}
        if issubclass(cls, enum.Enum):
            return {"kind": "choice", "values": list(filter(None, (export(member, 1) for member in cls)))}
        if issubclass(cls, dict) and hasattr(cls, "__total__"):
            hints, required = cls.__annotations__, cls.__required_keys__
            optional = [name for name in hints if name not in required or "NotRequired" in str(hints[name])]
            shapes = [self.shape(hint, cls.__module__, depth + 1) for hint in hints.values()]
            return {"kind": "keyed", "keys": list(hints), "optional": optional, "of": shapes}
        if issubclass(cls, BaseException) and library == "builtins":
            return {"kind": "exception", "name": cls.__name__}
        return {"kind": "instance", "name": self.key(cls)}


def with_bounds(shape: Shape, notes: Any) -> Shape:
    """A shape with the limits that `annotated_types` and pydantic state, since no caller passes values outside them."""
    notes = [part for note in notes for part in (note, *getattr(note, "metadata", ()))]
    stated = {name: getattr(note, name) for note in notes for name in BOUNDS if getattr(note, name, None) is not None}
    bounds = {name: value for name, value in stated.items() if isinstance(value, (int, float))}
    return {**shape, "bounds": bounds} if bounds else shape


def _union(options: list[Shape]) -> Shape:
    """The shape that allows any of these, the same in whatever order they are given."""
    flat = [part for option in options for part in (option["of"] if option["kind"] == "union" else [option])]
    # Addresses depend on the order and the number of the options, and know nothing of interfaces.
    unique = {INTERFACE.sub("", repr(option)): option for option in flat if option["kind"] != "nothing"}
    ordered = [unique[text] for text in sorted(unique, key=lambda text: (text == "{'kind': 'none'}", text))]
    if not ordered:
        return {"kind": "nothing"}
    return {"kind": "union", "of": ordered} if len(ordered) > 1 else ordered[0]


def _as_text(node: ast.expr) -> Any:
    if isinstance(node, ast.List):
        return [_as_text(item) for item in node.elts]
    return ... if isinstance(node, ast.Constant) and node.value is ... else ast.unparse(node)


def _checker_only_statements(tree: ast.Module) -> list[ast.stmt]:
    blocks = [node.body for node in tree.body if isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)]
    return [statement for block in blocks for statement in block]
