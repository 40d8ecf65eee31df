"""Hooks into Python's loader, so that the project's modules and scripts run with the recorder's marks in them."""

from __future__ import annotations

import ast
import builtins
import gc
import marshal
import sys
import warnings
from _imp import source_hash
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from io import FileIO
from json import loads
from os import getpid, replace, sep, stat
from os.path import realpath
from re import compile as compile_pattern
from types import CodeType, FrameType, FunctionType
from typing import Any

from .definitions import Definitions
from .frameworks import FrameworkHooks
from .marks import DUE, ENTER, REACH, UNSEEN, mark
from .recorder import Recorder
from .request_log import Place
from .values import KnownObjects

CALLS_BEFORE_A_SCRIPT = 50_000
FOREIGN = compile_pattern(r"(^|/)(site-packages|dist-packages|node_modules|lib/python\d[.\d]*|\.[^/]+)/")


def install(spool: str) -> None:
    """Starts recording in this process, into the folder `spool` and as its `plan.json` says."""
    marker = ModuleMarker(spool, loads(_read(f"{spool}/plan.json")))
    recorder, original = marker.recorder, SourceFileLoader.get_code
    vars(builtins).update({DUE: recorder.due, ENTER: recorder.enter, UNSEEN: recorder.unseen, REACH: recorder.reach})

    hooks = FrameworkHooks(recorder.requests)

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        hooks.look_for_libraries()  # Some import always follows theirs.
        try:
            code = original(loader, name)  # Writes the usual bytecode file, and gives the usual warnings.
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        is_plain = type(loader).source_to_code is SourceFileLoader.source_to_code
        marked = marker.marked(code.co_filename, name) if code and is_plain else None
        return marked or code

    # Before 3.11 `raise` puts this frame back. Under importlib's name it is cut from tracebacks with importlib's.
    get_code.__code__ = get_code.__code__.replace(co_filename=original.__code__.co_filename)
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    recorder.note({"python": sys.executable, "version": sys.version_info[:3]})
    arguments = getattr(sys, "argv", None) or [""]
    runs_script = arguments[0][:1] not in ("", "-") and marker.objects.origin_of(arguments[0]) == "project"
    if (runs_script or "--multiprocessing-fork" in arguments) and sys.gettrace() is None:
        sys.settrace(ScriptTracer(marker).trace_call)


class ModuleMarker:
    """Compiles the project's modules with marks, and registers their functions with the recorder."""

    def __init__(self, spool: str, plan: dict[str, Any]) -> None:
        self._root, self._cache, self._stamp = _real_name(plan["root"]).rstrip("/") + "/", plan["cache"], plan["stamp"]
        self._excluded, self._modules = compile_pattern(plan["excluded"]), tuple(f"{name}." for name in plan["modules"])
        self._origins: dict[str, str] = {}
        definitions = Definitions(lambda path: _without_warnings(ast.parse, _read(path), path))
        self.objects = KnownObjects(self._origin_of, definitions)
        self.recorder = Recorder(spool, self.objects, self._place_of)

    def marked(self, path: str, module: str) -> CodeType | None:
        """The module's code with marks in it. None for a file that is not to be recorded, or cannot be."""
        if self._origin_of(path) != "project":
            return None
        file = _real_name(path)[len(self._root) :]
        self.objects.constants.modules[module] = 0
        dotted = "." + file.removesuffix(".py").replace("/", ".") + "."
        if self._modules and not any(f".{name}" in dotted for name in self._modules):
            return None
        try:
            code, functions = self._compiled(path, file)
        except (OSError, SyntaxError, ValueError, RecursionError):
            why = "a file that cannot be marked"
            self.recorder.note({"file": file, "target": "<module>", "missed": why, "count": 1})
            return None
        self.recorder.add(file, functions)
        return code  # type: ignore[no-any-return]

    def _compiled(self, path: str, file: str) -> Any:
        """The marked code of a file and the descriptions of its functions, from the cache on disk if they are in it."""
        source = _read(path)
        stamp = source_hash(0, source + self._stamp.encode())
        name = source_hash(0, ascii((path, sys.version, sys.flags.optimize)).encode()).hex()
        cached = f"{self._cache}/{name}"
        try:
            content = _read(cached)
            if content.startswith(stamp):
                return marshal.loads(content[len(stamp) :])
        except (OSError, ValueError, EOFError):
            pass
        tree = _without_warnings(ast.parse, source, path)
        functions = mark(tree, file)
        code = _without_warnings(lambda tree, path: compile(tree, path, "exec", dont_inherit=True), tree, path)
        try:
            with FileIO(partial := f"{cached}.{getpid()}", "w") as stream:
                stream.write(stamp + marshal.dumps((code, functions)))
            replace(partial, cached)
        except OSError:
            pass
        return code, functions

    def _place_of(self, definition: Any) -> Place | None:
        path = getattr(sys.modules.get(getattr(definition, "__module__", "")), "__file__", None)
        if not path or self._origin_of(path) != "project":
            return None
        return _real_name(path)[len(self._root) :], definition.__qualname__.partition(".<locals>")[0]

    def _origin_of(self, path: str) -> str:
        """Whose file this is: the `project`'s, a `test`'s or a `library`'s."""
        if path not in self._origins:
            real = "" if path.startswith("<") else _real_name(path)
            file = real[len(self._root) :]
            if not real.startswith(self._root) or FOREIGN.search(file) or not _exists(real):
                self._origins[path] = "library"
            else:
                self._origins[path] = "test" if self._excluded.search(file) or not file.endswith(".py") else "project"
        return self._origins[path]


