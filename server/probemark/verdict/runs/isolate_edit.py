"""Compares one edit apart from the others: the new version beside itself with only that edit taken back.

A recorded call often runs many edits, and a recorded object may fit only the new classes. Here neither matters.
"""

import contextlib
from collections.abc import Iterator, Set
from dataclasses import dataclass, field

from probemark.analysis.edits import OLD
from probemark.analysis.graph import Symbol
from probemark.analysis.reverting import reverted
from probemark.inputs.recipes.written import as_input
from probemark.search.kept_inputs import KeptInputs
from probemark.search.obstacles import NotRunnable
from probemark.search.tally import Tally
from probemark.search.target import LoadedTarget, load_target
from probemark.session.budget import Budget
from probemark.verdict.decision.evidence import Difference
from probemark.verdict.differences.reproduce import Flaky, Reproducer
from probemark.verdict.runs.comparing import PriorKnowledge, full_search
from probemark.verdict.runs.findings import Findings
from probemark.verdict.runs.replay import Replayed


@dataclass(frozen=True)
class IsolatedEdit:
    """Either differences that the real versions show too, or agreements, or nothing."""

    differences: tuple[Difference, ...] = ()
    agreements: int = 0
    tally: Tally = field(default_factory=Tally)
    hits: tuple[Set[int], ...] = (frozenset(), frozenset())  # That agreed, by the numbers of the real versions.
    kept: KeptInputs = field(default_factory=KeptInputs)


def compare_isolated(findings: Findings, replayed: Replayed, budget: Budget, cleared: Set[Symbol]) -> IsolatedEdit:
    """Searches again, from the call that the `findings` of the whole edit suspect."""
    whole, session = findings.search.target, findings.search.target.session
    used = [list(filter(side.is_edited, side.used_from(side.own_symbols()))) for side in whole.sides]
    baseline = reverted(session.edits, used[OLD])
    if baseline is None:
        return IsolatedEdit()
    try:
        pair = session.with_versions({"isolated": baseline, session.names[-1]: session.new})
        target = load_target(pair, whole.symbol, is_deep=True)
    except NotRunnable:
        return IsolatedEdit()
    suspects = [findings.suspect] if findings.suspect else []
    prior = PriorKnowledge(suspects, cleared, settled_recordings=replayed.settled, is_only_edit=True)
    isolated, _ = full_search(target, budget, prior)
    if isolated.differences:
        return IsolatedEdit(tuple(_shown_by_real_versions(whole, isolated.differences)))
    if not isolated.agreements or isolated.doubt:
        return IsolatedEdit()
    sides = zip(findings.search.coverage, isolated.search.coverage, used, strict=True)
    hits = tuple(ours.translated(theirs, theirs.agreed, symbols) for ours, theirs, symbols in sides)
    return IsolatedEdit((), isolated.agreements, isolated.search.tally(), hits, isolated.kept)


def _shown_by_real_versions(whole: LoadedTarget, differences: tuple[Difference, ...]) -> Iterator[Difference]:
    """The differences that the real baseline has too. Old code may also fail merely because of its new surroundings."""
    reproducer = Reproducer(load_target(whole.session, whole.symbol))  # The first one's processes may be gone by now.
    for isolated in differences:
        with contextlib.suppress(Flaky):
            run = reproducer.rerun(as_input(isolated.input.setup, isolated.input.call), is_patient=True)
            is_misfit = isolated.old.behavior.exception and isolated.old.outcome != run.old.outcome
            if (
                run.found
                and run.found.aspect != "termination"
                and not is_misfit
                and (found := reproducer.difference(run))
            ):
                yield found
