"""Leads the solver through the shapes of input, from small to large. Runs in the solver's process."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Iterator

from probemark.solver.logic import terms as t
from probemark.solver.logic.solver import Disputed, Model, OutOfTime, Solver
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.job import FIRST_BOUND, Answer, Effort, Given, Subject
from probemark.solver.symbolic import arguments
from probemark.solver.symbolic.arguments import Shape
from probemark.solver.symbolic.encoding import Case, Notes
from probemark.solver.symbolic.values import Unsupported

# Those below the first bound are what is left to say if the time runs out on the way there.
BOUNDS = (4, 6, FIRST_BOUND, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024)
LONGEST_DEEPENED = 128
GLANCE_SECONDS = 2.0
MOST_SLOWDOWN = 4


class _Differs(Exception):
    pass


def decide(subject: Subject, effort: Effort) -> Iterator[Answer]:
    """Each answer replaces the one before, so that the process can be ended at any time."""
    t.forget()
    work = _Work(subject, effort)
    try:
        yield from work.answers()
    except _Differs:
        yield work.answer("differs")
    except Disputed:
        yield work.answer("disputed")
    except OutOfTime:
        yield work.best()
    except (Unsupported, RecursionError, OverflowError, MemoryError) as error:
        if work.best().status == "timeout":  # A proof up to a smaller bound stands.
            work.cause = str(error) if isinstance(error, Unsupported) else "values of this size or depth"
        yield work.best()


class _Work:
    def __init__(self, subject: Subject, effort: Effort) -> None:
        self._subject, self._effort, self._started = subject, effort, time.monotonic()
        self._solver = Solver(self._started + effort.seconds, effort.cross_check)
        self._found = Answer(unreached=list(range(len(subject.sites))))
        self._proved: Answer | None = None
        self._has_input = self._may_have_input = False
        self._suspected: set[int] = set()
        self._calm_until, self._worked_before = 0.0, time.process_time()
        self.cause = ""

    def answer(self, status: str, **fields: object) -> Answer:
        found = dataclasses.replace(self._found, status=status, cause=self.cause, **fields)  # type: ignore[arg-type]
        return dataclasses.replace(found, samples=list(found.samples), is_confirmed=self._solver.has_confirmed)

    def best(self) -> Answer:
        if self.cause or not self._proved:
            return self.answer("unsupported" if self.cause else "timeout")
        return self.answer("proved", bound=self._proved.bound, limits=self._proved.limits)

    def answers(self) -> Iterator[Answer]:
        parameters, effort = self._subject.parameters, self._effort
        has_lengths = arguments.has_lengths(parameters)
        is_nested = any(arguments.is_nested(item.hint) for item in parameters)
        if has_lengths and (settled := self._at_any_length()):
            yield settled
            return
        done: dict[Shape, list[str]] = {}  # With the limits that each has met.
        for bound in (effort.bound,) if effort.bound else BOUNDS:
            for length in range(bound + 1 if has_lengths else 1):
                for shape in arguments.shapes(parameters, length):
                    if shape not in done or done[shape] or is_nested:
                        done[shape] = self._examine(Case(self._subject, shape, bound, self._solver))
            limits = [f"lengths up to {bound}"] * has_lengths
            limits += [f"inner lengths up to {arguments.inner_bound(bound)}"] * is_nested
            limits += sorted(set(itertools.chain(*done.values())))
            is_last = not limits or (has_lengths and bound >= LONGEST_DEEPENED)
            limits += [f"ints of up to {self._solver.narrowed_to} bits"] * bool(self._solver.narrowed_to)
            if self._has_input:
                self._proved = Answer(bound=bound if limits else None, limits=limits)
            if not self._has_input and not self.cause:
                yield self.answer("empty" if has_lengths or self._may_have_input else "contradictory", limits=limits)
            else:
                yield self.best()
            if is_last or (self.cause and bound >= FIRST_BOUND):
                return
            if bound >= FIRST_BOUND and self._has_input:
                self._limit_deepening(bound)

    def _limit_deepening(self, bound: int) -> None:
        """Code that no input within the bound reaches is worth more time."""
        if bound == FIRST_BOUND:
            # A busy machine must not make a proof shallower than a quiet one would.
            slowdown = (time.monotonic() - self._started) / max(time.process_time() - self._worked_before, 0.01)
            self._calm_until = time.monotonic() + self._effort.deepening * min(max(slowdown, 1), MOST_SLOWDOWN)
        patient_until = self._started + self._effort.seconds / 2 if self._found.unreached else 0
        self._solver.deadline = min(self._solver.deadline, max(self._calm_until, patient_until))

    def _at_any_length(self) -> Answer | None:
        """Settles code that only measures and indexes its sequences, and assumptions that nothing meets."""
        whole = self._solver.deadline
        self._solver.deadline = min(whole, time.monotonic() + GLANCE_SECONDS)
        try:
            with contextlib.suppress(Unsupported, OutOfTime):
                shapes = (Shape(None, shared) for shared in arguments.sharings(self._subject.parameters))
                cases = [Case(self._subject, shape, FIRST_BOUND, self._solver) for shape in shapes]
                if not any(self._solver.may_hold(case.allowed) for case in cases):
                    return self.answer("contradictory")
                gaps = [self._solver.may_hold(t.and_(case.allowed, t.not_(case.covered))) for case in cases]
                for case in cases:
                    self._examine(case, is_glance=any(gaps))
                if not any(gaps) and self._has_input and not self._solver.narrowed_to:
                    return self.answer("proved")
        finally:
            self._solver.deadline, self._solver.narrowed_to, self._has_input = whole, None, False
        return None

    def _examine(self, case: Case, is_glance: bool = False) -> list[str]:
        """Gives the limits that leave some of its inputs out. A glance only looks for a difference."""
        solver, found = self._solver, self._found
        if (model := solver.solve(case.differs, GLANCE_SECONDS / 4 if is_glance else None)) is not None:
            solver.deadline = self._started + self._effort.seconds
            found.counterexample = self._given(case, case.differs, model, self._effort.minimize)
            raise _Differs
        if is_glance:
            self._reach(case, case.allowed, GLANCE_SECONDS / 4, counts=False)
            return []
        found.constants = sorted({*found.constants, *case.constants})
        self.cause = self.cause or next(self._met(case, case.stuck, exactly=True), "")
        limits = list(self._met(case, [note for notes in case.left_out for note in notes]))
        self._may_have_input |= bool(limits)
        self._has_input = self._has_input or solver.solve(case.covered) is not None
        self._reach(case, case.allowed if self.cause else case.covered)
        for side, notes in enumerate(case.left_out if limits and len(case.left_out) == 2 else ()):
            self._suspect(case, side, notes)
        return limits

    def _met(self, case: Case, notes: Notes, exactly: bool = False) -> Iterator[str]:
        for words in dict.fromkeys(words for _, words in notes):
            formula = t.and_(case.allowed, t.any_of(guard for guard, other in notes if other == words))
            # To state a limit that no input meets does no harm, so that question gets little time.
            if self._solver.solve(formula) is not None if exactly else self._solver.may_hold(formula, GLANCE_SECONDS):
                yield words

    def _reach(self, case: Case, where: Expr, seconds: float | None = None, counts: bool = True) -> None:
        found, pending = self._found, list(self._found.unreached)
        while pending:
            formula = t.and_(where, t.any_of(case.visits[index] for index in pending))
            if (model := self._solver.solve(formula, seconds)) is None:
                return
            found.samples.append(case.arguments.given(model := self._plain(case, formula, model)))
            hits = t.evaluate([case.visits[index] for index in pending], model)
            found.sampled = found.sampled | {*itertools.compress(pending, hits)}
            pending = [index for index, is_hit in zip(pending, hits, strict=True) if not is_hit]
            found.unreached = pending if counts else found.unreached

    def _suspect(self, case: Case, side: int, notes: Notes) -> None:
        """Beyond the bound in one version alone: it may never finish there."""
        others = (t.not_(guard) for guard, _ in case.left_out[1 - side])
        formula = t.and_(case.allowed, t.any_of(guard for guard, _ in notes), *others)
        if side not in self._suspected and (model := self._solver.solve(formula)) is not None:
            self._suspected.add(side)
            self._found.suspects = [*self._found.suspects, self._given(case, formula, model, True)]

    def _plain(self, case: Case, formula: Expr, model: Model) -> Model:
        """A sample is run, and may be kept, so its values are small if they can be."""
        costs = case.arguments.costs
        with contextlib.suppress(OutOfTime):
            if any(cost > 200 for cost in t.evaluate(costs, model)):
                small = t.and_(formula, *(t.le(cost, 200) for cost in costs))
                return self._solver.solve(small, GLANCE_SECONDS / 8) or model
        return model

    def _given(self, case: Case, formula: Expr, model: Model, minimize: bool) -> Given:
        return case.arguments.given(self._solver.smallest(formula, model, case.arguments.costs) if minimize else model)
