"""Plain values: read from the worker's JSON, and written as Python."""

import datetime as dt
import keyword
import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from probemark.inputs.recipes.recipe import Name, Node, form, literal, pair

READERS: dict[str, Callable[[Any], Any]] = {
    "NoneType": lambda _: None,
    "bool": bool,
    "int": lambda text: int(text, 16),
    "float": float,
    "str": str,
    "bytes": lambda text: text.encode("latin-1"),
    "Decimal": Decimal,
    "Fraction": Fraction,
    "date": dt.date.fromisoformat,
    "datetime": dt.datetime.fromisoformat,
    "time": dt.time.fromisoformat,
    "timedelta": lambda parts: dt.timedelta(*parts),
}
KINDS: dict[type, str] = {
    type(None): "none", bool: "bool", int: "int", float: "float", complex: "complex", str: "str", bytes: "bytes",
    Decimal: "decimal", Fraction: "fraction", dt.date: "date", dt.datetime: "datetime", dt.time: "time",
    dt.timedelta: "timedelta",
}  # fmt: skip
COMPILE = Name("re", "compile")


def read_value(exported: Any) -> Node | None:
    """The recipe for a value that the worker exported, or None if it is malformed."""
    try:
        kind, payload = exported
        if kind in READERS:
            return literal(READERS[kind](payload))
        if kind == "name":
            module, dotted = payload
            is_valid = all(map(is_identifier, [*module.replace("-", "_").split("."), *dotted.split(".")]))
            return Node("name", Name(module, dotted)) if is_valid else None
        if kind == "pattern":
            flags = payload[1] & ~re.UNICODE
            return form(f"$a($0, {flags:d})" if flags else "$a($0)", literal(str(payload[0])), names=[COMPILE])
        if kind == "dict":
            pairs = [(read_value(key), read_value(value)) for key, value in payload]
            return Node("dict", None, tuple(pair(key, value) for key, value in pairs if key and value))
        items = tuple(filter(None, map(read_value, payload)))
        return Node({"list": "list", "tuple": "tuple", "set": "set", "frozenset": "set"}[kind], None, items)  # type: ignore[arg-type]
    except (TypeError, ValueError, LookupError, ArithmeticError, AttributeError, RecursionError):
        return None


def is_identifier(text: str) -> bool:
    """Whether the text can name a variable, which a keyword cannot."""
    return text.isidentifier() and not keyword.iskeyword(text)


def write_value(value: Any, name: Callable[[Name], str]) -> str:
    """A plain value as a Python expression. `name` imports a class and returns what it is called."""
    kind = type(value)
    if kind is int:
        return _write_integer(value)
    if kind is float and not math.isfinite(value):
        return f"{name(Name('builtins', 'float'))}('{value}')"
    if kind is complex:
        return f"complex({write_value(value.real, name)}, {write_value(value.imag, name)})"
    if kind is str and len(value) > 40 and len(set(value)) == 1:
        return f"({value[0]!r} * {len(value)})"
    if kind is Decimal:
        return f"{name(Name('decimal', 'Decimal'))}('{value}')"
    if kind is Fraction:
        return f"{name(Name('fractions', 'Fraction'))}({value.numerator}, {value.denominator})"
    if kind is dt.timedelta:
        sign, size = (-1, -value) if dt.timedelta.min < value < dt.timedelta(0) else (1, value)
        parts = {"days": size.days, "seconds": size.seconds, "microseconds": size.microseconds}
        given = ", ".join(f"{unit}={sign * amount}" for unit, amount in parts.items() if amount) or "0"
        return f"{name(Name('datetime', 'timedelta'))}({given})"
    if kind in (dt.date, dt.datetime, dt.time):
        return _write_date_or_time(value, name)
    return repr(value)


def _write_integer(value: int) -> str:
    """An integer as an expression, with a large one next to a power written as `2**63 - 1`."""
    size = abs(value)
    if size >= 10**9:
        for base in (10, 2):
            exponent = round(math.log(size, base))
            if abs(rest := size - base**exponent) <= 1:
                text = f"{base}**{exponent}" + {0: "", 1: " + 1", -1: " - 1"}[rest]
                if value > 0:
                    return text
                return f"-({text})" if rest else f"-{text}"
    return str(value) if size.bit_length() < 4000 else hex(value)


def _write_date_or_time(value: Any, name: Callable[[Name], str]) -> str:
    day = [value.year, value.month, value.day] if isinstance(value, dt.date) else []
    clock = [] if type(value) is dt.date else [value.hour, value.minute, value.second, value.microsecond]
    while clock and not clock[-1] and len(day) + len(clock) > 2:
        clock.pop()
    parts = [*map(str, day + clock)]
    if type(value) is not dt.date and (offset := value.utcoffset()) is not None:
        zone = name(Name("datetime", "timezone"))
        parts.append(f"tzinfo={zone}({write_value(offset, name)})" if offset else f"tzinfo={zone}.utc")
    return f"{name(Name('datetime', type(value).__name__))}({', '.join(parts)})"
