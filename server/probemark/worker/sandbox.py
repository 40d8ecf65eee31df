"""The surroundings in which users' code runs, closed before its first import and tidied after each input."""

from __future__ import annotations

import contextlib
import hashlib
import io
import logging
import os
import shutil
import site
import sys
import time
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from .. import system
from ..protocol.effects import Effect
from ..protocol.requests import StartRequest
from ..protocol.world import Application
from .importing.loader import Importer
from .importing.reads import ReadsTracker
from .observing import sweep
from .observing.counters import Counters
from .observing.spoils import Spoils
from .simulation.core.project_writes import ProjectWrites
from .simulation.outside import drivers, without_kernel
from .world.fake_clock_and_random import FakeClockAndRandom
from .world.file_modes import FileModes
from .world.guard import Guard
from .world.needs import Needs
from .world.variables import watch_variables

if TYPE_CHECKING:
    from .simulation.lifecycle import Simulation

LONGEST_OUTPUT = 400_000
MOST_FILES = 20
RECURSION_LIMIT = 1000


class WorldState(NamedTuple):
    files: dict[str, bytes | None]  # The content of each file in the scratch folder, by path; None for a folder.
    environment: dict[str, str]
    folder: str


class Sandbox:
    def __init__(self, request: StartRequest) -> None:
        self.importer = Importer(request.code_cache)
        self.guard = Guard(self.importer.is_project_file, asks_for_paths=request.use_kernel)
        self.reads = ReadsTracker(os.path.dirname(request.code_cache))
        self.clock_and_random = FakeClockAndRandom()
        self.counters, self.spoils = Counters(), Spoils(self.importer.is_project_class)
        self.importer.unguarded = self.guard.paused
        self.needs = Needs(self.importer.is_project_file)
        self._kept = WorldState({}, {}, request.folder)
        self._modes = FileModes()
        sys.argv[:] = self._arguments = ["probemark"]
        self.containment = system.Containment(request.writable, request.use_kernel, bool(request.postgres))
        sys.dont_write_bytecode = True
        self.guard.install(self.reads.install(), self.needs.install(), self._modes.install())
        watch_variables(self.reads.on_variable, self.needs.on_variable)
        self.clock_and_random.install()
        self.counters.install()
        sweep.install(self.counters)
        self.spoils.install()
        self.move_to(request.folder)
        self._streams = (sys.stdin, _text_stream(1), _text_stream(2))
        sys.__stdout__, sys.__stderr__ = sys.stdout, sys.stderr = self._streams[1:]  # type: ignore[misc]
        # Log text and warnings are not behavior, wherever a handler would send them.
        setattr(logging.Logger, "callHandlers", lambda logger, record: None)  # noqa: B010
        warnings.simplefilter("ignore")
        drivers.install(has_postgres=bool(request.postgres))
        if not system.is_fully_contained(self.containment.layers):
            without_kernel.install()
        self._postgres = request.postgres
        if request.postgres:
            self.guard.let_reach(request.postgres.host, request.postgres.port)
            self.clock_and_random.awaits_real_server = True
        self.writes = ProjectWrites()
        self.simulation: Simulation | None = None
        if request.application:
            self.simulate(request.application)
        site.main()  # Only now, because `.pth` files are code too.
        self.importer.install()

    def simulate(self, application: Application | None = None) -> Simulation:
        """The simulation of databases and services. Without an application, it is made when an input first asks."""
        if self.simulation is None:
            from .simulation.lifecycle import Simulation

            self.simulation = Simulation(application, self.importer.is_project_file, self.writes, self._postgres)
        return self.simulation

    def move_to(self, folder: str) -> None:
        """Makes this the working, home and temporary folder: the one place where code may write."""
        with self.guard.paused():
            os.chdir(folder)
            os.environ.update(system.variables_for_home(folder))
        self.guard.folder = self.needs.folder = folder
        self._kept = self._kept._replace(folder=folder)
        if "tempfile" in sys.modules:
            vars(sys.modules["tempfile"])["tempdir"] = folder

    def keep_state(self) -> None:
        """Takes the present files, folder and environment as those that every input starts from."""
        if (sys.stdout, sys.stderr) != self._streams[1:]:
            # An import has wrapped them, and its wrappers close or detach what they wrap.
            self._streams = (self._streams[0], _text_stream(1), _text_stream(2))
        self._kept, self._arguments = self._present_state(), list(sys.argv)
        self.guard.wrote_files = self.guard.changed_process = False

    def state_after_setup(self) -> WorldState | None:
        """The files, environment and folder, if an input's setup has changed any of them."""
        return self._present_state() if self.guard.wrote_files or self.guard.changed_process else None

    def _present_state(self) -> WorldState:
        folder = self._kept.folder
        with contextlib.suppress(OSError):
            folder = os.getcwd()
        return WorldState(self._files(), dict(os.environ), folder)

    def start_running(self, memory_bytes: int) -> None:
        """Prepares this process to run inputs: captures its output, limits its memory, and forbids forks."""
        with self.guard.paused():
            self._streams[1].flush()
            system.capture_output(self.guard.folder)
            system.limit_memory(memory_bytes)
            self.containment.forbid_forks()
        self.guard.wrote_files = True  # A process before this one may have been killed halfway.
        self.tidy()

    def take_output(self) -> str:
        """What was printed since this was last asked. The end of a long text is replaced by a digest."""
        try:
            self._streams[1].flush()
            data = system.captured_output()
            if not data:
                return ""
            with self.guard.paused():
                system.clear_captured_output()
        except (OSError, ValueError):
            return "(standard output is closed or full)"
        head, rest = data[:LONGEST_OUTPUT], data[LONGEST_OUTPUT:]
        return head.decode("utf-8", "replace") + (f"… ({hashlib.sha1(rest).hexdigest()[:8]})" if rest else "")

    def leftovers(self, scrub: Callable[[str], str], since: WorldState | None = None) -> list[Effect]:
        """What the input left behind in its folder and its environment, beside what was there `since` its setup."""
        found, before = [], since or self._kept
        if self.guard.wrote_files:
            files = self._files()
            for path in sorted(files.keys() | before.files.keys())[:MOST_FILES]:
                name, content = self._name_of(path), files.get(path)
                if path not in files:
                    found.append(Effect("file-deleted", name))
                elif path in before.files and content == before.files[path]:
                    continue
                elif content is None:
                    found.append(Effect("folder-created", name))
                else:
                    text = scrub(system.with_unix_lines(content.decode("utf-8", "backslashreplace")))
                    found.append(Effect("file-written", name, _shorten(text)))
        if self.guard.changed_process:
            changed = {name for name, _ in set(os.environ.items()) ^ set(before.environment.items())}
            found += [Effect("variable-set", name, repr(os.environ.get(name))) for name in sorted(changed)]
            with contextlib.suppress(OSError):
                if os.getcwd() != before.folder:
                    found.append(Effect("folder-entered", os.getcwd()))
        return found

    def files_since(self, since: WorldState | None = None) -> dict[str, bytes]:
        """The files that are not as they were, by their names in the scratch folder."""
        before = (since or self._kept).files
        files = sorted(self._files().items())[:MOST_FILES] if self.guard.wrote_files else []
        return {
            self._name_of(path): content
            for path, content in files
            if content is not None and content != before.get(path)
        }

    def unusual_modes(self) -> list[Effect]:
        """The files and folders that the input left with another mode than new ones get."""
        paths = sorted(self._files())[:MOST_FILES] if self.guard.wrote_files else []
        return self._modes.unusual(paths, self.guard.folder)

    def tidy(self) -> bool:
        """Undoes what an input did to the process. Returns False if it is beyond repair."""
        sys.stdin, sys.stdout, sys.stderr = self._streams
        sys.setrecursionlimit(RECURSION_LIMIT)
        sys.argv = list(self._arguments)
        self.take_output()
        if self.guard.wrote_files or self.guard.changed_process:
            with self.guard.paused(), contextlib.suppress(OSError):
                self._modes.reset()
                self._restore_files()
                os.chdir(self._kept.folder)
                if self.guard.changed_process:
                    os.environ.clear()
                    os.environ.update(self._kept.environment)
                    time.tzset()
            self.guard.wrote_files = self.guard.changed_process = False
        return not any(stream.closed for stream in self._streams)

    def _name_of(self, path: str) -> str:
        """The same on every system, since addresses and witnesses hold it."""
        return os.path.relpath(path, self.guard.folder).replace(os.sep, "/")

    def _files(self) -> dict[str, bytes | None]:
        """The content of each file in the scratch folder, by path, with None for a folder."""
        found: dict[str, bytes | None] = {}
        for folder, folders, names in os.walk(self.guard.folder):
            found.update(dict.fromkeys(os.path.join(folder, name) for name in folders))
            for path in (os.path.join(folder, name) for name in names[: MOST_FILES * 10]):
                found[path] = b""
                if os.path.isfile(path) and not os.path.islink(path):
                    with contextlib.suppress(OSError), io.FileIO(path) as file:
                        found[path] = file.readall()
        return found

    def _restore_files(self) -> None:
        os.makedirs(self.guard.folder, exist_ok=True)
        for entry in list(os.scandir(self.guard.folder)):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry.path, onerror=_remove_if_empty)
            else:
                os.remove(entry.path)
        for path, content in self._kept.files.items():
            if content is None:
                os.makedirs(path, exist_ok=True)
            else:
                with io.FileIO(path, "w") as file:
                    file.write(content)


def _remove_if_empty(_action: object, path: str, _error: object) -> None:
    """Deletes an empty folder whose mode does not let it be listed."""
    with contextlib.suppress(OSError):
        os.rmdir(path)


def _text_stream(descriptor: int) -> io.TextIOWrapper:
    raw = io.FileIO(descriptor, "w", closefd=False)
    return io.TextIOWrapper(io.BufferedWriter(raw), encoding="utf-8", errors="backslashreplace", newline="\n")


def _shorten(text: str) -> str:
    return repr(text) if len(text) <= 80 else f"{text[:60]!r}… ({hashlib.sha1(text.encode()).hexdigest()[:8]})"
