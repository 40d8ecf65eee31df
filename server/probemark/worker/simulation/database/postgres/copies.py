"""Makes the databases on the server. Each process that runs code gets a copy of its own."""

from __future__ import annotations

import contextlib

from .....protocol.world import WITHOUT_TRIGGERS, PostgresServer
from .wire import Error, Wire

EXTENSIONS = ("citext", "hstore", "pg_trgm", "unaccent", "pgcrypto", '"uuid-ossp"', "btree_gist", "btree_gin", "ltree")
# These come before the server's own functions, so that SQL takes its time and its randomness from the input.
NOW = "SELECT to_timestamp(last_value / 1000.0) FROM probemark.clock"
NEW_UUID = "SELECT md5(nextval('probemark.draws')::text)::uuid"
FUNCTIONS = {
    **dict.fromkeys(("now", "statement_timestamp", "transaction_timestamp", "clock_timestamp"), ("timestamptz", NOW)),
    **dict.fromkeys(("gen_random_uuid", "uuid_generate_v4"), ("uuid", NEW_UUID)),
    "random": ("float", "SELECT nextval('probemark.draws') * 618033 % 1000003 / 1000003.0::float"),
}
# With one kind of plan, rows that nothing sorts come in the order in which they were stored.
OTHER_PLANS = ("indexscan", "bitmapscan", "hashjoin", "mergejoin", "hashagg")
SETTINGS = (
    "search_path = public, probemark, probemark_extensions, pg_catalog",
    "timezone = 'UTC'",
    "lock_timeout = '1s'",
    "statement_timeout = '4s'",
    "join_collapse_limit = 1",
    "jit = off",
    *(f"enable_{plan} = off" for plan in OTHER_PLANS),
)
ABANDONED = """
SELECT datname FROM pg_database WHERE datname ~ '^probemark_[0-9]+$'
    AND datname NOT IN (SELECT 'probemark_' || pid FROM pg_stat_activity WHERE pid <> pg_backend_pid())
"""


class DatabaseCopy:
    """It is named after a connection, and lasts while this process, or a fork of it, holds that open."""

    def __init__(self, server: PostgresServer, original: DatabaseCopy | None) -> None:
        """Without an `original`, it has no tables."""
        self._original, self._holder = original, Wire.open(server, server.database)
        self.name = f"probemark_{self._holder.rows('SELECT pg_backend_pid()')[0][0]}"
        for (name,) in self._holder.rows(ABANDONED):
            with contextlib.suppress(Error):  # Another process is dropping it.
                self._holder.query(f"DROP DATABASE IF EXISTS {name}")
        self._holder.query(f"CREATE DATABASE {self.name} TEMPLATE {original.name if original else 'template1'}")
        self._holder.query("; ".join(f"ALTER DATABASE {self.name} SET {setting}" for setting in SETTINGS))
        if original is None:
            with contextlib.closing(Wire.open(server, self.name)) as wire:
                _prepare(wire)

    def end_connections(self) -> None:
        """A database that is in use cannot be copied."""
        self._holder.query(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{self.name}'")


def _prepare(wire: Wire) -> None:
    wire.query("CREATE SCHEMA IF NOT EXISTS probemark; CREATE SCHEMA probemark_extensions")
    wire.query("CREATE SEQUENCE probemark.clock; CREATE SEQUENCE probemark.draws")
    for name, (kind, body) in FUNCTIONS.items():
        wire.query(f"CREATE FUNCTION probemark.{name}() RETURNS {kind} LANGUAGE sql AS $${body}$$")
    with contextlib.suppress(Error):  # Our own server has one that works without being a superuser.
        wire.query(f"CREATE FUNCTION probemark.without_triggers() RETURNS text LANGUAGE sql AS $${WITHOUT_TRIGGERS}$$")
    for extension in EXTENSIONS:  # A project's migrations would add them, and those are not run.
        with contextlib.suppress(Error):
            wire.query(f"CREATE EXTENSION {extension} SCHEMA probemark_extensions")
