"""Picks the input to ask about next."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from probemark.mint.candidates import Candidate
from probemark.mint.contest import Contest, Sample
from probemark.mint.kinds import FAR_FETCHED, ODD, Trait, text_traits

MOST_NEW_TRAITS = 4
WORTH_ASKING = 3.0


@dataclass
class Chooser:
    contest: Contest
    alive: list[Candidate]
    answered: list[Sample]
    invalid: list[Sample]
    spent: set[Sample]  # Their disagreement did not show again in fresh processes.

    def behaviors(self) -> list[list[Candidate]]:
        """The living candidates, in groups that no open input tells apart. The largest comes first."""
        splits = list(
            filter(any, {sample.split(self.alive) for sample in self.contest.samples if self._is_open(sample)})
        )
        groups: dict[tuple[int, ...], list[Candidate]] = {}
        for position, candidate in enumerate(self.alive):
            groups.setdefault(tuple(split[position] for split in splits), []).append(candidate)
        return sorted(groups.values(), key=len, reverse=True)

    def splitting(self) -> Sample | None:
        """The one that leaves the fewest behaviors, whatever the answer is."""
        rivals = [group[0] for group in self.behaviors()]
        if len(rivals) < 2:
            return None

        def worth(sample: Sample) -> float:
            sizes = Counter(sample.split(rivals)).values()
            left = sum(size * size for size in sizes) / len(rivals)
            return 0 if len(sizes) < 2 else 1 / (left + 0.4 * sample.rarity + 100 * (sample.rarity == FAR_FETCHED))

        return self._best(worth, lambda sample: worth(sample) / (1 + sample.cost / 100))

    def confirming(self) -> Sample | None:
        """One of a kind that was not asked about, above all if it parts candidates that no answer has parted."""
        everyone, survivor = self.contest.candidates, self.alive[0]
        asked = [sample.split(everyone) for sample in self.answered]
        pairs = itertools.combinations(range(len(everyone)), 2)
        together = [(a, b) for a, b in pairs if all(split[a] == split[b] for split in asked)]
        covered = set[Trait]().union(*(_traits_for(sample, survivor) for sample in self.answered))

        def worth(sample: Sample) -> float:
            if sample.rarity == FAR_FETCHED:
                return 0
            split, new = sample.split(everyone), _traits_for(sample, survivor) - covered
            known = [sample.behaviors[item] is not None for item in everyone]
            is_fresh = any(split[a] != split[b] and known[a] and known[b] for a, b in together)
            is_contested = len(set(itertools.compress(split, known))) > 1
            novelty = min(len(new), MOST_NEW_TRAITS) / MOST_NEW_TRAITS
            score = 3 * is_fresh + is_contested * (1 + (split not in asked)) + 2 * novelty - sample.rarity
            return score if score >= WORTH_ASKING or not asked else 0

        return self._best(worth, lambda sample: worth(sample) - sample.cost / 20)

    def _best(self, worth: Callable[[Sample], float], rank: Callable[[Sample], float]) -> Sample | None:
        useful = (sample for sample in self.contest.samples if self._is_open(sample) and worth(sample) > 0)
        best = max(useful, key=rank, default=None)
        return best and self.contest.shrunk(best, lambda other: self._is_open(other) and worth(other) >= worth(best))

    def _is_open(self, sample: Sample) -> bool:
        if not sample.is_askable(self.alive) or sample in self.spent:
            return False
        split = sample.split(self.alive)
        # An answer that left these candidates alive would not part them the second time either.
        if any(split) and any(split == other.split(self.alive) for other in self.answered):
            return False
        for other in self.invalid:
            odd = {trait for trait in other.traits if trait[1] in ODD}
            everyone = self.contest.candidates
            if odd <= sample.traits and (odd or sample.split(everyone) == other.split(everyone)):
                return False
        return True


def _traits_for(sample: Sample, survivor: Candidate) -> set[Trait]:
    """With the path that the survivor takes and the kind of result that it gives."""
    reply = sample.replies[survivor]
    value = reply.get("seen", {}).get("value")
    shape = text_traits(value[1:-1]) if isinstance(value, str) and value[:1] in "'\"" else {reply.get("error", "")}
    return {
        *sample.traits,
        *(("result", trait) for trait in shape),
        *(("at", str(hit)) for hit in reply.get("hits", ())),
    }
