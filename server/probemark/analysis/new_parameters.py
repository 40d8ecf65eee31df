"""The places in a function that only a new optional parameter opens, so that no call of the old one gets there."""

import ast
from collections.abc import Iterator
from typing import Any

from probemark.protocol.sites import Site
from probemark.source.outline import Unit

LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def new_parameter_defaults(old: Unit, new: Unit) -> dict[str, Any]:
    """The default of each parameter that only `new` has, if it keeps that constant in any call that `old` accepts."""
    before, after = old.node.args, new.node.args
    is_wrapped = any(ast.unparse(item) not in ("staticmethod", "classmethod") for item in new.node.decorator_list)
    if before.vararg or before.kwarg or is_wrapped:  # A decorator may pass arguments of its own.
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
    return {key.arg: value.value for key, value in defaults if isinstance(value, ast.Constant) and key.arg not in taken}


def unreachable_sites(unit: Unit, options: dict[str, Any]) -> set[Site]:
    """The sites of a function that cannot run while the parameters in `options` have those values."""
    nodes = list(ast.walk(unit.node))
    closed = {inner for node in nodes for part in _skipped_children(node, options) for inner in ast.walk(part)}
    truths = {node: _truth(node.test, options) for node in nodes if isinstance(node, ast.If | ast.IfExp)}
    branch_not_taken = {node: "false" if truth else "true" for node, truth in truths.items() if truth is not None}
    return {site for site in unit.sites if site.node in closed or site.kind == branch_not_taken.get(site.node)}


def _skipped_children(node: ast.AST, options: dict[str, Any]) -> Iterator[ast.AST]:
    """The children that `options` rule out: a branch, operands after a short circuit, statements after an exit."""
    if isinstance(node, ast.If | ast.IfExp) and (truth := _truth(node.test, options)) is not None:
        not_taken = node.orelse if truth else node.body
        yield from not_taken if isinstance(not_taken, list) else [not_taken]
    elif isinstance(node, ast.BoolOp):
        for following, operand in enumerate(node.values, 1):
            if _truth(operand, options) is isinstance(node.op, ast.Or):
                yield from node.values[following:]
    for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
        if isinstance(block, list):
            for following, statement in enumerate(block, 1):
                if _always_leaves(statement, options):
                    yield from block[following:]


def _always_leaves(statement: ast.stmt, options: dict[str, Any]) -> bool:
    """Whether the statement is an `if` that `options` send into a branch which ends by leaving the block."""
    if not isinstance(statement, ast.If) or (truth := _truth(statement.test, options)) is None:
        return False
    return any(isinstance(last, LEAVING) for last in (statement.body if truth else statement.orelse)[-1:])


def _truth(test: ast.expr, options: dict[str, Any]) -> bool | None:
    """Whether a condition holds for the parameter values in `options`. None if it depends on anything else."""
    match test:
        case ast.Name(name) if name in options:
            return bool(options[name])
        case ast.UnaryOp(ast.Not(), operand) if (inner := _truth(operand, options)) is not None:
            return not inner
        case ast.Compare(ast.Name(name), [operator], [ast.Constant(value)]) if name in options:
            is_equal, is_same = options[name] == value, options[name] is value
            results = {ast.Eq: is_equal, ast.NotEq: not is_equal, ast.Is: is_same, ast.IsNot: not is_same}
            return results.get(type(operator))
        case ast.BoolOp(connective, values):
            truths, decisive = {_truth(item, options) for item in values}, isinstance(connective, ast.Or)
            if decisive in truths:
                return decisive
            return None if None in truths else not decisive
    return None
