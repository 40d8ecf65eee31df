"""Python's values as PostgreSQL's literals, and the server's texts as Python's values."""

from __future__ import annotations

import datetime as dt
import json
import math
import re
import uuid
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

PERCENT_MARK = re.compile(r"%%|%(?:\((.*?)\))?[sbt]")
DOLLAR_MARK = re.compile(r"'[^']*'|\$(\d+)")
ARRAY_PART = re.compile(r'[{}]|"((?:[^"\\]|\\.)*)"|[^{},]+', re.DOTALL)
INTERVAL_PART = re.compile(r"([-+]?\d+) (year|mon|day)|([-+]?)(\d+):(\d+):([\d.]+)")
DAYS_IN = {"year": 365, "mon": 30, "day": 1}
TYPE_NAMES = {dt.date: "date", dt.time: "time", uuid.UUID: "uuid"}


def literal(value: Any) -> str:
    """A text has no type of its own, so that it takes that of its place."""
    value = getattr(value, "obj", getattr(value, "adapted", value))  # In a driver's wrapper for JSON.
    if value is None or isinstance(value, bool):
        return {None: "NULL", True: "true", False: "false"}[value]
    if isinstance(value, (int, float, Decimal)):
        number = int(value) if isinstance(value, int) else value
        is_finite = isinstance(number, int) or math.isfinite(number)
        return f"'{number}'::float" if not is_finite else f"({number})" if number < 0 else str(number)
    if isinstance(value, dt.datetime):
        return f"'{value}'::{'timestamptz' if value.tzinfo else 'timestamp'}"
    if isinstance(value, dt.timedelta):
        return f"'{value.days} days {value.seconds}.{value.microseconds:06} seconds'::interval"
    if isinstance(value, (bytes, bytearray, memoryview)):
        return f"'\\x{value.hex()}'::bytea"
    if isinstance(value, list):
        return f"ARRAY[{', '.join(map(literal, value))}]" if value else "'{}'"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))})"
    if type(value) in TYPE_NAMES:
        return f"'{value}'::{TYPE_NAMES[type(value)]}"
    text = (
        json.dumps(value, default=str) if isinstance(value, dict) else value if isinstance(value, str) else str(value)
    )
    return "'{}'".format(text.replace("'", "''"))


def with_values(sql: str, values: Any) -> str:
    """A statement with `%s` or `%(name)s` in it, with literals in their places."""
    if values is None:
        return sql
    in_order = iter(() if isinstance(values, Mapping) else values)
    return PERCENT_MARK.sub(
        lambda mark: "%" if mark[0] == "%%" else literal(values[mark[1]] if mark[1] else next(in_order)), sql
    )


def with_numbered_values(sql: str, values: Any) -> str:
    """The same for one with `$1`."""
    return DOLLAR_MARK.sub(lambda mark: literal(values[int(mark[1]) - 1]) if mark[1] else mark[0], sql)


def read_value(text: str | None, type_number: int) -> Any:
    """One of a type that is not known here stays text."""
    if text is None:
        return None
    if type_number in ITEM_TYPES:
        return _array(text, ITEM_TYPES[type_number])
    return READERS.get(type_number, str)(text)


def _in_full(text: str) -> str:
    """A time as Python 3.9 reads it: with six digits in its fraction, and minutes in its offset."""
    text = re.sub(r"\.\d+", lambda fraction: fraction[0].ljust(7, "0"), text)
    return re.sub(r"(:[\d.]+[-+]\d\d)$", r"\1:00", text)


def _interval(text: str) -> dt.timedelta:
    total = dt.timedelta()
    for count, unit, sign, hours, minutes, seconds in INTERVAL_PART.findall(text):
        if unit:
            total += dt.timedelta(int(count) * DAYS_IN[unit])
        else:
            total += dt.timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds)) * int(f"{sign}1")
    return total


def _array(text: str, item_type: int) -> Any:
    open_lists: list[list[Any]] = [[]]
    for part in ARRAY_PART.finditer(text):
        if part[0] == "{":
            open_lists.append([])
        elif part[0] == "}":
            inner = open_lists.pop()
            open_lists[-1].append(inner)
        else:
            item = re.sub(r"\\(.)", r"\1", part[1]) if part[1] is not None else None if part[0] == "NULL" else part[0]
            open_lists[-1].append(read_value(item, item_type))
    return open_lists[0][-1]


# The numbers are those of the server's catalog `pg_type`.
READERS: dict[int, Callable[[str], Any]] = {
    16: lambda text: text == "t",
    17: lambda text: bytes.fromhex(text[2:]),
    **dict.fromkeys((20, 21, 23, 26), int),
    **dict.fromkeys((114, 3802), json.loads),
    **dict.fromkeys((700, 701), float),
    1082: dt.date.fromisoformat,
    **dict.fromkeys((1083, 1266), lambda text: dt.time.fromisoformat(_in_full(text))),
    **dict.fromkeys((1114, 1184), lambda text: dt.datetime.fromisoformat(_in_full(text))),
    1186: _interval,
    1700: Decimal,
    2950: uuid.UUID,
}
ITEM_TYPES = {
    199: 114, 1000: 16, 1001: 17, 1003: 25, 1005: 21, 1007: 23, 1009: 25, 1014: 25, 1015: 25, 1016: 20, 1021: 700,
    1022: 701, 1115: 1114, 1182: 1082, 1183: 1083, 1185: 1184, 1187: 1186, 1231: 1700, 2951: 2950, 3807: 3802,
}  # fmt: skip
