"""Makes the rows that an input asks for. What it leaves out gets a usual value, and what it refers to is made too."""

from __future__ import annotations

import contextlib
import re
from typing import Any, Protocol

from ....protocol.usual_values import HASH_PREFIX, PASSWORD, number_of, usual_value
from ....protocol.world import DatabaseTable, TableColumn
from ..core.state import STATE
from ..database import scratch
from ..database.contents import Values
from ..database.scratch import ScratchDatabase

LETS_IN = re.compile(r"^(is_|email_)?(active|activated|enabled|verified|confirmed|approved)$")
HOLDS_PASSWORD = re.compile(r"^(hashed_)?password(_hash)?$")


class Results(list[Any]):
    """The rows of a query that had not been run yet. To its caller, that is not the same as a list."""


class Models(Protocol):
    """A library that maps classes to the tables of the main database."""

    def create_tables(self) -> bool:
        """Makes the tables of the models that are new, and says whether there were any."""

    def tables(self) -> dict[str, DatabaseTable]: ...

    def insert(self, table: str, values: Values) -> None: ...

    def update(self, table: str, key: Values, values: Values) -> None: ...

    def load(self, table: str, key: Values) -> Any:
        """The object for a row."""

    def plain(self, value: Any) -> Any:
        """An object of a model as its columns, or a query as its results. Any other value as it is."""


MODELS: list[Models] = []
_waiting: list[tuple[str, Values]] = []  # For tables that only the call itself will make.
_being_made: set[str] = set()
supplied: list[ScratchDatabase] = []  # The databases that got such rows.


def install() -> None:
    scratch.before_statement.append(_supply_waiting)
    STATE.resets += [_waiting.clear, _being_made.clear]


def models_of(table: str) -> Models | None:
    return next((models for models in MODELS if table in models.tables()), None)


def all_tables() -> dict[str, DatabaseTable]:
    return {name: table for models in MODELS for name, table in models.tables().items()}


def add_row(name: str, values: Values) -> Values:
    """Adds a row, or changes the one that has its key. Returns that key."""
    if models := models_of(name):
        return _Writer(scratch.DATABASES[scratch.MAIN], models).add(name, values)
    for found in scratch.DATABASES.values():
        if name in found.table_names():
            return _Writer(found, None).add(name, values)
    _waiting.append((name, values))
    return {}


def stored_row(name: str, key: Values) -> Values:
    """A row of the main database, as that holds it."""
    return next(iter(scratch.DATABASES[scratch.MAIN].select(name, key)), {})


def is_conflict(error: Exception) -> bool:
    """Whether a row was refused because it cannot be beside the others."""
    return type(error).__name__ == "IntegrityError"


def _supply_waiting(found: ScratchDatabase) -> None:
    if _waiting:
        was_in_call, STATE.is_in_call = STATE.is_in_call, False
        names = found.table_names()
        for row in [row for row in _waiting if row[0] in names]:
            _waiting.remove(row)
            with contextlib.suppress(Exception):  # The call finds the table without it.
                _Writer(found, None).add(*row)
            supplied.append(found)
        STATE.is_in_call = was_in_call


class _Writer:
    def __init__(self, found: ScratchDatabase, models: Models | None) -> None:
        self._database, self._models = found, models

    def add(self, name: str, given: Values) -> Values:
        table = self._models.tables()[name] if self._models else self._database.describe(name)
        # A column may be one that only the other version has.
        values = {column.name: given[column.name] for column in table.columns if column.name in given}
        keys = table.keys
        is_numbered = len(keys) == 1 and keys[0].name in values
        number = number_of(values[keys[0].name]) if is_numbered else len(self._database.select(name, {})) + 1
        complete = {column.name: _usual(column, number) for column in table.columns if _needs_value(column)}
        if table.holds_users:  # One who has only just registered could do nothing.
            complete |= {item.name: True for item in table.columns if item.kind == "bool" and LETS_IN.search(item.name)}
        complete |= values
        key = {column.name: complete[column.name] for column in keys}
        _being_made.add(f"{name}{key}")
        is_new = not (key and self._exists(name, key))
        self._add_parents(table, complete if is_new else values)
        # Saving a parent may have made this row, as a signal makes a user's profile.
        links = (
            {column.name: complete.get(column.name)}
            for column in table.columns
            if column.is_unique and column.references
        )
        existing = next((found for found in (key, *links) if found and self._exists(name, found)), None)
        writer = self._models or self._database
        if existing is None:
            writer.insert(name, complete)
            self._database.note_own_key(name)
        elif changed := {column: value for column, value in values.items() if column not in key}:
            writer.update(name, existing, changed)
        return existing or key

    def _add_parents(self, table: DatabaseTable, values: Values) -> None:
        for column in table.columns:
            if column.references and values.get(column.name) is not None:
                parent, key = column.references[0], {column.references[1]: values[column.name]}
                is_known = parent in (self._models.tables() if self._models else self._database.table_names())
                if is_known and f"{parent}{key}" not in _being_made and not self._exists(parent, key):
                    self.add(parent, key)

    def _exists(self, name: str, key: Values) -> bool:
        return bool(self._database.select(name, key))


def _needs_value(column: TableColumn) -> bool:
    """A password may be declared optional, but nobody gets in without one."""
    return column.is_required or column.is_key or (column.kind == "text" and bool(HOLDS_PASSWORD.search(column.name)))


def _usual(column: TableColumn, number: int) -> Any:
    if column.references and not (column.is_unique or column.is_key):
        return usual_value(column.references[1], column.kind)
    if column.choices:
        return column.choices[(number - 1) % len(column.choices) if column.is_unique or column.is_key else 0]
    value = usual_value(column.references[1] if column.references else column.name, column.kind, number)
    if value == PASSWORD:
        return HASH_PREFIX + PASSWORD
    return value[-column.longest :] if column.longest and column.kind == "text" else value
