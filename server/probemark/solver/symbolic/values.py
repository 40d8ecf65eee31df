"""What an expression may stand for. An int or a bool is a term, and `None` is itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, SmtTerm

Value = Any
LAST_CHARACTER = 0x10FFFF
MOST_ITEMS = 5000


class Unsupported(Exception):
    """The message names a construct that has no encoding. Inputs that get there are outside of any proof."""


@dataclass(frozen=True, eq=False)
class Seq:
    """A str (of code points), a tuple or the content of a list. Items from `length` on mean nothing."""

    kind: str
    length: Expr
    items: tuple[Value, ...]

    def entries(self) -> list[tuple[Expr, Value]]:
        """Each item with the guard that says whether it is within the length."""
        return [(t.lt(index, self.length), item) for index, item in enumerate(self.items)]


@dataclass(frozen=True, eq=False)
class UnboundedSeq:
    """An argument of any length, of which only the length and single items can be read."""

    kind: str
    length: Expr
    read: Callable[[Expr], Value]
    filler: int  # For the items that nothing reads.


class TableEntry(NamedTuple):
    present: Expr
    key: Value
    value: Value


@dataclass(frozen=True, eq=False)
class Table:
    """The content of a dict or a set, in order of insertion. The keys that are present are distinct."""

    kind: str
    entries: tuple[TableEntry, ...] = ()


@dataclass(eq=False)
class Ref:
    """A list, dict or set. Its content is in the machine's state, unless nothing can change it."""

    kind: str
    origin: str = ""  # The argument or the module constant that it is.
    fixed: Value = None


@dataclass(frozen=True, eq=False)
class Range:
    start: Expr
    step: int
    length: Expr
    kind = "range"


@dataclass(frozen=True, eq=False)
class TableView:
    """The `keys`, `values` or `items` of a dict, as `kind` says, or the `keys` of a set."""

    kind: str
    of: Ref


class ItemReader(NamedTuple):
    """Reads an iterable by position: `has(i)` is the guard that item `i` exists, and `get(i)` is that item."""

    has: Callable[[int], Expr]
    get: Callable[[int], Value]
    is_finite: bool


@dataclass(eq=False)
class LazyIterator:
    """An iterator. `feed` passes each item to a consumer, and can be used only once."""

    feed: Callable[[Callable[[Value], object]], object]
    reader: ItemReader | None = None
    in_any_order: LazyIterator | None = None  # For one that goes through a set: the same, in some order.
    is_used: bool = False
    kind = "iterator"


@dataclass(frozen=True, eq=False)
class FunctionValue:
    run: Callable[[list[Value], dict[str, Value]], Value]
    library_name: str = ""
    kind = "function"


@dataclass(frozen=True)
class ErrorValue:
    """An exception or its class. It has no message, because messages are not behavior."""

    lineage: tuple[str, ...]  # Its own name first.
    is_class: bool = field(default=False, compare=False)
    kind = "exception"


@dataclass(frozen=True)
class Marker:
    """A value about which nothing is known but its kind."""

    kind: str


UNBOUND = Marker("unbound name")
MESSAGE = Marker("exception message")


@dataclass(frozen=True, eq=False)
class Alternatives:
    """A value whose type depends on the input, as (guard, value) options. Exactly one guard holds."""

    options: tuple[tuple[Expr, Value], ...]
    kind = "value of several types"


def kind_of(value: Value) -> str:
    """The name of the value's type, such as `int`, `list` or `iterator`."""
    if isinstance(value, int | SmtTerm):
        return "bool" if t.is_boolean(value) else "int"
    return "NoneType" if value is None else str(value.kind)


def options_of(value: Value) -> Sequence[tuple[Expr, Value]]:
    """The value as (guard, value) pairs in which each value has one type."""
    return value.options if isinstance(value, Alternatives) else ((True, value),)


def is_number(value: Value) -> bool:
    return isinstance(value, int | SmtTerm)


def is_scalar(value: Value) -> bool:
    """Whether the value is None or a number, so that to measure, index or iterate it is a `TypeError`."""
    return value is None or is_number(value)


def number(value: Value) -> Expr:
    """The value as an integer expression, with `True` as 1. Raises `Unsupported` if it is not a number."""
    if not is_number(value):
        raise Unsupported(f"a {kind_of(value)} in place of an int")
    return t.ite(value, 1, 0) if t.is_boolean(value) else value