class ScriptTracer:
    """Marks a script, which no loader reads: traces its top level up to its last `def`, and swaps in marked code."""

    def __init__(self, marker: ModuleMarker) -> None:
        self._marker = marker
        self._calls_left = CALLS_BEFORE_A_SCRIPT
        self._waiting: list[tuple[CodeType, CodeType]] | None = None
        self._defining: set[int] = set()

    def trace_call(self, frame: FrameType, *_: Any) -> Any:
        """The global trace function. It waits for the script's top level to start, and then traces its lines."""
        if self._waiting is not None:
            return None
        self._calls_left -= 1
        code, module = frame.f_code, frame.f_globals.get("__name__")
        if code.co_name == "<module>" and module in ("__main__", "__mp_main__") and code.co_filename[0] != "<":
            marked = self._marker.marked(code.co_filename, module)
            self._waiting = list(_code_pairs(code, marked)) if marked else []
            self._defining = {old.co_firstlineno for old, _ in self._waiting}
            return self._trace_line
        if self._calls_left < 0:
            sys.settrace(None)
        return None

    def _trace_line(self, frame: FrameType, *_: Any) -> Any:
        """The trace function for the script's lines. It gives each function defined so far its marked code."""
        waiting, line = self._waiting or [], frame.f_lineno
        passed = {id(old): new for old, new in waiting if old.co_firstlineno < line}
        if passed and line not in self._defining:
            for holder in gc.get_referrers(*(old for old, _ in waiting if id(old) in passed)):
                if type(holder) is FunctionType and id(holder.__code__) in passed:
                    new = passed[id(holder.__code__)]
                    waiting = [pair for pair in waiting if pair[1] is not new]
                    holder.__code__ = new
            # Between a decorator and its `def` a function is yet to come. One whose `def` was skipped is not.
            waiting = self._waiting = [pair for pair in waiting if _first_body_line(pair[0]) >= line]
        if waiting:
            return self._trace_line
        if sys.gettrace() == self.trace_call:
            sys.settrace(None)
        frame.f_trace = None
        return None


def _first_body_line(code: CodeType) -> int:
    """The first line of a function's code after the line on which its definition starts."""
    lines = [line for _, _, line in code.co_lines() if line] if hasattr(code, "co_lines") else []
    lines = lines or [code.co_firstlineno + sum(code.co_lnotab[1:2])]
    return min((line for line in lines if line > code.co_firstlineno), default=code.co_firstlineno)


def _code_pairs(plain: CodeType, marked: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    """The plain and the marked code of each function in a module or a class."""
    others = {(item.co_name, item.co_firstlineno): item for item in marked.co_consts if type(item) is CodeType}
    for item in plain.co_consts:
        if type(item) is CodeType and (other := others.get((item.co_name, item.co_firstlineno))):
            if DUE in other.co_names:
                yield item, other
            else:
                yield from _code_pairs(item, other)


def _without_warnings(action: Callable[[Any, str], Any], source: Any, path: str) -> Any:
    """Parses or compiles a file without warnings, which its ordinary import has already given."""
    if sys.version_info >= (3, 15):  # It no longer takes the path for the name of the module that warns.
        entry: Any = ("ignore", None, SyntaxWarning, None, 0)
    else:
        entry = ("ignore", None, Warning, path.removesuffix(".py"), 0)
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        return action(source, path)
    finally:
        filters.remove(entry)


def _real_name(path: str) -> str:
    """The resolved path, with `/` between its parts on every system."""
    return realpath(path).replace(sep, "/")


def _read(path: str) -> bytes:
    with FileIO(path) as stream:
        return stream.readall()


def _exists(path: str) -> bool:
    try:
        return bool(stat(path))
    except OSError:
        return False
