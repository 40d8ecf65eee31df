"""Python's operators, by the types of their operands. Each operand has one type here."""

from __future__ import annotations

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import sequences, tables
from probemark.solver.symbolic.comparing import DATA, SETS, equal, identical, less
from probemark.solver.symbolic.iteration import SEQUENCES, collect, content_of, exists
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.numbers import arithmetic
from probemark.solver.symbolic.texts import occurrences
from probemark.solver.symbolic.values import (
    Endless,
    Range,
    Seq,
    Table,
    Unsupported,
    Value,
    View,
    concatenate,
    is_number,
    kind_of,
    number,
    seq,
)


def binary(m: Machine, op: str, a: Value, b: Value) -> Value:
    if is_number(a) and is_number(b):
        return arithmetic(m, op, a, b)
    left, right = kind_of(a), kind_of(b)
    if op == "Add" and left == right and left in SEQUENCES:
        return m.new(concatenate(content_of(m, a), content_of(m, b)))
    if op == "Mult" and {left, right} & set(SEQUENCES) and (is_number(a) or is_number(b)):
        of, times = (a, b) if is_number(b) else (b, a)
        return m.new(sequences.repeated(m, content_of(m, of), number(times)))
    if left in SETS and right in SETS and op in ("BitOr", "BitAnd", "BitXor", "Sub"):
        return m.new(tables.combined(op, m, m.load(a), m.load(b)))
    if op == "BitOr" and left == right == "dict":
        return m.new(tables.updated(m, m.load(a), b))
    m.fail_if(left in DATA and right in DATA and (op, left) != ("Mod", "str"), "TypeError")
    raise Unsupported("`%` on a str" if (op, left) == ("Mod", "str") else f"arithmetic on a {left} and a {right}")


def in_place(m: Machine, op: str, a: Value, b: Value) -> Value:
    kind = kind_of(a)
    if kind == "list" and op == "Add":
        sequences.extend(m, a, b)
    elif kind == "dict" and op == "BitOr":
        tables.DICT_METHODS["update"](m, a, b)
    elif kind in ("list", "set"):
        m.store(a, m.load(binary(m, op, a, b)))
    else:
        return binary(m, op, a, b)
    return a


def unary(m: Machine, op: str, value: Value) -> Expr:
    m.fail_if(not is_number(value) and kind_of(value) in DATA, "TypeError")
    return number(value) if op == "UAdd" else t.sub(0 if op == "USub" else -1, number(value))


def compare(m: Machine, op: str, a: Value, b: Value) -> Expr:
    """Its operands may have several types."""
    if op in ("NotEq", "IsNot", "NotIn"):
        return t.not_(compare(m, op.replace("Not", ""), a, b))
    if op == "In":
        return m.each([b, a], lambda whole, part: _contains(m, whole, part))
    if op in ("Eq", "Is"):
        return equal(m, a, b) if op == "Eq" else identical(a, b)
    return less(m, *((a, b) if op in ("Lt", "LtE") else (b, a)), or_equal=op.endswith("E"))


def _contains(m: Machine, whole: Value, part: Value) -> Expr:
    if isinstance(whole, View) and whole.kind == "items":
        raise Unsupported("`in` on the items of a dict")
    content = m.load(whole.of if isinstance(whole, View) and whole.kind == "keys" else whole)
    if isinstance(content, Table):
        return t.any_of(tables.matches(m, content, part))
    if isinstance(content, Range):
        offset = t.sub(number(part), content.start)
        return t.and_(t.eq(t.mod(offset, content.step), 0), _is_place(t.div(offset, content.step), content.length))
    if kind_of(whole) == "str":
        m.fail_if(kind_of(part) != "str" and kind_of(part) in DATA, "TypeError")
        return t.any_of(occurrences(content_of(m, whole), content_of(m, part)))
    return exists(m, whole, lambda item: equal(m, item, part))


def _is_place(index: Expr, length: Expr) -> Expr:
    return t.and_(t.le(0, index), t.lt(index, length))


def get_item(m: Machine, whole: Value, index: Value) -> Value:
    if kind_of(whole) == "dict":
        return tables.look_up(m, whole, index)
    if isinstance(content := m.load(whole), Seq | Endless):
        return sequences.item_at(m, content, index)
    m.fail_if(kind_of(whole) in ("int", "bool", "NoneType", *SETS), "TypeError")
    raise Unsupported(f"an index into a {kind_of(whole)}")


def get_slice(m: Machine, whole: Value, *ends: Value) -> Value:
    m.fail_if(whole is None or is_number(whole), "TypeError")
    return m.new(sequences.sliced(m, content_of(m, whole), *ends))


def set_item(m: Machine, whole: Value, index: Value, value: Value) -> None:
    (tables.put if _changeable(m, whole) == "dict" else sequences.set_item)(m, whole, index, value)


def delete_item(m: Machine, whole: Value, index: Value) -> None:
    (tables.take if _changeable(m, whole) == "dict" else sequences.pop)(m, whole, index)


def set_slice(m: Machine, whole: Value, lower: Value, upper: Value, value: Value = seq("list", ())) -> None:  # noqa: B008
    _changeable(m, whole)
    with m.purely("an iterable that is assigned to a slice"):
        middle = collect(m, value)
    m.store(whole, sequences.spliced(m, content_of(m, whole), lower, upper, middle))


def _changeable(m: Machine, whole: Value) -> str:
    if (kind := kind_of(whole)) not in ("list", "dict"):
        m.fail_if(kind in DATA, "TypeError")
        raise Unsupported(f"a change to a {kind}")
    return kind
