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
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import MAGIC_NUMBER, decode_source, spec_from_file_location
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from ...protocol.running import UnitPosition
from ..introspection.builtin import Builtin
from ..introspection.namespaces import EXECUTED
from ..world.guard import is_importing
from .instrument import compile_with_counters
from .patch import Patcher

_open = io.open


class LoadedFile(NamedTuple):
    source: bytes
    code: CodeType


class Importer:
    """A finder at the front of `sys.meta_path`."""

    def __init__(self, code_cache: str) -> None:
        self.roots: tuple[str, ...] = ()
        self.overlay: dict[str, str | None] = {}  # A path, and the file that holds its content; None if it is absent.
        self.early: dict[str, list[UnitPosition]] = {}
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
        sys.meta_path.insert(0, self)

        def open_version(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
            if self.roots and isinstance(file, (str, os.PathLike)) and isinstance(mode, str) and mode[:1] == "r":
                given, file = file, self._data_file(file) if "+" not in mode else file
                if file is not given:
                    keywords.pop("opener", None)  # Python 3.9's pathlib passes one that ignores the name.
            return _open(file, mode, *arguments, **keywords)

        vars(builtins)["open"] = vars(io)["open"] = Builtin(open_version)
        # Python 3.10's pathlib keeps a reference of its own.
        accessor: Any = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)
        if accessor is not None and accessor.open is _open:
            accessor.open = io.open

    def enter_project(self, root: str, search_path: list[str], module: str, path: str) -> None:
        self._by_path = {module: path} if os.path.basename(path).count(".") > 1 else {}
        self.roots = (os.path.join(root, ""),)
        self._in_project.clear()
        sys.path[:0] = self._search_path = search_path
        # The project's `random.py` or `packaging/` wins over whatever the warm process has under that name.
        own = {name.removesuffix(".py") for name in _entries(search_path[0])} - ALWAYS_LOADED
        own = {name for name in own if self._provides(search_path[0], name)} | {module.partition(".")[0]}
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]

    def is_project_file(self, path: str) -> bool:
        known = self._in_project.get(path)
        if known is None:
            real = os.path.realpath(path) if os.path.isabs(path) else ""
            inside = [real[len(root) :] for root in self.roots if real.startswith(root)]
            known = self._in_project[path] = any("site-packages" not in rest for rest in inside)
        return known

    def is_project_class(self, cls: type) -> bool:
        file = getattr(sys.modules.get(getattr(cls, "__module__", "")), "__file__", None)
        return isinstance(file, str) and self.is_project_file(file)

    def external_modules(self) -> list[str]:
        """Libraries that a warm parent could import ahead of time."""
        files = {
            name: vars(item).get("__file__") for name, item in list(sys.modules.items()) if type(item) is ModuleType
        }
        own = {name.partition(".")[0] for name, file in files.items() if file and self.is_project_file(file)}
        return [name for name, file in files.items() if file and name.partition(".")[0] not in own]

    def read(self, path: str) -> bytes:
        with _open(self.overlay.get(path) or path, "rb") as file:
            return file.read()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not self.roots:
            return None
        if name in self._by_path:
            return spec_from_file_location(name, self._by_path[name], loader=_Loader(name, self._by_path[name], self))
        tail, hidden = name.rpartition(".")[2], []
        for entry in sys.path if path is None else path:
            place = os.path.join(os.path.realpath(entry), tail) if self.overlay else ""
            candidates = (os.path.join(place, "__init__.py"), place + ".py")
            if any(candidate in self.overlay for candidate in candidates):
                for candidate in filter(self._exists, candidates):
                    return spec_from_file_location(name, candidate, loader=_Loader(name, candidate, self))
                hidden.append(entry)
        if hidden:
            rest = [entry for entry in (sys.path if path is None else path) if entry not in hidden]
            spec = PathFinder.find_spec(name, rest)
        else:
            finders = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None:
            spec = self._deleted_namespace(name, sys.path if path is None else path)
        if spec is None and hidden:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and self.is_project_file(spec.origin):
            spec.loader = _Loader(name, spec.origin, self)
        return spec

    def _deleted_namespace(self, name: str, path: Sequence[str]) -> ModuleSpec | None:
        """A package without `__init__.py` whose folder only this version has."""
        present = [file for file, content in self.overlay.items() if content]
        places = [os.path.join(os.path.realpath(entry), name.rpartition(".")[2]) for entry in path if present]
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [at for at in places if any(file.startswith(at + os.sep) for file in present)]
        return spec if spec.submodule_search_locations else None

    def code_for(self, path: str) -> CodeType:
        source = self.read(path)
        if path in self.early:
            code = compile_with_counters(decode_source(source), path, self.early[path])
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

    def _provides(self, folder: str, name: str) -> bool:
        place = os.path.join(folder, name)
        return name in sys.modules and (self._exists(place + ".py") or self._exists(os.path.join(place, "__init__.py")))

    def _data_file(self, file: Any) -> Any:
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


# What a bare interpreter has loaded before a project's folder is on the path.
ALWAYS_LOADED = frozenset(
    {"abc", "codecs", "encodings", "io", "os", "site", "stat", "posixpath", "genericpath", "__main__"}
) | frozenset(sys.builtin_module_names)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self._importer = importer

    def get_data(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def get_code(self, fullname: str) -> CodeType:
        """For `runpy`, which would otherwise take the work tree's `.pyc` in both versions."""
        return self._importer.code_for(os.path.realpath(self.path))

    def exec_module(self, module: ModuleType) -> None:
        path = os.path.realpath(self.path)
        EXECUTED[self.name] = vars(module)
        self._importer.before_module(module, path)
        exec(self._importer.code_for(path), vars(module))


def _entries(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
