"""All that a worker can answer. No class has `==` or `repr`, since making those slows each worker's start."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .observation import Observation


class WorkerReply:
    """Users' code can forge one, so `runtime.messages` checks each before anything else reads it."""


@dataclass(eq=False, repr=False)
class ReadsReport:
    """What a process has read for the first time since its last report."""

    modules: dict[str, str] = field(default_factory=dict)  # The project's, by path, each with its digest.
    data_files: list[str] = field(default_factory=list)  # The project's.
    states: dict[str, str] = field(default_factory=dict)  # Of anything on the machine; see `file_states`.


@dataclass(eq=False, repr=False)
class ImportException:
    """The exception that ended an import."""

    error: str
    text: str
    missing: str | None  # The module that was not found.
    frames: list[tuple[str, int]]  # Paths and lines in the project, the innermost last.
    is_refused: bool
    is_in_setup: bool


@dataclass(eq=False, repr=False)
class HelloReply(WorkerReply):
    version: str
    layers: list[str]  # The kernel's means of containment that are in force.
    path: list[str]
    standard_library: str


@dataclass(eq=False, repr=False)
class ForkReply(WorkerReply):
    pid: int


@dataclass(eq=False, repr=False)
class ImportReply(WorkerReply):
    """The answer to a request that imports, patches or instruments code."""

    reads: ReadsReport | None = None
    libraries: list[str] = field(default_factory=list)  # Those that were newly imported.
    hits: list[int] = field(default_factory=list)
    exception: ImportException | None = None
    is_paused: bool = False
    patchable: list[int] | None = None  # The prepared file's outer functions that the import did not run.


@dataclass(eq=False, repr=False)
class DescribeReply(WorkerReply):
    answer: Any
    reads: ReadsReport | None = None


@dataclass(eq=False, repr=False)
class CallReply(WorkerReply):
    observation: Observation
    reads: ReadsReport | None = None
    avoid: list[str] = field(default_factory=list)  # Members that were found to hang when read.
    wrote_files: bool = False
    is_spoiled: bool = False  # The process is beyond repair, and ends after this reply.


@dataclass(eq=False, repr=False)
class ProgressReply(WorkerReply):
    """An input is slow for a reason that is not its own fault, so the wait for it starts again."""


@dataclass(eq=False, repr=False)
class DoneReply(WorkerReply):
    libraries: list[str] = field(default_factory=list)  # Those that were newly imported.


@dataclass(eq=False, repr=False)
class FailedReply(WorkerReply):
    error: str
    text: str
