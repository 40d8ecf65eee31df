"""Writes a formula in SMT-LIB, over integers or over bit vectors that are wide enough never to overflow."""

from __future__ import annotations

import re
from dataclasses import dataclass

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, Term

BITWISE = ("bvand", "bvor", "bvxor")
CONNECTIVES = {"le": "<=", "eq": "=", "not": "not", "and": "and", "ite": "ite", "mul": "*"}
WIDEST_VECTOR = 1100


@dataclass(frozen=True)
class Script:
    text: str
    logic: str
    variables: dict[str, Term]
    is_loose: bool = False  # It has more solutions than the formula, so only "there is none" can be believed.


class Unbounded(Exception):
    """A term needs more bits than any vector has."""


def is_nonlinear(term: Term) -> bool:
    return term.op in ("mul", "div", "mod") and isinstance(term.args[1], Term)


def over_integers(formula: Term, linear: bool = False) -> Script:
    """With `linear`, products and quotients of unknowns are unknowns themselves."""
    parts = t.below(formula)
    variables = {_name(term): term for term in parts if term.op == "var"}
    unknowns = variables | {_name(term): term for term in parts if linear and is_nonlinear(term)}
    declared = {name: "Int" if term.span else "Bool" for name, term in unknowns.items()}
    facts = [_name(formula)]
    for name, term in unknowns.items():
        low, high = term.span or t.ANY
        facts += [f"(<= {_name(low)} {name})"] if isinstance(low, int) else []
        facts += [f"(<= {name} {_name(high)})"] if isinstance(high, int) else []
        if term.op == "mod":
            b = _name(term.args[1])
            facts += [f"(=> (> {b} 0) (and (<= 0 {name}) (< {name} {b})))"]
            facts += [f"(=> (< {b} 0) (and (>= 0 {name}) (> {name} {b})))"]
    bindings = [(_name(term), _integer(term, declared, facts)) for term in parts if _name(term) not in unknowns]
    logic = "QF_NIA" if not linear and any(map(is_nonlinear, parts)) else "QF_LIA"
    return Script(_text(declared, bindings, facts), logic, variables, len(declared) > len(variables))


def _name(x: Expr) -> str:
    return f"t{x.serial}" if isinstance(x, Term) else f"(- {-x})" if x < 0 else str(x)


def _text(declared: dict[str, str], bindings: list[tuple[str, str]], facts: list[str]) -> str:
    head = "".join(f"(declare-const {name} {sort})\n" for name, sort in declared.items())
    lets = "".join(f"(let (({name} {value}))\n" for name, value in bindings)
    return f"{head}(assert {lets}(and true {' '.join(facts)}){')' * len(bindings)})\n"


def _integer(term: Term, declared: dict[str, str], facts: list[str]) -> str:
    names = [_name(part) for part in term.args]
    if term.op in CONNECTIVES:
        return f"({CONNECTIVES[term.op]} {' '.join(names)})"
    if term.op == "sum":
        return f"(+ {names[0]} {' '.join(f'(* {a} {b})' for a, b in zip(names[1::2], names[2::2], strict=True))})"
    a, b = names
    if term.op in BITWISE:
        both = _conjunction(term, declared, facts)
        return both if term.op == "bvand" else f"(- (+ {a} {b}) (* {1 if term.op == 'bvor' else 2} {both}))"
    if t.span(term.args[1])[0] >= 0:
        return f"({term.op} {a} {b})"
    # SMT-LIB's remainder is never negative; Python's follows the divisor.
    quotient = f"(ite (> {b} 0) (div {a} {b}) (div (- {a}) (- {b})))"
    remainder = f"(ite (> {b} 0) (mod {a} {b}) (- (mod (- {a}) (- {b}))))"
    return quotient if term.op == "div" else remainder


def _conjunction(term: Term, declared: dict[str, str], facts: list[str]) -> str:
    """`a & b`. With a constant it is arithmetic. Otherwise it is an unknown, of which some true things are said."""
    mask, (a, b) = term.args[0], map(_name, term.args)
    if not isinstance(mask, Term):
        runs = re.finditer("1+", f"{~mask if mask < 0 else mask:b}"[::-1])
        fields = (f"(* {1 << run.start()} (mod (div {b} {1 << run.start()}) {1 << len(run[0])}))" for run in runs)
        kept = f"(+ 0 {' '.join(fields)})"
        return f"(- {b} {kept})" if mask < 0 else kept
    both = f"{a}_{b}"
    declared[both] = "Int"
    facts += [f"(=> (>= {x} 0) (and (<= 0 {both}) (<= {both} {x})))" for x in (a, b)]
    facts.append(f"(=> (and (< {a} 0) (< {b} 0)) (and (<= {both} {a}) (<= {both} {b})))")
    facts.append(f"(=> (or (< {a} 0) (< {b} 0)) (> {both} (+ {a} {b})))")
    facts.append(f"(=> (= {a} {b}) (= {both} {a}))")
    return both


