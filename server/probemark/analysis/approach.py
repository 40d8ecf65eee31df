"""The way from a target to an edit: the places that lead on to edited code, and the conditions in front of them."""

import ast
from typing import Any

from probemark.analysis.edits import Edits, Point
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.mentions import ON_IMPORT
from probemark.source.outline import Unit


def sites_leading_to_edits(edits: Edits, side: int, near: list[Symbol]) -> dict[Symbol, list[Point]]:
    """The sites in each `near` symbol that mention edited code, directly or through other `near` symbols."""
    graph = edits.graphs[side]
    leading_to_edit = {symbol for symbol in near if edits.is_edited(side, symbol) and graph.kind(symbol) != "class"}
    found: dict[Symbol, list[Point]] = {}
    pending = set(leading_to_edit)
    while pending:
        arrived, pending = pending, set()
        for symbol in near:
            for edge in graph.edges(symbol):
                if edge.to in arrived and edge.link != Link.IMPLIED:
                    if edge.unit and edge.site != ON_IMPORT:
                        found.setdefault(symbol, []).append((edge.unit, edge.site))
                    if symbol not in leading_to_edit:
                        pending.add(symbol)
        leading_to_edit |= pending
    return found


def conditions_before(unit: Unit, index: int) -> list[ast.expr]:
    """The `if` and `while` tests that must hold for the unit's site `index` to run, the innermost first."""
    parents = {id(site.node): site.parent for site in unit.sites if site.kind in ("statement", "handler")}
    node: Any = unit.sites[index].statement
    found = []
    while (parent := parents.get(id(node))) is not None:
        if isinstance(parent, ast.If | ast.While) and any(node is item for item in parent.body):
            found.append(parent.test)
        node = parent
    return found
