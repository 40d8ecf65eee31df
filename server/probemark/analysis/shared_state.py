"""Which functions of a module talk to one another through its variables."""

import ast

from probemark.analysis.graph import Graph, Link, Symbol
from probemark.source.outline import Unit, is_private
from probemark.source.syntax import dotted_name

MOST_FOLLOWED = 25
CHANGING_METHODS = frozenset(
    {"append", "appendleft", "add", "extend", "insert", "update", "setdefault", "remove", "discard", "clear", "sort"}
    | {"pop", "popleft", "popitem", "put", "set", "reset", "register", "cache_clear"}
)


def functions_sharing_state(graph: Graph, symbol: Symbol) -> list[Symbol]:
    """The public functions that use a variable which this one uses too, and which some function changes."""
    found: dict[Symbol, None] = {}
    for variable in graph.nearest([symbol], MOST_FOLLOWED, Link.SURE):
        if graph.kind(variable) != "variable" or variable.owner:
            continue
        users = _functions_using(graph, variable)
        if any(_changes(unit, variable.name) for user in users for unit in graph.units(user)):
            helpers = (user for user in users if is_private(user.name))
            found |= dict.fromkeys([*users, *(user for helper in helpers for user in _functions_using(graph, helper))])
    return [user for user in found if user != symbol and not user.owner and not is_private(user.name)]


def _functions_using(graph: Graph, symbol: Symbol) -> list[Symbol]:
    users = graph.users(symbol, [symbol.file])
    return [user for user, link in users if link == Link.SURE and graph.kind(user) == "function"]


def _changes(unit: Unit, name: str) -> bool:
    """Whether a function assigns to the variable with this name, or to a part of it, or calls a method that does."""
    for node in ast.walk(unit.node):
        if isinstance(node, ast.Global) and name in node.names:
            return True
        if not isinstance(node, ast.Subscript | ast.Attribute) or (dotted_name(node.value) or ("",))[0] != name:
            continue
        if not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in CHANGING_METHODS:
            return True
    return False
