"""Picks the input to ask about next."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from probemark.features.mint.candidates import ENDLESS, Candidate
from probemark.features.mint.contest import Contest, Sample
from probemark.features.mint.doubt import Doubt
from probemark.features.mint.kinds import FAR_FETCHED, is_odd

NEARLY = 0.95  # A smaller input may be worth this much less.
WORTH_CONFIRMING = 1.5


@dataclass
class Chooser:
    contest: Contest
    alive: list[Candidate]
    answered: list[Sample]
    invalid: list[Sample]
    spent: set[Sample]  # Their disagreement did not show again in fresh processes.

    def behaviors(self) -> list[list[Candidate]]:
        """The living candidates, in groups that no open input tells apart. The largest comes first."""
        splits = {sample.split(self.alive) for sample in self.contest.samples if self._is_open(sample)}
        groups: dict[tuple[int, ...], list[Candidate]] = {}
        for position, candidate in enumerate(self.alive):
            groups.setdefault(tuple(split[position] for split in splits), []).append(candidate)
        return sorted(groups.values(), key=len, reverse=True)

    def splitting(self) -> Sample | None:
        """The one that leaves the fewest behaviors, whatever the answer is, unless a plainer one is nearly as good."""
        rivals = [group[0] for group in self.behaviors()]

        def worth(sample: Sample) -> float:
            sizes = Counter(sample.split(rivals)).values()
            left = sum(size * size for size in sizes) / len(rivals)
            return 0 if len(sizes) < 2 else 1 / (left + 0.3 * sample.oddity + 100 * (sample.rarity == FAR_FETCHED))

        shortlist = self._cheapest(lambda sample: (sample.split(rivals), sample.rarity), 20) if rivals[1:] else []
        best = max(filter(worth, shortlist), key=lambda sample: worth(sample) / (1 + sample.cost / 100), default=None)
        return best and self._shrunk(best, worth)

    def confirming(self, at_any_rate: bool) -> Sample | None:
        """Without `at_any_rate`, there is none if little is left in doubt, unless nothing was asked at all."""
        doubt = Doubt(self.alive[0], self.contest.candidates, self.answered)

        @functools.cache
        def worth(sample: Sample) -> float:
            if doubt.is_idle(sample):
                return 0
            score = doubt.about(sample)
            is_wanted = score >= WORTH_CONFIRMING or at_any_rate or not self.answered
            return max(score, 1 / (100 + sample.cost)) if is_wanted else 0

        best = max(filter(worth, self._cheapest(doubt.kind_of, 4)), key=worth, default=None)
        return best and self._shrunk(best, worth)

    def _cheapest(self, kind: Callable[[Sample], Hashable], count: int) -> list[Sample]:
        """The shortest few open inputs of each kind."""
        kinds: dict[Hashable, list[Sample]] = {}
        for sample in sorted(filter(self._is_open, self.contest.samples), key=lambda sample: sample.cost):
            kinds.setdefault(kind(sample), []).append(sample)
        return [sample for samples in kinds.values() for sample in samples[:count]]

    def _shrunk(self, best: Sample, worth: Callable[[Sample], float]) -> Sample:
        least = worth(best) * NEARLY
        return self.contest.shrunk(best, lambda other: self._is_open(other) and worth(other) >= least)

    def _is_open(self, sample: Sample) -> bool:
        if not sample.is_askable(self.alive) or sample in self.spent:
            return False
        if any(all(ENDLESS in map(item.behaviors.get, self.alive) for item in (sample, other)) for other in self.spent):
            return False  # One that seemed endless was only slow.
        split = sample.split(self.alive)
        # An answer that left these candidates alive would not part them the second time either.
        if any(split) and any(split == other.split(self.alive) for other in self.answered):
            return False
        for other in self.invalid:
            odd = {trait for trait in other.traits if is_odd(trait[1])}
            everyone = self.contest.candidates
            if odd <= sample.traits and (odd or sample.split(everyone) == other.split(everyone)):
                return False
        return True
