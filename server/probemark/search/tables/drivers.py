"""Statements of doctests and tests, made to run alone, so that what they pass to a function can be seen."""

import ast
import itertools
import posixpath
from collections.abc import Iterator
from typing import Any

from probemark import tuning
from probemark.analysis.graph import Graph, Symbol
from probemark.inputs.inference.mining import TEST_LIBRARIES, doctest_statements
from probemark.inputs.inference.sources import CallSource
from probemark.inputs.recipes.render import Input
from probemark.protocol.tables import LIBRARIES
from probemark.source.outline import Outline
from probemark.source.source_file import SUFFIX

MOST_ROWS = 3
RUNNER = """\
def run(statements, names):
    for statement in statements:
        try:
            exec(statement, names)
        except Exception:
            pass
"""
# Doctests are often given these by their project's test configuration.
USUAL_IMPORTS = {"pandas": "pd", "polars": "pl", "numpy": "np"}


def driver_of(statements: list[str]) -> Input:
    """An input that runs statements among the target's names, and goes on after one that fails."""
    return Input(RUNNER, f"run({statements!r}, dict(globals()))")


def driver_for(graph: Graph, source: CallSource, libraries: list[str]) -> Input | None:
    """None for a function that is no test."""
    if isinstance(source.code, str):
        imports = [f"import {name} as {USUAL_IMPORTS[name]}" for name in LIBRARIES if name in libraries]
        return driver_of([*imports, *map(ast.unparse, doctest_statements(source.code))])
    outline = graph.version.outline(source.file)
    if outline is None or not source.code.name.startswith("test"):
        return None
    folders = itertools.accumulate(["", *source.file.split("/")[:-1]], posixpath.join)
    shared = (graph.version.outline(posixpath.join(folder, f"conftest{SUFFIX}")) for folder in folders)
    outlines = [*filter(None, shared), outline]
    start = [text for item in outlines for text in _top_level(item)]
    start += ["self = __import__('unittest').TestCase()", *map(ast.unparse, source.preparation)]
    rounds = [
        [*row, *_fixtures(source.code, outlines, 0), *map(ast.unparse, _flattened(source.code.body))]
        for row in _table_rows(source.code)
    ]
    return driver_of([*start, *itertools.chain.from_iterable(rounds)])


def callers_of(graph: Graph, symbol: Symbol, files: list[str]) -> list[Symbol]:
    """The functions that lead to a symbol, the farthest first, since they run the most of what comes before it."""
    found = [symbol]
    for known in found:
        mentioning = [file for file in graph.version.sources_with(known.member) if file in files]
        for user, _ in graph.users(known, mentioning[: tuning.MOST_CALLER_FILES]):
            is_function = graph.kind(user) == "function" and not user.owner
            if is_function and user not in found and len(found) <= tuning.MOST_WAYS_THROUGH_CALLERS:
                found.append(user)
    return found[:0:-1]


def _top_level(outline: Outline) -> Iterator[str]:
    """A file's imports, constants and helpers. Importing a library for tests would take longer than all else."""
    for node in outline.tree.body:
        imported = [getattr(node, "module", None) or alias.name for alias in getattr(node, "names", ())]
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("test"):
            yield ast.unparse(ast.FunctionDef(**{**vars(node), "decorator_list": []}))
        elif isinstance(node, ast.Assign) or (imported and imported[0].partition(".")[0] not in TEST_LIBRARIES):
            yield ast.unparse(node)


def _fixtures(function: Any, outlines: list[Outline], depth: int) -> Iterator[str]:
    """Statements that give a function's parameters the values of their fixtures."""
    for name in (item.arg for item in function.args.args):
        unit = next(filter(None, (outline.definition(name) for outline in reversed(outlines))), None)
        if name == "tmp_path":
            yield "tmp_path = __import__('pathlib').Path.cwd()"
        elif unit and unit.kind == "function" and depth < 3:
            yield from _fixtures(unit.node, outlines, depth + 1)
            yield ast.unparse(ast.FunctionDef(**{**vars(unit.node), "decorator_list": []}))
            call = f"{name}({', '.join(item.arg for item in unit.node.args.args)})"
            yield f"{name} = next({call})" if "yield" in unit.text else f"{name} = {call}"


def _table_rows(function: Any) -> list[list[str]]:
    """For the first few runs of a parametrized test, the statements that set its parameters."""
    tables = []
    for decorator in function.decorator_list:
        if getattr(getattr(decorator, "func", None), "attr", "") == "parametrize" and decorator.args[1:]:
            names = ast.unparse(decorator.args[0]).strip("[]()").replace("'", "")
            tables.append((names, ast.unparse(decorator.args[1])))
    return [[f"{names} = list({rows})[{at}]" for names, rows in tables] for at in range(MOST_ROWS if tables else 1)]


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements without the blocks that only expect something of them."""
    for statement in body:
        if isinstance(statement, ast.With) and "pytest." in ast.unparse(statement.items[0]):
            yield from _flattened(statement.body)
        else:
            yield statement
