"""Truth, equality, identity and order."""

from collections.abc import Callable
from functools import partial

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.values import Ref, Seq, Table, Unsupported, Value

SETS = ("set", "frozenset")
DATA = ("int", "bool", "NoneType", "str", "tuple", "list", "dict", *SETS)


def length(m: Machine, value: Value) -> Expr:
    content = m.load(value.of if isinstance(value, v.TableView) else value)
    if isinstance(content, Table):
        return t.count_true(entry.present for entry in content.entries)
    if isinstance(content, Seq | v.UnboundedSeq | v.Range):
        return content.length
    if v.is_scalar(content):
        m.fail("TypeError")
    raise Unsupported(f"the length of a {v.kind_of(content)}")


def truth(m: Machine, value: Value) -> Expr:
    """The guard that `bool(value)` is true."""
    if isinstance(value, v.Alternatives):
        return t.any_of(t.and_(guard, truth(m, option)) for guard, option in value.options)
    if value is None or t.is_boolean(value):
        return False if value is None else value
    return t.not_(t.eq(value if v.is_number(value) else length(m, value), 0))


def _for_some_options(a: Value, b: Value, test: Callable[[Value, Value], Expr]) -> Expr:
    """The guard that `test` holds of two values, each of which may have several types."""
    return t.any_of(t.and_(one, other, test(x, y)) for one, x in v.options_of(a) for other, y in v.options_of(b))


def equal(m: Machine, a: Value, b: Value) -> Expr:
    """The guard that `a == b`."""
    if isinstance(a, v.Alternatives) or isinstance(b, v.Alternatives):
        return _for_some_options(a, b, lambda x, y: equal(m, x, y))
    if v.is_number(a) and v.is_number(b):
        return t.iff(a, b) if t.is_boolean(a) and t.is_boolean(b) else t.eq(v.number(a), v.number(b))
    kinds = v.kind_of(a), v.kind_of(b)
    if kinds[0] not in DATA or kinds[1] not in DATA:
        return identical(a, b) if kinds == ("function", "function") else _refuse_comparison("==", a, b)
    if a is b or (kinds[0] != kinds[1] and not set(kinds) <= set(SETS)):
        return a is b
    x, y = m.load(a), m.load(b)
    if isinstance(x, Table):
        return t.and_(is_within(m, x, y), is_within(m, y, x))
    x, y = (y, x) if isinstance(x, v.UnboundedSeq) else (x, y)
    if not isinstance(x, Seq) or not isinstance(y, Seq | v.UnboundedSeq):
        _refuse_comparison("==", a, b)
    others = y.items if isinstance(y, Seq) else [y.read(index) for index in range(len(x.items))]
    if (as_long := t.eq(x.length, y.length)) is False:
        return False
    pairs = zip(x.entries(), others, strict=False)
    return t.and_(as_long, *(t.implies(inside, equal(m, item, other)) for (inside, item), other in pairs))


def is_within(m: Machine, small: Table, large: Table) -> Expr:
    """The guard that every entry of `small` is also in `large`, with an equal value."""

    def is_in_large(one: v.TableEntry) -> Expr:
        alike = (t.and_(present, equal(m, one.key, key), equal(m, one.value, x)) for present, key, x in large.entries)
        return t.any_of(alike)

    return t.all_of(t.implies(one.present, is_in_large(one)) for one in small.entries)


def identical(a: Value, b: Value) -> Expr:
    """The guard that `a is b`. It is refused for values whose identity Python leaves open, such as ints."""
    if isinstance(a, v.Alternatives) or isinstance(b, v.Alternatives):
        return _for_some_options(a, b, identical)
    kind = v.kind_of(a)
    if kind != v.kind_of(b) and "exception message" not in (kind, v.kind_of(b)):
        return False
    if kind == "bool":
        return t.iff(a, b)
    if kind == "function" and a.library_name and b.library_name:
        return a.library_name == b.library_name
    if a is None or (isinstance(a, Ref) and kind != "frozenset"):
        return a is b
    return _refuse_comparison("is", a, b)


def less(m: Machine, a: Value, b: Value, or_equal: bool = False) -> Expr:
    """The guard that `a < b`, or with `or_equal` that `a <= b`."""
    if isinstance(a, v.Alternatives) or isinstance(b, v.Alternatives):
        return m.per_type([a, b], lambda x, y: less(m, x, y, or_equal))
    if v.is_number(a) and v.is_number(b):
        return (t.le if or_equal else t.lt)(v.number(a), v.number(b))
    kinds = {v.kind_of(a), v.kind_of(b)}
    x, y = m.load(a), m.load(b)
    if kinds <= set(SETS):
        return t.and_(is_within(m, x, y), or_equal or t.not_(is_within(m, y, x)))
    if kinds <= set(DATA) and (len(kinds) > 1 or kinds <= {"NoneType", "dict"}):
        m.fail("TypeError")
    if not isinstance(x, Seq) or not isinstance(y, Seq):
        _refuse_comparison("<", a, b)
    found, alike = less(m, x.length, y.length, or_equal), True
    decided = []
    for (inside, one), (also, other) in zip(x.entries(), y.entries(), strict=False):
        differs = t.and_(inside, also, t.not_(equal(m, one, other)))
        if x.kind == "str" or (v.is_number(one) and v.is_number(other)):
            decided.append((differs, less(m, one, other)))
        else:  # Only the first pair that differs is ordered, and only that may raise.
            decided.append((differs, m.and_then(t.and_(alike, differs), partial(less, m, one, other, or_equal))))
        alike = t.and_(alike, t.not_(differs))
    for differs, order in reversed(decided):
        found = t.ite(differs, order, found)
    return found


def _refuse_comparison(sign: str, a: Value, b: Value) -> Expr:
    raise Unsupported(f"`{sign}` between a {v.kind_of(a)} and a {v.kind_of(b)}")
