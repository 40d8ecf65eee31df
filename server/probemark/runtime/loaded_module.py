"""A process that has imported one module of one version. Its forks run the inputs."""

from __future__ import annotations

import itertools
import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probemark.cancel import Cancel, Cancelled
from probemark.runtime.file_reads import FileReads
from probemark.runtime.host import Host
from probemark.runtime.messages import description_in, is_load_reply
from probemark.runtime.process import Message, Process, WorkerLost
from probemark.source.outline import Outline, Unit
from probemark.source.version import Version

DESCRIBE_SECONDS = 10.0

Placed = tuple[str, Unit]  # A unit and its file.


@dataclass(frozen=True)
class ImportFailure:
    error: str
    text: str
    missing: str | None = None
    frames: tuple[tuple[str, int], ...] = ()  # In the project's files, outermost first.


class Numbering:
    """Gives each site of each instrumented unit a number that the worker reports."""

    def __init__(self) -> None:
        self._bases: dict[tuple[str, int, int], int] = {}
        self._next = 0

    def base(self, file: str, unit: Unit) -> int | None:
        return self._bases.get((file, unit.node.lineno, unit.node.col_offset))

    def only(self, is_kept: Callable[[str], bool]) -> Numbering:
        """A copy with the units of some files."""
        copy = Numbering()
        copy._bases = {place: base for place, base in self._bases.items() if is_kept(place[0])}
        copy._next = self._next
        return copy

    def add(self, version: Version, units: Iterable[Placed]) -> dict[str, list[Message]]:
        """Number the units that are new, and describe them for the worker, by path."""
        found: dict[str, list[Message]] = {}
        for file, unit in units:
            if unit.sites and self.base(file, unit) is None:
                node = unit.node
                self._bases[file, node.lineno, node.col_offset] = self._next
                place = {
                    "line": node.lineno,
                    "column": node.col_offset,
                    "first": unit.first_line,
                    "last": node.end_lineno,
                }
                described = {**place, "owner": unit.owner.rpartition(".")[2], "base": self._next}
                found.setdefault(version.path_of(file), []).append(described)
                self._next += len(unit.sites)
        return found


