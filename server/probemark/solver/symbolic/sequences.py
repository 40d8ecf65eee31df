"""Indexing, slicing, searching and sorting, and the methods of lists."""

import functools
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, SmtTerm
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import DATA, equal, less, truth
from probemark.solver.symbolic.iteration import collect, content_of, element, for_each, steps_between
from probemark.solver.symbolic.machine import Machine, PathEnded
from probemark.solver.symbolic.numbers import machine_sized
from probemark.solver.symbolic.values import UNBOUND, Ref, Seq, Unsupported, Value


def _checked_position(m: Machine, of: Seq | v.UnboundedSeq, index: Value) -> Expr:
    """The index counted from the front. The inputs for which it is out of range raise `IndexError`."""
    m.fail_if(not v.is_number(index) and v.kind_of(index) in DATA, "TypeError")
    place = v.number(index)
    m.fail_if(t.not_(t.and_(t.le(t.sub(0, of.length), place), t.lt(place, of.length))), "IndexError")
    if isinstance(of, Seq) and not of.items:
        raise PathEnded
    return t.ite(t.lt(place, 0), t.add(place, of.length), place)


def item_at(m: Machine, of: Seq | v.UnboundedSeq, index: Value) -> Value:
    place = _checked_position(m, of, index)
    return element(of, v.pick(of.items, place) if isinstance(of, Seq) else of.read(place))


def _slice_end(of: Seq, index: Value, default: Expr, low: int = 0) -> Expr:
    """One end of a slice, counted from the front and kept within the sequence. `low` is -1 for a backward slice."""
    if index is None:
        return default
    place = t.ite(t.lt(v.number(index), 0), t.add(v.number(index), of.length), v.number(index))
    return t.minimum(t.maximum(place, low), t.add(of.length, low))


def sliced(m: Machine, of: Seq, lower: Value, upper: Value, step: Value = None) -> Seq:
    """The items of `of[lower:upper:step]`."""
    stride = 1 if step is None else v.constant(step, "a slice's step")
    m.fail_if(stride == 0, "ValueError")
    if stride > 0:
        start, stop = _slice_end(of, lower, 0), _slice_end(of, upper, of.length)
    else:
        start, stop = _slice_end(of, lower, t.sub(of.length, 1), -1), _slice_end(of, upper, -1, -1)
    return v.window(of, start, steps_between(start, stop, stride), stride)


def spliced(m: Machine, of: Seq, lower: Value, upper: Value, middle: Seq) -> Seq:
    """The sequence with `middle` in place of `of[lower:upper]`."""
    start = _slice_end(of, lower, 0)
    stop = t.maximum(_slice_end(of, upper, of.length), start)
    return v.concatenate(v.concatenate(sliced(m, of, None, start), middle), sliced(m, of, stop, None))


def repeated(m: Machine, of: Seq, times: Expr) -> Seq:
    """The items of `of * times`."""
    most = t.span(machine_sized(m, times))[1]
    if isinstance(times, SmtTerm) and most > 64:
        most = m.rounds
        m.limit(t.le(times, most), f"up to {m.bound} repeats of a sequence")
    if most > v.MOST_ITEMS:
        raise Unsupported(f"more than {v.MOST_ITEMS} repeats")
    if isinstance(of.length, SmtTerm):
        items = functools.reduce(v.concatenate, [of] * most, v.seq(of.kind, ())).items
    else:
        items = of.items * most
    return v.seq(of.kind, items, t.mul(of.length, t.maximum(times, 0)))


def first_true_index(matches: list[Expr], from_end: bool = False) -> Expr:
    """The index of the first guard that holds, or with `from_end` of the last. -1 if none holds."""
    found = -1
    for place, match in sorted(enumerate(matches), reverse=not from_end):  # The one that is put in last wins.
        found = t.ite(match, place, found)
    return found


def _matches(m: Machine, of: Value, wanted: Value) -> list[Expr]:
    """For each item of a sequence, the guard that it is there and equals `wanted`."""
    return [t.and_(inside, equal(m, item, wanted)) for inside, item in content_of(m, of).entries()]


