"""Proposes smaller and plainer tables, and says how hard one is to read and to believe."""

import datetime as dt
from collections.abc import Iterator
from typing import Any

from probemark.inputs.recipes.tables import LABELS, Field, TableRecipe

EMPTY = 60.0  # A difference on a table without rows is told only if no other shows one.
ROW, COLUMN, GAP, UNUSUAL_INDEX = 1.0, 1.0, 1.0, 6.0
MOST_CELLS_TO_TIDY, LONG_TEXT = 16, 20


def table_cost(table: TableRecipe) -> float:
    cells = sum(_cell_cost(item, cell) for item in table.fields for cell in item.cells)
    labels = UNUSUAL_INDEX * any(item.dtype == LABELS for item in table.fields)
    return (table.rows * ROW or EMPTY) + len(table.fields) * COLUMN + cells + labels


def simpler_tables(table: TableRecipe) -> Iterator[TableRecipe]:
    """With fewer rows, with fewer columns, and once it is small, with plainer cells."""
    for kept in _without_a_run(table.rows):
        yield table.with_rows(kept)
    for kept in _without_a_run(len(table.fields)):
        fields = [table.fields[at] for at in kept]
        is_whole = sum(not item.is_index for item in fields) == sum(not item.is_index for item in table.fields)
        if is_whole or ((table.has_columns or table.is_matrix) and not all(item.is_index for item in fields)):
            yield table.having(fields)
    if table.rows * len(table.fields) <= MOST_CELLS_TO_TIDY:
        for at, column in enumerate(table.fields):
            for row, cell in enumerate(column.cells if column.dtype != LABELS else ()):
                yield from (table.with_cell(at, row, value) for value in _plainer(column, cell))


def _without_a_run(count: int) -> Iterator[list[int]]:
    """The positions up to `count`, without a half, a quarter and so on. One at least stays."""
    size = count // 2
    if count > 2:
        yield from ([0], [count - 1])
    while size:
        for start in range(0, count, size)[: 8 if size > 1 else 24]:
            yield [at for at in range(count) if not start <= at < start + size]
        size //= 2


def _cell_cost(column: Field, cell: Any) -> float:
    if cell is None:
        return GAP
    if isinstance(cell, dt.datetime):
        return 0.3 + 0.1 * bool(cell.hour) + 0.1 * bool(cell.minute or cell.second)
    if isinstance(cell, str):  # A sample's own words read better than `a`.
        if not cell or cell != cell.strip() or len(cell) >= LONG_TEXT:
            return 0.6
        return 0.2 if cell in column.known else 0.25 if cell in ("a", "b") else 0.3
    return 0.2 + min(len(repr(cell).removesuffix(".0")), 8) / 20 + (0.1 if cell == 0 else 0)


def _plainer(column: Field, cell: Any) -> list[Any]:
    if column.categories or column.kind not in ("int", "float", "text", "moment"):
        return list(column.categories[:1] or column.known[:1])
    if column.kind == "moment":
        return [cell.replace(hour=0, minute=0, second=0)] if cell else [*column.known[:1], dt.datetime(2025, 1, 1)]
    if column.kind == "text":
        return [*column.known[:3], "a", "b"]
    number = float if column.kind == "float" else int
    return [number(1), number(2), *([number(round(cell, 0))] if isinstance(cell, float) and abs(cell) < 1e15 else [])]
