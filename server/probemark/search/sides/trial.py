"""One input, and what each version did with it."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation
from probemark.protocol.world import uses_world

Rendered = tuple[Node, Input]  # A case, and its text.


@dataclass(eq=False)
class Trial:
    case: Node
    input: Input
    observations: tuple[Observation, ...]  # One for each version.

    @property
    def old(self) -> Observation:
        return self.observations[0]

    @property
    def new(self) -> Observation:
        return self.observations[-1]

    @property
    def returned(self) -> bool:
        return self.old.ending == "returned"

    @property
    def has_ended(self) -> bool:
        """Whether no version ran into a limit of steps, time or memory."""
        return not any(seen.is_stalled or seen.ending == "steps" for seen in self.observations)

    @property
    def has_world(self) -> bool:
        """Whether it made a request, or had to do with a database or a service."""
        return any(seen.world for seen in self.observations) or uses_world(self.input.setup)

    @functools.cached_property
    def guesswork(self) -> Guesswork:
        return guesswork_of(self.case)

    @functools.cached_property
    def rank(self) -> tuple[int, ...]:
        """A key by which the better example sorts first."""
        flaws = (
            self.old.is_type_mismatch,
            self.guesswork > Guesswork.GUESSED,
            not self.returned,
            not self.case.value.is_plain,
        )
        return (*flaws, len(self.input.setup) + len(self.input.call))

    @property
    def failed_step(self) -> int:
        """The first step that the old version did not get through: -1 for the receiver, else at most the last."""
        if self.old.ending != "invalid":
            return len(self.case.children) - 2
        line = self.old.failure.input_line if self.old.failure else 0
        return sum(end < line for end in self.input.step_lines) - 1


def as_trials(inputs: Iterable[Rendered], rows: Iterable[tuple[Observation, ...]]) -> list[Trial]:
    """Pairs inputs with their observations. Those that there was no time to run are left out."""
    return [Trial(case, given, row) for (case, given), row in zip(inputs, rows, strict=False)]
