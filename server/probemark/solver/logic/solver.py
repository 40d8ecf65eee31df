"""Decides a formula with Z3, over integers or bit vectors, whichever answers. Every solution is checked."""

import contextlib
import itertools
import math
import time
from collections.abc import Iterator
from typing import Any

import z3  # type: ignore[import-untyped]

from probemark.solver.logic import terms as t
from probemark.solver.logic.smtlib import SmtScript, TooManyBits, is_nonlinear, over_integers, over_vectors
from probemark.solver.logic.terms import BITWISE, Expr, SmtTerm

Solution = dict[SmtTerm, Any]
Originals = dict[SmtTerm, SmtTerm]  # For each copy of a variable, the variable.
FIRST_SECONDS = 1.5
BRIEF_SECONDS = 0.3
SHRINK_SECONDS = 3.0
NARROW_WIDTHS = (6, 13, 24)  # Widths at which a solution is looked for. Finding none there proves nothing.
PROOF_WIDTH = 66  # Finding no solution at this width counts as a proof that states the width as a limit.
SMALL_VALUE = 34
MOST_VARIABLES_TO_SPLIT = 3


class SolverTimeout(Exception):
    """The deadline passed before the formula was decided."""


class Disputed(Exception):
    """The second solver does not confirm the first."""


class Solver:
    """Decides formulas before a deadline. With `cross_check`, cvc5 must confirm each "no solution"."""

    def __init__(self, deadline: float, cross_check: bool = False) -> None:
        self.deadline = deadline
        self.narrowed_to: int | None = None  # Set once "no solution" was shown only for integers of so many bits.
        self.has_confirmed = False
        self._cross_check = cross_check

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise SolverTimeout

    def solve(self, formula: Expr, seconds: float | None = None) -> Solution | None:
        """A solution of the formula, or None if there is none. Raises `SolverTimeout` if it cannot tell.

        Without `seconds`, None may hold only for ints of `PROOF_WIDTH` bits or more, and then `narrowed_to` is set.
        """
        if not isinstance(formula, SmtTerm):
            return {} if formula else None
        end = min(self.deadline, time.monotonic() + seconds) if seconds else self.deadline
        if any(map(is_nonlinear, t.subterms(formula))):
            if self._is_refuted_linearly(formula):
                return None
            if (small := self._small_variable(formula)) is not None:
                return self._solve_by_cases(formula, small, end if seconds else None)
        narrowed, had_false_solution, refuted_width = None, False, 0
        for bits, script, names, allowance in self._attempts(formula):
            left = end - time.monotonic()
            if left <= 0 or (bits and bits <= refuted_width) or (script.is_loose and (had_false_solution or narrowed)):
                continue
            is_enough = bits is None or (bits >= PROOF_WIDTH and not seconds)
            status, found = self._check(script, min(left, allowance), is_enough)
            if status == "sat":
                model = {names.get(term, term): value for term, value in found.items()}
                if t.evaluate([formula], model)[0]:
                    return model
                had_false_solution = had_false_solution or script.is_loose
            if bits and status == "unsat":
                refuted_width = bits
            if status == "unsat" and is_enough:
                if bits is None:
                    return None
                narrowed = bits
        if narrowed is None:
            raise SolverTimeout
        self.narrowed_to = min(narrowed, self.narrowed_to or narrowed)
        return None

    def _is_refuted_linearly(self, formula: SmtTerm) -> bool:
        """Whether Z3 shows at once that there is no solution, even with any values for the nonlinear terms."""
        return self._check(over_integers(formula, linear=True), BRIEF_SECONDS, is_enough=True)[0] == "unsat"

    def _check(self, script: SmtScript, seconds: float, is_enough: bool) -> tuple[str, Solution]:
        """Runs Z3. If "no solution" `is_enough` for a proof, cvc5 must confirm it when the user asked for that."""
        status, found = _run_z3(script, seconds)
        if status == "unsat" and is_enough and self._cross_check:
            _confirm_with_cvc5(script, self.deadline - time.monotonic())
            self.has_confirmed = True
        return status, found

    def _small_variable(self, formula: SmtTerm) -> SmtTerm | None:
        """A variable that is small in every solution, such as the count of an unrolled loop, or None."""
        variables = [term for term in t.subterms(formula) if term.op == "var" and term.span]
        if len(variables) > MOST_VARIABLES_TO_SPLIT:
            return None
        for term in variables:
            large = t.and_(formula, t.not_(t.between(-SMALL_VALUE, term, SMALL_VALUE)))
            if large is False or self._is_refuted_linearly(large):
                return term
        return None

    def _solve_by_cases(self, formula: SmtTerm, small: SmtTerm, end: float | None) -> Solution | None:
        """Solves the formula for each value of a small variable in turn, which often makes it linear."""
        low, high = t.span(small)
        for value in sorted(range(max(low, -SMALL_VALUE), min(high, SMALL_VALUE) + 1), key=abs):
            if (left := (end or self.deadline) - time.monotonic()) <= 0:
                raise SolverTimeout
            model = self.solve(t.substitute([formula], {small: value})[0], left if end else None)
            if model is not None:
                return model | {small: value}
        return None

    def may_hold(self, formula: Expr, seconds: float = BRIEF_SECONDS) -> bool:
        """False only if the formula is shown, within `seconds`, to have no solution."""
        self.check_time()
        try:
            return self.solve(formula, seconds) is not None
        except SolverTimeout:
            return True

    def smallest(self, formula: Expr, model: Solution, costs: list[Expr]) -> Solution:
        """A simpler solution than `model`: each cost is lowered in turn, by bisection, while answers come quickly."""
        end = time.monotonic() + SHRINK_SECONDS
        for cost in costs:
            low, best = 0, t.evaluate([cost], model)[0]
            while low < best and time.monotonic() < end:
                middle, found = min((low + best) // 2, low * low * 4), None
                with contextlib.suppress(SolverTimeout):
                    found = self.solve(t.and_(formula, t.le(cost, middle)), BRIEF_SECONDS * 2)
                if found is None:
                    low = middle + 1
                else:
                    model, best = found, t.evaluate([cost], found)[0]
            formula = t.and_(formula, t.le(cost, best))
        return model

    def _attempts(self, formula: SmtTerm) -> Iterator[tuple[int | None, SmtScript, Originals, float]]:
        """The ways to put the formula to Z3, in the order to try them.

        Each is the width that inputs are cut to, the script, its variables' originals, and the seconds that it gets.
        """
        parts = t.subterms(formula)
        # Code that wraps to a machine word takes remainders by a power of two from 256 up.
        moduli = (term.args[1] for term in parts if term.op == "mod" and isinstance(term.args[1], int))
        is_bitwise = any(term.op in BITWISE for term in parts) or any(n >= 256 and n.bit_count() == 1 for n in moduli)
        exact = _as_vectors(formula, None) if is_bitwise else None
        if exact:
            yield None, *exact, FIRST_SECONDS * 2
        integers = over_integers(formula)
        yield None, integers, {}, FIRST_SECONDS
        exact = exact or _as_vectors(formula, None)
        constants = (abs(part).bit_length() for term in parts for part in term.args if isinstance(part, int))
        widths = NARROW_WIDTHS if exact else (*NARROW_WIDTHS, max(PROOF_WIDTH, max(constants, default=0) + 2))
        if is_bitwise or integers.logic != "QF_LIA":
            for allowance, bits in itertools.product((FIRST_SECONDS, FIRST_SECONDS * 3), widths):
                if narrow := _as_vectors(formula, bits):
                    yield bits, *narrow, allowance
        if exact:
            yield None, *exact, (self.deadline - time.monotonic()) / (1 if integers.is_loose else 2)
        elif is_bitwise and (narrow := _as_vectors(formula, widths[-1])):
            yield widths[-1], *narrow, math.inf
        yield None, integers, {}, math.inf


def _stated_spans(formula: SmtTerm) -> dict[SmtTerm, t.Span]:
    """The span of each integer variable, narrowed by the conditions such as `0 <= x` that the formula requires."""
    spans = {term: t.span(term) for term in t.subterms(formula) if term.op == "var" and term.span}
    if formula.op != "and":
        return spans
    for fact in formula.args:
        if fact.op == "le":
            (lower, upper), gap = fact.args, 0
        elif fact.op == "not" and fact.args[0].op == "le":
            (upper, lower), gap = fact.args[0].args, 1
        else:
            continue
        if lower in spans and isinstance(upper, int):
            spans[lower] = (spans[lower][0], min(spans[lower][1], upper - gap))
        elif upper in spans and isinstance(lower, int):
            spans[upper] = (max(spans[upper][0], lower + gap), spans[upper][1])
    return spans


def _as_vectors(formula: SmtTerm, bits: int | None) -> tuple[SmtScript, Originals] | None:
    """The formula over bit vectors, and the original of each variable in it; or None if it cannot be written so.

    The variables are copies with their stated spans. With `bits`, the infinite spans are cut to that width.
    """
    copies, facts = {}, []
    for term, (low, high) in _stated_spans(formula).items():
        if bits and t.signed_bits((low, high)) is None:
            low, high = max(low, -(1 << bits - 1)), min(high, (1 << bits - 1) - 1)
        if low > high:
            return None
        # One value more than is needed, so that no variable folds away and goes missing from the solution.
        copies[term] = t.variable(f"{term.args[0]}'", (low, max(high, low + 1)))
        facts.append(t.le(copies[term], high))
    narrow = t.and_(t.substitute([formula], copies)[0], *facts)
    names = {copy: term for term, copy in copies.items()}
    try:
        if isinstance(narrow, SmtTerm):
            script = over_vectors(narrow)
        else:
            script = SmtScript(f"(assert {str(narrow).lower()})", "QF_BV", {})
    except TooManyBits:
        return None
    script.variables.update({f"t{copy.serial}": copy for copy in names})
    return script, names


def _run_z3(script: SmtScript, seconds: float) -> tuple[str, Solution]:
    """Z3's answer (`sat`, `unsat` or `unknown`), and its solution if it has one."""
    solver = z3.SimpleSolver() if script.logic == "QF_LIA" else z3.SolverFor(script.logic)
    solver.set("timeout", max(int(seconds * 1000), 1))
    solver.from_string(script.text)
    status = str(solver.check())
    if status != "sat":
        return status, {}
    solution = solver.model()
    found = dict(zip(script.variables.values(), t.evaluate(list(script.variables.values()), {}), strict=True))
    for declared in solution.decls():
        if (term := script.variables.get(declared.name())) is not None:
            value = solution[declared]
            if term.span:
                found[term] = value.as_signed_long() if script.logic == "QF_BV" else value.as_long()
            else:
                found[term] = z3.is_true(value)
    return status, found


def _confirm_with_cvc5(script: SmtScript, seconds: float) -> None:
    """Raises `Disputed` if cvc5 finds a solution of the script, and `SolverTimeout` if it cannot tell."""
    import cvc5  # type: ignore[import-untyped]

    solver = cvc5.Solver(cvc5.TermManager())
    solver.setOption("tlimit-per", str(max(int(seconds * 1000), 1)))
    parser = cvc5.InputParser(solver)
    logic = "QF_BV" if script.logic == "QF_BV" else "QF_NIA"
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"(set-logic {logic})\n{script.text}", "formula")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(solver, parser.getSymbolManager())
    answer = solver.checkSat()
    if answer.isSat():
        raise Disputed
    if not answer.isUnsat():
        raise SolverTimeout
