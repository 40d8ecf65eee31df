"""The functions that a function returns. Their code runs only when the result is called: `f(1)(2)`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from probemark.protocol.sites import FUNCTIONS

DEEPEST = 3


def returned_chains(function: Any, depth: int = 0) -> list[list[Any]]:
    """Each chain is a returned function, then one that it returns in turn, as in a decorator with arguments."""
    own = list(_own_nodes(function))
    results = [node.value for node in own if isinstance(node, ast.Return) and node.value]
    # `return wrapper`, or `return update_wrapper(wrapper, f)`.
    returned = [*results, *(item for result in results if isinstance(result, ast.Call) for item in result.args)]
    return [
        chain
        for inner in _functions(own, results, returned)
        for chain in (
            [inner],
            *([inner, *rest] for rest in (returned_chains(inner, depth + 1) if depth < DEEPEST else ())),
        )
    ]


def _functions(own: list[Any], results: list[Any], returned: list[Any]) -> list[Any]:
    names = {item.id for item in returned if isinstance(item, ast.Name)}
    named = [node for node in own if isinstance(node, FUNCTIONS) and node.name in names]
    return named + [result for result in results if isinstance(result, ast.Lambda)]


def _own_nodes(function: Any) -> Iterator[ast.AST]:
    pending = list(function.body) if isinstance(function.body, list) else []
    for node in pending:
        yield node
        if not isinstance(node, (*FUNCTIONS, ast.Lambda, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)
