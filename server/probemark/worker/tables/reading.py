"""Reads a live table, series or array, cell by cell."""

from __future__ import annotations

import datetime as dt
import hashlib
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ...protocol.tables import LIBRARIES, MISSING, ContentColumn, TableContent

MOST_CELLS = 20_000  # Those beyond are only hashed.
MOST_ARRAY_COLUMNS = 50
HASHED_DIGITS = 9  # So that rounding noise seldom reaches a digest.
CLASSES = ("DataFrame", "LazyFrame", "Series", "Index", "ExtensionArray", "ndarray")

Scrub = Callable[[str], str]


class LiveColumn(NamedTuple):
    name: Any
    dtype: str
    values: list[Any]  # With None for a missing one.
    is_index: bool = False


def table_class(kind: type) -> str | None:
    """The library and class that a type of table is or derives from, as `pandas.Series`. None for any other type."""
    for cls in kind.__mro__:
        if cls.__name__ in CLASSES and (library := str(cls.__module__).partition(".")[0]) in LIBRARIES:
            return f"{library}.{cls.__name__}"
    return None


def read_table(value: Any, scrub: Scrub, most_rows: int | None = None) -> TableContent | None:
    """None for a value that is no table. With `most_rows`, the others are not even hashed."""
    kind = table_class(type(value))
    if kind is None or getattr(value, "ndim", 1) == 0:
        return None
    if kind == "polars.LazyFrame":
        value = value.collect()
    if most_rows is not None:
        value = value.head(most_rows) if hasattr(value, "head") else value[:most_rows]
    columns, traits = {"pandas": _of_pandas, "polars": _of_polars, "numpy": _of_numpy}[kind.partition(".")[0]](value)
    return content_of(kind, columns, len(value), scrub, traits)


def content_of(kind: str, columns: list[LiveColumn], rows: int, scrub: Scrub, traits: str = "") -> TableContent:
    """An empty table's dtypes are left out, since each way to get one gives others."""
    shown = MOST_CELLS // max(len(columns), 1)
    kept = (
        ContentColumn(repr(name), dtype if rows else "", tuple(_text(item, scrub) for item in values[:shown]), is_index)
        for name, dtype, values, is_index in columns
    )
    beyond = [column.values[shown:] for column in columns]
    return TableContent(kind, tuple(kept), rows, traits, _digest(beyond, scrub) if any(beyond) else "")


def _of_pandas(value: Any) -> tuple[list[LiveColumn], str]:
    index, labels = getattr(value, "index", None), getattr(value, "columns", None)
    columns = []
    if index is not None and (index.names != [None] or index.tolist() != list(range(len(index)))):
        columns = [_pandas_column(name, index.get_level_values(at), True) for at, name in enumerate(index.names)]
    if labels is None:
        parts = [(getattr(value, "name", None), value)]
        if getattr(value, "nlevels", 1) > 1:
            parts = [(name, value.get_level_values(at)) for at, name in enumerate(value.names)]
    else:
        parts = list(value.items())
    is_named = labels is not None and any(name is not None for name in labels.names)
    traits = f"the columns are named {', '.join(map(repr, value.columns.names))}" if is_named else ""
    return columns + [_pandas_column(name, part) for name, part in parts], traits


def _pandas_column(name: Any, column: Any, is_index: bool = False) -> LiveColumn:
    dtype = str(column.dtype)
    if dtype == "category":
        dtype = f"{'ordered ' if column.dtype.ordered else ''}category {list(map(_plain, column.dtype.categories))}"
    cells = zip(column.tolist(), sys.modules["pandas"].isna(column).tolist())
    return LiveColumn(
        _plain(name), dtype, [None if is_missing else _plain(item) for item, is_missing in cells], is_index
    )


def _of_polars(value: Any) -> tuple[list[LiveColumn], str]:
    series = value.get_columns() if hasattr(value, "get_columns") else [value]
    return [LiveColumn(item.name, str(item.dtype), list(map(_plain, item.to_list()))) for item in series], ""


def _of_numpy(value: Any) -> tuple[list[LiveColumn], str]:
    """An array of more than two dimensions, or a wide one, is read as one long column."""
    parts: Iterable[tuple[Any, Any]] = [(None, value.ravel())]
    if value.dtype.names:
        parts = ((name, value[name].ravel()) for name in value.dtype.names)
    elif value.ndim == 2 and 0 < value.shape[1] <= MOST_ARRAY_COLUMNS:
        parts = ((at, value[:, at].ravel()) for at in range(value.shape[1]))
    return [_numpy_column(name, part) for name, part in parts], f"the shape is {value.shape}" if value.ndim > 1 else ""


def _numpy_column(name: Any, part: Any) -> LiveColumn:
    kind = part.dtype.kind
    values = [None if str(item) == "NaT" else str(item) for item in part] if kind in "mM" else part.tolist()
    cells = [None if isinstance(item, float) and item != item else _plain(item) for item in values]
    return LiveColumn(name, {"U": "str", "S": "bytes"}.get(kind, str(part.dtype)), cells)


def _plain(value: Any) -> Any:
    """A library's scalar as Python's, and a moment or a span of time as a text."""
    if isinstance(value, dt.datetime):
        return str(value)
    if isinstance(value, dt.timedelta):
        return f"{value.total_seconds():g}s" if not value.microseconds else f"{value.total_seconds()}s"
    if isinstance(value, (list, tuple)):
        return (tuple if isinstance(value, tuple) else list)(map(_plain, value))
    return value.tolist() if type(value).__module__ == "numpy" and hasattr(value, "tolist") else value


def _text(value: Any, scrub: Scrub) -> str:
    if value is None:
        return MISSING
    inner = read_table(value, scrub) if type(value).__module__ != "builtins" else None
    return repr(value) if isinstance(value, (int, float)) else scrub(repr(inner or value))


def _digest(columns: list[list[Any]], scrub: Scrub) -> str:
    texts = (
        f"{item:.{HASHED_DIGITS}g}" if isinstance(item, float) else _text(item, scrub)
        for values in columns
        for item in values
    )
    return hashlib.sha1("\0".join(texts).encode("utf-8", "backslashreplace")).hexdigest()
