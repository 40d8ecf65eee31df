"""The world around a call: how an application is started, what it consists of, and what a call asked of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

WORLD_MODULE = "probemark_world"  # Inputs import `world` from it.

ColumnKind = Literal[
    "int", "float", "decimal", "bool", "text", "date", "datetime", "time", "duration", "uuid", "json", "bytes",
    "texts", "ints",
]  # fmt: skip
# Where a value goes: into a request, onto a command line, into the reply of a service, or into the world itself.
Slot = Literal[
    "path", "query", "form", "json", "file", "header", "option", "flag", "argument", "reply", "redis", "table",
    "stored", "permission", "setting", "session",
]  # fmt: skip
Schema = dict[str, Any]  # JSON Schema, without references.
Record = dict[str, str]  # Named parts, each as text that is equal exactly when the parts are.
WORLD_SECONDS = 4.0  # Of processor time, for an input with a world. A fork's first request loads templates.
WITHOUT_TRIGGERS = "SELECT set_config('session_replication_role', 'replica', true)"  # Until the transaction ends.
POSTGRES_VARIABLE = "PROBEMARK_POSTGRES_URL"  # It tells a script of a scratch server.
NOT_COMMITTED = " (not committed)"  # After the name of a row.
CHANGE = ""  # In the record of a row, the key under which `added`, `changed` or `deleted` stands.


@dataclass(frozen=True)
class Application:
    """How to start a project. Without a framework it only has a database library, which needs preparing."""

    framework: Literal["django", "flask", "asgi", ""] = ""
    starts: tuple[str, ...] = ()  # Tried in turn: Django's settings module, or statements that assign `app`.
    seeds: tuple[str, ...] = ()  # Statements with which the project's tests fill an empty database.
    environment: tuple[tuple[str, str], ...] = ()
    folder: str = ""  # From which `starts` are imported.
    needs_postgres: bool = False


@dataclass(frozen=True)
class PostgresServer:
    """A server whose databases may be made and dropped at will."""

    host: str  # An address, or the folder of its socket.
    port: int = 5432
    user: str = "probemark"
    password: str = ""
    database: str = "postgres"  # One that is there.


@dataclass
class Want:
    """A value that code looked for, or declares that it takes."""

    slot: Slot
    name: str  # Empty for a whole JSON body. For a reply, the key by which `world.reply` would give one.
    schema: Schema = field(default_factory=dict)
    is_required: bool = False


@dataclass
class TableColumn:
    name: str
    kind: ColumnKind
    is_required: bool = False  # It has no default, and cannot be null.
    is_nullable: bool = False
    is_key: bool = False
    is_unique: bool = False
    choices: list[Any] = field(default_factory=list)
    longest: int | None = None
    references: tuple[str, str] | None = None  # A table and its column.


@dataclass
class DatabaseTable:
    name: str
    columns: list[TableColumn]
    model: str = ""  # The key of its class, `module:name`.
    helpers: list[str] = field(default_factory=list)  # The keys of its managers and query sets.
    holds_users: bool = False

    @property
    def keys(self) -> list[TableColumn]:
        return [column for column in self.columns if column.is_key]

    def column(self, name: str) -> TableColumn | None:
        return next((column for column in self.columns if column.name == name), None)


@dataclass
class EntryPoint:
    """A way in which users reach a project's code."""

    kind: Literal["request", "command", "manage", "row"]
    address: str  # A path with `{name}` for its parameters, the `module:name` of a program, or a table.
    words: list[str]  # The method of a request, or the names of a subcommand.
    sources: list[tuple[str, str]]  # The path and the dotted name of each function and class that serves it.
    wants: list[Want] = field(default_factory=list)


@dataclass
class WorldDescription:
    tables: list[DatabaseTable] = field(default_factory=list)
    entries: list[EntryPoint] = field(default_factory=list)
    framework: str = ""  # Empty unless it has started.
    problem: str = ""  # Why it has not.


@dataclass
class WorldTrace:
    """What a call asked of the world, for the search to steer by. None of it is behavior."""

    wants: list[Want] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)  # SQL, with its values written out.
    tables: list[DatabaseTable] = field(default_factory=list)  # Those that no model describes.


@dataclass
class WorldStory:
    """An input's world in the application's own terms, for a report."""

    actions: list[str] = field(default_factory=list)  # Its requests or command lines.
    user: str = ""
    permissions: list[str] = field(default_factory=list)
    rows: list[tuple[str, Record]] = field(default_factory=list)  # Each with the values that the input states.
    replies: list[str] = field(default_factory=list)  # The status or the failure of each scripted one that was used.
    before: dict[str, Record] = field(default_factory=dict)  # What the call's changes to rows replaced.


def uses_world(setup: str) -> bool:
    """Whether an input with this setup builds a world of its own."""
    return f"from {WORLD_MODULE} import" in setup


def list_kind(item: ColumnKind) -> ColumnKind:
    """The kind of a column that holds an array of these."""
    return "ints" if item == "int" else "texts"
