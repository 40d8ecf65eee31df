"""A fixed set of named versions of one project, with all that is needed to run any of them."""

from __future__ import annotations

import dataclasses
import functools
import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from probemark.analysis.applications.detection import application_for
from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW, Edits
from probemark.analysis.graph import Graph, Symbol
from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.ledger.index import LedgerIndex, rehomed
from probemark.ledger.recorded import Recordings
from probemark.protocol.world import Application
from probemark.runtime.host import Launch
from probemark.runtime.import_job import ImportJob
from probemark.runtime.loaded_module import Placed
from probemark.runtime.pool import Pool
from probemark.runtime.postgres import postgres_programs
from probemark.session.budget import Allowance, Budget
from probemark.session.cache_store import CacheStore
from probemark.source.interpreter import Interpreter, find_interpreter
from probemark.source.layout import is_excluded, search_path
from probemark.source.memo import cached_on_first_argument
from probemark.source.notebooks import runs_by_cells
from probemark.source.outline import MODULE
from probemark.source.settings import Directives
from probemark.source.tracked_version import TrackedVersion
from probemark.source.version import Version


@dataclass(frozen=True)
class Options:
    """What the command line or the editor says, on top of the project's settings."""

    python: str | None = None  # Beats the project's setting.
    editor_python: str | None = None  # Yields to it.
    baseline: str | None = None
    budget: float | None = None
    calls: int | None = None
    callers_budget: float | None = None
    trusted: bool = True  # Typing a command is consent. Without it, not even the project's interpreter is started.
    cache: bool = True
    witnesses: bool = True  # Whether they have a say in verdicts.
    assume: tuple[str, ...] = ()  # Conditions on the target's parameters, beside those that it states.
    search_only: tuple[str, ...] = ()  # The same, for what a solver is told in another way.


