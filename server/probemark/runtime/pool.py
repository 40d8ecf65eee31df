"""Keeps a bounded number of warm processes, and hands out the one that holds the wanted version."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator

from probemark.cancel import Cancel
from probemark.protocol.requests import ImportRequest, LoadRequest, ProjectPaths, ResumeRequest
from probemark.protocol.running import UnitPosition
from probemark.runtime.bodies import edited_bodies
from probemark.runtime.host import Host, Launch
from probemark.runtime.import_job import ImportJob as ImportJob
from probemark.runtime.loaded_module import LoadedModule
from probemark.runtime.module_cache import ModuleCache
from probemark.runtime.numbering import Numbering
from probemark.runtime.process import WorkerLost
from probemark.runtime.scratch import Scratch
from probemark.runtime.spawning import COPIES_AFTER_A_PAUSE
from probemark.runtime.steps import Steps, side_by_side
from probemark.source.source_file import is_source

MOST_MODULES = 8
MOST_HOSTS = 3
BACKGROUND_NICENESS = 5


class Pool:
    """Used from one thread at a time."""

    def __init__(self, most_modules: int = MOST_MODULES, follows_saves: bool = False) -> None:
        """`follows_saves` keeps finished imports for patching, which pays from the second edit of a file."""
        self._follows_saves = follows_saves
        self._scratch: Scratch | None = None
        self._hosts: dict[Launch, Host] = {}
        self._cache = ModuleCache(most_modules)
        self._held: list[LoadedModule] = []
        self._open_notes: list[list[tuple[ImportJob, LoadedModule]]] = []

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def scratch(self) -> Scratch:
        if self._scratch is not None and not self._scratch.work.is_dir():  # Something cleaned the temporary folder.
            self.close()
        self._scratch = self._scratch or Scratch()
        return self._scratch

    def host(self, launch: Launch, cancel: Cancel) -> Host:
        """The warm interpreter for a launch. It is started if there is none, or if its libraries have changed."""
        scratch = self.scratch
        host = self._hosts.pop(launch, None)
        if host is not None and not host.is_current():
            self._drop_host(host)
            host = None
        self._hosts[launch] = host or Host(launch, scratch, cancel)
        while len(self._hosts) > MOST_HOSTS:
            self._drop_host(self._hosts.pop(next(iter(self._hosts))))
        if self._follows_saves:  # Only a save's first answer is waited for, and only that trusts git status.
            self._hosts[launch].set_niceness(0 if self._cache.trusts_git_status else BACKGROUND_NICENESS)
        return self._hosts[launch]

    def load(self, jobs: list[ImportJob], cancel: Cancel) -> list[LoadedModule]:
        """A loaded module for each job. The imports run side by side."""
        modules = side_by_side(self._provide(job, cancel) for job in jobs)
        self._cache.trim([*modules, *self._held])
        for notes in self._open_notes:
            notes.extend(zip(jobs, modules, strict=True))
        return modules

    def drop_unprepared(self, job: ImportJob) -> None:
        """Drops the imports that read a job's file before it was being edited, since they cannot take its edits."""
        path = job.version.path_of(job.file)
        for origin in filter(None, (job, job.prelude)):
            ready = self._cache.find(origin.key, origin)
            if ready and path in ready.files and all(item.prepared_for != path for item in (ready, *ready.ancestors)):
                self._cache.drop(ready)

    def keep_ready(self, modules: list[LoadedModule]) -> None:
        """Keeps the modules of the file that is being edited warm, however much work its callers take."""
        lineage = [item for module in modules for item in (module, *module.ancestors)]
        self._cache.pin(lineage)
        for module in lineage:
            module.prepare_for_save()

    @contextlib.contextmanager
    def holding(self, modules: list[LoadedModule]) -> Iterator[None]:
        """Meanwhile, these modules are not dropped to make room for others."""
        before, self._held = self._held, [*self._held, *modules]
        try:
            yield
        finally:
            self._held = before

    @contextlib.contextmanager
    def noting_modules(self) -> Iterator[list[tuple[ImportJob, LoadedModule]]]:
        """Gives a list to which every module that is handed out meanwhile is added, with its job."""
        self._open_notes.append([])
        try:
            yield self._open_notes[-1]
        finally:
            self._open_notes.pop()

    @contextlib.contextmanager
    def trusting_git_status(self) -> Iterator[None]:
        """Meanwhile, only the files that git reports as edited are looked at before a warm module is handed out.

        Git can be told to overlook a tracked file, so an answer stands only if `git_status_was_right` says so later.
        """
        before, self._cache.trusts_git_status = self._cache.trusts_git_status, True
        try:
            yield
        finally:
            self._cache.trusts_git_status = before

    def git_status_was_right(self) -> bool:
        """Whether every module that was handed out while trusting git status really held its version."""
        return self._cache.git_status_was_right()

    def close(self) -> None:
        """Ends every process. The pool can be used again afterwards, from cold."""
        while self._hosts:
            self._drop_host(self._hosts.popitem()[1])
        if self._scratch is not None:
            self._scratch.close()
            self._scratch = None

    def _provide(self, job: ImportJob, cancel: Cancel) -> Steps[LoadedModule]:
        """Loads a module the cheapest way: as it is, patched, resumed from the top of the edited file, or imported."""
        host = self.host(job.launch, cancel)
        if ready := self._cache.find(job.key, job):
            return self._use(ready, job, cancel)
        for origin in filter(None, (job, job.prelude)):
            base = self._cache.find(origin.patch_base_key, job)
            if base and job.module in base.complete_modules and (patched := self._patched(base, job, cancel)):
                return patched
        module = self._cache.find(job.pause_key, job) or (yield from self._import(host, job, cancel))
        if module.is_paused:
            module = self._fork(self._use(module, job, cancel), job, cancel)
            request = ResumeRequest(module.overlay, *self._counters_and_patch_path(module, job))
            yield from self._run_import(module, request, job, COPIES_AFTER_A_PAUSE)
        # An ancestor that has read the same files holds this module too, so it can serve as its patch base.
        for holder in (module, *module.ancestors):
            if not module.failure and len(holder.files) == len(module.files):
                holder.complete_modules.add(job.module)
        if not (job.file_being_edited and module.may_become_patch_base(job.file_being_edited)):
            return module
        self._cache.rename(module, job.patch_base_key)
        module.become_patch_base(job.file_being_edited)
        return self._fork(module, job, cancel)

    def _import(self, host: Host, job: ImportJob, cancel: Cancel) -> Steps[LoadedModule]:
        """Imports the job's module in a fork of its prelude or of the host. The import may come back paused."""
        version, project = job.version, None
        if job.prelude:
            parent = yield from self._provide(job.prelude, cancel)
            if parent.failure:
                return parent
            module = self._fork(parent, job, cancel)
        else:
            # A spawned copy repeats the import, and so needs the folder of its own that it was started in.
            folder = self.scratch.new_work_folder() if job.launch.forks else None
            module = self._use(LoadedModule(host, host.copy_process(), folder, Numbering(), job.key), job, cancel)
            renamed = {item.name: str(item.folder) for item in reversed(job.renamed_packages)}
            search_path = list(map(str, job.search_path))
            project = ProjectPaths(str(version.root), search_path, str(folder) if folder else None, renamed)
        pause_at = self._path_to_pause_at(job)
        counted_on_import, patch_path = self._counters_and_patch_path(module, job)
        path = version.path_of(job.file)
        request = LoadRequest(
            module.overlay, counted_on_import, patch_path, job.module, path, pause_at, project, job.copy, job.only_for
        )
        yield from self._run_import(module, request, job)
        if module.is_paused and pause_at:
            module.overlook_size_of(pause_at)
            self._cache.rename(module, job.pause_key)
        return module

    def _path_to_pause_at(self, job: ImportJob) -> str | None:
        """The edited file, if a pause at its top is worth a process."""
        if job.launch.forks:  # Other modules start from their prelude, which has the pause.
            is_worth_it = job.file_being_edited == job.file or job.package is not None
        else:  # A pause costs a second start, which only later saves pay back.
            is_worth_it = self._follows_saves
        return (
            job.version.path_of(job.file_being_edited)
            if is_worth_it and job.pause_key and job.file_being_edited
            else None
        )

    def _counters_and_patch_path(
        self, module: LoadedModule, job: ImportJob
    ) -> tuple[dict[str, list[UnitPosition]], str | None]:
        """The units that need counters before the import, newly numbered, and the file to prepare for patching."""
        counted_on_import = module.numbering.add(job.version, job.counted_in_order)
        if self._follows_saves and job.patch_base_key and job.file_being_edited:
            return counted_on_import, job.version.path_of(job.file_being_edited)
        return counted_on_import, None

    def _run_import(
        self, module: LoadedModule, request: ImportRequest, job: ImportJob, copies: int = 0
    ) -> Iterator[None]:
        """`copies` of the result are sure to be wanted."""
        with self._dropping_on_error(module):
            module.process.wait_until_ready(module.cancel)
            edited = job.version.path_of(job.file_being_edited) if job.file_being_edited else None
            was_read = edited in module.files
            started = time.monotonic()
            module.process.alter(request)
            if copies:
                module.process.bring_along(copies)
            yield
            module.finish_import(job.seconds)
            module.import_seconds = time.monotonic() - started
            if not was_read and (module.is_paused or edited in module.files):
                module.prepared_for = edited

    def _patched(self, base: LoadedModule, job: ImportJob, cancel: Cancel) -> LoadedModule | None:
        """A fork of a patch base with the job's function bodies, or None if the edit needs an import."""
        assert job.file_being_edited and base.outline and base.patchable is not None
        self._use(base, job, cancel)
        outline = job.version.outline(job.file_being_edited)
        edited = edited_bodies(base.outline, outline) if outline else None
        if edited is None or not base.patchable.issuperset(edited):
            return None
        module = self._fork(base, job, cancel)
        with self._dropping_on_error(module):
            if module.patch(job.file_being_edited, edited):
                return module
        self._cache.drop(module)
        return None

    def _fork(self, parent: LoadedModule, job: ImportJob, cancel: Cancel) -> LoadedModule:
        module = self._use(parent.child(job.key), job, cancel)
        with self._dropping_on_error(module):
            module.process.wait_until_ready(cancel)
        return module

    @contextlib.contextmanager
    def _dropping_on_error(self, module: LoadedModule) -> Iterator[None]:
        """Drops a module that is interrupted while it is being made, and its host too if a worker was lost."""
        try:
            yield
        except WorkerLost:
            self._hosts.pop(module.host.launch, None)
            self._drop_host(module.host)
            raise
        except BaseException:
            self._cache.drop(module)
            raise

    def _use(self, module: LoadedModule, job: ImportJob, cancel: Cancel) -> LoadedModule:
        """Points a module at the job's version, and marks it as just used."""
        module.version, module.cancel, module.overlay = job.version, cancel, self.scratch.overlay(job.version)
        if not job.launch.forks:
            files = filter(is_source, (job.file, job.file_being_edited or ""))
            module.process.use_version(job.version, {file: job.version.read(file) for file in files})
        self._cache.use(module, job)
        return module

    def _drop_host(self, host: Host) -> None:
        self._cache.drop_where(lambda module: module.host is host)
        host.process.close()
