"""The values that stand for all of a term's: its words, or each boundary with its neighbours on both sides."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from probemark.features.policy.conditions import Case, Value
from probemark.features.policy.policy import Policy, PolicyTerm

CENT = Decimal("0.01")
LARGEST = Decimal(10) ** 15
OTHER_TEXT = "other"


@dataclass(frozen=True)
class Domain:
    term: PolicyTerm
    kind: type  # `Decimal`, `str` or `bool`.
    marks: tuple[Value, ...]  # What the rules compare it with.
    step: Decimal

    @property
    def origin(self) -> Decimal:
        """Where a step that the policy states counts from."""
        return (self.term.least if self.term.step else None) or Decimal(0)

    def values(self, more: Iterable[Value] = ()) -> list[Value]:
        """A value from each stretch in which no rule changes its mind. `more` adds boundaries, such as the code's."""
        if self.term.values or self.kind is bool:
            return list(self.term.values) or [False, True]
        if self.kind is str:
            texts = [item for item in (*self.marks, *more) if isinstance(item, str)]
            other = next(text for size in itertools.count() if (text := OTHER_TEXT + "_" * size) not in texts)
            return [*dict.fromkeys(texts), other]
        least, most = self.term.least, self.term.most
        marks = (item for item in (*self.marks, *more, least, most) if isinstance(item, Decimal))
        grid = {
            math.floor((mark - self.origin) / self.step) for mark in marks if mark.is_finite() and abs(mark) < LARGEST
        } or {1}
        near = {self.origin + (index + offset) * self.step for index in grid for offset in (-1, 0, 1)}
        inside = (item for item in near if (least is None or item >= least) and (most is None or item <= most))
        found: list[Value] = [*sorted(inside)]
        return found or [least or Decimal(0)]

    def distance(self, value: Value) -> Decimal:
        """How far a value is from the nearest boundary of the rules."""
        marks = [mark for mark in self.marks if isinstance(mark, Decimal)] or [Decimal(1)]
        return min(abs(value - mark) for mark in marks) if isinstance(value, Decimal) else Decimal(0)


def domain_of(policy: Policy, term: PolicyTerm, hinted: type | None = None, is_whole: bool | None = None) -> Domain:
    """A term's domain. `hinted` and `is_whole` are what the code says; else the policy's own numbers decide."""
    marks = tuple(dict.fromkeys(clause.value for clause in policy.clauses(term.name)))
    stated = [example.case[term.name] for example in policy.examples if term.name in example.case]
    kind = str if term.values else next(map(type, (*marks, *stated)), hinted or Decimal)
    numbers = [item for item in (*marks, *stated, term.least, term.most) if isinstance(item, Decimal)]
    places = max((-int(item.normalize().as_tuple().exponent) for item in numbers), default=0)
    is_whole = places <= 0 if is_whole is None else is_whole
    return Domain(term, kind, marks, term.step or (Decimal(1) if is_whole else min(CENT, Decimal(1).scaleb(-places))))


def count_of(values: Mapping[str, list[Value]]) -> int:
    return math.prod(map(len, values.values()))


def cases_of(values: Mapping[str, list[Value]], most: int) -> Iterator[Case]:
    """Every combination, or a seeded sample of `most`."""
    if count_of(values) <= most:
        return (dict(zip(values, row, strict=True)) for row in itertools.product(*values.values()))
    rng = Random(0)
    return ({name: rng.choice(options) for name, options in values.items()} for _ in range(most))
