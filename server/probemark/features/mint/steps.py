"""What the dialogue says, and what it can be told."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from probemark.engine.wording import summary
from probemark.inputs.recipes.render import Input


@dataclass(frozen=True)
class Option:
    shown: str
    candidates: int  # How many do this.


@dataclass(frozen=True)
class Question:
    setup: str
    call: str
    options: tuple[Option, ...]  # The most common first. Candidates that do not finish have none.
    is_confirmation: bool
    number: int  # From 1. Above 1, there is an answer to go back to.
    candidates: int  # Those that fit the answers so far,
    behaviors: int  # and how many of them differ.

    @property
    def summary(self) -> str:
        return summary(Input(self.setup, self.call))


@dataclass(frozen=True)
class End:
    source: str | None  # For `placing.place`.
    message: str  # Without source, the reason for none.
    questions: int
    address: str | None = None


@dataclass(frozen=True)
class Answer:
    """`value` is an option's index for `choose`, an expression for `expect`, and a name for `raises`."""

    kind: Literal["choose", "expect", "raises", "invalid", "back", "stop"]
    value: int | str = ""
