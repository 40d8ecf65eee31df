"""Edits in what sets an application up: Django's settings, and top-level statements. Requests judge them."""

import dataclasses

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.module_effects import ModuleEffect
from probemark.inputs.recipes.render import Input
from probemark.search.obstacles import NotRunnable
from probemark.search.tally import Tally
from probemark.search.target import load_target
from probemark.session.session import Session
from probemark.source.outline import MODULE
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import Difference, Evidence, Place, Runs
from probemark.verdict.files.scripts import run_both
from probemark.verdict.runs.comparing import PriorKnowledge, full_search

MOST_SETTINGS = 5


def holds_settings(session: Session, file: str) -> bool:
    """Whether this is the module of Django's settings, or one beside it that such a module may import."""
    application, module = session.application(file), session.new.placement(file).module
    is_django = application is not None and application.framework == "django"
    return application is not None and is_django and (module in application.starts or "settings" in module)


def settings_evidence(session: Session, file: str) -> Evidence | None:
    """For the settings that only one version has. No code of the project need name them, and any request may care."""
    old, new = ({name for name in _names_in(session, side, file) if name.isupper()} for side in (OLD, NEW))
    if old == new:
        return None
    name = min(old ^ new)
    line = Place.of(Symbol(file, name), session.graph).location.line
    doubt = Evidence(Place(MODULE, Location(file, line)), module_effect=ModuleEffect("setting", line, name))
    found = with_requests(session, doubt)
    if found is doubt:
        for item in sorted(old ^ new)[:MOST_SETTINGS]:
            read = run_both(session, file, Input("from django.conf import settings", f"settings.{item}"))
            if isinstance(read, Difference) and read.aspect == "value":  # Otherwise it has no default.
                return Evidence(doubt.target, runs=Runs(Tally(tried=1), (read,)))
    return found


def with_requests(session: Session, doubt: Evidence) -> Evidence:
    """A difference, if a request to the whole application shows one. Otherwise the doubt about a file stands."""
    file = doubt.target.location.file
    application = session.application(file)
    # A search is about a target that both versions have. Here any will do.
    shared = _names_in(session, OLD, file) & _names_in(session, NEW, file)
    if not (application and application.starts and shared):
        return doubt
    try:
        target = load_target(session, Symbol(file, min(shared)), is_deep=True)
    except NotRunnable:
        return doubt
    if not target.application.descriptions[OLD].entries:
        return doubt
    target.application.stand_for_whole_application()
    with session.pool.holding(target.modules):
        findings, _ = full_search(target, session.budget(file), PriorKnowledge())
    runs = Runs(findings.search.tally(), findings.differences)
    return dataclasses.replace(doubt, runs=runs, module_effect=None, script_problem=None) if runs.differences else doubt


def _names_in(session: Session, side: int, file: str) -> set[str]:
    graph, name = session.edits.graphs[side], session.edits.names_of(file)[side]
    defined = (item for item in graph.names_in(name) if item.isidentifier())
    return {item for item in defined if graph.kind(Symbol(name, item)) in ("variable", "function", "class")}
