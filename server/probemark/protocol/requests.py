"""All that a worker can be asked. No class has `==` or `repr`, since making those slows each worker's start."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .running import Call, RunnerSetup, UnitPosition
from .world import Application, PostgresServer


class WorkerRequest:
    """It gets one reply, unless its class says otherwise. That is a `FailedReply` if the worker's own code raised."""


@dataclass(eq=False, repr=False)
class StartRequest(WorkerRequest):
    """Close the sandbox. This is the first request to a new interpreter, which answers with a `HelloReply`."""

    folder: str
    use_kernel: bool
    setup: str
    code_cache: str
    writable: list[str]
    application: Application | None = None
    postgres: PostgresServer | None = None


class ForkRequest(WorkerRequest):
    """Fork. The copy serves the connection that comes with this request, and sends a `ForkReply` there."""


@dataclass(eq=False, repr=False)
class PreloadRequest(WorkerRequest):
    """Import libraries ahead of time."""

    modules: list[str]
    only_harmless: bool = False  # Leave out those that fail, or that import the project.
    not_ready: list[str] = field(default_factory=list)  # Packages that a harmless one does not import either.


@dataclass(eq=False, repr=False)
class VersionRequest(WorkerRequest):
    """A request that may read the project's files."""

    overlay: dict[str, str | None]  # See `protocol.overlay`.


@dataclass(eq=False, repr=False)
class ImportRequest(VersionRequest):
    """A request that is answered with an `ImportReply` once the import has ended or paused."""

    counted_on_import: dict[str, list[UnitPosition]]  # By path: the units that get counters before they are imported.
    patch_path: str | None  # The file to prepare for a `PatchRequest`.


@dataclass(eq=False, repr=False)
class ProjectPaths:
    root: str
    search_path: list[str]
    folder: str | None  # The scratch folder to move to.
    renamed_packages: dict[str, str] = field(default_factory=dict)  # The folder of each, which has another name.


@dataclass(eq=False, repr=False)
class LoadRequest(ImportRequest):
    """Import a module."""

    module: str
    path: str
    pause_at: str | None  # The file after whose leading imports to wait for a `ResumeRequest`.
    project: ProjectPaths | None  # None after an earlier load: that of the module's package, or of the setup alone.
    layout: int = 0  # As in `RunnerSetup`.
    only_for: str = ""  # The target in a notebook, which is imported without the cells that this does not need.
    cells: dict[str, dict[str, Any]] = field(default_factory=dict)  # For a script: see `importing.notebook`.


class ResumeRequest(ImportRequest):
    """Go on with a paused import."""


@dataclass(eq=False, repr=False)
class PatchRequest(VersionRequest):
    """Give the prepared file's functions the code that they have in this version."""

    edited: list[int]  # Positions among the file's outer functions.


@dataclass(eq=False, repr=False)
class InstrumentRequest(VersionRequest):
    """Put counters into functions that are already imported."""

    units: dict[str, list[UnitPosition]] = field(default_factory=dict)  # By path.
    modules: dict[str, str] = field(default_factory=dict)  # By path: the modules to import first.


@dataclass(eq=False, repr=False)
class DescribeRequest(VersionRequest):
    """Describe a `target`, a `hint`, a `class`, the `values` of variables, or the `world`."""

    about: str
    module: str
    name: Any  # For `values`, a list of modules and dotted names. For `world`, the modules with commands.


@dataclass(eq=False, repr=False)
class RunRequest(VersionRequest):
    """Run inputs. Each gets a `CallReply`, and a `DoneReply` follows the last."""

    setup: RunnerSetup
    calls: list[Call]
    steps: int
    seconds: float
