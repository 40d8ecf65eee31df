"""Reads the tables of a PostgreSQL database, and writes the statements that read and put back all of their rows."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from .....protocol.world import ColumnKind, DatabaseTable, TableColumn
from ..contents import Rows, named_rows, quoted
from .values import literal
from .wire import Wire

DECLARED_KINDS: tuple[tuple[str, ColumnKind], ...] = (
    (r"int\w*\[\]", "ints"), (r"\[\]", "texts"), ("^bool", "bool"), ("^interval", "duration"),
    ("^(small|big)?int", "int"), ("^timestamp", "datetime"), ("^date", "date"), ("^time", "time"),
    ("^numeric", "decimal"), ("^real|^double", "float"), ("^uuid", "uuid"), ("^json", "json"), ("^bytea", "bytes"),
)  # fmt: skip
COLUMNS = """
SELECT c.relname, c.oid::regclass, a.attname, format_type(a.atttypid, a.atttypmod), a.attnotnull,
    a.atthasdef OR a.attidentity <> '', a.attgenerated <> '',
    pg_get_serial_sequence(c.oid::regclass::text, a.attname),
    (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = a.atttypid),
    (SELECT json_agg(pg_get_constraintdef(k.oid)) FROM pg_constraint k
        WHERE k.conrelid = c.oid AND (k.conkey = ARRAY[a.attnum] OR k.contype = 'p' AND a.attnum = ANY (k.conkey)))
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence <> 't'
    AND a.attnum > 0 AND NOT a.attisdropped
ORDER BY c.relname, a.attnum
"""  # The server's own objects have numbers below 16384.
REFERENCE = re.compile(r'FOREIGN KEY .* REFERENCES (?:\w+\.)?"?(\w+)"?\("?(\w+)')

Contents = dict[str, str]  # By table: its rows as JSON. An empty table is left out.


@dataclass
class StoredTable:
    table: DatabaseTable
    path: str  # As SQL names it.
    sequences: dict[str, str] = field(default_factory=dict)  # By column.

    def counting_on(self) -> list[str]:
        """Expressions that have each of its sequences go on after the highest value that it holds."""
        return [
            f"setval({literal(sequence)}, (SELECT GREATEST(max({quoted(column)}) + 1, 1) FROM {self.path}), false)"
            for column, sequence in self.sequences.items()
        ]

    def refilling(self, rows: str) -> str:
        """Statements that leave it with exactly these rows, which are JSON."""
        columns = ", ".join(quoted(column.name) for column in self.table.columns)
        source = f"SELECT {columns} FROM json_populate_recordset(NULL::{self.path}, {literal(rows)})"
        return f"DELETE FROM {self.path}; INSERT INTO {self.path} ({columns}) OVERRIDING SYSTEM VALUE {source}"


def read_tables(wire: Wire) -> dict[str, StoredTable]:
    found: dict[str, StoredTable] = {}
    for name, path, column, declared, not_null, has_default, is_generated, sequence, labels, rules in wire.rows(
        COLUMNS
    ):
        stored = found.setdefault(name, StoredTable(DatabaseTable(name, []), path))
        if sequence:
            stored.sequences[column] = sequence
        if is_generated != "t":
            described = _column(column, declared, json.loads(labels or "[]"), json.loads(rules or "[]"))
            # Most tables that are written by hand leave out `NOT NULL` where they never hold a null.
            described.is_required, described.is_nullable = has_default != "t", not_null != "t"
            stored.table.columns.append(described)
    return found


def contents_query(tables: dict[str, StoredTable]) -> str:
    parts = (f"SELECT {literal(name)}, json_agg(_row) FROM {item.path} _row" for name, item in tables.items())
    return " UNION ALL ".join(parts) or "SELECT '', NULL"


def rows_in(contents: Contents, tables: dict[str, StoredTable]) -> Rows:
    found: Rows = {}
    for name, text in contents.items():
        keys = [column.name for column in tables[name].table.keys]
        found |= named_rows(name, keys, json.JSONDecoder(parse_float=_Number).raw_decode(text)[0])
    return found


class _Number(str):
    """With all of its digits."""

    __repr__ = str.__str__


def _column(name: str, declared: str, labels: list[str], rules: list[str]) -> TableColumn:
    """`rules` are the definitions of its constraints."""
    link, longest = next(filter(None, map(REFERENCE.match, rules)), None), re.fullmatch(r"char.*\((\d+)\)", declared)
    listed = (re.findall(r"'([^']*)'", rule) for rule in rules if rule.startswith("CHECK") and "= ANY" in rule)
    return TableColumn(
        name,
        next((kind for pattern, kind in DECLARED_KINDS if re.search(pattern, declared)), "text"),
        is_key=any(rule.startswith("PRIMARY KEY") for rule in rules),
        is_unique=any(rule.startswith("UNIQUE") for rule in rules),
        choices=labels or next(listed, []),
        longest=int(longest[1]) if longest else None,
        references=(link[1], link[2]) if link else None,
    )
