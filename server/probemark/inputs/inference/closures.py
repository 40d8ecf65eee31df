"""The functions that a function returns. Their code runs only when the result is called: `f(1)(2)`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from probemark.protocol.sites import FUNCTIONS

DEEPEST = 3


def returned_chains(function: Any, depth: int = 0) -> list[list[Any]]:
    """The functions that `function` returns, each alone and followed by those that it returns in turn."""
    own = list(_own_nodes(function))
    results = [node.value for node in own if isinstance(node, ast.Return) and node.value]
    # `return wrapper`, or `return update_wrapper(wrapper, f)`.
    returned = [*results, *(item for result in results if isinstance(result, ast.Call) for item in result.args)]
    names = {item.id for item in returned if isinstance(item, ast.Name)}
    named: list[Any] = [node for node in own if isinstance(node, FUNCTIONS) and node.name in names]
    chains = []
    for inner in named + [result for result in results if isinstance(result, ast.Lambda)]:
        chains.append([inner])
        if depth < DEEPEST:
            chains += [[inner, *rest] for rest in returned_chains(inner, depth + 1)]
    return chains


def _own_nodes(function: Any) -> Iterator[ast.AST]:
    """The syntax of a function's body, without the insides of nested functions and classes."""
    pending = list(function.body) if isinstance(function.body, list) else []
    for node in pending:
        yield node
        if not isinstance(node, (*FUNCTIONS, ast.Lambda, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)
