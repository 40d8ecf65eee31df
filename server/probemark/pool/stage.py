"""A process that has imported one module of one version. Its forks run the inputs."""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probemark.pool.cancel import Cancel, Cancelled
from probemark.pool.host import Host
from probemark.pool.messages import description_in, is_load_reply
from probemark.pool.process import Message, Process, WorkerLost
from probemark.project.outline import Unit
from probemark.project.version import Version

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


class Stage:
    def __init__(self, host: Host, process: Process, folder: Path | None, numbering: Numbering, key: Any) -> None:
        self.host = host
        self.process = process
        self.numbering = numbering
        self.key = key
        self.failure: ImportFailure | None = None
        self.paused = False
        self.import_hits: list[int] = []
        self.files: dict[str, str | None] = {}  # Path and digest of all that the import read.
        self.version: Version
        self.overlay: dict[str, str | None] = {}
        self.cancel = Cancel()
        self._folder = folder
        self._describer: Process | None = None
        self._answers: dict[str, Any] = {}
        self._libraries: list[str] = []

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
        self.paused, self.import_hits = bool(reply.get("paused")), reply.get("hits", [])
        if error := reply.get("error"):
            frames = tuple((self.version.name_of(path), line) for path, line in error["at"])
            self.failure = ImportFailure(error["type"], error["text"], error["missing"], frames)
        elif "failed" in reply:
            self.failure = ImportFailure("Crash", reply["failed"])

    def holds(self, version: Version) -> bool:
        """Is what it imported the same in that version?"""
        if self.failure or not self.process.is_running():
            return False
        return all(version.digest(path) == digest for path, digest in self.files.items())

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
                self._answers[key] = description_in(self._describer.receive(DESCRIBE_SECONDS, self.cancel), about)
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
        if self._libraries:
            self.process.change({"do": "preload", "modules": self._libraries})
            self.process.replies_to_skip += 1
            self._libraries = []
        return self.process.fork()

    def note_libraries(self, names: list[str]) -> None:
        """Libraries that inputs imported: later forks need not import them again."""
        self._libraries += [name for name in names if name not in self._libraries]
        self.host.note_libraries(names)

    def close(self) -> None:
        self._end_describer()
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
        self.host.note_libraries(reply.get("libraries", []))
