"""Lines up the steps of two versions of a definition."""

import difflib
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.equivalence.statements import Step

LEAST_LIKENESS = 0.45
MOST_COMPARED = 2500  # Pairs of steps.


@dataclass(frozen=True)
class Alignment:
    steps: tuple[list[Step], list[Step]]  # The old and the new.
    edited: tuple[list[Step], list[Step]]  # Those that have no equal at their place in the other version.

    @staticmethod
    def of(old: list[Step], new: list[Step]) -> "Alignment":
        kept = list(_matching(*([(step.path, step.term.gist) for step in side] for side in (old, new))))
        same = [{pair[side] for pair in kept} for side in (OLD, NEW)]
        left = [
            [step for at, step in enumerate(steps) if at not in same[side]] for side, steps in enumerate((old, new))
        ]
        return Alignment((old, new), (left[OLD], left[NEW]))

    @property
    def has_same_gist(self) -> bool:
        """Whether the versions differ at most in words for people."""
        return not any(self.edited)

    @property
    def is_equivalent(self) -> bool:
        return self.has_same_gist and all(old.term.key == new.term.key for old, new in zip(*self.steps, strict=True))

    def pairs(self) -> list[tuple[Step, Step]]:
        """The edited steps that are most likely one statement before and after. Those that only moved come first."""
        old, new = self.edited
        candidates = ((a, b) for a in old for b in new if a.term.kind == b.term.kind)
        is_small = len(old) * len(new) <= MOST_COMPARED
        parts = {step: Counter(part.gist for part in step.term.walk() if not part.children) for step in (*old, *new)}
        scored = []
        for a, b in candidates:
            if a.term.gist == b.term.gist:
                scored.append((2.0, a, b))
            elif is_small:
                likeness = 2 * (parts[a] & parts[b]).total() / (parts[a].total() + parts[b].total())
                is_alone = [sum(step.term.kind == a.term.kind for step in side) for side in (old, new)] == [1, 1]
                if likeness >= LEAST_LIKENESS or is_alone:
                    scored.append((likeness, a, b))
        taken: set[Step] = set()
        found = []
        for _, a, b in sorted(scored, key=lambda item: -item[0]):
            if taken.isdisjoint((a, b)):
                taken.update((a, b))
                found.append((a, b))
        return found


def renamed_variables(old: list[Step], new: list[Step]) -> dict[str, str]:
    """The new names of the old version's variables. No two get the same, so the old code means what it meant."""
    votes: Counter[tuple[str, str]] = Counter()
    for at_old, at_new in _matching(*([(step.path, step.term.blurred()) for step in side] for side in (old, new))):
        for ours, theirs in zip(old[at_old].term.walk(), new[at_new].term.walk(), strict=False):
            if ours.kind == theirs.kind == "local":
                votes[ours.value, theirs.value] += 1
    names = {part.value for step in old for part in step.term.walk() if part.kind in ("local", "parameter")}
    found: dict[str, str] = {}
    for (before, after), _ in votes.most_common():
        if before not in found and after not in found.values():
            found[before] = after
    while clashing := [before for before, after in found.items() if after in names and after not in found]:
        del found[clashing[0]]
    return {before: after for before, after in found.items() if before != after}


def _matching(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The positions of the items that two lists have in common, in order."""
    if old == new:
        return zip(range(len(old)), range(len(new)), strict=True)
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return ((block.a + offset, block.b + offset) for block in blocks for offset in range(block.size))
