"""Going through whatever can be iterated. A list is read as it is at each round, as Python does."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, Term
from probemark.solver.symbolic.comparing import SETS
from probemark.solver.symbolic.machine import End, Machine
from probemark.solver.symbolic.numbers import WHOLE
from probemark.solver.symbolic.values import (
    UNBOUND,
    Cursor,
    Lazy,
    Range,
    Seq,
    Table,
    Unsupported,
    Value,
    View,
    concatenate,
    gather,
    is_number,
    kind_of,
    number,
    pick,
    seq,
)

Consumer = Callable[[Value], object]
SEQUENCES = ("str", "tuple", "list")


def content_of(m: Machine, value: Value, kinds: tuple[str, ...] = SEQUENCES) -> Seq:
    content = m.load(value)
    if not isinstance(content, Seq) or content.kind not in kinds:
        raise Unsupported(f"a {kind_of(value)} in place of a {' or '.join(kinds)}")
    return content


def element(of: Value, item: Value) -> Value:
    return seq("str", [item]) if of.kind == "str" else item


def for_each(m: Machine, iterable: Value, consume: Consumer) -> None:
    m.each([iterable], lambda one: _for_each(m, one, consume))


def _for_each(m: Machine, iterable: Value, consume: Consumer) -> None:
    if iterable is None or is_number(iterable):
        m.fail("TypeError")
    if isinstance(iterable, Lazy):
        _feed(m, iterable, consume)
    elif iterable.kind in SETS:
        raise Unsupported("going through a set, whose order is not defined")
    elif iterable.kind == "dict" or isinstance(iterable, View):
        _through_table(m, iterable if isinstance(iterable, View) else View("keys", iterable), consume)
    else:
        _follow(m, cursor_of(m, iterable), consume)


def _feed(m: Machine, lazy: Lazy, consume: Consumer) -> None:
    """A `StopIteration` out of an iterator would end the loop, or turn into another error."""
    raised, earlier = m.raised, len(m.raised)
    try:
        _use(lazy).feed(consume)
    finally:
        stops = (state for state, error in raised[earlier:] if "StopIteration" in error.lineage)
        m.stuck += [(state.guard, f"`StopIteration` during a loop ({m.place})") for state in stops]


def _use(lazy: Lazy) -> Lazy:
    if lazy.is_used:
        raise Unsupported("an iterator that is read in two places")
    lazy.is_used = True
    return lazy


def _through_table(m: Machine, view: View, consume: Consumer) -> None:
    table = m.load(view.of)
    for present, key, value in table.entries:
        item = key if view.kind == "keys" else value if view.kind == "values" else seq("tuple", [key, value])
        m.branch(present, functools.partial(consume, item))
        if m.load(view.of) is not table:
            raise Unsupported(f"a {table.kind} that changes during a loop over it")


def _follow(m: Machine, cursor: Cursor, consume: Consumer) -> None:
    ends: list[End] = []

    def rounds() -> None:
        for index in itertools.count():
            m.solver.check_time()
            more = cursor.has(index)
            m.divert(t.not_(more), ends)
            if not cursor.is_finite and isinstance(more, Term):
                m.limit(index < m.rounds, f"up to {m.bound} rounds of a loop")
            consume(cursor.get(index))

    m.attempt(rounds)
    m.join(ends)


def cursor_of(m: Machine, iterable: Value) -> Cursor:
    if isinstance(iterable, Range):
        return Cursor(
            lambda index: t.lt(index, iterable.length),
            lambda index: t.add(iterable.start, index * iterable.step),
            t.span(iterable.length)[1] <= WHOLE,
        )
    if isinstance(iterable, Lazy) and iterable.cursor:
        _use(iterable)
        return iterable.cursor
    content_of(m, iterable)
    return Cursor(
        lambda index: index < len(m.load(iterable).items) and t.lt(index, m.load(iterable).length),
        lambda index: element(iterable, m.load(iterable).items[index]),
        True,
    )


def _lazy(m: Machine, cursor: Cursor) -> Lazy:
    return Lazy(functools.partial(_follow, m, cursor), cursor)


def checked(m: Machine, iterable: Value) -> Value:
    """For what is gone through later, and which Python looks at now."""

    def check(one: Value) -> Value:
        m.fail_if(one is None or is_number(one), "TypeError")
        if one.kind in ("function", "exception"):
            raise Unsupported(f"a loop over a {one.kind}")
        return one

    return m.each([iterable], check)


def fold(m: Machine, iterable: Value, start: Value, step: Callable[[Value, Value], Value]) -> Value:
    slot = (object(), "total")
    m.state.slots[slot] = start

    def consume(item: Value) -> None:
        total = step(m.state.slots[slot], item)
        m.state.slots[slot] = total

    for_each(m, iterable, consume)
    return m.state.slots.pop(slot)


def in_any_order(m: Machine, iterable: Value, action: Callable[[Value], Value]) -> Value:
    """For an `action` to which order does not matter: it may go through a set, or a generator expression over one."""
    if kind_of(iterable) in SETS:
        return action(View("keys", iterable))
    if isinstance(iterable, Lazy) and iterable.in_any_order:
        with m.purely("a loop over a set"):  # All of it, since any item may be the first.
            items = collect(m, _use(iterable).in_any_order, "tuple")
        return action(items)
    return action(iterable)


def collect(m: Machine, iterable: Value, kind: str = "list") -> Seq:
    content = m.load(iterable)
    if isinstance(content, Seq):
        return Seq(kind, content.length, tuple(element(content, item) for item in content.items))
    found: Seq = fold(m, iterable, seq(kind, ()), lambda so_far, item: concatenate(so_far, seq(kind, [item])))
    return found


def members(m: Machine, iterable: Value) -> Seq:
    """Like `collect`, for a consumer to which the order of distinct items does not matter."""
    content = m.load(iterable)
    if isinstance(content, Table):
        return gather("list", ((entry.present, entry.key) for entry in content.entries))
    return collect(m, iterable)


def make_range(m: Machine, first: Value, second: Value = UNBOUND, step: Value = 1, /) -> Range:
    start, stop = (0, number(first)) if second is UNBOUND else (number(first), number(second))
    if isinstance(stride := number(step), Term):
        raise Unsupported("a `range` whose step depends on the input")
    m.fail_if(stride == 0, "ValueError")
    return Range(start, stride, steps_between(start, stop, stride))


def steps_between(start: Expr, stop: Expr, step: int) -> Expr:
    distance = t.sub(stop, start) if step > 0 else t.sub(start, stop)
    return t.maximum(t.div(t.add(distance, abs(step) - 1), abs(step)), 0)


def backwards(m: Machine, of: Value, /) -> Lazy:
    if isinstance(of, Range):
        last = t.add(of.start, t.mul(t.sub(of.length, 1), of.step))
        return _lazy(m, cursor_of(m, Range(last, -of.step, of.length)))
    content = content_of(m, of)

    def has(index: int) -> Expr:
        if m.load(of) is not content:
            raise Unsupported("a list that changes while `reversed` reads it")
        return index < len(content.items) and t.lt(index, content.length)

    return _lazy(m, Cursor(has, lambda index: element(of, pick(content.items, t.sub(content.length, index + 1))), True))


def zipped(m: Machine, *parts: Value, strict: Value = False) -> Lazy:
    if not isinstance(strict, bool) or not parts:
        raise Unsupported("this use of `zip`")
    cursors = [cursor_of(m, part) for part in parts]

    def has(index: int) -> Expr:
        each = [cursor.has(index) for cursor in cursors]
        m.fail_if(strict and t.and_(t.any_of(each), t.not_(t.all_of(each))), "ValueError")
        return t.all_of(each)

    def get(index: int) -> Seq:
        return seq("tuple", [cursor.get(index) for cursor in cursors])

    return _lazy(m, Cursor(has, get, any(cursor.is_finite for cursor in cursors)))


def numbered(m: Machine, iterable: Value, start: Value = 0) -> Lazy:
    first = number(start)
    checked(m, iterable)

    def feed(consume: Consumer) -> None:
        fold(m, iterable, first, lambda index, item: [consume(seq("tuple", [index, item])), t.add(index, 1)][1])

    return Lazy(feed)


def derived(m: Machine, iterable: Value, step: Callable[[Value, Consumer], object]) -> Lazy:
    checked(m, iterable)
    return Lazy(lambda consume: for_each(m, iterable, lambda item: step(item, consume)))


def first_of(m: Machine, iterable: Value, test: Callable[[Value], Expr], otherwise: Callable[[], Value]) -> Value:
    """The first item that passes the test. Nothing after it is read."""
    found: list[End] = []

    def search() -> Value:
        for_each(m, iterable, lambda item: m.divert(test(item), found, item))
        return otherwise()

    rest = m.attempt(search)
    return m.join(found + rest)


def exists(m: Machine, iterable: Value, test: Callable[[Value], Expr]) -> Expr:
    content = m.load(iterable)
    if isinstance(content, Seq):
        return t.any_of(t.and_(inside, test(element(content, item))) for inside, item in content.entries())
    return first_of(m, derived(m, iterable, lambda item, consume: consume(test(item))), lambda flag: flag, bool)
