"""One input, and what each side did with it."""

from __future__ import annotations

import functools
from dataclasses import dataclass
from typing import Any

from probemark.engine.searching.observation import is_accident
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message


@dataclass(eq=False)
class Trial:
    case: Node
    input: Input
    replies: tuple[Message, ...]  # One for each side.

    @functools.cached_property
    def guesswork(self) -> Guesswork:
        return guesswork_of(self.case)

    @functools.cached_property
    def rank(self) -> tuple[Any, ...]:
        """Lower makes the better example."""
        doubtful = (
            is_accident(self.replies[0]),
            self.guesswork > Guesswork.GUESSED,
            not self.returned,
            self.case.value != 0,
        )
        return (*doubtful, len(self.input.setup) + len(self.input.call))

    @property
    def returned(self) -> bool:
        return bool(self.replies[0]["outcome"] == "returned")

    @property
    def failed_step(self) -> int:
        """The first step that the baseline did not get through: -1 for the receiver, else at most the last."""
        reply = self.replies[0]
        if reply["outcome"] != "invalid":
            return len(self.case.children) - 2
        return sum(end < reply.get("line", 0) for end in self.input.step_lines) - 1

    def hits(self, side: int) -> list[int]:
        reply = self.replies[side]
        return [*reply.get("hits", ()), *reply.get("viewed", ()), *reply.get("setup_hits", ())]
