"""Makes recipes of real tables: those that a run was seen to pass, and the project's own files of data."""

import ast
import contextlib
import csv
import datetime as dt
import io
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from probemark.inputs.recipes.literals import read_value
from probemark.inputs.recipes.recipe import Guesswork, Node, pair
from probemark.inputs.recipes.tables import CellKind, Field, TableRecipe, folder_node, table_node
from probemark.protocol.tables import DATE, MISSING, ContentColumn, TableContent, table_in

MOST_ROWS, MOST_COLUMNS, MOST_EXAMPLE_CELLS = 100, 60, 400
FEWEST_FOR_UNIQUE = 3
WRITABLE = ("DataFrame", "LazyFrame", "Series", "pandas.Index", "ndarray")
KINDS: dict[type, CellKind] = {
    bool: "bool", int: "int", float: "float", str: "text", dt.datetime: "moment", dt.date: "date",
    dt.timedelta: "duration",
}  # fmt: skip
PATTERNS = (
    "%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M",
    "%Y-%m-%dT%H:%M:%S+00:00", "%Y-%m-%d %H:%M:%S+00:00", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y",
    "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d.%m.%Y %H:%M",
)  # fmt: skip
NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?")
ZONE = re.compile(r"datetime64\[\w+, (.+)\]|time_zone='(.+)'")


def read_sample(exported: Any) -> Node | None:
    """The recipe for an argument that the worker's sampler exported. None if it cannot be written."""
    with contextlib.suppress(TypeError, ValueError, LookupError, SyntaxError):
        kind, payload = exported
        if kind == "table":
            content = table_in(payload)
            return table_node(_of_content(content)) if content and content.kind.endswith(WRITABLE) else None
        if kind in ("file", "folder"):
            tables = [table for name, text in payload[1] if (table := table_in_file(name, text))]
            if kind == "folder" and tables:
                return folder_node("data", tables, Guesswork.STATED, payload[0])
            return table_node(tables[0], is_text=payload[0])
        if kind in ("list", "tuple", "dict"):
            items = [read_sample(item[1] if kind == "dict" else item) for item in payload]
            if kind == "dict":
                keys = (read_value(key) for key, _ in payload)
                items = [key and item and pair(key, item) for key, item in zip(keys, items, strict=True)]
            return Node(kind, None, tuple(filter(None, items))) if all(items) else None
        return read_value(exported)
    return None


def table_in_file(name: str, text: str) -> TableRecipe | None:
    """The first rows of a CSV file, or of a JSON file of records. `text` may be only its start."""
    with contextlib.suppress(ValueError, csv.Error, RecursionError):
        if name.lower().endswith((".csv", ".tsv")):
            separator = max(",;\t|", key=text.partition("\n")[0].count)
            names, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
            rows = [row for row in rows[:MOST_ROWS] if len(row) == len(names)]
            columns = {title: _numbers_in([row[at] or None for row in rows]) for at, title in enumerate(names)}
        else:
            separator, records = "," if text.lstrip().startswith("[") else "\n", _records_in(text)
            columns = {key: [record.get(key) for record in records] for record in records for key in record}
        if 0 < len(columns) <= MOST_COLUMNS and any(columns.values()):
            fields = (field_of(title, cells) for title, cells in columns.items())
            return _shortened(TableRecipe("file", tuple(fields), name, separator))
    return None


def field_of(name: Any, cells: Sequence[Any], dtype: str = "") -> Field:
    """A column with these cells, whose kind is that of most of them. Texts that are all moments become such."""
    present = [cell for cell in cells if cell is not None]
    kinds = [KINDS.get(type(cell), "other") for cell in present]
    by_dtype: CellKind = "float" if "loat" in dtype else "int" if "nt" in dtype else "text"
    kind = "float" if "float" in kinds else max(kinds, key=kinds.count, default=by_dtype)
    pattern = next((item for item in PATTERNS if _have_pattern(present, item)), "") if kind == "text" else ""
    if pattern:
        cells = [cell and dt.datetime.strptime(cell, pattern) for cell in cells]
    distinct = tuple({repr(cell): cell for cell in cells if cell is not None}.values())
    is_unique = len(distinct) == len(cells) >= FEWEST_FOR_UNIQUE
    return Field(
        name, "moment" if pattern else kind, tuple(cells), dtype, distinct, pattern=pattern, is_unique=is_unique
    )


def _of_content(content: TableContent) -> TableRecipe:
    """Raises ValueError for one without columns. Those whose cells cannot be written are left out."""
    fields = []
    for column in content.columns[:MOST_COLUMNS]:
        with contextlib.suppress(ValueError, SyntaxError):
            fields.append(_of_column(column))
    is_matrix = content.traits.startswith("the shape")
    if all(item.is_index for item in fields) or (is_matrix and len(fields[0].cells) != content.rows):
        raise ValueError
    return _shortened(TableRecipe(content.kind, tuple(fields), is_matrix=is_matrix))


def _of_column(column: ContentColumn) -> Field:
    dtype, categories = column.dtype, ()
    cells = [_cell(text, dtype) for text in column.cells]
    if listed := re.search(r"(?:category |categories=)(\[.*\])", dtype):
        categories = tuple(ast.literal_eval(listed[1]))
    zone = ZONE.search(dtype)
    made = field_of(ast.literal_eval(column.name), cells, dtype)
    if categories:
        made = replace(made, kind="text", cells=tuple(cells), known=categories, pattern="")
    elif dtype.lower().startswith("datetime"):
        made = replace(made, kind="moment")
    return replace(made, zone=zone[1] or zone[2] if zone else "", categories=categories, is_index=column.is_index)


def _cell(text: str, dtype: str) -> Any:
    if text in (MISSING, "nan"):
        return None
    if day := DATE.fullmatch(text):
        return dt.date(*map(int, day.groups()))
    value: Any = float(text) if text.endswith("inf") else ast.literal_eval(text)
    if dtype.lower().startswith("datetime"):
        moment = dt.datetime.fromisoformat(value)
        return moment.astimezone(dt.UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return dt.timedelta(seconds=float(value[:-1])) if dtype.startswith(("timedelta", "Duration")) else value


def _shortened(table: TableRecipe) -> TableRecipe:
    return table.with_rows(range(min(table.rows, max(MOST_EXAMPLE_CELLS // len(table.fields), 3))))


def _numbers_in(cells: list[str | None]) -> list[Any]:
    """The cells of a CSV column, as numbers if most are. A mark such as `n/a` among them stays."""
    numbers = [cell for cell in cells if cell and NUMBER.fullmatch(cell)]
    if len(numbers) * 5 < sum(map(bool, cells)) * 4:
        return cells
    return [(float(cell) if "." in cell else int(cell)) if cell and cell in numbers else cell for cell in cells]


def _records_in(text: str) -> list[dict[str, Any]]:
    """The whole objects at the start of a JSON list, or on a line each."""
    decoder, position, found = json.JSONDecoder(), 0, list[dict[str, Any]]()
    with contextlib.suppress(ValueError):
        while len(found) < MOST_ROWS and (gap := re.compile(r"[\s,\[]*(?=\{)").match(text, position)):
            record, position = decoder.raw_decode(text, gap.end())
            found.append(record)
    return found if len(found) > 1 or text.lstrip().startswith("[") else []


def _have_pattern(texts: list[Any], pattern: str) -> bool:
    try:
        return bool(texts) and all(dt.datetime.strptime(text, pattern).strftime(pattern) == text for text in texts)
    except (TypeError, ValueError):
        return False
