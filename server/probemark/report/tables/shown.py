"""Small tables for people: the input's, and the rows of two results that differ."""

import dataclasses
import re
from collections.abc import Iterable, Set
from dataclasses import dataclass

from probemark import api
from probemark.inputs.recipes.render import Input
from probemark.phrases import clip, plural
from probemark.protocol.observation import Observation
from probemark.protocol.tables import DATE, TableContent, table_in
from probemark.report.tables.matching import Match, title_of

MOST_ROWS, MOST_COLUMNS, MOST_INPUTS, LONGEST_CELL = 8, 8, 4, 32
MAKES_TABLE = re.compile(r"\w+ = (pandas|polars|numpy)\w*\..*|Path\w*\(.*\)\.(write_text|mkdir)\(.*")
MOMENT = re.compile(r"'(\d{4}-\d\d-\d\d)(?: 00:00:00|( \d\d:\d\d)(?::00|(:\d\d[.\d]*)))?([-+]\d\d:\d\d)?'")
HEADER = -1  # In place of a row's position.

Cell = tuple[int, int]  # A row and a column.


@dataclass(frozen=True)
class ShownTable:
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    marked: frozenset[Cell] = frozenset()


def given_tables(seen: Observation) -> tuple[ShownTable, ...]:
    return tuple(_laid_out(name, table, set()) for name, table in _given(seen))


def brief_inputs(seen: Observation) -> str:
    """The tables of an input in one line."""
    return ", ".join(f"{name} = {clip(api.pins.shown_table(table))}" for name, table in _given(seen))


def call_text(given: Input) -> str:
    """An input without the lines that make its tables."""
    setup = "\n".join(line for line in given.setup.split("\n") if not MAKES_TABLE.fullmatch(line))
    return dataclasses.replace(given, setup=setup).summary


def compared_tables(old: TableContent, new: TableContent, match: Match, titles: Iterable[str]) -> Iterable[ShownTable]:
    """Both tables, in which each cell is marked that the other lacks, or has otherwise or elsewhere."""
    is_reordered = [ours for ours, _ in sorted(match.rows, key=lambda pair: pair[1])] != [
        ours for ours, _ in match.rows
    ]
    retyped = [pair for pair in match.columns if old.columns[pair[0]].dtype != new.columns[pair[1]].dtype]
    for side, (title, table) in enumerate(zip(titles, (old, new), strict=True)):
        rows, columns = range(len(table.shown_rows)), range(len(table.columns))
        paired_rows = {pair[side] for pair in match.rows if not is_reordered or pair[0] == pair[1]}
        paired_columns = {pair[side] for pair in match.columns}
        marked = {(row[side], column[side]) for row, column in match.cells}
        marked |= {(row, column) for row in rows if row not in paired_rows for column in columns}
        marked |= {(row, column) for column in columns if column not in paired_columns for row in (HEADER, *rows)}
        typed = {pair[side] for pair in retyped} if old.rows and new.rows else set()
        yield _laid_out(title, table, marked | {(HEADER, column) for column in typed}, typed)


def aligned(table: ShownTable) -> list[list[tuple[str, bool]]]:
    """The header and the rows, as cells of equal width, each with whether it is marked. A star shows that too."""
    texts = [
        [f"{text} *" if (row, at) in table.marked else text for at, text in enumerate(cells)]
        for row, cells in enumerate((table.columns, *table.rows), HEADER)
    ]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return [
        [(text.ljust(widths[at]), (row, at) in table.marked) for at, text in enumerate(cells)]
        for row, cells in enumerate(texts, HEADER)
    ]


def cell_text(text: str) -> str:
    """A moment loses its quotes, and the zeros at its end."""
    if day := DATE.fullmatch(text):
        return f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}"
    moment = MOMENT.fullmatch(text)
    return "".join(filter(None, moment.groups())) if moment and (moment[2] or not moment[4]) else text


def _given(seen: Observation) -> list[tuple[str, TableContent]]:
    return [(name, table) for name, view in seen.given_tables.items() if (table := table_in(view))][:MOST_INPUTS]


def _laid_out(title: str, table: TableContent, marked: Set[Cell], typed: Set[int] = frozenset()) -> ShownTable:
    """A few rows and columns, the marked ones before all. The `typed` columns say their dtypes."""
    whole = table.shown_rows
    rows = _few(len(whole), {row for row, _ in marked}, MOST_ROWS)
    columns = _few(len(table.columns), {column for _, column in marked}, MOST_COLUMNS)
    names = (title_of(table.columns[at]) + (f" ({table.columns[at].dtype})" if at in typed else "") for at in columns)
    parts = [] if table.rows else ["no rows"]
    if len(rows) < table.rows:
        parts.append(f"{len(rows)} of {plural(table.rows, 'row')}")
    if len(columns) < len(table.columns):
        parts.append(f"{len(columns)} of {len(table.columns)} columns")
    places = {HEADER: HEADER} | {row: at for at, row in enumerate(rows)}
    return ShownTable(
        f"{title} ({', '.join(parts)})" if parts else title,
        tuple(clip(name, LONGEST_CELL) for name in names),
        tuple(tuple(clip(cell_text(whole[row][at]), LONGEST_CELL) for at in columns) for row in rows),
        frozenset((places[row], columns.index(at)) for row, at in marked if row in places and at in columns),
    )


def _few(count: int, wanted: Set[int], most: int) -> list[int]:
    """The first position is always among them, since it often names the rest."""
    return sorted(sorted(range(count), key=lambda at: at not in wanted and at > 0)[:most])
