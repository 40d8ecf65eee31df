"""Asks the solver for a proof. What comes back is a proof, a difference, or the reason why there is neither."""

import dataclasses
from collections import Counter

from probemark.analysis.edits import NEW
from probemark.errors import UserError
from probemark.extras import require_extra
from probemark.session.session import Session
from probemark.solver.problem.hints import NoEncoding, mutable_kinds
from probemark.solver.problem.job import SolverAnswer, SolverOptions
from probemark.verdict.decision.evidence import Proof, ProofAttempt
from probemark.verdict.decision.result import Result
from probemark.verdict.solving.counterexamples import refutation
from probemark.verdict.solving.crosshair import ask_crosshair
from probemark.verdict.solving.task import SolverTask


def attempt_proof(session: Session, searched: Result, options: SolverOptions) -> ProofAttempt:
    """`searched` is the result of the target's search, which found no difference."""
    require_extra("proofs", "A proof")
    symbol = searched.symbol
    options = dataclasses.replace(options, deepening=session.budget(symbol.file).size)

    def without_encoding(construct: str) -> ProofAttempt:
        is_open = searched.reason in (None, "unreached", "unobserved")
        found = ask_crosshair(session, symbol, options) if is_open else None
        # For an unobserved edit, such as a pattern's, CrossHair's counterexample counts and its proof does not.
        if found and (found.difference or searched.reason != "unobserved"):
            return found
        return ProofAttempt("unsupported", construct=construct)

    try:
        task = SolverTask(session, symbol)
    except NoEncoding as construct:
        return without_encoding(str(construct))
    sites = [site for site in task.edited_sites(searched.unreached_lines) if site.kind not in ("true", "false")]
    answer = task.ask(options, sites)
    if answer.status == "contradictory":
        conditions = " and ".join(task.assumptions)
        raise UserError(f"No input of {symbol.name} meets `{conditions}`, so there is nothing to prove. Correct that.")
    if found := refutation(task, [answer.counterexample, *answer.suspects, *answer.samples]):
        return found
    if answer.counterexample is not None or answer.status == "differs":
        return ProofAttempt("not-reproduced", input=task.as_input(answer.counterexample or {}))
    if answer.status == "unsupported":
        return without_encoding(answer.cause)
    proof = _proof(task, answer, options)
    if answer.status == "proved" and answer.bound and answer.unreached:
        missed = [sites[index] for index in answer.unreached]
        missed = [site for site in missed if site.side == NEW] or missed
        return ProofAttempt("unreached", proof, missed=tuple(map(task.as_obligation, missed)))
    return ProofAttempt(answer.status, proof, seconds=options.seconds)


def _proof(task: SolverTask, answer: SolverAnswer, options: SolverOptions) -> Proof:
    hints = dict.fromkeys(parameter.hint for parameter in task.parameters)
    kinds = Counter(kind for hint in hints for kind in mutable_kinds(hint))
    may_share = any(count > 1 for count in kinds.values()) or any(
        mutable_kinds(hint, only_inside=True) for hint in hints
    )
    proof = Proof(
        answer.bound,
        tuple(answer.limits),
        ", ".join(f"{parameter.name}: {parameter.text}" for parameter in task.parameters),
        tuple(task.assumptions),
        tuple(answer.constants),
        options.width,
        is_unshared=may_share,
    )
    if options.cross_check:
        return dataclasses.replace(proof, cross_check="agrees" if answer.is_confirmed else "moot")
    return proof
