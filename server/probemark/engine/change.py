"""Two versions of a project, with all that is needed to run either."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from probemark.analysis.edits import NEW, Edits
from probemark.analysis.graph import Graph, Symbol
from probemark.cancel import Cancel
from probemark.engine.caching.shelf import Shelf
from probemark.engine.witnessing.book import Book
from probemark.errors import UserError
from probemark.ledger.recorded import Recordings
from probemark.runtime.host import Launch
from probemark.runtime.import_job import ImportJob
from probemark.runtime.loaded_module import Placed
from probemark.runtime.pool import Pool
from probemark.source.interpreter import Interpreter, find_interpreter
from probemark.source.layout import is_excluded, search_path
from probemark.source.settings import Settings, load_settings
from probemark.source.version import Version


@dataclass(frozen=True)
class Options:
    """What the command line or the editor says, on top of the project's settings."""

    python: str | None = None  # Beats the project's setting.
    editor_python: str | None = None  # Yields to it.
    baseline: str | None = None
    budget: float | None = None
    trusted: bool = True  # Typing a command is consent. Without it, not even the project's interpreter is started.
    callers_budget: float | None = None
    cache: bool = True
    assume: tuple[str, ...] = ()  # Conditions on the target's parameters, beside those that it states.
    search_only: tuple[str, ...] = ()  # The same, for what a solver is told in another way.


class Change:
    """A snapshot: it never sees later writes to a file that it has read."""

    def __init__(
        self,
        old: Version,
        new: Version,
        pool: Pool,
        options: Options,
        commit: str | None = None,
        renamed: tuple[Symbol, Symbol] | None = None,
    ) -> None:
        self.versions = (old, new)
        self.pool = pool
        self.options = options
        self.commit = commit
        self.cancel = Cancel()
        self.shelf: Shelf | None = None  # Without one, no answer is kept.
        self.compared: set[Symbol] = set()
        self.cleared: set[Symbol] = set()  # Edited symbols whose own comparison ran all of their edit.
        self._settings: dict[Path, Settings] = {}
        self._interpreters: dict[tuple[int, str], Interpreter] = {}
        for side, version in enumerate(self.versions if options.trusted else ()):
            version.parse_with(functools.partial(self._python, side=side))
        graph = self._graph(old)
        self.edits = Edits(graph, graph if new is old else self._graph(new), renamed)
        self.book = Book(self.edits)
        self.recordings = Recordings(new.root)

    @property
    def files(self) -> list[str]:
        """The Python files that differ between the versions, or name a data file that does. Excluded ones too."""
        old, new = self.versions
        named = sorted(file for file in {*old.overlay, *new.overlay} if file.endswith(".py"))
        return sorted({*(file for file in named if old.read(file) != new.read(file)), *self.edits.data.readers()})

    def settings(self, file: str, side: int = NEW) -> Settings:
        version = self.versions[side]
        return self._settings_in(Path(version.path_of(file)).parent, version.root)

    def is_judged(self, file: str) -> bool:
        """False for tests and the other files that the settings exclude."""
        return not is_excluded(Path(self.versions[NEW].path_of(file)), self.settings(file))

    def budget(self, file: str) -> float:
        return self.options.budget or self.settings(file).budget

    def interpreter(self, file: str, side: int = NEW) -> Interpreter:
        version, key = self.versions[side], (side, os.path.dirname(file))
        if key not in self._interpreters:
            folder, options = Path(version.path_of(file)).parent, self.options
            found = find_interpreter(
                folder, version.root, self.settings(file, side), options.python, options.editor_python
            )
            self._interpreters[key] = found
        return self._interpreters[key]

    def load(self, side: int, file: str, early: tuple[Placed, ...] = (), volatile: str | None = None) -> ImportJob:
        version, settings = self.versions[side], self.settings(file, side)
        environment = tuple(sorted(settings.env.items()))
        launch = Launch(self.interpreter(file, side).executable, environment, settings.processes, settings.setup)
        path = tuple(search_path(version.placement(file), version.root, settings))
        return ImportJob(side, launch, version, file, path, settings.import_timeout, early, volatile, self.commit)

    def _python(self, file: str, side: int) -> str | None:
        try:
            return self.interpreter(file, side).executable
        except UserError:  # A run meets it again, and reports it.
            return None

    def _settings_in(self, folder: Path, root: Path) -> Settings:
        if folder not in self._settings:
            self._settings[folder] = load_settings(folder, root)
        return self._settings[folder]

    def _graph(self, version: Version) -> Graph:
        settings = self._settings_in(version.root, version.root)
        return Graph(version, [version.name_of((settings.folder / entry).resolve()) for entry in settings.pythonpath])
