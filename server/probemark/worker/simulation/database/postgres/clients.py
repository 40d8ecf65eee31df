"""Points psycopg, psycopg2 and asyncpg at the scratch database, whichever server the code names."""

from __future__ import annotations

import contextlib
import functools
import inspect
import socket
import sys
import weakref
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ...core.patching import when_imported, wrap
from ...core.state import STATE
from .database import PostgresDatabase, postgres_database
from .values import with_numbered_values, with_values

PSYCOPG_OPTIONS = ("autocommit", "prepare_threshold", "context", "row_factory", "cursor_factory")
ASYNCPG_OPTIONS = ("loop", "connection_class", "record_class")
IDLE, IN_TRANSACTION, IN_FAILED_TRANSACTION = 0, 2, 3  # As libpq numbers them.


def install() -> None:
    when_imported("psycopg.pq", _guard_own_connections)
    when_imported("psycopg", _patch_psycopg)
    when_imported("psycopg_pool", _patch_pools)
    when_imported("psycopg2", lambda module: wrap(module, "_connect", _connect_psycopg2))
    when_imported("asyncpg.connection", _patch_asyncpg)


def _database() -> PostgresDatabase:
    found = postgres_database()
    assert found is not None
    return found


def _connection_text() -> str:
    """Each part is given, since libpq would take one that is missing from the environment."""
    server = _database().server
    parts = {"host": server.host, "hostaddr": "", "port": server.port, "dbname": _database().name, "user": server.user}
    parts |= {"password": server.password, "options": "", "sslmode": "disable", "client_encoding": "UTF8"}
    escaped = {name: str(value).replace("\\", "\\\\").replace("'", "\\'") for name, value in parts.items()}
    return " ".join(f"{name}='{value}'" for name, value in escaped.items())


def _watch(cls: type, names: tuple[str, ...], statement: Callable[..., tuple[str, Callable[[], str]]]) -> None:
    """Has the database follow these methods. From their arguments, `statement` gives what `running` takes."""

    def run(original: Callable[..., Any], holder: Any, query: Any, *more: Any, **named: Any) -> Any:
        with _database().running(*statement(holder, query, *more, **named)) as text:
            return original(holder, text, *more, **named)

    async def run_later(original: Callable[..., Any], holder: Any, query: Any, *more: Any, **named: Any) -> Any:
        with _database().running(*statement(holder, query, *more, **named)) as text:
            return await original(holder, text, *more, **named)

    for name in names:
        wrap(cls, name, run_later if inspect.iscoroutinefunction(getattr(cls, name)) else run)


def _cursors_statement(cursor: Any, query: Any, *more: Any, **named: Any) -> tuple[str, Callable[[], str]]:
    text = query.decode() if isinstance(query, bytes) else query if isinstance(query, str) else query.as_string(cursor)
    return text, functools.partial(with_values, text, more[0] if more else named.get("params", named.get("vars")))


