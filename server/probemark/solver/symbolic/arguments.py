"""Arguments that stand for all the inputs of one shape, and the Python text of one of them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from probemark.solver.logic import terms as t
from probemark.solver.logic.solver import Model
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.hints import COLLECTIONS, Hint, Parameter, mutable_kinds
from probemark.solver.symbolic.comparing import equal
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.run import Optional
from probemark.solver.symbolic.values import (
    LAST_CHARACTER,
    Endless,
    Entry,
    Ref,
    Seq,
    Table,
    Union,
    Unsupported,
    Value,
    literal,
    merge,
    seq,
)

SIZED = ("str", "tuple", *COLLECTIONS)
LONGEST_SHOWN = 5000
FILLERS = {"int": 0, "bool": False, "character": ord("a")}


class Shape(NamedTuple):
    """The lengths are constants, which keeps each formula small. Without `lengths`, they are unknown and unlimited."""

    lengths: tuple[int, ...] | None
    shared: tuple[tuple[int, int], ...] = ()  # Parameters that are given the very object of an earlier one.


def _sized(hint: Hint) -> int:
    """How many lengths it has, outside any collection."""
    return 1 if hint.kind in SIZED else sum(map(_sized, hint.of)) if hint.kind in ("union", "record") else 0


def has_lengths(parameters: list[Parameter]) -> bool:
    return any(_sized(item.hint) for item in parameters)


def is_nested(hint: Hint, inside: bool = False) -> bool:
    parts = (part for part in hint.of if isinstance(part, Hint))
    return (inside and hint.kind in SIZED) or any(is_nested(part, inside or hint.kind in SIZED) for part in parts)


def inner_bound(bound: int) -> int:
    return max(bound // 2, 1)


def sharings(parameters: list[Parameter]) -> list[tuple[tuple[int, int], ...]]:
    """Every way to pass one list, dict or set for several parameters of its type."""
    choices = [
        [None]
        + [(index, other) for other in range(index) if parameters[other].hint == item.hint and mutable_kinds(item.hint)]
        for index, item in enumerate(parameters)
    ]
    ways = (tuple(filter(None, chosen)) for chosen in itertools.product(*choices))
    return [way for way in ways if not {index for index, _ in way} & {other for _, other in way}]


def shapes(parameters: list[Parameter], longest: int) -> Iterator[Shape]:
    """Those whose longest argument has exactly this length, the smallest first."""
    for shared in sharings(parameters):
        count = sum(_sized(item.hint) for index, item in enumerate(parameters) if index not in dict(shared))
        lengths = (one for one in itertools.product(range(longest + 1), repeat=count) if max(one, default=0) == longest)
        yield from (Shape(one, shared) for one in lengths)


class Arguments:
    def __init__(self, m: Machine, parameters: list[Parameter], shape: Shape, width: int | None) -> None:
        """The lists, dicts and sets are made in the state of `m`."""
        self._m, self._parameters = m, parameters
        self._span = (-(1 << width - 1), (1 << width - 1) - 1) if width else t.ANY
        self._lengths = None if shape.lengths is None else iter(shape.lengths)
        self._reads: dict[Endless, list[tuple[Expr, Value]]] = {}
        self.facts: list[Expr] = []  # They hold of every real input. Reading an endless argument adds to them.
        self.costs: list[Expr] = []  # What makes an input plain, the most important first.
        self.refs: list[Ref] = []
        self.values: list[Value] = []
        for index, item in enumerate(parameters):
            other = dict(shape.shared).get(index)
            self.values.append(self._make(item.hint, item.name) if other is None else self.values[other])
        self._omitted = [item.is_optional and t.variable(f"no {item.name}", None) for item in parameters]
        self.costs[:0] = [t.ite(flag, 0, 1) for flag in self._omitted if flag is not False]
        self._contents = dict(m.state.slots)

    def passed(self) -> tuple[list[Value], dict[str, Value]]:
        pairs = zip(self._omitted, self.values, strict=True)
        values = [value if flag is False else Optional(flag, value) for flag, value in pairs]
        named = {item.name: value for item, value in zip(self._parameters, values, strict=True) if item.is_keyword_only}
        return values[: len(values) - len(named)], named

    def _make(self, hint: Hint, name: str, is_inside: bool = False) -> Value:
        if hint.kind in ("None", "literal"):
            return literal(hint.of[0]) if hint.of else None
        if hint.kind in ("int", "bool", "character"):
            term = t.variable(name, {"int": self._span, "bool": None, "character": (0, LAST_CHARACTER)}[hint.kind])
            plain = t.sub(term, ord("a")) if hint.kind == "character" else t.ite(term, 1, 0) if not term.span else term
            self.costs.append(t.ite(t.le(0, plain), t.mul(plain, 2), t.sub(1, t.mul(plain, 2))))
            return term
        if hint.kind in ("record", "union"):
            parts = [self._make(part, f"{name}.{index}", is_inside) for index, part in enumerate(hint.of)]
            if hint.kind == "record":
                return seq("tuple", parts)
            found = parts.pop()
            for index, part in enumerate(parts):
                found = merge(t.variable(f"{name} is {index}", None), part, found)
            return found
        content = self._content(hint, name, is_inside)
        if hint.kind in ("str", "tuple"):
            return content
        self.refs.append(ref := Ref(hint.kind, f"the argument {name}"))
        self._m.state.slots[ref] = content
        return ref

    def _content(self, hint: Hint, name: str, is_inside: bool) -> Value:
        item = Hint("character") if hint.kind == "str" else hint.of[0]
        if self._lengths is None:
            return self._endless(hint.kind, item, name)
        most = inner_bound(self._m.bound) if is_inside else next(self._lengths)
        length = t.variable(f"len({name})", (0, most)) if is_inside else most
        self.costs.append(length)
        items = [self._make(item, f"{name}[{index}]", True) for index in range(most)]
        if hint.kind in ("str", "tuple", "list"):
            return Seq(hint.kind, length, tuple(items))
        self.facts += [t.or_(t.le(length, later), t.not_(equal(self._m, items[first], items[later])))
                       for first, later in itertools.combinations(range(most), 2)]  # fmt: skip
        values = [self._make(hint.of[1], f"{name}:{index}", True) if hint.of[1:] else None for index in range(most)]
        return Table(hint.kind, tuple(Entry(t.lt(at, length), items[at], values[at]) for at in range(most)))

    def _endless(self, kind: str, item: Hint, name: str) -> Endless:
        if kind not in ("str", "tuple", "list") or item.kind not in FILLERS:
            raise Unsupported(f"a {kind} of any length")

        def read(place: Expr) -> Value:
            reads = self._reads[endless]
            known = next((value for other, value in reads if t.eq(other, place) is True), None)
            if known is None:
                known = self._make(item, f"{name}[read {len(reads)}]")
                self.facts += [
                    t.or_(t.not_(t.eq(other, place)), equal(self._m, known, value)) for other, value in reads
                ]
                reads.append((place, known))
            return known

        endless = Endless(kind, t.variable(f"len({name})", (0, t.ANY[1])), read, FILLERS[item.kind])
        self._reads[endless] = []
        self.costs.append(endless.length)
        return endless

    def given(self, model: Model) -> dict[str, Any]:
        """The arguments in this solution, without those that are left out."""
        made: dict[Ref, Any] = {}

        def plain(value: Value) -> Any:
            if isinstance(value, Union):
                return plain(next(option for guard, option in value.options if plain(guard)))
            if isinstance(value, Ref):
                return made.setdefault(value, plain(self._contents[value]))
            if isinstance(value, Table):
                pairs = {plain(key): plain(item) for present, key, item in value.entries if plain(present)}
                return pairs if value.kind == "dict" else set(pairs) if value.kind == "set" else frozenset(pairs)
            if not isinstance(value, Seq | Endless):
                return None if value is None else t.evaluate([value], model)[0]
            if (length := plain(value.length)) > LONGEST_SHOWN:
                raise Unsupported(f"an argument of {length} items")
            if isinstance(value, Seq):
                items = list(map(plain, value.items[:length]))
            else:
                reads = {plain(place): plain(item) for place, item in self._reads[value]}
                items = [reads.get(place, value.filler) for place in range(length)]
            return "".join(map(chr, items)) if value.kind == "str" else items if value.kind == "list" else tuple(items)

        rows = zip(self._parameters, self._omitted, self.values, strict=True)
        return {item.name: plain(value) for item, is_omitted, value in rows if not plain(is_omitted)}
