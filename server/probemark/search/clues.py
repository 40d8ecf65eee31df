"""Gathers the clues of an edit from both versions of the code in play."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.spoiling.data import edited_lines
from probemark.inputs.clues.clues import Row, values_in
from probemark.inputs.clues.reading import Vocabulary, add_differences, add_surroundings, telling_errors
from probemark.inputs.clues.tables import edited_rows, live_table, written_tables
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.values.source_constants import EDITED, fold
from probemark.search.sides.side import Side

NAN = re.compile(r"\b(is)?nan\b", re.IGNORECASE)


def gather_clues(catalog: Catalog, old: Side, new: Side) -> None:
    """Fills in `catalog.clues`. It reads every edited unit whole, which is too slow for a first answer."""
    clues, edited = catalog.clues, Vocabulary()
    if clues.is_read:
        return
    clues.is_read = True
    add_differences(clues, _vocabulary(catalog, old, edited), _vocabulary(catalog, new, edited), edited)
    for error in catalog.source_constants.closest("exception", tuning.MOST_NEARBY_ERRORS):
        clues.errors += (item for item in telling_errors(error)[-1:] if item not in clues.errors)
    clues.adds_recursion = len(_recursive(new)) > len(_recursive(old))
    units = (unit for side in (old, new) for symbol in _edited_near(side) for unit in side.graph.units(symbol))
    clues.mentions_nan = any(unit.kind == "function" and NAN.search(unit.text) for unit in units)
    for side, other in ((new, old), (old, new)):
        for symbol in _edited_near(side):
            for row in _edited_rows(side, other, symbol):
                _add_row(catalog, row)
            _add_edited_lines(catalog, _edited_data_lines(side, other, symbol))
            if symbol.owner and not side.meaning.partner(
                side.index, symbol
            ):  # It may be called by the end of its name.
                _add_row(catalog, (symbol.member.strip("_").partition("_")[2] or symbol.member,))
        for symbol in side.near[: tuning.MOST_SYMBOLS_READ]:
            for unit in side.graph.units(symbol):
                if unit.kind == "function" and ("%" in unit.text or ".add_" in unit.text):
                    add_surroundings(clues, unit.node)
                elif unit.kind == "variable":
                    _add_constant(catalog, unit.node, symbol, edited)


def _add_edited_lines(catalog: Catalog, lines: Iterable[str]) -> None:
    """Has the words and numbers of a data file's edited lines tried early, as those of a table's rows are."""
    for line in lines:
        row = values_in(line)
        _add_row(catalog, row)
        for value in row:
            if isinstance(value, int):
                catalog.clues.add_number(value)


def _edited_data_lines(side: Side, other: Side, symbol: Symbol) -> Iterator[str]:
    """The name of each edited data file that a symbol names, and the lines that the other side's file lacks."""
    for data in side.edits.data_named_by(symbol if side.index == NEW else side.edits.counterpart(OLD, symbol)):
        lines, others = ((item.version.read(data) or b"").splitlines() for item in (side, other))
        yield PurePosixPath(data).stem
        yield from (lines[at].decode(errors="replace") for at in edited_lines(lines, others)[: tuning.MOST_EDITED_ROWS])


def _add_row(catalog: Catalog, row: Row) -> None:
    if len(catalog.clues.rows) < tuning.MOST_EDITED_ROWS:
        catalog.clues.add_row(row)
        for value in row[: tuning.LONGEST_EDITED_ROW]:
            catalog.source_constants.add(value, EDITED)


def _edited_near(side: Side) -> list[Symbol]:
    return list(filter(side.is_edited, side.near))[: tuning.MOST_SYMBOLS_READ]


def _vocabulary(catalog: Catalog, side: Side, edited: Vocabulary) -> Vocabulary:
    """What a side's edited symbols mention. What its edited statements mention is added to `edited` too."""
    found = Vocabulary()
    for symbol in _edited_near(side):
        resolve = catalog.mined.miner(symbol.file, side.index).resolve
        for unit in side.graph.units(symbol):
            if unit.kind == "class":
                for statement in unit.node.body:
                    if isinstance(statement, ast.AnnAssign):
                        found.read(statement.annotation, resolve)
            elif unit.kind != "import":
                found.read(unit.node, resolve)
        sites = (unit.sites[index] for unit, index in side.touched(symbol))
        for node in dict.fromkeys(site.node for site in sites if site.kind in ("statement", "handler", "entry")):
            edited.read(node, resolve, deep=False)
    return found


def _add_constant(catalog: Catalog, statement: Any, symbol: Symbol, edited: Vocabulary) -> None:
    """Adds the number that a variable holds, if an edited statement names it. Also a parser that it builds."""
    value = fold(statement.value) if getattr(statement, "value", None) else None
    if symbol.member in edited.names and type(value) is int:
        catalog.clues.add_number(value)
    elif isinstance(statement, ast.Expr):
        add_surroundings(catalog.clues, statement)


def _recursive(side: Side) -> list[Symbol]:
    """The edited functions that call themselves, or that hold a function that does."""
    found = []
    for symbol in _edited_near(side):
        unit = side.graph.definition(symbol)
        if unit and unit.kind == "function":
            used = [edge.to for edge in side.graph.edges(symbol) if edge.link == Link.SURE]
            if symbol in side.graph.nearest(used, tuning.NEAR_AT_FIRST, Link.SURE) or _calls_itself(unit.node):
                found.append(symbol)
    return found


def _calls_itself(code: ast.AST) -> bool:
    functions = (node for node in ast.walk(code) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return any(
        isinstance(node, ast.Call) and ast.unparse(node.func) in (function.name, f"self.{function.name}")
        for function in functions
        for node in ast.walk(function)
    )


def _edited_rows(side: Side, other: Side, symbol: Symbol) -> Iterable[Row]:
    """The rows of a symbol's tables that the other side lacks. A variable's may be computed, so it is asked for too."""
    places = ((side, symbol), (other, side.edits.counterpart(side.index, symbol)))
    if side.graph.kind(symbol) not in ("function", "variable"):
        return
    written = [tuple(written_tables(unit.node) for unit in owner.graph.units(name)) for owner, name in places]
    yield from edited_rows(*written)
    if all(owner.graph.kind(name) == "variable" for owner, name in places):
        live = [_live_table(owner, name) for owner, name in places]
        if isinstance(live[0], dict | tuple):
            yield from edited_rows(*live)


def _live_table(side: Side, symbol: Symbol) -> Any:
    wanted = [side.version.placement(symbol.file).module, symbol.name, tuning.LONGEST_LIVE_TABLE]
    described = side.loaded.describe("values", side.module, [wanted])
    node = read_value(described[0][2]) if described else None
    return live_table(node) if node else None
