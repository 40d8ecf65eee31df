"""What a worker saw when it ran one input."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from .effects import Effect, effects_in_version_1, effects_in_version_2
from .tables import Sample
from .views import View
from .world import Record, WorldStory, WorldTrace

# `invalid`: the setup raised, or the assumption did not hold. `steps`: it used up its number of steps.
Ending = Literal["returned", "raised", "invalid", "steps", "time", "memory", "crashed", "unobservable"]
# A result whose code had not run when the call returned. An iterator is `finite` or `endless`.
Laziness = Literal["coroutine", "async", "context", "finite", "endless"]
# What a caller could do with a result, beside looking at it. `inputs.generation.uses` has the ways to do each.
Ability = Literal[
    "repeat", "coroutine", "iterator", "endless", "generator", "async-generator", "context", "async-context", "object",
    "hash", "order", "print", "dataclass", "model", "model-v1",
]  # fmt: skip
# A part of the world that code looked for: a variable, a file, a folder or either in the scratch folder, or input.
Need = tuple[Literal["variable", "file", "folder", "path", "stdin"], str]

WRONG_TYPE = ("TypeError", "AttributeError")


@dataclass(frozen=True)
class Sharing:
    """A mutable container in the result that is also in an argument, or elsewhere in the result."""

    part: str
    other: str
    is_argument: bool

    @property
    def notation(self) -> str:
        """Addresses hash this text and witnesses store it, so it cannot change."""
        return f"{self.part} is shared with {self.other}" if self.is_argument else f"{self.part} is {self.other}"


@dataclass
class Behavior:
    """All that a caller can see of a call. Two versions are compared on this alone."""

    value: View = None  # For a call that raised, the exception's details, if it has any.
    exception: str | None = None
    output: str = ""
    state: dict[str, View] = field(default_factory=dict)  # What changed in the setup's variables, by accessor.
    globals: dict[str, View] = field(default_factory=dict)
    effects: list[Effect] = field(default_factory=list)  # In the order in which they happened.
    aliasing: list[Sharing] = field(default_factory=list)
    awaits: int = 0  # How often the result had to be awaited, or iterated asynchronously.
    response: Record = field(default_factory=dict)  # In place of `value`, for a request or a command.
    database: dict[str, Record] = field(default_factory=dict)  # The rows and keys that changed, by name.
    sent: list[Record] = field(default_factory=list)  # To services, in order.
    written: dict[str, View] = field(default_factory=dict)  # The files of data that it left, by name.

    def in_version_1(self) -> dict[str, Any]:
        """The aspects that are not empty, as `pm1:` addresses and stored witnesses hold them."""
        aspects = {
            "value": self.value,
            "exception": self.exception,
            "output": self.output,
            "state": self.state,
            "globals": self.globals,
            "effects": effects_in_version_1(self.effects),
            "aliasing": [sharing.notation for sharing in self.aliasing],
        }
        return {aspect: part for aspect, part in aspects.items() if part}

    def in_version_2(self) -> dict[str, Any]:
        """The aspects that are not empty, as a witness of version 2 holds them."""
        later = {
            "effects": effects_in_version_2(self.effects),
            "awaits": self.awaits,
            "response": self.response,
            "database": self.database,
            "sent": self.sent,
            "written": self.written,
        }
        return self.in_version_1() | {aspect: part for aspect, part in later.items() if part}


@dataclass
class Failure:
    """An exception that ended the setup, the call, or the iterator that the call returned."""

    error: str
    is_deliberate: bool = False  # A `raise` in the project or in a stand-in made it.
    frames: list[tuple[str, int]] = field(default_factory=list)  # Paths and lines in the project, the innermost last.
    input_line: int = 0
    offset: int | None = None  # Tells failures on one line apart. None for any `raise`, a library's too.
    text: str = ""
    is_unbound: bool = False  # The arguments did not fit the parameters, or what was called is no function.

    @property
    def origin(self) -> tuple[str, int]:
        """The innermost path and line in the project. The path is empty if there is none."""
        return self.frames[-1] if self.frames else ("", 0)


@dataclass
class Hits:
    """The numbers of the sites that ran."""

    call: list[int] = field(default_factory=list)
    setup: list[int] = field(default_factory=list)
    viewing: list[int] = field(default_factory=list)  # Only while the result was being looked at.
    repeats: list[int] = field(default_factory=list)  # A code for each site that ran a few times, or many.
    orderings: list[int] = field(default_factory=list)  # A code for each comparison and the way that it went.
    below_target: list[int] | None = None  # Only if the runner was told the target's entries.

    def anywhere(self) -> list[int]:
        return [*self.call, *self.viewing, *self.setup]


@dataclass
class TracedCall:
    number: int
    caller: int | None
    path: str
    function: str
    line: int
    arguments: dict[str, str]
    variables: dict[str, str]  # As they were last.


@dataclass
class TracedLine:
    call: int
    line: int
    assigned: dict[str, str] = field(default_factory=dict)
    result: str | None = None  # Set if the call returned from here.
    span: tuple[int, int, int, int] | None = None  # Lines, then columns, of the expression that failed here.


@dataclass
class LineTrace:
    """The lines of the project that one call ran, with short texts of the values that they made."""

    calls: list[TracedCall]
    lines: list[TracedLine]  # In the order in which they ended.
    failed: list[TracedLine]  # Those that the exception passed through, the outermost first.


@dataclass(frozen=True)
class Outcome:
    """How a call ended, as a person reads it. `text` is a `repr`, the name of an exception, or a list of items."""

    kind: Literal["returns", "raises", "yields"]
    text: str
    then_raises: str = ""

    @property
    def notation(self) -> str:
        """As JSON results and stored witnesses hold it, so it cannot change."""
        ending = f", then raises {self.then_raises}" if self.then_raises else ""
        return self.text if self.kind == "returns" else f"{self.kind} {self.text}{ending}"


@dataclass
class Observation:
    ending: Ending
    behavior: Behavior = field(default_factory=Behavior)
    failure: Failure | None = None
    hits: Hits = field(default_factory=Hits)
    steps: int = 0
    laziness: Laziness | None = None
    digest: str | None = None  # Of a value with parts, its private state too.
    is_blocked: bool = False  # The sandbox refused something, so the rest is only how the code reacted to that.
    is_cut: bool = False  # Part of the value lay beyond what even a digest covers.
    is_large: bool = False
    read_clock: bool = False
    draws: list[str] = field(default_factory=list)  # The sources of randomness that it used, in order.
    abilities: list[Ability] = field(default_factory=list)
    needs: list[Need] = field(default_factory=list)
    is_marked: bool = False  # A probe in spoiled code has been answered with yes.
    is_beyond_version_1: bool = False  # Its behavior holds something that version 1 would not have observed.
    world: WorldTrace | None = None  # None unless the call had to do with a database, a service or a request.
    unsimulated: str = ""  # What it needed of the world, and could not be given.
    has_table_input: bool = False
    works_on_tables: bool = False  # Its input, its module or its result has to do with a library of tables.
    # These are there only if the input asked for them.
    given_tables: dict[str, View] = field(default_factory=dict)  # As they were before the call, by variable or file.
    samples: list[tuple[str, int, Sample]] = field(default_factory=list)  # Each with its function's path and line.
    story: WorldStory | None = None
    outcome: Outcome | None = None
    operands: list[tuple[int, Any, Any]] = field(default_factory=list)  # A comparison's site, and its plain values.
    trace: LineTrace | None = None

    @property
    def is_finished(self) -> bool:
        """Whether the call returned or raised."""
        return self.ending in ("returned", "raised")

    @property
    def is_stalled(self) -> bool:
        """Whether a limit of the machine's ended the call. Unlike a count of steps, that says little about the code."""
        return self.ending in ("time", "memory", "crashed")

    @property
    def ran(self) -> bool:
        """Whether the input got as far as the project's code, and came back."""
        failure = self.failure
        if self.ending == "raised" and failure and not failure.frames:
            return failure.error != "NameError" and (bool(self.hits.call) or failure.error not in WRONG_TYPE)
        return self.is_finished

    @property
    def is_accidental_failure(self) -> bool:
        """Whether it failed without a `raise` of the project's."""
        return self.failure is not None and not self.failure.is_deliberate

    @property
    def is_type_mismatch(self) -> bool:
        """Whether it failed as code does when it is given a value of the wrong type."""
        return self.failure is not None and self.failure.error in WRONG_TYPE and not self.failure.is_deliberate

    @property
    def counts_as_evidence(self) -> bool:
        """Whether the code ran to an end of its own choosing, so that all that it did had its chance to show."""
        return self.ran and not (self.is_blocked or self.is_cut or self.is_accidental_failure)
