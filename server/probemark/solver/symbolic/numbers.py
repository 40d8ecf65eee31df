"""Arithmetic on ints."""

import functools
import math
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, SmtTerm
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.machine import Machine, PathEnd
from probemark.solver.symbolic.values import Seq, Unsupported, Value

BITWISE = {"BitAnd": "bvand", "BitOr": "bvor", "BitXor": "bvxor"}
LOGICAL = {"BitAnd": t.and_, "BitOr": t.or_, "BitXor": lambda a, b: t.not_(t.iff(a, b))}
PLAIN = {"Add": t.add, "Sub": t.sub, "Mult": t.mul}
FULLY_COVERED = 256  # A count that is known to stay below this is covered whole.
BITS_PER_BOUND = 8
LARGEST_BITS = 100_000
HIGHEST_POWER = 64


def arithmetic(m: Machine, op: str, left: Value, right: Value) -> Value:
    """The value of `left op right` for two numbers, where `op` is the name of the operator's class in `ast`."""
    if op in LOGICAL and t.is_boolean(left) and t.is_boolean(right):
        return LOGICAL[op](left, right)
    a, b = v.number(left), v.number(right)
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
        most = m.bound * (1 if isinstance(a, SmtTerm) else BITS_PER_BOUND)
        return _by_count(m, b, most, "exponents of", functools.partial(_power, a))
    raise Unsupported("`/`, which gives a float" if op == "Div" else "`@`")


def machine_sized(m: Machine, value: Value) -> Expr:
    """The value as an int, limited to 64 bits. For where Python takes a C integer, and overflows beyond it."""
    m.limit(t.between(-(2**63), v.number(value), 2**63 - 1), "indices and counts of up to 64 bits")
    return v.number(value)


def _per_value(x: Expr, action: Callable[[Expr], Expr]) -> Expr:
    """`action(x)`, worked out for each value of `x` if it has only a few, which keeps the formula linear."""
    low, high = t.span(x)
    if not 0 < high - low <= 16:
        return action(x)
    return v.pick([action(value) for value in range(low, high + 1)], t.sub(x, low))


def _by_count(m: Machine, count: Expr, most: int, words: str, action: Callable[[int], Expr]) -> Expr:
    """`action(count)` for an action that needs a constant. Limits `count` to `most` unless it is known to be small."""
    if not isinstance(count, SmtTerm):
        return action(count)
    if t.span(count)[1] <= FULLY_COVERED:
        most = max(t.span(count)[1], 0)
    m.limit(t.le(count, most), f"{words} up to {most}")
    return v.pick([action(value) for value in range(most + 1)], count)


def _power(base: Expr, exponent: int) -> Expr:
    """`base ** exponent` for a constant exponent."""
    if exponent > (HIGHEST_POWER if isinstance(base, SmtTerm) else LARGEST_BITS // max(base.bit_length(), 1)):
        raise Unsupported(f"a power or a shift as large as {exponent}")
    return functools.reduce(t.mul, [base] * exponent, 1) if isinstance(base, SmtTerm) else base**exponent


def _place_values(m: Machine, size: Expr, base: int, most: int) -> list[int]:
    """The powers of the base that `size` may reach. Limits `size` to `most` digits unless it is known to be small."""
    high = t.span(size)[1]
    if high < base**most or not isinstance(size, SmtTerm) or (base == 2 and high < 1 << FULLY_COVERED):
        most = next(count for count in range(1, LARGEST_BITS) if base**count > high or count > 1000)
    m.limit(t.lt(size, base**most), f"up to {most} digits where an int is taken apart in base {base}")
    return [base**place for place in range(most)]


def int_bit_length(m: Machine, value: Value) -> Expr:
    size = t.absolute(v.number(value))
    return t.count_true(t.le(place, size) for place in _place_values(m, size, 2, m.bound * BITS_PER_BOUND))


def int_bit_count(m: Machine, value: Value) -> Expr:
    size = t.absolute(v.number(value))
    return t.linear((1, t.mod(t.div(size, place), 2)) for place in _place_values(m, size, 2, m.bound * 2))


def digits(m: Machine, value: Expr, base: int = 10, prefix: str = "") -> Seq:
    """An int written as text in this base, with its sign and then the prefix."""
    size, entries = t.absolute(value), [(t.lt(value, 0), ord("-")), *((True, ord(mark)) for mark in prefix)]
    for place in reversed(_place_values(m, size, base, m.bound)):
        digit = t.mod(t.div(size, place), base)
        entries.append((place == 1 or t.le(place, size), t.add(digit, t.ite(t.le(digit, 9), ord("0"), ord("a") - 10))))
    return v.gather("str", entries)


def builtin_divmod(m: Machine, a: Value, b: Value, /) -> Seq:
    return v.seq("tuple", [arithmetic(m, "FloorDiv", a, b), arithmetic(m, "Mod", a, b)])


def builtin_pow(m: Machine, base: Value, exp: Value, mod: Value = None) -> Expr:
    if mod is None:
        return arithmetic(m, "Pow", base, exp)
    m.fail_if(t.eq(v.number(mod), 0), "ValueError")
    return arithmetic(m, "Mod", arithmetic(m, "Pow", base, exp), mod)


def math_gcd(m: Machine, first: Value, second: Value, /) -> Expr:
    def euclid(ends: list[PathEnd]) -> None:
        a, b, rounds = t.absolute(v.number(first)), t.absolute(v.number(second)), 0
        while True:
            m.divert(t.eq(b, 0), ends, a)
            if isinstance(b, SmtTerm):
                rounds += 1
            m.limit_rounds(rounds <= m.rounds)
            a, b = b, t.mod(a, b)

    return m.with_exits(euclid)


def math_isqrt(m: Machine, value: Value, /) -> Expr:
    m.fail_if(t.lt(v.number(value), 0), "ValueError")
    if not isinstance(value, SmtTerm):
        return math.isqrt(v.constant(value, "a root"))
    most = m.bound * BITS_PER_BOUND
    m.limit(t.lt(v.number(value), (most + 1) ** 2), f"square roots up to {most}")
    return t.count_true(t.le(root * root, v.number(value)) for root in range(1, most + 1))


def math_factorial(m: Machine, value: Value, /) -> Expr:
    m.fail_if(t.lt(v.number(value), 0), "ValueError")
    m.refuse_if(t.span(v.number(value))[0] > FULLY_COVERED, "so large a factorial")
    return _by_count(m, v.number(value), m.bound, "factorials of", math.factorial)
