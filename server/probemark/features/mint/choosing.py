"""Picks the input to ask about next."""

import functools
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from probemark import tuning
from probemark.features.mint.candidates import Candidate
from probemark.features.mint.comparison import CandidateComparison
from probemark.features.mint.kinds import FAR_FETCHED, is_odd
from probemark.features.mint.question_score import QuestionScore
from probemark.features.mint.samples import ENDLESS, Sample


@dataclass
class Chooser:
    comparison: CandidateComparison
    alive: list[Candidate]
    answered: list[Sample]
    invalid: list[Sample]
    spent: set[Sample]  # Their disagreement did not show again in fresh processes.

    def behaviors(self) -> list[list[Candidate]]:
        """The living candidates, in groups that no open input tells apart. The largest comes first."""
        splits = {sample.split(self.alive) for sample in self.comparison.samples.values() if self._is_open(sample)}
        groups: dict[tuple[int, ...], list[Candidate]] = {}
        for position, candidate in enumerate(self.alive):
            groups.setdefault(tuple(split[position] for split in splits), []).append(candidate)
        return sorted(groups.values(), key=len, reverse=True)

    def splitting(self) -> Sample | None:
        """The input that leaves the fewest behaviors, whatever the answer, unless a plainer one is nearly as good."""
        rivals = [group[0] for group in self.behaviors()]

        def worth(sample: Sample) -> float:
            sizes = Counter(sample.split(rivals)).values()
            left = sum(size * size for size in sizes) / len(rivals)
            penalty = 100 if sample.rarity == FAR_FETCHED else 0
            return 0 if len(sizes) < 2 else 1 / (left + tuning.MINT_ODDITY_COST * sample.oddity + penalty)

        shortlist = self._cheapest(lambda sample: (sample.split(rivals), sample.rarity), 20) if rivals[1:] else []
        best = max(filter(worth, shortlist), key=lambda sample: worth(sample) / (1 + sample.cost / 100), default=None)
        return best and self._shrunk(best, worth)

    def confirming(self, at_any_rate: bool, only_new_kinds: bool = False) -> Sample | None:
        """The input on which the last behavior is most in doubt. A first question is asked `at_any_rate` too."""
        scores = QuestionScore(self.alive[0], self.comparison.candidates, self.answered)

        @functools.cache
        def worth(sample: Sample) -> float:
            if scores.is_pointless(sample) or (only_new_kinds and not scores.unasked_odd_kinds(sample)):
                return 0
            score = scores.of(sample)
            least = tuning.MINT_WORTH_A_NEW_KIND if scores.unasked_odd_kinds(sample) else tuning.MINT_WORTH_CONFIRMING
            is_wanted = score >= least or at_any_rate or not self.answered
            return max(score, 1 / (100 + sample.cost)) if is_wanted else 0

        best = max(filter(worth, self._cheapest(scores.kind_of, 4)), key=worth, default=None)
        return best and self._shrunk(best, worth)

    def _cheapest(self, kind: Callable[[Sample], Hashable], count: int) -> list[Sample]:
        """The shortest few open inputs of each kind."""
        kinds: dict[Hashable, list[Sample]] = {}
        for sample in sorted(filter(self._is_open, self.comparison.samples.values()), key=lambda sample: sample.cost):
            kinds.setdefault(kind(sample), []).append(sample)
        return [sample for samples in kinds.values() for sample in samples[:count]]

    def _shrunk(self, best: Sample, worth: Callable[[Sample], float]) -> Sample:
        least = worth(best) * tuning.MINT_SHRINK_KEEPS
        return self.comparison.shrunk(best, lambda other: self._is_open(other) and worth(other) >= least)

    def _is_open(self, sample: Sample) -> bool:
        """Whether the sample can be asked about, and is not like one that has been settled."""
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
            everyone = self.comparison.candidates
            if odd <= sample.traits and (odd or sample.split(everyone) == other.split(everyone)):
                return False
        return True
