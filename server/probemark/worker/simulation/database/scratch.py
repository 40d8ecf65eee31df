"""What the simulation asks of a scratch database, whatever holds it, and the list of those that there are."""

from __future__ import annotations

import abc
import re
from collections.abc import Callable

from ....protocol.world import DatabaseTable
from ..core.state import STATE
from .contents import Rows, Values

MAIN = "main"  # The one that models use.
READS = re.compile(r"\s*\(?\s*(SELECT|WITH|UPDATE|DELETE|INSERT.*\bSELECT)\b", re.IGNORECASE | re.DOTALL)
MOST_QUERIES, LONGEST_QUERY = 40, 8000


class ScratchDatabase(abc.ABC):
    """Every input starts from its template. Its own methods use a connection of their own, and commit at once."""

    was_written = False  # Since this was last set to False.

    @abc.abstractmethod
    def table_names(self) -> list[str]: ...

    @abc.abstractmethod
    def describe(self, table: str) -> DatabaseTable:
        """A table as its own SQL declares it."""

    @abc.abstractmethod
    def create(self, statement: str) -> None:
        """Runs a `CREATE TABLE`, unless it fails, as it does once the code has made the table by itself."""

    @abc.abstractmethod
    def select(self, table: str, key: Values) -> list[Values]:
        """The rows that have these values."""

    @abc.abstractmethod
    def insert(self, table: str, values: Values) -> None: ...

    @abc.abstractmethod
    def update(self, table: str, key: Values, values: Values) -> None: ...

    def note_own_key(self, table: str) -> None:  # noqa: B027
        """Follows the adding of a row with a given key, which the next generated one must not repeat."""

    @abc.abstractmethod
    def snapshot(self) -> Callable[[], Rows]:
        """A function that gives the rows that it has now."""

    @abc.abstractmethod
    def uncommitted_rows(self) -> Rows | None:
        """All rows as an open transaction sees them. None if there is none."""

    @abc.abstractmethod
    def committed_rows(self) -> Rows:
        """All rows, after ending what is not committed, as the end of the process would."""

    @abc.abstractmethod
    def keep_as_template(self) -> None: ...

    @abc.abstractmethod
    def restore(self) -> bool:
        """Goes back to the template. False if there is none, so that the database is gone."""


DATABASES: dict[str, ScratchDatabase] = {}  # By the path that code knows it under.
before_statement: list[Callable[[ScratchDatabase], None]] = []  # Called for code that writes its own SQL.


def install() -> None:
    STATE.resets.append(_reset)


def note_query(statement: str) -> None:
    """Notes a statement, with its values written out, if it has conditions that rows could meet."""
    queries = STATE.trace.queries
    is_wanted = STATE.is_in_call and len(queries) < MOST_QUERIES and len(statement) < LONGEST_QUERY
    if is_wanted and READS.match(statement) and statement not in queries:
        queries.append(statement)


def note_missing_table(name: str, statement: str, needs_types: bool = False) -> None:
    STATE.want("table", name, {"description": statement[:LONGEST_QUERY], "needs_types": needs_types})


def _reset() -> None:
    for name, found in list(DATABASES.items()):
        if not found.restore():
            del DATABASES[name]
