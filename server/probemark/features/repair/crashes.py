"""Finds the inputs that the hints allow, and on which a function still fails by accident."""

import ast
import dataclasses
import re
from collections.abc import Iterator

from probemark import api, tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Graph, Symbol
from probemark.features.repair.causes import cause_of_fault
from probemark.features.repair.crash_search import RETURNS_NONE, CaseFilter, CrashSearch, Fault
from probemark.features.repair.hints import has_hints, is_allowed
from probemark.features.repair.results import Cause
from probemark.features.repair.trace import own_nodes, statement_at
from probemark.source.outline import Unit
from probemark.source.source_file import Location

MISSPELT = ("NameError", "UnboundLocalError")
NO_ATTRIBUTE = re.compile(r"has no attribute '(\w+)'")
# The author has told a type checker that they know better than the hints.
OVERRULED = re.compile(r"#\s*(type|pyright|ty|pyrefly):\s*ignore")


def crashes_in(session: api.Session, symbol: Symbol) -> list[Cause]:
    """The crashes of a function, each placed on the line of the target from which it started."""
    budget = session.budget(symbol.file)
    budget = budget.times(min(tuning.MOST_CRASH_SECONDS / budget.size, 1))
    crashes = CrashSearch(api.load_target(session.side(NEW), symbol), budget).run()
    found: dict[int, Cause] = {}
    faults: dict[Fault, CaseFilter] = (
        dict.fromkeys(crash_faults(crashes), is_allowed) if is_checkable(session, symbol) else {}
    )
    for fault, is_meant in (faults or dict.fromkeys(_certain_faults(crashes), bool)).items():
        if len(found) < tuning.MOST_CAUSES and (cause := cause_of_fault(crashes, fault, is_meant)):
            start = _last_own_location(session.graph, symbol, cause)
            origin = None if cause.location == start else cause.location
            found.setdefault(start.line, dataclasses.replace(cause, location=start, origin=origin))
    return [found[line] for line in sorted(found)]


def is_checkable(session: api.Session, symbol: Symbol) -> bool:
    unit = session.graph.definition(symbol)
    return unit is not None and unit.kind == "function" and has_hints(unit) and not session.directives(symbol).ignore


def is_new(session: api.Session, symbol: Symbol) -> bool:
    return not session.edits.graphs[OLD].units(symbol) and not session.directives(symbol).ignore


def _certain_faults(crashes: CrashSearch) -> list[Fault]:
    """If no call ever returned: the faults that no other argument could have prevented."""
    graph, symbol = crashes.side.graph, crashes.side.symbol
    unit, path = graph.definition(symbol), graph.version.path_of(symbol.file)
    if unit is None or crashes.paths:
        return []
    own = [
        fault
        for fault in crashes.faults
        if fault.offset is not None and fault.path == path and _spans(unit, fault.line)
    ]
    # With hints, the arguments are of the right types. Any other error may be for want of the right values.
    are_right = not crashes.target.signature.parameters or has_hints(unit)
    errors = (
        (*MISSPELT, "TypeError", "AttributeError", "ZeroDivisionError")
        if are_right and len(crashes.faults) == 1
        else MISSPELT
    )
    return [fault for fault in own if fault.error in errors and not _is_announced(graph, symbol, fault.error)]


def crash_faults(crashes: CrashSearch, also: tuple[str, ...] = ()) -> Iterator[Fault]:
    """The faults that are accidents. `also` names errors that count when the target's own operation raises them."""
    graph, symbol = crashes.side.graph, crashes.side.symbol
    unit, path = graph.definition(symbol), graph.version.path_of(symbol.file)
    assert unit is not None
    for fault, trials in crashes.faults.items():
        allowed = [trial for trial in trials if is_allowed(trial.case) and crashes.is_direct(trial.case)]
        if not allowed or fault.offset is None or _is_announced(graph, symbol, fault.error):
            continue
        failure = allowed[0].new.failure
        frames = failure.frames if failure else [(path, fault.line or unit.node.lineno)]
        is_own = [at == path and _spans(unit, line) for at, line in frames]
        is_further = fault.error in also and is_own[-1:] == [True] and not symbol.name.endswith("__")
        is_accident = any(is_own) and (is_further or _is_accident(graph, fault))
        if is_accident and not any(_is_overruled(graph, *frame) for frame in frames):
            yield fault


def _is_announced(graph: Graph, symbol: Symbol, error: str) -> bool:
    """Whether the docstring names the exception, or a caller in the file catches it: then it is no accident."""
    docs = (ast.get_docstring(unit.node) or "" for unit in graph.units(symbol) if unit.kind == "function")
    callers = (unit.text for user, _ in graph.users(symbol, [symbol.file]) for unit in graph.units(user))
    return any(error in text for text in docs) or any(re.search(rf"except\b.*\b{error}\b", text) for text in callers)


def _last_own_location(graph: Graph, symbol: Symbol, cause: Cause) -> Location:
    unit, frames = graph.definition(symbol), cause.seen.failure.frames if cause.seen.failure else []
    assert unit is not None
    places = [*(Location(graph.version.name_of(path), line) for path, line in frames), cause.location]
    own = (place for place in reversed(places) if place.file == symbol.file and _spans(unit, place.line))
    return next(own, Location(symbol.file, unit.node.lineno))


def _spans(unit: Unit, line: int) -> bool:
    return bool(unit.first_line <= line <= unit.node.end_lineno)


def _is_accident(graph: Graph, fault: Fault) -> bool:
    if fault.error in (RETURNS_NONE, *MISSPELT):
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
    """Whether any file defines a member of this name: a subclass, a mixin or a later call may supply it."""
    defining = re.compile(rf"""def {member}\b|\b{member}\s*[:=,]|['"]{member}['"]""".encode())
    return any(defining.search(graph.version.read(file) or b"") for file in graph.version.sources_with(member))


def _is_overruled(graph: Graph, path: str, line: int) -> bool:
    outline = graph.version.outline(graph.version.name_of(path))
    if outline is None:
        return True
    units = (unit for units in outline.names.values() for unit in units if unit.kind == "function")
    around = "".join(unit.text for unit in units if _spans(unit, line))
    return bool(OVERRULED.search(around)) or bool(re.search(r"\bcast\(", around))
