"""A driver in the manner of PEP 249, which takes the place of whichever one an engine of SQLAlchemy names.

It never waits for an event loop, so that one session serves an input's setup and its call.
"""

from __future__ import annotations

import functools
from typing import Any

from .database import PostgresDatabase
from .values import read_value, with_values
from .wire import Error as Error
from .wire import Wire

paramstyle = "pyformat"


def Binary(value: Any) -> bytes:
    return bytes(value)


class DriverConnection:
    def __init__(self, database: PostgresDatabase) -> None:
        self.database, self.autocommit = database, False
        self._wire: Wire | None = None
        database.clients.add(self)

    def cursor(self) -> DriverCursor:
        return DriverCursor(self)

    def wire_in_transaction(self) -> Wire:
        name = self.database.name
        self._wire = self._wire or Wire.open(self.database.server, name)
        if not (self.autocommit or self._wire.is_in_transaction):
            self._wire.query("BEGIN")
        return self._wire

    def commit(self) -> None:
        if self._wire and self._wire.is_in_transaction:
            self._wire.query("COMMIT")

    def rollback(self) -> None:
        if self._wire and self._wire.is_in_transaction:
            self._wire.query("ROLLBACK")

    def close(self) -> None:
        if self._wire:
            self._wire.close()
        self._wire = None

    def open_descriptor(self) -> int | None:
        return self._wire.descriptor if self._wire and self._wire.is_in_transaction else None

    reconnect, roll_back = close, rollback  # It connects when it is next used.


class DriverCursor:
    arraysize = 1

    def __init__(self, connection: DriverConnection) -> None:
        self.connection, self.rowcount = connection, -1
        self.description: list[tuple[Any, ...]] | None = None
        self._rows: list[tuple[Any, ...]] = []

    def execute(self, sql: str, values: Any = None) -> None:
        written_out = functools.partial(with_values, sql, values)
        with self.connection.database.running(sql, written_out) as text:
            found = self.connection.wire_in_transaction().query(with_values(text, values))
        self.description = [(name, kind, None, None, None, None, None) for name, kind in found.columns] or None
        kinds = [kind for _, kind in found.columns]
        self._rows, self.rowcount = [tuple(map(read_value, row, kinds)) for row in found.rows], found.count

    def executemany(self, sql: str, many: Any) -> None:
        total = 0
        for values in many:
            self.execute(sql, values)
            total += self.rowcount
        self.rowcount = total

    def fetchmany(self, size: int = 1) -> list[tuple[Any, ...]]:
        taken, self._rows = self._rows[:size], self._rows[size:]
        return taken

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(iter(self.fetchmany()), None)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return self.fetchmany(len(self._rows))

    def close(self) -> None:
        self._rows = []
