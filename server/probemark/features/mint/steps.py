"""What the dialogue says, and what it can be told. `report.mint` puts it into words."""

from dataclasses import dataclass
from typing import Literal

from probemark.errors import UserError
from probemark.features.registry.entry import Unconfirmed
from probemark.inputs.recipes.render import Input
from probemark.ledger.index import LedgerEntry

AnswerKind = Literal["choose", "expect", "raises", "invalid", "back", "stop", "reconsider"]


@dataclass(frozen=True)
class AnswerOption:
    shown: str
    candidates: int  # How many do this.


@dataclass(frozen=True)
class MintQuestion:
    input: Input
    options: tuple[AnswerOption, ...]  # The most common first. Candidates that do not finish have none.
    is_confirmation: bool
    number: int  # From 1. Above 1, there is an answer to go back to.
    candidates: int  # Those that fit the answers so far,
    behaviors: int  # and how many of them differ.
    earlier: tuple[LedgerEntry, ...] = ()  # Answers and witnesses from before this mint, which count too.
    asked_before: LedgerEntry | None = None  # The answer that this input got under another description.


@dataclass(frozen=True)
class MintAnswer:
    kind: AnswerKind
    value: int | str = ""  # An option's index for `choose`, an expression for `expect`, and a name for `raises`.


@dataclass(frozen=True)
class Dropped:
    """A candidate that no answer could make right. An error says why it could not be placed or imported."""

    number: int
    cause: UserError | Literal["never-finishes", "never-returns", "reads-clock", "blocked", "own-names", "flaky"]
    call: str = ""  # That shows it.
    exception: str = ""


@dataclass(frozen=True)
class RegistrySkipped:
    error: UserError


Problem = Dropped | RegistrySkipped | Unconfirmed | UserError  # The last two are those of a registry's lookup.


@dataclass(frozen=True)
class MintProgress:
    stage: Literal["first-round", "next-round", "trying", "searching", "choosing"]
    count: int = 0  # Of candidates that are being tried, or of inputs searched.
    total: int = 0


@dataclass(frozen=True)
class MintEnd:
    kind: Literal["minted", "stopped", "cut-short", "nothing-ran", "nothing-fits"]
    questions: int
    behaviors: int = 0  # Those that still fit the answers.
    source: str | None = None  # For `placing.place`. It and the next three are set only if something was minted.
    candidate: int = 0
    witnesses: int = 0
    address: str | None = None
    problems: tuple[Problem, ...] = ()  # Why nothing ran.
    earlier: tuple[LedgerEntry, ...] = ()
