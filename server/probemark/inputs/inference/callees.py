"""Finds the function of the project that a call runs: one that it names, or a returned one, as in `f(1)(2)`."""

import ast
from collections.abc import Iterator
from typing import Any

from probemark.analysis.graph import Graph, Symbol
from probemark.protocol.sites import FUNCTIONS
from probemark.source.syntax import dotted_name

DEEPEST_CLOSURE = 3


def callee_of(graph: Graph, caller: Symbol, call: ast.AST) -> tuple[Symbol | None, int]:
    """The function that a call inside `caller` runs, and how many of its parameters are already bound."""
    owner, function = caller.owner, getattr(call, "func", None)
    chain = dotted_name(function) if function else None
    if owner and isinstance(function, ast.Attribute) and ast.unparse(function.value).startswith("super("):
        inherited = (Symbol(cls.file, f"{cls.name}.{function.attr}") for cls in graph.lineage(owner)[1:])
        return next((item for item in inherited if graph.units(item)), None), 1
    if chain is None:
        return None, 0
    found = graph.resolve(caller.file, tuple(qualified(caller, chain).split(".")))
    if found and graph.kind(found) == "class":
        return next((item for item in graph.members(found) if item.member in ("__init__", "__new__")), None), 1
    unit = graph.definition(found) if found and found.owner else None
    decorators = {dotted_name(item) for item in getattr(unit.node, "decorator_list", ())} if unit else set()
    is_method = unit is not None and ("staticmethod",) not in decorators
    return found, 1 if is_method and (chain[0] in ("self", "cls") or ("classmethod",) in decorators) else 0


def qualified(function: Symbol, chain: tuple[str, ...]) -> str:
    """A dotted name from inside `function`, with the name of its class in place of `self` or `cls`."""
    owner = function.owner
    return ".".join((owner.name, *chain[1:]) if owner and chain[0] in ("self", "cls") else chain)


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
        if depth < DEEPEST_CLOSURE:
            chains += [[inner, *rest] for rest in returned_chains(inner, depth + 1)]
    return chains


def _own_nodes(function: Any) -> Iterator[ast.AST]:
    """The syntax of a function's body, without the insides of nested functions and classes."""
    pending = list(function.body) if isinstance(function.body, list) else []
    for node in pending:
        yield node
        if not isinstance(node, (*FUNCTIONS, ast.Lambda, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)
