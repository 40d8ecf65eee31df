"""The source of a lambda, function or class that a test defines, with the values of the names that it uses."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from ..introspection.slots import members_of, mro_of
from .live import MISSING, Unbuildable, closure_of, dict_of, module_of, qualname_of, title_of

LONGEST_SOURCE = 3000
DEFINITIONS = (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

Written = tuple[str, str, list[str]]  # Its name (none for a lambda), its source, and the names that it needs.


class Definitions:
    def __init__(self, parse: Callable[[str], ast.Module]) -> None:
        self._parse = parse
        self._nodes: dict[str, list[Any]] = {}
        self._written: dict[Any, Written | None] = {}

    def of_function(self, function: FunctionType) -> tuple[str, str, dict[str, Any]]:
        code = function.__code__
        key = (code.co_filename, code)
        if key not in self._written:
            nodes = (node for node in self._in_file(code.co_filename) if _first_line(node) == code.co_firstlineno)
            found = [node for node in nodes if getattr(node, "name", "<lambda>") == code.co_name]
            found = [node for node in found if len(found) == 1 or _compiles_to(node, code)]
            self._written[key] = _written(found[0], decorated=False) if found else None
        return _resolved(self._written[key], [closure_of(function), function.__globals__], "a function without source")

    def of_class(self, cls: type) -> tuple[str, str, dict[str, Any]]:
        names = dict_of(sys.modules.get(module_of(cls)))
        file, title = names.get("__file__") or "", qualname_of(cls).rpartition(".")[2]
        methods = [item for item in members_of(cls).values() if type(item) is FunctionType]
        lines = tuple(item.__code__.co_firstlineno for item in methods if item.__code__.co_filename == file)
        key = (file, qualname_of(cls), lines)
        if key not in self._written:
            nodes = self._in_file(file)
            scope = qualname_of(cls).rpartition(".<locals>.")[0].rpartition(".")[2]
            around = [node for node in nodes if getattr(node, "name", None) == scope]
            found = [
                node
                for node in nodes
                if isinstance(node, ast.ClassDef)
                and node.name == title
                and (not scope or any(_spans(outer, node.lineno) for outer in around))
                and (not lines or any(_spans(node, line) for line in lines))
            ]
            self._written[key] = _written(found[0], decorated=True) if found else None
        bases = {qualname_of(base).rpartition(".")[2]: base for base in mro_of(cls)[1:] if "<" in qualname_of(base)}
        return _resolved(self._written[key], [*map(closure_of, methods), bases, names], f"the class {title_of(cls)}")

    def _in_file(self, file: str) -> list[Any]:
        if file not in self._nodes:
            try:
                self._nodes[file] = [node for node in ast.walk(self._parse(file)) if isinstance(node, DEFINITIONS)]
            except (OSError, SyntaxError, ValueError):
                self._nodes[file] = []
        return self._nodes[file]


def _resolved(written: Written | None, scopes: list[Any], what: str) -> tuple[str, str, dict[str, Any]]:
    if written is None:
        raise Unbuildable(what)
    name, source, needed = written
    values = {}
    for free in needed:
        value = next((scope[free] for scope in scopes if free in scope), MISSING)
        if value is not MISSING:
            values[free] = value
        elif free not in vars(builtins):
            raise Unbuildable(f"{name or 'a lambda'}, which needs a variable that is gone")
    return name, source, values


def _written(node: Any, decorated: bool) -> Written | None:
    """A function object that has this code is what the decorators were given, so they are left out."""
    if not decorated and not isinstance(node, ast.Lambda):
        node = type(node)(**{**vars(node), "decorator_list": []})
    parts = list(ast.walk(node))
    source = ast.unparse(node)
    if len(source) > LONGEST_SOURCE or any(isinstance(part, (ast.Nonlocal, ast.Global)) for part in parts):
        return None
    used = {part.id for part in parts if isinstance(part, ast.Name)}
    bound = {part.id for part in parts if isinstance(part, ast.Name) and not isinstance(part.ctx, ast.Load)}
    bound |= {part.arg for part in parts if isinstance(part, ast.arg)}
    bound |= {getattr(part, "asname", None) or getattr(part, "name", "") for part in parts}
    return getattr(node, "name", ""), source, sorted(used - bound - {"__class__"})


def _first_line(node: Any) -> int:
    return int(min(item.lineno for item in (node, *getattr(node, "decorator_list", ()))))


def _spans(node: Any, line: int) -> bool:
    return bool(node.lineno <= line <= node.end_lineno)


def _compiles_to(node: Any, code: CodeType) -> bool:
    """Tells apart the lambdas on one line."""
    text = f"lambda {', '.join(code.co_freevars)}: {ast.unparse(node)}"
    made = compile(text, "<lambda>", "eval", dont_inherit=True)
    for _ in range(2):
        made = [item for item in made.co_consts if type(item) is CodeType][-1]
    return bool(_gist(made) == _gist(code))


def _gist(code: CodeType) -> Any:
    constants = [_gist(item) if type(item) is CodeType else item for item in code.co_consts if type(item) is not str]
    texts = [item for item in code.co_consts if type(item) is str and "<lambda>" not in item]
    # A method of an imported module is called with other opcodes, of the same number.
    return code.co_names, code.co_varnames, constants, texts, None if code.co_names else code.co_code
