"""Notes what the project's functions are passed while some code runs, if tables or files of data are among it."""

from __future__ import annotations

import contextlib
import inspect
import os
import sys
from collections import Counter
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from ...protocol.plain_values import export
from ...protocol.tables import DATA_SUFFIXES, Sample
from .reading import read_table

MOST_CALLS_OF_ONE, MOST_CALLS = 4, 120
MOST_ROWS, MOST_ITEMS, MOST_FILES, LONGEST_FILE = 60, 40, 8, 30_000


class Sampler:
    def __init__(self, is_project_file: Callable[[str], bool]) -> None:
        self.samples: list[tuple[str, int, Sample]] = []  # Each with its function's path and first line.
        self._is_project_file = is_project_file
        self._calls: Counter[CodeType] = Counter()

    def follow(self, action: Callable[[], Any]) -> Any:
        sys.settrace(self._on_call)
        try:
            return action()
        finally:
            sys.settrace(None)

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> None:
        code = frame.f_code
        if not self._is_project_file(code.co_filename) or code.co_name.startswith("<"):
            return
        self._calls[code] += 1
        if self._calls[code] <= MOST_CALLS_OF_ONE and len(self.samples) < MOST_CALLS:
            variadic = sum(bool(code.co_flags & flag) for flag in (inspect.CO_VARARGS, inspect.CO_VARKEYWORDS))
            names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + variadic]
            found: list[Any] = []
            sample = {name: _exported(frame.f_locals.get(name), found) for name in names}
            if found:
                self.samples.append((code.co_filename, code.co_firstlineno, sample))


def _exported(value: Any, found: list[Any], depth: int = 0) -> Any:
    """As `export` does, with the further kinds `table`, `file` and `folder`, which are also added to `found`."""
    with contextlib.suppress(Exception):  # A lazy table may fail as it is read.
        table = read_table(value, str, MOST_ROWS)
        if data := (["table", table.as_view()] if table else _at_path(value)):
            found.append(data)
            return data
        if depth == 0 and type(value) in (list, tuple) and len(value) <= MOST_ITEMS:
            items = [_exported(item, found, 1) for item in value]
            return [type(value).__name__, items] if all(items) else None
        if depth == 0 and type(value) is dict and len(value) <= MOST_ITEMS:
            pairs = [[export(key, MOST_ITEMS), _exported(item, found, 1)] for key, item in value.items()]
            return ["dict", pairs] if all(map(all, pairs)) else None
        return export(value, MOST_ITEMS)
    return None


def _at_path(value: Any) -> Any:
    """The start of the file of data that a value names, or of each in the folder that it names."""
    if not isinstance(value, (str, os.PathLike)):
        return None
    path, is_text = os.fspath(value), isinstance(value, str)
    with contextlib.suppress(OSError, ValueError):
        if path.lower().endswith(DATA_SUFFIXES):
            return ["file", [is_text, [_start_of(path)]]]
        names = sorted(name for name in os.listdir(path) if name.lower().endswith(DATA_SUFFIXES))
        if 0 < len(names) <= MOST_FILES:
            return ["folder", [is_text, [_start_of(os.path.join(path, name)) for name in names]]]
    return None


def _start_of(path: str) -> list[str]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return [os.path.basename(path), file.read(LONGEST_FILE)]
