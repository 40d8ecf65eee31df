"""Shared terms with Python's integer arithmetic. A constant is a plain `int` or `bool`, and constants are folded.

Every integer term knows an interval that holds its value. Dividing by zero gives any value: callers rule it out.
"""

import itertools
import math
import operator
from collections.abc import Iterable, Mapping
from typing import Any

Expr = Any  # A `SmtTerm`, an `int` or a `bool`.
Span = tuple[Any, Any]  # Both ends are included, and may be infinite.
UNBOUNDED: Span = (-math.inf, math.inf)
BITWISE = {"bvand": operator.and_, "bvor": operator.or_, "bvxor": operator.xor}
WIDEST = 1 << 600  # Beyond this an end counts as infinite, so that it can still be added to a float.


class SmtTerm:
    """An operator with its arguments. Equal terms are one object, and a Boolean term has no `span`.

    The arguments of `sum` are (constant, factor, term, factor, term, ...).
    """

    __slots__ = ("args", "op", "serial", "span")

    def __init__(self, op: str, args: tuple[Any, ...], span: Span | None) -> None:
        self.op, self.args, self.span, self.serial = op, args, span, next(_serials)

    def __bool__(self) -> bool:
        raise TypeError("a term has no truth value of its own")


_serials = itertools.count()
_shared: dict[tuple[Any, ...], SmtTerm] = {}


def clear_shared_terms() -> None:
    _shared.clear()


def _term(op: str, args: tuple[Any, ...], within: Span | None = None) -> Expr:
    """The one shared term with this operator and these arguments, or a constant if its span holds one value."""
    if within and within[0] == within[1]:
        return within[0]
    key = (op, *args)
    if key not in _shared:
        if within:
            within = (within[0] if within[0] > -WIDEST else -math.inf, within[1] if within[1] < WIDEST else math.inf)
        _shared[key] = SmtTerm(op, args, within)
    return _shared[key]


def variable(name: str, within: Span | None = UNBOUNDED) -> Expr:
    """An integer variable with this span, or a Boolean one if `within` is None."""
    return _term("var", (name, within), within)


def span(x: Expr) -> Span:
    """The lowest and the highest value that an integer expression can have."""
    return x.span if isinstance(x, SmtTerm) else (x, x)  # type: ignore[return-value]


def is_boolean(x: Any) -> bool:
    return isinstance(x, bool) or (isinstance(x, SmtTerm) and x.span is None)


def _creation_order(x: Expr) -> int:
    return x.serial if isinstance(x, SmtTerm) else -1


def _is_choice_of_constants(term: SmtTerm) -> bool:
    return term.op == "ite" and not any(isinstance(arm, SmtTerm) for arm in term.args[1:])


def summands(x: Expr) -> tuple[int, list[tuple[int, SmtTerm]]]:
    """Splits an integer expression into its constant and its (factor, term) pairs."""
    if not isinstance(x, SmtTerm):
        return x, []
    return (x.args[0], list(zip(x.args[1::2], x.args[2::2], strict=True))) if x.op == "sum" else (0, [(1, x)])


def linear(parts: Iterable[tuple[int, Expr]], constant: int = 0) -> Expr:
    """The constant plus the sum of factor * part, with like terms combined."""
    factors: dict[SmtTerm, int] = {}
    for factor, part in parts:
        offset, inner = summands(part)
        constant += factor * offset
        for times, term in inner:
            factors[term] = factors.get(term, 0) + factor * times
    kept = sorted(((factor, term) for term, factor in factors.items() if factor), key=lambda pair: pair[1].serial)
    if len(kept) == 1 and kept[0][0] == 1 and not constant:
        return kept[0][1]
    low = high = constant
    for factor, term in kept:
        least, most = sorted(factor * end for end in span(term))
        low, high = low + least, high + most
    return _term("sum", (constant, *itertools.chain.from_iterable(kept)), (low, high))


def add(a: Expr, b: Expr) -> Expr:
    return linear(((1, a), (1, b))) if isinstance(a, SmtTerm) or isinstance(b, SmtTerm) else a + b


def sub(a: Expr, b: Expr) -> Expr:
    return linear(((1, a), (-1, b))) if isinstance(a, SmtTerm) or isinstance(b, SmtTerm) else a - b


def mul(a: Expr, b: Expr) -> Expr:
    a, b = sorted((a, b), key=_creation_order)
    if not isinstance(a, SmtTerm):
        return linear(((a, b),))
    for choice, other in ((a, b), (b, a)):
        if _is_choice_of_constants(choice):
            return ite(choice.args[0], mul(choice.args[1], other), mul(choice.args[2], other))
    for quotient, divisor in ((a, b), (b, a)):
        if quotient.op == "div" and quotient.args[1] is divisor:  # Solvers do not see this for themselves.
            return sub(quotient.args[0], mod(*quotient.args))
    ends = [x * y if x and y else 0 for x in span(a) for y in span(b)]
    return _term("mul", (a, b), (max(min(ends), 0) if a is b else min(ends), max(ends)))


