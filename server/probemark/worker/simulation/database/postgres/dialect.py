"""Has SQLAlchemy speak PostgreSQL through our own driver."""

from __future__ import annotations

import functools
import json
from importlib import import_module
from typing import Any

from . import driver
from .values import read_value

URL = "postgresql+probemark://"


@functools.cache
def register() -> None:
    """Makes `URL` known to SQLAlchemy."""
    base, types = import_module("sqlalchemy.dialects.postgresql.base"), import_module("sqlalchemy.types")
    postgresql = import_module("sqlalchemy.dialects.postgresql")

    def as_it_is_read(cls: type) -> type:
        return type(cls.__name__, (cls,), {"result_processor": lambda *_: None, "cache_ok": True})

    def read_number(number: Any, _dialect: Any, _kind: Any) -> Any:
        convert = import_module("decimal").Decimal if number.asdecimal else float
        return lambda value: value if value is None else convert(str(value))

    def numeric(cls: type) -> type:
        return type(cls.__name__, (cls,), {"result_processor": read_number, "bind_processor": lambda *_: None})

    def read_array(array: Any, dialect: Any, kind: Any) -> Any:
        read = postgresql.ARRAY.result_processor(array, dialect, kind)
        # An array of an enum has a type of its own, which the driver leaves as text.
        return lambda value: read(read_value(value, 1009) if isinstance(value, str) else value)

    def initialise(dialect: Any, json_serializer: Any = None, json_deserializer: Any = None, **options: Any) -> None:
        base.PGDialect.__init__(dialect, json_serializer=json_serializer or json.dumps, **options)

    def set_isolation_level(_dialect: Any, connection: Any, level: str) -> None:
        connection.autocommit = level == "AUTOCOMMIT"

    array = type("ARRAY", (postgresql.ARRAY,), {"result_processor": read_array, "render_bind_cast": True})
    members = {
        "__init__": initialise,
        "driver": "probemark",
        "supports_statement_cache": True,
        "supports_native_decimal": True,
        "bind_typing": getattr(getattr(import_module("sqlalchemy.engine"), "BindTyping", None), "RENDER_CASTS", None),
        "import_dbapi": classmethod(lambda _: driver),
        "dbapi": classmethod(lambda _: driver),
        "set_isolation_level": set_isolation_level,
        "get_isolation_level_values": lambda *_: ("AUTOCOMMIT", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"),
        "colspecs": {
            **base.PGDialect.colspecs,
            types.ARRAY: array,
            types.JSON: as_it_is_read(postgresql.JSON),
            postgresql.JSONB: as_it_is_read(postgresql.JSONB),
            types.Numeric: numeric(types.Numeric),
            types.Float: numeric(types.Float),
        },
    }
    dialect = type("Dialect", (base.PGDialect,), members)
    import_module("sqlalchemy.dialects").registry.impls["postgresql.probemark"] = lambda: dialect
