"""All that an answer depended on, in a form that can be checked again without running the project's code."""

import dataclasses
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from probemark import system
from probemark.analysis.coverage_exclusions import CONFIG_FILES
from probemark.protocol.file_states import FILE, PATH_VARIABLE, UNSURE, state_of
from probemark.runtime.host import INHERITED
from probemark.runtime.import_job import ImportJob
from probemark.runtime.loaded_module import LoadedModule
from probemark.session.cache_store import digest
from probemark.session.session import Session
from probemark.source.layout import read_disk
from probemark.source.source_file import is_source
from probemark.source.tracked_version import TrackedVersion

NO_DATA = re.compile(r"\.(md|rst|adoc)$|^\.(probemark|github)/")
STATE_LENGTH = 16  # Of a file's digest, as it is stored.


class Dependency(NamedTuple):
    """`data` is a file whose comments and formatting count too, and `read` one that may lie outside the project."""

    kind: Literal[
        "source",
        "data",
        "read",
        "word",
        "listing",
        "settings",
        "import",
        "surroundings",
        "surroundings without baseline",
        "every data file",
    ]
    version: str = ""
    name: str = ""


class Dependencies:
    """The present state of any dependency, in one session."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._states: dict[Dependency, str | None] = {}

    def state(self, dependency: Dependency) -> str | None:
        if dependency not in self._states:
            self._states[dependency] = self._look_up(dependency)
        return self._states[dependency]

    def of_work(
        self,
        versions: Mapping[str, TrackedVersion],
        imports: list[tuple[ImportJob, LoadedModule]],
        ignores_baseline: bool,
    ) -> dict[Dependency, str | None] | None:
        """What work on these versions and imports depended on. None if something changed while it was being used."""
        seen = {pair for job, module in imports for pair in self._seen_by_worker(job, module)}
        if any(state == UNSURE or self.state(dependency) != state for dependency, state in seen):
            return None
        found = [
            Dependency("surroundings without baseline" if ignores_baseline else "surroundings"),
            *sorted(dict(seen)),
        ]
        if ignores_baseline and any(module.has_compiled_library for _, module in imports):
            found.append(Dependency("every data file"))
        found += [Dependency("import", job.name, job.file) for job, _ in imports if job.name in versions]
        for name, version in versions.items():
            found += [Dependency("settings", name, folder) for folder in sorted(version.settings_folders)]
            found += [
                Dependency("source" if version.holds_code(file) else "data", name, file)
                for file in sorted(version.files_read)
            ]
            found += [Dependency("word", name, word) for word in sorted(version.words_sought)]
            if version.was_listed:
                found.append(Dependency("listing", name))
        return {dependency: self.state(dependency) for dependency in found}

    def _seen_by_worker(self, job: ImportJob, module: LoadedModule) -> Iterator[tuple[Dependency, str | None]]:
        # A version that the work derived from the new one: its own files follow from sources that were tracked.
        is_derived = job.name not in self._session.versions
        name = self._session.names[-1] if is_derived else job.name
        version, imported = self._session.versions[name], module.files | module.reads.late_files
        overlaid = set(map(job.version.path_of, job.version.overlay))
        for path, found in imported.items():
            if not (is_derived and path in overlaid):
                yield Dependency("source", name, version.name_of(path)), found and found[:STATE_LENGTH]
        for path in module.reads.data_files:
            dependency = Dependency("data", name, version.name_of(path))
            yield dependency, self.state(dependency)
        for read, state in module.reads.states.items():
            if read == PATH_VARIABLE and "PATH" in dict(job.launch.environment):
                continue  # The settings gave it.
            # Imported and overlaid files are known by their content, whenever they were written.
            if (path := read.removeprefix(FILE)) not in imported and path not in overlaid:
                yield Dependency("read", name=read), state
            elif path not in imported and not version.holds_code(version.name_of(path)):
                dependency = Dependency("data", name, version.name_of(path))
                yield dependency, self.state(dependency)

    def _look_up(self, dependency: Dependency) -> str | None:
        kind, name = dependency.kind, dependency.name
        version = self._session.versions.get(dependency.version, self._session.new)
        if kind in ("source", "data"):
            found = version.digest(version.path_of(name))
            return found and found[:STATE_LENGTH]
        if kind in ("word", "listing"):
            return digest(version.sources_with(name) if kind == "word" else version.sources)
        if kind == "settings":
            settings = version.settings(posixpath.join(name, "*"))
            paths = (folder / file for folder in (version.root, settings.folder) for file in CONFIG_FILES)
            return digest(dataclasses.replace(settings, callers_budget=0), list(map(_coverage_settings, paths)))
        if kind == "import":
            return _import_state(self._session.import_job(dependency.version, name))
        if kind == "surroundings without baseline":
            missing = (file for file, content in version.overlay.items() if content is None and is_source(file))
            return digest(sorted(missing), sorted(version.hidden))
        if kind == "every data file":
            return self._all_data()
        return state_of(name) if kind == "read" else self._surroundings()

    def _all_data(self) -> str:
        """A hash of the files that compiled code may read unseen: all but code, prose and the ledger."""
        version = self._session.new
        files = sorted(file for file in version.listed if not (version.holds_code(file) or NO_DATA.search(file)))
        overlaid = [version.digest(version.path_of(file)) for file in files if file in version.overlay]
        return digest(files, overlaid, [state_of(FILE + version.path_of(file)) for file in files])

    def _surroundings(self) -> str:
        """A hash of what is not worth tracking. C code can read a data file unseen, so every edited one counts."""
        session, overlays = self._session, [version.overlay for version in self._session.versions.values()]
        absent = [sorted(file for file, content in overlay.items() if content is None) for overlay in overlays]
        absent += [sorted(version.hidden) for version in session.versions.values()]
        edited = sorted({file for overlay in overlays for file in overlay if not session.new.holds_code(file)})
        # A new file may be a log that grows all day. Its content counts only for the work that looked at it.
        in_baseline = [file for file in edited if session.old.read(file) is not None]
        data = [self.state(Dependency("data", name, file)) for file in in_baseline for name in session.names]
        ledger = [(symbol, [entry.record for entry in entries]) for symbol, entries in session.ledger.by_target.items()]
        return digest(absent, edited, data, session.edits.moved, ledger, session.recordings.stamp)


def _import_state(job: ImportJob) -> str:
    """A hash of the interpreter and the environment in which a module is imported."""
    python = Path(job.launch.executable)
    installed = [state_of(FILE + str(path)) for path in (python, python.parent.with_name("pyvenv.cfg"))]
    # `PATH` is a dependency only of the code that reads it.
    environment = [os.environ.get(name) for name in (*INHERITED, "HOME", "PYTHONUSERBASE") if name != "PATH"]
    places = (job.search_path, job.renamed_packages, job.module)
    return digest(job.launch, job.launch.forks, places, installed, environment, system.machine_identity())


def _coverage_settings(path: Path) -> bytes | None:
    """The content of a file, if it holds settings of coverage.py's."""
    content = read_disk(path)
    return content if content and CONFIG_FILES[path.name] in content else None
