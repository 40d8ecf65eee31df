"""Dicts and sets. Keys may depend on the input."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic.comparing import SETS, equal, is_within
from probemark.solver.symbolic.iteration import content_of, fold, in_any_order
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.values import (
    UNBOUND,
    Entry,
    Ref,
    Table,
    Unsupported,
    Value,
    View,
    constant,
    kind_of,
    merge,
    options_of,
)


def _check_key(key: Value) -> None:
    for _, option in options_of(key):
        if kind_of(option) not in ("int", "bool", "NoneType", "str", "tuple"):
            raise Unsupported(f"a {kind_of(option)} as a key")
        for item in option.items if kind_of(option) == "tuple" else ():
            _check_key(item)


def matches(m: Machine, table: Table, key: Value) -> list[Expr]:
    _check_key(key)
    return [t.and_(entry.present, equal(m, entry.key, key)) for entry in table.entries]


def with_entry(m: Machine, table: Table, key: Value, value: Value = None) -> Table:
    found = matches(m, table, key)
    kept = [old._replace(value=merge(hit, value, old.value)) for hit, old in zip(found, table.entries, strict=True)]
    is_new = t.not_(t.any_of(found))
    return Table(table.kind, (*kept, *[Entry(is_new, key, value)] * (is_new is not False)))


def look_up(m: Machine, ref: Ref, key: Value, default: Value = UNBOUND, /) -> Value:
    table = m.load(ref)
    found = matches(m, table, key)
    m.fail_if(t.and_(default is UNBOUND, t.not_(t.any_of(found))), "KeyError")
    for hit, entry in zip(found, table.entries, strict=True):
        if hit is not False:
            default = entry.value if default is UNBOUND else merge(hit, entry.value, default)
    return default


def put(m: Machine, ref: Ref, key: Value, value: Value = None, /) -> None:
    m.store(ref, with_entry(m, m.load(ref), key, value))


def take(m: Machine, ref: Ref, key: Value, default: Value = UNBOUND, /) -> Value:
    value, table = look_up(m, ref, key, default), m.load(ref)
    m.store(ref, _only(table, [t.not_(hit) for hit in matches(m, table, key)]))
    return value


def _only(table: Table, wanted: list[Expr]) -> Table:
    pairs = zip(table.entries, wanted, strict=True)
    return Table(table.kind, tuple(entry._replace(present=t.and_(entry.present, flag)) for entry, flag in pairs))


def as_set(m: Machine, iterable: Value, kind: str = "set") -> Table:
    if kind_of(iterable) in SETS:
        return Table(kind, m.load(iterable).entries)
    add = functools.partial(with_entry, m)
    found: Table = in_any_order(m, iterable, lambda items: fold(m, items, Table(kind), add))
    return found


def updated(m: Machine, table: Table, source: Value) -> Table:
    def add(so_far: Table, pair: Value) -> Table:
        content = content_of(m, pair, ("tuple", "list"))
        m.fail_if(constant(content.length, "the length of a pair") != 2, "ValueError")
        return with_entry(m, so_far, *content.items)

    found: Table = fold(m, View("items", source) if kind_of(source) == "dict" else source, table, add)
    return found


def combined(op: str, m: Machine, a: Table, b: Table) -> Table:
    """Of sets. Which of `1` and `True` a result keeps is not defined, so sets that hold bools are refused."""
    if any(_holds_bool(entry.key) for entry in (*a.entries, *b.entries)):
        raise Unsupported("an operation on sets of bools")
    only_a, only_b = ([t.not_(t.any_of(matches(m, y, entry.key))) for entry in x.entries] for x, y in ((a, b), (b, a)))
    first = a if op == "BitOr" else _only(a, [t.not_(flag) for flag in only_a] if op == "BitAnd" else only_a)
    return Table(a.kind, first.entries + (_only(b, only_b).entries if op in ("BitOr", "BitXor") else ()))


def _holds_bool(key: Value) -> bool:
    options = [option for _, option in options_of(key)]
    return any(t.is_flag(one) or (kind_of(one) == "tuple" and any(map(_holds_bool, one.items))) for one in options)


def _combine(op: str, m: Machine, ref: Ref, other: Value, /) -> Value:
    second = as_set(m, other)
    return m.new(combined(op, m, m.load(ref), second))


def _relate(test: Callable[[Machine, Table, Table], Expr], m: Machine, ref: Ref, other: Value, /) -> Expr:
    with m.purely("an iterable that is compared with a set"):  # Python may stop reading it early.
        second = as_set(m, other)
    return test(m, m.load(ref), second)


def _update(m: Machine, ref: Ref, source: Value, /) -> None:
    if kind_of(source) == "iterator":
        raise Unsupported("`update` with an iterator")
    with m.purely("an `update`"):
        table = m.load(ref)
        table = updated(m, table, source) if ref.kind == "dict" else combined("BitOr", m, table, as_set(m, source))
    m.store(ref, table)


def _set_default(m: Machine, ref: Ref, key: Value, default: Value = None, /) -> Value:
    value = look_up(m, ref, key, default)
    put(m, ref, key, value)
    return value


def _are_disjoint(m: Machine, a: Table, b: Table) -> Expr:
    return t.not_(t.any_of(t.and_(entry.present, t.any_of(matches(m, b, entry.key))) for entry in a.entries))


SHARED: dict[str, Callable[..., Any]] = {
    "clear": lambda m, ref, /: m.store(ref, Table(ref.kind)),
    "copy": lambda m, ref, /: m.new(m.load(ref)),
    "update": _update,
}
DICT_METHODS: dict[str, Callable[..., Any]] = {
    **SHARED,
    "get": lambda m, ref, key, default=None, /: look_up(m, ref, key, default),
    "items": lambda m, ref, /: View("items", ref),
    "keys": lambda m, ref, /: View("keys", ref),
    "pop": take,
    "setdefault": _set_default,
    "values": lambda m, ref, /: View("values", ref),
}
SET_METHODS: dict[str, Callable[..., Any]] = {
    **SHARED,
    "add": lambda m, ref, key, /: put(m, ref, key),
    "difference": functools.partial(_combine, "Sub"),
    "discard": lambda m, ref, key, /: take(m, ref, key, None),
    "intersection": functools.partial(_combine, "BitAnd"),
    "isdisjoint": functools.partial(_relate, _are_disjoint),
    "issubset": functools.partial(_relate, is_within),
    "issuperset": functools.partial(_relate, lambda m, a, b: is_within(m, b, a)),
    "remove": lambda m, ref, key, /: take(m, ref, key),
    "symmetric_difference": functools.partial(_combine, "BitXor"),
    "union": functools.partial(_combine, "BitOr"),
}
