"""One way to a target, such as a route or direct calls, with the scenarios that wait to be tried on it."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from probemark import tuning
from probemark.inputs.recipes.recipe import Node
from probemark.inputs.scenarios.actions import EntryFields

NO_PROGRESS = len(tuning.PROGRESS_TURNS) - 1


@dataclass(eq=False)
class WayIn:
    fields: EntryFields | None  # None for direct calls.
    share: float = 1.0
    progress: int = NO_PROGRESS  # The best so far, as an index into `tuning.PROGRESS_TURNS`.
    effort: float = 0
    good: list[Node] = field(default_factory=list)  # The cases that went a new way, with the best progress.
    _waiting: list[tuple[float, int, Iterator[Node]]] = field(default_factory=list)
    _offers: Counter[Hashable] = field(default_factory=Counter)
    _order: Iterator[int] = field(default_factory=itertools.count)

    @property
    def due(self) -> float:
        """Of several ways in, that with the lowest has the next turn."""
        return (self.effort + tuning.WORLD_EFFORT) / (self.share * tuning.PROGRESS_SHARES[self.progress])

    @property
    def next_turn(self) -> float:
        return self._waiting[0][0] if self._waiting else math.inf

    def note(self, case: Node, progress: int) -> None:
        """Keeps a case that went a new way, unless others got further."""
        if progress < self.progress:
            self.progress, self.good = progress, []
        if progress == self.progress:
            self.good.append(case)

    def offer(self, part: Hashable, kind: str, progress: int, cases: Iterable[Node]) -> None:
        """Queues the variations of one part of a scenario. They are made only when their turn comes."""
        earlier = self._offers[part, kind, progress]
        self._offers[part, kind, progress] += 1
        turn = tuning.PROGRESS_TURNS[progress] + tuning.KIND_TURNS[kind] + earlier * tuning.REPEAT_TURN
        if earlier < tuning.EXPANSIONS_PER_PART * (4 if kind == "forward" else 1):
            heapq.heappush(self._waiting, (turn, next(self._order), iter(cases)))

    def take(self) -> tuple[Node, float] | None:
        """The next case, with its turn."""
        while self._waiting:
            turn, _, cases = heapq.heappop(self._waiting)
            if case := next(cases, None):
                heapq.heappush(self._waiting, (turn + tuning.LATER_VARIANT_TURN, next(self._order), cases))
                return case, turn
        return None
