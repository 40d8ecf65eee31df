"""The mistakes that can be made at a term or in a statement."""

import ast
from typing import Any

from probemark.analysis.equivalence.statements import Step
from probemark.analysis.spoiling.demand import Spoil
from probemark.analysis.spoiling.places import Trail
from probemark.protocol.spoiling import Way

CONDITIONS = ("If", "While", "Assert", "IfExp")
NO_CONTEXT = "__import__('contextlib').nullcontext()"


def nearest_expression(trail: Trail) -> Trail:
    """The trail from the nearest term whose value can be replaced. Empty if the statement has none around it."""
    while trail and trail[0].kind in ("keyword", "entry", "Starred", "withitem") and trail[0].children:
        trail = (trail[0].children[0 if trail[0].kind == "withitem" else -1], *trail)
    for at, term in enumerate(trail):
        is_callee = at + 1 < len(trail) and trail[at + 1].callee is term
        is_value = isinstance(term.node, ast.expr) and not isinstance(term.node, ast.Starred | ast.Slice)
        is_stored = not isinstance(getattr(term.node, "ctx", ast.Load()), ast.Load)
        if (
            is_value
            and not is_stored
            and not is_callee
            and not any(part.kind == "Slice" for part in term.children if term.kind == "Tuple")
        ):
            return trail[at:]
    return ()


def is_condition(trail: Trail) -> bool:
    """Whether only the truth of a term is used."""
    term, parent = trail[0], trail[1] if len(trail) > 1 else None
    if parent is None:
        return False
    if parent.kind == "BoolOp":
        return is_condition(trail[1:])
    if parent.kind == "comprehension":
        return any(term is test for test in parent.children[2:])
    return (parent.kind in CONDITIONS and parent.children[0] is term) or (parent.kind, parent.value) == (
        "UnaryOp",
        "Not",
    )


def of_term(trail: Trail, step: Step) -> tuple[Spoil, ...]:
    """Other values for a term, or else mistakes in its statement."""
    trail = nearest_expression(trail)
    if not trail or (len(trail) == 2 and step.term.kind in ("Expr", "With", "AsyncWith")):
        return of_statement(step)
    term, node = trail[0], trail[0].node
    assert node is not None
    if trail[1].kind == "decorators":
        return (Spoil(node, "(lambda it: it) or (", ")"),)
    if trail[1].kind == "bases":
        return (Spoil(node, "type('Base', (), {}) or (", ")"),)
    ways: tuple[Way, ...] = ("not",) if is_condition(trail) else ("other", _empty_way(trail, step))
    if term.kind == "constant" and isinstance(term.value, str | bytes):
        ways = (*ways, "first")
    return (*(Spoil.of_value(node, way) for way in ways), *_skipping(trail))


def blanking(trail: Trail, step: Step) -> tuple[Spoil, ...]:
    """An empty result for a call. It is no mistake if the result is always empty, unless the call has an effect."""
    trail = trail[1:] if trail[1].kind == "Await" else trail
    return (Spoil.of_value(trail[0].node, _empty_way(trail, step)), *_skipping(trail)) if trail[0].node else ()


def _empty_way(trail: Trail, step: Step) -> Way:
    """To `is None`, an empty value is as much a value as any other. It may get there through a variable."""
    node, nodes = trail[0].node, list(ast.walk(step.unit.node))
    tested = [item.left for item in nodes if isinstance(item, ast.Compare) and _is_test_for_none(item)]
    uses = [node]
    match step.nodes[0]:
        case ast.Assign([ast.Name(name)], value) if value is node:
            uses = [
                item
                for item in nodes
                if isinstance(item, ast.Name) and item.id == name and isinstance(item.ctx, ast.Load)
            ]
    return "none" if uses and all(use in tested for use in uses) else "blank"


def _is_test_for_none(node: ast.Compare) -> bool:
    other = node.comparators[0]
    return isinstance(node.ops[0], ast.Is | ast.IsNot) and isinstance(other, ast.Constant) and other.value is None


def _skipping(trail: Trail) -> tuple[Spoil, ...]:
    is_whole = trail[0].kind in ("Call", "Await") and trail[1].kind in ("Return", "Assign", "Lambda")
    return (Spoil(trail[0].node, "(None and (", "))", keeps_value=False),) if is_whole else ()


def of_statement(step: Step) -> tuple[Spoil, ...]:
    """Mistakes in a statement as a whole. There are none for one that only steers, such as `break`."""
    term = step.term
    if term.kind == "Expr" and (node := term.children[0].node):
        if term.children[0].kind in ("Yield", "YieldFrom") and term.children[0].children:
            return of_term((term.children[0].children[0], term.children[0], term), step)
        return (Spoil(node, "(None and (", "))"),)
    if term.kind == "With":
        unnamed = (item.children[0].node for item in term.children if len(item.children) == 1)
        return tuple(Spoil(node, f"({NO_CONTEXT} or (", "))") for node in unnamed if node)
    if term.kind == "Delete" and any(target.kind != "local" for target in term.children):
        return leaving_out(step)
    position: Any = {"Assign": -1, "AugAssign": -1, "Return": 0, "For": 1, "AsyncFor": 1, "Match": 0, "Raise": 0}.get(
        term.kind
    )
    position = 0 if term.kind in CONDITIONS else position
    if position is None or not nearest_expression((term.children[position], term)):
        return ()
    is_store = term.kind == "Assign" and term.children[0].kind == "Subscript"
    return (*of_term((term.children[position], term), step), *(leaving_out(step) if is_store else ()))


def skipping_guarded_work(step: Step) -> tuple[Spoil, ...]:
    """For an `if` without `else`: its block is never entered, or, if that leaves early, always.

    A condition that is merely turned round also shows by letting a bad value through to code whose effect nothing sees.
    """
    node = step.nodes[0]
    if not isinstance(node, ast.If) or node.orelse:
        return ()
    leaves = isinstance(node.body[-1], ast.Return | ast.Raise | ast.Continue | ast.Break)
    return (Spoil(node.test, "((", ") or True)" if leaves else ") and False)"),)


def leaving_out(step: Step) -> tuple[Spoil, ...]:
    return (Spoil(step.nodes[0], "pass", replaces=True),)