def constant(value: Value, what: str) -> int:
    """The value as a plain int. Raises `Unsupported`, naming `what`, if it depends on the input."""
    if isinstance(found := number(value), SmtTerm):
        raise Unsupported(f"{what} that depends on the input")
    return int(found)


def seq(kind: str, items: Iterable[Value], length: Expr = None) -> Seq:
    """A sequence of these items, or of the first `length` of them."""
    kept = tuple(items)
    if len(kept) > MOST_ITEMS:
        raise Unsupported(f"a {kind} of more than {MOST_ITEMS} items")
    if length is not None:
        kept = kept[: max(min(len(kept), t.span(length)[1]), 0)]
    return Seq(kind, length if isinstance(length, SmtTerm) and kept else len(kept), kept)


def text(content: str) -> Seq:
    """The symbolic value of a constant string."""
    return seq("str", map(ord, content))


def literal(content: object) -> Value:
    """The symbolic value of a constant str, int, bool or None."""
    if isinstance(content, str):
        return text(content)
    if content is None or isinstance(content, int):
        return content
    raise Unsupported(f"a {type(content).__name__}")


def merge(test: Expr, a: Value, b: Value) -> Value:
    """The value of `a if test else b`, for values of any types."""
    if a is b or not isinstance(test, SmtTerm):
        return b if test is False else a
    if not _can_share_one_value(a, b):
        options = [(t.and_(test, guard), value) for guard, value in options_of(a)]
        for guard, value in options_of(b):
            twin = next((index for index, (_, other) in enumerate(options) if _can_share_one_value(other, value)), None)
            if twin is None:
                options.append((t.and_(t.not_(test), guard), value))
            else:
                options[twin] = (t.ite(test, options_of(a)[twin][0], guard), merge(test, options[twin][1], value))
        return Alternatives(tuple(options))
    if isinstance(a, Seq):
        shared = [merge(test, x, y) for x, y in zip(a.items, b.items, strict=False)]
        return Seq(a.kind, t.ite(test, a.length, b.length), (*shared, *a.items[len(shared) :], *b.items[len(shared) :]))
    if isinstance(a, Table):
        pairs = zip(_padded(a, b), _padded(b, a), strict=True)
        entries = (TableEntry(*(merge(test, x, y) for x, y in zip(*pair, strict=True))) for pair in pairs)
        return Table(a.kind, tuple(entries))
    return t.ite(test, a, b)


def _can_share_one_value(a: Value, b: Value) -> bool:
    """Whether two values can be merged part by part, without `Alternatives`."""
    if isinstance(a, Seq | Table):
        return type(a) is type(b) and a.kind == b.kind
    return a is b or (is_number(a) and is_number(b) and t.is_boolean(a) == t.is_boolean(b))


def _padded(table: Table, other: Table) -> list[TableEntry]:
    """The table's entries, with absent ones added until there are as many as `other` has."""
    return [*table.entries, *(entry._replace(present=False) for entry in other.entries[len(table.entries) :])]


def pick(items: Sequence[Value], index: Expr) -> Value:
    """`items[index]` for an index that may be a term; any item if it is out of range. `items` must not be empty."""
    low, high = (min(max(end, 0), len(items) - 1) for end in t.span(index))
    found = items[high]
    for position in range(high - 1, low - 1, -1):
        found = merge(t.eq(index, position), items[position], found)
    return found


def concatenate(a: Seq, b: Seq) -> Seq:
    if not b.items or not isinstance(a.length, SmtTerm):
        return seq(a.kind, a.items + b.items, t.add(a.length, b.length))
    tail = [pick(b.items, t.sub(index, a.length)) for index in range(len(a.items) + len(b.items))]
    head = [merge(inside, item, other) for (inside, item), other in zip(a.entries(), tail, strict=False)]
    return seq(a.kind, head + tail[len(head) :], t.add(a.length, b.length))


def gather(kind: str, entries: Iterable[tuple[Expr, Value]]) -> Seq:
    """A sequence of the items whose guards hold, in order."""
    found = seq(kind, ())
    for guard, item in entries:
        if guard is not False:
            found = concatenate(found, seq(kind, [item], t.ite(guard, 1, 0)))
    return found


def window(of: Seq, start: Expr, length: Expr, step: int = 1) -> Seq:
    """The `length` items of a sequence from `start` on, `step` apart."""
    most = -(-len(of.items) // abs(step))
    places = range(max(min(most, t.span(length)[1]), 0))
    return seq(of.kind, (pick(of.items, t.add(start, place * step)) for place in places), length)
