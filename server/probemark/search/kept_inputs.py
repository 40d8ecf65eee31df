"""The inputs on which two versions were seen to agree, with the sites that each ran."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from probemark import tuning
from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation


@dataclass(frozen=True)
class KeptInput:
    input: Input
    hits: tuple[frozenset[int], ...] | None  # For each version. None if that is not known.
    guesswork: Guesswork = Guesswork.STATED
    needs_patience: bool = False


class KeptInputs:
    def __init__(self) -> None:
        self._novel: list[KeptInput] = []
        self._usual: list[KeptInput] = []
        self._ways: dict[Hashable, tuple[frozenset[int], ...]] = {}

    def __len__(self) -> int:
        return len(self._novel) + len(self._usual)

    def add(
        self, given: Input, runs: tuple[Observation, ...], guesswork: Guesswork, needs_patience: bool = False
    ) -> None:
        """An input is novel if it is the first to go its way through the code, with its kind of result."""
        old = runs[0]
        hits = tuple(frozenset(seen.hits.anywhere()) for seen in runs)
        size = (len(given.setup) + len(given.call)).bit_length()
        rounds = min(old.steps, tuning.MOST_STEPS_TOLD_APART)  # Each row of a table may take one more.
        way = (
            hits,
            frozenset(old.hits.orderings),
            old.ending,
            old.world and (old.behavior.response.get("status"), len(old.behavior.database), len(old.behavior.sent)),
            guesswork > Guesswork.GUESSED,
            size,
            rounds,
            needs_patience,
        )
        if way not in self._ways or needs_patience:
            self._ways[way] = hits
            self._novel.append(KeptInput(given, hits, guesswork, needs_patience))
        elif len(self._usual) < tuning.MOST_KEPT_INPUTS:
            self._usual.append(KeptInput(given, self._ways[way], guesswork))

    def add_all(self, other: "KeptInputs") -> None:
        """Adds those of a search over other versions, whose sites have other numbers."""
        self._novel += (KeptInput(item.input, None, item.guesswork, item.needs_patience) for item in other._novel)

    def add_unrun(self, inputs: Iterable[Input]) -> None:
        self._novel += (KeptInput(given, None) for given in inputs)

    def running(self, side: int, site: int | None) -> list[KeptInput]:
        """Those that ran a site in one version, or all of them. Novel and likely ones come first."""
        novel = sorted(self._novel, key=lambda item: item.guesswork > Guesswork.GUESSED)
        return [item for item in (*novel, *self._usual) if site is None or item.hits is None or site in item.hits[side]]
