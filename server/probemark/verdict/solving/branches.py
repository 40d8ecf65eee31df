"""Hands the solver the branches that a search could not take. It finds a way in, or proves that there is none."""

from collections.abc import Collection, Set

from probemark import tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.protocol.sites import Site
from probemark.session.budget import Budget
from probemark.session.session import Session
from probemark.solver.problem.hints import NoEncoding
from probemark.solver.problem.job import SolverAnswer, SolverOptions, SolverSite
from probemark.verdict.decision.evidence import SolverFindings
from probemark.verdict.runs.gather import full_evidence
from probemark.verdict.runs.obligations import line_of
from probemark.verdict.solving.counterexamples import refutation
from probemark.verdict.solving.task import SolverTask


def solve_unmet(
    session: Session, symbol: Symbol, unreached_lines: Collection[int], cleared: Set[Symbol]
) -> SolverFindings:
    """Asks for a difference, or for inputs that meet the unmet obligations, and searches on from those."""
    try:
        task = SolverTask(session, symbol)
    except NoEncoding:
        return SolverFindings()
    sites = task.edited_sites(unreached_lines)
    answer = _ask(task, sites, session.budget(symbol.file))
    if (found := refutation(task, [answer.counterexample])) and found.difference:
        return SolverFindings(found.difference)
    entered, runs = {line_of(sites[index].node) for index in answer.sampled if sites[index].side == NEW}, None
    if answer.samples and (not unreached_lines or not entered.isdisjoint(unreached_lines)):
        suggested = [task.as_input(given, bind=True) for given in answer.samples]
        runs = full_evidence(session, symbol, cleared, suggested=suggested).runs
    # A helper's branch that this target never takes may serve other callers.
    dead = [site for site in _dead_sites(answer, sites) if task.is_own(site)]
    dead = [site for site in dead if site.side == NEW] or dead
    return SolverFindings(
        None, runs, tuple(map(task.as_obligation, dead)), tuple(task.assumptions), _is_proof(task, answer)
    )


def solve_unseen(session: Session, symbol: Symbol) -> SolverFindings:
    """Asks for a difference that the search missed, or for the reason why there is none."""
    try:
        task = SolverTask(session, symbol)
    except NoEncoding:
        return SolverFindings()
    answer = _ask(task, [], session.budget(symbol.file))
    if (found := refutation(task, [answer.counterexample])) and found.difference:
        return SolverFindings(found.difference)
    return SolverFindings(assumptions=tuple(task.assumptions), is_proved=_is_proof(task, answer))


def _is_proof(task: SolverTask, answer: SolverAnswer) -> bool:
    """A proof up to some length says nothing about an edit that concerns greater lengths."""
    return answer.status == "proved" and (answer.bound is None or task.largest_edited_number() < answer.bound)


def inputs_that_reach(
    session: Session, symbol: Symbol, sites: list[Site], budget: Budget
) -> tuple[list[Input], list[Site]]:
    """In the new version alone: inputs that should reach these sites, and those of the sites that none can."""
    if not sites:
        return [], []
    try:
        task = SolverTask(session.side(NEW), symbol)
    except NoEncoding:
        return [], []
    if not (wanted := task.sites(sites)):
        return [], []
    answer = _ask(task, wanted, budget)
    dead = _dead_sites(answer, wanted)
    return list(map(task.as_input, answer.samples)), [
        site for site in sites if SolverSite(0, site.node, site.kind) in dead
    ]


def _ask(task: SolverTask, sites: list[SolverSite], budget: Budget) -> SolverAnswer:
    return task.ask(SolverOptions(seconds=max(budget.size, tuning.LEAST_SOLVER_SECONDS), deepening=0), sites)


def _dead_sites(answer: SolverAnswer, sites: list[SolverSite]) -> list[SolverSite]:
    """The sites that no input reaches, which only a complete proof can show."""
    return [sites[index] for index in answer.unreached] if answer.status == "proved" and not answer.bound else []
