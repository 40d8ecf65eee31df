"""All that can be learnt about one target, as plain data. It holds no verdict, and no text for people."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.impact.module_effects import ModuleEffect
from probemark.analysis.spoiling.demand import DemandKind
from probemark.inputs.recipes.render import Input
from probemark.ledger.index import LedgerEntry
from probemark.protocol.notebooks.cell_function import CellFunction
from probemark.protocol.observation import Observation
from probemark.search.examples import Example
from probemark.search.obstacles import Obstacle
from probemark.search.sameness import Aspect, Mismatch
from probemark.search.sides.edit_coverage import Coverage
from probemark.search.tally import Tally
from probemark.source.source_file import Location


@dataclass(frozen=True)
class Place:
    """A target, and where it is defined."""

    name: str
    location: Location

    @staticmethod
    def of(symbol: Symbol, *graphs: Graph) -> Place:
        """Its line is that in the first of these versions that defines it."""
        unit = next(filter(None, (graph.definition(symbol) for graph in graphs)), None)
        return Place(symbol.name, Location(symbol.file, unit.node.lineno if unit else 1))

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.location.file, self.name)


# never-ran: no input got there.  ran: one did, but not in a call on which the versions were seen to agree.
# agreed: it ran in such a call.  new-parameter: no old call can get there, and it ran in the new version alone.
ObligationProgress = Literal["never-ran", "ran", "agreed", "new-parameter"]


@dataclass(frozen=True)
class Obligation:
    """A place that the edit touches, in one version. Each must be met before the edit can be called `same`."""

    location: Location
    in_baseline: bool
    kind: str  # That of its `Site`, or `loop` for the way into a loop.
    progress: ObligationProgress
    function: Symbol | None = None  # The edited function that it is in, whose own `same` would meet it too.
    code: str = ""  # Of an expression that was skipped.
    is_skipped_on_import: bool = False


@dataclass(frozen=True)
class UnseenPlace:
    """An edited place at which the runs would not have shown a mistake."""

    kind: DemandKind | Literal["no-time", "query"]
    location: Location
    in_baseline: bool
    symbol: Symbol  # What it is in, as the new version names it. That symbol's own `same` would speak for it.
    code: str = ""  # As it is written, or the name of a data file, or a query.
    other_code: str = ""  # What the other version has there.


@dataclass(frozen=True)
class CaughtError:
    """A call whose exception has the same name in both versions, and differs in a detail."""

    input: Input
    error: str
    detail: str  # The accessor that reads it.


@dataclass(frozen=True)
class Difference:
    """An input on which the versions differ, and did so again in fresh processes."""

    input: Input
    aspect: Aspect
    old: Observation
    new: Observation
    # The variable that the call left different. For `state` and `arguments`, the observations are of reading it.
    variable: str = ""
    caught: CaughtError | None = None  # Then the input catches it, and the observations are of reading the detail.
    is_witnessed: bool = False  # A witness says that the new result is right.


DoubtKind = Literal[
    "flaky",  # One version disagrees with itself.
    "not-repeated",  # It differed after other calls, but not alone.
    "entropy",  # The versions draw random numbers in different ways.
    "private",  # Only private state differs, and nothing public shows it.
    "one-finishes",  # Only one version finishes, on an input too large to call that a change.
    "no-time",  # It may differ, but the time to reproduce that ran out.
    "other-edits",  # A recorded caller differs, but it runs other edits too.
]


@dataclass(frozen=True)
class Doubt:
    """An input that shows no difference, and yet keeps the versions from being called the same."""

    kind: DoubtKind
    input: Input
    observations: tuple[Observation, ...] = ()  # Old and new, where they tell more.


@dataclass(frozen=True)
class Runs:
    """What running both versions on the same inputs showed."""

    tally: Tally
    differences: tuple[Difference, ...] = ()  # The most telling first.
    doubt: Doubt | None = None
    agreements: int = 0  # Calls that count as evidence, and on which the versions did the same.
    obligations: tuple[Obligation, ...] = ()
    relies_on: frozenset[Symbol] = frozenset()  # Helpers that were `same`, so the search did not try to reach them.
    new_parameters: tuple[str, ...] = ()  # Those whose code ran in the new version alone.
    slow_input: Input | None = None  # A large one that only one version finishes in time. Speed is not behavior.
    addresses: tuple[str | None, str | None] = (None, None)
    coverage: Coverage | None = None
    examples: tuple[Example, ...] = ()
    unseen: tuple[UnseenPlace, ...] = ()  # The first in each symbol. They are looked for once all else says `same`.
    seen: frozenset[Symbol] = frozenset()  # The edited symbols in which every mistake showed.
    rounding_noise: float = 0  # The tolerance, if some floats were alike only within it.
    has_unordered_rows: bool = False  # The order of rows varies from run to run, and was not compared.


BreakKind = Literal[
    "role", "awaited", "not-awaited", "accessor", "varargs", "varkw", "keyword-only", "gone", "renamed",
    "positional-only", "moved", "required", "gone-on-import", "c-types", "member-gone",
]  # fmt: skip


@dataclass(frozen=True)
class BrokenCall:
    """Why a call that the old signature accepted no longer binds."""

    kind: BreakKind
    old: str = ""  # The parameter, role or types that it had.
    new: str = ""


@dataclass(frozen=True)
class WitnessCheck:
    """One witness, and how the code stands to it."""

    entry: LedgerEntry
    holds: bool | None  # None if that could not be decided.
    seen: Observation | None = None  # None if there was an obstacle.
    mismatch: Mismatch | None = None  # Where it departs, if it does not hold.
    obstacle: Obstacle | None = None
    expectation: Observation | None = None  # The run of the expected value, if that gave none.
    bisim_departure: tuple[int | str, str] | None = None  # A place and what is there: see `worker.bisim`.
    failed_before: bool = False  # In the baseline too.


@dataclass(frozen=True)
class SolverFindings:
    """What the solver made of the obligations that the search left."""

    difference: Difference | None = None
    runs: Runs | None = None  # Of a new search from the solver's inputs. They replace the first ones.
    dead: tuple[Obligation, ...] = ()  # In the target's own text: no input of the annotated types gets there.
    assumptions: tuple[str, ...] = ()
    is_proved: bool = False  # The versions agree on all inputs of the annotated types that the edit could tell apart.


@dataclass(frozen=True)
class Proof:
    """Under what it holds that the versions agree."""

    bound: int | None = None  # None if it holds for all inputs.
    limits: tuple[str, ...] = ()  # What the bound means for this code.
    parameters: str = ""  # With their annotated types.
    conditions: tuple[str, ...] = ()
    constants: tuple[str, ...] = ()  # That nothing outside the project may change.
    int_width: int | None = None
    is_unshared: bool = False  # It takes no container to be in two arguments.
    prover: Literal["z3", "crosshair", "c"] = "z3"
    cross_check: Literal["none", "agrees", "moot"] = "none"


ProofEnding = Literal[
    "proved",
    "differs",
    "unsupported",  # The solver cannot read a construct.
    "timeout",
    "disputed",  # The second solver disagrees.
    "empty",  # No allowed input keeps to the bound.
    "unreached",  # No input within the bound reaches a part of the edit.
    "not-reproduced",  # Running the solver's counterexample shows no difference.
    "old-unfinished",  # The baseline does not finish on one of the solver's inputs.
    "new-unfinished",
]


@dataclass(frozen=True)
class ProofAttempt:
    """The outcome of asking for a proof. Each ending sets only the fields that tell of it."""

    ending: ProofEnding
    proof: Proof = Proof()
    difference: Difference | None = None
    construct: str = ""
    seconds: float = 0
    input: Input | None = None
    missed: tuple[Obligation, ...] = ()


@dataclass(frozen=True)
class LeftOut:
    """The time for the users of an edit ran out before this one's turn."""

    seconds: float
    left: int
    total: int


