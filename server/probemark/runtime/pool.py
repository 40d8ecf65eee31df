"""Keeps a bounded number of warm processes, and hands out the one that holds the wanted version."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterator
from types import TracebackType

from probemark.cancel import Cancel
from probemark.runtime.bodies import edited_bodies
from probemark.runtime.host import Host, Launch
from probemark.runtime.import_job import ImportJob as ImportJob
from probemark.runtime.loaded_module import LoadedModule, Numbering
from probemark.runtime.module_cache import ModuleCache
from probemark.runtime.process import Message, WorkerLost
from probemark.runtime.scratch import Scratch

MOST_STAGES = 8
MOST_HOSTS = 3
BACKGROUND_NICENESS = 5

# Yields whenever a worker has been set to work, so that another can be started meanwhile.
Steps = Generator[None, None, LoadedModule]


class Pool:
    """Used from one thread at a time."""

    def __init__(self, most_stages: int = MOST_STAGES, follows_saves: bool = False) -> None:
        """`follows_saves` keeps finished imports for patching, which pays from the second edit of a file."""
        self._follows_saves = follows_saves
        self._scratch: Scratch | None = None
        self._hosts: dict[Launch, Host] = {}
        self._stock = ModuleCache(most_stages)
        self._noted: list[tuple[int, LoadedModule]] | None = None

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
        if self._follows_saves:  # Only a save's first answer is waited for.
            self._hosts[launch].set_niceness(0 if self._stock.is_in_haste else BACKGROUND_NICENESS)
        return self._hosts[launch]

    def stages(self, loads: list[ImportJob], cancel: Cancel) -> list[LoadedModule]:
        """The imports run side by side."""
        found: dict[int, LoadedModule] = {}
        with contextlib.ExitStack() as stack:
            pending = [stack.enter_context(contextlib.closing(self._provide(load, cancel))) for load in loads]
            while len(found) < len(loads):
                for index, steps in enumerate(pending):
                    try:
                        if index not in found:
                            next(steps)
                    except StopIteration as done:
                        found[index] = done.value
        stages = [found[index] for index in range(len(loads))]
        self._stock.trim(stages)
        if self._noted is not None:
            self._noted += zip((load.side for load in loads), stages, strict=True)
        return stages

    def keep_ready(self, stages: list[LoadedModule]) -> None:
        """For the file that is being edited: the work on its callers does not push these out."""
        lineage = [item for stage in stages for item in (stage, *stage.ancestors)]
        self._stock.pin(lineage)
        for stage in lineage:
            stage.get_ready()

    @contextlib.contextmanager
    def noting_stages(self) -> Iterator[list[tuple[int, LoadedModule]]]:
        """Those that are handed out meanwhile, each with its side."""
        self._noted = []
        try:
            yield self._noted
        finally:
            self._noted = None

    @contextlib.contextmanager
    def in_haste(self) -> Iterator[None]:
        """For a provisional answer, which stands only if `confirm` says so later."""
        self._stock.is_in_haste = True
        try:
            yield
        finally:
            self._stock.is_in_haste = False

    def confirm(self) -> bool:
        return self._stock.confirm()

    def close(self) -> None:
        """The pool can be used again afterwards, from cold."""
        while self._hosts:
            self._drop_host(self._hosts.popitem()[1])
        if self._scratch is not None:
            self._scratch.close()
            self._scratch = None

    def _provide(self, load: ImportJob, cancel: Cancel) -> Steps:
        """The cheapest way first: as it is, patched, resumed from the top of the edited file, or imported."""
        host = self.host(load.launch, cancel)
        if ready := self._stock.find(load.key, load):
            return self._use(ready, load, cancel)
        for origin in filter(None, (load, load.prelude)):
            pattern = self._stock.find(origin.pattern_key, load)
            if pattern and load.module in pattern.modules and (patched := self._patched(pattern, load, cancel)):
                return patched
        stage = self._stock.find(load.pause_key, load) or (yield from self._import(host, load, cancel))
        if stage.paused:
            stage = yield from self._resume(self._use(stage, load, cancel), load, cancel)
        for holder in (stage, *stage.ancestors):
            if not stage.failure and len(holder.files) == len(stage.files):
                holder.modules.add(load.module)
        if not (load.volatile and stage.may_become_pattern(load.volatile)):
            return stage
        self._stock.rename(stage, load.pattern_key)
        stage.become_pattern(load.volatile)
        return self._fork(stage, load, cancel)

    def _import(self, host: Host, load: ImportJob, cancel: Cancel) -> Steps:
        version, prelude = load.version, load.prelude
        request: Message = {
            "do": "load",
            "module": load.module,
            "path": version.path_of(load.file),
            "pause_at": version.path_of(load.volatile) if load.pause_key and load.volatile else None,
        }
        if prelude:
            parent = yield from self._provide(prelude, cancel)
            if parent.failure:
                return parent
            stage = self._fork(parent, load, cancel)
        else:
            # A spawned copy repeats the import, and so needs the folder of its own that it was started in.
            folder = self.scratch.new_work_folder() if load.launch.forks else None
            stage = self._use(LoadedModule(host, host.fork(), folder, Numbering(), load.key), load, cancel)
            search_path = list(map(str, load.search_path))
            request |= {"roots": [str(version.root)], "search_path": search_path, "folder": folder and str(folder)}
        yield from self._run_import(stage, request, load)
        if stage.paused:
            self._stock.rename(stage, load.pause_key)
        return stage

    def _resume(self, parent: LoadedModule, load: ImportJob, cancel: Cancel) -> Steps:
        stage = self._fork(parent, load, cancel)
        yield from self._run_import(stage, {"do": "resume"}, load)
        return stage

    def _run_import(self, stage: LoadedModule, request: Message, load: ImportJob) -> Generator[None, None, None]:
        marked = load.volatile if self._follows_saves and load.pattern_key else None
        early = stage.numbering.add(load.version, load.early_in_order)
        with self._losing(stage):
            stage.process.wait_until_ready(stage.cancel)
            details = {"early": early, "mark": marked and load.version.path_of(marked), "overlay": stage.overlay}
            stage.process.change(request | details)
            yield
            stage.finish_import(load.seconds)

    def _patched(self, pattern: LoadedModule, load: ImportJob, cancel: Cancel) -> LoadedModule | None:
        assert load.volatile and pattern.outline and pattern.patchable is not None
        self._use(pattern, load, cancel)
        outline = load.version.outline(load.volatile)
        edited = edited_bodies(pattern.outline, outline) if outline else None
        if edited is None or not pattern.patchable.issuperset(edited):
            return None
        stage = self._fork(pattern, load, cancel)
        with self._losing(stage):
            if stage.patch(load.volatile, edited):
                return stage
        self._stock.drop(stage)
        return None

    def _fork(self, parent: LoadedModule, load: ImportJob, cancel: Cancel) -> LoadedModule:
        stage = self._use(parent.child(load.key), load, cancel)
        with self._losing(stage):
            stage.process.wait_until_ready(cancel)
        return stage

    @contextlib.contextmanager
    def _losing(self, stage: LoadedModule) -> Iterator[None]:
        """A stage that is interrupted while it is being made is of no use."""
        try:
            yield
        except WorkerLost:
            self._hosts.pop(stage.host.launch, None)
            self._drop_host(stage.host)
            raise
        except BaseException:
            self._stock.drop(stage)
            raise

    def _use(self, stage: LoadedModule, load: ImportJob, cancel: Cancel) -> LoadedModule:
        stage.version, stage.cancel, stage.overlay = load.version, cancel, self.scratch.overlay(load.version)
        stage.process.copy_through(stage.overlay)
        self._stock.use(stage, load)
        return stage

    def _drop_host(self, host: Host) -> None:
        self._stock.drop_where(lambda stage: stage.host is host)
        host.process.close()
