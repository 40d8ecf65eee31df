"""Fills the palette with the values that the code in play mentions, those of the edit first."""

from __future__ import annotations

import ast
from typing import Any

from probemark.analysis.approach import conditions_before
from probemark.analysis.edits import Edits
from probemark.engine.searching.side import Side
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.values.source_constants import EDITED, NEARBY, OWN, SourceConstants

MOST_READ = 80
MOST_GUARDED = 20


def gather(catalog: Catalog, edits: Edits, sides: list[Side], deep: bool) -> None:
    palette, constants = catalog.palette, []
    for side in sides:
        own, wanted = set(side.own_symbols()), []
        for rank, symbol in enumerate(side.near[:MOST_READ]):
            edited = edits.is_edited(side.index, symbol)
            resolve = catalog.mined.miner(symbol.file).resolve
            for point in [*edits.touched(side.index, symbol), *side.approach.get(symbol, ())][:MOST_GUARDED]:
                for condition in conditions_before(*point)[:2]:
                    palette.add_code(condition, EDITED, resolve)
                    if _asks_for_nothing(condition):
                        palette.add("", EDITED)
            if side is not sides[0] and not edited:
                continue
            for unit in side.graph.units(symbol):
                if unit.kind in ("function", "variable"):
                    palette.add_code(unit.node, OWN if symbol in own or rank < 4 else NEARBY, resolve)
            for unit, index in edits.touched(side.index, symbol) if edited else ():
                site = unit.sites[index]
                if site.kind in ("statement", "handler", "entry") and (unit.kind == "function" or len(unit.text) < 200):
                    palette.add_code(site.node, EDITED, resolve, deep=False)
            if side.graph.kind(symbol) == "variable" and (side is sides[0] or deep):
                wanted.append([side.graph.version.placement(symbol.file).module, symbol.name])
        constants.append((side.stage.describe("values", side.module, wanted) if wanted else None) or [])
    _file_constants(palette, constants)


def _asks_for_nothing(condition: ast.expr) -> bool:
    """`not name` compares with the empty text, though it does not spell it."""
    negations = (node for node in ast.walk(condition) if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))
    return any(isinstance(node.operand, ast.Name | ast.Attribute) for node in negations)


def _file_constants(palette: SourceConstants, constants: list[list[Any]]) -> None:
    """Tables and patterns as they are at run time. Entries that only one version has are what the edit is about."""
    by_name = [{(module, name): value for module, name, value in side} for side in constants]
    for position, values in enumerate(by_name):
        for rank, (name, value) in enumerate(values.items()):
            other = by_name[len(by_name) - 1 - position].get(name, value)
            parts = [(value, OWN if rank < 4 else NEARBY), *((part, EDITED) for part in _only_in(value, other))]
            for part, tier in parts:
                if (node := read_value(part)) is not None:
                    palette.add_node(node, tier)


def _only_in(value: Any, other: Any) -> list[Any]:
    if value == other or not value or not other:
        return []
    if value[0] == other[0] and value[0] in ("list", "tuple", "set", "frozenset", "dict"):
        missing = [item for item in value[1] if item not in other[1]]
        return [["dict", missing]] if value[0] == "dict" else missing
    return [value]
