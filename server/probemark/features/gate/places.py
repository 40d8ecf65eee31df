"""Where a code host should show a result. GitHub shows alerts only on lines that a pull request edits."""

import difflib

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.source.outline import MODULE
from probemark.source.source_file import Location


def edited_places(session: api.Session, results: list[api.Result]) -> dict[Symbol, Location]:
    """The first edited line of each target. One that was not edited gets its cause's, unless that has a finding."""
    has_finding = {result.symbol for result in results if api.exit_code([result])}
    places = {}
    for result in results:
        own, cause = result.evidence.target, result.cause
        candidates = [own, *([cause] if cause and cause.symbol not in has_finding else [])]
        found = (_first_edit(session, place.symbol) for place in candidates if place.location.cell is None)
        if result.symbol in has_finding and own.name != MODULE and (place := next(filter(None, found), None)):
            places[result.symbol] = place
    return places


def _first_edit(session: api.Session, symbol: Symbol) -> Location | None:
    """A line of code comes before a comment. Where lines were only removed, it is the line before the gap."""
    unit = session.graph.definition(symbol)
    if unit is None:
        return None
    old = session.old.read(session.edits.names_of(symbol.file)[0]) or b""
    new = session.new.read(symbol.file) or b""
    written, gaps = list[int](), list[int]()
    for kind, _, _, start, end in difflib.SequenceMatcher(None, old.splitlines(), new.splitlines()).get_opcodes():
        if kind == "delete":
            gaps.append(start)
        elif kind != "equal":
            written += range(start + 1, end + 1)
    lines = [line for line in (*written, *gaps) if unit.first_line <= line <= unit.node.end_lineno]
    code = [line for line in lines if unit.outline.lines[line - 1].strip()[:1] not in ("", "#")]
    return Location(symbol.file, (code or lines)[0]) if lines else None
