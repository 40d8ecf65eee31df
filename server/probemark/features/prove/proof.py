"""Search first, then the solver: a proof, a counterexample, or the reason why there is neither."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.engine.compare import compare
from probemark.engine.result import Proof, Result
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.engine.wording import line_list
from probemark.errors import UserError
from probemark.features.prove.confirm import refutation, unverified, with_proof
from probemark.features.prove.crosshair import second_opinion
from probemark.features.prove.task import Task, answers_to_callers, line_of
from probemark.solver.problem.hints import NoEncoding, mutable_kinds
from probemark.solver.problem.job import Answer, Effort, Site

# After any other reason, the code did not run as its text says, so nothing that the text proves would count.
OPEN_REASONS = (None, "unreached", "no-inputs", "timeout")


def prove(change: Change, symbol: Symbol, effort: Effort | None = None, searched: Result | None = None) -> Result:
    """It is `same` only with a proof. `searched` is the search's result, if there is one already."""
    if searched is None or searched.is_left:  # One that the budget left out may not even import.
        searched = dataclasses.replace(compare(change, symbol), cause=searched.cause if searched else None)
    if searched.verdict not in ("same", "unverified") or searched.reason not in OPEN_REASONS:
        return searched
    effort = dataclasses.replace(effort or Effort(), deepening=change.budget(symbol.file))
    try:
        task = Task(change, symbol)
    except NoEncoding as construct:
        return second_opinion(change, symbol, effort, searched) or _without_encoding(searched, str(construct))
    sites = [site for site in task.edited_sites(searched.unreached_lines) if site.kind not in ("true", "false")]
    answer = task.ask(effort, sites)
    if answer.status == "contradictory":
        conditions = " and ".join(task.assumptions)
        raise UserError(f"No input of {symbol.name} meets `{conditions}`, so there is nothing to prove. Correct that.")
    found = refutation(task, answer, searched)
    if found is None and answer.status == "unsupported":
        found = second_opinion(change, symbol, effort, searched)
    return found or _verdict(task, answer, effort, searched, sites)


def proved(change: Change, results: Iterable[Result], effort: Effort | None = None) -> Iterator[Result]:
    for result in results:
        symbol = Symbol(result.file, result.target)
        if result.verdict in ("same", "unverified") and not answers_to_callers(change, symbol):
            result = Witnesses(change).applied(prove(change, symbol, effort, result))
        yield result


def require_provable(change: Change, symbol: Symbol) -> None:
    try:
        Task(change, symbol)
    except NoEncoding as construct:
        way_out = "Leave out --prove to rely on the search"
        raise UserError(f"No proof is possible: the solver cannot reason about {construct}. {way_out}.") from None


def _verdict(task: Task, answer: Answer, effort: Effort, searched: Result, sites: list[Site]) -> Result:
    limits = ", ".join(answer.limits)
    if answer.status == "unsupported":
        return _without_encoding(searched, answer.cause)
    if answer.status == "timeout":
        message = f"not proved: the solver's {effort.seconds:g} s ran out. Raise --timeout, or give a small --bound."
        return unverified(searched, "timeout", message + _search_said(searched))
    if answer.status == "disputed":
        return unverified(searched, "unsupported", "not proved: Z3 finds no counterexample, and cvc5 disagrees.")
    if answer.status == "empty":
        return unverified(searched, "no-inputs", f"not proved: no allowed input keeps to {limits}. Raise --bound.")
    if answer.bound and answer.unreached:
        missed = [sites[index] for index in answer.unreached]
        side = NEW if any(site.side == NEW for site in missed) else OLD
        place = line_list(line_of(site) for site in missed if site.side == side) + " of the baseline" * (side == OLD)
        message = f"not proved: no difference for {limits}, but no such input reaches {place}. Raise --bound."
        return unverified(searched, "unreached", message)
    proof = Proof(answer.bound, tuple(answer.limits), tuple(_assumptions(task, answer, effort)), answer.is_confirmed)
    is_moot = effort.cross_check and not answer.is_confirmed
    return with_proof(searched, proof, "; it follows by algebra alone, so cvc5 had nothing to check" * is_moot)


def _assumptions(task: Task, answer: Answer, effort: Effort) -> Iterator[str]:
    if task.parameters:
        yield "the annotated types: " + ", ".join(f"{item.name}: {item.text}" for item in task.parameters)
    yield from task.assumptions
    if effort.width:
        yield f"{effort.width}-bit two's-complement ints"
    if answer.constants:
        yield f"nothing outside the project changes {', '.join(answer.constants)}"
    hints = dict.fromkeys(item.hint for item in task.parameters)
    kinds = Counter(kind for hint in hints for kind in mutable_kinds(hint))
    if any(count > 1 for count in kinds.values()) or any(mutable_kinds(hint, only_inside=True) for hint in hints):
        yield "no list, dict or set is part of two arguments, or is twice in one"


def _without_encoding(searched: Result, construct: str) -> Result:
    message = f"not proved: the solver cannot reason about {construct}."
    return unverified(searched, "unsupported", message + _search_said(searched))


def _search_said(searched: Result) -> str:
    return f" The search: {searched.message.rstrip('.')}."
