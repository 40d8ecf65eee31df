"""Looks for an input on which a merge does not keep what its branches did."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.bench import failure_of, open_lab
from probemark.engine.change import Change
from probemark.engine.searching.deadline import Deadline
from probemark.engine.searching.lab import SEARCH_LIMITS, Lab
from probemark.engine.searching.observation import DOUBTS, Mismatch, Rules, mismatch, ran
from probemark.engine.searching.reproduce import Flaky, Reproducer, with_surroundings
from probemark.engine.searching.search import Search
from probemark.engine.witnessing.pins import pin
from probemark.engine.wording import clip, summary
from probemark.features.merge.branches import SIDES
from probemark.inputs.generation.simplify import cost, shrunk
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

Pair = tuple[str, str]

BASE_OURS, BASE_THEIRS, OURS_THEIRS = ("base", "ours"), ("base", "theirs"), ("ours", "theirs")
OURS_MERGED, THEIRS_MERGED = ("ours", "merged"), ("theirs", "merged")
# An input shows a conflict if all the pairs of one rule differ on it: a branch's change is lost, or the merge does
# what neither branch does.
RULES = ((OURS_MERGED, BASE_OURS), (THEIRS_MERGED, BASE_THEIRS), (OURS_MERGED, THEIRS_MERGED))
RULES_WITHOUT_MERGE = ((OURS_THEIRS, BASE_OURS, BASE_THEIRS),)
CALM_PER_SECOND = 900
SHRINK_SECONDS = 2.0


@dataclass(frozen=True)
class Conflict:
    input: Input
    results: dict[str, str]  # By side. One that lacks the target, or that git cannot make, is left out.

    @property
    def story(self) -> str:
        return f"{summary(self.input)}: " + ", ".join(f"{side} {clip(shown)}" for side, shown in self.results.items())

    def as_json(self) -> dict[str, Any]:
        return {"setup": self.input.setup, "call": self.input.call, **dict.fromkeys(SIDES), **self.results}


class ConflictSearch:
    def __init__(self, changes: Mapping[Pair, Change], symbol: Symbol, present: set[str], siblings: set[str]) -> None:
        """`present` are the sides that have the target. One that has it differs from one that has not.

        `siblings` are members of its class with results of their own: what shows only through them is theirs.
        """
        self._siblings, self._noise = siblings, Rules(set())
        self._rules = RULES if "merged" in present else RULES_WITHOUT_MERGE
        pairs = dict.fromkeys(pair for rule in self._rules for pair in rule if present.issuperset(pair))
        self._labs = {pair: open_lab(changes[pair], symbol, (OLD, NEW), deep=True) for pair in pairs}
        self._budget = changes[BASE_OURS].budget(symbol.file)
        self.calls = 0
        self.doubt = ""

    def find(self) -> Conflict | None:
        starts = [pair for pair in dict.fromkeys(rule[0] for rule in self._rules) if pair in self._labs]
        return next(filter(None, (self._hunt(self._labs[pair], self._budget / len(starts)) for pair in starts)), None)

    def _hunt(self, lab: Lab, budget: float) -> Conflict | None:
        target = lab.target()
        assert target is not None
        with contextlib.closing(Search(lab, target)) as search:
            trials, deadline = search.step(), Deadline(budget)
            while True:
                likely = (trial for trial in trials if trial.guesswork < Guesswork.STRAY)
                differing = [trial.case for trial in likely if self._differ(trial.replies, trial.guesswork)]
                for case in self._conflicting(lab, sorted(differing, key=cost))[:1]:
                    if found := self._reproduced(lab, self._shrunk(search, case)):
                        return found
                if search.idle > budget * CALM_PER_SECOND or deadline.has_passed:
                    self.calls += search.calls
                    return None
                search.note_stall()
                trials = search.step()

    def _conflicting(self, lab: Lab, cases: list[Node]) -> list[Node]:
        messages = [lab.render(case).message() for case in cases]
        differing: list[set[Pair]] = [set() for _ in cases]
        for pair, other in self._labs.items() if cases else ():
            with other.runners() as runners:
                for pairs, case, replies in zip(differing, cases, runners.run(messages, SEARCH_LIMITS), strict=False):
                    pairs.update([pair] * self._differ(replies, guesswork_of(case)))
        return [case for case, pairs in zip(cases, differing, strict=True) if self._is_conflict(pairs)]

    def _differ(self, replies: tuple[Message, ...], guesswork: Guesswork) -> bool:
        while found := mismatch(replies[OLD], replies[NEW], guesswork, self._noise):
            if found.member.rpartition(".")[2].removesuffix("()") not in self._siblings:
                break
            self._noise.masked.add(found.member)
        return _counts(found)

    def _is_conflict(self, differing: set[Pair]) -> bool:
        return any(
            rule[0] in differing and all(pair in differing or pair not in self._labs for pair in rule)
            for rule in self._rules
        )

    def _shrunk(self, search: Search, case: Node) -> Node:
        deadline = Deadline(SHRINK_SECONDS)
        return shrunk(
            case,
            lambda other: other if search.cases.is_about_target(other) else None,
            lambda batch: next(iter(self._conflicting(search.lab, batch)), None),
            lambda: not deadline.has_passed,
        )

    def _reproduced(self, lab: Lab, case: Node) -> Conflict | None:
        """Alone, in fresh processes. Arguments get a name only if the conflict is in what happens to them."""
        for given in dict.fromkeys(lab.render(case, bind) for bind in (False, True)):
            try:
                runs = {
                    pair: Reproducer(other, self._noise).alone(given, guesswork_of(case))
                    for pair, other in self._labs.items()
                }
            except Flaky:
                self.doubt = f"{summary(given)} gives different results from one run to the next, on the same version"
                return None
            if self._is_conflict({pair for pair, run in runs.items() if _counts(run.found)}):
                replies = {
                    side: reply
                    for pair, run in runs.items()
                    for side, reply in zip(pair, (run.old, run.new), strict=True)
                }
                results = {side: _shown(replies[side]) for side in SIDES if side in replies}
                return Conflict(with_surroundings(given, replies.get("ours") or replies["theirs"]), results)
        return None


def _counts(found: Mismatch | None) -> bool:
    return found is not None and found.aspect not in (*DOUBTS, "termination")


def _shown(reply: Message) -> str:
    return pin(reply).shown if ran(reply) else failure_of(reply) or str(reply["shown"])
