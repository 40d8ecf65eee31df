"""Runs one input in this very process, and prints what it did. A script carries this, with the rest of the worker."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
from typing import Any

from .. import system
from ..protocol import replies, requests
from ..protocol.observation import Observation
from ..protocol.running import Call, RunnerSetup
from ..protocol.world import WORLD_SECONDS, Application
from .sandbox import Sandbox
from .serve import Worker

STEPS = 2_000_000
KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CONDA_PREFIX")


class _Kept:
    """In place of a connection to the pool."""

    def __init__(self) -> None:
        self.replies: list[replies.WorkerReply] = []

    def send(self, reply: replies.WorkerReply) -> None:
        self.replies.append(reply)
        if isinstance(reply, replies.CallReply):
            reply.is_spoiled = False  # No input follows, so the process need not end before it has printed.


def main(setup: str, call: str, project: dict[str, Any]) -> None:
    """`project` says how the project in the present folder is started: see `runtime.script`."""
    root, folder = os.path.realpath(os.getcwd()), os.path.realpath(tempfile.mkdtemp())
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    os.environ.clear()
    os.environ.update({**kept, **project["environment"]})
    with open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace") as output:
        os.dup2(2, 1)  # What an import prints is not the input's doing.
        work, code = (os.path.join(folder, name) for name in ("work", "code"))
        os.mkdir(work)
        os.mkdir(code)
        application = Application(**project["application"]) if project["application"] else None
        start = requests.StartRequest(work, system.has_kernel_sandbox(), project["setup"], code, [folder], application)
        sandbox = Sandbox(start)
        try:
            output.write(_run(sandbox, root, Call(setup, call, show=True, **project["call"]), project) + "\n")
        finally:
            with sandbox.guard.paused(), contextlib.suppress(OSError):
                os.chdir(root)
                shutil.rmtree(folder)
    os._exit(0)  # The project's threads and exit handlers are not waited for.


def _run(sandbox: Sandbox, root: str, call: Call, project: dict[str, Any]) -> str:
    kept: Any = _Kept()
    worker = Worker(kept, sandbox, project["setup"])
    present = (item for item in project["modules"] if os.path.exists(os.path.join(root, item[1])))
    module, file = next(present, project["modules"][0])
    folders = [os.path.normpath(os.path.join(root, entry)) for entry in project["search_path"]]
    renamed = {name: os.path.join(root, entry) for name, entry in project["renamed_packages"].items()}
    paths = requests.ProjectPaths(root, folders, None, renamed)
    loaded = worker.answer(requests.LoadRequest({}, {}, None, module, os.path.join(root, file), None, paths))
    if isinstance(loaded, replies.ImportReply) and loaded.exception:
        return f"the import raises {loaded.exception.error}: {loaded.exception.text.replace(root, '.')}"
    runner = RunnerSetup(module or "builtins", project["memory"], globals=project["globals"])
    worker.answer(requests.RunRequest({}, runner, [call], STEPS, WORLD_SECONDS))
    return _described(next(reply.observation for reply in kept.replies if isinstance(reply, replies.CallReply)))


def _described(seen: Observation) -> str:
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
