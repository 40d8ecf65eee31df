"""A recorded caller's large result is only hashed at first: viewing it takes many times as long as the call."""

from __future__ import annotations

from probemark.engine.searching.lab import SEARCH_LIMITS
from probemark.engine.searching.trial import Trial
from probemark.inputs.generation.cases import Cases
from probemark.inputs.recipes.recipe import Node, Signature
from probemark.runtime.runners import Runners


class Lean:
    def __init__(self, cases: Cases) -> None:
        self._cases = cases
        self._pays: dict[Signature, bool] = {}

    def suits(self, case: Node) -> bool:
        last = case.children[-1]
        return last.kind == "call" and self._pays.get(last.value, False)

    def completed(self, runners: Runners, trials: list[Trial]) -> list[Trial]:
        """Those whose hashes differ are run again, and viewed."""
        lean = [trial for trial in trials if self.suits(trial.case)]
        again = [trial for trial in lean if len({reply.get("inside") for reply in trial.replies}) > 1]
        if len(again) * 2 > len(lean):
            self._pays |= {trial.case.children[-1].value: False for trial in again}
        for trial in trials:
            last = trial.case.children[-1]
            if trial.replies[0].get("large") and last.kind == "call" and last.value in self._cases.entries:
                self._pays.setdefault(last.value, True)
        rows = runners.run([trial.input.message() for trial in again], SEARCH_LIMITS) if again else []
        viewed = (Trial(trial.case, trial.input, row) for trial, row in zip(again, rows, strict=False))
        return [*(trial for trial in trials if trial not in again), *viewed]
