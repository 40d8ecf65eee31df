"""Runs all candidates on the same inputs, and searches for those on which they part."""

from __future__ import annotations

import contextlib
import functools
import itertools
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from random import Random

from probemark.engine.searching.observation import STALLED, is_accident, ran
from probemark.engine.searching.search import Search
from probemark.engine.searching.trial import Trial
from probemark.features.mint.candidates import ENDLESS, Candidate, behavior
from probemark.features.mint.edges import at_an_edge, crossed, with_long_history
from probemark.features.mint.kinds import FAR_FETCHED, Trait, defies_hints, oddity, rarity, size, traits
from probemark.inputs.generation.mutate import mutate
from probemark.inputs.generation.simplify import cost, simpler
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

FEWEST_TURNS = 2  # Whatever the budget, so that a busy machine misses little that an idle one finds.
MOST_CROSSED = 400
VARIED = 80
MOST_COST = 70
LONGEST_RESULT = 1000
PATIENT_UP_TO = 1000  # With larger numbers, a loop that is cut off is only slow.
SHRINK_BATCH = 32
MOST_SIMPLER = 96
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
        return FAR_FETCHED if any(map(_is_long, self.behaviors.values())) else rarity(self.case)

    @functools.cached_property
    def oddity(self) -> float:
        return oddity(self.traits) + 1.5 * self.rarity

    @functools.cached_property
    def size(self) -> float:
        return size(self.case)

    @functools.cached_property
    def traits(self) -> frozenset[Trait]:
        return traits(self.case)

    def note(self, candidate: Candidate, reply: Message) -> None:
        found = behavior(reply)
        is_slow = found == ENDLESS and self.size > PATIENT_UP_TO
        is_ill_typed = is_accident(reply) and guesswork_of(self.case) > Guesswork.STATED
        self.behaviors[candidate] = None if is_slow or is_ill_typed or reply.get("error") in NEVER_MEANT else found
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
        self._too_large = math.inf
        self._searches: dict[Candidate, Search] = {}
        self._waiting: list[Trial] = []  # What newcomers' searches have found so far.
        self._rng = Random(0)

    @property
    def samples(self) -> list[Sample]:
        return list(self._samples.values())

    def admit(self, candidate: Candidate) -> str | None:
        """The reason, if it is turned away at once, since it would only hold up the others."""
        with contextlib.closing(_Search(candidate, self._is_small)) as search:
            trials = self._step(search)
            if trials and all(trial.replies[0]["outcome"] in (*STALLED, "steps") for trial in trials):
                return "It finishes on no input."
            self._waiting += trials + self._step(search)
        self.candidates.append(candidate)
        self._searches[candidate] = search
        self._run(self.samples, [candidate])
        return None

    def drop_flawed(self, newcomers: list[Candidate]) -> dict[Candidate, str]:
        """After the search, since a flaw may lie on a rare path, and so may the only inputs that are accepted."""
        runs = {item: [(sample.input, sample.replies[item]) for sample in self.samples] for item in newcomers}
        flaws = {item: flaw for item in newcomers if (flaw := item.flaw(runs[item]))}
        self.candidates = [item for item in self.candidates if item not in flaws]
        return flaws

    def search(self, among: list[Candidate], seconds: float, report: Callable[[int], None]) -> None:
        """Each candidate's own search supplies the inputs that reach its branches, and all candidates get them."""
        deadline, has_newcomers = time.monotonic() + seconds, bool(self._waiting)
        with contextlib.ExitStack() as stack:
            searches = [stack.enter_context(contextlib.closing(self._searches[item])) for item in among]
            for turn in range(1, 1000):
                known = len(self._by_split(among))
                trials, self._waiting = self._waiting or [trial for item in searches for trial in self._step(item)], []
                self.add(trial.case for trial in trials if ran(trial.replies[0]))
                self.add(self._varied(searches, among, crosses=has_newcomers and turn == 1))
                report(len(self._samples))
                if turn >= FEWEST_TURNS and (len(self._by_split(among)) == known or time.monotonic() > deadline):
                    return

    def add(self, cases: Iterable[Node]) -> list[Sample]:
        found, fresh = [], []
        for case in cases:
            given = self.candidates[0].lab.render(case)
            if (key := (given.setup, given.call)) not in self._samples:
                if not self._is_wanted(case):
                    continue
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
            cases = simpler(sample.case)[:MOST_SIMPLER]
            batches = (self.add(cases[start : start + SHRINK_BATCH]) for start in range(0, len(cases), SHRINK_BATCH))
            fitting = (item for batch in batches for item in batch if item.rarity <= sample.rarity and serves(item))
            smaller = next((item for item in fitting if item.cost < sample.cost), None)
            if smaller is None:
                break
            sample = smaller
        return sample

    def _step(self, search: Search) -> list[Trial]:
        trials = search.step()
        for trial in trials:
            self._note_effort(size(trial.case), trial.replies[0])
        return trials

    def _note_effort(self, largest: float, reply: Message) -> None:
        """Once a large number has cost a candidate dearly, no candidate gets its like."""
        if largest > PATIENT_UP_TO and (reply["outcome"] in (*STALLED, "steps") or _is_long(behavior(reply))):
            self._too_large = min(self._too_large, max(largest**0.7, PATIENT_UP_TO))

    def _is_small(self, case: Node) -> bool:
        return cost(case) < MOST_COST and size(case) < self._too_large and guesswork_of(case) < Guesswork.STRAY

    def _varied(self, searches: list[Search], among: list[Candidate], crosses: bool) -> list[Node]:
        """Each way of splitting is varied as often as any other, so the rare ones get their turn."""
        rng, groups = self._rng, list(self._by_split(among).values())
        if not groups:
            return []
        plainest = min((sample for group in groups for sample in group), key=lambda item: item.cost)
        found = list(crossed(plainest.case, rng, MOST_CROSSED)) if crosses else []
        for _ in range(VARIED):
            case, other = (rng.choice(rng.choice(groups)).case for _ in range(2))
            found += [at_an_edge(case, rng), mutate(case, rng.choice(searches).cases, other)]
        everything = (sample.case for group in groups for sample in group)
        sequences = [case for case in everything if case.children[0].kind != "omit" and case.children[1:]]
        if sequences:
            found += (with_long_history(rng.choices(sequences, k=12), rng) for _ in range(3 * VARIED))
        return found

    def _by_split(self, among: list[Candidate]) -> dict[Split, list[Sample]]:
        found: dict[Split, list[Sample]] = {}
        for sample in self._samples.values():
            if any(sample.behaviors[item] not in (None, ENDLESS) for item in among) and sample.size < 10**6:
                accepts = all(sample.replies[item]["outcome"] == "returned" for item in among)
                found.setdefault((*sample.split(among), accepts), []).append(sample)
        return found

    def _is_wanted(self, case: Node) -> bool:
        made, *steps = case.children
        if case.value or not self._is_small(case) or defies_hints(case):
            return False
        if self.candidates[0].target.role == "class":
            is_declared = not self._members or all(step.value.member in self._members for step in steps)
            return is_declared and made.kind == "call"
        return len(steps) == 1 if made.kind == "omit" else bool(steps)

    def _run(self, samples: list[Sample], candidates: list[Candidate]) -> None:
        """Large numbers go last, since they can use up a fork's time."""
        ordered = sorted(samples, key=lambda sample: sample.size)
        for candidate in candidates:
            replies = candidate.run([item.input for item in ordered if item.size < self._too_large])
            for sample, reply in itertools.zip_longest(ordered, replies):
                sample.note(candidate, reply or {"outcome": "time"})
                if reply:
                    self._note_effort(sample.size, reply)


class _Search(Search):
    """Spends nothing on inputs that nobody could be asked about."""

    def __init__(self, candidate: Candidate, is_small: Callable[[Node], bool]) -> None:
        super().__init__(candidate.lab, candidate.target)
        self._is_small = is_small

    def _is_allowed(self, case: Node) -> bool:
        return super()._is_allowed(case) and self._is_small(case)


def _is_long(found: str | None) -> bool:
    return len(found or "") > LONGEST_RESULT
