"""The source of a lambda, function or class that a test defines, with the values of the names that it uses."""

from __future__ import annotations

import ast
import builtins
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from ..introspection.namespaces import members_of, mro_of
from .live import MISSING, Unbuildable, closure_of, dict_of, full_name_of, module_of, qualname_of
from .marks import first_line

LONGEST_SOURCE = 3000
DEFINITIONS = (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)

DefinitionSource = tuple[str, str, list[str]]  # Its name (none for a lambda), its source, and the names that it needs.


class Definitions:
    """Finds the definition of a live function or class in its source file."""

    def __init__(self, parse: Callable[[str], ast.Module]) -> None:
        self._parse = parse
        self._nodes: dict[str, list[Any]] = {}
        self._sources: dict[Any, DefinitionSource | None] = {}

    def of_function(self, function: FunctionType) -> tuple[str, str, dict[str, Any]]:
        """The function's name, its source, and the values of the names that it uses. Raises `Unbuildable`."""
        code = function.__code__
        key = (code.co_filename, code)
        if key not in self._sources:
            nodes = (node for node in self._in_file(code.co_filename) if first_line(node) == code.co_firstlineno)
            found = [node for node in nodes if getattr(node, "name", "<lambda>") == code.co_name]
            found = [node for node in found if len(found) == 1 or _compiles_to(node, code)]
            self._sources[key] = _source_of(found[0], decorated=False) if found else None
        scopes = [closure_of(function), function.__globals__]
        return _with_values(self._sources[key], scopes, "a function without source")

    def of_class(self, cls: type) -> tuple[str, str, dict[str, Any]]:
        """The class's name, its source, and the values of the names that it uses. Raises `Unbuildable`."""
        names = dict_of(sys.modules.get(module_of(cls)))
        file, title = names.get("__file__") or "", qualname_of(cls).rpartition(".")[2]
        methods = [item for item in members_of(cls).values() if type(item) is FunctionType]
        lines = tuple(item.__code__.co_firstlineno for item in methods if item.__code__.co_filename == file)
        key = (file, qualname_of(cls), lines)
        if key not in self._sources:
            nodes = self._in_file(file)
            scope = qualname_of(cls).rpartition(".<locals>.")[0].rpartition(".")[2]
            around = [node for node in nodes if getattr(node, "name", None) == scope]
            found = [node for node in nodes if isinstance(node, ast.ClassDef) and node.name == title]
            found = [node for node in found if not scope or any(_spans(outer, node.lineno) for outer in around)]
            found = [node for node in found if not lines or any(_spans(node, line) for line in lines)]
            self._sources[key] = _source_of(found[0], decorated=True) if found else None
        bases = {qualname_of(base).rpartition(".")[2]: base for base in mro_of(cls)[1:] if "<" in qualname_of(base)}
        scopes = [*map(closure_of, methods), bases, names]
        return _with_values(self._sources[key], scopes, f"the class {full_name_of(cls)}")

    def _in_file(self, file: str) -> list[Any]:
        if file not in self._nodes:
            try:
                self._nodes[file] = [node for node in ast.walk(self._parse(file)) if isinstance(node, DEFINITIONS)]
            except (OSError, SyntaxError, ValueError):
                self._nodes[file] = []
        return self._nodes[file]


def _with_values(definition: DefinitionSource | None, scopes: list[Any], what: str) -> tuple[str, str, dict[str, Any]]:
    """Looks up in `scopes` each name that a definition needs. `what` describes it, in case it has no source."""
    if definition is None:
        raise Unbuildable(what)
    name, source, needed = definition
    values = {}
    for free in needed:
        value = next((scope[free] for scope in scopes if free in scope), MISSING)
        if value is not MISSING:
            values[free] = value
        elif free not in vars(builtins):
            raise Unbuildable(f"{name or 'a lambda'}, which needs a variable that is gone")
    return name, source, values


def _source_of(node: Any, decorated: bool) -> DefinitionSource | None:
    """A definition's name, source and free names. None if it is too long, or uses `global` or `nonlocal`."""
    # A function object that has this code is what the decorators were given, so they are left out.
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


def _spans(node: Any, line: int) -> bool:
    return bool(node.lineno <= line <= node.end_lineno)


def _compiles_to(node: Any, code: CodeType) -> bool:
    """Whether a lambda's node compiles to this code, which tells apart the lambdas on one line."""
    text = f"lambda {', '.join(code.co_freevars)}: {ast.unparse(node)}"
    made = compile(text, "<lambda>", "eval", dont_inherit=True)
    for _ in range(2):
        made = [item for item in made.co_consts if type(item) is CodeType][-1]
    return bool(_fingerprint(made) == _fingerprint(code))


def _fingerprint(code: CodeType) -> Any:
    """The parts of a code object that are the same wherever its source is compiled."""
    others = [item for item in code.co_consts if type(item) is not str]
    constants = [_fingerprint(item) if type(item) is CodeType else item for item in others]
    texts = [item for item in code.co_consts if type(item) is str and "<lambda>" not in item]
    # A method of an imported module is called with other opcodes, of the same number.
    return code.co_names, code.co_varnames, constants, texts, None if code.co_names else code.co_code
