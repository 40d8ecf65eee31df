"""The places in a unit that cannot run, given what is known about some of its conditions."""

import ast
from collections.abc import Callable, Iterator

from probemark.protocol.sites import Site
from probemark.source.outline import Unit

LEAVING = (ast.Return, ast.Raise, ast.Continue, ast.Break)

Truth = Callable[[ast.expr], bool | None]  # Whether a condition holds. None if that is not known.


def unreachable_sites(unit: Unit, truth: Truth, is_dead: Callable[[ast.AST], bool] = lambda node: False) -> set[Site]:
    """`truth` need not look into `and`, `or` and `not`. `is_dead` picks further nodes that never run."""
    nodes = list(ast.walk(unit.node))
    skipped = [*filter(is_dead, nodes), *(part for node in nodes for part in _skipped_children(node, truth))]
    closed = {inner for part in skipped for inner in ast.walk(part)}
    truths = {node: whole_truth(node.test, truth) for node in nodes if isinstance(node, ast.If)}
    branch_not_taken = {node: "false" if holds else "true" for node, holds in truths.items() if holds is not None}
    return {site for site in unit.sites if site.node in closed or site.kind == branch_not_taken.get(site.node)}


def whole_truth(test: ast.expr, truth: Truth) -> bool | None:
    """Whether a condition holds, going by the `truth` of its parts."""
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            inner = whole_truth(operand, truth)
            return None if inner is None else not inner
        case ast.BoolOp(connective, values):
            truths, decisive = {whole_truth(item, truth) for item in values}, isinstance(connective, ast.Or)
            if decisive in truths:
                return decisive
            return None if None in truths else not decisive
    return truth(test)


def always_leaves(statement: ast.stmt, truth: Truth) -> bool:
    """Whether the statement after this one is never reached."""
    if not isinstance(statement, ast.If):
        return isinstance(statement, LEAVING)
    holds = whole_truth(statement.test, truth)
    branches = [statement.body, statement.orelse] if holds is None else [statement.body if holds else statement.orelse]
    return all(any(always_leaves(inner, truth) for inner in branch) for branch in branches)


def _skipped_children(node: ast.AST, truth: Truth) -> Iterator[ast.AST]:
    """The children that are ruled out: a branch, operands after a short circuit, statements after an exit."""
    if isinstance(node, ast.If | ast.IfExp) and (holds := whole_truth(node.test, truth)) is not None:
        not_taken = node.orelse if holds else node.body
        yield from not_taken if isinstance(not_taken, list) else [not_taken]
    elif isinstance(node, ast.BoolOp):
        for following, operand in enumerate(node.values, 1):
            if whole_truth(operand, truth) is isinstance(node.op, ast.Or):
                yield from node.values[following:]
    for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
        if isinstance(block, list):
            for following, statement in enumerate(block, 1):
                if always_leaves(statement, truth):
                    yield from block[following:]
