"""Dicts and sets. Keys may depend on the input."""

import functools
from collections.abc import Callable, Iterable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import SETS, equal, is_within
from probemark.solver.symbolic.iteration import content_of, fold, in_any_order
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.values import UNBOUND, Ref, Table, Unsupported, Value


def _parts_of(key: Value) -> list[Value]:
    """The key in each of its types, each followed by all that is inside it if it is a tuple."""
    parts = []
    for _, option in v.options_of(key):
        items = option.items if v.kind_of(option) == "tuple" else ()
        parts += [option, *(part for item in items for part in _parts_of(item))]
    return parts


def key_matches(m: Machine, table: Table, key: Value) -> list[Expr]:
    """For each entry of the table, the guard that it is present and has this key."""
    for kind in map(v.kind_of, _parts_of(key)):
        if kind not in ("int", "bool", "NoneType", "str", "tuple"):
            raise Unsupported(f"a {kind} as a key")
    return [t.and_(entry.present, equal(m, entry.key, key)) for entry in table.entries]


def with_entry(m: Machine, table: Table, key: Value, value: Value = None) -> Table:
    """A copy of the table in which the key has this value. A new key goes last."""
    found = key_matches(m, table, key)
    kept = [old._replace(value=v.merge(hit, value, old.value)) for hit, old in zip(found, table.entries, strict=True)]
    if (is_new := t.not_(t.any_of(found))) is not False:
        kept.append(v.TableEntry(is_new, key, value))
    return Table(table.kind, tuple(kept))


def look_up(m: Machine, ref: Ref, key: Value, default: Value = UNBOUND, /) -> Value:
    """The value under the key, or else `default`. Without a default, a missing key raises `KeyError`."""
    table = m.load(ref)
    found = key_matches(m, table, key)
    m.fail_if(t.and_(default is UNBOUND, t.not_(t.any_of(found))), "KeyError")
    for hit, entry in zip(found, table.entries, strict=True):
        if hit is not False:
            default = entry.value if default is UNBOUND else v.merge(hit, entry.value, default)
    return default


def put(m: Machine, ref: Ref, key: Value, value: Value = None, /) -> None:
    """Stores a value under the key in a dict, or adds the key to a set."""
    m.store(ref, with_entry(m, m.load(ref), key, value))


def take(m: Machine, ref: Ref, key: Value, default: Value = UNBOUND, /) -> Value:
    """Removes the key and returns its value, as `dict.pop` does."""
    value, table = look_up(m, ref, key, default), m.load(ref)
    m.store(ref, _filtered(table, [t.not_(hit) for hit in key_matches(m, table, key)]))
    return value


def _filtered(table: Table, wanted: Iterable[Expr]) -> Table:
    """A copy of the table in which an entry is present only where its guard in `wanted` holds."""
    pairs = zip(table.entries, wanted, strict=True)
    return Table(table.kind, tuple(entry._replace(present=t.and_(entry.present, flag)) for entry, flag in pairs))


def as_set(m: Machine, iterable: Value, kind: str = "set") -> Table:
    """The content of `set(iterable)`, or of a frozenset."""
    if v.kind_of(iterable) in SETS:
        return Table(kind, m.load(iterable).entries)
    add = functools.partial(with_entry, m)
    found: Table = in_any_order(m, iterable, lambda items: fold(m, items, Table(kind), add))
    return found


def updated(m: Machine, table: Table, source: Value) -> Table:
    """A copy of a dict's table with the entries of `source`, which is a dict or an iterable of pairs."""

    def add(so_far: Table, pair: Value) -> Table:
        content = content_of(m, pair, ("tuple", "list"))
        m.fail_if(v.constant(content.length, "the length of a pair") != 2, "ValueError")
        return with_entry(m, so_far, *content.items)

    found: Table = fold(m, v.TableView("items", source) if v.kind_of(source) == "dict" else source, table, add)
    return found


