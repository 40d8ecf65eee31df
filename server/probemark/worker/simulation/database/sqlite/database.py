"""A scratch database in memory. So a fork has its own, which all its connections share."""

from __future__ import annotations

import contextlib
import datetime as dt
import decimal
import gc
import itertools
import json
import os
import re
import sqlite3
import time
import uuid
import weakref
from collections.abc import Callable
from typing import Any

from .....protocol.world import DatabaseTable
from ..contents import Rows, Values, quoted
from ..scratch import DATABASES, MAIN, ScratchDatabase, note_query
from .tables import as_values, describe_table, read, rows_of, table_names

ADDRESS = "file:probemark-{}?mode=memory&cache=shared"
WRITES = re.compile(r"\s*(INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER|WITH)\b", re.IGNORECASE)
TIME_FUNCTIONS = ("date", "time", "datetime", "julianday", "strftime", "unixepoch")

real_connect = sqlite3.connect
_numbers = itertools.count()


class SqliteDatabase(ScratchDatabase):
    """`keeper` is the connection that keeps it in memory, and through which it is filled and read."""

    def __init__(self, keeper: sqlite3.Connection, address: str = "") -> None:
        self.keeper, self.address = keeper, address
        self.connections: weakref.WeakSet[sqlite3.Connection] = weakref.WeakSet()
        self._template: sqlite3.Connection | None = None
        self._is_main = address == ADDRESS.format(MAIN)
        self._keys: dict[str, list[str]] = {}
        keeper.set_trace_callback(self.note_statement)

    def note_statement(self, statement: str) -> None:
        self.was_written = self.was_written or bool(WRITES.match(statement))
        note_query(statement)

    def table_names(self) -> list[str]:
        try:
            return table_names(self.keeper)
        except sqlite3.OperationalError:  # Another connection is changing the tables.
            return []

    def describe(self, table: str) -> DatabaseTable:
        return describe_table(self.keeper, table)

    def create(self, statement: str) -> None:
        with contextlib.suppress(sqlite3.OperationalError):
            self.keeper.execute(statement)

    def select(self, table: str, key: Values) -> list[Values]:
        # A UUID is stored without its hyphens.
        tests = " AND ".join(f"{quoted(column)} IN (?, ?)" for column in key) or "1"
        values = (item for value in map(_storable, key.values()) for item in (value, str(value).replace("-", "")))
        return as_values(read(self.keeper, f"SELECT * FROM {quoted(table)} WHERE {tests}", *values))

    def insert(self, table: str, values: Values) -> None:
        columns, marks = ", ".join(map(quoted, values)), ", ".join("?" * len(values))
        self._write(f"INSERT INTO {quoted(table)} ({columns}) VALUES ({marks})", *values.values())

    def update(self, table: str, key: Values, values: Values) -> None:
        settings = ", ".join(f"{quoted(column)} = ?" for column in values)
        tests = " AND ".join(f"{quoted(column)} = ?" for column in key)
        self._write(f"UPDATE {quoted(table)} SET {settings} WHERE {tests}", *values.values(), *key.values())

    def snapshot(self) -> Callable[[], Rows]:
        copied = self._copy() if self.was_written or self._template is None else self._template
        return lambda: self._rows_in(copied)

    def uncommitted_rows(self) -> Rows | None:
        return self._rows_in(self.keeper) if any(map(_is_in_transaction, self._all_connections())) else None

    def committed_rows(self) -> Rows:
        self._roll_back()
        return self._rows_in(self.keeper)

    def keep_as_template(self) -> None:
        if self.was_written or self._template is None:
            self._roll_back()
            self._template, self.was_written = self._copy(), False

    def restore(self) -> bool:
        self._roll_back()
        if self._template is None and not self._is_main:
            for connection in self._all_connections():
                with contextlib.suppress(sqlite3.Error):
                    connection.close()
            return False
        if self._template is not None and self.was_written:
            try:
                _back_up(self._template, self.keeper)
            except sqlite3.OperationalError:  # A cursor that was not read to its end is still around.
                gc.collect()
                _back_up(self._template, self.keeper)
        self.was_written = False
        return True

    def _all_connections(self) -> list[sqlite3.Connection]:
        return [*self.connections, self.keeper]

    def _write(self, statement: str, *values: Any) -> None:
        read(self.keeper, statement, *map(_storable, values))
        self.keeper.commit()

    def _rows_in(self, connection: sqlite3.Connection) -> Rows:
        return rows_of(connection, self._keys if self._is_main else {})

    def _copy(self) -> sqlite3.Connection:
        copied = real_connect(":memory:", check_same_thread=False)
        _back_up(self.keeper, copied)
        return copied

    def _roll_back(self) -> None:
        for connection in filter(_is_in_transaction, self._all_connections()):
            with contextlib.suppress(sqlite3.Error):
                connection.rollback()


def sqlite_database(name: str) -> SqliteDatabase:
    """The one with this name, which is made if it is new."""
    if name not in DATABASES:
        # No address is used twice: a cursor that is still around keeps a closed database in memory.
        address = ADDRESS.format(MAIN if name == MAIN else next(_numbers))
        keeper = real_connect(address, uri=True, check_same_thread=False, isolation_level=None)
        prepare(keeper)
        DATABASES[name] = SqliteDatabase(keeper, address)
    found = DATABASES[name]
    assert isinstance(found, SqliteDatabase)
    return found


def prepare(connection: sqlite3.Connection) -> None:
    """Lets readers pass a writer, as on a server, and has SQL take its time and its randomness from the input."""
    sqlite3.Connection.execute(connection, "PRAGMA read_uncommitted = 1")
    for name, form in (("timestamp", "%Y-%m-%d %H:%M:%S"), ("date", "%Y-%m-%d"), ("time", "%H:%M:%S")):
        connection.create_function(f"current_{name}", 0, _clock(form))
    connection.create_function("now", 0, _clock("%Y-%m-%d %H:%M:%S.000000"))
    connection.create_function("gen_random_uuid", 0, lambda: uuid.uuid4().hex)
    connection.create_function("random", 0, lambda: int.from_bytes(os.urandom(7), "big"))
    for name in TIME_FUNCTIONS:
        connection.create_function(name, -1, _at_the_inputs_time(name), deterministic=True)


def _clock(form: str) -> Callable[[], str]:
    return lambda: time.strftime(form, time.gmtime())


def _at_the_inputs_time(name: str) -> Callable[..., Any]:
    def call(*given: Any) -> Any:
        now = _clock("%Y-%m-%d %H:%M:%S")()
        values = [now if item == "now" else item for item in given]
        if len(values) == int(name == "strftime"):
            values.append(now)
        with contextlib.closing(real_connect(":memory:")) as plain:
            return plain.execute(f"SELECT {name}({', '.join('?' * len(values))})", values).fetchone()[0]

    return call


def _back_up(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    def give_up_if_locked(status: int, _left: int, _total: int) -> None:
        if status not in (0, 101):  # Neither OK nor DONE. Python would wait and try again for ever.
            raise sqlite3.OperationalError("the database is locked")

    source.backup(target, progress=give_up_if_locked)


def _is_in_transaction(connection: sqlite3.Connection) -> bool:
    try:
        return connection.in_transaction
    except sqlite3.ProgrammingError:  # It is closed.
        return False


def _storable(value: Any) -> Any:
    if isinstance(value, (dt.date, dt.time, decimal.Decimal)):
        return str(value)
    return json.dumps(value) if isinstance(value, (dict, list)) else value
