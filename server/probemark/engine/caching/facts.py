"""All that an answer depended on, as questions that can be asked again without running the project's code."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import probemark
from probemark.analysis.coverage_exclusions import CONFIG_FILES
from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.runtime.host import INHERITED
from probemark.runtime.import_job import APART, ImportJob
from probemark.runtime.loaded_module import LoadedModule
from probemark.source.layout import read_disk
from probemark.source.settings import Settings
from probemark.source.tracked_version import TrackedVersion
from probemark.worker.importing.reads import FILE, UNSURE, state_of

Fact = tuple[str, int, str]  # A kind, a side and a name.


def digest(*parts: Any) -> str:
    return hashlib.sha1(ascii(parts).encode()).hexdigest()


class Facts:
    """The answers for one change. Each kind of fact is a method."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._known: dict[Fact, Any] = {}

    def __getitem__(self, fact: Fact) -> Any:
        if fact not in self._known:
            self._known[fact] = getattr(self, f"_{fact[0]}")(*fact[1:])
        return self._known[fact]

    def _source(self, side: int, file: str) -> str | None:
        version = self._change.versions[side]
        found = version.digest(version.path_of(file))
        return found and found[:16]

    _data = _source  # For these, comments and formatting count too.

    def _read(self, _: int, read: str) -> str:
        return state_of(read)

    def _word(self, side: int, word: str) -> str:
        return digest(self._change.versions[side].sources_with(word))

    def _listing(self, side: int, _: str) -> str:
        return digest(self._change.versions[side].sources)

    def _settings(self, side: int, folder: str) -> str:
        settings = self._change.settings(os.path.join(folder, "*"), side)
        root = self._change.versions[side].root
        coverage = [_content(place / name) for place in (root, settings.folder) for name in CONFIG_FILES]
        return digest(dataclasses.replace(settings, callers_budget=0), coverage)

    def _load(self, side: int, file: str) -> str:
        load = self._change.load(side, file)
        python = Path(load.launch.executable)
        installed = [state_of(FILE + str(path)) for path in (python, python.parent.with_name("pyvenv.cfg"))]
        # Of `PATH` only the order can matter, through `shutil.which`, and editors and shells each have their own.
        environment = [os.environ.get(name) for name in (*INHERITED, "HOME", "PYTHONUSERBASE") if name != "PATH"]
        module = load.version.placement(file).module
        return digest(load.launch, load.launch.forks, load.search_path, module, installed, environment, os.uname())

    def _surroundings(self, _side: int, _name: str) -> str:
        """What is not worth tracing. C code can read a data file unseen, so every edited one counts."""
        change, (old, new) = self._change, self._change.versions
        absent = [sorted(file for file, content in side.overlay.items() if content is None) for side in (old, new)]
        edited = sorted(file for file in {*old.overlay, *new.overlay} if not file.endswith(".py"))
        data = [self["data", side, file] for file in edited for side in (OLD, NEW)]
        ledger = [(symbol, [entry.record for entry in entries]) for symbol, entries in change.book.by_target.items()]
        return digest(absent, edited, data, change.edits.moved, ledger, change.recordings.stamp)


class Watched(Change):
    """A change that notes all that is asked of it, for the length of one piece of work."""

    def __init__(self, change: Change) -> None:
        vars(self).update(vars(change))
        self.shelf = None
        self._plain = change
        self._trails = self.versions = (TrackedVersion(change.versions[OLD]), TrackedVersion(change.versions[NEW]))
        self._facts: dict[Fact, None] = {}
        self.edits = Edits(self._graph(self._trails[OLD]), self._graph(self._trails[NEW]))
        self.edits.data, self.edits.moved = change.edits.data, change.edits.moved  # Among the surroundings.
        self.cleared, self.compared = self.ledgers = (Asked(change.cleared), Asked(change.compared))

    def settings(self, file: str, side: int = NEW) -> Settings:
        self._facts["settings", side, os.path.dirname(file)] = None
        return self._plain.settings(file, side)

    def load(self, side: int, file: str, *arguments: Any, **keywords: Any) -> ImportJob:
        self._facts |= dict.fromkeys([("settings", side, os.path.dirname(file)), ("load", side, file)])
        return self._plain.load(side, file, *arguments, **keywords)

    def depended_on(self, stages: Iterable[tuple[int, LoadedModule]], facts: Facts) -> dict[Fact, Any] | None:
        """None if something changed while it was being used."""
        seen = {pair for side, stage in stages for pair in self._seen_by(side, stage, facts)}
        if any(value == UNSURE or facts[fact] != value for fact, value in seen):
            return None
        asked: list[Fact] = []
        for side, trail in enumerate(self._trails):
            asked += [("source" if file.endswith(".py") else "data", side, file) for file in sorted(trail.files)]
            asked += [("word", side, word) for word in sorted(trail.words)] + [("listing", side, "")] * trail.was_listed
        every = [("surroundings", NEW, ""), ("settings", NEW, ""), *self._facts, *asked, *sorted(dict(seen))]
        return {fact: facts[fact] for fact in every}

    def _seen_by(self, side: int, stage: LoadedModule, facts: Facts) -> Iterator[tuple[Fact, Any]]:
        # What is taken back in a third version follows from sources that the other two have read.
        derived, side = (stage.overlay, NEW) if side == APART else ({}, side)
        version = self._plain.versions[side]
        modules = stage.files | stage.seen.late_files
        for path, found in modules.items():
            if path not in derived:
                yield ("source", side, version.name_of(path)), found and found[:16]
        for path in stage.seen.data_files:
            fact = ("data", side, version.name_of(path))
            yield fact, facts[fact]
        for read, state in stage.seen.states.items():
            path = read.removeprefix(FILE)
            # Those are known by their content, whenever they were written.
            if path not in modules and path not in stage.overlay:
                yield ("read", NEW, read), state


class Asked(set[Symbol]):
    """A copy of a set that notes what it said about the original."""

    def __init__(self, original: set[Symbol]) -> None:
        super().__init__(original)
        self._original = copy.copy(original)
        self.answers: dict[Symbol, bool] = {}

    def __contains__(self, symbol: Any) -> bool:
        self.answers[symbol] = symbol in self._original
        return super().__contains__(symbol)

    @property
    def added(self) -> list[Symbol]:
        return sorted(set(self) - self._original)


@functools.cache
def own_code() -> str:
    """Of probemark and what is installed beside it."""
    beside = [os.stat(entry).st_mtime_ns for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]
    return digest(probemark.__version__, sys.version, beside, _stamps(Path(probemark.__file__).parent))


def _stamps(top: Path) -> list[tuple[str, int, int]]:
    found = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for path in (os.path.join(folder, name) for name in names if name.endswith(".py")):
            with contextlib.suppress(OSError):
                status = os.stat(path)
                found.append((path, status.st_size, status.st_ctime_ns))
    return sorted(found)


def _content(path: Path) -> bytes | None:
    content = read_disk(path)
    return content if content and CONFIG_FILES[path.name] in content else None
