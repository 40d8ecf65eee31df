"""Checks inputs of growing size until the versions differ or time runs out. Runs in the solver's process."""

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Iterator

from probemark.solver.logic import terms as t
from probemark.solver.logic.solver import Disputed, Solution, Solver, SolverTimeout
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.job import FIRST_BOUND, ArgumentValues, SolverAnswer, SolverOptions, SolverQuestion
from probemark.solver.symbolic import arguments
from probemark.solver.symbolic.arguments import ArgumentShape
from probemark.solver.symbolic.encoding import Encoding
from probemark.solver.symbolic.machine import Exclusions
from probemark.solver.symbolic.values import Unsupported

# Those below the first bound are what is left to say if the time runs out on the way there.
BOUNDS = (4, 6, FIRST_BOUND, 12, 16, 24, 32, 48, 64, 128, 256, 512, 1024)
LAST_LENGTH_BOUND = 128
QUICK_SECONDS = 2.0
MOST_SLOWDOWN = 4
SMALL_COST = 200  # Of an int between -100 and 100.


class _DifferenceFound(Exception):
    """Ends the work once a counterexample is stored."""


def improving_answers(subject: SolverQuestion, options: SolverOptions) -> Iterator[SolverAnswer]:
    """Yields answers, each of which replaces the one before, so that the process can be ended at any time."""
    t.clear_shared_terms()
    deepening = _Deepening(subject, options)
    try:
        yield from deepening.answers()
    except _DifferenceFound:
        yield deepening.answer("differs")
    except Disputed:
        yield deepening.answer("disputed")
    except SolverTimeout:
        yield deepening.best_answer()
    except (Unsupported, RecursionError, OverflowError, MemoryError) as error:
        if deepening.best_answer().status == "timeout":  # A proof up to a smaller bound stands.
            deepening.cause = str(error) if isinstance(error, Unsupported) else "values of this size or depth"
        yield deepening.best_answer()


