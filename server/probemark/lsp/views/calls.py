"""What the cursor is on, in the buffer as it is now: a target, a literal call, or an example in a comment."""

import ast
import builtins
import copy
import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from probemark.analysis.directives import COMMENT
from probemark.analysis.graph import Graph, Symbol
from probemark.features.mint.text import DEFINITIONS
from probemark.lsp.editor.text import Lines
from probemark.source.syntax import dotted_name, parse_text

PROMPT = re.compile(r"\s*>>> (.*)")
MOST_CALLS = 3


@dataclass(frozen=True)
class WrittenCall:
    symbol: Symbol
    setup: str
    call: str
    expect: str | None = None


def target_at(lines: Lines, line: int) -> tuple[str, Any] | None:
    """The innermost target, with its node. Lines count from 1. Its decorators and the comments above belong to it."""
    while line < len(lines) and lines[line - 1].lstrip().startswith(("#", "@")):
        line += 1
    starts = ((name, node, (node.decorator_list or [node])[0].lineno) for name, node in _targets(_parsed(lines), ""))
    around = [(name, node) for name, node, first in starts if first <= line <= node.end_lineno]
    return around[-1] if around else None


def target_json(lines: Lines, line: int) -> dict[str, str]:
    """The answer to a client that asks what a command at the cursor would act on."""
    if found := target_at(lines, line):
        return {"target": found[0]}
    if not _parsed(lines).body and any(lines):
        return {"error": "This file has a syntax error, or no code. Correct it first."}
    return {"error": "Put the cursor in a Python function first."}


def example_template(name: str, node: Any) -> str:
    """A call with the names of the parameters where their values go."""
    owner, _, member = name.rpartition(".")
    if isinstance(node, ast.ClassDef):
        return f"{name}()"
    marks = {(dotted_name(item) or ("",))[-1] for item in node.decorator_list}
    names = [item.arg for item in (*node.args.posonlyargs, *node.args.args)]
    arguments = ", ".join(names[1:] if owner and "staticmethod" not in marks else names)
    if not owner or marks & {"staticmethod", "classmethod"}:
        return f"{name}({arguments})"
    if member == "__init__":
        return f"{owner}({arguments})"
    return f"{owner}().{member}" if marks & {"property", "cached_property"} else f"{owner}().{member}({arguments})"


def example_at(file: str, lines: Lines, line: int) -> WrittenCall | None:
    """The call of a `# probemark: example SETUP; CALL` on this line, which may end in `== EXPECTED`."""
    comment = COMMENT.search(lines[line - 1])
    target = target_at(lines, line) if comment and comment[1] == "example" else None
    if comment is None or target is None:
        return None
    *setup, last = _parsed((comment[2].strip(),)).body or [ast.Pass()]
    if not isinstance(last, ast.Expr):
        return None
    written = functools.partial(WrittenCall, Symbol(file, target[0]), "\n".join(map(ast.unparse, setup)))
    match last.value:
        case ast.Compare(call, [ast.Eq()], [expected]):
            return written(ast.unparse(call), ast.unparse(expected))
    return written(ast.unparse(last.value))


def literal_calls_at(graph: Graph, file: str, lines: Lines, line: int) -> list[WrittenCall]:
    """Calls of the project's own code that need no local variable, in code or in a doctest."""
    if prompted := PROMPT.match(lines[line - 1]):
        nodes = list(ast.walk(_parsed((prompted[1],))))
    else:
        statements = (node for node in _parsed(lines).body if node.lineno <= line <= (node.end_lineno or 0))
        everything: list[Any] = [node for statement in statements for node in ast.walk(statement)]
        nodes = [node for node in everything if getattr(node, "lineno", line + 1) <= line <= node.end_lineno]
    scopes = [node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)]
    local = {name for scope in scopes for name in _bound_in(scope)}
    calls = (_as_input(graph, file, node, local) for node in nodes if isinstance(node, ast.Call))
    return list(dict.fromkeys(filter(None, calls)))[:MOST_CALLS]


def _as_input(graph: Graph, file: str, call: ast.Call, local: set[str]) -> WrittenCall | None:
    symbol = _callee(graph, file, call)
    if symbol is None or graph.kind(symbol) not in ("function", "class"):
        return None
    call = copy.deepcopy(call)
    names = _names_in(call) - set(_bound_in(call))
    if names & local:
        return None
    if symbol.file != file and (chain := dotted_name(call.func)) and graph.resolve(file, tuple(chain)) == symbol:
        # The input runs in the target's module, where the callee goes by its own name.
        names &= _names_in(*call.args, *call.keywords)
        call.func = ast.Name(symbol.name)
    imports = [_import_for(graph, file, name, symbol.file) for name in sorted(names)]
    return None if None in imports else WrittenCall(symbol, "\n".join(filter(None, imports)), ast.unparse(call))


def _callee(graph: Graph, file: str, call: ast.Call) -> Symbol | None:
    if chain := dotted_name(call.func):
        found = graph.resolve(file, chain)
        return found if found and found.name else None
    match call.func:
        case ast.Attribute(ast.Call(func=maker), member) if chain := dotted_name(maker):
            made = graph.resolve(file, chain)
            return graph.resolve(file, (*chain, member)) if made and graph.kind(made) == "class" else None
    return None


def _import_for(graph: Graph, file: str, name: str, home: str) -> str | None:
    """The statement that gives `home` a name of `file`. Empty if it has that name, and None if nothing can."""
    units, source = graph.units(Symbol(file, name)), graph.resolve(file, (name,))
    if (units and file == home) or (not units and source is None and hasattr(builtins, name)):
        return ""
    if source and source == graph.resolve(home, (name,)):
        return ""
    if source and source.file != file and "." not in source.name:
        module = graph.version.placement(source.file).module
        return f"from {module} import {source.name} as {name}" if source.name else f"import {module} as {name}"
    if units and (imported := units[-1].imported) and not imported.level:
        statement = f"from {imported.module} import {imported.name}" if imported.name else f"import {imported.module}"
        return statement if name == (imported.name or imported.module) else f"{statement} as {name}"
    value = getattr(units[0].node, "value", None) if len(units) == 1 else None
    return f"{name} = {ast.unparse(value)}" if value and not _names_in(value) else None


def _names_in(*trees: ast.AST) -> set[str]:
    return {node.id for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _bound_in(scope: ast.AST) -> Iterator[str]:
    for node in ast.walk(scope):
        if isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _targets(parent: ast.AST, owner: str) -> Iterator[tuple[str, Any]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, DEFINITIONS):
            yield owner + node.name, node
        if isinstance(node, ast.ClassDef):
            yield from _targets(node, f"{owner}{node.name}.")
        elif isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _targets(node, owner)


@functools.lru_cache(maxsize=16)
def _parsed(lines: Lines) -> ast.Module:
    try:
        return parse_text("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])
