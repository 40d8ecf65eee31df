"""Really runs what the solver found, in the sandbox. Nothing is `changed` on the solver's word alone."""

from __future__ import annotations

import contextlib
import dataclasses

from probemark.engine.result import Proof, Reason, Result
from probemark.engine.searching.findings import FEW_STEPS, TINY
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.observation import DOUBTS, Rules, ran
from probemark.engine.searching.reproduce import Flaky, Reproducer
from probemark.engine.wording import summary
from probemark.features.prove.task import Task
from probemark.inputs.recipes.recipe import Guesswork
from probemark.solver.problem.job import Answer, Given


def refutation(task: Task, answer: Answer, searched: Result) -> Result | None:
    """What running the answer's inputs shows, if it is anything but agreement."""
    inputs = [*[answer.counterexample] * (answer.counterexample is not None), *answer.suspects, *answer.samples]
    if not inputs:
        return None
    lab = Lab(task.change, task.symbols, deep=True)
    target = lab.target()
    assert target is not None  # The search has called it.
    lab.prepare(target)
    reproducer = Reproducer(lab, Rules(set()))
    for given in inputs:
        with contextlib.suppress(Flaky):
            if given is not None and (found := _run(task, reproducer, given, searched, given is answer.counterexample)):
                return found
    if answer.counterexample is None:
        return None
    call = summary(task.as_input(answer.counterexample))
    message = f"not proved: the solver tells the versions apart on {call}, but running it shows no difference."
    return unverified(searched, "unsupported", message)


def _run(task: Task, reproducer: Reproducer, given: Given, searched: Result, is_expected: bool) -> Result | None:
    bound = task.as_input(given, bind=True)
    run = reproducer.alone(bound, Guesswork.STATED, copies=1 + is_expected, patient=True)
    if run.found is None:
        return None
    if run.found.aspect in ("stall", "termination"):
        finished = run.old if ran(run.old) else run.new
        if run.found.aspect == "stall" or finished["steps"] >= FEW_STEPS or not _is_tiny(given):
            which = "the new version" if finished is run.old else "the baseline"
            return unverified(searched, "timeout", f"not proved: {summary(bound)} does not finish in {which}.")
    elif run.found.aspect in DOUBTS:
        return None
    elif run.found.aspect in ("value", "exception"):
        short = reproducer.alone(task.as_input(given), Guesswork.STATED, patient=True)
        run = short if short.found else run
    if (difference := reproducer.tell(run, Guesswork.STATED)) is None:
        return None
    return dataclasses.replace(
        searched,
        verdict="changed",
        reason=None,
        message=difference.story,
        differences=(difference,),
        unreached_lines=(),
    )


def _is_tiny(given: Given) -> bool:
    """Honest code may take any time on a large number."""
    return all(not isinstance(value, int) or abs(value) <= TINY for value in given.values())


def unverified(searched: Result, reason: Reason, message: str) -> Result:
    lines = searched.unreached_lines if reason == "unreached" else ()
    return dataclasses.replace(searched, verdict="unverified", reason=reason, message=message, unreached_lines=lines)


def with_proof(searched: Result, proof: Proof, remark: str = "") -> Result:
    return dataclasses.replace(
        searched, verdict="same", reason=None, message=proof.story + remark, unreached_lines=(), proof=proof
    )
