"""The main scratch database, where it is PostgreSQL."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import socket
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Protocol

from ..... import system
from .....protocol.world import DatabaseTable, PostgresServer
from ..contents import Rows, Values, quoted
from ..scratch import DATABASES, MAIN, ScratchDatabase, before_statement, note_missing_table, note_query
from .copies import DatabaseCopy
from .tables import Contents, StoredTable, contents_query, read_tables, rows_in
from .values import literal, read_value
from .wire import Error, Wire

CHANGES_TABLES = re.compile(r"(?:^|;)\s*(CREATE (?:UNLOGGED )?TABLE|CREATE(?! INDEX)|ALTER|DROP|DO)\b", re.IGNORECASE)
# No function can take the place of these words.
CLOCK_WORDS = re.compile(
    r"""'[^']*'|"[^"]*"|\b(CURRENT_TIMESTAMP|CURRENT_DATE|LOCALTIMESTAMP)\b(?:\(\d*\))?""", re.IGNORECASE
)
CLOCK_CALLS = {"CURRENT_TIMESTAMP": "now()", "CURRENT_DATE": "date(now())", "LOCALTIMESTAMP": "timezone('UTC', now())"}
SEQUENCES = "SELECT schemaname || '.' || quote_ident(sequencename), last_value, start_value FROM pg_sequences"


class ProjectConnection(Protocol):
    """A connection of the project's, in the terms that all drivers share."""

    def reconnect(self) -> None:
        """Goes on with the present copy, unless the project has closed it."""

    def open_descriptor(self) -> int | None:
        """Its socket, if it is in a transaction."""

    def roll_back(self) -> None: ...