class LoadedModule:
    def __init__(self, host: Host, process: Process, folder: Path | None, numbering: Numbering, key: Any) -> None:
        self.host = host
        self.process = process
        self.numbering = numbering
        self.key = key
        self.failure: ImportFailure | None = None
        self.paused = False
        self.import_hits: list[int] = []
        self.files: dict[str, str | None] = {}  # Path and digest of all that the import read.
        self.seen = FileReads()
        self.modules: set[str] = set()  # Those that it is known to need no further import for.
        self.ancestors: tuple[LoadedModule, ...] = ()
        self.patchable: frozenset[int] | None = None  # The volatile file's functions that the import did not run.
        self.outline: Outline | None = None  # In a pattern: the volatile file as it was imported.
        self.version: Version
        self.overlay: dict[str, str | None] = {}
        self.cancel = Cancel()
        self._folder = folder
        self._describer: Process | None = None
        self._spare: Process | None = None
        self._answers: dict[str, Any] = {}
        self._libraries: dict[str, bool] = {}  # Whether each has been asked for yet.
        self._is_parent = False
        self._held: Version | None = None
        self._ignored: tuple[int, list[str]] = (0, [])
        self._volatile: str | None = None

    def child(self, key: Any) -> LoadedModule:
        """A fork that goes on importing, or is patched."""
        self._is_parent, spare, self._spare = True, self._spare, None
        numbering = self.numbering.only(lambda file: self.version.path_of(file) in self.files)
        child = LoadedModule(self.host, spare if spare and spare.is_running() else self.fork(), None, numbering, key)
        child.files, child.seen, child.import_hits = dict(self.files), self.seen.copy(), self.import_hits
        child.ancestors = (self, *self.ancestors)
        return child

    def get_ready(self) -> None:
        """Do ahead of time what the next save would wait for."""
        self._preload()
        if self.outline and self._spare is None:
            self._spare = self.fork()

    def may_become_pattern(self, file: str) -> bool:
        path = self.version.path_of(file)
        is_as_parsed = self.files.get(path) == self.version.digest(path) and path not in self.seen.data_files
        return self.patchable is not None and is_as_parsed and not self.failure and bool(self.version.outline(file))

    def become_pattern(self, file: str) -> None:
        """From now on it holds a version whatever that file says there. Its forks must be patched."""
        self.outline, self._volatile = self.version.outline(file), self.version.path_of(file)

    def patch(self, file: str, edited: list[int]) -> bool:
        """After False it is of no use."""
        path = self.version.path_of(file)
        if self.files[path] != self.version.digest(path):
            self._change({"do": "patch", "edited": edited, "modules": {}, "overlay": self.overlay})
        return self.files[path] == self.version.digest(path)

    def finish_import(self, seconds: float) -> None:
        try:
            reply = self._load_reply(seconds)
        except WorkerLost as lost:
            slow = f"it did not finish within {seconds:g} s"
            self.failure = ImportFailure(
                "Timeout" if lost.timed_out else "Crash", slow if lost.timed_out else "the interpreter ended"
            )
            return
        self._note_loaded(reply)
        self.paused, self.import_hits = bool(reply.get("paused")), [*self.import_hits, *reply.get("hits", ())]
        self.patchable = None if reply.get("patchable") is None else frozenset(reply["patchable"])
        if error := reply.get("error"):
            frames = tuple((self.version.name_of(path), line) for path, line in error["at"])
            self.failure = ImportFailure(error["type"], error["text"], error["missing"], frames)
        elif "failed" in reply:
            self.failure = ImportFailure("Crash", reply["failed"])

    def holds(self, version: Version, suspects: Iterable[str] | None = None) -> bool:
        """Is what it imported the same in that version? `suspects` are the only listed files that can differ."""
        if self.failure or not self.process.is_running():
            return False
        if version is self._held:
            return True
        paths = self.files if suspects is None else itertools.chain(map(version.path_of, suspects), self._unlisted())
        known = (path for path in paths if path in self.files and path != self._volatile)
        holds = all(version.digest(path) == self.files[path] for path in known)
        self._held = version if holds and suspects is None else None
        return holds

    def _unlisted(self) -> Iterator[str]:
        """Data files, and the modules that git ignores."""
        if self._ignored[0] != len(self.files):
            listed = set(self.version.sources)
            self._ignored = len(self.files), [path for path in self.files if self.version.name_of(path) not in listed]
        yield from self._ignored[1]

    def instrument(self, units: Iterable[Placed], imported_late: Iterable[str] = ()) -> None:
        """`imported_late` names files that may be imported only inside a function; other such files are passed over."""
        late = {self.version.path_of(file): self.version.placement(file).module for file in imported_late}
        late = {path: module for path, module in late.items() if path not in self.files}
        if late:
            self._change({"do": "instrument", "units": {}, "modules": late, "overlay": self.overlay})
            self.files |= {path: self.version.digest(path) for path in late if path not in self.files}
        loaded = (placed for placed in units if self.version.path_of(placed[0]) in self.files)
        if described := self.numbering.add(self.version, loaded):
            self._change({"do": "instrument", "units": described, "modules": {}, "overlay": self.overlay})

    def describe(self, about: str, module: str, name: Any) -> Any:
        """Asked of a fork, since evaluating hints can import and run anything. None when there is no answer."""
        request = {"do": "describe", "about": about, "module": module, "name": name}
        key = json.dumps(request)
        if key not in self._answers:
            try:
                if self._describer is None or not self._describer.is_running():
                    self._describer = self.process.fork()
                    self._describer.wait_until_ready(self.cancel)
                self._describer.send({**request, "overlay": self.overlay})
                reply = self._describer.receive(DESCRIBE_SECONDS, self.cancel)
                self._answers[key] = description_in(reply, about)
                self.seen.note(reply if is_load_reply(reply) else {}, by_fork=True)
            except WorkerLost:
                if not self.process.is_running():
                    raise
                self._answers[key] = None
            except Cancelled:
                self._end_describer()
                raise
        return self._answers[key]

    def prepare(self) -> None:
        """Do ahead of time what the first comparison would wait for."""
        self._change({"do": "instrument", "units": {}, "modules": {}, "overlay": self.overlay})
        self.describe("hint", "builtins", "int")

    def fork(self) -> Process:
        self._preload()
        return self.process.fork()

    def _preload(self) -> None:
        """What its forks had to import."""
        if missing := [name for name, asked in self._libraries.items() if not asked]:
            self.process.change({"do": "preload", "modules": missing, "carefully": self._is_parent})
            self.process.replies_to_skip += 1
            self._libraries |= dict.fromkeys(missing, True)

    def note_libraries(self, names: list[str]) -> None:
        """Libraries that a fork imported: later forks need not import them again."""
        self._libraries = dict.fromkeys(names, False) | self._libraries
        self.host.note_libraries(names)

    def end_helpers(self) -> None:
        """They are forked again when they are needed."""
        self._end_describer()
        if self._spare is not None:
            self._spare.close()
            self._spare = None

    def close(self) -> None:
        self.end_helpers()
        self.process.close()
        if self._folder is not None:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _end_describer(self) -> None:
        if self._describer is not None:
            self._describer.close()

    def _change(self, request: Message) -> None:
        self.process.change(request)
        try:
            reply = self._load_reply(DESCRIBE_SECONDS * 3)
        except Cancelled:
            if request["modules"]:
                self.process.close()
            self.process.replies_to_skip += 1
            raise
        self._note_loaded(reply)

    def _load_reply(self, seconds: float) -> Message:
        reply = self.process.receive(seconds, self.cancel)
        if not is_load_reply(reply):
            self.process.close()
            raise WorkerLost
        return reply

    def _note_loaded(self, reply: Message) -> None:
        self.files |= reply.get("files", {})
        self.files |= {
            path: self.version.digest(path) for path in reply.get("data_files", ()) if path not in self.files
        }
        self.seen.note(reply)
        self.host.note_reads(reply.get("reads", {}), self.version.root)
        self.host.note_libraries(libraries := reply.get("libraries", []))
        # Not the framework that the setup configures: the order of its modules matters.
        configured = re.findall(r"\w+", self.host.launch.setup)
        for parent in self.ancestors[:1]:
            parent.note_libraries([name for name in libraries if name.partition(".")[0] not in configured])