def div(a: Expr, b: Expr) -> Expr:
    """`a // b`, which rounds down."""
    if isinstance(b, SmtTerm):
        most = max(map(abs, span(a)))
        return _term("div", (a, b), (0 if span(a)[0] >= 0 and span(b)[0] >= 0 else -most, most))
    if b <= 0:
        return div(sub(0, a), -b) if b else 0
    constant, parts = summands(a)
    if all(factor % b == 0 for factor, _ in parts):
        return linear(((factor // b, term) for factor, term in parts), constant // b)
    if a.op == "div" and not isinstance(a.args[1], SmtTerm):
        return div(a.args[0], a.args[1] * b)
    low, high = (end if isinstance(end, float) else end // b for end in a.span)
    return _term("div", (a, b), (low, high))


def mod(a: Expr, b: Expr) -> Expr:
    """`a % b`, which has the sign of `b`."""
    if isinstance(b, SmtTerm):
        return _mod_by_unknown(a, b)
    if b <= 0:
        return sub(0, mod(sub(0, a), -b)) if b else 0
    if not isinstance(quotient := div(a, b), SmtTerm):
        return sub(a, quotient * b)
    constant, parts = summands(a)
    plain = linear(((factor, _without_inner_mod(term, b)) for factor, term in parts if factor % b), constant % b)
    return _term("mod", (a, b), (0, b - 1)) if plain is a else mod(plain, b)


def _mod_by_unknown(a: Expr, b: SmtTerm) -> Expr:
    """`a % b` for a term `b`. Solvers know little about these, so related remainders are written in terms of one."""
    constant, parts = summands(a)
    kept = ((factor, term) for factor, term in parts if term is not b and not (term.op == "mul" and b in term.args))
    plain = linear(((factor, _without_inner_mod(term, b)) for factor, term in kept), constant)
    if not parts and not constant:
        return 0
    if parts and plain is not a:
        return mod(plain, b)
    if parts and parts[0][0] < 0:
        return ite(eq(rest := mod(sub(0, a), b), 0), 0, sub(b, rest))
    if parts and abs(constant) == 1:
        moved, is_up = add(mod(sub(a, constant), b), constant), constant == 1
        past_the_end = ite(eq(moved, b), 0, moved)
        past_zero = ite(eq(moved, constant), add(b, constant), moved)
        return ite(iff(lt(0, b), is_up), past_the_end, past_zero)
    return _term("mod", (a, b), (min(span(b)[0] + 1, 0), max(span(b)[1] - 1, 0)))


def _without_inner_mod(term: SmtTerm, divisor: Expr) -> Expr:
    """`x` if the term is `x % n` and `n` is a multiple of the divisor, for the remainder is the same. Else the term."""
    if term.op != "mod":
        return term
    x, n = term.args
    return x if n is divisor or (isinstance(n, int) and isinstance(divisor, int) and n % divisor == 0) else term


def signed_bits(*spans: Span) -> int | None:
    """The two's-complement width that holds all the spans, or None if one is infinite."""
    ends = [end for within in spans for end in within]
    if any(isinstance(end, float) for end in ends):
        return None
    return 1 + max(int(~end if end < 0 else end).bit_length() for end in ends)


def bitwise(op: str, a: Expr, b: Expr) -> Expr:
    """`a & b`, `a | b` or `a ^ b`, for the `op` `bvand`, `bvor` or `bvxor`. A mask of low bits becomes a remainder."""
    a, b = sorted((a, b), key=_creation_order)
    if not isinstance(b, SmtTerm):
        return BITWISE[op](a, b)
    if a is b:
        return 0 if op == "bvxor" else a
    if not isinstance(a, SmtTerm) and (a in (0, -1) or (op == "bvand" and a & (a + 1) == 0)):
        both = b if a == -1 else mod(b, a + 1)
        return both if op == "bvand" else linear(((1, b), (-1 if op == "bvor" else -2, both)), a)
    natural, bits = [high for low, high in (span(a), span(b)) if low >= 0], signed_bits(span(a), span(b))
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if bits else UNBOUNDED
    if op == "bvand" and natural:
        return _term(op, (a, b), (0, min(natural)))
    return _term(op, (a, b), (0 if len(natural) == 2 else low, high))


def le(a: Expr, b: Expr) -> Expr:
    if span(a)[1] <= span(b)[0] or span(a)[0] > span(b)[1]:
        return bool(span(a)[1] <= span(b)[0])
    low, high = span(sub(a, b))
    return _term("le", (a, b)) if low <= 0 < high else high <= 0


def lt(a: Expr, b: Expr) -> Expr:
    return not_(le(b, a))


def between(low: Expr, x: Expr, high: Expr) -> Expr:
    """`low <= x <= high`."""
    return and_(le(low, x), le(x, high))


def eq(a: Expr, b: Expr) -> Expr:
    a, b = sorted((a, b), key=_creation_order)
    low, high = span(sub(a, b))
    if low == high or low > 0 or high < 0:
        return bool(low == 0 == high)
    if not isinstance(a, SmtTerm) and _is_choice_of_constants(b):
        return ite(b.args[0], a == b.args[1], a == b.args[2])
    return _term("eq", (a, b))


def not_(x: Expr) -> Expr:
    if not isinstance(x, SmtTerm):
        return not x
    return x.args[0] if x.op == "not" else _term("not", (x,))


def all_of(flags: Iterable[Expr]) -> Expr:
    kept: dict[SmtTerm, None] = {}
    for flag in flags:
        if flag is False:
            return False
        if flag is not True:
            kept.update(dict.fromkeys(flag.args if flag.op == "and" else (flag,)))
    if any(flag.op == "not" and flag.args[0] in kept for flag in kept):
        return False
    return _term("and", tuple(sorted(kept, key=_creation_order))) if len(kept) > 1 else next(iter(kept), True)


def any_of(flags: Iterable[Expr]) -> Expr:
    return not_(all_of(map(not_, flags)))


def and_(*flags: Expr) -> Expr:
    return all_of(flags)


def or_(*flags: Expr) -> Expr:
    return any_of(flags)


def implies(premise: Expr, conclusion: Expr) -> Expr:
    return or_(not_(premise), conclusion)


def iff(a: Expr, b: Expr) -> Expr:
    """Whether two Boolean expressions are equal."""
    return True if a is b else ite(a, b, not_(b))


def ite(test: Expr, a: Expr, b: Expr) -> Expr:
    """If-then-else: `a if test else b`, for two integers or two Booleans."""
    if not isinstance(test, SmtTerm):
        return a if test else b
    if a is b:
        return a
    if test.op == "not":
        return ite(test.args[0], b, a)
    if is_boolean(a):
        if isinstance(a, bool):
            return or_(test, b) if a else and_(not_(test), b)
        return implies(test, a) if b is True else or_(and_(test, a), and_(not_(test), b))
    spans = [_span_given(test, a, True), _span_given(test, b, False)]
    return _term("ite", (test, a, b), (min(spans[0][0], spans[1][0]), max(spans[0][1], spans[1][1])))


def _span_given(test: SmtTerm, x: Expr, holds: bool) -> Span:
    """The span of `x` where the test has this outcome: it is what gives `min(n, 20)` an upper end."""
    low, high = span(x)
    if test.op == "le" and isinstance(x, SmtTerm):
        small, large = test.args if holds else test.args[::-1]
        if x is small:
            high = min(high, span(large)[1])
        elif x is large:
            low = max(low, span(small)[0])
    return low, high


def minimum(a: Expr, b: Expr) -> Expr:
    return ite(le(a, b), a, b)


def maximum(a: Expr, b: Expr) -> Expr:
    return ite(le(a, b), b, a)


def absolute(x: Expr) -> Expr:
    return maximum(ite(le(0, x), x, sub(0, x)), 0)


def count_true(flags: Iterable[Expr]) -> Expr:
    return linear((1, ite(flag, 1, 0)) for flag in flags)


def subterms(*roots: Expr) -> list[SmtTerm]:
    """These terms and all their parts, each after its own parts."""
    found = {root for root in roots if isinstance(root, SmtTerm)}
    pending = list(found)
    while pending:
        for part in pending.pop().args:
            if isinstance(part, SmtTerm) and part not in found:
                found.add(part)
                pending.append(part)
    return sorted(found, key=_creation_order)


_BUILDERS: dict[str, Any] = {
    "mul": mul, "div": div, "mod": mod, "le": le, "eq": eq, "not": not_, "and": and_, "ite": ite,
    "sum": lambda constant, *rest: linear(zip(rest[::2], rest[1::2], strict=True), constant),
}  # fmt: skip


def substitute(roots: list[Expr], values: Mapping[SmtTerm, Expr]) -> list[Expr]:
    """The roots with `values` put in for their variables. With a constant for every variable, this evaluates."""
    done: dict[SmtTerm, Expr] = {}
    for term in subterms(*roots):
        if term.op == "var":
            done[term] = values.get(term, term)
        else:
            args = [done[part] if isinstance(part, SmtTerm) else part for part in term.args]
            done[term] = _BUILDERS[term.op](*args) if term.op in _BUILDERS else bitwise(term.op, *args)
    return [done[root] if isinstance(root, SmtTerm) else root for root in roots]


def evaluate(roots: list[Expr], model: Mapping[SmtTerm, Expr]) -> list[Any]:
    """The value of each root in the solution. A variable that it leaves open is as near to zero as it can be."""
    variables = (term for term in subterms(*roots) if term.op == "var")
    plain = {term: min(max(0, term.span[0]), term.span[1]) if term.span else False for term in variables}
    return substitute(roots, {**plain, **model})
