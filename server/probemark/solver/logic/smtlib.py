"""Writes a formula in SMT-LIB, over integers or over bit vectors that are wide enough never to overflow."""

import re
from typing import NamedTuple

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import BITWISE, Expr, SmtTerm

CONNECTIVES = {"le": "<=", "eq": "=", "not": "not", "and": "and", "ite": "ite", "mul": "*"}
WIDEST_VECTOR = 1100


class SmtScript(NamedTuple):
    """A formula as SMT-LIB text, with the term that each variable's name stands for."""

    text: str
    logic: str
    variables: dict[str, SmtTerm]
    is_loose: bool = False  # It has more solutions than the formula, so only "there is none" can be believed.


class TooManyBits(Exception):
    """A term needs more bits than any vector has."""


def is_nonlinear(term: SmtTerm) -> bool:
    """Whether the term multiplies or divides by something that is not a constant."""
    return term.op in ("mul", "div", "mod") and isinstance(term.args[1], SmtTerm)


def over_integers(formula: SmtTerm, linear: bool = False) -> SmtScript:
    """The formula as a script over integers. With `linear`, each nonlinear term is an unknown of its own."""
    parts = t.subterms(formula)
    variables = {_name(term): term for term in parts if term.op == "var"}
    unknowns = variables | {_name(term): term for term in parts if linear and is_nonlinear(term)}
    declared = {name: "Int" if term.span else "Bool" for name, term in unknowns.items()}
    facts = [_name(formula)]
    for name, term in unknowns.items():
        low, high = term.span or t.UNBOUNDED
        if isinstance(low, int):
            facts.append(f"(<= {_name(low)} {name})")
        if isinstance(high, int):
            facts.append(f"(<= {name} {_name(high)})")
        if term.op == "mod":
            b = _name(term.args[1])
            facts += [f"(=> (> {b} 0) (and (<= 0 {name}) (< {name} {b})))"]
            facts += [f"(=> (< {b} 0) (and (>= 0 {name}) (> {name} {b})))"]
    bindings = [(_name(term), _integer_text(term, declared, facts)) for term in parts if _name(term) not in unknowns]
    logic = "QF_NIA" if not linear and any(map(is_nonlinear, parts)) else "QF_LIA"
    return SmtScript(_script_text(declared, bindings, facts), logic, variables, len(declared) > len(variables))


def _name(x: Expr) -> str:
    """How a term or an integer constant is referred to in a script."""
    if isinstance(x, SmtTerm):
        return f"t{x.serial}"
    return f"(- {-x})" if x < 0 else str(x)


def _script_text(declared: dict[str, str], bindings: list[tuple[str, str]], facts: list[str]) -> str:
    """SMT-LIB that declares the unknowns, binds each name to its value in order, and asserts the facts."""
    head = "".join(f"(declare-const {name} {sort})\n" for name, sort in declared.items())
    lets = "".join(f"(let (({name} {value}))\n" for name, value in bindings)
    return f"{head}(assert {lets}(and true {' '.join(facts)}){')' * len(bindings)})\n"


def _integer_text(term: SmtTerm, declared: dict[str, str], facts: list[str]) -> str:
    """One term over integers, with its parts referred to by name. May add to `declared` and `facts`."""
    names = [_name(part) for part in term.args]
    if term.op in CONNECTIVES:
        return f"({CONNECTIVES[term.op]} {' '.join(names)})"
    if term.op == "sum":
        return f"(+ {names[0]} {' '.join(f'(* {a} {b})' for a, b in zip(names[1::2], names[2::2], strict=True))})"
    a, b = names
    if term.op in BITWISE:
        both = _bitwise_and_text(term, declared, facts)
        return both if term.op == "bvand" else f"(- (+ {a} {b}) (* {1 if term.op == 'bvor' else 2} {both}))"
    if t.span(term.args[1])[0] >= 0:
        return f"({term.op} {a} {b})"
    # SMT-LIB's remainder is never negative; Python's follows the divisor.
    quotient = f"(ite (> {b} 0) (div {a} {b}) (div (- {a}) (- {b})))"
    remainder = f"(ite (> {b} 0) (mod {a} {b}) (- (mod (- {a}) (- {b}))))"
    return quotient if term.op == "div" else remainder


def _bitwise_and_text(term: SmtTerm, declared: dict[str, str], facts: list[str]) -> str:
    """The text of `a & b`: arithmetic if `a` is a constant, else a new unknown with some true facts about it."""
    mask, (a, b) = term.args[0], map(_name, term.args)
    if not isinstance(mask, SmtTerm):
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


