"""The places in a function that only a new optional parameter opens, so that no call of the old one gets there."""

from __future__ import annotations

import ast
from typing import Any

from probemark.protocol.sites import Site
from probemark.source.outline import Unit

LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def new_options(old: Unit, new: Unit) -> dict[str, Any]:
    """With their defaults. Only those that keep that value throughout any call of the old function."""
    before, after = old.node.args, new.node.args
    if before.vararg or before.kwarg or (new.node.decorator_list and not _is_only_bound(new)):
        return {}
    ordered = [*after.posonlyargs, *after.args]
    defaults = [*zip(ordered[::-1], after.defaults[::-1], strict=False)]
    defaults += zip(after.kwonlyargs, after.kw_defaults, strict=True)
    taken = {node.arg for node in ast.walk(before) if isinstance(node, ast.arg)}
    taken |= {node.arg for node in ordered[: len(before.posonlyargs) + len(before.args)]}
    for node in (inner for statement in new.node.body for inner in ast.walk(statement)):
        if not isinstance(node, ast.Name):
            taken |= {text for field in ("arg", "name", "asname", "rest") if (text := getattr(node, field, None))}
        elif not isinstance(node.ctx, ast.Load):
            taken.add(node.id)
    return {
        name.arg: value.value for name, value in defaults if isinstance(value, ast.Constant) and name.arg not in taken
    }


def closed_sites(unit: Unit, options: dict[str, Any]) -> set[Site]:
    closed: set[ast.AST] = set()
    truths: dict[ast.AST, bool] = {}
    for node in ast.walk(unit.node):
        parts: list[Any] = []
        if isinstance(node, ast.If | ast.IfExp) and (truth := _truth(node.test, options)) is not None:
            truths[node], other = truth, node.orelse if truth else node.body
            parts = other if isinstance(other, list) else [other]
        elif isinstance(node, ast.BoolOp):
            ends = (
                at for at, item in enumerate(node.values, 1) if _truth(item, options) is isinstance(node.op, ast.Or)
            )
            parts = node.values[next(ends, len(node.values)) :]
        for block in (getattr(node, name, None) for name in ("body", "orelse")):
            for at, statement in enumerate(block, 1) if isinstance(block, list) else ():
                parts = [*parts, *block[at:]] if block and _always_leaves(statement, options) else parts
        closed.update(inner for part in parts for inner in ast.walk(part))
    return {
        site
        for site in unit.sites
        if site.node in closed or (site.node in truths and site.kind == ("false" if truths[site.node] else "true"))
    }


def _always_leaves(statement: ast.stmt, options: dict[str, Any]) -> bool:
    if not isinstance(statement, ast.If) or (truth := _truth(statement.test, options)) is None:
        return False
    return any(isinstance(last, LEAVING) for last in (statement.body if truth else statement.orelse)[-1:])


def _truth(test: ast.expr, options: dict[str, Any]) -> bool | None:
    """None if it depends on anything else."""
    match test:
        case ast.Name(name) if name in options:
            return bool(options[name])
        case ast.UnaryOp(ast.Not(), operand) if (inner := _truth(operand, options)) is not None:
            return not inner
        case ast.Compare(ast.Name(name), [operator], [ast.Constant(value)]) if name in options:
            is_equal, is_same = options[name] == value, options[name] is value
            return {ast.Eq: is_equal, ast.NotEq: not is_equal, ast.Is: is_same, ast.IsNot: not is_same}.get(
                type(operator)
            )
        case ast.BoolOp(joint, values):
            truths, decisive = {_truth(item, options) for item in values}, isinstance(joint, ast.Or)
            return decisive if decisive in truths else None if None in truths else not decisive
    return None


def _is_only_bound(unit: Unit) -> bool:
    """Any other decorator may pass arguments of its own."""
    return all(ast.unparse(item) in ("staticmethod", "classmethod") for item in unit.node.decorator_list)
