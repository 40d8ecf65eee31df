"""What a client that draws views of its own is told about each file, and about the project as a whole."""

from collections import defaultdict
from typing import Any

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.lsp.projects.state import ProjectState
from probemark.report.editor.advice import for_editors
from probemark.report.editor.labels import verdict_label
from probemark.report.repair import cause_story
from probemark.report.results import place_json
from probemark.report.witnesses import witness_json
from probemark.source.notebooks import in_cell
from probemark.source.outline import MODULE
from probemark.source.source_file import Location

Lists = dict[str, list[Any]]
NOTHING: Lists = {"results": [], "witnesses": [], "inputs": [], "crashes": [], "accepted": []}


def lists_by_file(state: ProjectState) -> dict[str, Lists]:
    session = state.snapshot.session if state.snapshot else state.without_baseline
    found = defaultdict[str, Lists](lambda: {key: [] for key in NOTHING})
    for symbol, finding in state.findings.items():
        result, placement = finding.result, session.new.placement(symbol.file) if session else None
        more = {
            "module": placement.module if placement else "",
            "import_root": str(placement.import_root if placement else state.root),
            "label": verdict_label(result),
            "provable": finding.is_provable,
            "follows_change": state.follows_a_change(result),
        }
        found[symbol.file]["results"].append(finding.json | more)
    if session is None:
        return found
    for symbol in session.ledger.by_target:
        line = _place(session, symbol, api.Place.of(symbol, session.graph).location)
        for entry in session.ledger.entries(symbol, "witness"):
            found[symbol.file]["witnesses"].append(witness_json(entry, state.witness_checks.get(entry)) | line)
        for record in (entry.record for entry in session.ledger.entries(symbol, "suggested", "invalid")):
            given = {"id": record.id, "target": symbol.name, "setup": record.setup, "call": record.call}
            found[symbol.file]["inputs"].append(given | {"kind": record.kind} | line)
    for symbol, crashes in state.all_crashes.items():
        for cause in crashes.causes:
            told = {"target": symbol.name, "message": cause_story(cause)}
            found[symbol.file]["crashes"].append(told | _place(session, symbol, cause.location))
    for file, names in (state.snapshot.accepted if state.snapshot else {}).items():
        found[file]["accepted"] = sorted(names) or [MODULE]
    return found


def status_of(state: ProjectState, is_busy: bool) -> dict[str, str]:
    """Whether the project is being checked, and if not, why."""
    if state.problem:
        return {"state": "blocked", "message": for_editors(state.problem)}
    notice = for_editors(state.snapshot.no_history or "") if state.snapshot else ""
    return {"state": "checking" if is_busy else "ready", "message": notice}


def _place(session: api.Session, symbol: Symbol, location: Location) -> dict[str, int]:
    return place_json(in_cell(location, session.new.read(symbol.file)))
