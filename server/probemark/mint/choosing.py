"""Picks the input to ask about next."""

from __future__ import annotations

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from probemark.mint.candidates import ENDLESS, Candidate
from probemark.mint.contest import Contest, Sample
from probemark.mint.kinds import FAR_FETCHED, ODD, Trait, gap, is_odd, is_untidy, result_traits
from probemark.pool.process import Message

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
        splits = list(
            filter(any, {sample.split(self.alive) for sample in self.contest.samples if self._is_open(sample)})
        )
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
        """Where the survivor is most likely to be wrong, though it fits every answer.

        That is where other candidates contradict it in a way that no answer has settled, or where it takes a new path
        or gives a new kind of result. Without `at_any_rate`, there is none if little is new.
        """
        everyone, survivor = self.contest.candidates, self.alive[0]
        asked = [sample.split(everyone) for sample in self.answered]
        pairs = itertools.combinations(range(len(everyone)), 2)
        together = [(a, b) for a, b in pairs if all(split[a] == split[b] for split in asked)]
        conduct = functools.cache(lambda sample: frozenset(_conduct(sample, survivor)))
        covered = set[Trait]().union(*(sample.traits | conduct(sample) for sample in self.answered))
        exits = [_exit(sample, survivor) for sample in self.answered]
        calls, oddities = [sample.traits for sample in self.answered], list(map(_odd, self.answered))

        @functools.cache
        def worth(sample: Sample) -> float:
            if sample.rarity == FAR_FETCHED or (sample.traits in calls and _exit(sample, survivor) in exits):
                return 0
            split, known = sample.split(everyone), [sample.behaviors[item] is not None for item in everyone]
            dissent = sum(sample.behaviors[item] not in (None, sample.behaviors[survivor]) for item in everyone)
            new = Counter(owner for owner, _ in conduct(sample) - covered)
            score = 2.0 * any(split[a] != split[b] and known[a] and known[b] for a, b in together)
            novelty = bool(dissent) + (split not in asked) * (bool(dissent) + dissent / len(everyone))
            novelty += 3 * new["dissent"] / len(everyone) + bool(new["path"]) + 0.6 * min(new["result"], 3)
            novelty += 0.25 * min(sum(not is_untidy(trait) for _, trait in sample.traits - covered), 4)
            # Empty, zero and negative are what a description most often leaves open, and one may hide another.
            score += (len(odd := _odd(sample)) == 1 and odd not in oddities) * (0.8 + 0.7 * bool(dissent))
            total = score + novelty * (0.5 if _exit(sample, survivor) in exits else 1) - 0.3 * sample.oddity
            total -= sample.cost / 15
            return max(total, 1 / (100 + sample.cost)) if total >= WORTH_CONFIRMING or at_any_rate or not asked else 0

        shortlist = self._cheapest(lambda sample: (sample.split(everyone), conduct(sample) - covered, sample.rarity), 4)
        best = max(filter(worth, shortlist), key=worth, default=None)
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


def _conduct(sample: Sample, survivor: Candidate) -> set[Trait]:
    """The path that the survivor takes, the kind of result that it gives, and how each other candidate's differs."""
    reply, own = sample.replies[survivor], sample.behaviors[survivor]
    value = _value(reply)
    found = {("result", trait) for trait in (reply.get("error", ""), *result_traits(value))}
    found.update(("path", str(hit)) for hit in reply.get("hits", ()))
    for other, theirs in sample.replies.items():
        if sample.behaviors[other] not in (None, own):
            how = (reply.get("error"), theirs.get("error"), gap(value, _value(theirs)))
            found.add(("dissent", f"{other.number} {how}"))
    return found


def _odd(sample: Sample) -> set[Trait]:
    return {trait for trait in sample.traits if trait[1] in ODD}


def _exit(sample: Sample, survivor: Candidate) -> Any:
    return sample.behaviors[survivor], sorted(sample.replies[survivor].get("hits", ()))


def _value(reply: Message) -> Any:
    return reply.get("seen", {}).get("value")
