"""Really runs what the solver found, in the sandbox. Nothing is `changed` on the solver's word alone."""

import contextlib
from collections.abc import Iterable

from probemark.search.target import load_target
from probemark.solver.problem.job import ArgumentValues
from probemark.verdict.decision.evidence import ProofAttempt
from probemark.verdict.differences.reproduce import Flaky, Reproducer
from probemark.verdict.solving.task import SolverTask


def refutation(task: SolverTask, inputs: Iterable[ArgumentValues | None]) -> ProofAttempt | None:
    """What the first of these inputs shows that does not run alike in both versions."""
    candidates = [given for given in inputs if given is not None]
    if not candidates:
        return None
    reproducer = Reproducer(load_target(task.session, task.symbol, is_deep=True))
    for given in candidates:
        with contextlib.suppress(Flaky):
            if found := _run(task, reproducer, given):
                return found
    return None


def _run(task: SolverTask, reproducer: Reproducer, given: ArgumentValues) -> ProofAttempt | None:
    run = reproducer.rerun(task.as_input(given, bind=True), is_patient=True)
    if run.found is None:
        return None
    largest = max((abs(value) for value in given.values() if isinstance(value, int)), default=0)
    if run.found.aspect in ("stall", "termination") and not run.never_finishes(largest):
        return ProofAttempt("new-unfinished" if run.old.ran else "old-unfinished", input=run.input)
    if run.found.aspect in ("value", "exception"):
        shorter = reproducer.rerun(task.as_input(given), is_patient=True)
        run = shorter if shorter.found else run
    difference = reproducer.difference(run)
    return ProofAttempt("differs", difference=difference) if difference else None
