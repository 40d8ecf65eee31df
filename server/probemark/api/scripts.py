"""Programs that show a result's differences without probemark."""

import dataclasses

from probemark.inputs.recipes.render import Input
from probemark.runtime.script import script_for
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
    return [script_for(jobs, given.as_call(), watched) for given in inputs]