def _with_own_copy(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """For the methods with which the use of a connection begins. It may be one from before a fork."""
    _database().keeper()
    return original(*arguments, **keywords)


def _guard_own_connections(pq: Any) -> None:
    def connect(name: str, text: bytes, *more: Any) -> Any:
        if _database().name.encode() not in text:
            sys.audit("socket.connect", None, "a server through psycopg.pq")
        return getattr(original, name)(text, *more)

    original = pq.PGconn
    methods = {name: staticmethod(functools.partial(connect, name)) for name in ("connect", "connect_start", "ping")}
    pq.PGconn = type("PGconn", (original,), methods)


def _patch_psycopg(psycopg: Any) -> None:
    connect, connect_later = psycopg.Connection.connect.__func__, psycopg.AsyncConnection.connect.__func__

    def options(given: dict[str, Any]) -> dict[str, Any]:
        # A prepared statement would outlast the tables of one input.
        return {**{name: given[name] for name in PSYCOPG_OPTIONS if name in given}, "prepare_threshold": None}

    def redirected(cls: type, /, conninfo: str = "", **given: Any) -> Any:
        return _PsycopgClient.follow(connect(cls, _connection_text(), **options(given)))

    async def redirected_later(cls: type, /, conninfo: str = "", **given: Any) -> Any:
        return _PsycopgClient.follow(await connect_later(cls, _connection_text(), **options(given)))

    psycopg.Connection.connect, psycopg.AsyncConnection.connect = classmethod(redirected), classmethod(redirected_later)
    psycopg.connect = psycopg.Connection.connect
    for cls in (psycopg.Connection, psycopg.AsyncConnection):
        wrap(cls, "cursor", _with_own_copy)
        wrap(cls, "transaction", _with_own_copy)
    for cls in (psycopg.Cursor, psycopg.AsyncCursor):
        _watch(cls, ("execute", "executemany"), _cursors_statement)


def _patch_pools(pools: Any) -> None:
    """A pool connects in threads and tasks of its own, which a fork lacks. So each use gets a new connection."""

    async def nothing(*_arguments: Any, **_keywords: Any) -> None:
        return None

    for cls in (pools.ConnectionPool, pools.AsyncConnectionPool):
        cls._open = lambda *_: None
        cls.open = cls.wait = cls.close = nothing if cls is pools.AsyncConnectionPool else lambda *_, **__: None
        cls.getconn = lambda pool, timeout=None: pool._connect()
        cls.putconn = lambda _, connection: connection.close()


class _PsycopgClient:
    def __init__(self, connection: Any) -> None:
        self._connection: Any = weakref.proxy(connection)

    @classmethod
    def follow(cls, connection: Any) -> Any:
        connection._probemark_client = client = cls(connection)
        _database().clients.add(client)
        return connection

    def reconnect(self) -> None:
        if not self._connection._closed:
            self._connection.pgconn = import_module("psycopg.pq").PGconn.connect(_connection_text().encode())
            self._connection.pgconn.nonblocking = 1

    def open_descriptor(self) -> int | None:
        pgconn = self._connection.pgconn
        return pgconn.socket if pgconn.transaction_status in (IN_TRANSACTION, IN_FAILED_TRANSACTION) else None

    def roll_back(self) -> None:
        self._connection.pgconn.exec_(b"ROLLBACK")


def _connect_psycopg2(original: Callable[..., Any], _dsn: str, connection_factory: Any = None, **options: Any) -> Any:
    factory = _psycopg2_connection(connection_factory or import_module("psycopg2.extensions").connection)
    connection = original(_connection_text(), connection_factory=factory, **options)
    _database().clients.add(connection)
    return connection


@functools.cache
def _psycopg2_connection(base: Any) -> type:
    """Its classes are compiled, so only subclasses can be followed."""

    def cursor(connection: Any, *arguments: Any, **options: Any) -> Any:
        _database().keeper()
        with contextlib.closing(base.cursor(connection, **{**options, "name": None})) as usual:
            options["cursor_factory"] = _psycopg2_cursor(usual.__class__)
        return base.cursor(connection, *arguments, **options)

    def reconnect(connection: Any) -> None:
        if not connection.closed:
            autocommit, factory = connection.autocommit, connection.cursor_factory
            base.__init__(connection, _connection_text())
            connection.autocommit, connection.cursor_factory = autocommit, factory

    def open_descriptor(connection: Any) -> int | None:
        return None if connection.closed or connection.get_transaction_status() == IDLE else int(connection.fileno())

    def roll_back(connection: Any) -> None:
        base.cursor(connection).execute("ROLLBACK") if connection.autocommit else connection.rollback()

    methods = (cursor, reconnect, open_descriptor, roll_back)
    return type(base.__name__, (base,), {method.__name__: method for method in methods})


@functools.cache
def _psycopg2_cursor(base: type) -> type:
    cls = type(base.__name__, (base,), {})
    _watch(cls, ("execute", "executemany"), _cursors_statement)
    return cls


def _patch_asyncpg(module: Any) -> None:
    async def connect(original: Callable[..., Any], *_dsn: Any, **given: Any) -> Any:
        server, options = _database().server, {name: given[name] for name in ASYNCPG_OPTIONS if name in given}
        address = {"host": server.host, "port": server.port, "user": server.user, "password": server.password}
        connection = await original(**address, database=_database().name, ssl=False, timeout=None, **options)
        STATE.clean_ups.append(functools.partial(_end_socket, connection._transport.get_extra_info("socket").dup()))
        return connection

    def with_list(_connection: Any, query: str, values: Any, *_: Any, **__: Any) -> tuple[str, Callable[[], str]]:
        return query, functools.partial(with_numbered_values, query, values)

    wrap(module, "connect", connect)
    _watch(module.Connection, ("_execute", "executemany"), with_list)
    _watch(
        module.Connection, ("execute",), lambda connection, query, *values, **_: with_list(connection, query, values)
    )


def _end_socket(copy: socket.socket) -> None:
    """A connection of asyncpg's belongs to its event loop, which ends with the input."""
    with copy:
        copy.shutdown(socket.SHUT_RDWR)
