"""The parts of a module at which a worker can pause its import, or swap in other code."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from .sites import FUNCTIONS


def leading_imports(tree: ast.Module) -> list[ast.stmt]:
    """The imports that run before anything else in a module."""
    body = tree.body[index_after_docstring(tree) :]
    return list(takewhile(lambda statement: isinstance(statement, (ast.Import, ast.ImportFrom)), body))


def outer_functions(node: ast.AST) -> Iterator[Any]:
    """The functions that no other function holds, in the order of the text."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, FUNCTIONS):
            yield child
        elif not isinstance(child, ast.expr):
            yield from outer_functions(child)


def index_after_docstring(node: Any) -> int:
    """Where the code starts in the body of a module or function."""
    return 0 if ast.get_docstring(node, clean=False) is None else 1
