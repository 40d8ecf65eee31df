"""Decides a formula with Z3, over integers or bit vectors, whichever answers. Every solution is checked."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any

import z3  # type: ignore[import-untyped]

from probemark.solver.logic import terms as t
from probemark.solver.logic.smtlib import BITWISE, Script, Unbounded, is_nonlinear, over_integers, over_vectors
from probemark.solver.logic.terms import Expr, Term

Model = dict[Term, Any]
FIRST_SECONDS = 1.5
GLANCE_SECONDS = 0.3
SHRINK_SECONDS = 3.0
NARROW = (6, 13, 24)  # Widths at which a solution is looked for. Finding none there proves nothing.
WIDE = 66
FEW = 34
MOST_SPLIT = 3


class OutOfTime(Exception):
    pass


class Disputed(Exception):
    """The second solver does not confirm the first."""


class Solver:
    def __init__(self, deadline: float, cross_check: bool = False) -> None:
        self.deadline = deadline
        self.narrowed_to: int | None = None  # Set once "no solution" was shown only for integers of so many bits.
        self.has_confirmed = False
        self._cross_check = cross_check

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def solve(self, formula: Expr, seconds: float | None = None) -> Model | None:
        """None if there is no solution. An answer that is wanted within `seconds` is never a narrowed one."""
        if not isinstance(formula, Term):
            return {} if formula else None
        end = min(self.deadline, time.monotonic() + seconds) if seconds else self.deadline
        if any(map(is_nonlinear, t.below(formula))):
            if self._refutes(over_integers(formula, linear=True)):
                return None
            if (few := self._with_few_values(formula)) is not None:
                return self._case_by_case(formula, few, seconds and end)
        spans, narrowed, loose, emptied = _stated_spans(formula), None, False, 0
        for bits, script, names, patience in self._attempts(formula, spans):
            left = end - time.monotonic()
            if left <= 0 or (bits and bits <= emptied) or (script.is_loose and (loose or narrowed)):
                continue
            is_enough = bits is None or (bits >= WIDE and not seconds)
            status, found = _run_z3(script, min(left, patience))
            if status == "sat":
                model = {names.get(term, term): value for term, value in found.items()}
                if t.evaluate([formula], model)[0]:
                    return model
                loose = loose or script.is_loose
            emptied = bits if bits and status == "unsat" else emptied
            if status == "unsat" and is_enough:
                self._have_confirmed(script)
                if bits is None:
                    return None
                narrowed = bits
        if narrowed is None:
            raise OutOfTime
        self.narrowed_to = min(narrowed, self.narrowed_to or narrowed)
        return None

    def _refutes(self, script: Script) -> bool:
        is_refuted = _run_z3(script, GLANCE_SECONDS)[0] == "unsat"
        if is_refuted:
            self._have_confirmed(script)
        return is_refuted

    def _have_confirmed(self, script: Script) -> None:
        if self._cross_check:
            _confirm(script, self.deadline - time.monotonic())
            self.has_confirmed = True

    def _with_few_values(self, formula: Term) -> Term | None:
        """A variable that must be small, such as the count of an unrolled loop."""
        variables = [term for term in t.below(formula) if term.op == "var" and term.span]
        for term in variables if len(variables) <= MOST_SPLIT else ():
            large = t.and_(formula, t.not_(t.between(-FEW, term, FEW)))
            if large is False or self._refutes(over_integers(large, linear=True)):
                return term
        return None

    def _case_by_case(self, formula: Term, few: Term, end: float | None) -> Model | None:
        low, high = t.span(few)
        for value in sorted(range(max(low, -FEW), min(high, FEW) + 1), key=abs):
            if (left := (end or self.deadline) - time.monotonic()) <= 0:
                raise OutOfTime
            model = self.solve(t.substitute([formula], {few: value})[0], end and left)
            if model is not None:
                return model | {few: value}
        return None

    def may_hold(self, formula: Expr, seconds: float = GLANCE_SECONDS) -> bool:
        self.check_time()
        try:
            return self.solve(formula, seconds) is not None
        except OutOfTime:
            return True

    def smallest(self, formula: Expr, model: Model, costs: list[Expr]) -> Model:
        """Lowers each cost in turn, by bisection, for as long as answers come quickly."""
        end = time.monotonic() + SHRINK_SECONDS
        for cost in costs:
            low, best = 0, t.evaluate([cost], model)[0]
            while low < best and time.monotonic() < end:
                middle, found = min((low + best) // 2, low * low * 4), None
                with contextlib.suppress(OutOfTime):
                    found = self.solve(t.and_(formula, t.le(cost, middle)), GLANCE_SECONDS * 2)
                if found is None:
                    low = middle + 1
                else:
                    model, best = found, t.evaluate([cost], found)[0]
            formula = t.and_(formula, t.le(cost, best))
        return model

    def _attempts(
        self, formula: Term, spans: dict[Term, t.Span]
    ) -> Iterator[tuple[int | None, Script, dict[Term, Term], float]]:
        """The width that the inputs are cut to, the script, its variables' real names, and the seconds that it gets."""
        parts = t.below(formula)
        is_bitwise = any(term.op in BITWISE or (term.op == "mod" and _is_word(term.args[1])) for term in parts)
        exact = _as_vectors(formula, spans, None) if is_bitwise else None
        if exact:
            yield None, *exact, FIRST_SECONDS * 2
        integers = over_integers(formula)
        yield None, integers, {}, FIRST_SECONDS
        exact = exact or _as_vectors(formula, spans, None)
        constants = (abs(part).bit_length() for term in parts for part in term.args if isinstance(part, int))
        widths = NARROW if exact else (*NARROW, max(WIDE, max(constants, default=0) + 2))
        is_hard = is_bitwise or integers.logic != "QF_LIA"
        for patience in (FIRST_SECONDS, FIRST_SECONDS * 3) if is_hard else ():
            for bits in widths:
                if narrow := _as_vectors(formula, spans, bits):
                    yield bits, *narrow, patience
        if exact:
            yield None, *exact, (self.deadline - time.monotonic()) / (1 if integers.is_loose else 2)
        elif is_bitwise and (narrow := _as_vectors(formula, spans, widths[-1])):
            yield widths[-1], *narrow, math.inf
        yield None, integers, {}, math.inf


