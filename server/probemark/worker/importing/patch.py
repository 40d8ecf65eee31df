"""Gives an imported module's functions the bodies of another version of its file, so that nothing is imported again.

That equals an import of the other version only if no edited function ran during the import, so each one reports that.
"""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, GeneratorType
from typing import Any

from ...protocol.module_parts import index_after_docstring, outer_functions
from .instrument import LiveFunctions

RAN = "__probemark_ran__"
SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}


class Unpatchable(Exception):
    """The new code does not fit the live functions. Some may already have it, so the process is of no use."""


class Patcher:
    """Compiles one file so that its functions report running, and later gives them other bodies."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._ran: set[int] = set()
        self._places: list[tuple[str, int]] = []  # Each outer function's name and first line, as its code has them.
        self._imports = 0
        vars(builtins)[RAN] = self._ran.add

    def compile_marked(self, source: bytes) -> CodeType:
        """Compiles the file with a call at the start of each outer function, which notes that it ran."""
        tree = ast.parse(source, self.path)
        self._places, self._imports = [], self._imports + 1
        for index, node in enumerate(outer_functions(tree)):
            self._places.append((node.name, (node.decorator_list or [node])[0].lineno))
            at: dict[str, Any] = {"lineno": node.lineno, "col_offset": 0}
            mark = ast.Call(ast.Name(RAN, ast.Load(), **at), [ast.Constant(index, **at)], [], **at)
            node.body.insert(index_after_docstring(node), ast.Expr(mark, **at))
        return compile(tree, self.path, "exec", dont_inherit=True)

    def patchable(self, code: CodeType, live: LiveFunctions, objects: list[Any]) -> list[int] | None:
        """The outer functions whose bodies left no trace on the import. None if even their lines must not move."""
        own = {id(item) for item in _all_code(code)}
        was_rewritten = any(id(item) not in own for item in live.code_in(self.path))
        was_read = self.path in getattr(sys.modules.get("linecache"), "cache", ())  # By `inspect.getsource`.
        if was_rewritten or was_read or self._imports != 1:
            return None
        waiting = {id(getattr(item, SUSPENDED[type(item)])) for item in objects if type(item) in SUSPENDED}
        idle = (item for item in _all_code(code) if id(item) not in waiting and live.made_from(item))
        places = {(item.co_name, item.co_firstlineno) for item in idle}
        return [index for index, place in enumerate(self._places) if index not in self._ran and place in places]

    def patch(self, before: CodeType, source: bytes, edited: list[int], live: LiveFunctions) -> CodeType:
        """Gives every function its code from `source`, since lines may have moved, and returns the module's code."""
        after = compile(source, self.path, "exec", dont_inherit=True)
        places, pending = {self._places[index] for index in edited}, [(before, after)]
        for old, new in pending:
            if (old.co_name, old.co_freevars, old.co_flags) != (new.co_name, new.co_freevars, new.co_flags):
                raise Unpatchable
            live.replace(old, new)
            if (old.co_name, old.co_firstlineno) not in places:
                if len(_inner_code(old)) != len(_inner_code(new)):
                    raise Unpatchable
                pending += zip(_inner_code(old), _inner_code(new))
        return after


def _inner_code(code: CodeType) -> list[CodeType]:
    return [item for item in code.co_consts if isinstance(item, CodeType)]


def _all_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for inner in _inner_code(code):
        yield from _all_code(inner)
