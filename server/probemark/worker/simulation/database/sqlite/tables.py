"""Reads the tables and the rows of an SQLite database."""

from __future__ import annotations

import re
import sqlite3
from typing import Any

from .....protocol.world import ColumnKind, DatabaseTable, TableColumn
from ..contents import Rows, Values, named_rows, quoted

DECLARED_KINDS: tuple[tuple[str, ColumnKind], ...] = (
    ("BOOL", "bool"), ("INT", "int"), ("TIMESTAMP|DATETIME", "datetime"), ("DATE", "date"),
    ("REAL|FLOA|DOUB|NUM|DEC", "float"), ("BLOB", "bytes"),
)  # fmt: skip
NUMBER_NAME = re.compile(r"(^|_)(id|count|amount|total|size|price|cents|quantity|qty|n)$")


def read(connection: sqlite3.Connection, sql: str, *values: Any) -> sqlite3.Cursor:
    """Runs a statement past whatever a project has set on its connection."""
    cursor = sqlite3.Cursor(connection)
    cursor.row_factory = None
    return cursor.execute(sql, values)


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
        if rows := as_values(read(connection, f"SELECT * FROM {quoted(table)}")):
            if table not in keys_by_table:
                columns = read(connection, f"PRAGMA table_info({quoted(table)})")
                keys_by_table[table] = [column[1] for column in columns if column[5]]
            found |= named_rows(table, keys_by_table[table], rows)
    return found


def as_values(cursor: sqlite3.Cursor) -> list[Values]:
    names = [item[0] for item in cursor.description or ()]
    return [dict(zip(names, row)) for row in cursor.fetchall()]
