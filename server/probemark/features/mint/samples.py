"""One input, and what each candidate does with it."""

import functools
from dataclasses import dataclass, field

from probemark import tuning
from probemark.features.mint import kinds
from probemark.features.mint.candidates import Candidate, are_alike, is_pinnable
from probemark.inputs.generation.simplify import cost
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation

NEVER_MEANT = ("OverflowError", "RecursionError")
ENDLESS = -1

Split = tuple[int, ...]  # For each candidate, the position of the first that does the same.


@dataclass(eq=False)
class Sample:
    case: Node
    input: Input
    runs: dict[Candidate, Observation] = field(default_factory=dict)
    results: list[Observation] = field(default_factory=list)  # One run for each behavior.
    # An index in `results`, or `ENDLESS`, or None for a run that nobody could be asked about.
    behaviors: dict[Candidate, int | None] = field(default_factory=dict)

    @functools.cached_property
    def cost(self) -> float:
        return cost(self.case)

    @functools.cached_property
    def rarity(self) -> int:
        return kinds.FAR_FETCHED if any(map(is_long, self.results)) else kinds.rarity(self.case)

    @functools.cached_property
    def oddity(self) -> float:
        return kinds.oddity(self.traits) + tuning.MINT_RARITY_COST * self.rarity

    @functools.cached_property
    def size(self) -> float:
        return kinds.size(self.case)

    @functools.cached_property
    def traits(self) -> frozenset[kinds.Trait]:
        return kinds.traits(self.case)

    def note(self, candidate: Candidate, seen: Observation) -> None:
        self.runs[candidate], self.behaviors[candidate] = seen, self._behavior(seen)

    def is_askable(self, candidates: list[Candidate]) -> bool:
        found = {self.behaviors[candidate] for candidate in candidates}
        return None not in found and found != {ENDLESS}

    def split(self, candidates: list[Candidate]) -> Split:
        found = [self.behaviors[candidate] for candidate in candidates]
        return tuple(map(found.index, found))

    def _behavior(self, seen: Observation) -> int | None:
        if seen.ending == "steps":
            return ENDLESS if self.size <= tuning.MINT_LARGE_NUMBER else None
        is_ill_typed = seen.is_type_mismatch and guesswork_of(self.case) > Guesswork.STATED
        if not is_pinnable(seen) or is_ill_typed or (seen.failure and seen.failure.error in NEVER_MEANT):
            return None
        for index, known in enumerate(self.results):
            if are_alike(known, seen):
                return index
        self.results.append(seen)
        return len(self.results) - 1


def is_long(seen: Observation) -> bool:
    """Whether a result is too long for a person to judge."""
    return len(str(seen.behavior.in_version_1())) > tuning.MINT_LONGEST_RESULT
