"""Says how two tables differ as a person would: `loses the row with sensor='b' (2 rows, now 1)`."""

from collections.abc import Iterator
from dataclasses import dataclass

from probemark import api
from probemark.phrases import clip, plural, side_by_side
from probemark.protocol.tables import TableContent, paired_tables
from probemark.report.tables.matching import Match, match_of, title_of
from probemark.report.tables.shown import ShownTable, cell_text, compared_tables, given_tables

MOST_NAMED_COLUMNS = 3


@dataclass(frozen=True)
class TableStory:
    old: str
    new: str
    story: str
    shown: tuple[ShownTable, ...]


def table_story(difference: api.Difference) -> TableStory | None:
    """None unless a table is among what differs."""
    found = next((item for item in _pairs(difference) if item[1] != item[2]), None)
    if found is None:
        return None
    place, old, new = found
    match = match_of(old, new)
    story = next(_changes(old, new, match), "gives other values in rows that are too many to show")
    shown = compared_tables(old, new, match, (f"{word} {place}".strip() for word in ("was", "now")))
    was, now = [
        api.pins.shown_table(table, with_dtypes=not match.cells and old.rows == new.rows) for table in (old, new)
    ]
    return TableStory(
        was, now, f"changes {place}: it {story}" if place else story, (*given_tables(difference.old), *shown)
    )


def _pairs(difference: api.Difference) -> Iterator[tuple[str, TableContent, TableContent]]:
    """The tables of both runs, each with the name of its variable or file, or its place in the result."""
    old, new = difference.old.behavior, difference.new.behavior
    if difference.aspect == "effects":
        for name in (name for name in old.written if name in new.written):
            yield from paired_tables(old.written[name], new.written[name], name)
    elif difference.aspect == "globals":
        name = difference.variable
        yield from paired_tables(old.globals.get(name), new.globals.get(name), name)
    elif difference.aspect in ("value", "state", "arguments"):
        for place, *tables in paired_tables(old.value, new.value, difference.variable):
            is_key = place.startswith("['") and place.count("[") == 1 and place.endswith("']")
            yield (
                place[2:-2] if is_key else f"result{place}" if place[:1] in ("[", ".") else place,
                tables[0],
                tables[1],
            )


def _changes(old: TableContent, new: TableContent, match: Match) -> Iterator[str]:
    """Each way in which the tables differ, the most telling first."""
    if old.kind != new.kind:
        yield f"gave a {old.kind}, now a {new.kind}"
    if old.traits != new.traits and "shape" in old.traits + new.traits:
        yield _traits_story(old, new)
    yield from _of_columns(old, new, match, are_indexes=False)
    yield from _of_rows(old, new, match)
    values = [item for item in match.cells if not old.columns[item[1][0]].is_index]
    retyped = [(old.columns[ours], new.columns[theirs]) for ours, theirs in match.columns]
    retyped = [(ours, theirs) for ours, theirs in retyped if ours.dtype != theirs.dtype]
    if values and not (retyped and _are_equal_numbers(old, new, match)):
        yield _cell_story(old, new, *values[0])
    for ours, theirs in retyped:
        yield f"gave {title_of(ours)} as {clip(ours.dtype)}, now as {clip(theirs.dtype)}"
    if moved := next((pair for pair in match.rows if pair[0] != pair[1]), None):
        yield f"orders its rows differently: {_row_text(old, moved[0])} was number {moved[0] + 1}, now {moved[1] + 1}"
    yield from _of_columns(old, new, match, are_indexes=True)
    if match.cells:
        yield _cell_story(old, new, *match.cells[0])
    if any(ours != theirs for ours, theirs in match.columns):
        was, now = side_by_side(*(", ".join(map(title_of, table.columns)) for table in (old, new)))
        yield f"had its columns in the order {was}, now {now}"
    if old.traits != new.traits:
        yield _traits_story(old, new)


