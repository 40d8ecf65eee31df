"""Runs one input in this very process. A script carries this module, with the rest of the worker.

Each public function takes an input's setup and call, and how the project in the present folder is started: see
`runtime.script.project_of`.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from .. import system
from ..protocol import replies, requests
from ..protocol.observation import Observation
from ..protocol.running import Call, RunnerSetup
from ..protocol.world import POSTGRES_VARIABLE, WORLD_SECONDS, Application, PostgresServer
from .importing.notebook import ImportedNotebook
from .observing.lazy import settle
from .sandbox import Sandbox
from .serve import Worker
from .simulation.core.project_writes import ProjectWrites
from .simulation.outside import drivers
from .world.fake_clock_and_random import FakeClockAndRandom

STEPS = 2_000_000
KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CONDA_PREFIX")
ASK_FOR_SERVER = (
    f"This input needs PostgreSQL. Set {POSTGRES_VARIABLE} to the URL of a scratch server, on which it may make and "
    "drop databases called probemark_NUMBER."
)

Project = dict[str, Any]


def show(setup: str, call: str, project: Project) -> None:
    _print_run(Call(setup, call, show=True, **project["call"]), project, _as_lines)


def report(setup: str, call: str, project: Project) -> None:
    _print_run(Call(setup, call, **project["call"]), project, lambda seen: json.dumps(seen.behavior.in_version_2()))


def debug(setup: str, call: str, project: Project) -> None:
    """A debugger needs its own connection, threads and clock, so only the date is set, and nothing is refused."""
    from .simulation.lifecycle import Simulation

    root, writes, server = os.path.realpath(os.getcwd()), ProjectWrites(), _server(project)
    os.environ.update(project["environment"])
    sys.path[:0] = _search_path(root, project)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        writes.enter_project(root, folder)
        drivers.install(has_postgres=bool(server))
        FakeClockAndRandom().pin_datetime()
        simulation = Simulation(
            _application(project), lambda path: path.startswith(root) and "-packages" not in path, writes, server
        )
        with writes.during_import():
            exec(project["setup"], {"__name__": "setup"})
            if simulation.application:
                simulation.start()
            names = _names_for_debugging(root, project)
            simulation.after_import()
        simulation.begin(True)
        exec(setup, names)
        breakpoint()  # Set a breakpoint in your own code, and continue.
        print(repr(simulation.plain(settle(eval(call, names), Observation("returned")))))
        os.chdir(root)


def _names_for_debugging(root: str, project: Project) -> dict[str, Any]:
    module, file = project["modules"][0]
    if "notebook" not in project:
        return dict(vars(importlib.import_module(module)))
    notebook, names = (
        ImportedNotebook(os.path.join(root, file), project["notebook"]["only_for"], {}),
        {"__name__": module},
    )
    with open(notebook.path, "rb") as opened:
        exec(notebook.needed_text(notebook.source_of(opened.read())), names)
    return names


class _Kept:
    """In place of a connection to the pool."""

    def __init__(self) -> None:
        self.observations: list[Observation] = []

    def send(self, reply: replies.WorkerReply) -> None:
        if isinstance(reply, replies.CallReply):
            self.observations.append(reply.observation)
            reply.is_spoiled = False  # No input follows, so the process need not end before it has printed.


def _print_run(call: Call, project: Project, describe: Callable[[Observation], str]) -> None:
    """Runs the call in a sandbox, prints its description, and ends the process."""
    root, folder = os.path.realpath(os.getcwd()), os.path.realpath(tempfile.mkdtemp())
    server = _server(project)
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    os.environ.clear()
    os.environ.update({**kept, **project["environment"]})
    with open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace") as output:
        os.dup2(2, 1)  # What an import prints is not the input's doing.
        work, code = (tempfile.mkdtemp(dir=folder) for _ in range(2))
        use_kernel, application = system.has_kernel_sandbox() and not server, _application(project)
        sandbox = Sandbox(
            requests.StartRequest(work, use_kernel, project["setup"], code, [folder], application, server)
        )
        try:
            seen = _run(sandbox, root, call, project)
            print(seen if isinstance(seen, str) else describe(seen), file=output)
            if application and application.needs_postgres and not server and getattr(seen, "is_blocked", False):
                print(ASK_FOR_SERVER, file=output)
        finally:
            with sandbox.guard.paused(), contextlib.suppress(OSError):
                os.chdir(root)
                shutil.rmtree(folder)
    os._exit(0)  # The project's threads and exit handlers are not waited for.


def _run(sandbox: Sandbox, root: str, call: Call, project: Project) -> Observation | str:
    """Text says why the module does not import."""
    kept: Any = _Kept()
    worker = Worker(kept, sandbox, project["setup"])
    present = (item for item in project["modules"] if os.path.exists(os.path.join(root, item[1])))
    module, file = next(present, project["modules"][0])
    renamed = {name: os.path.join(root, entry) for name, entry in project["renamed_packages"].items()}
    paths = requests.ProjectPaths(root, _search_path(root, project), None, renamed)
    path, notebook = os.path.join(root, file), project.get("notebook", {})
    loaded = worker.answer(requests.LoadRequest({}, {}, None, module, path, None, paths, **notebook))
    if isinstance(loaded, replies.ImportReply) and loaded.exception:
        return f"the import raises {loaded.exception.error}: {loaded.exception.text.replace(root, '.')}"
    runner = RunnerSetup(module or "builtins", project["memory"], globals=project["globals"])
    worker.answer(requests.RunRequest({}, runner, [call], STEPS, WORLD_SECONDS))
    seen: Observation = kept.observations[0]
    return seen


def _application(project: Project) -> Application | None:
    return Application(**project["application"]) if project["application"] else None


def _server(project: Project) -> PostgresServer | None:
    """The one that the environment names, if the project needs one. Without it, SQLite stands in as far as it can."""
    application, url = _application(project), urlsplit(os.environ.get(POSTGRES_VARIABLE, ""))
    if not (application and application.needs_postgres and url.scheme):
        return None
    host, port = parse_qs(url.query).get("host", [url.hostname or "localhost"])[0], url.port or PostgresServer.port
    address = host if host.startswith("/") else socket.gethostbyname(host)
    user, password = unquote(url.username or "postgres"), unquote(url.password or "")
    return PostgresServer(address, port, user, password, url.path.strip("/") or PostgresServer.database)


def _search_path(root: str, project: Project) -> list[str]:
    return [os.path.normpath(os.path.join(root, entry)) for entry in project["search_path"]]


def _as_lines(seen: Observation) -> str:
    if seen.ending == "invalid":
        return f"the setup raises {seen.failure and seen.failure.error}"
    if seen.outcome is None:
        return "does not finish"
    lines = [] if seen.behavior.response else [f"{seen.outcome.kind} {seen.outcome.text}"]
    aspects = {**seen.behavior.in_version_2(), "effects": [effect.notation for effect in seen.behavior.effects]}
    if aspects.get("value") == seen.outcome.text:
        del aspects["value"]
    lines += (f"{name}: {json.dumps(part, ensure_ascii=False)}" for name, part in aspects.items() if part)
    return "\n".join(lines)
