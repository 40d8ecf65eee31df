"""How values of library types are made again: a callable by its name, and its arguments. No iterator is advanced."""

from __future__ import annotations

import ast
import gc
from collections.abc import Callable
from typing import Any

from .live import Unbuildable, dict_of, full_name_of, module_of, qualname_of

RebuildingCall = tuple[str, tuple[Any, ...], dict[str, Any]]  # `module:name`, arguments, keywords.
LONGEST = 300
# Their `__reduce__` is written in C, or in the standard library, and gives a plain call.
REDUCIBLE = frozenset(
    {"range", "slice", "complex", "map", "filter", "zip", "enumerate", "datetime.timezone", "ipaddress.IPv4Address"}
    | {"ipaddress.IPv6Address", "ipaddress.IPv4Network", "ipaddress.IPv6Network"}
    | {f"operator.{name}" for name in ("itemgetter", "attrgetter", "methodcaller")}
)


def remade(value: Any) -> RebuildingCall | None:
    """The call that makes a value of a known library type again. None for any other type."""
    kind = type(value)
    title, type_name = full_name_of(kind), f"{module_of(kind)}:{qualname_of(kind)}"
    if title in MAKERS:
        return MAKERS[title](value, type_name)
    if issubclass(kind, ast.AST) and module_of(kind) in ("ast", "_ast"):
        return _syntax_node(value, f"ast:{qualname_of(kind)}")
    if title in REDUCIBLE:
        maker, arguments = value.__reduce__()[:2]
        return (type_name, arguments, {}) if maker is kind else None
    if module_of(kind) == "builtins" and title.endswith("iterator") and title != "callable_iterator":
        return _iterator(value, title)
    if title.startswith("pathlib.") and title.endswith("Path"):
        name = qualname_of(kind)
        if name.startswith("Pure"):
            return f"pathlib:{name.replace('Posix', '')}", (str(value),), {}
        return "pathlib:Path", (value.as_posix(),), {}  # So that every system can make it.
    return None


def _iterator(value: Any, title: str) -> RebuildingCall:
    """The call that makes an iterator over the items which this one has left."""
    if value.__length_hint__() > LONGEST and title != "range_iterator":
        raise Unbuildable("a value that is too large")
    maker, (items,), *position = value.__reduce__()
    if maker is not iter or type(items) not in (list, tuple, str, bytes, range):
        raise Unbuildable(title)
    return "builtins:iter", (items[position[0] if position else 0 :],), {}


def _syntax_node(node: Any, type_name: str) -> RebuildingCall:
    """The call that makes a syntax node. A whole module is parsed from source, which is readable and can be varied."""
    if type(node) is ast.Module and all(module_of(type(item)) in ("ast", "_ast") for item in ast.walk(node)):
        return "ast:parse", (ast.unparse(node),), {}
    fields = (*node._fields, *node._attributes)
    return type_name, (), {name: item for name, item in dict_of(node).items() if name in fields}


def _time_or_datetime(value: Any, type_name: str) -> RebuildingCall:
    day = (value.year, value.month, value.day) if type_name.endswith(":datetime") else ()
    return type_name, (*day, value.hour, value.minute, value.second, value.microsecond), {"tzinfo": value.tzinfo}


def _stream(value: Any, type_name: str) -> RebuildingCall:
    """The call that makes an in-memory stream with what is still unread in this one."""
    if value.closed:
        raise Unbuildable("a closed stream")
    return type_name.lstrip("_"), (value.getvalue()[value.tell() :],), {}


def _array(value: Any, _: str) -> RebuildingCall:
    if value.size > LONGEST or value.dtype.kind not in "biufcUS":
        raise Unbuildable("a large or mixed numpy array")
    return "numpy:array", (value.tolist(),), {"dtype": str(value.dtype)}


def _count(value: Any, type_name: str) -> RebuildingCall:
    """The call that makes an `itertools.count` of integers at its current position, which only its `repr` tells."""
    is_of_integers = all(type(item) in (int, type) for item in gc.get_referents(value))
    numbers = repr(value)[6:-1].split(", ") if is_of_integers else [""]
    if not all(number.lstrip("-").isdigit() for number in numbers):
        raise Unbuildable("itertools.count")
    return type_name, tuple(map(int, numbers)), {}


def _plain_dict(value: Any) -> dict[Any, Any]:
    """A mapping as a plain dict, if its keys are strings or numbers: copying those runs none of the user's code."""
    if not all(type(key) in (str, int, bytes, float, bool) for key in dict.keys(value)):
        raise Unbuildable(f"{full_name_of(type(value))} with objects as keys")
    return dict(value.items())


MAKERS: dict[str, Callable[[Any, str], RebuildingCall]] = {
    "object": lambda _, type_name: (type_name, (), {}),
    "bytearray": lambda value, type_name: (type_name, (bytes(value),), {}),
    "frozenset": lambda value, type_name: (type_name, (list(value),), {}),
    **dict.fromkeys(("dict_keys", "dict_values", "dict_items"), lambda value, _: ("builtins:list", (list(value),), {})),
    "collections.deque": lambda value, type_name: (type_name, (list(value), value.maxlen), {}),
    "collections.OrderedDict": lambda value, type_name: (type_name, (_plain_dict(value),), {}),
    "collections.Counter": lambda value, type_name: (type_name, (_plain_dict(value),), {}),
    "collections.defaultdict": lambda value, type_name: (type_name, (value.default_factory, _plain_dict(value)), {}),
    "datetime.datetime": _time_or_datetime,
    "datetime.time": _time_or_datetime,
    "zoneinfo.ZoneInfo": lambda value, type_name: (type_name, (value.key,), {}),
    "uuid.UUID": lambda value, type_name: (type_name, (str(value),), {}),
    "re.Pattern": lambda value, _: ("re:compile", (value.pattern, int(value.flags)), {}),
    "functools.partial": lambda value, type_name: (type_name, (value.func, *value.args), value.keywords),
    "types.SimpleNamespace": lambda value, type_name: (type_name, (), dict_of(value)),
    "argparse.Namespace": lambda value, type_name: (type_name, (), dict_of(value)),
    "logging.Logger": lambda value, _: ("logging:getLogger", (value.name,), {}),
    "_thread.lock": lambda *_: ("threading:Lock", (), {}),
    "_thread.RLock": lambda *_: ("threading:RLock", (), {}),
    "_io.StringIO": _stream,
    "_io.BytesIO": _stream,
    "itertools.count": _count,
    "numpy.ndarray": _array,
}
