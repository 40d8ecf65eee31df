"""One way to a target, such as a route or direct calls, with the scenarios that wait to be tried on it."""

import bisect
import heapq
import itertools
import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from probemark import tuning
from probemark.inputs.recipes.recipe import Node
from probemark.inputs.scenarios.actions import EntryFields

NO_PROGRESS = len(tuning.PROGRESS_TURNS) - 1


class Headway(NamedTuple):
    """How far a trial got."""

    stage: int  # An index into `tuning.PROGRESS_TURNS`.
    depth: int = 0  # How much it ran, asked for and changed.


@dataclass(eq=False)
class WayIn:
    fields: EntryFields | None  # None for direct calls.
    share: float = 1.0
    stage: int = NO_PROGRESS  # The best so far.
    effort: float = 0
    good: list[Node] = field(default_factory=list)  # The cases that went a new way, of the best stage.
    _effort_when_deeper: float = 0
    _depths: list[int] = field(default_factory=list)  # Each that was the greatest at its time.
    _waiting: list[tuple[float, int, Iterator[Node]]] = field(default_factory=list)
    _offers: Counter[Hashable] = field(default_factory=Counter)
    _order: Iterator[int] = field(default_factory=itertools.count)

    @property
    def due(self) -> float:
        """Of several ways in, that with the lowest is tried next."""
        due = (self.effort + tuning.WORLD_EFFORT) / (self.share * tuning.PROGRESS_SHARES[self.stage])
        is_lost = self.fields is not None and self.stage == NO_PROGRESS
        return due * (1 + self._idle_effort / tuning.LOST_ENTRY_EFFORT) if is_lost else due

    @property
    def is_advancing(self) -> bool:
        """Whether one of its last cases got deeper than those before, as past a sign-in or to a missing row."""
        return len(self._depths) > 1 and self._idle_effort < tuning.LOST_ENTRY_EFFORT

    @property
    def _idle_effort(self) -> float:
        return self.effort - self._effort_when_deeper

    @property
    def is_pressing(self) -> bool:
        """Whether the next case is a promising one."""
        turn = self._waiting[0][0] if self._waiting else math.inf
        return turn + len(self._depths) * tuning.DEEPER_TURN < tuning.PRESSING_TURN

    def note(self, case: Node, progress: Headway) -> None:
        """Takes note of a case that went a new way."""
        if progress.depth > max(self._depths, default=0) * tuning.DEEPER_FACTOR:
            self._depths.append(progress.depth)
            self._effort_when_deeper = self.effort
        if progress.stage < self.stage:
            self.stage, self.good = progress.stage, []
        if progress.stage == self.stage:
            self.good.append(case)

    def offer(self, part: Hashable, kind: str, progress: Headway, cases: Iterable[Node]) -> None:
        """Queues the variations of one part of a scenario. They are made only when their turn comes.

        Those of a scenario that got deeper go first, so that one check after another is passed.
        """
        level = bisect.bisect_right(self._depths, progress.depth)
        earlier = self._offers[part, kind, progress.stage, level]
        self._offers[part, kind, progress.stage, level] += 1
        turn = tuning.PROGRESS_TURNS[progress.stage] + tuning.KIND_TURNS[kind] + earlier * tuning.REPEAT_TURN
        if earlier < tuning.EXPANSIONS_PER_PART:
            heapq.heappush(self._waiting, (turn - level * tuning.DEEPER_TURN, next(self._order), iter(cases)))

    def take(self) -> Node | None:
        while self._waiting:
            turn, _, cases = heapq.heappop(self._waiting)
            if case := next(cases, None):
                heapq.heappush(self._waiting, (turn + tuning.LATER_VARIANT_TURN, next(self._order), cases))
                return case
        return None
