"""A process that has imported one module of one version. Its forks run the inputs."""

from __future__ import annotations

import itertools
import json
import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from probemark.cancel import Cancel, Cancelled
from probemark.protocol.file_states import FILE, UNSURE
from probemark.protocol.replies import DescribeReply, FailedReply, ImportReply, ReadsReport
from probemark.protocol.requests import DescribeRequest, InstrumentRequest, PatchRequest, PreloadRequest
from probemark.runtime.descriptions import is_description
from probemark.runtime.host import Host
from probemark.runtime.looks import seen_in, with_folders
from probemark.runtime.numbering import Numbering
from probemark.runtime.numbering import Placed as Placed
from probemark.runtime.process import Process, WorkerLost
from probemark.runtime.spawning import COPIES_AFTER_A_PAUSE
from probemark.runtime.steps import Steps, side_by_side
from probemark.source.outline import Outline
from probemark.source.source_file import Location
from probemark.source.version import Version

DESCRIBE_SECONDS = 10.0
ALTER_SECONDS = 30.0
COPIES_FOR_A_SAVE = 3  # One searches and two confirm. The edited version needs one more, which describes it.
SLOW_IMPORT_SECONDS = 0.06  # Copies cost memory, so a quicker rest of an import is left to those of the paused one.


@dataclass(frozen=True)
class ImportFailure:
    kind: Literal["raised", "timeout", "crashed"]
    error: str = ""  # The exception's class. After a crash, that of the worker's own exception, if there was one.
    text: str = ""  # The exception's own text.
    missing: str | None = None  # The module that was not found.
    frames: tuple[Location, ...] = ()  # In the project's files, the innermost last.
    is_refused: bool = False  # The sandbox refused something.
    is_in_setup: bool = False  # It was the `setup` setting that failed.
    seconds: float = 0  # The limit that ran out.


@dataclass
class FileReads:
    """What a loaded module and its forks have looked at, beside the modules that it imported."""

    late_files: dict[str, str | None] = field(default_factory=dict)  # Modules that only forks imported, by path.
    data_files: set[str] = field(default_factory=set)
    states: dict[str, str] = field(default_factory=dict)  # See `protocol.file_states`.

    def copy(self) -> FileReads:
        return FileReads(dict(self.late_files), set(self.data_files), dict(self.states))

    def note(self, report: ReadsReport) -> None:
        """Adds a report. A file's first state stays: if that is outdated, so is every answer that followed."""
        self.states = report.states | self.states
        self.data_files.update(report.data_files)

    def note_from_fork(self, report: ReadsReport) -> None:
        """Adds a fork's report. If two forks imported different texts of a file, no answer can be kept."""
        self.note(report)
        for path, digest in report.modules.items():
            if self.late_files.setdefault(path, digest) != digest:
                self.states[FILE] = UNSURE


