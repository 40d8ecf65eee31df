"""Hashes a recorded caller's large result before viewing it: a view takes many times as long as the call."""

from probemark.inputs.generation.cases import Cases
from probemark.inputs.recipes.recipe import Node, Signature
from probemark.runtime.runners import Runners
from probemark.search.loading import SEARCH_LIMITS
from probemark.search.sides.trial import Trial, as_trials


class DigestFirst:
    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        self._pays: dict[Signature, bool] = {}

    def suits(self, case: Node) -> bool:
        """Whether this case's result should only be hashed at first."""
        last = case.children[-1]
        return last.kind == "call" and self._pays.get(last.value, False)

    def with_views(self, runners: Runners, trials: list[Trial]) -> list[Trial]:
        """The trials, with those whose hashes differ run again and viewed. It also learns where hashing pays."""
        hashed = [trial for trial in trials if self.suits(trial.case)]
        again = [trial for trial in hashed if trial.old.digest != trial.new.digest]
        if len(again) * 2 > len(hashed):
            self._pays |= {trial.case.children[-1].value: False for trial in again}
        for trial in trials:
            last = trial.case.children[-1]
            if trial.old.is_large and last.kind == "call" and last.value in self._cases.recorded_callers:
                self._pays.setdefault(last.value, True)
        rows = runners.run([trial.input.as_call() for trial in again], SEARCH_LIMITS)
        viewed = as_trials(((trial.case, trial.input) for trial in again), rows)
        return [*(trial for trial in trials if trial not in again), *viewed]