def _is_word(modulus: Expr) -> bool:
    return isinstance(modulus, int) and modulus >= 256 and modulus.bit_count() == 1


def _stated_spans(formula: Term) -> dict[Term, t.Span]:
    """Of each integer variable, given the conditions such as `0 <= x` that the whole formula rests on."""
    spans = {term: t.span(term) for term in t.below(formula) if term.op == "var" and term.span}
    for fact in formula.args if formula.op == "and" else ():
        strict = fact.op == "not"
        if (test := fact.args[0] if strict else fact).op == "le":
            small, large = test.args[::-1] if strict else test.args
            if small in spans and isinstance(large, int):
                spans[small] = (spans[small][0], min(spans[small][1], large - strict))
            elif large in spans and isinstance(small, int):
                spans[large] = (max(spans[large][0], small + strict), spans[large][1])
    return spans


def _as_vectors(formula: Term, spans: dict[Term, t.Span], bits: int | None) -> tuple[Script, dict[Term, Term]] | None:
    twins, facts = {}, []
    for term, (low, high) in spans.items():
        if bits and t.signed_bits((low, high)) is None:
            low, high = max(low, -(1 << bits - 1)), min(high, (1 << bits - 1) - 1)
        if low > high:
            return None
        # One value more than is needed, so that no variable folds away and goes missing from the solution.
        twins[term] = t.variable(f"{term.args[0]}'", (low, high + (low == high)))
        facts.append(t.le(twins[term], high))
    narrow = t.and_(t.substitute([formula], twins)[0], *facts)
    names = {twin: term for term, twin in twins.items()}
    if not isinstance(narrow, Term):
        return Script(f"(assert {str(narrow).lower()})", "QF_BV", {f"t{twin.serial}": twin for twin in names}), names
    try:
        script = over_vectors(narrow)
    except Unbounded:
        return None
    script.variables.update({f"t{twin.serial}": twin for twin in names})
    return script, names


def _run_z3(script: Script, seconds: float) -> tuple[str, Model]:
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
            is_vector = script.logic == "QF_BV"
            found[term] = (value.as_signed_long() if is_vector else value.as_long()) if term.span else z3.is_true(value)
    return status, found


def _confirm(script: Script, seconds: float) -> None:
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
        raise OutOfTime
