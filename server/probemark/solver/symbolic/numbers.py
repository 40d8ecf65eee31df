"""Arithmetic on ints."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, Term
from probemark.solver.symbolic.machine import End, Machine
from probemark.solver.symbolic.values import Seq, Unsupported, Value, constant, gather, number, pick, seq

BITWISE = {"BitAnd": "bvand", "BitOr": "bvor", "BitXor": "bvxor"}
LOGICAL = {"BitAnd": t.and_, "BitOr": t.or_, "BitXor": lambda a, b: t.not_(t.iff(a, b))}
PLAIN = {"Add": t.add, "Sub": t.sub, "Mult": t.mul}
WHOLE = 256  # A count that is known to stay below this is covered whole.
BITS_PER_BOUND = 8
LARGEST_BITS = 100_000
HIGHEST_POWER = 64


def arithmetic(m: Machine, op: str, left: Value, right: Value) -> Value:
    """`op` is the name of the operator's class in `ast`."""
    if op in LOGICAL and t.is_flag(left) and t.is_flag(right):
        return LOGICAL[op](left, right)
    a, b = number(left), number(right)
    if any(isinstance(x, int) and x.bit_length() > LARGEST_BITS for x in (a, b)):
        raise Unsupported(f"an int of more than {LARGEST_BITS} bits")
    if op in PLAIN:
        return PLAIN[op](a, b)
    if op in BITWISE:
        return t.bitwise(BITWISE[op], a, b)
    if op in ("FloorDiv", "Mod"):
        m.fail_if(t.eq(b, 0), "ZeroDivisionError")
        return _per_value(b, functools.partial(t.div if op == "FloorDiv" else t.mod, a))
    if op in ("LShift", "RShift"):
        m.fail_if(t.lt(b, 0), "ValueError")
        shift = t.mul if op == "LShift" else t.div
        return _by_count(m, b, m.bound * BITS_PER_BOUND, "shifts by", lambda count: shift(a, _power(2, count)))
    if op == "Pow":
        m.refuse_if(t.lt(b, 0), "a negative exponent")
        most = m.bound * (1 if isinstance(a, Term) else BITS_PER_BOUND)
        return _by_count(m, b, most, "exponents of", functools.partial(_power, a))
    raise Unsupported("`/`, which gives a float" if op == "Div" else "`@`")


def machine_sized(m: Machine, value: Value) -> Expr:
    """Where Python takes a C integer, and raises `OverflowError` beyond it."""
    m.limit(t.between(-(2**63), number(value), 2**63 - 1), "indices and counts of up to 64 bits")
    return number(value)


def _per_value(x: Expr, action: Callable[[Expr], Expr]) -> Expr:
    """A divisor with few values is taken case by case, which keeps the formula linear."""
    low, high = t.span(x)
    if not 0 < high - low <= 16:
        return action(x)
    return pick([action(value) for value in range(low, high + 1)], t.sub(x, low))


def _by_count(m: Machine, count: Expr, most: int, words: str, action: Callable[[int], Expr]) -> Expr:
    if not isinstance(count, Term):
        return action(count)
    if t.span(count)[1] <= WHOLE:
        most = max(t.span(count)[1], 0)
    m.limit(t.le(count, most), f"{words} up to {most}")
    return pick([action(value) for value in range(most + 1)], count)


def _power(base: Expr, exponent: int) -> Expr:
    if exponent > (HIGHEST_POWER if isinstance(base, Term) else LARGEST_BITS // max(base.bit_length(), 1)):
        raise Unsupported(f"a power or a shift as large as {exponent}")
    return functools.reduce(t.mul, [base] * exponent, 1) if isinstance(base, Term) else base**exponent


def _places(m: Machine, size: Expr, base: int, most: int) -> list[int]:
    """The powers of the base that a natural number may reach."""
    high = t.span(size)[1]
    if high < base**most or not isinstance(size, Term) or (base == 2 and high < 1 << WHOLE):
        most = next(count for count in range(1, LARGEST_BITS) if base**count > high or count > 1000)
    m.limit(t.lt(size, base**most), f"up to {most} digits where an int is taken apart in base {base}")
    return [base**place for place in range(most)]


def bit_length(m: Machine, value: Value) -> Expr:
    size = t.absolute(number(value))
    return t.count(t.le(place, size) for place in _places(m, size, 2, m.bound * BITS_PER_BOUND))


def bit_count(m: Machine, value: Value) -> Expr:
    size = t.absolute(number(value))
    return t.linear((1, t.mod(t.div(size, place), 2)) for place in _places(m, size, 2, m.bound * 2))


def digits(m: Machine, value: Expr, base: int = 10, prefix: str = "") -> Seq:
    size, entries = t.absolute(value), [(t.lt(value, 0), ord("-")), *((True, ord(mark)) for mark in prefix)]
    for place in reversed(_places(m, size, base, m.bound)):
        digit = t.mod(t.div(size, place), base)
        entries.append((place == 1 or t.le(place, size), t.add(digit, t.ite(t.le(digit, 9), ord("0"), ord("a") - 10))))
    return gather("str", entries)


def divide(m: Machine, a: Value, b: Value, /) -> Seq:
    return seq("tuple", [arithmetic(m, "FloorDiv", a, b), arithmetic(m, "Mod", a, b)])


def power(m: Machine, base: Value, exp: Value, mod: Value = None) -> Expr:
    if mod is None:
        return arithmetic(m, "Pow", base, exp)
    m.fail_if(t.eq(number(mod), 0), "ValueError")
    return arithmetic(m, "Mod", arithmetic(m, "Pow", base, exp), mod)


def greatest_divisor(m: Machine, first: Value, second: Value, /) -> Expr:
    ends: list[End] = []

    def euclid() -> None:
        a, b, rounds = t.absolute(number(first)), t.absolute(number(second)), 0
        while True:
            m.divert(t.eq(b, 0), ends, a)
            rounds += isinstance(b, Term)
            m.limit(rounds <= m.rounds, f"up to {m.bound} rounds of a loop")
            a, b = b, t.mod(a, b)

    m.attempt(euclid)
    return m.join(ends)


def square_root(m: Machine, value: Value, /) -> Expr:
    m.fail_if(t.lt(number(value), 0), "ValueError")
    if not isinstance(value, Term):
        return math.isqrt(constant(value, "a root"))
    most = m.bound * BITS_PER_BOUND
    m.limit(t.lt(number(value), (most + 1) ** 2), f"square roots up to {most}")
    return t.count(t.le(root * root, number(value)) for root in range(1, most + 1))


def factorial(m: Machine, value: Value, /) -> Expr:
    m.fail_if(t.lt(number(value), 0), "ValueError")
    m.refuse_if(t.span(number(value))[0] > WHOLE, "so large a factorial")
    return _by_count(m, number(value), m.bound, "factorials of", math.factorial)
