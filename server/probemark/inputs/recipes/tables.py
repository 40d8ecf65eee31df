"""A table, an array or a file of data as a part of an input, and the Python that makes it."""

from __future__ import annotations

import csv
import datetime as dt
import io
import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from probemark.inputs.recipes.literals import write_value
from probemark.inputs.recipes.recipe import Form, Guesswork, Name, Node, Path, Shape, walk

CellKind = Literal["int", "float", "bool", "text", "moment", "date", "duration", "other"]
PATH = Name("pathlib", "Path")
LABELS = "labels"  # The dtype of an index that has no name, and whose numbers only tell rows apart.
PANDAS_DTYPES = {"int": "int64", "float": "float64", "bool": "bool", "duration": "timedelta64[ns]", "text": "str"}
POLARS_DTYPES = {
    "int": "Int64", "float": "Float64", "bool": "Boolean", "text": "String", "date": "Date", "duration": "Duration",
}  # fmt: skip


@dataclass(frozen=True)
class Field:
    """One column. A missing cell is None, and a moment with a zone is held as UTC's clock shows it."""

    name: Any
    kind: CellKind
    cells: tuple[Any, ...] = ()
    dtype: str = ""  # As its library writes it. Empty for the usual one of its kind.
    known: tuple[Any, ...] = ()  # Values that samples hold there.
    named: tuple[Any, ...] = ()  # Values that the code compares it with.
    zone: str = ""
    pattern: str = ""  # For moments that are given as texts, their format.
    categories: tuple[Any, ...] = ()
    is_index: bool = False
    is_key: bool = False  # Rows are grouped or joined by it.
    is_unique: bool = False
    is_sure: bool = True  # Otherwise its kind is a guess from its name.

    def holding(self, cells: Iterable[Any]) -> Field:
        return replace(self, cells=tuple(cells))


@dataclass(frozen=True)
class TableRecipe:
    kind: str  # A `TableContent.kind`, or `file`.
    fields: tuple[Field, ...]
    file: str = ""
    separator: str = ","  # Of a file's cells. JSON with one record on each line has a line end.
    is_matrix: bool = False

    @property
    def rows(self) -> int:
        return len(self.fields[0].cells) if self.fields else 0

    @property
    def library(self) -> str:
        return self.kind.partition(".")[0]

    @property
    def has_columns(self) -> bool:
        """Whether its columns have names, and can come and go."""
        return self.kind.endswith(("Frame", "file"))

    def having(self, fields: Iterable[Field]) -> TableRecipe:
        return replace(self, fields=tuple(fields))

    def with_field(self, at: int, new: Field) -> TableRecipe:
        return self.having(new if index == at else item for index, item in enumerate(self.fields))

    def with_cell(self, at: int, row: int, value: Any) -> TableRecipe:
        cells = self.fields[at].cells
        return self.with_field(at, self.fields[at].holding((*cells[:row], value, *cells[row + 1 :])))

    def with_rows(self, rows: Sequence[int]) -> TableRecipe:
        """The table with these of its rows, in this order. Labels stay distinct."""
        is_repeated = len(set(rows)) < len(rows)
        kept = (item for item in self.fields if not (is_repeated and item.dtype == LABELS))
        return self.having(item.holding(item.cells[row] for row in rows) for item in kept)

    def may_miss(self, column: Field) -> bool:
        """Whether the column can lack a value and keep its dtype."""
        if column.is_index or (self.library == "numpy" and column.kind != "float"):
            return False
        is_nullable = self.library in ("polars", "file") or column.dtype[:1].isupper() or column.dtype == "boolean"
        return is_nullable or column.kind not in ("int", "bool")


@dataclass(frozen=True)
class TableForm(Form):
    """A form that knows the table which it makes."""

    table: TableRecipe = field(kw_only=True)
    is_text: bool = False  # For a file: whether it is passed as a `str`.


def table_node(table: TableRecipe, guesswork: Guesswork = Guesswork.STATED, is_text: bool = False) -> Node:
    return Node("form", _form_of(table, is_text), (), Shape("table", guesswork=guesswork))