def set_operation(op: str, m: Machine, a: Table, b: Table) -> Table:
    """The content of `a | b`, `a & b`, `a ^ b` or `a - b`, for two sets."""
    if any(t.is_boolean(part) for entry in (*a.entries, *b.entries) for part in _parts_of(entry.key)):
        raise Unsupported("an operation on sets of bools")  # Which of `1` and `True` a result keeps is not defined.
    a_in_b, b_in_a = _shared_keys(m, a, b), _shared_keys(m, b, a)
    if op == "BitAnd":
        return _filtered(a, a_in_b)
    first = a if op == "BitOr" else _filtered(a, map(t.not_, a_in_b))
    return first if op == "Sub" else Table(a.kind, first.entries + _filtered(b, map(t.not_, b_in_a)).entries)


def _shared_keys(m: Machine, table: Table, other: Table) -> list[Expr]:
    """For each entry of `table`, present or not, the guard that `other` has its key."""
    return [t.any_of(key_matches(m, other, entry.key)) for entry in table.entries]


def _set_operation_method(op: str, m: Machine, ref: Ref, other: Value, /) -> Value:
    """A method such as `set.union`, which makes a new set from this one and any iterable."""
    second = as_set(m, other)
    return m.new(set_operation(op, m, m.load(ref), second))


def _set_relation_method(test: Callable[[Machine, Table, Table], Expr], m: Machine, ref: Ref, other: Value, /) -> Expr:
    """A method such as `set.issubset`, which applies `test` to this set and the set of an iterable."""
    with m.without_effects("an iterable that is compared with a set"):  # Python may stop reading it early.
        second = as_set(m, other)
    return test(m, m.load(ref), second)


def _update_method(m: Machine, ref: Ref, source: Value, /) -> None:
    """Does `dict.update` or `set.update`."""
    if v.kind_of(source) == "iterator":
        raise Unsupported("`update` with an iterator")
    with m.without_effects("an `update`"):
        table = m.load(ref)
        table = updated(m, table, source) if ref.kind == "dict" else set_operation("BitOr", m, table, as_set(m, source))
    m.store(ref, table)


def _dict_setdefault(m: Machine, ref: Ref, key: Value, default: Value = None, /) -> Value:
    value = look_up(m, ref, key, default)
    put(m, ref, key, value)
    return value


def _are_disjoint(m: Machine, a: Table, b: Table) -> Expr:
    return t.not_(t.any_of(entry.present for entry in _filtered(a, _shared_keys(m, a, b)).entries))


SHARED_METHODS: dict[str, Callable[..., Value]] = {
    "clear": lambda m, ref, /: m.store(ref, Table(ref.kind)),
    "copy": lambda m, ref, /: m.new(m.load(ref)),
    "update": _update_method,
}
DICT_METHODS: dict[str, Callable[..., Value]] = {
    **SHARED_METHODS,
    "get": lambda m, ref, key, default=None, /: look_up(m, ref, key, default),
    "items": lambda m, ref, /: v.TableView("items", ref),
    "keys": lambda m, ref, /: v.TableView("keys", ref),
    "pop": take,
    "setdefault": _dict_setdefault,
    "values": lambda m, ref, /: v.TableView("values", ref),
}
SET_METHODS: dict[str, Callable[..., Value]] = {
    **SHARED_METHODS,
    "add": lambda m, ref, key, /: put(m, ref, key),
    "difference": functools.partial(_set_operation_method, "Sub"),
    "discard": lambda m, ref, key, /: take(m, ref, key, None),
    "intersection": functools.partial(_set_operation_method, "BitAnd"),
    "isdisjoint": functools.partial(_set_relation_method, _are_disjoint),
    "issubset": functools.partial(_set_relation_method, is_within),
    "issuperset": functools.partial(_set_relation_method, lambda m, a, b: is_within(m, b, a)),
    "remove": lambda m, ref, key, /: take(m, ref, key),
    "symmetric_difference": functools.partial(_set_operation_method, "BitXor"),
    "union": functools.partial(_set_operation_method, "BitOr"),
}
