"""Keeps a bounded number of warm processes, and hands out the one that holds the wanted version."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Any

from probemark.pool.cancel import Cancel
from probemark.pool.host import Host, Launch
from probemark.pool.process import WorkerLost
from probemark.pool.scratch import Scratch
from probemark.pool.stage import Numbering, Placed, Stage
from probemark.project.syntax import fingerprint
from probemark.project.version import Version
from probemark.worker.imports import leading_imports

MOST_STAGES = 8
MOST_HOSTS = 3


@dataclass(frozen=True)
class Load:
    """A request for a module of one version."""

    side: int
    launch: Launch
    version: Version
    file: str
    search_path: tuple[Path, ...]
    seconds: float
    early: tuple[Placed, ...] = ()  # Instrumented before the import, because they run during it.
    volatile: str | None = None  # The file that is likely to be edited next.


class Pool:
    """Used from one thread at a time."""

    def __init__(self, most_stages: int = MOST_STAGES) -> None:
        self._most_stages = most_stages
        self._scratch: Scratch | None = None
        self._hosts: dict[Launch, Host] = {}
        self._stages: list[Stage] = []  # The most recently used last.

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, _kind: object, _error: object, _traceback: TracebackType | None) -> None:
        self.close()

    @property
    def scratch(self) -> Scratch:
        if self._scratch is not None and not self._scratch.work.is_dir():  # Something cleaned the temporary folder.
            self.close()
        self._scratch = self._scratch or Scratch()
        return self._scratch

    def host(self, launch: Launch, cancel: Cancel) -> Host:
        scratch = self.scratch
        host = self._hosts.pop(launch, None)
        if host is not None and not host.is_current():
            self._drop_host(host)
            host = None
        self._hosts[launch] = host or Host(launch, scratch, cancel)
        while len(self._hosts) > MOST_HOSTS:
            self._drop_host(self._hosts.pop(next(iter(self._hosts))))
        return self._hosts[launch]

    def stages(self, loads: list[Load], cancel: Cancel) -> list[Stage]:
        """The imports run side by side."""
        started: list[tuple[Stage, bool]] = []
        try:
            for load in loads:
                started.append(self._start(load, cancel))
            for index, (load, (stage, importing)) in enumerate(zip(loads, started, strict=True)):
                if importing:
                    stage.finish_import(load.seconds)
                if stage.paused:
                    started[index] = (stage := self._resume(stage, load, cancel), True)
                    stage.finish_import(load.seconds)
                started[index] = (stage, False)
        except BaseException:
            for stage, importing in started:
                if importing:
                    self._drop(stage)
            raise
        while len(self._stages) > self._most_stages:
            self._drop(self._stages[0])
        return [stage for stage, _ in started]

    def close(self) -> None:
        """The pool can be used again afterwards, from cold."""
        while self._hosts:
            self._drop_host(self._hosts.popitem()[1])
        if self._scratch is not None:
            self._scratch.close()
            self._scratch = None

    def _start(self, load: Load, cancel: Cancel) -> tuple[Stage, bool]:
        """A stage, and whether it has an import to finish."""
        host = self.host(load.launch, cancel)
        pause = self._pause_key(load) if load.launch.forks else None
        ready, parent = self._find(self._key(load), load, cancel), pause and self._find(pause, load, cancel)
        if ready:
            return ready, False
        if parent:
            return self._resume(parent, load, cancel), True
        folder, numbering, version = self.scratch.new_work_folder(), Numbering(), load.version
        stage = Stage(host, host.fork(), folder, numbering, self._key(load))
        self._enter(stage, load, cancel)
        request = {
            "do": "load",
            "module": version.placement(load.file).module,
            "path": version.path_of(load.file),
            "roots": [str(version.root)],
            "search_path": list(map(str, load.search_path)),
            "folder": str(folder),
            "pause_at": version.path_of(load.volatile) if pause and load.volatile else None,
            "early": numbering.add(version, _in_stable_order(load)),
        }
        self._send(stage, request, cancel)
        return stage, True

    def _resume(self, parent: Stage, load: Load, cancel: Cancel) -> Stage:
        """A fork of the parent goes on with the import, from the top of the edited file."""
        if parent.key == self._key(load):
            parent.key = self._pause_key(load)
        stage = Stage(parent.host, parent.fork(), None, Numbering(), self._key(load))
        self._enter(stage, load, cancel)
        self._stages.append(self._stages.pop(self._stages.index(parent)))
        early = stage.numbering.add(load.version, _in_stable_order(load))
        self._send(stage, {"do": "resume", "early": early}, cancel)
        return stage

    def _send(self, stage: Stage, request: dict[str, Any], cancel: Cancel) -> None:
        try:
            stage.process.wait_until_ready(cancel)
            stage.process.change({**request, "overlay": stage.overlay})
        except WorkerLost:
            self._drop_host(self._hosts.pop(stage.host.launch))
            raise
        except BaseException:
            self._drop(stage)
            raise

    def _key(self, load: Load, without: str | None = None) -> Any:
        early = frozenset((file, unit.node.lineno, len(unit.sites)) for file, unit in load.early if file != without)
        absent = frozenset(file for file, content in load.version.overlay.items() if content is None)
        return (load.side, load.launch, load.version.path_of(load.file), load.search_path, early, absent)

    def _pause_key(self, load: Load) -> Any:
        outline = load.version.outline(load.volatile) if load.volatile else None
        return outline and (self._key(load, load.volatile), load.volatile, fingerprint(leading_imports(outline.tree)))

    def _find(self, key: Any, load: Load, cancel: Cancel) -> Stage | None:
        stage = next((stage for stage in self._stages if stage.key == key), None)
        if stage is not None and not stage.holds(load.version):
            self._drop(stage)
            return None
        if stage is not None:
            self._stages.remove(stage)
            self._enter(stage, load, cancel)
        return stage

    def _enter(self, stage: Stage, load: Load, cancel: Cancel) -> None:
        stage.version, stage.cancel, stage.overlay = load.version, cancel, self.scratch.overlay(load.version)
        self._stages.append(stage)

    def _drop(self, stage: Stage) -> None:
        stage.close()
        if stage in self._stages:
            self._stages.remove(stage)

    def _drop_host(self, host: Host) -> None:
        for stage in [stage for stage in self._stages if stage.host is host]:
            self._drop(stage)
        host.process.close()


def _in_stable_order(load: Load) -> list[Placed]:
    """The volatile file last, so that a warm parent's numbers stay right whatever is edited in it."""
    return sorted(load.early, key=lambda placed: (placed[0] == load.volatile, placed[0], placed[1].node.lineno))
