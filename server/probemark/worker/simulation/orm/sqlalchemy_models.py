"""The tables that SQLAlchemy and SQLModel know of, their rows, and sessions to hand to a function."""

from __future__ import annotations

import contextlib
import datetime as dt
import decimal
import enum
import functools
import re
import sys
import uuid
import weakref
from importlib import import_module
from typing import Any

from ....protocol.world import ColumnKind, DatabaseTable, TableColumn, list_kind
from ..core.patching import when_imported, wrap
from ..core.state import STATE
from ..database.contents import Values
from . import rows, sqlalchemy_engines

KINDS: dict[type, ColumnKind] = {
    bool: "bool", int: "int", float: "float", decimal.Decimal: "decimal", dt.datetime: "datetime", dt.date: "date",
    dt.time: "time", dt.timedelta: "duration", uuid.UUID: "uuid", dict: "json", list: "json", bytes: "bytes",
}  # fmt: skip
USER_TABLE = re.compile(r"(\w+_)?(user|account|member|customer)s?", re.IGNORECASE)

_metadata: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # In the order of their making.


def install() -> None:
    sqlalchemy_engines.install()
    when_imported("sqlalchemy.sql.schema", _watch_metadata)


def _watch_metadata(schema: Any) -> None:
    def remember(original: Any, metadata: Any, *arguments: Any, **keywords: Any) -> None:
        original(metadata, *arguments, **keywords)
        _metadata[id(metadata)] = metadata

    wrap(schema.MetaData, "__init__", remember)
    rows.MODELS.append(MODELS)
    STATE.resets.insert(0, MODELS.close_sessions)


class AlchemyModels:
    def __init__(self) -> None:
        self._known: dict[str, Any] = {}  # SQLAlchemy's own, by name.
        self._tables: dict[str, DatabaseTable] = {}
        self._classes: dict[str, Any] = {}
        self.application_session: Any = None  # The one that a framework hands to all code.
        self._session: Any = None

    @functools.cached_property
    def _engine(self) -> Any:
        return sqlalchemy_engines.scratch_engine()

    def create_tables(self) -> bool:
        found = (table for metadata in list(_metadata.values()) for table in metadata.tables.values())
        unknown = [table for table in found if table.name not in self._known]
        if not unknown:
            return False
        self._find_classes()
        # A migration that ran at the start has its own, partial, table of the same name.
        mapped = [cls.__mapper__.local_table for cls in self._classes.values()]
        new = {table.name: table for table in sorted(unknown, key=lambda table: table in mapped)}
        self._known |= new
        for table in _parents_first(list(new.values())):
            # One that cannot be made here shows when a query needs it.
            with contextlib.suppress(Exception):
                table.indexes = {index for index in table.indexes if index.unique}
                self._create(table)
                self._tables[table.name] = self._describe(table)
        named = [table for table in self._tables.values() if USER_TABLE.fullmatch(table.name) and len(table.keys) == 1]
        if named and not any(table.holds_users for table in named):
            min(named, key=lambda table: ("user" not in table.name.lower(), len(table.name))).holds_users = True
        return True

    def tables(self) -> dict[str, DatabaseTable]:
        return self._tables

    def insert(self, table: str, values: Values) -> None:
        self._execute(self._known[table].insert(), {**self._class_defaults(table), **self._as_stored(table, values)})

    def update(self, table: str, key: Values, values: Values) -> None:
        known = self._known[table]
        tests = (known.c[name] == value for name, value in self._as_stored(table, key).items())
        self._execute(known.update().where(*tests), self._as_stored(table, values))

    def load(self, table: str, key: Values) -> Any:
        session = self.session()
        plain = getattr(session, "sync_session", session)
        found = plain.get(self._classes[table], tuple(self._as_stored(table, key).values()))
        # Callers load what a function goes on to read, where reading it later is not allowed.
        for relation in import_module("sqlalchemy").inspect(type(found)).relationships:
            if relation.lazy in ("raise", "raise_on_sql") or (plain is not session and relation.lazy == "select"):
                plain.refresh(found, [relation.key])
        return found

    def session(self, is_async: bool | None = None) -> Any:
        """The present input's session. Unless it is told, it is of the kind that the project's engine takes."""
        if self.application_session is not None:
            return self.application_session
        if self._session is None:
            is_async = bool(sqlalchemy_engines.async_engines) if is_async is None else is_async
            is_sqlmodel = "sqlmodel" in sys.modules
            if is_async:
                asyncio = import_module("sqlalchemy.ext.asyncio")
                cls = (import_module("sqlmodel.ext.asyncio.session") if is_sqlmodel else asyncio).AsyncSession
                self._session = cls(self._async_engine, expire_on_commit=False)
            else:
                self._session = import_module("sqlmodel" if is_sqlmodel else "sqlalchemy.orm").Session(self._engine)
        return self._session

    def flush(self) -> None:
        """Has the session that a call was given write what it holds, without committing that."""
        session = self._session if self.application_session is None else self.application_session
        with contextlib.suppress(Exception):
            getattr(session, "sync_session", session).flush()

    def close_sessions(self) -> None:
        self._session = None
        if "sqlalchemy.orm" in sys.modules:
            sys.modules["sqlalchemy.orm"].close_all_sessions()

    def plain(self, value: Any) -> Any:
        if hasattr(type(value), "_sa_class_manager"):
            columns = import_module("sqlalchemy").inspect(type(value)).column_attrs
            return {type(value).__name__: {column.key: getattr(value, column.key) for column in columns}}
        kinds = {cls.__name__ for cls in type(value).__mro__ if cls.__module__.startswith("sqlalchemy.")}
        if kinds & {"Query", "Result", "ScalarResult", "MappingResult"}:
            return rows.Results(value)
        if "InstrumentedList" in kinds:
            return list(value)
        if "Select" in kinds:
            return rows.Results(getattr(self.session(), "sync_session", self.session()).execute(value).unique())
        return tuple(value) if "Row" in kinds else dict(value) if "RowMapping" in kinds else value

    @functools.cached_property
    def _connection(self) -> Any:
        """Kept open, since connecting takes longer than adding a row."""
        return self._engine.connect()

    @functools.cached_property
    def _async_engine(self) -> Any:
        return import_module("sqlalchemy.ext.asyncio").create_async_engine("sqlite://")

    def _create(self, table: Any) -> None:
        """Where tables refer to each other in a circle, a server gets the first without that reference."""
        if self._engine.dialect.name != "sqlite":
            for link in table.foreign_key_constraints:
                link.use_alter |= link.referred_table is not table and link.referred_table.name not in self._tables
        table.create(self._engine, checkfirst=True)

    def _execute(self, statement: Any, values: Values) -> None:
        with self._connection.begin():
            self._connection.execute(statement, values)

    def _find_classes(self) -> None:
        if "sqlalchemy.orm" in sys.modules:
            with contextlib.suppress(Exception):  # A relationship may name a class that is not imported yet.
                sys.modules["sqlalchemy.orm"].configure_mappers()
            for registry in list(import_module("sqlalchemy.orm.mapper")._mapper_registries):
                for mapper in registry.mappers:
                    if not mapper.single:
                        self._classes.setdefault(getattr(mapper.local_table, "name", ""), mapper.class_)

    def _class_defaults(self, table: str) -> Values:
        """The value that tells which class a row is of, where several share a table."""
        mapper = getattr(self._classes.get(table), "__mapper__", None)
        has_kinds = mapper is not None and mapper.polymorphic_on is not None and mapper.polymorphic_identity
        return {mapper.polymorphic_on.key: mapper.polymorphic_identity} if mapper and has_kinds else {}

    def _describe(self, table: Any) -> DatabaseTable:
        cls, unique = self._classes.get(table.name), import_module("sqlalchemy").UniqueConstraint
        groups = [item for item in table.constraints if isinstance(item, unique)] + list(table.indexes)
        alone = {next(iter(group.columns)).name for group in groups if len(group.columns) == 1}
        columns = [_column(column, column.name in alone) for column in table.columns if column.computed is None]
        for column in columns:
            column.is_required &= column.name not in self._class_defaults(table.name)
        return DatabaseTable(table.name, columns, f"{cls.__module__}:{cls.__qualname__}" if cls else "")

    def _as_stored(self, table: str, values: Values) -> Values:
        """Values by column, as the columns' types take them."""
        columns = {column.name: column for column in self._known[table].columns}
        return {columns[name].key: _converted(value, columns[name].type) for name, value in values.items()}


