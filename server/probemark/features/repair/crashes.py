"""Finds the inputs that the hints allow, and on which a function still fails by accident."""

from __future__ import annotations

import ast
import dataclasses
import re
from collections.abc import Iterator

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Graph, Symbol
from probemark.engine.bench import open_lab
from probemark.engine.change import Change
from probemark.engine.searching.lab import Lab
from probemark.features.repair.causes import Cause, cause_of
from probemark.features.repair.hints import has_hints, is_allowed
from probemark.features.repair.hunt import RETURNS_NONE, Fault, Hunt
from probemark.features.repair.trace import own_nodes, statement_at
from probemark.source.outline import Unit

LONGEST_SEARCH = 1.0
MOST_CRASHES = 3
NO_ATTRIBUTE = re.compile(r"has no attribute '(\w+)'")
# The author has told a type checker that they know better than the hints.
OVERRULED = re.compile(r"#\s*(type|pyright|ty|pyrefly):\s*ignore")


def crashes_in(change: Change, symbol: Symbol) -> list[Cause]:
    """Each is placed on the line of the target from which it started. For a target that `is_checkable`."""
    lab = open_lab(change, symbol)
    hunt = Hunt(lab)
    hunt.run(min(change.budget(symbol.file), LONGEST_SEARCH))
    found: dict[int, Cause] = {}
    for fault in crash_faults(hunt):
        if len(found) < MOST_CRASHES and (cause := cause_of(hunt, fault, is_allowed)):
            line = own_line(lab, cause)
            elsewhere = f" (at {cause.file}:{cause.line})" * ((cause.file, cause.line) != (symbol.file, line))
            placed = dataclasses.replace(cause, file=symbol.file, line=line, outcome=cause.outcome + elsewhere)
            found.setdefault(line, placed)
    return [found[line] for line in sorted(found)]


def is_checkable(change: Change, symbol: Symbol) -> bool:
    graph = change.edits.graphs[NEW]
    unit = graph.definition(symbol)
    if unit is None or unit.kind != "function" or not has_hints(unit):
        return False
    return not directives_for(graph, symbol, change.settings(symbol.file)).ignore


def crash_faults(hunt: Hunt, also: tuple[str, ...] = ()) -> Iterator[Fault]:
    """`also` names further errors that count when the target's own operation raises them."""
    side = hunt.lab.sides[0]
    unit, path = side.graph.definition(side.symbol), side.graph.version.path_of(side.symbol.file)
    assert unit is not None
    for fault, trials in hunt.faults.items():
        allowed = [trial for trial in trials if is_allowed(trial.case) and hunt.is_direct(trial.case)]
        if not allowed or fault.offset is None or is_announced(hunt.lab, fault.error):
            continue
        places = allowed[0].replies[0].get("at", [(path, fault.line or unit.node.lineno)])
        is_own = [at == path and unit.first_line <= line <= unit.node.end_lineno for at, line in places]
        is_further = fault.error in also and is_own[-1:] == [True] and not side.symbol.name.endswith("__")
        is_accident = any(is_own) and (is_further or _is_accident(side.graph, fault))
        if is_accident and not any(_is_overruled(side.graph, *place) for place in places):
            yield fault


def is_announced(lab: Lab, error: str) -> bool:
    """An exception that the docstring names, or that a caller in the file catches, is part of the interface."""
    graph, symbol = lab.sides[0].graph, lab.sides[0].symbol
    docs = (ast.get_docstring(unit.node) or "" for unit in graph.units(symbol) if unit.kind == "function")
    callers = (unit.text for user, _ in graph.users(symbol, [symbol.file]) for unit in graph.units(user))
    return any(error in text for text in docs) or any(re.search(rf"except\b.*\b{error}\b", text) for text in callers)


def own_line(lab: Lab, cause: Cause) -> int:
    side = lab.sides[0]
    unit = side.graph.definition(side.symbol)
    assert unit is not None
    places = [(side.graph.version.name_of(path), line) for path, line in cause.reply.get("at", ())]
    lines = [line for file, line in [*places, (cause.file, cause.line)] if file == side.symbol.file]
    return int(next((line for line in reversed(lines) if _holds(unit, line)), unit.node.lineno))


def _holds(unit: Unit, line: int) -> bool:
    return bool(unit.first_line <= line <= unit.node.end_lineno)


def _is_accident(graph: Graph, fault: Fault) -> bool:
    if fault.error in (RETURNS_NONE, "NameError", "UnboundLocalError"):
        return True
    if fault.error == "TypeError":
        return "NoneType" in fault.gist
    missing = NO_ATTRIBUTE.search(fault.gist) if fault.error == "AttributeError" else None
    if missing is None or fault.gist.startswith("'NoneType'"):
        return missing is not None
    outline = graph.version.outline(graph.version.name_of(fault.path))
    nodes = own_nodes(statement_at(outline.tree, fault.line)) if outline else []
    reads = [node for node in nodes if isinstance(node, ast.Attribute) and re.sub(r"\d", "", node.attr) == missing[1]]
    if fault.gist.startswith("module") or not reads:  # Another platform's, or `getattr` with a name from the input.
        return False
    return ast.unparse(reads[0].value) not in ("self", "cls", "super()") or not _is_defined(graph, reads[0].attr)


def _is_defined(graph: Graph, member: str) -> bool:
    """Anywhere: a subclass, a mixin or a later call may supply what this object lacks."""
    defining = re.compile(rf"""def {member}\b|\b{member}\s*[:=,]|['"]{member}['"]""".encode())
    return any(defining.search(graph.version.read(file) or b"") for file in graph.version.sources_with(member))


def _is_overruled(graph: Graph, path: str, line: int) -> bool:
    outline = graph.version.outline(graph.version.name_of(path))
    if outline is None:
        return True
    units = (unit for units in outline.names.values() for unit in units if unit.kind == "function")
    around = "".join(unit.text for unit in units if _holds(unit, line))
    return bool(OVERRULED.search(around)) or bool(re.search(r"\bcast\(", around))