def index_of(m: Machine, of: Value, wanted: Value, /) -> Expr:
    """The value of `of.index(wanted)`, for a list or a tuple."""
    matches = _matches(m, of, wanted)
    m.fail_if(t.not_(t.any_of(matches)), "ValueError")
    return t.maximum(first_true_index(matches), 0)


def sorted_items(m: Machine, of: Seq, key: Value, reverse: Value) -> Seq:
    """Sorts by insertion. Neighbours are swapped only when strictly out of order, so ties keep their order."""
    if isinstance(descending := truth(m, v.number(reverse)), SmtTerm):
        raise Unsupported("a `reverse` that depends on the input")
    rows = []
    with m.without_effects("a sort"):
        for inside, item in of.entries():
            rank = item if key is None else m.branch(inside, functools.partial(m.call, key, item), lambda: UNBOUND)
            rows.append([rank, item])
            for place in range(len(rows) - 1, 0, -1):
                pair = rows[place - 1], rows[place]
                first, second = pair if descending else pair[::-1]
                swap = m.and_then(inside, functools.partial(less, m, first[0], second[0]))
                rows[place - 1] = [v.merge(swap, b, a) for a, b in zip(*pair, strict=True)]
                rows[place] = [v.merge(swap, a, b) for a, b in zip(*pair, strict=True)]
    return v.seq("list", (item for _, item in rows), of.length)


def list_set_item(m: Machine, ref: Ref, index: Value, value: Value) -> None:
    content = content_of(m, ref)
    place = _checked_position(m, content, index)
    items = (v.merge(t.eq(place, at), value, item) for at, item in enumerate(content.items))
    m.store(ref, v.seq("list", items, content.length))


def list_pop(m: Machine, ref: Ref, index: Value = -1, /) -> Value:
    content = content_of(m, ref)
    place = _checked_position(m, content, index)
    kept = content.items[:-1]
    if isinstance(index, SmtTerm) or index != -1:
        kept = tuple(v.merge(t.lt(at, place), item, content.items[at + 1]) for at, item in enumerate(kept))
    m.store(ref, v.seq("list", kept, t.sub(content.length, 1)))
    return v.pick(content.items, place)


def list_append(m: Machine, ref: Ref, item: Value, /) -> None:
    m.store(ref, v.concatenate(content_of(m, ref), v.seq("list", [item])))


def list_extend(m: Machine, ref: Ref, iterable: Value, /) -> None:
    if v.kind_of(iterable) == "iterator":  # It may read the list as it grows.
        for_each(m, iterable, functools.partial(list_append, m, ref))
    else:
        m.store(ref, v.concatenate(content_of(m, ref), collect(m, iterable)))


def _list_insert(m: Machine, ref: Ref, index: Value, value: Value, /) -> None:
    m.store(ref, spliced(m, content_of(m, ref), machine_sized(m, index), index, v.seq("list", [value])))


def _list_remove(m: Machine, ref: Ref, value: Value, /) -> None:
    list_pop(m, ref, index_of(m, ref, value))


def _list_sort(m: Machine, ref: Ref, /, *, key: Value = None, reverse: Value = False) -> None:
    content = content_of(m, ref)
    m.store(ref, v.seq("list", ()))  # As a key function would find it.
    m.store(ref, sorted_items(m, content, key, reverse))


TUPLE_METHODS: dict[str, Callable[..., Value]] = {
    "index": index_of,
    "count": lambda m, of, wanted, /: t.count_true(_matches(m, of, wanted)),
}
LIST_METHODS: dict[str, Callable[..., Value]] = {
    **TUPLE_METHODS,
    "append": list_append,
    "clear": lambda m, ref, /: m.store(ref, v.seq("list", ())),
    "copy": lambda m, ref, /: m.new(m.load(ref)),
    "extend": list_extend,
    "insert": _list_insert,
    "pop": lambda m, ref, index=-1, /: list_pop(m, ref, machine_sized(m, index)),
    "remove": _list_remove,
    "reverse": lambda m, ref, /: m.store(ref, sliced(m, content_of(m, ref), None, None, -1)),
    "sort": _list_sort,
}
