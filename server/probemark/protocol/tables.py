"""A table, a series or an array as its users see it, whichever library holds it, and the view that stands for it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .views import View

LIBRARIES = ("pandas", "polars", "numpy")
IMPORTS_LIBRARY = re.compile(rf"^[ \t]*(?:import|from) ({'|'.join(LIBRARIES)})\b", re.MULTILINE)
DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson")
MISSING = "missing"
DATE = re.compile(r"datetime\.date\((\d+), (\d+), (\d+)\)")
VIEW_NAME = "table of"
FLOAT = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]\d+)")
NEAR_ZERO = 1e-3  # Times the tolerance. A sum that cancels leaves noise that no relative tolerance covers.
LARGEST_EXACT = 2**53
Sample = dict[str, Any]  # The arguments of one call by name, as `worker.tables.sampling` exports them.


@dataclass(frozen=True)
class ContentColumn:
    """Its name and its cells are Python text. A moment is its quoted ISO form, and a missing value is `MISSING`."""

    name: str
    dtype: str
    cells: tuple[str, ...]
    is_index: bool = False


@dataclass(frozen=True)
class TableContent:
    kind: str  # Such as `pandas.DataFrame`, `numpy.ndarray` or `csv`.
    columns: tuple[ContentColumn, ...]  # An index comes first. One that only counts from 0 is left out.
    rows: int
    traits: str = ""  # What else tells two apart: an array's shape, or the name that the columns have together.
    rest: str = ""  # A digest of the cells that the columns leave out.

    def as_view(self) -> View:
        columns = [
            ["bag", "index" if item.is_index else "column", [item.name, item.dtype, *item.cells]]
            for item in self.columns
        ]
        return ["bag", VIEW_NAME, [self.kind, str(self.rows), self.traits, self.rest, *columns]]

    @property
    def shown_rows(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.cells for column in self.columns)))


def is_table(view: View) -> bool:
    return isinstance(view, list) and view[:2] == ["bag", VIEW_NAME]


def table_in(view: View) -> TableContent | None:
    """The table that a view stands for. None for any other view, and for a stored one that is damaged."""
    if not is_table(view) or len(view[2]) < 4 or not str(view[2][1]).isdecimal():
        return None
    kind, rows, traits, rest, *parts = view[2]
    if not all(isinstance(part, list) and isinstance(part[2], list) and len(part[2]) >= 2 for part in parts):
        return None
    columns = (ContentColumn(texts[0], texts[1], tuple(texts[2:]), role == "index") for _, role, texts in parts)
    return TableContent(kind, tuple(columns), int(rows), traits, rest)


def paired_tables(old: View, new: View, place: str = "") -> Iterator[tuple[str, TableContent, TableContent]]:
    """The tables that two values have in the same places, each with the way to it, such as `['daily']`."""
    ours, theirs = table_in(old), table_in(new)
    if ours and theirs:
        yield place, ours, theirs
    elif isinstance(old, list) and isinstance(new, list) and old[0] == new[0] and not (ours or theirs):
        parts = _parts(new)
        for step, part in _parts(old).items():
            if step in parts:
                yield from paired_tables(part, parts[step], place + step)


def holds_table(view: View) -> bool:
    return next(paired_tables(view, view), None) is not None


def are_close(old: str, new: str, tolerance: float) -> bool:
    """For two floats, or two lists or dicts of them in a cell. Digits inside a text are no float."""
    ours, theirs = FLOAT.split(old), FLOAT.split(new)
    if old[:1] in ("'", '"') or len(ours) == 1 or ours[::2] != theirs[::2]:
        return False
    pairs = zip(map(float, ours[1::2]), map(float, theirs[1::2]))
    return all(_is_noise(first, second, tolerance) for first, second in pairs)


def _is_noise(old: float, new: float, tolerance: float) -> bool:
    """Whole numbers are counts, ids or seconds, in which one more is no accident."""
    if old.is_integer() and new.is_integer() and abs(old) < LARGEST_EXACT:
        return old == new
    return math.isclose(old, new, rel_tol=tolerance, abs_tol=tolerance * NEAR_ZERO)


def _parts(view: View) -> dict[str, View]:
    form, _, content = view
    if form == "obj":
        return {accessor.replace("{}", "", 1): part for accessor, part in content.items() if accessor[:2] == "{}"}
    pairs = content if form == "map" else enumerate(content)
    return {f"[{key}]": part for key, part in pairs}
