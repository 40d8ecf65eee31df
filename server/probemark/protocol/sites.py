"""The places in a statement that can run or not run.

The engine and the worker both number them with this walk, so a number means the same place under any interpreter.
"""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp)
# The positions of the two operands, where 0 is the receiver and 1 the first argument.
LOOKUP_METHODS = {
    **dict.fromkeys(("get", "startswith", "endswith", "match", "search", "fullmatch", "findall", "finditer"), (0, 1)),
    "sub": (0, 2),
    "strptime": (1, 2),
}
NEVER_RUN_FIELDS = frozenset({"annotation", "returns", "type_params", "pattern", "ctx", "op", "ops"})


class Site(NamedTuple):
    """`kind` is one of:

    statement: `node` starts.  entry: the function `node` is entered.  true, false: the branch `node` goes that way.
    handler: the `except` or `case` clause `node` is taken.  arm: the expression `node`, which may be skipped, starts.
    compare: the comparison or look-up `node`, whose operands guide the search.
    """

    kind: str
    node: Any
    parent: Any
    statement: ast.stmt
    deferred: bool  # Inside a function, so it runs on a call rather than on import.


def sites(unit: ast.stmt) -> list[Site]:
    """The sites of a statement, in the order of their numbers."""
    found: list[Site] = []
    _visit(unit, None, unit, False, found)
    return found


def is_silent(node: ast.AST) -> bool:
    """Whether a statement compiles to nothing."""
    return (
        isinstance(node, (ast.Global, ast.Nonlocal))
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or (isinstance(node, ast.AnnAssign) and node.value is None)
    )


def is_lookup(node: ast.AST) -> bool:
    """Whether an expression compares values as `table[key]`, `text.startswith(prefix)` and `pattern.match(text)` do."""
    if isinstance(node, ast.Subscript):
        return not isinstance(node.ctx, ast.Store) and isinstance(node.slice, (ast.Name, ast.Attribute, ast.Call))
    return isinstance(node, ast.Call) and operand_positions(node) is not None


def operand_positions(call: ast.Call) -> tuple[int, int] | None:
    """The positions of the two values that a look-up method compares, or None if the call is no such look-up."""
    method = call.func
    if not isinstance(method, ast.Attribute) or method.attr not in LOOKUP_METHODS:
        return None
    is_on_re = isinstance(method.value, ast.Name) and method.value.id == "re"  # There the pattern is an argument.
    first, second = (position + 1 if is_on_re else position for position in LOOKUP_METHODS[method.attr])
    plain = len(call.args) >= second and not any(isinstance(item, ast.Starred) for item in call.args)
    return (first, second) if plain else None


def _visit(node: Any, parent: Any, statement: ast.stmt, deferred: bool, found: list[Site]) -> None:
    if isinstance(node, ast.stmt):
        if is_silent(node) and parent is not None:
            return
        statement = node
        found.append(Site("statement", node, parent, statement, deferred))
        if isinstance(node, FUNCTIONS):
            found.append(Site("entry", node, parent, statement, True))
        elif isinstance(node, (ast.If, ast.While, ast.For, ast.AsyncFor)):
            found.append(Site("true", node, parent, statement, deferred))
            if not (isinstance(node, ast.While) and isinstance(node.test, ast.Constant)):
                found.append(Site("false", node, parent, statement, deferred))
    elif isinstance(node, ast.Compare) or is_lookup(node):
        found.append(Site("compare", node, parent, statement, deferred))
    elif type(node).__name__ in ("ExceptHandler", "match_case"):
        found.append(Site("handler", node, parent, statement, deferred))
    for field in node._fields:
        if field in NEVER_RUN_FIELDS:
            continue
        value = getattr(node, field, None)
        inside = deferred or (field == "body" and isinstance(node, (*FUNCTIONS, ast.Lambda)))
        for index, child in enumerate(value if isinstance(value, list) else (value,)):
            if isinstance(child, ast.AST):
                if _is_arm(node, field, index):
                    found.append(Site("arm", child, node, statement, inside))
                if not isinstance(child, (ast.Name, ast.Constant)):
                    _visit(child, node, statement, inside, found)


def _is_arm(node: ast.AST, field: str, index: int) -> bool:
    """Whether the child at this place may be skipped when the expression `node` is evaluated."""
    if isinstance(node, (ast.IfExp, ast.Lambda)):
        return field in ("body", "orelse")
    if isinstance(node, ast.BoolOp):
        return index > 0
    if isinstance(node, COMPREHENSIONS):
        return field in ("elt", "key")
    return field == "ifs"
