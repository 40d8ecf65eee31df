"""Where the last candidate is most likely to be wrong, though it fits every answer."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Hashable
from typing import Any

from probemark.features.mint.candidates import Candidate
from probemark.features.mint.contest import Sample
from probemark.features.mint.kinds import FAR_FETCHED, ODD, RAGGED, Trait, bare, gap, is_untidy, result_traits
from probemark.runtime.process import Message


class Doubt:
    """The weights are judgement, checked with `tests/benchmarks/minting.py`."""

    def __init__(self, survivor: Candidate, everyone: list[Candidate], answered: list[Sample]) -> None:
        self._survivor, self._everyone = survivor, everyone
        self._conducts: dict[Sample, frozenset[Trait]] = {}
        self._splits = [sample.split(everyone) for sample in answered]
        pairs = itertools.combinations(range(len(everyone)), 2)
        self._never_parted = [(a, b) for a, b in pairs if all(split[a] == split[b] for split in self._splits)]
        self._covered = set[Trait]().union(*(sample.traits | self._conduct(sample) for sample in answered))
        self._exits = list(map(self._exit, answered))
        self._traits = [sample.traits for sample in answered]
        self._oddities = list(map(_odd_traits, answered))

    def kind_of(self, sample: Sample) -> Hashable:
        return sample.split(self._everyone), self._conduct(sample) - self._covered, sample.rarity

    def is_idle(self, sample: Sample) -> bool:
        """Nobody would pass it, or it repeats an answered question in all but its values."""
        return sample.rarity == FAR_FETCHED or (sample.traits in self._traits and self._exit(sample) in self._exits)

    def about(self, sample: Sample) -> float:
        """Higher where a question is of more use, and easier to answer."""
        split, count = sample.split(self._everyone), len(self._everyone)
        behaviors = [sample.behaviors[item] for item in self._everyone]
        dissent = sum(found not in (None, sample.behaviors[self._survivor]) for found in behaviors)
        new = self._conduct(sample) - self._covered
        counts = Counter(owner for owner, _ in new)
        novelty = bool(dissent) + (split not in self._splits) * (bool(dissent) + dissent / count)
        novelty += 3 * counts["dissent"] / count + bool(counts["path"]) + 0.6 * min(counts["result"], 3)
        novelty += 0.25 * min(sum(not is_untidy(trait) for _, trait in sample.traits - self._covered), 4)
        score = novelty * (0.5 if self._exit(sample) in self._exits else 1)
        # Candidates that agreed on every question so far part here, so the description leaves something else open.
        score += 2 * any(split[a] != split[b] and behaviors[a] and behaviors[b] for a, b in self._never_parted)
        # Empty, zero and negative are most often left open, and one of them may hide another.
        score += (len(odd := _odd_traits(sample)) == 1 and odd not in self._oddities) * (0.8 + 0.7 * bool(dissent))
        # A result that is ragged where the input was not, such as one with a dangling space, is a likely oversight.
        made = {trait for owner, trait in new if owner == "result"} - {bare(trait) for _, trait in sample.traits}
        score += 1.5 * bool(made & RAGGED)
        return score - 0.3 * sample.oddity - sample.cost / 15

    def _conduct(self, sample: Sample) -> frozenset[Trait]:
        """The path that the survivor takes, the kind of result that it gives, and how each other one differs."""
        if sample not in self._conducts:
            reply, own = sample.replies[self._survivor], sample.behaviors[self._survivor]
            found = {("result", trait) for trait in (reply.get("error", ""), *result_traits(_value(reply)))}
            found.update(("path", str(hit)) for hit in reply.get("hits", ()))
            for other, theirs in sample.replies.items():
                if sample.behaviors[other] not in (None, own):
                    how = (reply.get("error"), theirs.get("error"), gap(_value(reply), _value(theirs)))
                    found.add(("dissent", f"{other.number} {how}"))
            self._conducts[sample] = frozenset(found)
        return self._conducts[sample]

    def _exit(self, sample: Sample) -> Any:
        return sample.behaviors[self._survivor], sorted(sample.replies[self._survivor].get("hits", ()))


def _odd_traits(sample: Sample) -> set[Trait]:
    return {trait for trait in sample.traits if trait[1] in ODD - {"foreign"}}


def _value(reply: Message) -> Any:
    return reply.get("seen", {}).get("value")
