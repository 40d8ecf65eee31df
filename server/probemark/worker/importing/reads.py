"""Notes the files and folders that code looks at, each as it was at that moment. Cached results depend on them."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import os
import sys
from collections.abc import Callable
from importlib.machinery import SOURCE_SUFFIXES
from types import FrameType
from typing import Any

from ... import system
from ...protocol.file_states import FILE, FOLDER, MODULES, PATH_VARIABLE, UNSURE, state_of
from ...protocol.replies import ReadsReport
from ..introspection.builtin import Builtin
from .loader import Importer

MOST_READS = 30_000
OWN_PACKAGE = __name__.partition(".")[0]


class ReadsTracker:
    def __init__(self, scratch: str) -> None:
        self._ignored = (*system.VIRTUAL_FOLDERS, os.path.join(scratch, ""))
        self._seen: set[str] = set()
        self._new: dict[str, str] = {}
        self._path_state = state_of(PATH_VARIABLE)

    def install(self) -> dict[str, Callable[[str, tuple[Any, ...]], None]]:
        """Wraps the calls that look at a file without an audit event, and returns handlers for the others."""
        system.look_only_through_os()
        for name in ("stat", "lstat", "access"):
            original = getattr(os, name)
            setattr(os, name, wrapper := self._noting(original))
            for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                if original in able:
                    able.add(wrapper)
        # Python 3.9's and 3.10's pathlib keep a reference of their own.
        accessor: Any = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        if accessor is not None:
            accessor.stat = os.stat
        return {
            "open": self._on_open,
            "sqlite3.connect": self._on_open,
            "import": lambda _, arguments: self.note(FILE, arguments[1]),  # An extension module's file.
            "os.listdir": self._on_listing,
            "os.scandir": self._on_listing,
        }

    def take(self) -> dict[str, str]:
        """The state of each thing that was first read since the last call."""
        new, self._new = self._new, {}
        return new

    def note(self, kind: str, given: Any) -> None:
        """Records the state of a path when it is first looked at in this way: as a file, a folder or its modules."""
        if not isinstance(given, (str, bytes, os.PathLike)):
            return
        try:
            path = os.path.abspath(os.fsdecode(given))
        except (OSError, TypeError):
            return
        read = kind + path
        if read not in self._seen and not path.startswith(self._ignored):
            if len(self._seen) < MOST_READS:
                self._seen.add(read)  # First, since looking raises the same event again.
                self._new[read] = state_of(read)
            else:
                self._new[FILE] = UNSURE

    def on_variable(self, name: str, reader: FrameType) -> None:
        """Notes a read of `PATH`. Editors and shells each have their own, so only its readers depend on it."""
        # The worker reads it too, to put the environment back.
        is_own_code = str(reader.f_globals.get("__name__")).partition(".")[0] == OWN_PACKAGE
        if name == "PATH" and PATH_VARIABLE not in self._seen and not is_own_code:
            self._seen.add(PATH_VARIABLE)
            self._new[PATH_VARIABLE] = self._path_state

    def _noting(self, function: Callable[..., Any]) -> Any:
        """A function like this one that first notes the path which it is given."""

        def look(*arguments: Any, **keywords: Any) -> Any:
            self.note(FILE, arguments[0] if arguments else keywords.get("path"))
            return function(*arguments, **keywords)

        look.__name__ = function.__name__
        return Builtin(look)

    def _on_open(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Notes an opened file or database. Cached bytecode counts as its source."""
        path = arguments[0]
        if isinstance(path, str) and event != "open":
            path = path.removeprefix("file:").partition("?")[0]
        elif isinstance(path, str) and path.endswith(".pyc"):
            folder, name = os.path.split(path)
            if folder.endswith("__pycache__"):
                path = os.path.join(os.path.dirname(folder), name.partition(".")[0] + SOURCE_SUFFIXES[0])
        self.note(FILE, path)

    def _on_listing(self, _: str, arguments: tuple[Any, ...]) -> None:
        caller = sys._getframe(2).f_code.co_name  # Past the audit hook.
        if caller != "state_of":
            with contextlib.suppress(IndexError):
                self.note(MODULES if caller in ("_fill_cache", "_entries") else FOLDER, arguments[0])


class ReadsReporter:
    """Tells what a process has newly loaded and read. It is asked after each input, so "nothing" must be cheap."""

    def __init__(self, importer: Importer, reads: ReadsTracker) -> None:
        self._importer, self._reads = importer, reads
        self._data_files: set[str] = set()
        # Only a count is kept: a copy of the names would make a fork copy every page that holds one.
        self._module_count = 0

    def new_reads(self) -> ReadsReport | None:
        """What was first read since the last report, or None if nothing was."""
        importer, states = self._importer, self._reads.take()
        if not (states or importer.unreported or len(importer.data_files) != len(self._data_files)):
            return None
        modules = {path: hashlib.sha1(importer.loaded[path].source).hexdigest() for path in importer.unreported}
        data_files = sorted(importer.data_files - self._data_files)
        importer.unreported.clear()
        self._data_files.update(data_files)
        return ReadsReport(modules, data_files, states)

    def skip_libraries(self) -> None:
        """Leaves the libraries that are imported by now out of the next `new_libraries`."""
        self._module_count = len(sys.modules)

    def new_libraries(self) -> list[str]:
        """The modules from outside the project that were imported since this was last asked."""
        if len(sys.modules) <= self._module_count:
            return []
        added = set(itertools.islice(sys.modules, self._module_count, None))
        self.skip_libraries()
        return [name for name in self._importer.external_modules() if name in added]
