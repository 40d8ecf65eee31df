"""Finds the function of the project that a call refers to."""

from __future__ import annotations

import ast

from probemark.analysis.graph import Graph, Symbol
from probemark.source.syntax import dotted_name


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
