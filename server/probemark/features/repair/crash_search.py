"""The goal of finding every way in which one function ends, and of sorting its inputs by that."""

import ast
import re
from collections.abc import Callable, Hashable
from typing import NamedTuple, Self

from probemark import api, tuning
from probemark.features.repair.hints import forbids_none
from probemark.inputs.recipes.recipe import Node, guesswork_of
from probemark.protocol.observation import Observation

RETURNS_NONE = "returns None"
TYPE_ERRORS = ("TypeError", "AttributeError", "NameError", "UnboundLocalError")

CaseFilter = Callable[[Node], bool]


class Fault(NamedTuple):
    """One way of failing. `error` is an exception's name, or `RETURNS_NONE`."""

    error: str
    gist: str
    path: str
    line: int
    offset: int | None  # None for a `raise`.


class CrashSearch(api.Goal):
    search: api.Search  # Once it has run.

    def __init__(self, target: api.LoadedTarget, budget: api.Budget) -> None:
        self.target, self.side, self.budget = target, target.sides[0], budget
        self.faults: dict[Fault, list[api.Trial]] = {}  # The plainest first.
        self.paths: dict[Hashable, list[api.Trial]] = {}  # The inputs without a fault, by the code that they ran.
        self._forbids_none = forbids_none(target)

    def run(self) -> Self:
        with api.Search(self.target) as self.search:
            self.search.explore(self, self.budget.at_least(tuning.LEAST_CRASH_SECONDS))
        return self

    def consider(self, search: api.Search, trials: list[api.Trial]) -> None:
        for trial in trials:
            if trial.new.ran:
                self.keep(trial)

    def patience(self, budget: api.Budget) -> float:
        return tuning.FEWEST_CRASH_INPUTS + tuning.CRASH_PATIENCE * self.budget.size

    def has_unreached_code(self, search: api.Search) -> bool:
        return bool(self.unreached_lines())

    def keep(self, trial: api.Trial) -> bool:
        """Files a trial under its fault or its path. Returns whether it is the first there."""
        if fault := self.fault_of(trial.case, trial.new):
            kept, half = self.faults.setdefault(fault, []), tuning.KEPT_PER_FAULT // 2
            kept.append(trial)
            kept.sort(key=lambda item: (item.guesswork, len(item.input.setup + item.input.call)))
            del kept[half : len(kept) - half]  # The plainest and the oddest stay.
        else:
            kept = self.paths.setdefault((frozenset(trial.new.hits.call), frozenset(trial.new.hits.orderings)), [])
            if len(kept) < tuning.KEPT_PER_WORKING_PATH:
                kept.append(trial)
        return len(kept) == 1

    def unreached_lines(self) -> tuple[int, ...]:
        (coverage,) = self.search.coverage
        return coverage.line_coverage(coverage.started).unreached_lines

    def fault_of(self, case: Node, seen: Observation) -> Fault | None:
        if not seen.ran or seen.is_blocked:
            return None
        if failure := seen.failure:
            return Fault(failure.error, gist_of(failure.error, failure.text), *failure.origin, failure.offset)
        if not self._is_forbidden_none(case, seen):
            return None
        own = self.search.coverage[0].own
        lines = [own[hit].node.lineno for hit in seen.hits.call if hit in own and isinstance(own[hit].node, ast.Return)]
        return Fault(RETURNS_NONE, "", self.side.version.path_of(self.side.symbol.file), max(lines, default=0), 0)

    def works(self, case: Node, seen: Observation) -> bool:
        """Whether a run gave a result. An exception that is raised on purpose is one too."""
        return seen.counts_as_evidence and not self._is_forbidden_none(case, seen)

    def is_direct(self, case: Node) -> bool:
        """Whether the case's last step is a call of the target itself."""
        last, cases = case.children[-1], self.search.cases
        is_made = len(case.children) == 1 and cases.target.role == "constructor"
        return last.kind == "call" and (cases.is_target(last) or (is_made and last.value.role == "constructor"))

    def shrunk(self, fault: Fault, case: Node, is_allowed: CaseFilter) -> Node:
        """The plainest allowed case with this fault that is no more far-fetched than the given one."""

        def admit(other: Node) -> Node | None:
            found = self.admit(other)
            return found if found and is_allowed(found) and guesswork_of(found) <= guesswork_of(case) else None

        def has_fault(trial: api.Trial) -> bool:
            return self.fault_of(trial.case, trial.new) == fault

        budget = api.Budget(calls=tuning.CRASH_SHRINK_CALLS)
        with self.target.runners(is_thorough=False) as runners:
            case = api.shrink(self.target, case, has_fault, budget, api.run_in(runners), admit)
            return api.with_telling_values(self.target, case, has_fault, api.run_in(runners))

    def _is_forbidden_none(self, case: Node, seen: Observation) -> bool:
        is_none = self._forbids_none and seen.behavior.value == "None" and self.is_direct(case)
        return is_none and case.children[-1].value.role not in ("setter", "deleter")


def gist_of(error: str, text: str) -> str:
    """An error's message without what depends on the values. The names of types and variables stay."""
    if error in TYPE_ERRORS:
        return re.sub(r"\d+", "", re.split(r"\.? Did you", text)[0])
    return "" if error == "KeyError" else re.split(r"['\"\d:(\[]", text)[0].rstrip("- ")
