"""Going through whatever can be iterated. A list is read as it is at each round, as Python does."""

import functools
import itertools
from collections.abc import Callable

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, SmtTerm
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import SETS
from probemark.solver.symbolic.machine import Machine, PathEnd
from probemark.solver.symbolic.numbers import FULLY_COVERED
from probemark.solver.symbolic.values import UNBOUND, Seq, Table, Unsupported, Value

Consumer = Callable[[Value], object]
SEQUENCES = ("str", "tuple", "list")


def content_of(m: Machine, value: Value, kinds: tuple[str, ...] = SEQUENCES) -> Seq:
    """The items of a str, tuple or list. Raises `Unsupported` unless the value is of one of these `kinds`."""
    content = m.load(value)
    if not isinstance(content, Seq) or content.kind not in kinds:
        raise Unsupported(f"a {v.kind_of(value)} in place of a {' or '.join(kinds)}")
    return content


def element(of: Value, item: Value) -> Value:
    """An item as Python gives it out: a code point of a str becomes a str of one character."""
    return v.seq("str", [item]) if of.kind == "str" else item


def for_each(m: Machine, iterable: Value, consume: Consumer) -> None:
    """Passes each item of the iterable to `consume`, for the inputs that have that item."""
    if isinstance(iterable, v.Alternatives):
        m.per_type([iterable], lambda one: for_each(m, one, consume))
    elif v.is_scalar(iterable):
        m.fail("TypeError")
    elif isinstance(iterable, v.LazyIterator):
        _feed(m, iterable, consume)
    elif iterable.kind in SETS:
        raise Unsupported("going through a set, whose order is not defined")
    elif iterable.kind == "dict" or isinstance(iterable, v.TableView):
        _for_each_in_table(m, iterable if isinstance(iterable, v.TableView) else v.TableView("keys", iterable), consume)
    else:
        _for_each_by_position(m, reader_of(m, iterable), consume)


def _feed(m: Machine, lazy: v.LazyIterator, consume: Consumer) -> None:
    """Passes an iterator's items to `consume`. Refuses a `StopIteration`, which Python would treat specially."""
    raised, earlier = m.raised, len(m.raised)
    try:
        _mark_used(lazy).feed(consume)
    finally:
        stops = (state for state, error in raised[earlier:] if "StopIteration" in error.lineage)
        m.unsupported += [(state.guard, f"`StopIteration` during a loop ({m.place})") for state in stops]


def _mark_used(lazy: v.LazyIterator) -> v.LazyIterator:
    """Returns the iterator, now marked as read. Raises `Unsupported` if it was read before."""
    if lazy.is_used:
        raise Unsupported("an iterator that is read in two places")
    lazy.is_used = True
    return lazy


def _for_each_in_table(m: Machine, view: v.TableView, consume: Consumer) -> None:
    table = m.load(view.of)
    for present, key, value in table.entries:
        item = {"keys": key, "values": value, "items": v.seq("tuple", [key, value])}[view.kind]
        m.branch(present, functools.partial(consume, item))
        if m.load(view.of) is not table:
            raise Unsupported(f"a {table.kind} that changes during a loop over it")


def _for_each_by_position(m: Machine, reader: v.ItemReader, consume: Consumer) -> None:
    """Passes item 0, 1, 2 and so on to `consume`, until every input has run out or is beyond the bound."""

    def rounds(ends: list[PathEnd]) -> None:
        for index in itertools.count():
            m.solver.check_time()
            more = reader.has(index)
            m.divert(t.not_(more), ends)
            if not reader.is_finite and isinstance(more, SmtTerm):
                m.limit_rounds(index < m.rounds)
            consume(reader.get(index))

    m.with_exits(rounds)


def reader_of(m: Machine, iterable: Value) -> v.ItemReader:
    """A reader of the items of a range, a sequence, or an iterator that can be read by position."""
    if isinstance(iterable, v.Range):
        return v.ItemReader(
            lambda index: t.lt(index, iterable.length),
            lambda index: t.add(iterable.start, index * iterable.step),
            t.span(iterable.length)[1] <= FULLY_COVERED,
        )
    if isinstance(iterable, v.LazyIterator) and iterable.reader:
        _mark_used(iterable)
        return iterable.reader
    content_of(m, iterable)
    return v.ItemReader(
        lambda index: index < len(m.load(iterable).items) and t.lt(index, m.load(iterable).length),
        lambda index: element(iterable, m.load(iterable).items[index]),
        True,
    )


def _iterator_over(m: Machine, reader: v.ItemReader) -> v.LazyIterator:
    return v.LazyIterator(functools.partial(_for_each_by_position, m, reader), reader)


def require_iterable(m: Machine, iterable: Value) -> Value:
    """Returns the value, after the `TypeError` that Python raises at once if it cannot be iterated later."""

    def check(one: Value) -> Value:
        m.fail_if(v.is_scalar(one), "TypeError")
        if one.kind in ("function", "exception"):
            raise Unsupported(f"a loop over a {one.kind}")
        return one

    return m.per_type([iterable], check)


def fold(m: Machine, iterable: Value, start: Value, step: Callable[[Value, Value], Value]) -> Value:
    """Reduces the iterable from the left, with `step(total, item)`."""
    slot = (object(), "total")
    m.state.slots[slot] = start

    def consume(item: Value) -> None:
        m.state.slots[slot] = step(m.state.slots[slot], item)

    for_each(m, iterable, consume)
    return m.state.slots.pop(slot)


