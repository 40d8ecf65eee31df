"""The object through which an input builds its world and makes its requests. Its methods are a stored format."""

from __future__ import annotations

import functools
import shlex
import sqlite3
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ...protocol.usual_values import number_of, usual_value
from ...protocol.world import Record
from .core.file_contents import content_of
from .core.project_writes import ProjectWrites
from .core.state import STATE, Answer, ScriptedReply
from .database import scratch
from .database.postgres.database import postgres_database
from .frameworks import commands, settings
from .frameworks.requests import encoded
from .orm import rows, sqlalchemy_models
from .outside.redis_server import STORE

HAND_WRITTEN = "database.sqlite3"  # The one that `connection` opens.


class World:
    def __init__(self) -> None:
        self.framework: Any = None  # A `WebFramework`, once it has started.
        self.writes = ProjectWrites()
        self.handed_out: dict[str, Any] = {}  # The objects that `get` gave, by the name of their row.
        self._connections: dict[str, Any] = {}
        STATE.resets += [self.handed_out.clear, self._connections.clear]

    def row(self, table: str, values: dict[str, Any] | None = None) -> None:
        """Adds a row, or changes the one that has its key. Other columns get usual values."""
        values = values or {}
        if STATE.is_in_call:
            STATE.story.actions.append(f"saving {table}({', '.join(f'{n}={v!r}' for n, v in values.items())})")
            rows.add_row(table, values)
            return
        try:
            key = rows.add_row(table, values)
        except Exception as error:
            if not rows.is_conflict(error):  # Such a row is left out.
                raise
        else:
            STATE.story.rows.append(_told(table, key, values))

    def table(self, statement: str) -> None:
        """Has every database that code opens by itself start with this `CREATE TABLE`."""

        def create(found: scratch.ScratchDatabase) -> None:
            if found not in made:
                made.append(found)
                found.create(statement)

        made: list[scratch.ScratchDatabase] = []
        scratch.before_statement.insert(0, create)
        STATE.clean_ups.append(functools.partial(scratch.before_statement.remove, create))
        if server := postgres_database():  # All code shares this one, and it is there already.
            create(server)

    def stored(self, name: str, text: str) -> None:
        """Has a file, such as an upload, seem to lie at this path below the project's folder."""
        self.writes.store(name, content_of(name, text))
        STATE.story.rows.append((name, {}))

    def redis(self, key: str, value: Any, kind: str = "") -> None:
        STORE.put(key, value, kind)
        STATE.story.rows.append((f"redis[{key!r}]", {"value": repr(value)}))

    def reply(self, key: str, parts: dict[str, Any] | None = None) -> None:
        """Scripts the next answer of a service. `key` is `GET`, `run`, `aws` or the like, and perhaps a word.

        `parts` may give its `status`, `json`, `text`, `headers` and `delay`, or a `failure`. The last one is repeated.
        """
        STATE.replies.append(ScriptedReply(key, **(parts or {})))

    def setting(self, name: str, value: Any) -> None:
        """Changes a setting of Django, of Flask's `config` or of pydantic-settings."""
        settings.change(name, value)
        STATE.story.rows.append((f"the setting {name}", {"value": repr(value)}))

    def permit(self, permission: str) -> None:
        """Gives whoever signs in a permission of Django's, such as `shop.change_invoice`."""
        STATE.story.permissions.append(permission)

    def remember(self, name: str, value: Any) -> None:
        """Has the session of Django or Flask hold a value, as an earlier request would have left it."""
        self.framework.remember(name, value)
        STATE.story.rows.append((f"session[{name!r}]", {"value": repr(value)}))

    def sign_in(self, number: int, subject: str = "") -> None:
        """Has the following requests come from this user. `subject` is the column that a token names the user by."""
        table = next((table for table in rows.all_tables().values() if table.holds_users), None)
        user, STATE.user = None, {"id": number, "name": usual_value("name", "text", number)}
        if table is not None:
            key = self._ensure(table.name, number)
            STATE.user = key | {
                name: value for name, value in rows.stored_row(table.name, key).items() if name not in key
            }
            user = self._load(table.name, key) if table.model else None
        STATE.subject = str(STATE.user.get(subject) or next(iter(STATE.user.values())))
        STATE.story.user = usual_value("name", "text", number)
        if self.framework:
            self.framework.sign_in(user)

    def request(
        self,
        method: str,
        path: str,
        query: Any = None,
        json: Any = None,
        form: Any = None,
        files: Any = None,
        headers: Any = None,
    ) -> Answer:
        """Sends a request through the application's routing and middleware."""
        request = encoded(
            method, path, {"query": query, "json": json, "form": form, "files": files, "headers": headers}
        )
        shown = (repr(part) for part in (json or form, files, headers) if part)
        who = [f"as {STATE.story.user}"] if STATE.story.user else []
        STATE.story.actions.append(" ".join([method, f"{path}?{request.query}" if query else path, *shown, *who]))
        answer: Answer = self.framework.send(request)
        return answer

    def run(self, program: str, words: list[str]) -> Answer:
        """Runs a command of click or typer. `program` is its `module:name`, or `flask`."""
        module, _, name = program.partition(":")
        command = getattr(import_module(module), name) if name else self.framework.app.cli
        title, app = module.partition(".")[0], getattr(self.framework, "app", None)
        return self._exit_status(functools.partial(commands.run_command, command, title, words, app), [title, *words])

    def manage(self, words: list[str]) -> Answer:
        """Runs a management command of Django."""
        return self._exit_status(functools.partial(self.framework.manage, words), ["manage.py", *words])

    def get(self, table: str, number: int) -> Any:
        """The object of a row, which is made if it is not there."""
        name = f"{table}[{number}]"
        if name not in self.handed_out:
            self.handed_out[name] = self._load(table, self._ensure(table, number))
        return self.handed_out[name]

    def objects(self, table: str, kind: str) -> Any:
        """The manager, or the query set, of a Django model that has the class with this name."""
        return self.framework.models.manager(table, kind)

    def session(self, is_async: bool | None = None) -> Any:
        """A session of SQLAlchemy."""
        return sqlalchemy_models.MODELS.session(is_async)

    def connection(self, driver: str = "sqlite3") -> Any:
        """The input's connection of `sqlite3`, `psycopg` or `psycopg2`."""
        if driver not in self._connections:  # It is kept, so that what a call leaves uncommitted can be seen.
            connection = import_module(driver).connect(HAND_WRITTEN if driver == "sqlite3" else "")
            if driver == "sqlite3":
                connection.row_factory = sqlite3.Row
            self._connections[driver] = connection
        return self._connections[driver]

    def incoming(self, method: str = "GET", query: Any = None, form: Any = None) -> Any:
        """A request object of Django's, from whoever is signed in."""
        parts = {"query": query, "json": None, "form": form, "files": None, "headers": None}
        return self.framework.incoming(encoded(method, "/", parts))

    def _ensure(self, table: str, number: int) -> dict[str, Any]:
        keys = rows.all_tables()[table].keys
        return rows.add_row(
            table, {key.name: usual_value(key.name, key.kind, number) for key in keys[:1] if len(keys) == 1}
        )

    def _load(self, table: str, key: dict[str, Any]) -> Any:
        models = rows.models_of(table)
        assert models is not None
        return models.load(table, key)

    def _exit_status(self, action: Callable[[], None], words: list[str]) -> Answer:
        STATE.story.actions.append(shlex.join(words))
        try:
            action()
        except SystemExit as ending:
            return Answer(
                {"status": f"exit {int(ending.code or 0) if isinstance(ending.code, (int, type(None))) else 1}"}
            )
        return Answer({"status": "exit 0"})


def _told(table: str, key: dict[str, Any], values: dict[str, Any]) -> tuple[str, Record]:
    """A row's name and its stated values. A user that it belongs to is called by name."""
    tables, record = rows.all_tables(), {}
    for name, value in values.items():
        column = tables[table].column(name) if table in tables else None
        parent = tables.get(column.references[0]) if column and column.references else None
        if parent and parent.holds_users and value is not None:
            record[name.removesuffix("_id")] = usual_value("name", "text", number_of(value))
        elif name not in key:
            record[name] = repr(value) if isinstance(value, str) else str(value)
    return f"{table}[{', '.join(map(repr, key.values()))}]", record


world = World()