class _Deepening:
    """The progress on one question: what has been found, and the largest bound that has been proved."""

    def __init__(self, subject: SolverQuestion, options: SolverOptions) -> None:
        self._subject, self._options, self._started = subject, options, time.monotonic()
        self._solver = Solver(self._started + options.seconds, options.cross_check)
        self._found = SolverAnswer(unreached=list(range(len(subject.sites))))
        self._proved: SolverAnswer | None = None
        self._has_input = self._may_have_input = False
        self._sides_with_suspect: set[int] = set()
        self._deepen_until, self._cpu_at_start = 0.0, time.process_time()
        self.cause = ""

    def answer(self, status: str, **fields: object) -> SolverAnswer:
        """A copy of what has been found so far, with this status."""
        found = dataclasses.replace(self._found, status=status, cause=self.cause, **fields)  # type: ignore[arg-type]
        return dataclasses.replace(found, samples=list(found.samples), is_confirmed=self._solver.has_confirmed)

    def best_answer(self) -> SolverAnswer:
        """`unsupported` if an input meets unsupported code, else the deepest proof so far, else `timeout`."""
        if self.cause or not self._proved:
            return self.answer("unsupported" if self.cause else "timeout")
        return self.answer("proved", bound=self._proved.bound, limits=self._proved.limits)

    def answers(self) -> Iterator[SolverAnswer]:
        """Yields an answer for each bound in turn, until a proof is complete or a larger bound cannot help."""
        parameters = self._subject.parameters
        has_lengths = any(arguments.count_lengths(item.hint) for item in parameters)
        is_nested = any(arguments.is_nested(item.hint) for item in parameters)
        if has_lengths and (settled := self._at_any_length()):
            yield settled
            return
        done: dict[ArgumentShape, list[str]] = {}  # With the limits that each has met.
        bounds = (self._options.bound,) if self._options.bound else BOUNDS
        for bound in bounds:
            for length in range(bound + 1 if has_lengths else 1):
                for shape in arguments.shapes(parameters, length):
                    if shape not in done or done[shape] or is_nested:
                        done[shape] = self._solve_encoding(Encoding(self._subject, shape, bound, self._solver))
            limits = [f"lengths up to {bound}"] if has_lengths else []
            if is_nested:
                limits.append(f"inner lengths up to {arguments.inner_bound(bound)}")
            limits += sorted(set(itertools.chain(*done.values())))
            is_last = not limits or (has_lengths and bound >= LAST_LENGTH_BOUND)
            if self._solver.narrowed_to:
                limits.append(f"ints of up to {self._solver.narrowed_to} bits")
            if self._has_input:
                self._proved = SolverAnswer(bound=bound if limits else None, limits=limits)
            if not self._has_input and not self.cause:
                yield self.answer("empty" if has_lengths or self._may_have_input else "contradictory", limits=limits)
            else:
                yield self.best_answer()
            if is_last or (self.cause and bound >= FIRST_BOUND):
                return
            if bound >= FIRST_BOUND and self._has_input:
                self._limit_deepening(bound)

    def _limit_deepening(self, bound: int) -> None:
        """Brings the deadline forward once there is a proof. Less so while some site has not been reached."""
        if bound == FIRST_BOUND:
            # A busy machine must not make a proof shallower than a quiet one would.
            slowdown = (time.monotonic() - self._started) / max(time.process_time() - self._cpu_at_start, 0.01)
            self._deepen_until = time.monotonic() + self._options.deepening * min(max(slowdown, 1), MOST_SLOWDOWN)
        patient_until = self._started + self._options.seconds / 2 if self._found.unreached else 0
        self._solver.deadline = min(self._solver.deadline, max(self._deepen_until, patient_until))

    def _at_any_length(self) -> SolverAnswer | None:
        """Briefly tries for an answer that holds for sequences of every length, and returns None if there is none.

        This settles code that only measures and indexes its sequences, and assumptions that no input meets.
        """
        whole = self._solver.deadline
        self._solver.deadline = min(whole, time.monotonic() + QUICK_SECONDS)
        try:
            with contextlib.suppress(Unsupported, SolverTimeout):
                shapes = (ArgumentShape(None, shared) for shared in arguments.sharings(self._subject.parameters))
                encoded = [Encoding(self._subject, shape, FIRST_BOUND, self._solver) for shape in shapes]
                if not any(self._solver.may_hold(encoding.allowed) for encoding in encoded):
                    return self.answer("contradictory")
                uncovered = (t.and_(encoding.allowed, t.not_(encoding.covered)) for encoding in encoded)
                gaps = list(map(self._solver.may_hold, uncovered))
                for encoding in encoded:
                    if any(gaps):  # No proof can come of this, but a counterexample or a sample still can.
                        self._stop_if_different(encoding, QUICK_SECONDS / 4)
                        self._sample_sites(encoding, encoding.allowed, QUICK_SECONDS / 4)
                    else:
                        self._solve_encoding(encoding)
                if not any(gaps) and self._has_input and not self._solver.narrowed_to:
                    return self.answer("proved")
        finally:
            self._solver.deadline, self._solver.narrowed_to, self._has_input = whole, None, False
        return None

    def _stop_if_different(self, encoding: Encoding, seconds: float | None = None) -> None:
        """Stores a counterexample and raises `_DifferenceFound`, if there is one."""
        if (model := self._solver.solve(encoding.differs, seconds)) is not None:
            self._solver.deadline = self._started + self._options.seconds
            self._found.counterexample = self._arguments_of(encoding, encoding.differs, model, self._options.minimize)
            raise _DifferenceFound

    def _solve_encoding(self, encoding: Encoding) -> list[str]:
        """Asks the solver about one combination of argument types, and ends the whole search if the versions differ.

        Otherwise it notes what cannot be read and an input for each site, and returns the bounds that left inputs out.
        """
        solver, found = self._solver, self._found
        self._stop_if_different(encoding)
        found.constants = sorted({*found.constants, *encoding.constants})
        self.cause = self.cause or next(self._applying(encoding, encoding.unsupported, exactly=True), "")
        limits = list(self._applying(encoding, [note for notes in encoding.beyond_bound for note in notes]))
        self._may_have_input |= bool(limits)
        self._has_input = self._has_input or solver.solve(encoding.covered) is not None
        self._sample_sites(encoding, encoding.allowed if self.cause else encoding.covered)
        if limits and len(encoding.beyond_bound) == 2:
            for side, notes in enumerate(encoding.beyond_bound):
                self._find_suspect(encoding, side, notes)
        return limits

    def _applying(self, encoding: Encoding, notes: Exclusions, exactly: bool = False) -> Iterator[str]:
        """The descriptions of the exclusions that some allowed input meets or, without `exactly`, may meet."""
        for words in dict.fromkeys(words for _, words in notes):
            formula = t.and_(encoding.allowed, t.any_of(guard for guard, other in notes if other == words))
            # To state a limit that no input meets does no harm, so that question gets little time.
            if self._solver.solve(formula) is not None if exactly else self._solver.may_hold(formula, QUICK_SECONDS):
                yield words

    def _sample_sites(self, encoding: Encoding, where: Expr, seconds: float | None = None) -> None:
        """Stores inputs that meet `where` and reach sites. A quick look, with `seconds`, leaves the sites pending."""
        found, pending = self._found, list(self._found.unreached)
        while pending:
            formula = t.and_(where, t.any_of(encoding.visits[index] for index in pending))
            if (model := self._solver.solve(formula, seconds)) is None:
                return
            found.samples.append(encoding.arguments.given(model := self._with_small_values(encoding, formula, model)))
            hits = t.evaluate([encoding.visits[index] for index in pending], model)
            found.sampled = found.sampled | {*itertools.compress(pending, hits)}
            pending = [index for index, is_hit in zip(pending, hits, strict=True) if not is_hit]
            if seconds is None:
                found.unreached = pending

    def _find_suspect(self, encoding: Encoding, side: int, notes: Exclusions) -> None:
        """Stores an input that passes the bound in this version alone, which may never finish on it."""
        others = (t.not_(guard) for guard, _ in encoding.beyond_bound[1 - side])
        formula = t.and_(encoding.allowed, t.any_of(guard for guard, _ in notes), *others)
        if side not in self._sides_with_suspect and (model := self._solver.solve(formula)) is not None:
            self._sides_with_suspect.add(side)
            self._found.suspects = [*self._found.suspects, self._arguments_of(encoding, formula, model, True)]

    def _with_small_values(self, encoding: Encoding, formula: Expr, model: Solution) -> Solution:
        """A solution with small values if one is found quickly, else `model`. Samples are run, and may be kept."""
        costs = encoding.arguments.costs
        with contextlib.suppress(SolverTimeout):
            if any(cost > SMALL_COST for cost in t.evaluate(costs, model)):
                small = t.and_(formula, *(t.le(cost, SMALL_COST) for cost in costs))
                return self._solver.solve(small, QUICK_SECONDS / 8) or model
        return model

    def _arguments_of(self, encoding: Encoding, formula: Expr, model: Solution, minimize: bool) -> ArgumentValues:
        """The arguments in a solution of `formula`: in `model`, or with `minimize` in the simplest one."""
        if minimize:
            model = self._solver.smallest(formula, model, encoding.arguments.costs)
        return encoding.arguments.given(model)
