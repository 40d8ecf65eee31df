"""The order of a comparison's inputs, and when it has tried enough."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence, Set
from typing import NamedTuple

from probemark.engine.searching.deadline import Deadline
from probemark.engine.searching.findings import Findings
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.recorded import Recorded
from probemark.engine.searching.search import IDLE_PER_SECOND, Search
from probemark.inputs.recipes.recipe import Signature
from probemark.inputs.recipes.render import Input

QUICK_SECONDS = 0.12
QUICK_SHRINK_SECONDS = 0.012
SHRINK_SECONDS = 0.6
# Once the whole edit has run, this many inputs for each second of budget may go by with nothing new.
CALM_PER_SECOND = 900
MORE_AFTER_A_DIFFERENCE = 250


class Hunt(NamedTuple):
    search: Search
    findings: Findings
    recorded: Recorded | None = None


def glance(lab: Lab, target: Signature) -> Hunt:
    with contextlib.closing(Search(lab, target)) as search:
        findings = Findings(search, QUICK_SHRINK_SECONDS, is_quick=True)
        deadline = time.monotonic() + QUICK_SECONDS
        while not findings.differences and not findings.doubt and time.monotonic() < deadline and search.idle < 300:
            findings.consider(search.step())
    return Hunt(search, findings)


def hunt(
    lab: Lab,
    target: Signature,
    budget: float,
    written: Sequence[Input] = (),
    is_known: bool = False,
    settled: Set[str] = frozenset(),
) -> Hunt:
    """`is_known`: a glance has found a difference already. `settled` names recordings that need not be run."""
    recorded = Recorded(lab, target, settled)
    with contextlib.closing(Search(lab, target)) as search:
        findings = Findings(search, SHRINK_SECONDS)
        findings.consider_written(written)
        recorded.replay(search, findings, budget)
        _search(search, findings, budget, is_known)
        findings.finish()
    return Hunt(search, findings, None if recorded.is_empty else recorded)


def _search(search: Search, findings: Findings, budget: float, is_known: bool) -> None:
    findings.consider(search.step())  # The first inputs wait for the project to be read, which is not search time.
    deadline, found_at = Deadline(budget), 0 if is_known else None
    complete, checked = False, -1
    while True:
        findings.consider(search.step())
        if found_at is None and findings.differences:
            found_at = search.tried
        size = sum(len(executed.verified) for executed in search.executed)
        if not complete and size != checked and search.idle > 50:
            complete, checked = findings.agreed > 0 and not search.gaps(), size
        if not complete:
            search.note_stall()
        enough = found_at is not None and (search.tried > found_at + MORE_AFTER_A_DIFFERENCE or search.idle > 1000)
        if enough or search.idle > budget * (CALM_PER_SECOND if complete else IDLE_PER_SECOND) or deadline.has_passed:
            return
