"""Looks for inputs that run what nothing has run yet, and keeps those that are seen to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from probemark import api, tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.witness.answers import Stored, TargetInput
from probemark.protocol.observation import Observation
from probemark.protocol.sites import Site

# Proposes inputs as (setup, call), and may ask between them what is still unreached. Each is run to be believed.
ProposeInputs = Callable[[Symbol, Callable[[], list[Site]]], Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class Reached:
    kept: list[Stored]
    coverage: api.Coverage  # By the probes and the ledger together.
    dead_lines: tuple[int, ...]  # Unreached lines that the solver has shown no input to reach.
    problem: UserError | None = None  # Why the last resort gave up. What was kept before stays.


def reach(
    session: api.Session, symbol: Symbol, last_resort: ProposeInputs | None = None, known: api.Coverage | None = None
) -> Reached:
    """Searches, then asks the solver about what is left, and then `last_resort` about what of that is not dead.

    An input is kept if it reaches more than the address's probes, and more than is `known` to be reached anyway.
    """
    budget = session.budget(symbol.file)
    if not (session.options.budget or session.options.calls):
        budget = budget.times(tuning.REACH_BUDGETS)
    target = api.load_target(session.side(NEW), symbol, is_deep=True)
    search = api.explore(target, api.ReachEverything(), budget)
    (coverage,), covered, kept = search.coverage, _reached_already(target), []
    sites = {number: site for number, site in coverage.own.items() if site.kind != "compare"}
    dead: list[Site] = []
    spare: list[TargetInput] = []  # They reach no line that was unreached, but perhaps a branch.

    def unreached() -> list[Site]:
        return [site for number, site in sorted(sites.items()) if number not in covered and site not in dead]

    def keep_if_new(setup: str, call: str) -> None:
        try:
            given = TargetInput(session, symbol, setup, call)
        except UserError:
            return
        hits = set() if target.is_ruled_out(given.input) else _hits(target.run_alone(given.input)[0])
        if hits & sites.keys() - covered:
            before = coverage.line_coverage(covered)
            covered.update(hits)
            gained = set(before.unreached_lines).difference(coverage.line_coverage(covered).unreached_lines)
            if known is None or gained.intersection(known.unreached_lines):
                kept.append(given.keep())
            else:
                spare.append(given)

    for example in api.examples_of(search)[0]:
        keep_if_new(example.input.setup, example.input.call)
    solved, dead = api.inputs_that_reach(session, symbol, unreached(), budget)
    for given in solved:
        keep_if_new(given.setup, given.call)
    problem = None
    try:
        if last_resort:
            for setup, call in last_resort(symbol, unreached):
                keep_if_new(setup, call)
    except UserError as error:
        problem = error
    lines = coverage.line_coverage(covered)
    if known and not kept and lines.branches_reached > known.branches_reached:
        kept = [given.keep() for given in spare]
    dead_lines = {getattr(site.node, "lineno", 0) for site in dead if site.kind in ("statement", "handler")}
    return Reached(kept, lines, tuple(line for line in lines.unreached_lines if line in dead_lines), problem)


def _reached_already(target: api.LoadedTarget) -> set[int]:
    """The sites that the address's probes and the ledger's inputs reach."""
    with target.runners(is_thorough=False) as runners:
        rows = runners.run([given.as_call() for given in api.probes_of(target)], api.PROBE_LIMITS)
    return set[int]().union(*(_hits(seen) for (seen,) in (*rows, *map(target.run_alone, target.stored_inputs))))


def _hits(seen: Observation) -> set[int]:
    return set(seen.hits.anywhere()) if seen.ran else set()
