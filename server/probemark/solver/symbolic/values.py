"""What an expression may stand for. An int or a bool is a term, and `None` is itself."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from probemark.solver.logic import terms as t
from probemark.solver.logic.terms import Expr, Term

Value = Any
LAST_CHARACTER = 0x10FFFF
LONGEST = 5000


class Unsupported(Exception):
    """Names a construct that has no encoding. Inputs that get there are outside of any proof."""


@dataclass(frozen=True, eq=False)
class Seq:
    """A str (of code points), a tuple or the content of a list. Items from `length` on mean nothing."""

    kind: str
    length: Expr
    items: tuple[Value, ...]

    def entries(self) -> list[tuple[Expr, Value]]:
        return [(t.lt(index, self.length), item) for index, item in enumerate(self.items)]


@dataclass(frozen=True, eq=False)
class Endless:
    """An argument of any length, of which only the length and single items can be read."""

    kind: str
    length: Expr
    read: Callable[[Expr], Value]
    filler: int  # For the items that nothing reads.


class Entry(NamedTuple):
    present: Expr
    key: Value
    value: Value


@dataclass(frozen=True, eq=False)
class Table:
    """The content of a dict or a set, in order of insertion. The keys that are present are distinct."""

    kind: str
    entries: tuple[Entry, ...] = ()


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
class View:
    """`kind` is `keys`, `values` or `items`."""

    kind: str
    of: Ref


class Cursor(NamedTuple):
    has: Callable[[int], Expr]
    get: Callable[[int], Value]
    is_finite: bool


@dataclass(eq=False)
class Lazy:
    """An iterator. `feed` passes each item to a consumer, and can be used only once."""

    feed: Callable[[Callable[[Value], object]], object]
    cursor: Cursor | None = None
    in_any_order: Lazy | None = None  # For one that goes through a set: the same, in some order.
    is_used: bool = False
    kind = "iterator"


@dataclass(frozen=True, eq=False)
class Routine:
    run: Callable[[list[Value], dict[str, Value]], Value]
    library_name: str = ""
    kind = "function"


@dataclass(frozen=True)
class Error:
    """An exception or its class. Messages are not behavior."""

    lineage: tuple[str, ...]  # Its own name first.
    is_class: bool = field(default=False, compare=False)
    kind = "exception"


@dataclass(frozen=True)
class Marker:
    kind: str


UNBOUND = Marker("unbound name")
MESSAGE = Marker("exception message")


@dataclass(frozen=True, eq=False)
class Union:
    """Exactly one guard holds."""

    options: tuple[tuple[Expr, Value], ...]
    kind = "value of several types"


def kind_of(value: Value) -> str:
    if isinstance(value, int | Term):
        return "bool" if t.is_flag(value) else "int"
    return "NoneType" if value is None else str(value.kind)


def options_of(value: Value) -> Sequence[tuple[Expr, Value]]:
    return value.options if isinstance(value, Union) else ((True, value),)


def is_number(value: Value) -> bool:
    return isinstance(value, int | Term)


def number(value: Value) -> Expr:
    """`True` counts as 1."""
    if not is_number(value):
        raise Unsupported(f"a {kind_of(value)} in place of an int")
    return t.ite(value, 1, 0) if t.is_flag(value) else value


def constant(value: Value, what: str) -> int:
    if isinstance(found := number(value), Term):
        raise Unsupported(f"{what} that depends on the input")
    return int(found)


def seq(kind: str, items: Iterable[Value], length: Expr = None) -> Seq:
    kept = tuple(items)
    if len(kept) > LONGEST:
        raise Unsupported(f"a {kind} of more than {LONGEST} items")
    if length is not None:
        kept = kept[: max(min(len(kept), t.span(length)[1]), 0)]
    return Seq(kind, length if isinstance(length, Term) and kept else len(kept), kept)


def text(content: str) -> Seq:
    return seq("str", map(ord, content))


def literal(content: object) -> Value:
    if isinstance(content, str):
        return text(content)
    if content is None or isinstance(content, int):
        return content
    raise Unsupported(f"a {type(content).__name__}")


def merge(test: Expr, a: Value, b: Value) -> Value:
    """`a if test else b`."""
    if a is b or not isinstance(test, Term):
        return b if test is False else a
    if not _is_alike(a, b):
        options = [(t.and_(test, guard), value) for guard, value in options_of(a)]
        for guard, value in options_of(b):
            twin = next((index for index, (_, other) in enumerate(options) if _is_alike(other, value)), None)
            if twin is None:
                options.append((t.and_(t.not_(test), guard), value))
            else:
                options[twin] = (t.ite(test, options_of(a)[twin][0], guard), merge(test, options[twin][1], value))
        return Union(tuple(options))
    if isinstance(a, Seq):
        shared = [merge(test, x, y) for x, y in zip(a.items, b.items, strict=False)]
        return Seq(a.kind, t.ite(test, a.length, b.length), (*shared, *a.items[len(shared) :], *b.items[len(shared) :]))
    if isinstance(a, Table):
        pairs = zip(_padded(a, b), _padded(b, a), strict=True)
        return Table(a.kind, tuple(Entry(*(merge(test, x, y) for x, y in zip(*pair, strict=True))) for pair in pairs))
    return t.ite(test, a, b)


def _is_alike(a: Value, b: Value) -> bool:
    if isinstance(a, Seq | Table):
        return type(a) is type(b) and a.kind == b.kind
    return a is b or (is_number(a) and is_number(b) and t.is_flag(a) == t.is_flag(b))


def _padded(table: Table, other: Table) -> list[Entry]:
    return [*table.entries, *(entry._replace(present=False) for entry in other.entries[len(table.entries) :])]


def pick(items: Sequence[Value], index: Expr) -> Value:
    """Any of the items if the index is out of range. There must be one."""
    low, high = (min(max(end, 0), len(items) - 1) for end in t.span(index))
    found = items[high]
    for position in range(high - 1, low - 1, -1):
        found = merge(t.eq(index, position), items[position], found)
    return found


def concatenate(a: Seq, b: Seq) -> Seq:
    if not b.items or not isinstance(a.length, Term):
        return seq(a.kind, a.items + b.items, t.add(a.length, b.length))
    tail = [pick(b.items, t.sub(index, a.length)) for index in range(len(a.items) + len(b.items))]
    head = [merge(inside, item, other) for (inside, item), other in zip(a.entries(), tail, strict=False)]
    return seq(a.kind, head + tail[len(head) :], t.add(a.length, b.length))


def gather(kind: str, entries: Iterable[tuple[Expr, Value]]) -> Seq:
    """The items whose guards hold, in order."""
    found = seq(kind, ())
    for guard, item in entries:
        if guard is not False:
            found = concatenate(found, seq(kind, [item], t.ite(guard, 1, 0)))
    return found


def window(of: Seq, start: Expr, length: Expr, step: int = 1) -> Seq:
    most = -(-len(of.items) // abs(step))
    places = range(max(min(most, t.span(length)[1]), 0))
    return seq(of.kind, (pick(of.items, t.add(start, place * step)) for place in places), length)
