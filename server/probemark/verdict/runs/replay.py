"""Runs a target's recorded calls before any input is generated, so that even a small budget tries them."""

import math
from collections import deque
from collections.abc import Set
from dataclasses import dataclass, field

from probemark import tuning
from probemark.analysis.graph import Symbol
from probemark.inputs.generation.simplify import cost
from probemark.inputs.recipes.recipe import Node
from probemark.protocol.observation import Observation
from probemark.protocol.running import Limits
from probemark.search.loading import SEARCH_LIMITS
from probemark.search.search import Goal, Search
from probemark.search.sides.trial import Trial
from probemark.session.budget import Budget, Meter
from probemark.verdict.runs.findings import Findings
from probemark.verdict.runs.obligations import unmet_sites
from probemark.verdict.runs.other_edits import has_edits_elsewhere
from probemark.verdict.runs.recorded import RecordedCalls

SCREEN_LIMITS = Limits(steps=300_000, seconds=0.4, total=5.0)
SCREEN_BATCH = 64


@dataclass(frozen=True)
class Replayed:
    settled: Set[str] = frozenset()  # Calls of outer callers that gave the same, or do not lead to the edit.
    has_differed: bool = False  # Another of them did not, if only in private state.


def replay(
    recorded: RecordedCalls, findings: Findings, budget: Budget, cleared: Set[Symbol], is_only_edit: bool
) -> Replayed:
    """Gives `findings` the target's own recorded calls, and then those of its outer callers that run the edit."""
    search, target = findings.search, findings.search.target

    def run(cases: list[Node]) -> None:
        if cases:
            search.explore(
                _Replay(findings, list(map(recorded.with_slots, cases))), budget.at_least(tuning.REPLAY_SECONDS)
            )

    entries = {case.children[-1].value for case in recorded.ways_in} - {target.signature}
    run_other_edits = bool(entries) and not is_only_edit and has_edits_elsewhere(target)
    if entries:
        search.enter_through(entries, run_other_edits)
    run(recorded.direct)
    if findings.differences:
        return Replayed()
    ways = _screen(search, list(recorded.ways_in), budget.at_least(tuning.SCREEN_SECONDS))
    first = [*ways.novel, *ways.differing] if run_other_edits else [*ways.differing, *ways.novel]
    run([*first, *recorded.copied, *ways.usual])
    for case in ways.slow[: tuning.MOST_SLOW_RECORDINGS]:
        is_needed = case not in ways.settled or any(unmet_sites(side, side.agreed, cleared) for side in search.coverage)
        if is_needed and not findings.differences:
            findings.consider_written([target.render(case)], search.cases.may_run_other_edits(case))
    return Replayed({recorded.ways_in[case] for case in ways.settled}, bool(ways.differing or ways.slow))


class _Replay(Goal):
    """Met at the first difference, or when these cases have had their turn."""

    def __init__(self, findings: Findings, cases: list[Node]) -> None:
        self._findings, self._queue, self._waiting = findings, deque(cases), set(cases)
        self._batches_since_empty = 0

    def next_case(self, search: Search) -> Node | None:
        return self._queue.popleft() if self._queue else None

    def consider(self, search: Search, trials: list[Trial]) -> None:
        self._findings.consider(trials)
        self._waiting.difference_update(trial.case for trial in trials)
        if not self._queue:
            self._batches_since_empty += 1

    def is_met(self, search: Search) -> bool:
        # The search prepares one batch ahead, and passes over a case that it has seen.
        return not self._waiting or self._batches_since_empty > 1 or bool(self._findings.differences)

    def patience(self, budget: Budget) -> float:
        return math.inf


@dataclass
class _Screened:
    """The lists hold the calls that run the edit, the plainest first."""

    differing: list[Node] = field(default_factory=list)  # If only in private state.
    novel: list[Node] = field(default_factory=list)  # Each reaches a site that no plainer one does.
    usual: list[Node] = field(default_factory=list)
    slow: list[Node] = field(default_factory=list)  # Too long for a search, and not known to be usual.
    settled: set[Node] = field(default_factory=set)  # They gave the same, or did not run the edit.


def _screen(search: Search, cases: list[Node], budget: Budget) -> _Screened:
    """Sorts calls by what they reach, without observing them in full: that can take far longer than making them."""
    found, rows, meter = _Screened(), list[tuple[Observation, ...]](), Meter(budget)
    with search.target.runners(is_thorough=False) as runners:
        while len(rows) < len(cases) and not meter.is_spent:
            batch = cases[len(rows) : len(rows) + SCREEN_BATCH]
            rows += runners.run([search.target.render(case).as_call(digest_only=True) for case in batch], SCREEN_LIMITS)
    unseen, unfinished = [side.focus() for side in search.coverage], []
    for case, (old, new) in sorted(zip(cases, rows, strict=False), key=lambda run: cost(run[0])):
        if not new.is_finished and new.ending != "invalid":
            if search.coverage[-1].has_entered(new.hits.call):
                unfinished.append(case)
            continue
        is_equal = (old.ending, old.behavior, old.digest) == (new.ending, new.behavior, new.digest)
        has_run_edit = search.has_run_edit((old, new))
        if is_equal or not has_run_edit:
            found.settled.add(case)
        if not has_run_edit:
            continue
        reached = [sites.intersection(seen.hits.call) for sites, seen in zip(unseen, (old, new), strict=True)]
        if max(old.steps, new.steps) >= SEARCH_LIMITS.steps:
            if not is_equal or any(reached):
                found.slow.append(case)
        elif not is_equal:
            found.differing.append(case)
        else:
            (found.novel if any(reached) else found.usual).append(case)
            unseen = [sites - newly for sites, newly in zip(unseen, reached, strict=True)]
    found.slow += unfinished
    return found
