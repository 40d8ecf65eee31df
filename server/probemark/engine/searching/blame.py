"""In a history, another edited method may be what changed. That method has a result of its own."""

from __future__ import annotations

import functools

from probemark.engine.searching.lab import SEARCH_LIMITS
from probemark.engine.searching.observation import Rules, mismatch
from probemark.engine.searching.search import Search
from probemark.inputs.recipes.recipe import Node, guesswork_of
from probemark.runtime.runners import Runners


class Blame:
    def __init__(self, search: Search, rules: Rules) -> None:
        self._search, self._rules = search, rules
        self._has_other_edits = functools.cache(search.lab.has_other_edits)

    def is_anothers(self, cases: list[Node], runners: Runners) -> list[bool]:
        """For each differing input: do its other calls already differ without the target's?"""
        controls = [(index, control) for index, case in enumerate(cases) for control in self._controls(case)]
        inputs = [self._search.lab.render(control).message() for _, control in controls]
        rows = runners.run(inputs, SEARCH_LIMITS) if inputs else []
        member = self._search.cases.target.member
        differing = {
            index
            for (index, control), (old, new) in zip(controls, rows, strict=False)
            # Observing an object calls its methods, and the target may be one of them.
            if (found := mismatch(old, new, guesswork_of(control), self._rules)) and f".{member}" not in found.accessor
        }
        return [index in differing for index in range(len(cases))]

    def _controls(self, case: Node) -> list[Node]:
        cases, (made, *steps) = self._search.cases, case.children
        others = [step for step in steps if not cases.is_target(step)] if cases.target.role != "class" else []
        ends = [end for end, step in enumerate(others, 1) if self._has_other_edits(step.value)]
        return [case.having([made, *others[:end]]) for end in ends]
