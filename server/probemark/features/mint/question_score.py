"""Where the last candidate is most likely to be wrong, though it fits every answer."""

import itertools
from collections import Counter
from collections.abc import Hashable

from probemark import tuning
from probemark.features.mint.candidates import Candidate, are_alike
from probemark.features.mint.kinds import (
    FAR_FETCHED,
    ODD,
    OFTEN_OPEN,
    RAGGED,
    Trait,
    bare,
    gap,
    is_untidy,
    result_traits,
)
from probemark.features.mint.samples import Sample


class QuestionScore:
    """Scores inputs as questions that confirm the survivor."""

    def __init__(self, survivor: Candidate, everyone: list[Candidate], answered: list[Sample]) -> None:
        self._survivor, self._everyone, self._answered = survivor, everyone, answered
        self._known_run_traits: dict[Sample, frozenset[Trait]] = {}
        self._splits = [sample.split(everyone) for sample in answered]
        pairs = itertools.combinations(range(len(everyone)), 2)
        self._never_parted = [(a, b) for a, b in pairs if all(split[a] == split[b] for split in self._splits)]
        self._covered = set[Trait]().union(*(sample.traits | self._run_traits(sample) for sample in answered))
        self._asked_kinds = set[Trait]().union(*map(self._kinds_shown, answered))

    def kind_of(self, sample: Sample) -> Hashable:
        """Equal for samples that would teach much the same."""
        new = self._run_traits(sample) - self._covered
        return sample.split(self._everyone), new, frozenset(self.unasked_kinds(sample)), sample.rarity

    def unasked_kinds(self, sample: Sample) -> set[Trait]:
        """The kinds of input that it would settle, and on which the survivor has never been asked."""
        return self._kinds_shown(sample) - self._asked_kinds

    def unasked_odd_kinds(self, sample: Sample) -> set[Trait]:
        """Those of them for which a user may want an error: empty, zero, negative and the like."""
        return self.unasked_kinds(sample) & _odd_traits(sample)

    def is_pointless(self, sample: Sample) -> bool:
        """Whether nobody would pass it, or it repeats an answered question in all but its values."""
        is_repeat = any(sample.traits == other.traits for other in self._answered) and self._ends_as_answered(sample)
        return is_repeat or sample.rarity == FAR_FETCHED

    def of(self, sample: Sample) -> float:
        """Higher where a question is of more use, and easier to answer."""
        weights, split, count = tuning.MINT_SCORE_WEIGHTS, sample.split(self._everyone), len(self._everyone)
        behaviors = [sample.behaviors[item] for item in self._everyone]
        dissent = sum(found not in (None, sample.behaviors[self._survivor]) for found in behaviors)
        new = self._run_traits(sample) - self._covered
        counts = Counter(owner for owner, _ in new)
        new_input_traits = sum(not is_untidy(trait) for _, trait in sample.traits - self._covered)
        score = weights["dissent trait"] * counts["dissent"] / count + min(counts["path"], 1)
        score += weights["boundary"] * min(counts["boundary"], 1)
        score += weights["result trait"] * min(counts["result"], 3) + weights["input trait"] * min(new_input_traits, 4)
        if dissent:
            score += 1 if split in self._splits else 2 + dissent / count
        if self._ends_as_answered(sample):
            score /= 2
        # Candidates that agreed on every question so far part here, so the description leaves something else open.
        if any(split[a] != split[b] and None not in (behaviors[a], behaviors[b]) for a, b in self._never_parted):
            score += weights["newly parted"]
        # Empty, zero and negative are most often left open, and one of them may hide another.
        if len(odd := _odd_traits(sample)) == 1 and odd not in map(_odd_traits, self._answered):
            score += weights["odd, with dissent" if dissent else "odd"]
        score += weights["unasked kind"] * min(len(self.unasked_kinds(sample)), 2)
        # A result that is ragged where the input was not, such as one with a dangling space, is a likely oversight.
        made = {trait for owner, trait in new if owner == "result"} - {bare(trait) for _, trait in sample.traits}
        if made & RAGGED:
            score += weights["ragged"]
        return score - tuning.MINT_ODDITY_COST * sample.oddity - weights["cost"] * sample.cost

    def _kinds_shown(self, sample: Sample) -> set[Trait]:
        """An input that is refused says nothing about its other traits, since any one of them may be the cause."""
        kinds, odd = {trait for trait in sample.traits if trait[1] in OFTEN_OPEN}, _odd_traits(sample)
        if sample.runs[self._survivor].behavior.exception:
            return odd if len(odd) == 1 else set()
        return kinds

    def _run_traits(self, sample: Sample) -> frozenset[Trait]:
        """The path that the survivor takes, the kind of result that it gives, and how each other one differs."""
        if sample not in self._known_run_traits:
            seen = sample.runs[self._survivor]
            ours = seen.behavior
            found = {("result", trait) for trait in (ours.exception or "", *result_traits(ours.value))}
            found.update(("path", str(hit)) for hit in seen.hits.call)
            found.update(("boundary", str(way)) for way in seen.hits.orderings)
            for other, run in sample.runs.items():
                if sample.behaviors[other] not in (None, sample.behaviors[self._survivor]):
                    how = (ours.exception, run.behavior.exception, gap(ours.value, run.behavior.value))
                    found.add(("dissent", f"{other.number} {how}"))
            self._known_run_traits[sample] = frozenset(found)
        return self._known_run_traits[sample]

    def _ends_as_answered(self, sample: Sample) -> bool:
        """Whether the survivor takes the same path to the same result as for an answered question."""
        seen, earlier = sample.runs[self._survivor], (other.runs[self._survivor] for other in self._answered)
        return any(set(seen.hits.call) == set(other.hits.call) and are_alike(seen, other) for other in earlier)


def _odd_traits(sample: Sample) -> set[Trait]:
    return {trait for trait in sample.traits if trait[1] in ODD - {"foreign"}}