@dataclass(frozen=True, eq=False)
class Session:
    """It never changes, and never sees later writes to a file that it has read.

    Where two versions are compared, the first is the old one and the last the new one. The pool keeps each name's
    imports apart, so a version that is to stay warm beside another needs a name of its own.
    """

    versions: Mapping[str, Version]
    pool: Pool
    options: Options
    cancel: Cancel
    ledger: LedgerIndex
    recordings: Recordings
    commit: str | None = None  # What the files outside the versions' overlays are known to equal.
    cache: CacheStore | None = None  # Without one, no answer is kept.
    renamed: tuple[Symbol, Symbol] | None = None  # Two targets that stand for each other, whatever their names.
    # The real baseline of each file whose accepted text stands in for it. None for a new file.
    before_accepting: Mapping[str, bytes | None] = dataclasses.field(default_factory=dict)
    ideas: CacheStore | None = None  # For what only suggests inputs. Unlike `cache`, derived sessions have it too.

    @staticmethod
    def open(
        versions: Mapping[str, Version],
        pool: Pool,
        options: Options,
        cancel: Cancel | None = None,
        commit: str | None = None,
        cache: CacheStore | None = None,
        paired: tuple[Symbol, Symbol] | None = None,
    ) -> Session:
        """`paired` names a target in the first version and one in the last, which inherits its ledger entries."""
        if options.trusted:
            for version in versions.values():
                version.parse_with(functools.partial(_python_for_parsing, version, options))
        old, new = next(iter(versions.values())), [*versions.values()][-1]
        renamed = paired if paired and paired[0] != paired[1] else None
        inherited = []
        if paired and (renamed or old.root != new.root):
            inherited = [rehomed(entry, paired[1]) for entry in LedgerIndex(_edits(old, old, None)).entries(paired[0])]
        ledger, recordings = LedgerIndex(_edits(new, old, renamed), inherited), Recordings(new.root)
        frozen = MappingProxyType(dict(versions))
        return Session(
            frozen, pool, options, cancel or Cancel(), ledger, recordings, commit, cache, renamed, ideas=cache
        )

    def with_versions(self, versions: Mapping[str, Version]) -> Session:
        """A session with the same workers, options and ledger over other versions, made from this one's."""
        return dataclasses.replace(self, versions=MappingProxyType(dict(versions)), cache=None, renamed=None)

    def only(self, *names: str) -> Session:
        """The session over some of its versions, in this order."""
        return self.with_versions({name: self.versions[name] for name in names})

    def side(self, index: int) -> Session:
        """The session over its `OLD` or its `NEW` version alone."""
        return self.only(self.names[-1 if index == NEW else 0])

    def for_job(self, cancel: Cancel | None = None, pool: Pool | None = None) -> Session:
        """The same session for a job that is cancelled on its own, and that may have workers of its own."""
        return dataclasses.replace(self, cancel=cancel or Cancel(), pool=pool or self.pool)

    def tracked(self) -> tuple[Session, dict[str, TrackedVersion]]:
        """The same session over versions that note what is read from them, and those versions."""
        versions = {name: TrackedVersion(version) for name, version in self.versions.items()}
        session = dataclasses.replace(self, versions=MappingProxyType(versions), cache=None)
        # Working these out reads most of the project, so the cache checks them as a whole.
        session.edits.indirect, session.edits.moved = self.edits.indirect, self.edits.moved
        return session, versions

    @property
    def names(self) -> list[str]:
        return list(self.versions)

    @property
    def old(self) -> Version:
        return self.versions[self.names[0]]

    @property
    def new(self) -> Version:
        return self.versions[self.names[-1]]

    @property
    def graph(self) -> Graph:
        """Who uses what in the new version."""
        return self.edits.graphs[NEW]

    @functools.cached_property
    def edits(self) -> Edits:
        return _edits(self.new, self.old, self.renamed)

    @functools.cached_property
    def edited_files(self) -> list[str]:
        """The source files that differ between old and new, or look at something that does. Excluded ones too."""
        return sorted({*self.edits.differing_files, *self.edits.indirect.files})

    def is_judged(self, file: str) -> bool:
        """False for tests and the other files that the settings exclude."""
        return not is_excluded(Path(self.new.path_of(file)), self.new.settings(file))

    def directives(self, symbol: Symbol) -> Directives:
        """What the user says about a target of the new version, in comments and in the settings."""
        return directives_for(self.graph, symbol, self.new.settings(symbol.file))

    def budget(self, file: str) -> Budget:
        """The search budget for each target in a file. A number of calls replaces the seconds of the settings."""
        options, settings = self.options, self.new.settings(file)
        if options.budget or options.calls:
            return Budget(options.budget, options.calls)
        return Budget(calls=settings.search_calls) if settings.search_calls else Budget(settings.budget)

    def callers_allowance(self, file: str) -> Allowance:
        """A new allowance for searching the users of the edits in a file."""
        return Allowance(self.options.callers_budget or self.new.settings(file).callers_budget)

    def caches_on_disk(self, file: str) -> bool:
        """Otherwise what is learnt about a file is kept only in memory."""
        is_wanted = self.options.cache and self.new.settings(file).cache
        return is_wanted and os.environ.get("PROBEMARK_NO_CACHE", "") in ("", "0")

    def interpreter(self, file: str) -> Interpreter:
        """The Python that runs a file of the new version."""
        return _interpreter(self.new.untracked, posixpath.dirname(file), self.options)

    def application(self, file: str) -> Application | None:
        """How the project is started for a file. It is the same for all versions, so that they get the same world."""
        new, old = (application_for(_graph(version.untracked), file) for version in (self.new, self.old))
        return dataclasses.replace(new, needs_postgres=True) if new and old and old.needs_postgres else new or old

    def import_job(
        self,
        name: str,
        file: str,
        counted_on_import: tuple[Placed, ...] = (),
        file_being_edited: str | None = None,
        target: str = MODULE,
    ) -> ImportJob:
        """The pool's request for one file of the version with this name. Of a notebook, for one `target` in it."""
        is_by_cells = runs_by_cells(file, self.versions[name].read(file))
        settings, placement = self.versions[name].settings(file), self.versions[name].placement(file)
        version = self.versions[name].untracked
        python = _interpreter(version, posixpath.dirname(file), self.options).executable
        application = self.application(file)
        programs = postgres_programs() if application and application.needs_postgres else ""
        environment = tuple(sorted(settings.env.items()))
        launch = Launch(python, environment, settings.processes, settings.setup, application, programs)
        path = tuple(search_path(placement, version.root, settings))
        if application and application.starts and Path(application.folder) not in path:
            path += (Path(application.folder),)
        return ImportJob(
            name,
            launch,
            version,
            file,
            path,
            settings.import_timeout,
            counted_on_import,
            None if is_by_cells else file_being_edited,
            self.commit,
            renamed_packages=tuple(item for item in placement.package_dirs if item.import_root is None),
            only_for=target.partition(".")[0] if is_by_cells else "",
        )


@cached_on_first_argument
def _graph(version: Version) -> Graph:
    settings = version.settings("*")
    return Graph(version, [version.name_of((settings.folder / entry).resolve()) for entry in settings.pythonpath])


@cached_on_first_argument
def _edits(new: Version, old: Version, renamed: tuple[Symbol, Symbol] | None) -> Edits:
    return Edits(_graph(old), _graph(new), renamed)


@cached_on_first_argument
def _interpreter(version: Version, folder: str, options: Options) -> Interpreter:
    settings = version.settings(posixpath.join(folder, "*"))
    return find_interpreter(
        Path(version.path_of(folder)), version.root, settings, options.python, options.editor_python
    )


def _python_for_parsing(version: Version, options: Options, file: str) -> str | None:
    try:
        return _interpreter(version, posixpath.dirname(file), options).executable
    except UserError:  # A run meets it again, and reports it.
        return None
