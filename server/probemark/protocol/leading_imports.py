"""Where a warm parent may pause inside a module. The pool and the worker must agree on it."""

from __future__ import annotations

import ast


def leading_imports(tree: ast.Module) -> list[ast.stmt]:
    """The imports that run before anything else in a module."""
    found: list[ast.stmt] = []
    for statement in tree.body[ast.get_docstring(tree) is not None :]:
        if not isinstance(statement, (ast.Import, ast.ImportFrom)):
            break
        found.append(statement)
    return found
