"""Tells whether two texts of a module differ only inside their functions, where an import does not look."""

import ast
from typing import Any

from probemark.protocol.module_parts import outer_functions
from probemark.protocol.sites import FUNCTIONS
from probemark.source.outline import Outline
from probemark.source.syntax import fingerprint


def edited_bodies(before: Outline, after: Outline) -> list[int] | None:
    """The positions of the outer functions whose bodies differ. None if more than bodies and formatting differs."""
    if len(before.tree.body) != len(after.tree.body):
        return None
    # The outlines of a large file share most statements.
    statements = (pair for pair in zip(before.tree.body, after.tree.body, strict=True) if pair[0] is not pair[1])
    if any(_skeleton(old) != _skeleton(new) for old, new in statements):
        return None
    functions = enumerate(zip(outer_functions(before.tree), outer_functions(after.tree), strict=True))
    retyped = ((index, old, new) for index, (old, new) in functions if _lines(before, old) != _lines(after, new))
    return [index for index, old, new in retyped if not _is_same(old, new)]


def _lines(outline: Outline, function: Any) -> list[str]:
    return outline.lines[function.lineno - 1 : function.end_lineno]


def _is_same(old: Any, new: Any) -> bool:
    return bool(fingerprint(old) == fingerprint(new) and _docstrings(old) == _docstrings(new))


def _docstrings(function: Any) -> list[str | None]:
    definitions = (node for node in ast.walk(function) if isinstance(node, (*FUNCTIONS, ast.ClassDef)))
    return [ast.get_docstring(node, clean=False) for node in definitions]


def _skeleton(node: Any) -> Any:
    """A syntax tree as plain data, without its positions, and with only the docstring of each function's body."""
    if isinstance(node, list):
        return [*map(_skeleton, node)]
    if not isinstance(node, ast.AST) or isinstance(node, ast.expr):
        return fingerprint(node)
    fields = {name: getattr(node, name, None) for name in node._fields}
    if isinstance(node, FUNCTIONS):
        fields["body"] = ast.get_docstring(node, clean=False)
    return type(node).__name__, [*map(_skeleton, fields.values())]
