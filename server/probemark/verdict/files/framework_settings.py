"""Django's settings that only one version has. No code of the project need name them, so requests judge them."""

import dataclasses

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.module_effects import ModuleEffect
from probemark.search.obstacles import NotRunnable
from probemark.search.target import load_target
from probemark.session.session import Session
from probemark.source.outline import MODULE
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import Evidence, Place, Runs
from probemark.verdict.runs.comparing import PriorKnowledge, full_search


def settings_evidence(session: Session, file: str) -> Evidence | None:
    """A difference if some request shows one. Otherwise doubt: a setting may matter to any request."""
    names = [_settings_in(session, side, file) for side in (OLD, NEW)]
    lone, shared = sorted(names[OLD] ^ names[NEW]), sorted(names[OLD] & names[NEW])
    if not lone or not _is_in_django_project(session, file):
        return None
    line = Place.of(Symbol(file, lone[0]), session.graph).location.line
    doubt = Evidence(Place(MODULE, Location(file, line)), module_effect=ModuleEffect("setting", line, lone[0]))
    try:
        # A search is about a target that both versions have, and any setting leads to all routes.
        target = load_target(session, Symbol(file, shared[0]), is_deep=True) if shared else None
    except NotRunnable:
        return doubt
    if target is None or not target.application.descriptions[OLD].entries:
        return doubt
    target.application.is_called_by_framework = target.application.speaks_for_all_edits = True
    with session.pool.holding(target.modules):
        findings, _ = full_search(target, session.budget(file), PriorKnowledge())
    runs = Runs(findings.search.tally(), findings.differences)
    return dataclasses.replace(doubt, runs=runs, module_effect=None) if runs.differences else doubt


def _settings_in(session: Session, side: int, file: str) -> set[str]:
    graph, name = session.edits.graphs[side], session.edits.names_of(file)[side]
    return {item for item in graph.names_in(name) if item.isupper() and graph.kind(Symbol(name, item)) == "variable"}


def _is_in_django_project(session: Session, file: str) -> bool:
    application = session.application(file)
    return application is not None and application.framework == "django"
