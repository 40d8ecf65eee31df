"""Starts the simulation and a project's application, and takes the world through one input after another."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ...protocol.world import NOT_COMMITTED, WORLD_MODULE, Application, PostgresServer, Record, WorldDescription
from . import world as world_module
from .core import shortcuts, spies
from .core.project_writes import ProjectWrites
from .core.state import STATE, Answer
from .database import contents, scratch
from .database.contents import Rows
from .database.postgres import clients as postgres_clients
from .database.postgres.database import PostgresDatabase
from .database.sqlite import connections as sqlite_connections
from .frameworks import commands, django_app, flask_app, settings
from .orm import rows, sqlalchemy_models
from .outside import aws, mail, programs, redis_server, tasks, web
from .world import world

DEEPEST_RESULT, LONGEST_RESULT = 5, 200
START_FILE = "<start>"
CONFIGURATION = (".py", ".cfg", ".ini", ".toml", ".env", ".yaml", ".yml")
PASS_PATHS_ON = (__name__.partition(".")[0], "genericpath", "posixpath", "os", "pathlib", "gzip", "shutil")
# Models whose rows come with signing in or with the schema, so that no input needs to make them.
FRAMEWORKS_OWN = (
    ".sessions.models:Session", ".contenttypes.models:ContentType", ".authtoken.models:Token", ".admin.models:LogEntry",
)  # fmt: skip


@dataclass
class WorldOutcome:
    """What a call has done to the world."""

    response: Record
    database: Rows
    sent: list[Record]


class Simulation:
    """A process has at most one."""

    def __init__(
        self,
        application: Application | None,
        is_project_file: Callable[[str], bool],
        writes: ProjectWrites,
        server: PostgresServer | None = None,
    ) -> None:
        """With an application, it has to be made before any library is imported."""
        self.application, self.state, self.problem = application, STATE, ""
        self.lacks_postgres = application is not None and application.needs_postgres and server is None
        self._writes = world.writes = writes
        writes.on_missing = _note_missing_file
        self._was_written: dict[str, bool] = {}  # By the setup, for each database.
        self._before: dict[str, Callable[[], Rows]] = {}  # Each database as the call found it.
        self._stores_before: Rows = {}
        STATE.is_project_file, STATE.is_on = is_project_file, application is not None
        sys.modules[WORLD_MODULE] = world_module
        for part in (
            spies,
            shortcuts,
            scratch,
            sqlite_connections,
            rows,
            web,
            mail,
            programs,
            aws,
            tasks,
            redis_server,
        ):
            part.install()
        scratch.before_statement.append(self._note_supplied_rows)
        if application is None:
            self._adopt_connections()
            return
        if server:
            scratch.DATABASES[scratch.MAIN] = PostgresDatabase(server)
            postgres_clients.install()
        for part in (sqlalchemy_models, settings, django_app, flask_app):
            part.install()
        if application.framework == "asgi":  # It imports asyncio, which is slow.
            import_module(".frameworks.asgi_app", __package__).install()
        for name, value in application.environment:
            os.environ.setdefault(name, value)

    def start(self) -> None:
        """Starts the application. If that fails, code that can do without it is still judged."""
        application = self.application
        assert application is not None
        for start in application.starts:
            try:
                self._start_framework(application.framework, start)
            except Exception as error:
                self.problem = self.problem or f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
            else:
                self.problem = ""
                break
        self.after_import()
        for seed in application.seeds:
            self._run_seed(seed)

    def after_import(self, sources: Iterable[bytes] = ()) -> None:
        """Makes the tables of new models, and keeps the databases as those that every input starts from.

        `sources` are those of the project's modules.
        """
        if self.application is None:
            return
        if "boto3" in sys.modules:
            aws.load_models(sources)
        for models in rows.MODELS:
            models.create_tables()
        for found in scratch.DATABASES.values():
            found.keep_as_template()
        STATE.clear()

    def describe(self, modules: list[str]) -> WorldDescription:
        """`modules` are those that may define commands."""
        entries = list(world.framework.entries()) if world.framework else []
        entries += commands.entries_in(modules)
        framework = self.application.framework if self.application and world.framework else ""
        tables = [table for table in rows.all_tables().values() if not table.model.endswith(FRAMEWORKS_OWN)]
        return WorldDescription(tables, entries, framework, self.problem)

    def begin(self, is_on: bool, is_spying: bool = False) -> None:
        """Precedes an input's setup. Without `is_on`, only the application's own database is simulated."""
        STATE.clear()
        STATE.is_on, STATE.is_spying = is_on, is_spying
        if is_on:
            self._writes.install()
            self._writes.is_on = True
            if world.framework:
                world.framework.begin()

    def begin_call(self) -> None:
        self._before = {name: found.snapshot() for name, found in scratch.DATABASES.items()}
        self._was_written = {name: found.was_written for name, found in scratch.DATABASES.items()}
        for found in scratch.DATABASES.values():
            found.was_written = False
        self._stores_before = self._store_contents()
        STATE.sent, STATE.crash, STATE.is_in_call = [], None, True

    def plain(self, value: Any, depth: int = 0) -> Any:
        """A result with its rows, queries and responses turned into plain data, which holds nothing incidental."""
        if not (rows.MODELS or world.framework) or depth > DEEPEST_RESULT:
            return value
        for library in (*rows.MODELS, *filter(None, [world.framework])):
            value = library.plain(value)
        if (type(value) in (list, tuple) or isinstance(value, rows.Results)) and len(value) <= LONGEST_RESULT:
            items = [self.plain(item, depth + 1) for item in value]
            return value if all(new is old for new, old in zip(items, value)) else type(value)(items)
        if type(value) is dict and len(value) <= LONGEST_RESULT:
            entries = {key: self.plain(item, depth + 1) for key, item in value.items()}
            return value if all(entries[key] is item for key, item in value.items()) else entries
        return value

    def end_call(self, result: Any) -> WorldOutcome:
        """What the call has committed, and sent. A function's caller may commit what it left open, so that counts."""
        STATE.is_in_call = False
        self._run_clean_ups()
        is_function = not STATE.story.actions
        if is_function and sqlalchemy_models.MODELS in rows.MODELS:
            sqlalchemy_models.MODELS.flush()
        stores = self._store_contents()
        database, STATE.story.before = contents.changes(self._stores_before, stores)
        for name, found in scratch.DATABASES.items():
            if found.was_written:
                database |= self._changes_to(name, found, is_function)
            if name != scratch.MAIN or (found.was_written and isinstance(found, PostgresDatabase)):
                STATE.trace.tables += [found.describe(item) for item in found.table_names() if not rows.models_of(item)]
        return WorldOutcome(result.record if isinstance(result, Answer) else {}, database, STATE.sent)

    def end(self) -> None:
        """Follows every input, however it ended."""
        STATE.is_in_call = False
        self._run_clean_ups()
        for name, was_written in self._was_written.items():
            scratch.DATABASES[name].was_written |= was_written
        self._was_written = {}
        for reset in STATE.resets:
            reset()
        STATE.is_on = self.application is not None
        self._writes.is_on = False

    def _start_framework(self, framework: str, start: str) -> None:
        if framework == "django":
            world.framework = world.framework or django_app.DjangoApplication(start)
            world.framework.finish_start()
            return
        names: dict[str, Any] = {"__name__": "start"}
        exec(compile(start, START_FILE, "exec", dont_inherit=True), names)
        if framework == "flask":
            world.framework = flask_app.FlaskApplication(names["app"])
        else:
            world.framework = import_module(".frameworks.asgi_app", __package__).AsgiApplication(names["app"])

    def _run_seed(self, seed: str) -> None:
        self.begin(True)
        with contextlib.suppress(Exception):  # Rows are made as they are needed anyway.
            exec(compile(seed, START_FILE, "exec", dont_inherit=True), {"__name__": "start"})
            scratch.DATABASES[scratch.MAIN].keep_as_template()
        self.end()

    def _run_clean_ups(self) -> None:
        while STATE.clean_ups:
            with contextlib.suppress(Exception):
                STATE.clean_ups.pop()()

    def _changes_to(self, name: str, found: scratch.ScratchDatabase, counts_open_work: bool) -> Rows:
        before = self._before[name]() if name in self._before else {}
        open_rows = found.uncommitted_rows() if counts_open_work else None
        committed = found.committed_rows()
        changes, replaced = contents.changes(before, committed)
        STATE.story.before |= replaced
        if open_rows is not None:
            for whole, part in zip((changes, STATE.story.before), contents.changes(committed, open_rows)):
                whole |= {row + NOT_COMMITTED: record for row, record in part.items()}
        return changes

    def _store_contents(self) -> Rows:
        """What caches hold, and the objects that the input was handed."""
        found = {f"{name}[{key}]": record for name, read in STATE.stores.items() for key, record in read().items()}
        for name, handed in world.handed_out.items():
            loaded = {key: item for key, item in vars(handed).items() if not key.startswith("_") and _is_scalar(item)}
            if "_sa_instance_state" not in vars(handed):  # A session writes what is assigned to its objects.
                found[f"the object for {name}"] = {key: repr(item) for key, item in loaded.items()}
        return found

    def _note_supplied_rows(self, found: scratch.ScratchDatabase) -> None:
        """Rows that had to wait for their table are part of what the call found, and not of what it did."""
        if rows.supplied:
            rows.supplied.clear()
            self._before |= {name: found.snapshot() for name, other in scratch.DATABASES.items() if other is found}

    def _adopt_connections(self) -> None:
        for name, module in list(sys.modules.items()):
            if STATE.is_project_file(getattr(module, "__dict__", {}).get("__file__") or ""):
                for variable, value in list(vars(module).items()):
                    if issubclass(type(value), sqlite3.Connection):
                        sqlite_connections.adopt(f"{name}.{variable}", value)


def _note_missing_file(name: str) -> None:
    """Notes one that the project's own code, or a storage, looks for. Loaders of templates and modules try many."""
    frame: Any = sys._getframe(2)
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in PASS_PATHS_ON:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "") if frame else ""
    is_stored = frame and (STATE.is_project_file(frame.f_code.co_filename) or module.startswith("django.core.files"))
    if is_stored and not name.endswith(CONFIGURATION):
        STATE.want("stored", name)


def _is_scalar(value: Any) -> bool:
    return type(value).__module__ in ("builtins", "datetime", "decimal", "uuid") and not callable(value)