# Why one run of a module's top-level statements settled nothing.
ScriptProblem = Literal["no-difference", "not-imported", "unfinished", "runs-once", "flaky"]


@dataclass(frozen=True)
class Evidence:
    """The target `<module>` stands for a file as a whole."""

    target: Place
    presence: Literal["affected", "unaffected", "added", "removed"] = "affected"
    obstacle: Obstacle | None = None
    broken_call: BrokenCall | None = None
    runs: Runs | None = None
    left_out: LeftOut | None = None
    is_one_of_many_users: bool = False  # It got no full search, since the edit that it uses has shown a change.
    script_problem: ScriptProblem | None = None
    module_effect: ModuleEffect | None = None
    # Nothing had to run: all that differs is the form of the code, its wording, or helpers that are `same`.
    equivalence: Literal["code", "wording", "helpers"] | None = None
    seen_elsewhere: frozenset[Symbol] = frozenset()  # Edited symbols in which other targets' runs showed every mistake.
    cleared_helpers: frozenset[Symbol] = frozenset()  # Edited functions that are `same` by their own runs.
    solver: SolverFindings = field(default_factory=SolverFindings)
    callers: tuple[Evidence, ...] | None = None  # For a private helper that is judged by its callers.
    proof_attempt: ProofAttempt | None = None
    witnesses: tuple[WitnessCheck, ...] = ()
    answered_inputs: frozenset[tuple[str, str]] = frozenset()  # Of witnesses that hold now, and not in the baseline.
    invalid_inputs: frozenset[tuple[str, str]] = frozenset()  # Setups and calls that no caller passes.
    is_provisional: bool = False  # From a first answer. More evidence follows.
    # These only say where it all comes from.
    cause: Place | None = None  # The edited helper, constant or class, when the target's own text is as it was.
    edited_data: str = ""  # A data file that the cause reads.
    moved_to: str = ""
    cell_edit: tuple[CellFunction, CellFunction] | None = None  # What the target is in each version, if it is a cell.
    int_width: int | None = None  # What ran was a translation, in which ints wrap at so many bits.

    @property
    def was_not_run(self) -> bool:
        """Whether it is a user that was spared its search, so that its file was not even imported."""
        return bool(self.left_out or self.equivalence == "helpers" or (self.is_one_of_many_users and not self.runs))
