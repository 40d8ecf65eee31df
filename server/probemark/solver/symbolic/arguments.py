"""Symbolic arguments that stand for all the inputs of one shape, and the real arguments in a solution."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from probemark.solver.logic import terms as t
from probemark.solver.logic.solver import Solution
from probemark.solver.logic.terms import Expr
from probemark.solver.problem.hints import COLLECTION_ARITY, Hint, HintedParameter, mutable_kinds
from probemark.solver.symbolic import values as v
from probemark.solver.symbolic.comparing import equal
from probemark.solver.symbolic.machine import Machine
from probemark.solver.symbolic.run import OptionalArgument
from probemark.solver.symbolic.values import Ref, Seq, Table, Unsupported, Value

SIZED = ("str", "tuple", *COLLECTION_ARITY)
CONSTRUCTORS = {"tuple": tuple, "list": list, "dict": dict, "set": set, "frozenset": frozenset}
LONGEST_SHOWN = 5000
FILLERS = {"int": 0, "bool": False, "character": ord("a")}


class ArgumentShape(NamedTuple):
    """The length of each sized argument, or None for any lengths. Constant lengths keep each formula small."""

    lengths: tuple[int, ...] | None
    shared: tuple[tuple[int, int], ...] = ()  # Parameters that are given the very object of an earlier one.


def count_lengths(hint: Hint) -> int:
    """The number of strings and collections in the type that are not inside a collection."""
    if hint.kind in ("union", "record"):
        return sum(map(count_lengths, hint.of))
    return 1 if hint.kind in SIZED else 0


def is_nested(hint: Hint, inside: bool = False) -> bool:
    """Whether the type has a string or a collection inside a collection."""
    parts = (part for part in hint.of if isinstance(part, Hint))
    return (inside and hint.kind in SIZED) or any(is_nested(part, inside or hint.kind in SIZED) for part in parts)


def inner_bound(bound: int) -> int:
    """The greatest length of a string or a collection that is inside another."""
    return max(bound // 2, 1)


def sharings(parameters: list[HintedParameter]) -> list[tuple[tuple[int, int], ...]]:
    """Every way to pass one list, dict or set for several parameters, as (later, earlier) pairs of indices."""
    choices = [
        [None]
        + [(index, other) for other in range(index) if parameters[other].hint == item.hint and mutable_kinds(item.hint)]
        for index, item in enumerate(parameters)
    ]
    ways = (tuple(filter(None, chosen)) for chosen in itertools.product(*choices))
    return [way for way in ways if not {index for index, _ in way} & {other for _, other in way}]


def shapes(parameters: list[HintedParameter], longest: int) -> Iterator[ArgumentShape]:
    """The shapes whose longest argument has exactly this length, the smallest first."""
    for shared in sharings(parameters):
        count = sum(count_lengths(item.hint) for index, item in enumerate(parameters) if index not in dict(shared))
        lengths = (one for one in itertools.product(range(longest + 1), repeat=count) if max(one, default=0) == longest)
        yield from (ArgumentShape(one, shared) for one in lengths)


class Arguments:
    def __init__(self, m: Machine, parameters: list[HintedParameter], shape: ArgumentShape, width: int | None) -> None:
        """Makes a symbolic value for each parameter. Lists, dicts and sets are put in the state of `m`."""
        self._m, self._parameters = m, parameters
        self._span = (-(1 << width - 1), (1 << width - 1) - 1) if width else t.UNBOUNDED
        self._lengths = None if shape.lengths is None else iter(shape.lengths)
        self._reads: dict[v.UnboundedSeq, list[tuple[Expr, Value]]] = {}
        self.facts: list[Expr] = []  # They hold of every real input. Reading an endless argument adds to them.
        self.costs: list[Expr] = []  # The lower they are, the simpler the input. The most important is first.
        self.refs: list[Ref] = []
        self.values: list[Value] = []
        for index, item in enumerate(parameters):
            other = dict(shape.shared).get(index)
            self.values.append(self._make(item.hint, item.name) if other is None else self.values[other])
        self._omitted = [t.variable(f"no {item.name}", None) if item.is_optional else False for item in parameters]
        self.costs[:0] = [t.ite(flag, 0, 1) for flag in self._omitted if flag is not False]
        self._contents = dict(m.state.slots)

    def passed(self) -> tuple[list[Value], dict[str, Value]]:
        """The positional and the keyword arguments for a call of the target."""
        pairs = zip(self._omitted, self.values, strict=True)
        values = [value if flag is False else OptionalArgument(flag, value) for flag, value in pairs]
        named = {item.name: value for item, value in zip(self._parameters, values, strict=True) if item.is_keyword_only}
        return values[: len(values) - len(named)], named

    def _make(self, hint: Hint, name: str, is_inside: bool = False) -> Value:
        """A symbolic value that can be any value of the type. `is_inside` says that it is an item of a collection."""
        if hint.kind in ("None", "literal"):
            return v.literal(hint.of[0]) if hint.of else None
        if hint.kind in ("int", "bool", "character"):
            term = t.variable(name, {"int": self._span, "bool": None, "character": (0, v.LAST_CHARACTER)}[hint.kind])
            offset = t.sub(term, ord("a")) if hint.kind == "character" else v.number(term)
            # The order of cost is 0, 1, -1, 2, -2, and so on.
            self.costs.append(t.ite(t.le(0, offset), t.mul(offset, 2), t.sub(1, t.mul(offset, 2))))
            return term
        if hint.kind in ("record", "union"):
            parts = [self._make(part, f"{name}.{index}", is_inside) for index, part in enumerate(hint.of)]
            if hint.kind == "record":
                return v.seq("tuple", parts)
            found = parts.pop()
            for index, part in enumerate(parts):
                found = v.merge(t.variable(f"{name} is {index}", None), part, found)
            return found
        content = self._content(hint, name, is_inside)
        if hint.kind in ("str", "tuple"):
            return content
        self.refs.append(ref := Ref(hint.kind, f"the argument {name}"))
        self._m.state.slots[ref] = content
        return ref

    def _content(self, hint: Hint, name: str, is_inside: bool) -> Value:
        """The symbolic items of a string or a collection, whose length comes from the shape unless it is nested."""
        item = Hint("character") if hint.kind == "str" else hint.of[0]
        if self._lengths is None:
            return self._unbounded(hint.kind, item, name)
        most = inner_bound(self._m.bound) if is_inside else next(self._lengths)
        length = t.variable(f"len({name})", (0, most)) if is_inside else most
        self.costs.append(length)
        items = [self._make(item, f"{name}[{index}]", True) for index in range(most)]
        if hint.kind in ("str", "tuple", "list"):
            return Seq(hint.kind, length, tuple(items))
        self.facts += [t.or_(t.le(length, later), t.not_(equal(self._m, items[first], items[later])))
                       for first, later in itertools.combinations(range(most), 2)]  # fmt: skip
        values = [self._make(hint.of[1], f"{name}:{index}", True) if hint.of[1:] else None for index in range(most)]
        return Table(hint.kind, tuple(v.TableEntry(t.lt(at, length), items[at], values[at]) for at in range(most)))

    def _unbounded(self, kind: str, item: Hint, name: str) -> v.UnboundedSeq:
        """A sequence of any length, which gets a variable for each item that is read."""
        if kind not in ("str", "tuple", "list") or item.kind not in FILLERS:
            raise Unsupported(f"a {kind} of any length")

        def read(place: Expr) -> Value:
            reads = self._reads[unbounded]
            found = next((value for other, value in reads if t.eq(other, place) is True), None)
            if found is None:
                found = self._make(item, f"{name}[read {len(reads)}]")
                self.facts += [t.implies(t.eq(other, place), equal(self._m, found, value)) for other, value in reads]
                reads.append((place, found))
            return found

        unbounded = v.UnboundedSeq(kind, t.variable(f"len({name})", (0, t.UNBOUNDED[1])), read, FILLERS[item.kind])
        self._reads[unbounded] = []
        self.costs.append(unbounded.length)
        return unbounded

    def given(self, model: Solution) -> dict[str, Any]:
        """The real arguments in this solution by name, without those that are left out."""
        made: dict[Ref, Any] = {}

        def concrete(value: Value) -> Any:
            if isinstance(value, v.Alternatives):
                return concrete(next(option for guard, option in value.options if concrete(guard)))
            if isinstance(value, Ref):
                return made.setdefault(value, concrete(self._contents[value]))
            if isinstance(value, Table):
                pairs = {concrete(key): concrete(item) for present, key, item in value.entries if concrete(present)}
                return CONSTRUCTORS[value.kind](pairs)
            if not isinstance(value, Seq | v.UnboundedSeq):
                return None if value is None else t.evaluate([value], model)[0]
            if (length := concrete(value.length)) > LONGEST_SHOWN:
                raise Unsupported(f"an argument of {length} items")
            if isinstance(value, Seq):
                items = list(map(concrete, value.items[:length]))
            else:
                reads = {concrete(place): concrete(item) for place, item in self._reads[value]}
                items = [reads.get(place, value.filler) for place in range(length)]
            return "".join(map(chr, items)) if value.kind == "str" else CONSTRUCTORS[value.kind](items)

        rows = zip(self._parameters, self._omitted, self.values, strict=True)
        return {item.name: concrete(value) for item, is_omitted, value in rows if not concrete(is_omitted)}
