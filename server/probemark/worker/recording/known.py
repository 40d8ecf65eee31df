"""How values of library types are made again: a callable by its name, and its arguments. No iterator is advanced."""

from __future__ import annotations

import ast
import gc
from collections.abc import Callable
from typing import Any

from .live import Unbuildable, dict_of, module_of, qualname_of, title_of

Made = tuple[str, tuple[Any, ...], dict[str, Any]]  # `module:name`, arguments, keywords.
LONGEST = 300
# Their `__reduce__` is written in C, or in the standard library, and gives a plain call.
REDUCIBLE = frozenset(
    {"range", "slice", "complex", "map", "filter", "zip", "enumerate", "datetime.timezone", "ipaddress.IPv4Address"}
    | {"ipaddress.IPv6Address", "ipaddress.IPv4Network", "ipaddress.IPv6Network"}
    | {f"operator.{name}" for name in ("itemgetter", "attrgetter", "methodcaller")}
)


def remade(value: Any) -> Made | None:
    """None for a type that is not known here."""
    kind = type(value)
    title, own = title_of(kind), f"{module_of(kind)}:{qualname_of(kind)}"
    if title in MAKERS:
        return MAKERS[title](value, own)
    if issubclass(kind, ast.AST) and module_of(kind) in ("ast", "_ast"):
        return _syntax(value, f"ast:{qualname_of(kind)}")
    if title in REDUCIBLE:
        maker, arguments = value.__reduce__()[:2]
        return (own, arguments, {}) if maker is kind else None
    if module_of(kind) == "builtins" and title.endswith("iterator") and title != "callable_iterator":
        return _iterator(value, title)
    if title.startswith("pathlib.") and title.endswith("Path"):
        return f"pathlib:{qualname_of(kind).replace('Posix', '')}", (str(value),), {}
    return None


def _iterator(value: Any, title: str) -> Made:
    if value.__length_hint__() > LONGEST and title != "range_iterator":
        raise Unbuildable("a value that is too large")
    maker, (items,), *position = value.__reduce__()
    if maker is not iter or type(items) not in (list, tuple, str, bytes, range):
        raise Unbuildable(title)
    return "builtins:iter", (items[position[0] if position else 0 :],), {}


def _syntax(node: Any, own: str) -> Made:
    """A whole tree is written as its source, which people can read and a search can vary."""
    if type(node) is ast.Module and all(module_of(type(item)) in ("ast", "_ast") for item in ast.walk(node)):
        return "ast:parse", (ast.unparse(node),), {}
    return own, (), {name: item for name, item in dict_of(node).items() if name in (*node._fields, *node._attributes)}


def _moment(value: Any, own: str) -> Made:
    day = (value.year, value.month, value.day) if own.endswith(":datetime") else ()
    return own, (*day, value.hour, value.minute, value.second, value.microsecond), {"tzinfo": value.tzinfo}


def _stream(value: Any, own: str) -> Made:
    if value.closed:
        raise Unbuildable("a closed stream")
    return own.lstrip("_"), (value.getvalue()[value.tell() :],), {}


def _array(value: Any, _: str) -> Made:
    if value.size > LONGEST or value.dtype.kind not in "biufcUS":
        raise Unbuildable("a large or mixed numpy array")
    return "numpy:array", (value.tolist(),), {"dtype": str(value.dtype)}


def _count(value: Any, own: str) -> Made:
    numbers = (
        repr(value)[6:-1].split(", ") if all(type(item) in (int, type) for item in gc.get_referents(value)) else [""]
    )
    if not all(number.lstrip("-").isdigit() for number in numbers):
        raise Unbuildable("itertools.count")
    return own, tuple(map(int, numbers)), {}


def _pairs(value: Any) -> dict[Any, Any]:
    """Copying a dict of strings or numbers calls no `__hash__` or `__eq__` of the user's."""
    if not all(type(key) in (str, int, bytes, float, bool) for key in dict.keys(value)):
        raise Unbuildable(f"{title_of(type(value))} with objects as keys")
    return dict(value.items())


MAKERS: dict[str, Callable[[Any, str], Made]] = {
    "object": lambda _, own: (own, (), {}),
    "bytearray": lambda value, own: (own, (bytes(value),), {}),
    "frozenset": lambda value, own: (own, (list(value),), {}),
    "dict_keys": lambda value, _: ("builtins:list", (list(value),), {}),
    "dict_values": lambda value, _: ("builtins:list", (list(value),), {}),
    "dict_items": lambda value, _: ("builtins:list", (list(value),), {}),
    "collections.deque": lambda value, own: (own, (list(value), value.maxlen), {}),
    "collections.OrderedDict": lambda value, own: (own, (_pairs(value),), {}),
    "collections.Counter": lambda value, own: (own, (_pairs(value),), {}),
    "collections.defaultdict": lambda value, own: (own, (value.default_factory, _pairs(value)), {}),
    "datetime.datetime": _moment,
    "datetime.time": _moment,
    "zoneinfo.ZoneInfo": lambda value, own: (own, (value.key,), {}),
    "uuid.UUID": lambda value, own: (own, (str(value),), {}),
    "re.Pattern": lambda value, _: ("re:compile", (value.pattern, int(value.flags)), {}),
    "functools.partial": lambda value, own: (own, (value.func, *value.args), value.keywords),
    "types.SimpleNamespace": lambda value, own: (own, (), dict_of(value)),
    "argparse.Namespace": lambda value, own: (own, (), dict_of(value)),
    "logging.Logger": lambda value, _: ("logging:getLogger", (value.name,), {}),
    "_thread.lock": lambda *_: ("threading:Lock", (), {}),
    "_thread.RLock": lambda *_: ("threading:RLock", (), {}),
    "_io.StringIO": _stream,
    "_io.BytesIO": _stream,
    "itertools.count": _count,
    "numpy.ndarray": _array,
}
