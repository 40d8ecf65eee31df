"""Tells whether two texts of a module differ only inside their functions, where an import does not look."""

import ast
from typing import Any, NamedTuple

from probemark.protocol.module_parts import outer_functions
from probemark.protocol.sites import FUNCTIONS
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Outline
from probemark.source.syntax import fingerprint


class _ModuleParts(NamedTuple):
    skeleton: Any  # All but the functions' bodies, with the docstrings.
    functions: list[Any]
    texts: list[list[str]]


def edited_bodies(before: Outline, after: Outline) -> list[int] | None:
    """The positions of the outer functions whose bodies differ. None if more than bodies and formatting differs."""
    old, new = _parts(before), _parts(after)
    if old.skeleton != new.skeleton:
        return None
    retyped = (index for index, text in enumerate(old.texts) if text != new.texts[index])
    return [index for index in retyped if not _is_same(old.functions[index], new.functions[index])]


def _is_same(old: Any, new: Any) -> bool:
    return bool(fingerprint(old) == fingerprint(new) and _docstrings(old) == _docstrings(new))


def _docstrings(function: Any) -> list[str | None]:
    definitions = (node for node in ast.walk(function) if isinstance(node, (*FUNCTIONS, ast.ClassDef)))
    return [ast.get_docstring(node, clean=False) for node in definitions]


@cached_on_first_argument
def _parts(outline: Outline) -> _ModuleParts:
    functions = list(outer_functions(outline.tree))
    texts = [outline.lines[node.lineno - 1 : node.end_lineno] for node in functions]
    return _ModuleParts(_skeleton(outline.tree), functions, texts)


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
