"""Truth, equality, identity and order."""

from __future__ import annotations

from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.values import (
    Endless,
    Range,
    Ref,
    Seq,
    Table,
    Union,
    Unsupported,
    Value,
    View,
    is_number,
    kind_of,
    number,
    options_of,
)

SETS = ("set", "frozenset")
DATA = ("int", "bool", "NoneType", "str", "tuple", "list", "dict", *SETS)


def length(m: Machine, value: Value) -> Expr:
    content = m.load(value.of if isinstance(value, View) else value)
    if isinstance(content, Table):
        return t.count(entry.present for entry in content.entries)
    if isinstance(content, Seq | Endless | Range):
        return content.length
    if content is None or is_number(content):
        m.fail("TypeError")
    raise Unsupported(f"the length of a {kind_of(content)}")


def truth(m: Machine, value: Value) -> Expr:
    if isinstance(value, Union):
        return t.any_of(t.and_(guard, truth(m, option)) for guard, option in value.options)
    if value is None or t.is_flag(value):
        return False if value is None else value
    return t.not_(t.eq(value if is_number(value) else length(m, value), 0))


def pairwise(a: Value, b: Value, test: Callable[[Value, Value], Expr]) -> Expr:
    return t.any_of(t.and_(one, other, test(x, y)) for one, x in options_of(a) for other, y in options_of(b))


def equal(m: Machine, a: Value, b: Value) -> Expr:
    if isinstance(a, Union) or isinstance(b, Union):
        return pairwise(a, b, lambda x, y: equal(m, x, y))
    if is_number(a) and is_number(b):
        return t.iff(a, b) if t.is_flag(a) and t.is_flag(b) else t.eq(number(a), number(b))
    kinds = kind_of(a), kind_of(b)
    if kinds[0] not in DATA or kinds[1] not in DATA:
        return identical(a, b) if kinds == ("function", "function") else _refuse("==", a, b)
    if a is b or (kinds[0] != kinds[1] and not set(kinds) <= set(SETS)):
        return a is b
    x, y = m.load(a), m.load(b)
    if isinstance(x, Table):
        return t.and_(is_within(m, x, y), is_within(m, y, x))
    x, y = (y, x) if isinstance(x, Endless) else (x, y)
    if not isinstance(x, Seq) or not isinstance(y, Seq | Endless):
        _refuse("==", a, b)
    others = y.items if isinstance(y, Seq) else [y.read(index) for index in range(len(x.items))]
    if (as_long := t.eq(x.length, y.length)) is False:
        return False
    pairs = zip(x.entries(), others, strict=False)
    return t.and_(as_long, *(t.or_(t.not_(inside), equal(m, item, other)) for (inside, item), other in pairs))


def is_within(m: Machine, small: Table, large: Table) -> Expr:
    return t.all_of(
        t.or_(
            t.not_(one.present),
            *(
                t.and_(other.present, equal(m, one.key, other.key), equal(m, one.value, other.value))
                for other in large.entries
            ),
        )
        for one in small.entries
    )


def identical(a: Value, b: Value) -> Expr:
    if isinstance(a, Union) or isinstance(b, Union):
        return pairwise(a, b, identical)
    kind = kind_of(a)
    if kind != kind_of(b) and "exception message" not in (kind, kind_of(b)):
        return False
    if kind == "bool":
        return t.iff(a, b)
    if kind == "function" and a.library_name and b.library_name:
        return a.library_name == b.library_name
    if a is None or (isinstance(a, Ref) and kind != "frozenset"):
        return a is b
    return _refuse("is", a, b)


def less(m: Machine, a: Value, b: Value, or_equal: bool = False) -> Expr:
    return m.each([a, b], lambda x, y: _less(m, x, y, or_equal))


def _less(m: Machine, a: Value, b: Value, or_equal: bool) -> Expr:
    if is_number(a) and is_number(b):
        return (t.le if or_equal else t.lt)(number(a), number(b))
    kinds = {kind_of(a), kind_of(b)}
    x, y = m.load(a), m.load(b)
    if kinds <= set(SETS):
        return t.and_(is_within(m, x, y), or_equal or t.not_(is_within(m, y, x)))
    if kinds <= set(DATA) and (len(kinds) > 1 or kinds <= {"NoneType", "dict"}):
        m.fail("TypeError")
    if not isinstance(x, Seq) or not isinstance(y, Seq):
        _refuse("<", a, b)
    found, alike = _less(m, x.length, y.length, or_equal), True
    decided = []
    for (inside, one), (also, other) in zip(x.entries(), y.entries(), strict=False):
        differs = t.and_(inside, also, t.not_(equal(m, one, other)))
        if x.kind == "str" or (is_number(one) and is_number(other)):
            decided.append((differs, _less(m, one, other, False)))
        else:  # Only the first pair that differs is ordered, and only that may raise.
            order = m.branch(t.and_(alike, differs), lambda p=one, q=other: less(m, p, q, or_equal), bool)  # type: ignore[misc]
            decided.append((differs, order))
        alike = t.and_(alike, t.not_(differs))
    for differs, order in reversed(decided):
        found = t.ite(differs, order, found)
    return found


def _refuse(sign: str, a: Value, b: Value) -> Expr:
    raise Unsupported(f"`{sign}` between a {kind_of(a)} and a {kind_of(b)}")
