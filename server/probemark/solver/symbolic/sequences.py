"""Indexing, slicing, searching and sorting, and the methods of lists."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, Term
from probemark.solver.symbolic.comparing import DATA, equal, less, truth
from probemark.solver.symbolic.iteration import collect, content_of, element, for_each, steps_between
from probemark.solver.symbolic.machine import Machine, PathEnded
from probemark.solver.symbolic.numbers import machine_sized
from probemark.solver.symbolic.values import (
    LONGEST,
    UNBOUND,
    Endless,
    Ref,
    Seq,
    Unsupported,
    Value,
    concatenate,
    constant,
    is_number,
    kind_of,
    merge,
    number,
    pick,
    seq,
    window,
)


def position(m: Machine, of: Seq | Endless, index: Value) -> Expr:
    """From the front."""
    m.fail_if(not is_number(index) and kind_of(index) in DATA, "TypeError")
    place = number(index)
    m.fail_if(t.not_(t.and_(t.le(t.sub(0, of.length), place), t.lt(place, of.length))), "IndexError")
    if isinstance(of, Seq) and not of.items:
        raise PathEnded
    return t.ite(t.lt(place, 0), t.add(place, of.length), place)


def item_at(m: Machine, of: Seq | Endless, index: Value) -> Value:
    place = position(m, of, index)
    return element(of, pick(of.items, place) if isinstance(of, Seq) else of.read(place))


def _clamped(of: Seq, index: Value, default: Expr, low: int = 0) -> Expr:
    if index is None:
        return default
    place = t.ite(t.lt(number(index), 0), t.add(number(index), of.length), number(index))
    return t.minimum(t.maximum(place, low), t.add(of.length, low))


def sliced(m: Machine, of: Seq, lower: Value, upper: Value, step: Value = None) -> Seq:
    stride = 1 if step is None else constant(step, "a slice's step")
    m.fail_if(stride == 0, "ValueError")
    if stride > 0:
        start, stop = _clamped(of, lower, 0), _clamped(of, upper, of.length)
    else:
        start, stop = _clamped(of, lower, t.sub(of.length, 1), -1), _clamped(of, upper, -1, -1)
    return window(of, start, steps_between(start, stop, stride), stride)


def spliced(m: Machine, of: Seq, lower: Value, upper: Value, middle: Seq) -> Seq:
    start = _clamped(of, lower, 0)
    stop = t.maximum(_clamped(of, upper, of.length), start)
    return concatenate(concatenate(sliced(m, of, None, start), middle), sliced(m, of, stop, None))


def repeated(m: Machine, of: Seq, times: Expr) -> Seq:
    most = t.span(machine_sized(m, times))[1]
    if isinstance(times, Term) and most > 64:
        most = m.rounds
        m.limit(t.le(times, most), f"up to {m.bound} repeats of a sequence")
    if most > LONGEST:
        raise Unsupported(f"more than {LONGEST} repeats")
    whole = of.items * most if not isinstance(of.length, Term) else None
    items = functools.reduce(concatenate, [of] * most, seq(of.kind, ())).items if whole is None else whole
    return seq(of.kind, items, t.mul(of.length, t.maximum(times, 0)))


def first_place(matches: list[Expr], from_end: bool = False) -> Expr:
    """-1 if none holds."""
    found = -1
    for place, match in list(enumerate(matches))[:: 1 if from_end else -1]:
        found = t.ite(match, place, found)
    return found


def _matches(m: Machine, of: Value, wanted: Value) -> list[Expr]:
    return [t.and_(inside, equal(m, item, wanted)) for inside, item in content_of(m, of).entries()]


def index_of(m: Machine, of: Value, wanted: Value, /) -> Expr:
    matches = _matches(m, of, wanted)
    m.fail_if(t.not_(t.any_of(matches)), "ValueError")
    return t.maximum(first_place(matches), 0)


def ordered(m: Machine, of: Seq, key: Value, reverse: Value) -> Seq:
    """Neighbours are swapped only when they are strictly out of order, so ties keep their order."""
    if isinstance(descending := truth(m, number(reverse)), Term):
        raise Unsupported("a `reverse` that depends on the input")
    rows = []
    with m.purely("a sort"):
        for inside, item in of.entries():
            rank = item if key is None else m.branch(inside, functools.partial(m.call, key, item), lambda: UNBOUND)
            rows.append([rank, item])
            for place in range(len(rows) - 1, 0, -1):
                pair = rows[place - 1], rows[place]
                swap = m.branch(inside, functools.partial(less, m, pair[not descending][0], pair[descending][0]), bool)
                rows[place - 1] = [merge(swap, b, a) for a, b in zip(*pair, strict=True)]
                rows[place] = [merge(swap, a, b) for a, b in zip(*pair, strict=True)]
    return seq("list", (item for _, item in rows), of.length)


def set_item(m: Machine, ref: Ref, index: Value, value: Value) -> None:
    content = content_of(m, ref)
    place = position(m, content, index)
    items = (merge(t.eq(place, at), value, item) for at, item in enumerate(content.items))
    m.store(ref, seq("list", items, content.length))


def pop(m: Machine, ref: Ref, index: Value = -1, /) -> Value:
    content = content_of(m, ref)
    place = position(m, content, index)
    kept = content.items[:-1]
    if isinstance(index, Term) or index != -1:
        kept = tuple(merge(t.lt(at, place), item, content.items[at + 1]) for at, item in enumerate(kept))
    m.store(ref, seq("list", kept, t.sub(content.length, 1)))
    return pick(content.items, place)


def append(m: Machine, ref: Ref, item: Value, /) -> None:
    m.store(ref, concatenate(content_of(m, ref), seq("list", [item])))


def extend(m: Machine, ref: Ref, iterable: Value, /) -> None:
    if kind_of(iterable) == "iterator":  # It may read the list as it grows.
        for_each(m, iterable, functools.partial(append, m, ref))
    else:
        m.store(ref, concatenate(content_of(m, ref), collect(m, iterable)))


def _insert(m: Machine, ref: Ref, index: Value, value: Value, /) -> None:
    m.store(ref, spliced(m, content_of(m, ref), machine_sized(m, index), index, seq("list", [value])))


def _remove(m: Machine, ref: Ref, value: Value, /) -> None:
    pop(m, ref, index_of(m, ref, value))


def _sort(m: Machine, ref: Ref, /, *, key: Value = None, reverse: Value = False) -> None:
    content = content_of(m, ref)
    m.store(ref, seq("list", ()))  # As a key function would find it.
    m.store(ref, ordered(m, content, key, reverse))


TUPLE_METHODS: dict[str, Callable[..., Any]] = {
    "index": index_of,
    "count": lambda m, of, wanted, /: t.count(_matches(m, of, wanted)),
}
LIST_METHODS: dict[str, Callable[..., Any]] = {
    **TUPLE_METHODS,
    "append": append,
    "clear": lambda m, ref, /: m.store(ref, seq("list", ())),
    "copy": lambda m, ref, /: m.new(m.load(ref)),
    "extend": extend,
    "insert": _insert,
    "pop": lambda m, ref, index=-1, /: pop(m, ref, machine_sized(m, index)),
    "remove": _remove,
    "reverse": lambda m, ref, /: m.store(ref, sliced(m, content_of(m, ref), None, None, -1)),
    "sort": _sort,
}