def with_table(node: Node, table: TableRecipe) -> Node:
    """A copy of a table's node with another content."""
    return node.holding(_form_of(table, node.value.is_text))


def table_of(node: Node) -> TableRecipe | None:
    return node.value.table if isinstance(node.value, TableForm) else None


def has_table(node: Node) -> bool:
    return next(tables_in(node), None) is not None


def tables_in(node: Node) -> Iterator[tuple[Path, Node, TableRecipe]]:
    """Each table in a recipe, with its path and its node."""
    return ((path, part, table) for path, part in walk(node) if (table := table_of(part)))


def folder_node(name: str, tables: Iterable[TableRecipe], guesswork: Guesswork, is_text: bool) -> Node:
    """The path of a folder that holds these files."""
    files = (table_node(replace(table, file=posixpath.join(name, table.file)), guesswork) for table in tables)
    written = Form(repr(name)) if is_text else Form(f"$a({name!r})", (PATH,))
    return Node("form", written, tuple(files), Shape("folder", guesswork=guesswork))


def _form_of(table: TableRecipe, is_text: bool) -> TableForm:
    if table.kind != "file":
        writer = {"pandas": _PandasWriter, "polars": _PolarsWriter, "numpy": _NumpyWriter}[table.library](table)
        return TableForm(writer.expression(), tuple(writer.names), mutable=True, table=table)
    name, folder = _quoted(table.file), posixpath.dirname(table.file)
    statements = f"$a({_quoted(folder)}).mkdir(parents=True, exist_ok=True)\n" if folder else ""
    statements += f"$a({name}).write_text({_quoted(file_text(table))}, encoding='utf-8')"
    return TableForm(name if is_text else f"$a({name})", (PATH,), statements, table=table, is_text=is_text)


def file_text(table: TableRecipe) -> str:
    names = [item.name for item in table.fields]
    rows = list(zip(*([_as_written(item, cell) for cell in item.cells] for item in table.fields), strict=True))
    if table.file.lower().endswith((".csv", ".tsv")):
        text = io.StringIO()
        csv.writer(text, delimiter=table.separator, lineterminator="\n").writerows([names, *rows])
        return text.getvalue()
    records = [json.dumps(dict(zip(names, row, strict=True)), default=str) for row in rows]
    return "".join(f"{record}\n" for record in records) if table.separator == "\n" else f"[{', '.join(records)}]"


def _as_written(column: Field, cell: Any) -> Any:
    if not isinstance(cell, dt.date):
        return cell
    if column.pattern or not isinstance(cell, dt.datetime):
        return cell.strftime(column.pattern or "%Y-%m-%d")
    has_times = any(item and item.time() != dt.time() for item in column.cells)
    return f"{cell}+00:00" if column.zone else str(cell if has_times else cell.date())


def _quoted(value: Any) -> str:
    return repr(value).replace("$", "$$")


class _TableWriter:
    """`$a` is the library."""

    def __init__(self, table: TableRecipe) -> None:
        self.names = [Name(table.library, "")]
        self._table, self._columns = table, [item for item in table.fields if not item.is_index]

    def expression(self) -> str:
        raise NotImplementedError

    def _list(self, cells: Iterable[Any], missing: str = "None") -> str:
        return f"[{', '.join(missing if cell is None else self._value(cell) for cell in cells)}]"

    def _value(self, value: Any) -> str:
        return re.sub(r"\0(\w)", r"$\1", write_value(value, self._hole).replace("$", "$$"))

    def _hole(self, name: Name) -> str:
        if name not in self.names:
            self.names.append(name)
        return "\0" + "abcdefgh"[self.names.index(name)]


