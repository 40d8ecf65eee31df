"""Judges one edit apart from the others: the new version beside itself with only that edit taken back.

A recorded call often runs many edits, and a recorded object may fit only the new classes. Here neither matters.
"""

from __future__ import annotations

import contextlib
import dataclasses

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.graph import Symbol
from probemark.analysis.reverting import reverted
from probemark.engine.change import Change
from probemark.engine.result import Difference
from probemark.engine.searching.findings import Doubt, Findings
from probemark.engine.searching.hunt import Hunt, hunt
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.observation import DOUBTS, Rules
from probemark.engine.searching.reproduce import Flaky, Reproducer
from probemark.engine.searching.search import Search
from probemark.engine.wording import clip, summary
from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.written import as_input
from probemark.runtime.import_job import APART, ImportJob
from probemark.runtime.loaded_module import Placed
from probemark.source.version import Version


class _Apart(Change):
    def __init__(self, change: Change, baseline: Version) -> None:
        vars(self).update(vars(change))
        self._whole = change
        self.versions = (baseline, change.versions[NEW])
        self.edits = Edits(self._graph(baseline), change.edits.graphs[NEW])

    def load(self, side: int, file: str, early: tuple[Placed, ...] = (), volatile: str | None = None) -> ImportJob:
        load = self._whole.load(NEW, file, early)
        return load if side == NEW else dataclasses.replace(load, side=APART, version=self.versions[OLD], commit=None)


def settle_apart(done: Hunt, budget: float) -> None:
    """Adds to the hunt's findings, if it left something open that other edits may be the cause of."""
    search, findings, recorded = done
    if findings.differences or findings.doubt or recorded is None:
        return
    is_open = findings.suspect or recorded.has_differed or not findings.agreed or search.gaps()
    if is_open and search.lab.has_edits_elsewhere:
        _compare_apart(search, findings, budget, recorded.settled)
    if findings.suspect and not findings.differences and _rests_on_callers(search):
        cause = "runs this edit and differs, but it runs other edits too. Check them one at a time."
        findings.doubt = Doubt("unsupported", f"{clip(summary(findings.suspect))} {cause}")


def _rests_on_callers(search: Search) -> bool:
    return any(executed.gaps(executed.verified_alone) for executed in search.executed)


def _compare_apart(search: Search, findings: Findings, budget: float, settled: set[str]) -> None:
    whole = search.lab
    used = [
        [item for item in whole.used_by_target(side) if whole.edits.is_edited(side.index, item)] for side in whole.sides
    ]
    baseline = reverted(whole.edits, used[OLD])
    lab = baseline and _open(_Apart(whole.change, baseline), whole.sides[NEW].symbol, deep=True)
    target = lab and lab.target()
    if not lab or not target:
        return
    lab.by_position = whole.by_position
    lab.prepare(target)
    lab.has_edits_elsewhere = False
    other_search, other, _ = hunt(lab, target, budget, [*filter(None, [findings.suspect])], settled=settled)
    if other.differences:
        findings.adopt(_confirmed(whole, other.differences))
    elif other.agreed and not other.doubt:
        findings.suspect, findings.agreed = None, findings.agreed + other.agreed
        search.calls, search.outcomes = search.calls + other_search.calls, search.outcomes + other_search.outcomes
        for ours, theirs, symbols in zip(search.executed, other_search.executed, used, strict=True):
            ours.adopt(theirs, theirs.verified, symbols)


def _confirmed(whole: Lab, differences: tuple[Difference, ...]) -> list[Difference]:
    """Only what the real versions show counts. Old code may also fail merely because of its new surroundings."""
    lab = _open(whole.change, whole.sides[NEW].symbol, deep=False)  # The first one's processes may be gone by now.
    target = lab and lab.target()
    if not lab or not target:
        return []
    lab.prepare(target)
    reproducer, found = Reproducer(lab, Rules(set())), list[Difference]()
    for apart in differences:
        with contextlib.suppress(Flaky):
            run = reproducer.alone(as_input(apart.setup, apart.call), Guesswork.STATED, patient=True)
            is_misfit = apart.old.startswith("raises ") and apart.old != run.old.get("shown")
            if run.found and run.found.aspect not in (*DOUBTS, "termination") and not is_misfit:
                found += filter(None, [reproducer.tell(run, Guesswork.STATED)])
    return found


def _open(change: Change, symbol: Symbol, deep: bool) -> Lab | None:
    lab = Lab(change, {OLD: symbol, NEW: symbol}, deep)
    return None if any(side.stage.failure for side in lab.sides) else lab
