"""Points every engine of SQLAlchemy at the scratch database, and has SQLite behave as far as it can like a server."""

from __future__ import annotations

import datetime as dt
import functools
import sqlite3
import uuid
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..core.patching import when_imported, wrap
from ..core.state import STATE
from ..database.postgres import dialect as postgres_dialect
from ..database.postgres.database import postgres_database
from ..database.postgres.driver import DriverConnection
from ..database.scratch import MAIN
from ..database.sqlite.database import sqlite_database

KEPT_OPTIONS = ("future", "json_serializer", "json_deserializer", "execution_options")
# Types of PostgreSQL, and what holds their values in SQLite.
STAND_IN_TYPES = {
    "JSONB": "JSON", "ARRAY": "JSON", "HSTORE": "JSON", "UUID": "CHAR(32)", "CITEXT": "TEXT COLLATE NOCASE",
    "INET": "TEXT", "CIDR": "TEXT", "TSVECTOR": "TEXT", "BYTEA": "BLOB", "INTERVAL": "DATETIME",
}  # fmt: skip

async_engines: list[Any] = []
stands_in_for: list[str] = []  # The kinds of server that the project's engines name.


def install() -> None:
    when_imported("sqlalchemy.engine.create", lambda module: wrap(module, "create_engine", _create_engine))
    when_imported("sqlalchemy.dialects.sqlite.base", _patch_dialect)


def scratch_engine() -> Any:
    return import_module("sqlalchemy").create_engine("sqlite://")


def _create_engine(original: Callable[..., Any], url: Any = None, **given: Any) -> Any:
    options = {name: given[name] for name in KEPT_OPTIONS if name in given}
    commits_at_once = given.get("isolation_level") == "AUTOCOMMIT"
    if database := postgres_database():
        postgres_dialect.register()
        options |= {"isolation_level": "AUTOCOMMIT"} if commits_at_once else {}
        engine = original(postgres_dialect.URL, creator=lambda: DriverConnection(database), max_overflow=-1, **options)
    else:
        engine = _sqlite_engine(functools.partial(original, **options), url, commits_at_once)
    if given.get("_is_async"):
        _pretend_to_wait(engine)
    return engine


def _sqlite_engine(create: Callable[..., Any], url: Any, commits_at_once: bool) -> Any:
    sqlalchemy, address = import_module("sqlalchemy"), sqlite_database(MAIN).address
    server = str(url or "sqlite").partition(":")[0].partition("+")[0]
    if server != "sqlite" and server not in stands_in_for:
        stands_in_for.append(server)

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(address, uri=True, isolation_level=None)
        if stands_in_for:
            connection.execute("PRAGMA foreign_keys = ON")
        return connection

    engine = create("sqlite://", creator=connect, poolclass=sqlalchemy.pool.NullPool)
    # Python's driver would begin a transaction only at the first write, and so break savepoints.
    if not commits_at_once:
        sqlalchemy.event.listen(engine, "begin", _begin)
    sqlalchemy.event.listen(engine, "handle_error", _note_error)
    return engine


def _begin(connection: Any) -> None:
    driver = connection.connection.dbapi_connection
    if not driver.in_transaction and connection.get_execution_options().get("isolation_level") != "AUTOCOMMIT":
        driver.execute("BEGIN")


def _note_error(context: Any) -> None:
    if stands_in_for and isinstance(context.original_exception, sqlite3.OperationalError):
        note_foreign_sql(stands_in_for[0], context.original_exception)


def note_foreign_sql(server: str, error: BaseException) -> None:
    """For SQL that SQLite refuses and the real server may take. A column that is not there would fail on both."""
    if not str(error).startswith(("no such column", "ambiguous column", "table ")):
        STATE.cannot_simulate(f"SQL for {server} that SQLite does not take ({error})")


def _pretend_to_wait(engine: Any) -> None:
    """Makes an engine fit for `AsyncEngine`, with no driver and no thread. As with one, a query has to be awaited."""
    concurrency = import_module("sqlalchemy.util.concurrency")
    wait = getattr(concurrency, "await_", None) or concurrency.await_only

    async def nothing() -> None:
        return None

    def wait_for_nothing(*_details: Any) -> None:
        if STATE.is_in_call or concurrency.in_greenlet():
            wait(nothing())

    dialect = engine.dialect
    dialect.is_async = dialect.supports_server_side_cursors = True
    cursors = {"create_server_side_cursor": lambda context: context._dbapi_connection.cursor()}
    dialect.execution_ctx_cls = type("Context", (dialect.execution_ctx_cls,), cursors)
    import_module("sqlalchemy").event.listen(engine, "before_cursor_execute", wait_for_nothing)
    async_engines.append(engine)


def _patch_dialect(base: Any) -> None:
    for name, stand_in in STAND_IN_TYPES.items():
        setattr(base.SQLiteTypeCompiler, f"visit_{name}", lambda *_, stand_in=stand_in, **__: stand_in)
    types = import_module("sqlalchemy.sql.sqltypes")
    base.SQLiteDialect.colspecs[types.ARRAY] = type("Array", (base.JSON,), {"cache_ok": True})
    wrap(base.DATETIME, "result_processor", _keeping_time_zone)
    wrap(base.DATETIME, "bind_processor", _in_utc)
    wrap(types.Uuid, "bind_processor", _taking_text)


def _keeping_time_zone(original: Callable[..., Any], column_type: Any, *more: Any) -> Any:
    read = original(column_type, *more)
    if not (stands_in_for and column_type.timezone):
        return read
    return lambda stored: stored and read(stored).replace(tzinfo=dt.timezone.utc)


def _in_utc(original: Callable[..., Any], column_type: Any, *more: Any) -> Any:
    write = original(column_type, *more)
    if not stands_in_for:
        return write
    return lambda value: write(value.astimezone(dt.timezone.utc) if getattr(value, "tzinfo", None) else value)


def _taking_text(original: Callable[..., Any], column_type: Any, *more: Any) -> Any:
    """A server takes a UUID that is given as text."""
    write = original(column_type, *more)
    if write is None or not column_type.as_uuid:
        return write
    return lambda value: write(uuid.UUID(value) if isinstance(value, str) and stands_in_for else value)