def over_vectors(formula: Term) -> Script:
    """Exact. An unbounded term is fine as long as only its low bits matter."""
    writer = _Vectors()
    facts = [writer.flag(formula)]
    declared, bindings = dict.fromkeys(map(_name, writer.flags), "Bool"), []
    for term, demanded in writer.demanded.items():
        low, high = t.span(term)
        width = max(*demanded, t.signed_bits(*((end, end) for end in (low, high, 0) if isinstance(end, int))) or 1)
        width += 2  # With an open end, every pattern of the low bits must fit beside the other end.
        name = _name(term)
        declared[name] = f"(_ BitVec {width})"
        bindings += [(f"{name}_{bits}", _low_bits(name, bits)) for bits in demanded]
        facts += [f"(bvsle {_constant(low, width)} {name})"] if isinstance(low, int) else []
        facts += [f"(bvsle {name} {_constant(high, width)})"] if isinstance(high, int) else []
    variables = {_name(term): term for term in (*writer.flags, *writer.demanded)}
    return Script(_text(declared, [*bindings, *writer.bindings.items()], facts), "QF_BV", variables)


def _constant(value: int, width: int) -> str:
    return f"(_ bv{value % (1 << width)} {width})"


def _low_bits(vector: str, width: int) -> str:
    return f"((_ extract {width - 1} 0) {vector})"


def _width(*parts: Expr) -> int:
    bits = t.signed_bits(*map(t.span, parts))
    if bits is None or bits > WIDEST_VECTOR:
        raise Unbounded
    return bits


class _Vectors:
    def __init__(self) -> None:
        self.bindings: dict[str, str] = {}
        self.demanded: dict[Term, set[int]] = {}  # For each integer variable, the numbers of low bits that are read.
        self.flags: set[Term] = set()

    def flag(self, term: Term) -> str:
        name = _name(term)
        if term.op == "var":
            self.flags.add(term)
        elif name not in self.bindings:
            if term.op in ("le", "eq"):
                width = _width(*term.args)
                # Equal numbers of one sign are equal in one bit fewer, which may be all that was computed.
                width -= term.op == "eq" and width > 1 and all(t.span(part)[0] >= 0 for part in term.args)
                parts = [self._bits(part, width) for part in term.args]
            else:
                parts = [self.flag(part) for part in term.args]
            self.bindings[name] = f"({'bvsle' if term.op == 'le' else CONNECTIVES[term.op]} {' '.join(parts)})"
        return name

    def _bits(self, x: Expr, width: int) -> str:
        """The lowest `width` bits of `x`."""
        if not isinstance(x, Term):
            return _constant(x, width)
        name, own = f"{_name(x)}_{width}", t.signed_bits(t.span(x))
        if own and own < width:
            return f"((_ sign_extend {width - own}) {self._bits(x, own)})"
        if x.op == "var":
            self.demanded.setdefault(x, set()).add(width)
        elif name not in self.bindings:
            self.bindings[name] = self._compute(x, width)
        return name

    def _compute(self, x: Term, width: int) -> str:
        if x.op == "sum":
            constant, parts = t.summands(x)
            products = (f"(bvmul {_constant(factor, width)} {self._bits(part, width)})" for factor, part in parts)
            return f"(bvadd {_constant(constant, width)} {' '.join(products)})"
        if x.op == "ite":
            return f"(ite {self.flag(x.args[0])} {self._bits(x.args[1], width)} {self._bits(x.args[2], width)})"
        a, b = x.args
        if x.op in (*BITWISE, "mul"):
            return f"({'bvmul' if x.op == 'mul' else x.op} {self._bits(a, width)} {self._bits(b, width)})"
        if not isinstance(b, Term) and b.bit_count() == 1:
            shift = b.bit_length() - 1
            if x.op == "div":
                return f"((_ extract {width + shift - 1} {shift}) {self._bits(a, width + shift)})"
            return f"((_ zero_extend {max(width - shift, 0)}) {self._bits(a, min(width, shift))})"
        full = max(_width(a, b) + 1, width)
        top, bottom = self._bits(a, full), self._bits(b, full)
        if t.span(a)[0] >= 0 and t.span(b)[0] >= 0:
            return _low_bits(f"({'bvudiv' if x.op == 'div' else 'bvurem'} {top} {bottom})", width)
        rest = f"(bvsmod {top} {bottom})"
        rounded = f"(ite (= {rest} (bvsrem {top} {bottom})) {_constant(0, full)} {_constant(1, full)})"
        return _low_bits(f"(bvsub (bvsdiv {top} {bottom}) {rounded})" if x.op == "div" else rest, width)
