"""Searches two versions for differences: briefly for a first answer, or until the whole edit has run."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from probemark import tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.search.search import Goal, Search
from probemark.search.sides.trial import Trial
from probemark.search.target import LoadedTarget
from probemark.session.budget import Budget
from probemark.verdict.runs.findings import Findings, Tell
from probemark.verdict.runs.obligations import unmet_sites
from probemark.verdict.runs.recorded import RecordedCalls
from probemark.verdict.runs.replay import Replayed, replay


@dataclass(frozen=True)
class PriorKnowledge:
    """What is known before a full search starts."""

    inputs: Sequence[Input] = ()  # To be run first, as they are written.
    cleared: Set[Symbol] = frozenset()  # Helpers whose edits need not run again.
    has_difference: bool = False  # A first answer has found one.
    settled_recordings: Set[str] = frozenset()
    is_only_edit: bool = False  # The versions differ in nothing that the target does not use.


def quick_search(
    target: LoadedTarget, is_first_answer: bool, telling: Sequence[Input], is_patient: bool, tell: Tell | None
) -> Findings:
    """Searches for about as long as a person will wait after a save. A first answer also shrinks in that time.

    With `is_patient`, it goes on longer if its inputs are so slow that only a few fit into that time.
    """
    with Search(target) as search:
        if is_patient:
            search.allow_worlds()
        findings = Findings(search, is_first_answer, tell)
        findings.consider_remembered(telling)
        if not findings.differences:
            search.explore(_FirstFinding(findings), Budget(tuning.FIRST_ANSWER_SECONDS))
        if is_patient and search.has_slow_inputs and not (findings.differences or findings.doubt):
            search.explore(_FirstFinding(findings), Budget(tuning.SLOW_FIRST_ANSWER_SECONDS))
    return findings


def full_search(
    target: LoadedTarget, budget: Budget, prior: PriorKnowledge, tell: Tell | None = None
) -> tuple[Findings, Replayed | None]:
    """Runs the written inputs, then the recorded calls if there are any, and then generated inputs."""
    recorded = RecordedCalls(target, prior.settled_recordings)  # First, since they also tell what each parameter takes.
    with Search(target) as search:
        search.vary_surroundings()
        search.try_recorded_requests()
        findings = Findings(search, tell=tell)
        findings.consider_written(prior.inputs)
        replayed = None if recorded.is_empty else replay(recorded, findings, budget, prior.cleared, prior.is_only_edit)
        goal = _CoverEdit(findings, prior)
        search.explore(goal, budget)
        for _ in range(
            tuning.WORLD_BUDGETS if search.uses_worlds else tuning.TABLE_BUDGETS if search.uses_tables else 1
        ):
            if goal.deserves_more(search, budget):
                search.explore(goal, budget)
        findings.finish(budget)
    return findings, replayed


def search_on(findings: Findings, budget: Budget) -> None:
    """Goes on with a search that has covered the edit, as patiently as if it had not, and with less likely inputs."""
    with findings.search as search:
        search.idle = 0
        search.explore(_AnyFinding(findings), budget)
        findings.finish(budget)


class _AnyFinding(Goal):
    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def consider(self, search: Search, trials: list[Trial]) -> None:
        self._findings.consider(trials)

    def is_met(self, search: Search) -> bool:
        return bool(self._findings.differences or self._findings.doubt)

    def has_unreached_code(self, search: Search) -> bool:
        return True

    def seeks_difference(self, search: Search) -> bool:
        return True


class _FirstFinding(_AnyFinding):
    def has_unreached_code(self, search: Search) -> bool:
        return False

    def patience(self, budget: Budget) -> float:
        return tuning.FIRST_ANSWER_PATIENCE

    def largest_batch(self, search: Search) -> int:
        # A difference is seen only at the end of its batch, and each batch follows from what the last one showed.
        return tuning.SLOW_FIRST_ANSWER_BATCH if search.has_slow_inputs else tuning.LARGEST_BATCH


class _CoverEdit(Goal):
    """Goes on a little after a difference, for others. Without one, it is less patient once the whole edit has run."""

    def __init__(self, findings: Findings, prior: PriorKnowledge) -> None:
        self._findings, self._cleared = findings, prior.cleared
        self._found_at = 0 if prior.has_difference else None
        self._is_covered = False
        self._agreed_when_checked = -1

    def consider(self, search: Search, trials: list[Trial]) -> None:
        self._findings.consider(trials)
        if self._found_at is None and self._findings.differences:
            self._found_at = search.effort
        if search.idle > tuning.COVERAGE_CHECK_AFTER:  # Walking the edit is slow, so it waits until the search is calm.
            self._check_coverage(search)

    def deserves_more(self, search: Search, budget: Budget) -> bool:
        """Whether the budget ran out while inputs still got to new places, and part of the edit has not run."""
        self._check_coverage(search)
        if search.uses_worlds:  # Its inputs are so slow that one budget seldom sees the end of the promising ones.
            is_edited = search.target.sides[NEW].is_edited(search.target.symbol)
            is_thin = self._findings.agreements < tuning.FEWEST_WORLD_AGREEMENTS
            if not is_edited and _reaches_edits_only_in_functions(search.target):
                return False  # Each of those has had these budgets itself, through the same routes.
            is_open = not self._is_covered or (is_edited and (search.has_pressing_scenarios or is_thin))
            return is_open and self._found_at is None and search.idle <= self.patience(budget)
        if (
            search.uses_tables
            and self._findings.agreements
            and search.target.sides[NEW].is_edited(search.target.symbol)
        ):
            is_thin = self._findings.agreements < tuning.FEWEST_TABLE_AGREEMENTS
            is_open = search.has_waiting_tables or is_thin or not self._is_covered
            return is_open and self._found_at is None and search.idle <= self.patience(budget)
        is_paying = self._findings.agreements > 0 and search.idle < self.patience(budget) * tuning.STILL_PAYING_SHARE
        return is_paying and self._found_at is None and not self._is_covered

    def _check_coverage(self, search: Search) -> None:
        agreed = sum(len(side.agreed) for side in search.coverage)
        if not self._is_covered and agreed != self._agreed_when_checked:
            unmet = (unmet_sites(side, side.agreed, self._cleared) for side in search.coverage)
            self._is_covered, self._agreed_when_checked = self._findings.agreements > 0 and not any(unmet), agreed

    def is_met(self, search: Search) -> bool:
        if self._found_at is None:
            return False
        since = search.effort - self._found_at
        if search.uses_worlds and search.has_entries and not self._findings.has_request:
            return since > tuning.MORE_FOR_A_REQUEST  # That tells an application's author more than a call does.
        if self._findings.differences and self._findings.may_hide_own_edit and not search.uses_worlds:
            return False
        return since > tuning.MORE_AFTER_A_DIFFERENCE or search.idle > tuning.PATIENCE_AFTER_A_DIFFERENCE

    def patience(self, budget: Budget) -> float:
        return budget.size * (tuning.PATIENCE_ONCE_COVERED if self._is_covered else tuning.PATIENCE)

    def has_unreached_code(self, search: Search) -> bool:
        return not self._is_covered

    def seeks_difference(self, search: Search) -> bool:
        return self._found_at is None


def _reaches_edits_only_in_functions(target: LoadedTarget) -> bool:
    """Whether all the edits in a target's reach are in functions. Others, such as a constant's, show only in users."""
    side = target.sides[NEW]
    kinds = {side.graph.kind(symbol) for symbol in side.near if side.is_edited(symbol)}
    return kinds - {"import"} == {"function"}
