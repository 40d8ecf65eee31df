"""Hands the solver the branches that a search could not take. It finds a way in, or proves that there is none."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.engine.compare import compare
from probemark.engine.result import Result
from probemark.engine.witnessing.reach import LONGER, Proposer, Reached, reach
from probemark.engine.wording import line_list, plural
from probemark.features.prove.confirm import refutation
from probemark.features.prove.task import Task, answers_to_callers, line_of
from probemark.protocol import sites as points
from probemark.solver.problem.hints import NoEncoding
from probemark.solver.problem.job import Answer, Effort, Site

LEAST_SECONDS = 6.0


def solved(change: Change, result: Result) -> Result:
    """For a final result whose reason is `unreached`."""
    symbol = Symbol(result.file, result.target)
    try:
        task = Task(change, symbol)
    except NoEncoding:
        return result
    if answers_to_callers(change, symbol):
        return result
    sites = task.edited_sites(result.unreached_lines)
    answer = task.ask(Effort(seconds=max(change.budget(symbol.file), LEAST_SECONDS), deepening=0), sites)
    decisive = dataclasses.replace(answer, samples=[], suspects=[])
    if (found := refutation(task, decisive, result)) and found.verdict == "changed":
        return found
    entered = {line_of(sites[index]) for index in answer.sampled if sites[index].side == NEW}
    if answer.samples and (not result.unreached_lines or not entered.isdisjoint(result.unreached_lines)):
        inputs = [task.as_input(given, bind=True) for given in answer.samples]
        result = dataclasses.replace(compare(change, symbol, suggested=inputs), cause=result.cause)
    dead = _dead(answer, sites)
    return _with_dead(result, task, dead) if dead and result.reason == "unreached" else result


def _dead(answer: Answer, sites: list[Site]) -> list[Site]:
    return [sites[index] for index in answer.unreached] if answer.status == "proved" and not answer.bound else []


def _own(task: Task, dead: Iterable[Site], side: int) -> list[Site]:
    """A helper's branch that this target never takes may serve other callers."""
    position = task.sides.index(side)
    unit = task.change.edits.graphs[side].definition(task.symbols[side])
    nodes = {id(site.node) for site in (unit.sites if unit else ())}
    return [site for site in dead if site.side == position and id(site.node) in nodes]


def _lines(dead: list[Site]) -> tuple[int, ...]:
    return tuple(sorted({line_of(site) for site in dead if site.kind in ("statement", "handler")}))


def _with_dead(result: Result, task: Task, dead: list[Site]) -> Result:
    side = NEW if _own(task, dead, NEW) else OLD
    if not (own := _own(task, dead, side)):
        return result
    lines, whose = _lines(own), " of the baseline" * (side == OLD)
    place = line_list(lines) if lines else f"a branch on {line_list(map(line_of, own))}"
    given = "".join(f" with {text}" for text in task.assumptions)
    message = (
        f"no difference in {plural(result.inputs_tried, 'input')}, and {place}{whose} "
        f"{'are' if len(lines) > 1 else 'is'} dead: no input of the annotated types{given} gets there. "
        "`probemark check --prove`, or Prove in the editor, gives a verdict."
    )
    return dataclasses.replace(result, message=message, dead_lines=lines if side == NEW else ())


def reach_with_solver(
    change: Change, symbol: Symbol, budget: float | None = None, last_resort: Proposer | None = None
) -> Reached:
    """`last_resort` is asked about what is left, unless that is dead."""
    dead: list[Site] = []

    def propose(_: Symbol, unreached: Callable[[], list[points.Site]]) -> Iterator[tuple[str, str]]:
        def alive() -> list[points.Site]:
            return [site for site in unreached() if Site(0, site.node, site.kind) not in dead]

        with contextlib.suppress(NoEncoding):
            if unreached() and (sites := (task := Task(change, symbol, (NEW,))).sites(unreached())):
                seconds = max(budget or change.budget(symbol.file) * LONGER, LEAST_SECONDS)
                answer = task.ask(Effort(seconds=seconds, deepening=0), sites)
                dead.extend(_dead(answer, sites))
                yield from ((given.setup, given.call) for given in map(task.as_input, answer.samples))
        yield from last_resort(symbol, alive) if last_resort else ()

    reached = reach(change, symbol, budget, propose)
    return dataclasses.replace(reached, dead_lines=tuple(sorted({*_lines(dead)} & {*reached.coverage.unreached_lines})))
