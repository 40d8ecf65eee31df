"""What a function does now on many inputs, and which of those results an edit would alter."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field

from probemark import api, tuning
from probemark.analysis.edits import NEW
from probemark.features.repair.crash_search import CrashSearch, Fault
from probemark.features.repair.edits import SourceEdit
from probemark.features.repair.hints import is_allowed
from probemark.features.repair.variants import Variants, holding_witnesses
from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation


@dataclass(frozen=True)
class EditImpact:
    """The recorded inputs that speak against an edit, with what they do after it."""

    altered: dict[Input, Observation] = field(default_factory=dict)  # They worked, and now give something else.
    failing: dict[Input, Observation] = field(default_factory=dict)  # In a new way, or in the one that was to go.


class RecordedResults:
    def __init__(self, variants: Variants, crashes: CrashSearch) -> None:
        self._variants, self._crashes = variants, crashes
        self._known: dict[Input, api.Trial] = {}
        groups = [*crashes.paths.values(), *(kept[: tuning.RECORDED_PER_FAULT] for kept in crashes.faults.values())]
        in_turn = (trial for row in itertools.zip_longest(*groups) for trial in row if trial)
        self.add(list(itertools.islice(in_turn, tuning.MOST_RECORDED_RESULTS)))

    @property
    def worked(self) -> int:
        return sum(self._crashes.works(trial.case, trial.old) for trial in self._known.values())

    def add(self, trials: list[api.Trial]) -> None:
        """Records what the unedited function does with these inputs, where that repeats."""
        confirmations = api.confirm_all(self._variants.target, [trial.input for trial in trials])
        for trial, found in zip(trials, confirmations, strict=True):
            if found.repeats and found.observations[0].ran:
                self._known[trial.input] = api.Trial(trial.case, trial.input, found.observations)

    def impact(self, edit: SourceEdit, cured: Fault | None = None, is_whole: bool = True) -> EditImpact | None:
        """None if the edited code does not load. Unless it `is_whole`, it may stop at the first objection."""
        known, impact = list(self._known.values()), EditImpact()
        if cured:
            known.sort(key=lambda trial: self._crashes.fault_of(trial.case, trial.old) != cured)
        for part in [known] if is_whole else [known[: tuning.FIRST_RECORDED], known[tuning.FIRST_RECORDED :]]:
            runs = self._variants.run(edit, [trial.input for trial in part])
            if runs is None:
                return None
            for trial, after in zip(part, runs, strict=True):
                if self._alters(trial, after):
                    impact.altered[trial.input] = after
                if self._fails(trial, after, cured):
                    impact.failing[trial.input] = after
            if impact.altered or impact.failing:
                break
        return impact

    def is_as_baseline(self, runs: dict[Input, Observation]) -> bool:
        """Whether the baseline does the same with each of these inputs, be it to fail."""
        pairs = zip(self._variants.run_baseline([*runs]), runs.values(), strict=True)
        return all(not differs(old, new) if old.ran else old.ending == new.ending for old, new in pairs)

    def challenge(self, edit: SourceEdit, cured: Fault | None = None) -> bool:
        """Imports the edited file, searches for inputs that speak against it, and records them.

        Returns False if a witness that holds, of the function or of a user of it, would not.
        """
        session, symbol, edited = self._variants.session, self._variants.symbol, self._variants.edited(edit)
        witnessed = session.ledger.witnessed()
        users = [item for item in witnessed if symbol in session.graph.nearest([item], tuning.WITNESS_REACH)]
        if not holding_witnesses(session, users) <= holding_witnesses(edited, users):
            return False
        pair = session.with_versions({**session.side(NEW).versions, **edited.versions})
        budget = session.budget(symbol.file).times(0.5)
        goal = _FindObjections(
            lambda trial: self._alters(trial, trial.new) or self._fails(trial, trial.new, cured),
            tuning.FEWEST_CRASH_INPUTS + tuning.CHALLENGE_PATIENCE * budget.size,
        )
        api.explore(api.load_target(pair, symbol, is_deep=True), goal, budget.at_least(tuning.LEAST_CRASH_SECONDS))
        self.add(goal.found)
        return True

    def _alters(self, trial: api.Trial, after: Observation) -> bool:
        before = trial.old
        return before.ran and (before.is_blocked or self._crashes.works(trial.case, before)) and differs(before, after)

    def _fails(self, trial: api.Trial, after: Observation, cured: Fault | None) -> bool:
        crashes, case, before = self._crashes, trial.case, trial.old
        if not before.ran or before.is_blocked or crashes.works(case, after):
            return False
        # An input that was turned away before, and that no hint allows, is no input that a caller would pass.
        is_meant = (trial.guesswork <= Guesswork.GUESSED and not before.failure) or is_allowed(case)
        if crashes.works(case, before):
            return is_meant
        # It may get as far as another fault that the function has anyway.
        fault, now = crashes.fault_of(case, before), crashes.fault_of(case, after)
        others = {(item.error, item.gist) for item in (*crashes.faults, fault) if item and item != cured}
        is_known = now is not None and (now.error, now.gist) in others
        return not is_known and (is_meant or (cured is not None and fault == cured))


@dataclass
class _FindObjections(api.Goal):
    is_objection: Callable[[api.Trial], bool]
    most_idle: float
    found: list[api.Trial] = field(default_factory=list)

    def consider(self, search: api.Search, trials: list[api.Trial]) -> None:
        self.found += filter(self.is_objection, trials)

    def is_met(self, search: api.Search) -> bool:
        return len(self.found) >= tuning.MOST_OBJECTIONS

    def patience(self, budget: api.Budget) -> float:
        return self.most_idle


def differs(before: Observation, after: Observation) -> bool:
    """Whether the second run did not finish, or did something else than the first."""
    return not after.ran or api.MismatchFilter().mismatch(before, after) is not None
