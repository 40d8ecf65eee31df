"""What the solver's process is asked, and what it answers."""

import ast
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from probemark.solver.problem.hints import HintedParameter
from probemark.solver.problem.program import Program

FIRST_BOUND = 8
SECONDS = 25.0

ArgumentValues = dict[str, Any]  # Arguments by name.


class SolverSite(NamedTuple):
    """A place in the code of one version. `kind` is that of a site in `protocol.sites`."""

    side: int
    node: ast.AST
    kind: str


class SolverQuestion(NamedTuple):
    """The question: one or two versions of a function, and the sites for which inputs are wanted."""

    programs: tuple[Program, ...]
    parameters: list[HintedParameter]  # The first version's.
    sites: tuple[SolverSite, ...] = ()
    width: int | None = None


@dataclass(frozen=True)
class SolverOptions:
    """How far the solver goes, and how it is to treat ints and its own answers."""

    bound: int | None = None  # Without one, it deepens.
    seconds: float = SECONDS
    deepening: float = 3.0  # The seconds that it goes on for, past the first bound.
    minimize: bool = True
    width: int | None = None
    cross_check: bool = False


@dataclass
class SolverAnswer:
    """What the solver found. With `contradictory` no input meets the assumptions; with `empty` none in the bound."""

    status: Literal["proved", "differs", "unsupported", "timeout", "contradictory", "empty", "disputed"] = "timeout"
    cause: str = ""
    counterexample: ArgumentValues | None = None
    bound: int | None = None  # None if the proof is complete.
    limits: list[str] = field(default_factory=list)  # What the bound means here.
    constants: list[str] = field(default_factory=list)  # The module constants that the proof rests on.
    samples: list[ArgumentValues] = field(default_factory=list)  # They reach the sites.
    sampled: set[int] = field(default_factory=set)  # The indices of those sites.
    is_confirmed: bool = False  # cvc5 was asked something, and agreed.
    suspects: list[ArgumentValues] = field(default_factory=list)  # Only one version is known to finish on these.
    unreached: list[int] = field(default_factory=list)  # Indices of sites. They are dead if the proof is complete.