MODELS = AlchemyModels()


def _parents_first(tables: list[Any]) -> list[Any]:
    try:
        return list(import_module("sqlalchemy.schema").sort_tables(tables))
    except Exception:  # One refers to a table that is not imported.
        return tables


def _python_type(column_type: Any) -> Any:
    if type(column_type).__name__ in ("GUID", "UUIDType"):
        return uuid.UUID
    for candidate in (column_type, getattr(column_type, "impl", None)):
        with contextlib.suppress(NotImplementedError, AttributeError):
            return candidate.python_type  # type: ignore[union-attr]
    return str


def _kind_of(column_type: Any) -> ColumnKind:
    name = type(column_type).__name__.lower()
    return "uuid" if "uuid" in name else "json" if "json" in name else KINDS.get(_python_type(column_type), "text")


def _column(column: Any, is_unique: bool) -> TableColumn:
    link = next(iter(column.foreign_keys), None)
    has_default = column.default is not None or column.server_default is not None
    return TableColumn(
        column.name,
        list_kind(_kind_of(column.type.item_type)) if hasattr(column.type, "item_type") else _kind_of(column.type),
        is_required=not (column.nullable or has_default),
        is_nullable=bool(column.nullable),
        is_key=bool(column.primary_key),
        is_unique=is_unique,
        choices=list(getattr(column.type, "enums", ()))[:30],
        longest=getattr(column.type, "length", None),
        references=(link.column.table.name, link.column.name) if link else None,
    )


def _converted(value: Any, column_type: Any) -> Any:
    kind = _python_type(column_type)
    if kind is uuid.UUID and isinstance(value, str):
        return uuid.UUID(value)
    if isinstance(kind, type) and issubclass(kind, enum.Enum) and value in kind.__members__:
        return kind[value]
    is_zoned = getattr(column_type, "timezone", False) and isinstance(value, dt.datetime) and value.tzinfo is None
    return value.replace(tzinfo=dt.timezone.utc) if is_zoned else value
