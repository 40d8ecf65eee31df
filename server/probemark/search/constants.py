"""Gathers the values that the code in play mentions, those of the edit first, for inputs to be made from."""

import ast
from typing import Any

from probemark import tuning
from probemark.analysis.approach import conditions_before
from probemark.analysis.graph import Symbol
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.values.source_constants import EDITED, NEARBY, OWN, SourceConstants
from probemark.search.clues import gather_clues
from probemark.search.sides.side import Side


def gather_constants(catalog: Catalog, sides: list[Side], is_deep: bool) -> None:
    tables = []
    for side in sides:
        is_first, variables = side is sides[0], []
        for rank, symbol in enumerate(side.near[: tuning.MOST_SYMBOLS_READ]):
            _add_conditions(catalog, side, symbol)
            if is_first or side.is_edited(symbol):
                _add_code(catalog, side, symbol, is_own=rank < tuning.NEAREST or symbol in side.own_symbols())
                if side.graph.kind(symbol) == "variable" and (is_first or is_deep):
                    variables.append([side.version.placement(symbol.file).module, symbol.name])
        described = side.loaded.describe("values", side.module, variables) if variables else None
        tables.append({(module, name): value for module, name, value in described or ()})
    for values, others in zip(tables, reversed(tables), strict=True):
        _add_live_values(catalog.source_constants, values, others)
    if is_deep and len(sides) == 2:
        gather_clues(catalog, *sides)


def _add_conditions(catalog: Catalog, side: Side, symbol: Symbol) -> None:
    """Adds the values in the conditions that stand between the target and the edit."""
    for point in [*side.touched(symbol), *side.approach.get(symbol, ())][: tuning.MOST_GUARDED_SITES]:
        for condition in conditions_before(*point)[:2]:
            catalog.source_constants.add_code(condition, EDITED, catalog.mined.miner(symbol.file).resolve)
            if _tests_for_emptiness(condition):
                catalog.source_constants.add("", EDITED)


def _add_code(catalog: Catalog, side: Side, symbol: Symbol, is_own: bool) -> None:
    """Adds the values in a symbol's text, and once more those in its edited statements."""
    resolve = catalog.mined.miner(symbol.file).resolve
    for unit in side.graph.units(symbol):
        if unit.kind in ("function", "variable"):
            catalog.source_constants.add_code(unit.node, OWN if is_own else NEARBY, resolve)
    for unit, index in side.touched(symbol):
        site = unit.sites[index]
        if site.kind in ("statement", "handler", "entry") and (unit.kind == "function" or len(unit.text) < 200):
            catalog.source_constants.add_code(site.node, EDITED, resolve, deep=False)


def _tests_for_emptiness(condition: ast.expr) -> bool:
    """Whether it holds a `not name`, which compares with the empty text without spelling it."""
    negations = (node for node in ast.walk(condition) if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))
    return any(isinstance(node.operand, ast.Name | ast.Attribute) for node in negations)


def _add_live_values(constants: SourceConstants, values: dict[Any, Any], others: dict[Any, Any]) -> None:
    """Adds tables and patterns as they are at run time. What the other version lacks is what the edit is about."""
    for rank, (name, value) in enumerate(values.items()):
        own_parts = _parts_only_in(value, others.get(name, value))
        for part, tier in [(value, OWN if rank < tuning.NEAREST else NEARBY), *((part, EDITED) for part in own_parts)]:
            if (node := read_value(part)) is not None:
                constants.add_node(node, tier)


def _parts_only_in(value: Any, other: Any) -> list[Any]:
    if value == other or not value or not other:
        return []
    if value[0] == other[0] and value[0] in ("list", "tuple", "set", "frozenset", "dict"):
        missing = [item for item in value[1] if item not in other[1]]
        return [["dict", missing]] if value[0] == "dict" else missing
    return [value]