def over_vectors(formula: SmtTerm) -> SmtScript:
    """The formula as an exact script over bit vectors. Raises `TooManyBits` if all of an unbounded term matters."""
    writer = _VectorWriter()
    facts = [writer.boolean(formula)]
    declared, bindings = dict.fromkeys(map(_name, writer.booleans), "Bool"), []
    for term, demanded in writer.demanded.items():
        low, high = t.span(term)
        width = max(*demanded, t.signed_bits(*((end, end) for end in (low, high, 0) if isinstance(end, int))) or 1)
        width += 2  # With an open end, every pattern of the low bits must fit beside the other end.
        name = _name(term)
        declared[name] = f"(_ BitVec {width})"
        bindings += [(f"{name}_{bits}", _low_bits(name, bits)) for bits in demanded]
        if isinstance(low, int):
            facts.append(f"(bvsle {_vector_constant(low, width)} {name})")
        if isinstance(high, int):
            facts.append(f"(bvsle {name} {_vector_constant(high, width)})")
    variables = {_name(term): term for term in (*writer.booleans, *writer.demanded)}
    return SmtScript(_script_text(declared, [*bindings, *writer.bindings.items()], facts), "QF_BV", variables)


def _vector_constant(value: int, width: int) -> str:
    return f"(_ bv{value % (1 << width)} {width})"


def _low_bits(vector: str, width: int) -> str:
    """The text for the lowest `width` bits of a vector."""
    return f"((_ extract {width - 1} 0) {vector})"


def _width_for(*parts: Expr) -> int:
    """The number of bits that holds any value of these expressions. Raises `TooManyBits` if that is too many."""
    bits = t.signed_bits(*map(t.span, parts))
    if bits is None or bits > WIDEST_VECTOR:
        raise TooManyBits
    return bits


class _VectorWriter:
    """Writes terms as bit vectors, computing only as many low bits of each as are read."""

    def __init__(self) -> None:
        self.bindings: dict[str, str] = {}
        self.demanded: dict[SmtTerm, set[int]] = {}  # For each integer variable, the numbers of low bits that are read.
        self.booleans: dict[SmtTerm, None] = {}  # In order, so that the script is the same on every run.

    def boolean(self, term: SmtTerm) -> str:
        """Binds a Boolean term and its parts, and returns its name."""
        name = _name(term)
        if term.op == "var":
            self.booleans[term] = None
        elif name not in self.bindings:
            if term.op in ("le", "eq"):
                width = _width_for(*term.args)
                # Equal numbers of one sign are equal in one bit fewer, which may be all that was computed.
                if term.op == "eq" and width > 1 and all(t.span(part)[0] >= 0 for part in term.args):
                    width -= 1
                parts = [self._bits(part, width) for part in term.args]
            else:
                parts = [self.boolean(part) for part in term.args]
            self.bindings[name] = f"({'bvsle' if term.op == 'le' else CONNECTIVES[term.op]} {' '.join(parts)})"
        return name

    def _bits(self, x: Expr, width: int) -> str:
        """The text that refers to the lowest `width` bits of `x`, which are bound first if need be."""
        if not isinstance(x, SmtTerm):
            return _vector_constant(x, width)
        name, own = f"{_name(x)}_{width}", t.signed_bits(t.span(x))
        if own and own < width:
            return f"((_ sign_extend {width - own}) {self._bits(x, own)})"
        if x.op == "var":
            self.demanded.setdefault(x, set()).add(width)
        elif name not in self.bindings:
            self.bindings[name] = self._compute(x, width)
        return name

    def _compute(self, x: SmtTerm, width: int) -> str:
        """The text that computes the lowest `width` bits of `x` from its parts."""
        if x.op == "sum":
            constant, parts = t.summands(x)
            products = (f"(bvmul {_vector_constant(times, width)} {self._bits(part, width)})" for times, part in parts)
            return f"(bvadd {_vector_constant(constant, width)} {' '.join(products)})"
        if x.op == "ite":
            return f"(ite {self.boolean(x.args[0])} {self._bits(x.args[1], width)} {self._bits(x.args[2], width)})"
        a, b = x.args
        if x.op in (*BITWISE, "mul"):
            return f"({'bvmul' if x.op == 'mul' else x.op} {self._bits(a, width)} {self._bits(b, width)})"
        if not isinstance(b, SmtTerm) and b.bit_count() == 1:
            shift = b.bit_length() - 1
            if x.op == "div":
                return f"((_ extract {width + shift - 1} {shift}) {self._bits(a, width + shift)})"
            return f"((_ zero_extend {max(width - shift, 0)}) {self._bits(a, min(width, shift))})"
        full = max(_width_for(a, b) + 1, width)
        top, bottom = self._bits(a, full), self._bits(b, full)
        if t.span(a)[0] >= 0 and t.span(b)[0] >= 0:
            return _low_bits(f"({'bvudiv' if x.op == 'div' else 'bvurem'} {top} {bottom})", width)
        rest = f"(bvsmod {top} {bottom})"
        rounded = f"(ite (= {rest} (bvsrem {top} {bottom})) {_vector_constant(0, full)} {_vector_constant(1, full)})"
        return _low_bits(f"(bvsub (bvsdiv {top} {bottom}) {rounded})" if x.op == "div" else rest, width)
