"""Makes and varies tables, with what breaks pipelines: gaps, duplicates, ties, disorder and keys without a partner."""

import datetime as dt
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.recipe import Node, Shape
from probemark.inputs.recipes.tables import LABELS, Field, TableRecipe, table_of, with_table
from probemark.inputs.tables.cells import PLAIN_TEXTS, Cells
from probemark.inputs.values.source_constants import SourceConstants


class TableMaker:
    def __init__(self, constants: SourceConstants, rng: Random) -> None:
        self._constants, self._rng, self._cells = constants, rng, Cells(constants, rng)
        self.accepted: dict[Shape, Node] = {}  # For a guessed slot, a value whose columns the code was seen to take.
        self._keys: dict[Any, list[Any]] = {}  # This input's values by column, so that its tables can be joined.
        self._rows = 0

    def begin(self) -> None:
        self._keys, self._rows = {}, 0

    def make(self, slot: Shape) -> Node:
        """A new value with the columns of one of the slot's."""
        return self._refilled(self.accepted.get(slot) or self._rng.choice(slot.values))

    def filled(self, table: TableRecipe, rows: int = 0) -> TableRecipe:
        """New rows, or some of those that it has. With `rows`, so many, and without gaps."""
        rng = self._rng
        is_aligned = not table.has_columns and rng.random() < tuning.SAME_LENGTH_CHANCE
        self._rows = self._rows or rng.choice(tuning.TABLE_ROWS)
        count = rows or (self._rows if is_aligned else rng.choice(tuning.TABLE_ROWS))
        if table.rows > 1 and not is_aligned and rng.random() < tuning.SAMPLE_ROWS_CHANCE:
            start = rng.randrange(max(table.rows - count, 0) + 1)
            run = range(start, min(start + count, table.rows))
            return self.varied(
                table.with_rows(run if rng.random() < 0.5 else sorted(rng.sample(range(table.rows), len(run))))
            )
        has_gaps = not rows and rng.random() < tuning.TABLE_WITH_GAPS_CHANCE
        fields = (item for item in table.fields if item.dtype != LABELS)
        return table.having(item.holding(self._column(table, item, count, has_gaps)) for item in fields)

    def varied(self, table: TableRecipe, peers: tuple[Any, ...] = ()) -> TableRecipe:
        """The table after one random change. `peers` are the input's other values."""
        rng = self._rng
        if not table.rows:
            return self.filled(table)
        if rng.random() < tuning.WHOLE_TABLE_CHANGE_CHANCE:
            return rng.choice(list(self._whole_changes(table)))()
        at = rng.choices(range(len(table.fields)), [self._weight(item) for item in table.fields])[0]
        column, row = table.fields[at], rng.randrange(table.rows)
        numbers = [self._cells.as_number(column, item) for item in peers if type(item) in (int, float)]
        if numbers and column.kind in ("int", "float") and rng.random() < tuning.PEER_CELL_CHANCE:
            return table.with_cell(at, row, rng.choice(numbers))
        if column.dtype == LABELS or rng.random() < tuning.ONE_CELL_CHANCE:
            return table if column.dtype == LABELS else table.with_cell(at, row, self._cells.one(column))
        return rng.choice(list(self._column_changes(table, at, row)))()

    def each_change(self, table: TableRecipe) -> Iterator[TableRecipe]:
        """One table for each way to break it, on the columns that the code names. Those near the edit come first."""
        if table.rows:
            yield from (change() for change in self._whole_changes(table))
            ranked = sorted(range(len(table.fields)), key=lambda at: -self._weight(table.fields[at]))
            named = sum(self._weight(item) > tuning.COLUMN_WEIGHTS[None] for item in table.fields)
            most = min(named + 1, tuning.MOST_BROKEN_COLUMNS) if named else tuning.MOST_BROKEN_COLUMNS
            for at in (at for at in ranked[:most] if table.fields[at].dtype != LABELS):
                yield from (change() for change in self._column_changes(table, at, table.rows // 2))

    def _refilled(self, node: Node) -> Node:
        table = table_of(node)
        return with_table(node, self.filled(table)) if table else node.having([*map(self._refilled, node.children)])

    def _weight(self, column: Field) -> float:
        return tuning.COLUMN_WEIGHTS[self._constants.tier_of("text", column.name)]

    def _column(self, table: TableRecipe, column: Field, count: int, has_gaps: bool) -> list[Any]:
        rng = self._rng
        is_unique = (column.is_unique and column.kind != "float") or column.is_index
        is_unique = rng.random() < tuning.UNIQUE_COLUMN_CHANCES["like its sample" if is_unique else "other"]
        if column.kind in ("moment", "date"):
            cells = self._cells.series_of_moments(column, count)
            if not column.is_index and rng.random() < tuning.UNSORTED_CHANCE:
                rng.shuffle(cells)
        elif column.kind == "text" or column.is_key or column.is_index:
            shared = self._keys.setdefault(
                (column.name, column.kind), [self._cells.one(column) for _ in range(rng.randint(2, 3))]
            )
            shared = [item for item in shared if not column.categories or item in column.categories] or [
                self._cells.one(column)
            ]
            cells = rng.choices(shared, k=count)
            if is_unique:
                cells = list({repr(item): item for item in shared}.values())[:count]
                while len(cells) < count:
                    cells.append(self._unused(column, cells))
            elif rng.random() < 0.5:
                cells.sort(key=repr)
        else:
            few = [self._cells.one(column) for _ in range(2 if rng.random() < tuning.TIES_CHANCE else count * 3 + 1)]
            cells = rng.choices(few, k=count)
        if has_gaps and table.may_miss(column) and rng.random() < tuning.COLUMN_WITH_GAPS_CHANCE:
            return [None if rng.random() < tuning.GAP_CHANCE else cell for cell in cells]
        return cells

    def _unused(self, column: Field, cells: Any) -> Any:
        """A value that none of these cells has, if the column has that many."""
        if column.kind == "text" and not column.categories:
            return next((text for text in PLAIN_TEXTS if text not in cells), f"k{len(cells)}")
        drawn = (self._cells.one(column) for _ in range(20))
        largest = max((cell for cell in cells if type(cell) in (int, float)), default=None)
        fallback = self._cells.one(column) if largest is None else self._cells.as_number(column, largest + 1)
        return next((value for value in drawn if value not in cells), fallback)

    def _whole_changes(self, table: TableRecipe) -> Iterator[Callable[[], TableRecipe]]:
        rng, rows = self._rng, list(range(table.rows))
        row = rng.choice(rows)
        yield lambda: table.with_rows([*rows, row])
        yield lambda: self._with_near_duplicate(table, row)
        yield lambda: table.with_rows(rows[::-1])
        yield lambda: table.with_rows(rng.sample(rows, len(rows)))
        yield lambda: table.with_rows([item for item in rows if item != row])
        yield lambda: table.with_rows(rows[:1] + rows[2::2])
        yield lambda: table.with_rows([row])
        yield lambda: table.with_rows([])
        if table.kind in ("pandas.DataFrame", "pandas.Series") and not any(item.is_index for item in table.fields):
            # As a filter or a sort leaves them.
            labels = Field(None, "int", tuple(rng.sample(range(len(rows) + 2), len(rows))), LABELS, is_index=True)
            yield lambda: table.having([labels, *table.fields])

    def _with_near_duplicate(self, table: TableRecipe, row: int) -> TableRecipe:
        """With a row that repeats another's keys and moments, and has other numbers."""
        longer = table.with_rows([*range(table.rows), row])
        for at, column in enumerate(longer.fields):
            if column.kind in ("int", "float") and not (column.is_key or column.is_index):
                longer = longer.with_cell(at, table.rows, self._unused(column, column.cells))
        return longer

    def _column_changes(self, table: TableRecipe, at: int, row: int) -> Iterator[Callable[[], TableRecipe]]:
        column, cells = table.fields[at], table.fields[at].cells

        def with_cell(value: Any, where: int = row) -> Callable[[], TableRecipe]:
            return lambda: table.with_cell(at, where, value)

        def with_cells(values: Any) -> Callable[[], TableRecipe]:
            return lambda: table.with_field(at, column.holding(values))

        if table.may_miss(column):
            yield from (with_cell(None, where) for where in dict.fromkeys((row, 0, table.rows - 1)))
            yield with_cells([cells[0], *[None] * (table.rows - 2), cells[-1]][: table.rows])
            yield with_cells([None] * table.rows)
        yield with_cell(self._unused(column, cells))
        yield with_cells([cells[row]] * table.rows)
        yield with_cells([cells[index % 2] if cells[0] != cells[-1] else cells[0] for index in range(table.rows)])
        yield from map(with_cell, self._cells.named_values(column)[: tuning.MOST_NAMED_CELLS])
        if table.kind == "file":  # Marks for a missing value are among these.
            names = {item.name for item in table.fields}
            marks = (text for text in self._constants.closest("text", 12) if text not in names and len(text) < 8)
            yield from map(with_cell, dict.fromkeys(marks) if column.kind != "moment" else ())
        if column.kind in ("int", "float") and not column.is_key:
            yield from (with_cell(self._cells.as_number(column, value)) for value in (0, -2.5))
        if column.kind in ("moment", "date"):
            for _ in range(3):
                yield with_cells(self._cells.series_of_moments(column, table.rows))
            yield with_cells([cell and cell + dt.timedelta(9 * (index >= row)) for index, cell in enumerate(cells)])
        if column.zone and not column.dtype:
            zone = self._rng.choice(tuning.TABLE_ZONES)
            yield lambda: table.with_field(at, replace(column, zone=zone))