class _PandasWriter(_TableWriter):
    def expression(self) -> str:
        first, levels = self._columns[0], [item for item in self._table.fields if item.is_index]
        if self._table.kind == "pandas.DataFrame":
            columns = (f"{_quoted(item.name)}: {self._column(item)}" for item in self._columns)
            made = f"$a.DataFrame({{{', '.join(columns)}}})"
        else:
            name = "" if first.name is None else f", name={_quoted(first.name)}"
            cells = self._column(first)
            cells = cells.removeprefix("$a.Series(")[:-1] if cells.startswith("$a.Series(") else cells
            made = f"$a.{self._table.kind.partition('.')[2]}({cells}{name})"
        if not levels:
            return made
        arrays, names = ", ".join(map(self._column, levels)), [item.name for item in levels]
        if len(levels) > 1:
            return f"{made}.set_axis($a.MultiIndex.from_arrays([{arrays}], names={_quoted(names)}))"
        index = arrays if names[0] is None else f"$a.Index({arrays}, name={_quoted(names[0])})"
        return f"{made}.set_axis({index})"

    def _column(self, column: Field) -> str:
        """A plain list, unless pandas would read another dtype from that."""
        is_text = column.kind == "text" or bool(column.pattern)
        is_moment = column.kind == "moment" and not is_text
        cells = [_as_written(column, cell) for cell in column.cells] if column.kind == "moment" else column.cells
        values = self._list(cells, "$a.NA" if column.dtype == "string" else "float('nan')" if is_text else "None")
        if column.categories:
            order = ", ordered=True" if column.dtype.startswith("ordered") else ""
            return f"$a.Categorical({values}, {self._list(column.categories)}{order})"
        usual = f"datetime64[ns{', ' if column.zone else ''}{column.zone}]" if is_moment else ""
        usual = usual or PANDAS_DTYPES.get("text" if is_text else column.kind, "object")
        is_usual = column.dtype in ("", LABELS, usual) or (column.dtype == "object" and is_text)
        if is_usual and not is_moment and any(cell is not None for cell in cells):
            return values
        dtype = column.dtype if column.dtype not in ("", LABELS) else "object" if is_text else usual
        return f"$a.Series({values}, dtype={_quoted(dtype)})"


class _PolarsWriter(_TableWriter):
    def expression(self) -> str:
        if self._table.kind == "polars.Series":
            return self._series(self._columns[0], f"{_quoted(self._columns[0].name or '')}, ")
        columns = (f"{_quoted(item.name)}: {self._column(item)}" for item in self._columns)
        return f"$a.{self._table.kind.partition('.')[2]}({{{', '.join(columns)}}})"

    def _column(self, column: Field) -> str:
        is_usual = column.dtype in ("", POLARS_DTYPES.get(column.kind)) and not column.zone
        return (
            self._cells(column) if is_usual and any(cell is not None for cell in column.cells) else self._series(column)
        )

    def _series(self, column: Field, name: str = "") -> str:
        usual = f"Datetime('us', {column.zone or None!r})" if column.kind == "moment" else "Object"
        dtype = column.dtype or POLARS_DTYPES.get("text" if column.pattern else column.kind, usual)
        # Each class in the text of a dtype is one of the library's.
        parts = re.split(r"('[^']*')", dtype.replace("$", "$$"))
        parts[::2] = (re.sub(r"\b(?!None\b)([A-Z]\w*)", r"$a.\1", part) for part in parts[::2])
        return f"$a.Series({name}{self._cells(column)}, dtype={''.join(parts)})"

    def _cells(self, column: Field) -> str:
        if column.pattern:
            return self._list(_as_written(column, cell) for cell in column.cells)
        return self._list(cell and cell.replace(tzinfo=dt.UTC) if column.zone else cell for cell in column.cells)


class _NumpyWriter(_TableWriter):
    def expression(self) -> str:
        first, rows = self._columns[0], zip(*(item.cells for item in self._columns), strict=True)
        dtype = first.dtype or PANDAS_DTYPES.get(first.kind, "datetime64[s]")
        if not self._table.rows and self._table.is_matrix:
            return f"$a.empty((0, {len(self._columns)}), dtype={dtype!r})"
        values = f"[{', '.join(self._list(row, '$a.nan') for row in rows)}]"
        values = values if self._table.is_matrix else self._list(first.cells, "$a.nan")
        is_usual = self._table.rows and dtype == PANDAS_DTYPES.get(first.kind)
        return f"$a.array({values})" if is_usual else f"$a.array({values}, dtype={dtype!r})"
