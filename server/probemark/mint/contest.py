"""Runs all candidates on the same inputs, and searches for those on which they part."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from random import Random

from probemark.engine.search import Search
from probemark.inputs.mutate import mutate
from probemark.inputs.recipe import OMIT, Node
from probemark.inputs.render import Input
from probemark.inputs.shrink import cost, magnitude, simpler
from probemark.mint.candidates import ENDLESS, Candidate, behavior
from probemark.mint.edges import at_an_edge, crossed
from probemark.mint.kinds import Trait, rarity, traits
from probemark.pool.process import Message

FEWEST_TURNS = 3  # Whatever the budget, so that a busy machine asks the same questions.
MOST_CROSSED = 400
VARIED = 120
MOST_COST = 90
PATIENT_UP_TO = 1000  # With larger numbers, a loop that is cut off is only slow.
SHRINK_BATCH = 48
MOST_SHRINKS = 30
NEVER_MEANT = ("OverflowError", "RecursionError")

Split = tuple[int, ...]  # For each candidate, the position of the first that does the same.


@dataclass(eq=False)
class Sample:
    case: Node
    input: Input
    behaviors: dict[Candidate, str | None] = field(default_factory=dict)
    replies: dict[Candidate, Message] = field(default_factory=dict)

    @functools.cached_property
    def cost(self) -> float:
        return cost(self.case)

    @functools.cached_property
    def rarity(self) -> int:
        return rarity(self.case)

    @functools.cached_property
    def traits(self) -> frozenset[Trait]:
        return traits(self.case)

    def note(self, candidate: Candidate, reply: Message) -> None:
        found = behavior(reply)
        is_slow = found == ENDLESS and magnitude(self.case) > PATIENT_UP_TO
        self.behaviors[candidate] = None if is_slow or reply.get("error") in NEVER_MEANT else found
        self.replies[candidate] = reply

    def is_askable(self, candidates: list[Candidate]) -> bool:
        found = {self.behaviors[candidate] for candidate in candidates}
        return None not in found and found != {ENDLESS}

    def split(self, candidates: list[Candidate]) -> Split:
        found = [self.behaviors[candidate] for candidate in candidates]
        return tuple(map(found.index, found))


class Contest:
    def __init__(self, members: set[str]) -> None:
        """`members` are those that a class stub declares: calls of any others are no part of the question."""
        self.candidates: list[Candidate] = []
        self._members = members
        self._samples: dict[tuple[str, str], Sample] = {}
        self._written: dict[Input, Sample] = {}
        self._rng = Random(0)

    @property
    def samples(self) -> list[Sample]:
        return list(self._samples.values())

    def admit(self, candidate: Candidate) -> str | None:
        """The reason, if it is turned away."""
        with contextlib.closing(Search(candidate.lab, candidate.target)) as search:
            trials = [trial for _ in range(2) for trial in search.step()]
        inputs = [trial.input for trial in trials if cost(trial.case) < MOST_COST]
        if flaw := candidate.flaw(list(zip(inputs, candidate.run(inputs), strict=True))):
            return flaw
        self.candidates.append(candidate)
        self._run(self.samples, [candidate])
        return None

    def drop_flawed(self, newcomers: list[Candidate]) -> dict[Candidate, str]:
        """A flaw on a rare path shows only after the search."""
        runs = {item: [(sample.input, sample.replies[item]) for sample in self.samples] for item in newcomers}
        flaws = {item: flaw for item in newcomers if (flaw := item.flaw(runs[item]))}
        self.candidates = [item for item in self.candidates if item not in flaws]
        return flaws

    def search(self, among: list[Candidate], seconds: float, report: Callable[[int], None]) -> None:
        """Each candidate's own search supplies the inputs that reach its branches, and all candidates get them."""
        deadline = time.monotonic() + seconds
        with contextlib.ExitStack() as stack:
            searches = [stack.enter_context(contextlib.closing(Search(item.lab, item.target))) for item in among]
            for turn in range(1, 1000):
                known = len(self._by_split(among))
                trials = [trial for search in searches for trial in search.step()]
                self.add(trial.case for trial in trials if behavior(trial.replies[0]) not in (None, ENDLESS))
                self.add(self._varied(searches, among, is_first=turn == 1))
                report(len(self._samples))
                if turn >= FEWEST_TURNS and (len(self._by_split(among)) == known or time.monotonic() > deadline):
                    return

    def add(self, cases: Iterable[Node]) -> list[Sample]:
        found, fresh = [], []
        for case in filter(self._is_wanted, cases):
            given = self.candidates[0].lab.render(case)
            if (key := (given.setup, given.call)) not in self._samples:
                self._samples[key] = Sample(case, given)
                fresh.append(self._samples[key])
            found.append(self._samples[key])
        self._run(fresh, self.candidates)
        return found

    def written(self, given: Input, known_traits: frozenset[Trait]) -> Sample:
        """For an input of the ledger, which has no recipe."""
        sample = self._written.setdefault(given, Sample(OMIT, given))
        sample.traits = known_traits
        self._run([sample], [item for item in self.candidates if item not in sample.replies])
        return sample

    def shrunk(self, sample: Sample, serves: Callable[[Sample], bool]) -> Sample:
        for _ in range(MOST_SHRINKS):
            cases = simpler(sample.case)
            batches = (self.add(cases[start : start + SHRINK_BATCH]) for start in range(0, len(cases), SHRINK_BATCH))
            fitting = (item for batch in batches for item in batch if item.rarity <= sample.rarity and serves(item))
            smaller = next((item for item in fitting if item.cost < sample.cost), None)
            if smaller is None:
                break
            sample = smaller
        return sample

    def _varied(self, searches: list[Search], among: list[Candidate], is_first: bool) -> list[Node]:
        """Each way of splitting is varied as often as any other, so the rare ones get their turn."""
        rng, groups = self._rng, list(self._by_split(among).values())
        if not groups:
            return []
        plainest = min((sample for group in groups for sample in group), key=lambda item: (not item.traits, item.cost))
        found = list(crossed(plainest.case, rng, MOST_CROSSED)) if is_first else []
        for _ in range(VARIED):
            case, other = (rng.choice(rng.choice(groups)).case for _ in range(2))
            found += [at_an_edge(case, rng), mutate(case, rng.choice(searches).cases, other)]
        return found

    def _by_split(self, among: list[Candidate]) -> dict[Split, list[Sample]]:
        found: dict[Split, list[Sample]] = {}
        for sample in self._samples.values():
            if sample.is_askable(among) and magnitude(sample.case) < 10**6:
                found.setdefault(sample.split(among), []).append(sample)
        return found

    def _is_wanted(self, case: Node) -> bool:
        made, *steps = case.children
        if self.candidates[0].target.role == "class":
            is_declared = not self._members or all(step.value.member in self._members for step in steps)
            return is_declared and made.kind == "call" and not case.value and cost(case) < MOST_COST
        is_one_call = len(steps) == 1 if made.kind == "omit" else bool(steps)
        return is_one_call and not case.value and cost(case) < MOST_COST

    def _run(self, samples: list[Sample], candidates: list[Candidate]) -> None:
        for candidate in candidates:
            for sample, reply in zip(samples, candidate.run([item.input for item in samples]), strict=True):
                sample.note(candidate, reply)