def in_any_order(m: Machine, iterable: Value, action: Callable[[Value], Value]) -> Value:
    """Calls an `action` that ignores order with the iterable, which may then be a set or a generator over one."""
    if v.kind_of(iterable) in SETS:
        return action(v.TableView("keys", iterable))
    if isinstance(iterable, v.LazyIterator) and iterable.in_any_order:
        with m.without_effects("a loop over a set"):  # All of it, since any item may be the first.
            items = collect(m, _mark_used(iterable).in_any_order, "tuple")
        return action(items)
    return action(iterable)


def collect(m: Machine, iterable: Value, kind: str = "list") -> Seq:
    """All the items of an iterable, as a sequence of this kind."""
    content = m.load(iterable)
    if isinstance(content, Seq):
        return Seq(kind, content.length, tuple(element(content, item) for item in content.items))
    found: Seq = fold(m, iterable, v.seq(kind, ()), lambda so_far, item: v.concatenate(so_far, v.seq(kind, [item])))
    return found


def members(m: Machine, iterable: Value) -> Seq:
    """Like `collect`, for a consumer to which the order of distinct items does not matter."""
    content = m.load(iterable)
    if isinstance(content, Table):
        return v.gather("list", ((entry.present, entry.key) for entry in content.entries))
    return collect(m, iterable)


def builtin_range(m: Machine, first: Value, second: Value = UNBOUND, step: Value = 1, /) -> v.Range:
    start, stop = (0, v.number(first)) if second is UNBOUND else (v.number(first), v.number(second))
    if isinstance(stride := v.number(step), SmtTerm):
        raise Unsupported("a `range` whose step depends on the input")
    m.fail_if(stride == 0, "ValueError")
    return v.Range(start, stride, steps_between(start, stop, stride))


def steps_between(start: Expr, stop: Expr, step: int) -> Expr:
    """The length of `range(start, stop, step)`."""
    distance = t.sub(stop, start) if step > 0 else t.sub(start, stop)
    return t.maximum(t.div(t.add(distance, abs(step) - 1), abs(step)), 0)


def builtin_reversed(m: Machine, of: Value, /) -> v.LazyIterator:
    if isinstance(of, v.Range):
        last = t.add(of.start, t.mul(t.sub(of.length, 1), of.step))
        return _iterator_over(m, reader_of(m, v.Range(last, -of.step, of.length)))
    content = content_of(m, of)

    def has(index: int) -> Expr:
        if m.load(of) is not content:
            raise Unsupported("a list that changes while `reversed` reads it")
        return index < len(content.items) and t.lt(index, content.length)

    reader = v.ItemReader(has, lambda index: element(of, v.pick(content.items, t.sub(content.length, index + 1))), True)
    return _iterator_over(m, reader)


def builtin_zip(m: Machine, *parts: Value, strict: Value = False) -> v.LazyIterator:
    if not isinstance(strict, bool) or not parts:
        raise Unsupported("this use of `zip`")
    readers = [reader_of(m, part) for part in parts]

    def has(index: int) -> Expr:
        guards = [reader.has(index) for reader in readers]
        m.fail_if(strict and t.and_(t.any_of(guards), t.not_(t.all_of(guards))), "ValueError")
        return t.all_of(guards)

    def get(index: int) -> Seq:
        return v.seq("tuple", [reader.get(index) for reader in readers])

    return _iterator_over(m, v.ItemReader(has, get, any(reader.is_finite for reader in readers)))


def builtin_enumerate(m: Machine, iterable: Value, start: Value = 0) -> v.LazyIterator:
    first = v.number(start)
    require_iterable(m, iterable)

    def feed(consume: Consumer) -> None:
        def step(index: Expr, item: Value) -> Expr:
            consume(v.seq("tuple", [index, item]))
            return t.add(index, 1)

        fold(m, iterable, first, step)

    return v.LazyIterator(feed)


def lazily(m: Machine, iterable: Value, step: Callable[[Value, Consumer], object]) -> v.LazyIterator:
    """An iterator that calls `step(item, consume)` for each item, and so yields what `step` passes on."""
    require_iterable(m, iterable)
    return v.LazyIterator(lambda consume: for_each(m, iterable, lambda item: step(item, consume)))


def first_of(m: Machine, iterable: Value, test: Callable[[Value], Expr], otherwise: Callable[[], Value]) -> Value:
    """The first item that passes the test, or else `otherwise()`. Nothing after that item is read."""

    def search(found: list[PathEnd]) -> Value:
        for_each(m, iterable, lambda item: m.divert(test(item), found, item))
        return otherwise()

    return m.with_exits(search)


def exists(m: Machine, iterable: Value, test: Callable[[Value], Expr]) -> Expr:
    """The guard that some item of the iterable passes the test."""
    content = m.load(iterable)
    if isinstance(content, Seq):
        return t.any_of(t.and_(inside, test(element(content, item))) for inside, item in content.entries())
    outcomes = lazily(m, iterable, lambda item, consume: consume(test(item)))
    return first_of(m, outcomes, lambda flag: flag, lambda: False)
