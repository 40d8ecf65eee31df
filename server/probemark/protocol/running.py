"""What a worker is asked when it is to run inputs."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class UnitPosition:
    """Where a function or statement is in its file, and the number of its first site."""

    line: int
    column: int
    first_line: int  # That of its first decorator.
    last_line: int
    owner: str  # The name of its class.
    first_number: int


@dataclass(frozen=True)
class Replacement:
    """Another text for a function that is already imported."""

    path: str
    text: str
    position: UnitPosition


@dataclass
class Call:
    """One input, and what to report about it beside its behavior."""

    setup: str
    call: str
    watch: tuple[str, ...] = ()  # The names whose state is observed after the call.
    seed: int = 0  # Fixes the clock and the random numbers.
    assume: str = ""
    as_version_1: bool = False  # Observe no more than `pm1:` addresses and the first witnesses did.
    show: bool = False  # Report `Observation.outcome`.
    operands: bool = False  # Report `Observation.operands`, and what is read from JSON documents.
    trace: bool = False  # Report `Observation.trace`.
    sample: bool = False  # Report `Observation.samples`.
    digest_only: bool = False  # Hash the value instead of viewing it, which is much quicker for a large one.
    replacement: Replacement | None = None  # It stays in place for the calls that follow.
    extra_steps: int = 0  # Beyond those that the request allows each input.


@dataclass(frozen=True)
class RunnerSetup:
    """How one process runs and observes all of its inputs."""

    module: str
    memory: int  # In bytes.
    alias: tuple[str, str] | None = None  # The name by which inputs call the target, and the name that it has here.
    scrub: list[tuple[str, str]] = field(default_factory=list)  # Texts to replace in all that is observed.
    globals: list[tuple[str, str]] = field(default_factory=list)  # Variables to watch: a module and a dotted name.
    avoid: list[str] = field(default_factory=list)  # Members that hang when read. The runners add to this list.
    entries: list[int] | None = None  # The target's sites, for `Hits.below_target`.
    layout: int = 0  # Processes with different numbers have their objects at different addresses.
    is_thorough: bool = True  # Without it, objects and arguments are not observed.
    replacement: Replacement | None = None  # It is put in place before the first input.


@dataclass(frozen=True)
class Limits:
    steps: int
    seconds: float  # Of processor time, for each input.
    total: float = 1.5  # By the wall clock, for a batch. Its first input is always waited for.
