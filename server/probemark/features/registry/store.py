"""Entries in SQLite. One is never replaced, so a false claim cannot push out a true one."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from probemark.errors import UserError
from probemark.features.registry.entry import RegistryEntry, decode

FORMAT_VERSION = 1
MOST_FOUND = 20
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (id TEXT NOT NULL UNIQUE, address TEXT, interface TEXT, target TEXT, body BLOB);
CREATE INDEX IF NOT EXISTS by_address ON entries (address);
CREATE INDEX IF NOT EXISTS by_interface ON entries (interface);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

Key = Literal["address", "interface"]


class RegistryStore:
    """A registry's database. Each call opens its own connection, so any thread may make one."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "registry.sqlite3"

    def create(self) -> RegistryStore:
        with self._connection() as database:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(SCHEMA)
        return self

    def add(self, entry: RegistryEntry) -> None:
        """Stores the entry unless it is there already. It is on disk when this returns."""
        row = (entry.id, entry.address, entry.interface, entry.target, entry.encode())
        with self._connection() as database:
            database.execute("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?, ?)", row)

    def find(self, key: Key, value: str, name: str = "") -> list[RegistryEntry]:
        """The entries whose address or interface is `value`: those called `name` first, then the oldest."""
        if not self.path.exists():
            return []
        query = f"SELECT body FROM entries WHERE {key} = ? ORDER BY target != ?, rowid LIMIT {MOST_FOUND}"
        with self._connection() as database:
            return [decode(body) for (body,) in database.execute(query, (value, name))]

    def count(self) -> int:
        with self._connection() as database:
            return int(database.execute("SELECT count(*) FROM entries").fetchone()[0])

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as database:
                if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                    raise UserError(f"{self.path} is in format {version}, which needs a newer probemark. Upgrade it.")
                database.execute("PRAGMA synchronous = FULL")
                yield database
        except (sqlite3.Error, OSError) as error:
            raise UserError(
                f"Cannot use {self.path}: {error}. Check its permissions, or name another folder."
            ) from None
