"""Programs that run an input without probemark."""

import dataclasses
from typing import Any

from probemark.inputs.recipes.render import Input
from probemark.protocol.world import uses_world
from probemark.runtime.script import project_of, script_for
from probemark.search.loading import symbols_by_version
from probemark.session.session import Session
from probemark.verdict.decision.result import Result


def scripts_of(session: Session, result: Result) -> list[str]:
    """One for each of its differences, or of its violated witnesses, in their order."""
    symbol = result.shown_by.symbol if result.shown_by else result.symbol
    if not (result.differences or result.verdict == "violated"):
        return []
    jobs = [session.import_job(name, own.file) for name, own in symbols_by_version(session, symbol).items()]
    if result.evidence.obstacle:  # The input is the import itself.
        jobs = [dataclasses.replace(job, package="") for job in jobs]
    inputs: list[Input] = [check.entry.input for check in result.witnesses] or [
        item.input for item in result.differences
    ]
    variables = (item.variable for item in result.differences if item.aspect == "globals")
    homes = ((name, session.graph.resolve(symbol.file, tuple(name.split(".")))) for name in variables)
    watched = [(session.new.placement(home.file).module if home else jobs[-1].module, name) for name, home in homes]
    return [script_for(call, project_of(jobs, call, watched)) for call in map(Input.as_call, inputs)]


def script_project(session: Session, file: str, given: Input) -> dict[str, Any]:
    """How a script starts the new version for an input in one of its files."""
    return project_of([session.import_job(session.names[-1], file)], given.as_call(), [])


def debugging_script(session: Session, file: str, given: Input) -> str | None:
    """None for an input that needs no world, which plain Python can run."""
    project = script_project(session, file, given)
    return script_for(given.as_call(), project, "debug") if project["application"] or uses_world(given.setup) else None
