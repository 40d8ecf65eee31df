"""Imports one version of a project: the files on disk, with an overlay of those that differ in that version.

Both versions are imported from the same paths, so an editable install cannot lead the old side to the new code.
"""

from __future__ import annotations

import builtins
import contextlib
import hashlib
import io
import marshal
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import SOURCE_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import MAGIC_NUMBER, decode_source, spec_from_file_location
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ...protocol.running import UnitPosition
from ..introspection.builtin import Builtin
from ..introspection.namespaces import EXECUTED
from ..world.guard import is_importing
from .instrument import compile_with_counters
from .patch import Patcher

SUFFIX = SOURCE_SUFFIXES[0]
# What a bare interpreter has loaded before a project's folder is on the path.
ALWAYS_LOADED = frozenset(
    {"abc", "codecs", "encodings", "io", "os", "site", "stat", "posixpath", "genericpath", "__main__"}
) | frozenset(sys.builtin_module_names)

_open = io.open


class LoadedFile(NamedTuple):
    source: bytes
    code: CodeType


class Importer:
    """A finder at the front of `sys.meta_path`."""

    def __init__(self, code_cache: str) -> None:
        self.root = ""  # The project's folder, with a separator at its end. Empty until the project is entered.
        self.overlay: dict[str, str | None] = {}  # A path, and the file that holds its content; None if it is absent.
        self.counted_on_import: dict[str, list[UnitPosition]] = {}
        self.loaded: dict[str, LoadedFile] = {}
        self.unreported: set[str] = set()  # Those of `loaded` that the pool has not heard of.
        self.data_files: set[str] = set()
        self.patcher: Patcher | None = None
        self.before_module: Callable[[ModuleType, str], None] = lambda module, path: None
        self.unguarded: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
        self._code_cache = code_cache
        self._in_project: dict[str, bool] = {}
        self._search_path: list[str] = []
        self._by_path: dict[str, str] = {}  # Files whose names no import can spell.

    def install(self) -> None:
        """Makes imports, and `open` for reading, see this version's files."""
        sys.meta_path.insert(0, self)

        def open_version(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
            is_reading = isinstance(mode, str) and mode[:1] == "r" and "+" not in mode
            if self.root and is_reading and isinstance(file, (str, os.PathLike)):
                given, file = file, self._data_file(file)
                if file is not given:
                    keywords.pop("opener", None)  # Python 3.9's pathlib passes one that ignores the name.
            return _open(file, mode, *arguments, **keywords)

        vars(builtins)["open"] = vars(io)["open"] = Builtin(open_version)
        # Python 3.10's pathlib keeps a reference of its own.
        accessor: Any = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        if accessor is not None and accessor.open is _open:
            accessor.open = io.open

    def enter_project(self, root: str, search_path: list[str], module: str, path: str) -> None:
        """Puts the project on the search path, and forgets the imported modules that it has its own for."""
        self._by_path = {module: path} if os.path.basename(path).count(".") > 1 else {}
        self.root = os.path.join(root, "")
        self._in_project.clear()
        sys.path[:0] = self._search_path = search_path
        # The project's `random.py` or `packaging/` wins over whatever the warm process has under that name.
        own = {name.removesuffix(SUFFIX) for name in _entries(search_path[0])} - ALWAYS_LOADED
        own = {name for name in own if self._shadows_import(search_path[0], name)} | {module.partition(".")[0]}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]

    def is_project_file(self, path: str) -> bool:
        known = self._in_project.get(path)
        if known is None:
            real = os.path.realpath(path) if os.path.isabs(path) else ""
            is_inside = bool(self.root) and real.startswith(self.root)
            known = self._in_project[path] = is_inside and "site-packages" not in real[len(self.root) :]
        return known

    def is_project_class(self, cls: type) -> bool:
        file = getattr(sys.modules.get(getattr(cls, "__module__", "")), "__file__", None)
        return isinstance(file, str) and self.is_project_file(file)

    def external_modules(self) -> list[str]:
        """The imported modules that are not the project's, which a warm parent could import ahead of time."""
        modules = list(sys.modules.items())
        files = {name: vars(module).get("__file__") for name, module in modules if type(module) is ModuleType}
        own = {name.partition(".")[0] for name, file in files.items() if file and self.is_project_file(file)}
        return [name for name, file in files.items() if file and name.partition(".")[0] not in own]

    def read(self, path: str) -> bytes:
        with _open(self.overlay.get(path) or path, "rb") as file:
            return file.read()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not self.root:
            return None
        if file := self._by_path.get(name):
            return spec_from_file_location(name, file, loader=_VersionLoader(name, file, self))
        tail, entries, hidden = name.rpartition(".")[2], sys.path if path is None else path, []
        for entry in entries:
            place = os.path.join(os.path.realpath(entry), tail) if self.overlay else ""
            candidates = _module_files(place)
            if any(candidate in self.overlay for candidate in candidates):
                for candidate in filter(self._exists, candidates):
                    return spec_from_file_location(name, candidate, loader=_VersionLoader(name, candidate, self))
                hidden.append(entry)
        if hidden:
            spec = PathFinder.find_spec(name, [entry for entry in entries if entry not in hidden])
        else:
            finders = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        spec = spec or self._deleted_namespace(name, entries)
        if spec is None and hidden:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and self.is_project_file(spec.origin):
            spec.loader = _VersionLoader(name, spec.origin, self)
        return spec

    def _deleted_namespace(self, name: str, path: Sequence[str]) -> ModuleSpec | None:
        """The spec of a namespace package whose folder is not on disk, but has files in this version."""
        present = [file for file, content in self.overlay.items() if content]
        places = [os.path.join(os.path.realpath(entry), name.rpartition(".")[2]) for entry in path if present]
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [at for at in places if any(file.startswith(at + os.sep) for file in present)]
        return spec if spec.submodule_search_locations else None

    def code_for(self, path: str) -> CodeType:
        """Compiles this version of a file, with counters or marks if those were asked for, and notes it as loaded."""
        source = self.read(path)
        if path in self.counted_on_import:
            code = compile_with_counters(decode_source(source), path, self.counted_on_import[path])
        elif self.patcher and self.patcher.path == path:
            code = self.patcher.compile_marked(source)
        else:
            code = self._compile_cached(source, path)
        self.note_loaded(path, source, code)
        return code

    def note_loaded(self, path: str, source: bytes, code: CodeType) -> None:
        self.loaded[path] = LoadedFile(source, code)
        self.unreported.add(path)

    def _compile_cached(self, source: bytes, path: str) -> CodeType:
        # Keyed on content: a `.pyc` trusts size and time, which two quick saves can share.
        cached = os.path.join(self._code_cache, hashlib.sha1(MAGIC_NUMBER + os.fsencode(path) + source).hexdigest())
        with contextlib.suppress(OSError, ValueError, EOFError), _open(cached, "rb") as file:
            known: CodeType = marshal.loads(file.read())
            return known
        code = compile(source, path, "exec", dont_inherit=True)
        if path not in self.overlay:
            with self.unguarded(), contextlib.suppress(OSError):
                with _open(f"{cached}.{os.getpid()}", "wb") as partial:
                    partial.write(marshal.dumps(code))
                os.replace(partial.name, cached)
        return code

    def _exists(self, path: str) -> bool:
        return self.overlay[path] is not None if path in self.overlay else os.path.isfile(path)

    def _shadows_import(self, folder: str, name: str) -> bool:
        """Whether a folder holds a module with the name of one that is already imported."""
        return name in sys.modules and any(map(self._exists, _module_files(os.path.join(folder, name))))

    def _data_file(self, file: Any) -> Any:
        """The file to open in place of this one, which is noted if it is the project's."""
        path = os.fsdecode(file)
        if "\0" in path:
            return file
        if not os.path.isabs(path) and not os.path.exists(path) and is_importing(sys._getframe()):
            # A script expects to be started in its project, not in the scratch folder.
            places = (os.path.join(folder, path) for folder in self._search_path)
            file = path = next(filter(self._exists, map(os.path.normpath, places)), path)
        if not self.is_project_file(os.path.abspath(path)):
            return file
        path = os.path.realpath(path)
        self.data_files.add(path)
        if path in self.overlay and self.overlay[path] is None:
            raise FileNotFoundError(2, "No such file or directory", file)
        return self.overlay.get(path) or file


class _VersionLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def get_data(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def get_code(self, fullname: str) -> CodeType:
        """This version's code. `runpy` would otherwise take the work tree's bytecode in both versions."""
        return self._importer.code_for(os.path.realpath(self.path))

    def exec_module(self, module: ModuleType) -> None:
        path = os.path.realpath(self.path)
        EXECUTED[self.name] = vars(module)
        self._importer.before_module(module, path)
        exec(self._importer.code_for(path), vars(module))


def _module_files(place: str) -> tuple[str, str]:
    """The files that an import of this path can mean: a package's, and then a module's."""
    return os.path.join(place, "__init__" + SUFFIX), place + SUFFIX


def _entries(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
