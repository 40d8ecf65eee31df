"""The scratch databases. Each is SQLite in memory, so a fork has its own, which all its connections share."""

from __future__ import annotations

import contextlib
import gc
import os
import re
import sqlite3
import time
import uuid
import weakref
from collections.abc import Callable
from typing import Any

from ..core.patching import wrap
from ..core.state import STATE

MAIN = "main"  # The one that models use.
ADDRESS = "file:probemark-{}?mode=memory&cache=shared"
READS = re.compile(r"\s*\(?\s*(SELECT|WITH|UPDATE|DELETE|INSERT.*\bSELECT)\b", re.IGNORECASE | re.DOTALL)
WRITES = re.compile(r"\s*(INSERT|UPDATE|DELETE|REPLACE|CREATE|DROP|ALTER|WITH)\b", re.IGNORECASE)
MOST_QUERIES, LONGEST_QUERY = 40, 8000
TIME_FUNCTIONS = ("date", "time", "datetime", "julianday", "strftime", "unixepoch")

real_connect = sqlite3.connect


class ScratchDatabase:
    """`keeper` is the connection that keeps it in memory, and through which it is filled and read."""

    def __init__(self, keeper: sqlite3.Connection, address: str = "") -> None:
        self.keeper, self.address = keeper, address
        self.connections: weakref.WeakSet[sqlite3.Connection] = weakref.WeakSet()
        self.template: sqlite3.Connection | None = None  # What every input starts from. Without it, it lasts for one.
        self.was_written = False
        keeper.set_trace_callback(self.note_statement)

    def copy(self) -> sqlite3.Connection:
        copied = real_connect(":memory:", check_same_thread=False)
        _back_up(self.keeper, copied)
        return copied

    def present(self) -> sqlite3.Connection:
        """A database that holds what this one does now, and goes on doing so."""
        return self.copy() if self.was_written or self.template is None else self.template

    def keep_as_template(self) -> None:
        self.roll_back()
        self.template, self.was_written = self.copy(), False

    def roll_back(self) -> None:
        """Ends what is not committed, as the end of the process would."""
        for connection in (*self.connections, self.keeper):
            with contextlib.suppress(sqlite3.Error):
                if connection.in_transaction:
                    connection.rollback()

    def restore(self) -> None:
        self.roll_back()
        if self.template is not None and self.was_written:
            try:
                _back_up(self.template, self.keeper)
            except sqlite3.OperationalError:  # A cursor that was not read to its end is still around.
                gc.collect()
                _back_up(self.template, self.keeper)
        self.was_written = False

    def note_statement(self, statement: str) -> None:
        self.was_written = self.was_written or bool(WRITES.match(statement))
        queries = STATE.trace.queries
        is_wanted = STATE.is_in_call and len(queries) < MOST_QUERIES and len(statement) < LONGEST_QUERY
        if is_wanted and READS.match(statement) and statement not in queries:
            queries.append(statement)


DATABASES: dict[str, ScratchDatabase] = {}  # By the path that code knows it under.
before_statement: list[Callable[[ScratchDatabase], None]] = []  # Called for code that writes its own SQL.


def install() -> None:
    wrap(sqlite3, "connect", _connect)
    vars(sqlite3.dbapi2)["connect"] = sqlite3.connect
    STATE.resets.append(_reset)


def database(name: str) -> ScratchDatabase:
    if name not in DATABASES:
        address = ADDRESS.format(MAIN if name == MAIN else f"{len(DATABASES)}-{uuid.uuid5(uuid.NAMESPACE_URL, name)}")
        keeper = real_connect(address, uri=True, check_same_thread=False, isolation_level=None)
        _prepare(keeper)
        DATABASES[name] = ScratchDatabase(keeper, address)
    return DATABASES[name]


def adopt(name: str, connection: sqlite3.Connection) -> None:
    """Counts a connection that the project opened on import, if it is to a database in memory."""
    with contextlib.suppress(sqlite3.Error):
        is_known = isinstance(connection, _Connection) or any(item.keeper is connection for item in DATABASES.values())
        if not is_known and not tuple(connection.execute("PRAGMA database_list").fetchone())[2]:
            connection.commit()
            DATABASES[name] = ScratchDatabase(connection)
            DATABASES[name].keep_as_template()


def _reset() -> None:
    for name, found in list(DATABASES.items()):
        found.restore()
        if found.template is None and name != MAIN:
            for connection in (*found.connections, found.keeper):
                with contextlib.suppress(sqlite3.Error):
                    connection.close()
            del DATABASES[name]


def _back_up(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    def give_up_if_locked(status: int, _left: int, _total: int) -> None:
        if status not in (0, 101):  # Neither OK nor DONE. Python would wait and try again for ever.
            raise sqlite3.OperationalError("the database is locked")

    source.backup(target, progress=give_up_if_locked)


def _connect(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    path = os.fsdecode(arguments[0] if arguments else keywords.pop("database"))
    is_for_models = path == ADDRESS.format(MAIN)
    is_left_alone = not path or any(word in path for word in (":memory:", "mode=memory", "mode=ro", "immutable=1"))
    if not is_for_models and (is_left_alone or not STATE.is_on):
        plain = original(path, *arguments[1:], **keywords)
        with contextlib.suppress(sqlite3.Error):  # Waiting for the disk would be most of a call's time.
            sqlite3.Connection.execute(plain, "PRAGMA synchronous = OFF")
        return plain
    name = os.path.abspath(path.removeprefix("file:").partition("?")[0])
    found = database(MAIN if is_for_models else name.removeprefix(os.getcwd() + os.sep))
    factory: Any = _Connection if is_for_models else _HandWrittenConnection
    if keywords.get("factory", sqlite3.Connection) is not sqlite3.Connection:
        factory = type(keywords["factory"].__name__, (keywords["factory"], factory), {})
    options = {**keywords, "uri": True, "check_same_thread": False, "factory": factory}
    connection = original(found.address, *arguments[1:4], **options)
    _prepare(connection)
    connection.scratch = found
    connection.set_trace_callback(found.note_statement)
    found.connections.add(connection)
    return connection


def _prepare(connection: sqlite3.Connection) -> None:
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


class _Connection(sqlite3.Connection):
    scratch: ScratchDatabase


class _Cursor(sqlite3.Cursor):
    """Gives rows a chance to enter tables that the call itself has made, and notes the tables that it lacks."""

    def execute(self, sql: str, *parameters: Any) -> Any:
        return self._run(super().execute, sql, *parameters)

    def executemany(self, sql: str, *parameters: Any) -> Any:
        return self._run(super().executemany, sql, *parameters)

    def _run(self, method: Callable[..., Any], sql: str, *parameters: Any) -> Any:
        connection: Any = self.connection
        if not connection.in_transaction:
            for listener in before_statement:
                listener(connection.scratch)
        try:
            return method(sql, *parameters)
        except sqlite3.OperationalError as error:
            if missing := re.match(r"no such table: (?:main\.)?(\w+)", str(error)):
                STATE.want("table", missing[1], {"description": sql[:LONGEST_QUERY]})
            raise


class _HandWrittenConnection(_Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, *parameters: Any) -> Any:
        return self.cursor().execute(sql, *parameters)

    def executemany(self, sql: str, *parameters: Any) -> Any:
        return self.cursor().executemany(sql, *parameters)
