"""What the searches for crashes, explanations and repairs find, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.features.repair.edits import SourceEdit
from probemark.features.repair.trace import TraceStep
from probemark.features.repair.tracebacks import Crash
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation
from probemark.source.source_file import Location

RECEIVER = "self"


@dataclass(frozen=True)
class Cause:
    """One way in which a function ends: a small input, and the lines that its ending came from."""

    input: Input
    seen: Observation
    location: Location
    trace: tuple[TraceStep, ...]
    is_crash: bool = False  # It raises, or returns None against its hint.
    blamed: dict[str, str] = field(default_factory=dict)  # Parameters with their values, or `RECEIVER`.
    innocent: Sequence[str] = ()
    origin: Location | None = None  # Where it fails, if that is in code which `location` calls.
    violation: api.WitnessCheck | None = None
    fixes: Sequence[SourceEdit] = ()  # Each makes the violated witness hold, on a line of its own.
    stuck: Stuck | None = None


# A cure is an edit that ends a crash, and a fit is one that makes a witness hold.
StuckKind = Literal[
    "no-cure", "cure-does-not-load", "cure-alters", "cure-leaves-failure", "cure-violates", "no-fit", "many-fits",
    "fit-by-chance", "fit-fails", "fit-violates", "fits-disagree", "fit-in-part", "too-many-edits", "witnesses-first",
]  # fmt: skip


@dataclass(eq=False)
class Stuck(Exception):
    """Why no edit can be offered."""

    kind: StuckKind
    edits: Sequence[SourceEdit] = ()  # Those that came nearest.
    inputs: Sequence[Input] = ()  # Those that speak against the first of them.
    then: tuple[int, Cause] | None = None  # The line of an edit that was withdrawn, and what it left unmended.


@dataclass(frozen=True)
class Explanation:
    symbol: Symbol
    causes: list[Cause]  # The most telling first.
    tally: api.Tally


@dataclass(frozen=True)
class Supposition(Explanation):
    """Its causes are the crashes, and then some calls that return."""

    values: dict[str, str]


@dataclass(frozen=True)
class Reproduction(Explanation):
    crash: Crash
    has_other_message: bool  # The causes match the crash only in exception and line.
    is_line_reached: bool
    other_errors: list[str]  # That the line was seen to raise.


@dataclass(frozen=True)
class Diagnosis(Explanation):
    """Its causes are all that is wrong with the function."""

    unreached_lines: tuple[int, ...]
    has_hints: bool
    raises: str | None  # The only exception that was looked for.
    passed_over: tuple[Cause, ...] = ()  # Failures that may be meant, or that the code raises itself.


@dataclass(frozen=True)
class RepairStep:
    edit: SourceEdit  # In the text as the earlier ones left it.
    line: int  # In the repaired text.
    cause: Cause
    worked: int  # The inputs that worked before, and that it was tried on.
    altered: int


@dataclass(frozen=True)
class Repair:
    before: bytes
    after: bytes
    steps: list[RepairStep]
    remaining: Diagnosis
