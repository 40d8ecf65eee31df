"""Makes the input of a mismatch as plain as it can be."""

from __future__ import annotations

import time

from probemark.engine.searching.blame import Blame
from probemark.engine.searching.lab import SEARCH_LIMITS
from probemark.engine.searching.observation import Mismatch, Rules, mismatch
from probemark.engine.searching.search import Search
from probemark.inputs.generation.simplify import shrunk
from probemark.inputs.recipes.recipe import Node, guesswork_of
from probemark.runtime.process import Message
from probemark.runtime.runners import Runners


class Shrinker:
    def __init__(self, search: Search, rules: Rules, blame: Blame, seconds: float) -> None:
        self._search, self._rules, self._blame, self._seconds = search, rules, blame, seconds

    def shrink(self, case: Node, found: Mismatch, runners: Runners) -> Node:
        deadline, tried = time.monotonic() + self._seconds, set[tuple[str, str, int]]()
        messages: dict[Node, Message] = {}

        def admit(other: Node) -> Node | None:
            given = self._search.lab.render(other)
            if (key := (given.setup, given.call, given.seed)) in tried or not self._search.cases.is_about_target(other):
                return None
            tried.add(key)
            messages[other] = given.message()
            return other

        def first_to_differ(batch: list[Node]) -> Node | None:
            rows = runners.run([messages[other] for other in batch], SEARCH_LIMITS)
            for other, (old, new) in zip(batch, rows, strict=False):
                again = mismatch(old, new, guesswork_of(other), self._rules)
                if again and _is_same_finding(again, found) and not self._blame.is_anothers([other], runners)[0]:
                    return other
            return None

        return shrunk(case, admit, first_to_differ, lambda: time.monotonic() < deadline)


def _is_same_finding(one: Mismatch, other: Mismatch) -> bool:
    return one.kind == other.kind or (one.aspect == other.aspect and one.aspect in ("value", "state"))
