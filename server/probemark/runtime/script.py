"""Writes a program that runs one input without probemark. It carries the worker, which needs nothing installed."""

import base64
import dataclasses
import functools
import json
import os
import pprint
import zlib
from pathlib import Path
from typing import Any, Literal

import probemark
from probemark.protocol.running import Call
from probemark.protocol.world import uses_world
from probemark.runtime.host import FIXED
from probemark.runtime.import_job import ImportJob
from probemark.source.source_file import is_source

CARRIED = ("protocol", "system", "worker")
LEFT_OUT = ("worker/recording/", "worker/boot", "worker/bisim", "worker/parser")
ONLY_FOR_WORLDS = ("database/", "orm/", "frameworks/", "lifecycle", "world")  # In `worker/simulation`.
PURPOSES = {  # By the function of `worker.script` that the program calls.
    "show": "Makes one call in a sandbox, and prints what it did. Run it from the root of either version.",
    "report": "Makes the call that its argument describes, and prints what it did as JSON.",
    "debug": "Stops before one call. Databases and services are simulated, but there is no sandbox.",
}
PROGRAM = """\
\"\"\"{purpose}

Use the project's Python. It needs no service and no network.
\"\"\"

import base64
import importlib
import json
import os
import sys
import tempfile
import zlib

{given}

# A copy of the sandbox and the simulated services, as Python source.
SUPPORT = \"\"\"
{support}
\"\"\"

with tempfile.TemporaryDirectory() as folder:
    for name, text in json.loads(zlib.decompress(base64.b64decode(SUPPORT))).items():
        path = os.path.join(folder, "_probemark_worker", name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    sys.path.insert(0, folder)
    script = importlib.import_module("_probemark_worker.worker.script")
    for name in {modules}:
        importlib.import_module("_probemark_worker.worker.simulation." + name)
    sys.path.remove(folder)
script.{function}(SETUP, CALL, PROJECT)
"""


def script_for(call: Call, project: dict[str, Any], function: Literal["show", "debug"] = "show") -> str:
    """`project` comes from `project_of`."""
    lines = "".join(f"    {line!r}\n" for line in call.setup.splitlines(keepends=True))
    setup, described = f"(\n{lines})" if lines else "''", pprint.pformat(project, width=120, sort_dicts=False)
    has_world = project["application"] is not None or uses_world(call.setup)
    return _program(f"SETUP = {setup}\nCALL = {call.call!r}\n\nPROJECT = {described}", function, has_world)


def reporting_script() -> str:
    """A program for any input. Its argument is the setup, the call and the project, as a JSON list."""
    return _program("SETUP, CALL, PROJECT = json.loads(sys.argv[1])", "report", has_world=True)


def project_of(jobs: list[ImportJob], call: Call, watched: list[tuple[str, str]]) -> dict[str, Any]:
    """How a script starts a project. `jobs` import the call's module in each version; `watched` are variables."""
    job = jobs[-1]
    launch, root = job.launch, job.version.root
    application = launch.application and dataclasses.replace(launch.application, folder="")
    return {
        "modules": list(dict.fromkeys((item.module, item.file) for item in reversed(jobs))),
        "search_path": [_from_root(entry, root) for entry in job.search_path],
        "renamed_packages": {item.name: _from_root(item.folder, root) for item in job.renamed_packages},
        "environment": {**FIXED, **dict(launch.environment)},
        "setup": launch.setup,
        "application": application and dataclasses.asdict(application),
        "memory": job.version.settings(job.file).memory << 20,
        "globals": watched,
        "call": {"watch": call.watch, "seed": call.seed, "extra_steps": call.extra_steps},
        **({"notebook": {"only_for": job.only_for}} if job.only_for else {}),
    }


def _from_root(path: Path, root: Path) -> str:
    """With forward slashes, so that a script from Windows runs elsewhere too."""
    return os.path.relpath(path, root).replace(os.sep, "/")


def _program(given: str, function: str, has_world: bool) -> str:
    modules = ["lifecycle", "frameworks.asgi_app"] if has_world else []
    return PROGRAM.format(
        purpose=PURPOSES[function], given=given, support=_support(has_world), modules=modules, function=function
    )


@functools.cache
def _support(has_world: bool) -> str:
    top = Path(probemark.__file__).parent
    paths = (path for folder in CARRIED for path in sorted((top / folder).rglob("*")) if is_source(path))
    unwanted = (*LEFT_OUT, *(f"worker/simulation/{name}" for name in ONLY_FOR_WORLDS if not has_world))
    names = {path.relative_to(top).as_posix(): path for path in paths}
    sources = {name: path.read_text("utf-8") for name, path in names.items() if not name.startswith(unwanted)}
    return base64.encodebytes(zlib.compress(json.dumps(sources).encode(), 9)).decode().strip()