class LoadedModule:
    def __init__(self, host: Host, process: Process, folder: Path | None, numbering: Numbering, key: Any) -> None:
        self.host = host
        self.process = process
        self.numbering = numbering
        self.key = key
        self.failure: ImportFailure | None = None
        self.is_paused = False
        self.is_patched = False  # It differs from a finished import only in the bodies of functions.
        self.import_seconds = 0.0  # Of the part that its ancestors had not done.
        self.import_hits: list[int] = []
        self.files: dict[str, str | None] = {}  # Path and digest of all that the import read.
        self.reads = FileReads()
        self.complete_modules: set[str] = set()  # Those that it is known to need no further import for.
        self.ancestors: tuple[LoadedModule, ...] = ()  # Its parent first.
        self.patchable: frozenset[int] | None = None  # The edited file's functions that the import did not run.
        self.outline: Outline | None = None  # In a patch base: the edited file as it was imported.
        self.prepared_for: str | None = None  # The file that was being edited when the import got to it.
        self.version: Version
        self.overlay: dict[str, str | None] = {}
        self.cancel = Cancel()
        self._looks: dict[str, object] = {}  # What the import saw of the project beside `files`, by read.
        self._folder = folder
        self._describer: Process | None = None
        self._spare: Process | None = None
        self._answers: dict[str, Any] = {}
        self._libraries: dict[str, bool] = {}  # Whether each has been asked for yet.
        self._is_parent = False
        self._held: Version | None = None
        self._unlisted: tuple[int, list[str]] = (0, [])  # With the number of files when they were worked out.
        self._file_being_edited: str | None = None

    @property
    def has_compiled_library(self) -> bool:
        """Whether it may hold code from outside the standard library that opens files unseen."""
        return any(map(self.host.is_compiled_library, self.reads.states))

    def child(self, key: Any) -> LoadedModule:
        """A fork that goes on importing, or is patched."""
        self._is_parent, spare, self._spare = True, self._spare, None
        numbering = self.numbering.only(lambda file: self.version.path_of(file) in self.files)
        child = LoadedModule(self.host, spare if spare and spare.is_running() else self.fork(), None, numbering, key)
        child.files, child.reads, child.import_hits = dict(self.files), self.reads.copy(), self.import_hits
        child.ancestors, child._looks = (self, *self.ancestors), dict(self._looks)
        return child

    def prepare_for_save(self) -> None:
        """Imports the libraries and makes the copies that the next save would otherwise wait for."""
        self._preload()
        if self.outline and self._spare is None:
            self._spare = self.fork()
        if self.is_paused:  # One more finishes the import.
            self.process.stock(COPIES_AFTER_A_PAUSE + 1)
        elif not self.ancestors or (self.outline and self.import_seconds > SLOW_IMPORT_SECONDS):
            self.process.stock(COPIES_FOR_A_SAVE + bool(self.outline))

    def may_become_patch_base(self, file: str) -> bool:
        """Whether its forks could be given other function bodies for this file."""
        path = self.version.path_of(file)
        is_as_parsed = self.files.get(path) == self.version.digest(path) and path not in self.reads.data_files
        return self.patchable is not None and is_as_parsed and not self.failure and bool(self.version.outline(file))

    def overlook_size_of(self, path: str) -> None:
        """Keeps a paused import valid when the file that it is paused at grows: it has found that file, not read it."""
        self._looks.pop(FILE + path, None)

    def become_patch_base(self, file: str) -> None:
        """Makes `holds` overlook this file. In return, each fork must be patched before it is used."""
        self.outline, self._file_being_edited = self.version.outline(file), self.version.path_of(file)

    def patch(self, file: str, edited: list[int]) -> bool:
        """Swaps in its version's code for a file. Returns whether that worked; if not, the process is of no use."""
        path = self.version.path_of(file)
        if self.files[path] != self.version.digest(path):
            self._alter(PatchRequest(self.overlay, edited))
            self.is_patched = True
        return self.files[path] == self.version.digest(path)

    def finish_import(self, seconds: float) -> None:
        """Waits for the import that was asked for, and notes how it went."""
        try:
            reply = self._receive_import_reply(seconds)
        except WorkerLost as lost:
            self.failure = ImportFailure("timeout", seconds=seconds) if lost.timed_out else ImportFailure("crashed")
            return
        if isinstance(reply, FailedReply):
            self.failure = ImportFailure("crashed", reply.error, reply.text)
            return
        self.is_paused, self.import_hits = reply.is_paused, [*self.import_hits, *reply.hits]
        self.patchable = None if reply.patchable is None else frozenset(reply.patchable)
        if raised := reply.exception:
            frames = tuple(Location(self.version.name_of(path), line) for path, line in raised.frames)
            self.failure = ImportFailure(
                "raised", raised.error, raised.text, raised.missing, frames, raised.is_refused, raised.is_in_setup
            )

    def holds(self, version: Version, suspects: Iterable[str] | None = None) -> bool:
        """Whether all that it imported is the same in a version. Of the listed files, only `suspects` can differ."""
        if self.failure or not self.process.is_running():
            return False
        if version is self._held:
            return True
        paths: Iterable[str] = self.files
        looks: Iterable[str] = self._looks
        if suspects is not None:
            suspect_paths = list(map(version.path_of, suspects))
            paths = itertools.chain(suspect_paths, self._unlisted_paths())
            near = with_folders(suspect_paths)
            looks = (read for read in looks if read.partition(":")[2] in near)
        known = (path for path in paths if path in self.files and path != self._file_being_edited)
        holds = all(version.digest(path) == self.files[path] for path in known)
        holds = holds and all(seen_in(version, read) == self._looks[read] for read in looks if self._is_look(read))
        self._held = version if holds and suspects is None else None
        return holds

    def instrument(self, units: Iterable[Placed], imported_late: Iterable[str] = ()) -> Steps[None]:
        """Puts counters into the units whose files are imported, after importing the files in `imported_late`."""
        late = {self.version.path_of(file): self.version.placement(file).module for file in imported_late}
        late = {path: module for path, module in late.items() if path not in self.files}
        if late:
            yield from self._altering(InstrumentRequest(self.overlay, modules=late))
            self._note_files(late)
        loaded = (placed for placed in units if self.version.path_of(placed[0]) in self.files)
        if positions := self.numbering.add(self.version, loaded):
            yield from self._altering(InstrumentRequest(self.overlay, positions))

    def describe(self, about: str, module: str, name: Any) -> Any:
        """The JSON that answers a `DescribeRequest`, or None if there is no answer."""
        key = json.dumps([about, module, name])
        if key not in self._answers:
            try:
                self._answers[key] = self._ask_describer(DescribeRequest(self.overlay, about, module, name))
            except WorkerLost:
                if not self.process.is_running():
                    raise
                self._answers[key] = None
            except Cancelled:
                self._end_describer()
                raise
        return self._answers[key]

    def prepare(self) -> None:
        """Does ahead of time what the first comparison would wait for."""
        self._alter(InstrumentRequest(self.overlay))
        self.describe("hint", "builtins", "int")

    def fork(self) -> Process:
        """A copy of the process, which first imports the libraries that earlier copies had to."""
        self._preload()
        return self.process.copy()

    def note_libraries(self, names: list[str]) -> None:
        """Notes libraries that a fork imported, so that later forks need not import them again."""
        self._libraries = dict.fromkeys(names, False) | self._libraries
        self.host.note_libraries(names)

    def end_idle_forks(self) -> None:
        """Ends the describer and the spare fork. They are made again when they are needed."""
        self._end_describer()
        self.process.stock(0)
        if self._spare is not None:
            self._spare.close()
            self._spare = None

    def close(self) -> None:
        self.end_idle_forks()
        self.process.close()
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _unlisted_paths(self) -> list[str]:
        """The files that it read and that its version does not list: data files, and the modules that git ignores."""
        if self._unlisted[0] != len(self.files):
            listed = set(self.version.sources)
            self._unlisted = len(self.files), [path for path in self.files if self.version.name_of(path) not in listed]
        return self._unlisted[1]

    def _preload(self) -> None:
        """Has the process import the libraries that its forks had to import."""
        if missing := [name for name, asked in self._libraries.items() if not asked]:
            not_ready = ["django"] if self.is_paused and self.host.launch.is_django else []
            self.process.alter(PreloadRequest(missing, self._is_parent, not_ready))
            self.process.replies_to_skip += 1
            self._libraries |= dict.fromkeys(missing, True)

    def _ask_describer(self, request: DescribeRequest) -> Any:
        """Asks a fork, since evaluating hints can import and run anything."""
        if self._describer is None or not self._describer.is_running():
            self._describer = self.process.copy()
            self._describer.wait_until_ready(self.cancel)
        self._describer.send(request)
        reply = self._describer.receive(DESCRIBE_SECONDS, self.cancel)
        if not isinstance(reply, DescribeReply):
            return None
        if reply.reads:
            self.reads.note_from_fork(reply.reads)
        return reply.answer if is_description(reply.answer, request.about) else None

    def _end_describer(self) -> None:
        if self._describer is not None:
            self._describer.close()

    def _alter(self, request: PatchRequest | InstrumentRequest) -> None:
        """Has the process change its own code, and waits for that."""
        side_by_side([self._altering(request)])

    def _altering(self, request: PatchRequest | InstrumentRequest) -> Steps[None]:
        self.process.alter(request)
        try:
            yield
            self._receive_import_reply(ALTER_SECONDS)
        except (Cancelled, GeneratorExit):
            if isinstance(request, InstrumentRequest) and request.modules:  # We would not learn what they import.
                self.process.close()
            self.process.replies_to_skip += 1
            raise

    def _receive_import_reply(self, seconds: float) -> ImportReply | FailedReply:
        """Waits for the next reply, and notes the files and libraries that it reports."""
        reply = self.process.receive(seconds, self.cancel)
        if isinstance(reply, FailedReply):
            return reply
        if not isinstance(reply, ImportReply):
            self.process.close()
            raise WorkerLost
        if reply.reads:
            self.files |= reply.reads.modules
            self._note_files(reply.reads.data_files)
            self._note_looks(reply.reads.states)
            self.reads.note(reply.reads)
            self.host.note_reads(reply.reads.states, self.version.root)
        self.host.note_libraries(reply.libraries)
        launch = self.host.launch
        # Once Django has started, importing a library may register its models, and so change what later modules see.
        if self.ancestors and (self.ancestors[0].is_paused or not launch.is_django):
            configured = launch.configured_packages  # The order of their modules matters.
            others = [name for name in reply.libraries if name.partition(".")[0] not in configured]
            self.ancestors[0].note_libraries(others)
        return reply

    def _note_looks(self, reads: Iterable[str]) -> None:
        inside = os.path.join(self.version.root, "")
        for read in reads:
            path = read.partition(":")[2]
            is_projects = (path + os.sep).startswith(inside) and "-packages" not in path[len(inside) :]
            if is_projects and read not in self._looks and self._is_look(read):
                self._looks[read] = seen_in(self.version, read)

    def _is_look(self, read: str) -> bool:
        """Whether a read tells more than the content of the files that the import has read does."""
        return self.files.get(read.removeprefix(FILE)) is None

    def _note_files(self, paths: Iterable[str]) -> None:
        self.files |= {path: self.version.digest(path) for path in paths if path not in self.files}
