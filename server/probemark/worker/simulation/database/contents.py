"""Reads a database's tables and rows, and tells what has changed between two readings."""

from __future__ import annotations

import re
import sqlite3
from collections import Counter
from typing import Any

from ....protocol.world import CHANGE, ColumnKind, DatabaseTable, Record, TableColumn
from ..core.state import as_text

DECLARED_KINDS: tuple[tuple[str, ColumnKind], ...] = (
    ("BOOL", "bool"), ("INT", "int"), ("TIMESTAMP|DATETIME", "datetime"), ("DATE", "date"),
    ("REAL|FLOA|DOUB|NUM|DEC", "float"), ("BLOB", "bytes"),
)  # fmt: skip
NUMBER_NAME = re.compile(r"(^|_)(id|count|amount|total|size|price|cents|quantity|qty|n)$")

Rows = dict[str, Record]  # By a name such as `tickets[2]`.


def read(connection: sqlite3.Connection, sql: str, *values: Any) -> sqlite3.Cursor:
    """Runs a statement past whatever a project has set on its connection."""
    cursor = sqlite3.Cursor(connection)
    cursor.row_factory = None
    return cursor.execute(sql, values)


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def table_names(connection: sqlite3.Connection) -> list[str]:
    listing = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%' ORDER BY name"
    return [name for (name,) in read(connection, listing)]


def describe_table(connection: sqlite3.Connection, name: str) -> DatabaseTable:
    """A table as its own SQL declares it."""
    links = {row[3]: (row[2], row[4] or "id") for row in read(connection, f"PRAGMA foreign_key_list({quoted(name)})")}
    indexes = [row[1] for row in read(connection, f"PRAGMA index_list({quoted(name)})") if row[2]]
    unique = [[row[2] for row in read(connection, f"PRAGMA index_info({quoted(index)})")] for index in indexes]
    (sql,) = read(connection, "SELECT sql FROM sqlite_master WHERE name = ?", name).fetchone()
    columns = []
    for _, column, declared, not_null, default, is_key in read(connection, f"PRAGMA table_info({quoted(name)})"):
        kinds = (kind for pattern, kind in DECLARED_KINDS if re.search(pattern, declared.upper()))
        kind: ColumnKind = next(kinds, "int" if not declared and NUMBER_NAME.search(column) else "text")
        listed = re.search(rf"\b{re.escape(column)}\W*\s+IN\s*\(([^)]*)\)", sql, re.IGNORECASE)
        choices = re.findall(r"'([^']*)'", listed[1]) if listed else []
        # Most tables that are written by hand leave out `NOT NULL` where they never hold a null.
        is_required, is_unique = default is None, [column] in unique
        columns.append(
            TableColumn(
                column, kind, is_required, not not_null, bool(is_key), is_unique, choices, None, links.get(column)
            )
        )
    return DatabaseTable(name, columns)


def rows_of(connection: sqlite3.Connection, keys_by_table: dict[str, list[str]]) -> Rows:
    """Every row. `keys_by_table` keeps the names of the keys, which are slow to ask for."""
    found: Rows = {}
    for table in table_names(connection):
        cursor, copies = read(connection, f"SELECT * FROM {quoted(table)}"), Counter[str]()
        names = [item[0] for item in cursor.description]
        for row in cursor.fetchall():
            if table not in keys_by_table:
                columns = read(connection, f"PRAGMA table_info({quoted(table)})")
                keys_by_table[table] = [column[1] for column in columns if column[5]]
            record = {name: as_text(repr(value)) for name, value in zip(names, row)}
            key = ", ".join(record.get(name, "") for name in keys_by_table[table] or names)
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
