"""Works out which rows and columns of two tables stand for each other."""

from collections import Counter
from dataclasses import dataclass

from probemark.protocol.tables import ContentColumn, TableContent, are_close

PRINTED_TOLERANCE = 1e-9  # A cell that differs by less is marked only if no other differs.


@dataclass(frozen=True)
class Match:
    """Rows and columns are given by their positions in the old table and in the new one."""

    columns: list[tuple[int, int]]
    rows: list[tuple[int, int]]
    cells: list[tuple[tuple[int, int], tuple[int, int]]]  # The paired rows and columns at which the tables differ.


def match_of(old: TableContent, new: TableContent) -> Match:
    theirs = _by_name(new)
    columns = [(at, theirs[name]) for name, at in _by_name(old).items() if name in theirs]
    data = [pair for pair in columns if old.columns[pair[0]].name != "None" or not old.columns[pair[0]].is_index]
    ours = [tuple(row[at] for at, _ in data) for row in old.shown_rows]
    others = [tuple(row[at] for _, at in data) for row in new.shown_rows]
    rows = _paired_rows(ours, others)
    cells = [
        (row, column)
        for row in rows
        for column in columns
        if old.columns[column[0]].cells[row[0]] != new.columns[column[1]].cells[row[1]]
    ]
    clear = [
        (row, column)
        for row, column in cells
        if not are_close(old.columns[column[0]].cells[row[0]], new.columns[column[1]].cells[row[1]], PRINTED_TOLERANCE)
    ]
    return Match(columns, rows, clear or cells)


def title_of(column: ContentColumn) -> str:
    """A column's name without its quotes."""
    if column.name == "None":
        return "index" if column.is_index else "value"
    return column.name[1:-1] if column.name[:1] in ("'", '"') else column.name


def _by_name(table: TableContent) -> dict[tuple[str, bool, int], int]:
    seen, found = Counter[str](), {}
    for at, column in enumerate(table.columns):
        seen[column.name] += 1
        found[column.name, column.is_index, seen[column.name]] = at
    return found


def _paired_rows(old: list[tuple[str, ...]], new: list[tuple[str, ...]]) -> list[tuple[int, int]]:
    """Equal rows first. As many others on both sides are paired in order, and otherwise those that are most alike."""
    if len(old) == len(new) and sorted(old) != sorted(new) and len(old[0]) < 2:
        return [(at, at) for at in range(len(old))]
    free: dict[tuple[str, ...], list[int]] = {}
    for at, row in enumerate(new):
        free.setdefault(row, []).append(at)
    pairs = {at: at for at, row in enumerate(old) if new[at : at + 1] == [row]}
    for at in pairs:
        free[old[at]].remove(at)
    pairs |= {at: free[row].pop(0) for at, row in enumerate(old) if at not in pairs and free.get(row)}
    ours, theirs = (
        [at for at in range(len(old)) if at not in pairs],
        sorted(at for left in free.values() for at in left),
    )
    if len(ours) == len(theirs):
        return sorted((pairs | dict(zip(ours, theirs, strict=True))).items())
    for at in ours[:50]:
        alike = {other: sum(map(str.__eq__, old[at], new[other])) for other in theirs[:50]}
        if alike and alike[best := max(alike, key=alike.__getitem__)] * 2 >= len(old[at]):
            pairs[at] = best
            theirs.remove(best)
    return sorted(pairs.items())