def _of_columns(old: TableContent, new: TableContent, match: Match, are_indexes: bool) -> Iterator[str]:
    lost, gained = (
        [item for at, item in enumerate(table.columns) if at not in paired and item.is_index == are_indexes]
        for table, paired in (
            (old, {ours for ours, _ in match.columns}),
            (new, {theirs for _, theirs in match.columns}),
        )
    )
    if are_indexes and (lost or gained):
        labels = (
            " and ".join(f"{title_of(item)} [{clip(', '.join(map(cell_text, item.cells)), 40)}]" for item in side)
            or "an index that counts from 0"
            for side in (lost, gained)
        )
        yield "had {}, now {}".format(*labels)
    elif len(lost) == len(gained) == 1 and lost[0].cells == gained[0].cells:
        yield f"renames {title_of(lost[0])} to {title_of(gained[0])}"
    elif lost or gained:
        parts = (
            f"{verb} the column{'s' if len(side) > 1 else ''} {clip(', '.join(map(title_of, side)))}"
            for verb, side in (("loses", lost), ("gains", gained))
            if side
        )
        yield " and ".join(parts)


def _of_rows(old: TableContent, new: TableContent, match: Match) -> Iterator[str]:
    if old.rows != new.rows:
        side, verb, table = (0, "loses", old) if old.rows > new.rows else (1, "gains", new)
        paired = {pair[side] for pair in match.rows}
        alone = [at for at in range(len(table.shown_rows)) if at not in paired]
        what = _row_text(table, alone[0]) if alone else "rows"
        if alone and table.shown_rows.count(table.shown_rows[alone[0]]) > 1:
            what = f"a repeat of {what}"
        more = f" and {len(alone) - 1} more" if len(alone) > 1 else ""
        yield f"{verb} {what}{more} ({plural(old.rows, 'row')}, now {new.rows:,})"


def _cell_story(old: TableContent, new: TableContent, rows: tuple[int, int], columns: tuple[int, int]) -> str:
    ours, theirs = old.columns[columns[0]], new.columns[columns[1]]
    was, now = side_by_side(cell_text(ours.cells[rows[0]]), cell_text(theirs.cells[rows[1]]))
    if old.kind == "numpy.ndarray" and ours.name.isdecimal():
        return f"gave {was} at [{rows[0]}, {ours.name}], now {now}"
    name = "" if ours.name == "None" and not ours.is_index else f"{title_of(ours)}="
    where = f" in {_row_text(old, rows[0], columns[0])}" if len(old.columns) > 1 else f" at position {rows[0]}"
    return f"gave {name}{was}{where if old.rows > 1 or len(old.columns) > 1 else ''}, now {now}"


def _row_text(table: TableContent, row: int, without: int | None = None) -> str:
    """Names a row by the fewest of its cells that tell it from the others. Texts name it best."""
    usable = [
        item
        for at, item in enumerate(table.columns)
        if at != without and not (item.is_index and item.name == "None" and item.cells[row].isdecimal())
    ]
    alike, named = set(range(len(table.shown_rows))), list[str]()
    while usable and len(named) < MOST_NAMED_COLUMNS:
        left = {item: {at for at in alike if item.cells[at] == item.cells[row]} for item in usable}
        best = min(usable, key=lambda item: (len(left[item]), item.cells[row][:1] != "'"))
        if named and left[best] == alike:
            break
        alike, usable = left[best], [item for item in usable if item is not best]
        named.append(f"{title_of(best)}={clip(cell_text(best.cells[row]), 40)}")
    is_plain = named and (len(alike) == 1 or without is None)
    return f"the row with {', '.join(named)}" if is_plain else f"row {row + 1}"


def _are_equal_numbers(old: TableContent, new: TableContent, match: Match) -> bool:
    """Whether all cells that differ only do so as `1` does from `1.0`."""
    pairs = ((old.columns[at[0]].cells[row[0]], new.columns[at[1]].cells[row[1]]) for row, at in match.cells)
    return all(ours.removesuffix(".0") == theirs.removesuffix(".0") for ours, theirs in pairs)


def _traits_story(old: TableContent, new: TableContent) -> str:
    if "shape" in old.traits + new.traits:
        was, now = (table.traits.removeprefix("the shape is ") or f"({table.rows},)" for table in (old, new))
        return f"had the shape {was}, now {now}"
    return f"was such that {old.traits}, now {new.traits or 'not'}" if old.traits else f"is now such that {new.traits}"
