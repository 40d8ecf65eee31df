"""The rows of a database by name, and what has changed between two readings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ....protocol.world import CHANGE, Record
from ..core.state import as_text

Rows = dict[str, Record]  # By a name such as `tickets[2]`.
Values = dict[str, Any]  # By column.


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def named_rows(table: str, keys: list[str], rows: Iterable[Values]) -> Rows:
    """Each under its key. In a table without one, under all of its values."""
    found, copies = {}, Counter[str]()
    for row in rows:
        record = {name: as_text(repr(value)) for name, value in row.items()}
        key = ", ".join(record.get(name, "") for name in keys or record)
        copies[key] += 1
        found[f"{table}[{key}]" if copies[key] == 1 else f"{table}[{key} #{copies[key]}]"] = record
    return found


def changes(before: Rows, after: Rows) -> tuple[Rows, Rows]:
    """What was added, changed or deleted, and the values that the changed rows had."""
    found: Rows = {name: {CHANGE: "deleted"} for name in before if name not in after}
    replaced: Rows = {}
    for name, record in after.items():
        if name not in before:
            found[name] = {CHANGE: "added", **record}
        elif record != before[name]:
            altered = [
                column for column in {**before[name], **record} if record.get(column) != before[name].get(column)
            ]
            found[name] = {CHANGE: "changed", **{column: record.get(column, "None") for column in altered}}
            replaced[name] = {column: before[name].get(column, "None") for column in altered}
    return dict(sorted(found.items())), replaced
