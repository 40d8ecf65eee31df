"""Programs that run an input without probemark."""

import dataclasses
from typing import Any

from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.protocol.notebooks.cell_function import digest_of
from probemark.protocol.notebooks.cells import is_notebook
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
    jobs = [
        session.import_job(name, own.file, target=own.name) for name, own in symbols_by_version(session, symbol).items()
    ]
    if result.evidence.obstacle:  # The input is the import itself.
        jobs = [dataclasses.replace(job, package="") for job in jobs]
    inputs: list[Input] = [check.entry.input for check in result.witnesses] or [
        item.input for item in result.differences
    ]
    variables = (item.variable for item in result.differences if item.aspect == "globals")
    homes = ((name, session.graph.resolve(symbol.file, tuple(name.split(".")))) for name in variables)
    watched = [(session.new.placement(home.file).module if home else jobs[-1].module, name) for name, home in homes]
    return [
        script_for(call, project_of(jobs, call, watched) | _cells(session, result))
        for call in map(Input.as_call, inputs)
    ]


def script_project(session: Session, symbol: Symbol, given: Input) -> dict[str, Any]:
    """How a script starts the new version for an input in one of its targets."""
    return project_of([session.import_job(session.names[-1], symbol.file, target=symbol.name)], given.as_call(), [])


def debugging_script(session: Session, symbol: Symbol, given: Input) -> str | None:
    """None for an input that needs no world, which plain Python can run."""
    project = script_project(session, symbol, given)
    is_plain = not (project["application"] or uses_world(given.setup) or is_notebook(symbol.file))
    return None if is_plain else script_for(given.as_call(), project, "debug")


def _cells(session: Session, result: Result) -> dict[str, Any]:
    """For an edited cell, what a script needs to make its function from either version of the notebook."""
    if result.evidence.cell_edit is None:
        return {}
    sides = zip((session.old, session.new), result.evidence.cell_edit, strict=True)
    cells = {digest_of(version.read(result.file) or b""): dataclasses.asdict(function) for version, function in sides}
    return {"notebook": {"only_for": result.target, "cells": cells}}
