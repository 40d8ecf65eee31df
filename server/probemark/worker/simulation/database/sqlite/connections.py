"""Gives code that opens an SQLite file a scratch database in its place."""

from __future__ import annotations

import contextlib
import os
import re
import sqlite3
from collections.abc import Callable
from typing import Any

from ...core.patching import wrap
from ...core.state import STATE
from ..scratch import DATABASES, MAIN, before_statement, note_missing_table
from .database import ADDRESS, SqliteDatabase, prepare, sqlite_database


def install() -> None:
    wrap(sqlite3, "connect", _connect)
    vars(sqlite3.dbapi2)["connect"] = sqlite3.connect


def adopt(name: str, connection: sqlite3.Connection) -> None:
    """Counts a connection that the project opened on import, if it is to a database in memory."""
    with contextlib.suppress(sqlite3.Error):
        is_known = any(getattr(item, "keeper", None) is connection for item in DATABASES.values())
        is_new = not (is_known or isinstance(connection, _Connection))
        if is_new and not tuple(connection.execute("PRAGMA database_list").fetchone())[2]:
            connection.commit()
            DATABASES[name] = SqliteDatabase(connection)
            DATABASES[name].keep_as_template()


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
    found = sqlite_database(MAIN if is_for_models else name.removeprefix(os.getcwd() + os.sep))
    factory: Any = _Connection if is_for_models else _HandWrittenConnection
    if keywords.get("factory", sqlite3.Connection) is not sqlite3.Connection:
        factory = type(keywords["factory"].__name__, (keywords["factory"], factory), {})
    options = {**keywords, "uri": True, "check_same_thread": False, "factory": factory}
    connection = original(found.address, *arguments[1:4], **options)
    prepare(connection)
    connection.scratch = found
    connection.set_trace_callback(found.note_statement)
    found.connections.add(connection)
    return connection


class _Connection(sqlite3.Connection):
    scratch: SqliteDatabase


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
                note_missing_table(missing[1], sql)
            raise


class _HandWrittenConnection(_Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, *parameters: Any) -> Any:
        return self.cursor().execute(sql, *parameters)

    def executemany(self, sql: str, *parameters: Any) -> Any:
        return self.cursor().executemany(sql, *parameters)
