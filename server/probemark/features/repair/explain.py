"""Finds the smallest input that fails just as a traceback did, or says what is wrong with a function."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.bench import NotRunnable, open_lab
from probemark.engine.change import Change
from probemark.engine.excuses import GIVE_AN_EXAMPLE, why_nothing_ran
from probemark.engine.searching.lab import Lab
from probemark.features.repair.causes import Cause, cause_of
from probemark.features.repair.hunt import Fault, Hunt, gist_of
from probemark.features.repair.trace import own_nodes, statement_at
from probemark.features.repair.tracebacks import Crash
from probemark.inputs.recipes.recipe import Guesswork
from probemark.phrases import plural

MOST_CAUSES = 3
MOST_CALLERS = 2


@dataclass(frozen=True)
class Explanation:
    symbol: Symbol
    causes: list[Cause]  # The most telling first.
    message: str

    def as_json(self) -> dict[str, Any]:
        causes = [cause.as_json() for cause in self.causes]
        return {"file": self.symbol.file, "target": self.symbol.name, "causes": causes, "message": self.message}


class Sought:
    """A crash, as a search recognises it."""

    def __init__(self, change: Change, symbol: Symbol, line: int | None, error: str, text: str | None = None) -> None:
        """Without a line, it may be anywhere in the function."""
        graph = change.edits.graphs[NEW]
        self._path, self._error, self._units = graph.version.path_of(symbol.file), error, graph.units(symbol)
        self._symbol, self._gist = symbol, None if text is None else gist_of(error, text)
        spans = [(unit.first_line, unit.node.end_lineno) for unit in self._units]
        if line is not None:  # Versions of Python blame different lines of one statement.
            nodes = own_nodes(statement_at(self._units[0].outline.tree, line))
            spans = [(line, line), *((node.lineno, node.end_lineno) for node in nodes)]
        self._lines = {number for first, last in spans for number in range(first, last + 1)}

    def search(self, lab: Lab, budget: float) -> Hunt:
        sites = ((unit, *item) for unit in self._units for item in enumerate(unit.sites))
        places = (
            lab.sides[0].number(self._symbol.file, unit, index)
            for unit, index, site in sites
            if site.kind == "statement" and site.node.lineno in self._lines
        )
        hunt, aim = Hunt(lab), {place for place in places if place is not None}
        hunt.run(budget, aim, lambda: any(self._rank(hunt, fault)[:2] == (False, False) for fault in self.faults(hunt)))
        return hunt

    def faults(self, hunt: Hunt) -> list[Fault]:
        """The best match first. Unlikely inputs count only when there are no others."""
        found = [
            fault
            for fault, trials in hunt.faults.items()
            if fault.error == self._error
            and any(path == self._path and line in self._lines for path, line in trials[0].replies[0]["at"])
        ]
        found.sort(key=lambda fault: self._rank(hunt, fault))
        best = self._rank(hunt, found[0])[:2] if found else ()
        alike = [fault for fault in found if self._rank(hunt, fault)[:2] == best]
        return alike[:1] if best[1:] == (True,) else alike

    def has_other_message(self, fault: Fault) -> bool:
        return self._gist not in (None, fault.gist)

    def _rank(self, hunt: Hunt, fault: Fault) -> tuple[Any, ...]:
        trial = hunt.faults[fault][0]
        size = len(trial.input.setup + trial.input.call)
        is_none = "NoneType" in fault.gist
        return (
            self.has_other_message(fault),
            trial.guesswork > Guesswork.GUESSED,
            not is_none and trial.guesswork,
            not is_none,
            size,
        )


def explain(change: Change, crash: Crash) -> Explanation:
    """The function that failed is searched, and then the callers that the traceback names, for the way there."""
    symbol, line = crash.places[-1]
    sought, budget = Sought(change, symbol, line, crash.error, crash.text), change.budget(symbol.file)
    hunt = sought.search(open_lab(change, symbol, deep=True), budget)
    found = _causes(hunt, sought, MOST_CAUSES)
    callers = [caller for caller, _ in crash.places[:-1] if caller != symbol and change.is_judged(caller.file)]
    for caller in list(dict.fromkeys(reversed(callers)))[:MOST_CALLERS]:
        with contextlib.suppress(NotRunnable):
            found += _causes(sought.search(open_lab(change, caller, deep=True), budget / 2), sought, 1)
    found.sort(key=lambda item: item[:2])
    if not found:
        return Explanation(symbol, [], _why_not(hunt, crash))
    causes = list({cause.input: cause for is_other, _, cause in found if is_other == found[0][0]}.values())
    doubt = " That is the same exception on the same line, but with another message." * found[0][0]
    return Explanation(symbol, causes, f"{causes[0].story}: {causes[0].because}.{doubt}")


def _causes(hunt: Hunt, sought: Sought, most: int) -> list[tuple[bool, bool, Cause]]:
    """Each with whether its message is another, and whether its input is an unlikely one."""
    return [
        (sought.has_other_message(fault), hunt.faults[fault][0].guesswork > Guesswork.GUESSED, cause)
        for fault in sought.faults(hunt)[:most]
        if (cause := cause_of(hunt, fault))
    ]


def _why_not(hunt: Hunt, crash: Crash) -> str:
    symbol, line = crash.places[-1]
    nothing = f"No input was found that raises {crash.error} at {symbol.file}:{line}"
    if not hunt.calls:
        return f"{nothing}; {symbol.name} was {why_nothing_ran(hunt, '').message}"
    if line in hunt.unreached_lines():
        advice = f"{GIVE_AN_EXAMPLE}, with one that does."
        return f"{nothing}: none of {plural(hunt.tried, 'input')} reached that line. {advice}"
    path = hunt.lab.sides[0].graph.version.path_of(symbol.file)
    others = sorted({fault.error for fault in hunt.faults if (fault.path, fault.line) == (path, line)} - {crash.error})
    return f"{nothing}, in {plural(hunt.tried, 'input')}." + (
        f" That line can raise {', '.join(others)}." if others else " Try a longer --budget."
    )