class PostgresDatabase(ScratchDatabase):
    """A process makes its own copy of the template when it first needs one."""

    def __init__(self, server: PostgresServer) -> None:
        self.server = server
        self.clients: weakref.WeakSet[ProjectConnection] = weakref.WeakSet()
        self._template: DatabaseCopy | None = None
        self._copy: DatabaseCopy | None = None
        self._wire: Wire | None = None
        self._known_tables: dict[str, StoredTable] | None = None
        self._first_tables: dict[str, StoredTable] = {}  # As the template has them, like the next two.
        self._first_contents: Contents = {}
        self._first_sequences = ""
        self._is_altered = False  # In more than its rows and new tables.
        self._clock = 0
        system.before_each_fork(self.keep_as_template)

    @property
    def name(self) -> str:
        """That of this process's copy."""
        self.keeper()
        assert self._copy is not None
        return self._copy.name

    def keeper(self) -> Wire:
        """The connection through which the present copy is filled and read."""
        if self._wire is None:
            self._copy = DatabaseCopy(self.server, self._template)
            self._wire, self._is_altered, self._clock = Wire.open(self.server, self._copy.name), False, 0
            self._first_tables, self._first_contents = self._tables(), self._contents(self._wire)
            self._first_sequences = ", ".join(
                f"setval({literal(name)}, {last or start}, {bool(last)})"
                for name, last, start in self._wire.rows(SEQUENCES)
                if name != "probemark.clock"
            )
            for client in list(self.clients):
                client.reconnect()
        return self._wire

    @contextlib.contextmanager
    def running(self, sql: str, written_out: Callable[[], str]) -> Iterator[str]:
        """Surrounds each statement of the project's, and gives the text to run. `written_out` has its values in it."""
        self._set_clock()
        if not any(client.open_descriptor() for client in self.clients):
            for listener in before_statement:
                listener(self)
        self.was_written = True  # A function that a query calls may write.
        whole = sql
        with contextlib.suppress(LookupError, TypeError, StopIteration):  # The driver will say what is wrong.
            whole = written_out()
        note_query(whole)
        try:
            yield _with_our_clock(sql)
        except Exception as error:
            if missing := re.match(r'relation "(?:\w+\.)?(\w+)" does not exist', str(error)):
                note_missing_table(missing[1], whole, needs_types=True)
            raise
        finally:
            self._note_changed_tables(sql)

    def table_names(self) -> list[str]:
        return list(self._tables())

    def describe(self, table: str) -> DatabaseTable:
        return self._tables()[table].table

    def create(self, statement: str) -> None:
        with contextlib.suppress(Error):
            self._write(_with_our_clock(statement))
        self._note_changed_tables(statement)

    def select(self, table: str, key: Values) -> list[Values]:
        found = self.keeper().query(f"SELECT * FROM {self._tables()[table].path} WHERE {self._tests(table, key)}")
        return [{name: read_value(text, kind) for (name, kind), text in zip(found.columns, row)} for row in found.rows]

    def insert(self, table: str, values: Values) -> None:
        columns, literals = ", ".join(map(quoted, values)), ", ".join(self._literals(table, values))
        self._write(f"INSERT INTO {self._tables()[table].path} ({columns}) OVERRIDING SYSTEM VALUE VALUES ({literals})")

    def update(self, table: str, key: Values, values: Values) -> None:
        settings = ", ".join(map("{} = {}".format, map(quoted, values), self._literals(table, values)))
        self._write(f"UPDATE {self._tables()[table].path} SET {settings} WHERE {self._tests(table, key)}")

    def note_own_key(self, table: str) -> None:
        if expressions := self._tables()[table].counting_on():
            self._write(f"SELECT {', '.join(expressions)}")

    def snapshot(self) -> Callable[[], Rows]:
        if not self.was_written:  # It is as its template, which is read only if the call uses the database.
            return lambda: rows_in(self._first_contents, self._first_tables)
        return functools.partial(rows_in, self._contents(self.keeper()), self._tables())

    def uncommitted_rows(self) -> Rows | None:
        for descriptor in filter(None, (client.open_descriptor() for client in self.clients)):
            # Between its own queries, a driver does not notice one more on its socket.
            with socket.socket(fileno=os.dup(descriptor)) as borrowed, contextlib.suppress(Error):
                was_blocking = os.get_blocking(descriptor)
                borrowed.setblocking(True)
                try:
                    rows = Wire(borrowed).rows(contents_query(self._tables()))
                finally:
                    os.set_blocking(descriptor, was_blocking)
                return rows_in({name: text for name, text in rows if text}, self._tables())
        return None

    def committed_rows(self) -> Rows:
        self._roll_back()
        return rows_in(self._contents(self.keeper()), self._tables())

    def keep_as_template(self) -> None:
        if self._wire is not None:
            template = self._copy
            self._give_up_copy()
            self._template = template

    def restore(self) -> bool:
        if self._wire is None or not self.was_written:
            return True
        self._roll_back()
        if not self._first_tables:
            self._wire.query(f"DROP SCHEMA public CASCADE; CREATE SCHEMA public; SELECT {self._first_sequences}")
            self._known_tables, self.was_written = None, False
            return True
        if self._is_altered:
            self._give_up_copy()
            self._known_tables = None
            return True
        first, contents = self._first_contents, self._contents(self._wire)
        new = [item.path for name, item in self._tables().items() if name not in self._first_tables]
        statements = [f"DROP TABLE {', '.join(new)} CASCADE"] if new else []
        statements += (
            item.refilling(first.get(name, "[]"))
            for name, item in self._first_tables.items()
            if contents.get(name) != first.get(name)
        )
        self._wire.query("; ".join([f"SELECT probemark.without_triggers(), {self._first_sequences}", *statements]))
        if new:
            self._known_tables = None
        self.was_written = False
        return True

    def _give_up_copy(self) -> None:
        assert self._wire is not None and self._copy is not None
        self._roll_back()
        self._wire.close()
        self._copy.end_connections()
        self._copy, self._wire, self.was_written = None, None, False

    def _tables(self) -> dict[str, StoredTable]:
        if self._known_tables is None:
            wire = self.keeper()
            self._known_tables = self._known_tables or read_tables(wire)
        return self._known_tables

    def _contents(self, wire: Wire) -> Contents:
        return {name: text for name, text in wire.rows(contents_query(self._tables())) if text}

    def _note_changed_tables(self, sql: str) -> None:
        for word in CHANGES_TABLES.findall(sql):
            self._known_tables, self._is_altered = None, self._is_altered or not word.upper().endswith("TABLE")

    def _roll_back(self) -> None:
        for client in list(self.clients):
            if client.open_descriptor():
                client.roll_back()
                self._known_tables = None if self._known_tables is not self._first_tables else self._known_tables

    def _write(self, statement: str) -> None:
        self._set_clock()
        self.was_written = True
        self.keeper().query(statement)

    def _set_clock(self) -> None:
        keeper, now = self.keeper(), int(time.time() * 1000)
        if now != self._clock:
            keeper.query(f"SELECT setval('probemark.clock', {now})")
            self._clock = now

    def _literals(self, table: str, values: Values) -> Iterator[str]:
        for name, value in values.items():
            column = self.describe(table).column(name)
            is_document = column is not None and column.kind == "json" and isinstance(value, list)
            yield f"to_jsonb({literal(value)}::text[])" if is_document else literal(value)

    def _tests(self, table: str, key: Values) -> str:
        return " AND ".join(map("{} = {}".format, map(quoted, key), self._literals(table, key))) or "true"


def postgres_database() -> PostgresDatabase | None:
    """The main database, if it is one."""
    found = DATABASES.get(MAIN)
    return found if isinstance(found, PostgresDatabase) else None


def _with_our_clock(sql: str) -> str:
    return CLOCK_WORDS.sub(lambda found: CLOCK_CALLS[found[1].upper()] if found[1] else found[0], sql)
