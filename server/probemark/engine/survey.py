"""Looks at one version of one target: its address, how much of it can be reached, and examples."""

from __future__ import annotations

import contextlib
import dataclasses

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.address import addresses
from probemark.engine.change import Change
from probemark.engine.excuses import why_not_imported, why_nothing_ran
from probemark.engine.result import Survey
from probemark.engine.searching.deadline import Deadline
from probemark.engine.searching.examples import examples_of
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.search import IDLE_PER_SECOND, Search
from probemark.engine.witnessing.evidence import evidence
from probemark.engine.wording import plural


def survey(change: Change, symbol: Symbol, budget: float | None = None) -> Survey:
    """Of the change's new version."""
    unit = change.edits.graphs[NEW].definition(symbol)
    blank = Survey(symbol.file, symbol.name, unit.node.lineno if unit else 1, "")
    if error := change.versions[NEW].syntax_error(symbol.file):
        return dataclasses.replace(blank, reason="syntax-error", message=error.explain(symbol.file))
    lab = Lab(change, {NEW: symbol}, deep=True)
    if failure := lab.sides[0].stage.failure:
        message = why_not_imported(failure, symbol.file, change.interpreter(symbol.file).executable)
        return dataclasses.replace(blank, reason="import-failed", message=message)
    target = lab.target()
    if target is None:
        return dataclasses.replace(blank, reason="unsupported", message=NOT_DEFINED)
    lab.prepare(target)
    with contextlib.closing(Search(lab, target)) as search:
        explore(search, budget or change.budget(symbol.file))
    examples, reached = examples_of(search)
    (address,) = addresses(lab, target)
    found = dataclasses.replace(
        blank,
        address=address,
        evidence=evidence(lab),
        inputs_tried=search.tried,
        coverage=search.executed[0].coverage(reached),
        examples=examples,
    )
    if not examples or (address is None and "returned" not in search.best):
        doubt = why_nothing_ran(search, "")
        return dataclasses.replace(found, reason=doubt.reason, message=doubt.message)
    if address is None:
        message = "no address: none of the fixed probes runs it to a repeatable end. It still gets verdicts."
        return dataclasses.replace(found, reason="no-inputs", message=message)
    return dataclasses.replace(found, message=f"tried {plural(search.tried, 'input')}")


def explore(search: Search, budget: float) -> None:
    search.step()  # The first inputs wait for the project to be read, which is not search time.
    deadline = Deadline(budget)
    places = {number for number, site in search.executed[0].own.items() if site.kind != "compare"}
    while True:
        search.step()
        search.note_stall()
        complete = "returned" in search.best and places <= search.best.keys()
        if (complete and search.tried > 100) or search.idle > IDLE_PER_SECOND * budget or deadline.has_passed:
            return


NOT_DEFINED = "it does not exist once its module is imported here, so it cannot be called. Add `# probemark: ignore`."
