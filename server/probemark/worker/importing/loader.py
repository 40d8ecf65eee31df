"""Imports one version of a project: the files on disk, with an overlay of those that differ in that version.

Both versions are imported from the same paths, so an editable install cannot lead the old side to the new code.
"""

from __future__ import annotations

import contextlib
import errno
import hashlib
import io
import marshal
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import SOURCE_SUFFIXES, FileFinder, ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import MAGIC_NUMBER, decode_source, spec_from_file_location
from types import CodeType, ModuleType
from typing import IO, NamedTuple

from ...protocol.requests import ProjectPaths
from ...protocol.running import UnitPosition
from ..introspection.namespaces import EXECUTED
from .instrument import compile_with_counters
from .notebook import ImportedNotebook
from .patch import Patcher
from .version_files import VersionFiles

SUFFIX = SOURCE_SUFFIXES[0]
# What a bare interpreter has loaded before a project's folder is on the path.
ALWAYS_LOADED = frozenset(
    {"abc", "codecs", "encodings", "io", "os", "site", "stat", "posixpath", "genericpath", "__main__"}
) | frozenset(sys.builtin_module_names)

_open, _listdir = io.open, os.listdir


class LoadedFile(NamedTuple):
    source: bytes
    code: CodeType


class Importer:
    """A finder at the front of `sys.meta_path`."""

    def __init__(self, code_cache: str) -> None:
        self.root = ""  # The project's folder, with a separator at its end. Empty until the project is entered.
        self.files = VersionFiles()
        self.counted_on_import: dict[str, list[UnitPosition]] = {}
        self.loaded: dict[str, LoadedFile] = {}
        self.unreported: set[str] = set()  # Those of `loaded` that the pool has not heard of.
        self.patcher: Patcher | None = None
        self.notebook: ImportedNotebook | None = None
        self.before_module: Callable[[ModuleType, str], None] = lambda module, path: None
        self.unguarded: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext
        self._code_cache = code_cache
        self._in_project: dict[str, bool] = {}
        self._renamed_packages: dict[str, str] = {}
        self._by_path: dict[str, str] = {}  # Files whose names no import can spell.

    @property
    def data_files(self) -> set[str]:
        """The project's files that were read other than by an import. A listing reads those that differ in it."""
        return self.files.data_files

    def install(self) -> None:
        """Makes imports, and all that reads or lists files, see this version's."""
        sys.meta_path.insert(0, self)
        sys.path_hooks.append(self._finder_for_deleted_folder)
        self.files.install()
        get_code = SourceFileLoader.get_code

        def get_version_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            # Plug-ins are often loaded by their paths, which passes every finder by.
            is_own = self.is_project_file(os.path.abspath(loader.path))
            return self.code_for(os.path.realpath(loader.path)) if is_own else get_code(loader, name)

        setattr(SourceFileLoader, "get_code", get_version_code)  # noqa: B010

    def enter_project(self, project: ProjectPaths, module: str, path: str) -> None:
        """Puts the project on the search path, and forgets the imported modules that it has its own for."""
        has_odd_name = os.path.basename(path).count(".") > 1 or not path.endswith(SUFFIX)
        self._by_path = {module: path} if has_odd_name else {}
        self._renamed_packages = project.renamed_packages
        self.root = self.files.root = os.path.join(project.root, "")
        self._in_project.clear()
        sys.path[:0] = self.files.search_path = project.search_path
        # The project's `random.py` or `packaging/` wins over whatever the warm process has under that name.
        first = project.search_path[0]
        own = {name.removesuffix(SUFFIX) for name in _entries(first)} - ALWAYS_LOADED
        own = {name for name in own if self._shadows_import(first, name)}
        own |= {name.partition(".")[0] for name in (module, *self._renamed_packages)}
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
        if self.files.overlay.kind(path) == "absent":
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        with _open(self.files.overlay.files.get(path) or path, "rb") as file:
            content = file.read()
        return self.notebook.source_of(content) if self.notebook and self.notebook.path == path else content

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not self.root:
            return None
        if file := self._by_path.get(name):
            return self._file_spec(name, file)
        if folder := self._renamed_packages.get(name):
            return self._renamed_package(name, folder)
        overlay = self.files.overlay
        tail, entries, hidden = name.rpartition(".")[2], sys.path if path is None else path, []
        for entry in entries:
            place = os.path.join(os.path.realpath(entry), tail) if overlay.files else ""
            candidates = _module_files(place)
            if any(candidate in overlay.files for candidate in candidates) or overlay.kind(place) == "absent":
                for candidate in filter(self.files.is_file, candidates):
                    return self._file_spec(name, candidate)
                hidden.append(entry)
        if hidden:
            spec = PathFinder.find_spec(name, [entry for entry in entries if entry not in hidden])
        else:
            finders = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        spec = spec or self._namespace_not_on_disk(name, entries)
        if spec is None and hidden:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and self.is_project_file(spec.origin):
            spec.loader = _VersionLoader(name, spec.origin, self)
        return spec

    def _file_spec(self, name: str, file: str) -> ModuleSpec | None:
        return spec_from_file_location(name, file, loader=_VersionLoader(name, file, self))

    def _renamed_package(self, name: str, folder: str) -> ModuleSpec | None:
        """The spec of a package whose folder has another name."""
        file = _module_files(folder)[0]
        return self._file_spec(name, file) if self.files.is_file(file) else _namespace(name, [folder])

    def _namespace_not_on_disk(self, name: str, path: Sequence[str]) -> ModuleSpec | None:
        """The spec of a namespace package that only this version has, or that only leads to a renamed package."""
        overlay = self.files.overlay
        places = (os.path.join(os.path.realpath(entry), name.rpartition(".")[2]) for entry in path if overlay.files)
        folders = [place for place in places if overlay.touches(place) and self.files.is_folder(place)]
        is_parent = any(package.startswith(f"{name}.") for package in self._renamed_packages)
        return _namespace(name, folders) if folders or is_parent else None

    def _finder_for_deleted_folder(self, path: str) -> FileFinder:
        """A path hook, by which `pkgutil` can list a package that only this version has."""
        if self.files.overlay.kind(path) != "folder":
            raise ImportError(path)
        return FileFinder(path, (SourceFileLoader, SOURCE_SUFFIXES))

    def code_for(self, path: str) -> CodeType:
        """Compiles this version of a file, with counters or marks if those were asked for, and notes it as loaded."""
        source = self.read(path)
        if self.notebook and self.notebook.path == path:
            text = self.notebook.needed_text(source)
            counted = [unit for unit in self.counted_on_import.get(path, ()) if text.split("\n")[unit.line - 1]]
            code = compile_with_counters(text, path, counted)
        elif path in self.counted_on_import:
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
        if path not in self.files.overlay.files:
            with self.unguarded(), contextlib.suppress(OSError):
                with _open(f"{cached}.{os.getpid()}", "wb") as partial:
                    partial.write(marshal.dumps(code))
                os.replace(partial.name, cached)
        return code

    def _shadows_import(self, folder: str, name: str) -> bool:
        """Whether a folder holds a module with the name of one that is already imported."""
        return name in sys.modules and any(map(self.files.is_file, _module_files(os.path.join(folder, name))))


class _VersionLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def get_data(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    # Python 3.9's `importlib.resources` asks these three, which would go to the disk.
    def open_resource(self, resource: str) -> IO[bytes]:
        return open(os.path.join(os.path.dirname(self.path), resource), "rb")

    def is_resource(self, name: str) -> bool:
        return os.sep not in name and os.path.isfile(os.path.join(os.path.dirname(self.path), name))

    def contents(self) -> Iterator[str]:
        return iter(os.listdir(os.path.dirname(self.path)))

    def exec_module(self, module: ModuleType) -> None:
        path = os.path.realpath(self.path)
        EXECUTED[self.name] = vars(module)
        self._importer.before_module(module, path)
        exec(self._importer.code_for(path), vars(module))


def _module_files(place: str) -> tuple[str, str]:
    """The files that an import of this path can mean: a package's, and then a module's."""
    return os.path.join(place, "__init__" + SUFFIX), place + SUFFIX


def _namespace(name: str, folders: list[str]) -> ModuleSpec:
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = folders
    return spec


def _entries(folder: str) -> list[str]:
    try:
        return _listdir(folder)
    except OSError:
        return []
