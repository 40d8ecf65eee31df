"""A policy: terms that stand for parameters, outcomes that stand for results, and rules in those words."""

from __future__ import annotations

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from probemark.features.policy.conditions import ALWAYS, Case, Clause, Condition, Value, clauses_of, holds


@dataclass(frozen=True)
class Term:
    name: str
    parameter: str
    values: dict[str, str] = field(default_factory=dict, hash=False)  # The Python for each of its words.
    least: Decimal | None = None
    most: Decimal | None = None
    step: Decimal | None = None


@dataclass(frozen=True)
class Outcome:
    """One of `python` and `raises` is set."""

    name: str
    python: str | None = None  # It may name parameters.
    raises: str | None = None

    @property
    def shown(self) -> str:
        return self.python or f"raises {self.raises}"


@dataclass(frozen=True)
class Rule:
    number: int  # From 1.
    line: int
    when: str
    condition: Condition
    outcome: Outcome

    @property
    def title(self) -> str:
        return f"rule {self.number} ({self.when if self.condition != ALWAYS else 'otherwise'})"


@dataclass(frozen=True)
class Example:
    number: int
    line: int
    case: Case = field(hash=False)
    outcome: Outcome = Outcome("")


@dataclass(frozen=True)
class Problem:
    kind: str  # invalid, unknown, gap, shadowed, example, unchecked or unused.
    line: int
    message: str

    @property
    def is_grave(self) -> bool:
        return self.kind != "unused"


@dataclass
class Policy:
    path: Path
    file: str = ""  # Of the target, as it is written.
    target: str = ""
    call: str | None = None
    terms: dict[str, Term] = field(default_factory=dict)
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # With any, the rest is incomplete.
    lines: dict[str, int] = field(default_factory=dict)  # Of the first line that starts with a name.

    def rule_for(self, case: Case) -> Rule | None:
        return next((rule for rule in self.rules if holds(rule.condition, case)), None)

    def clauses(self, term: str) -> list[Clause]:
        return [clause for rule in self.rules for clause in clauses_of(rule.condition) if clause.term == term]


def in_words(case: Case) -> str:
    return " and ".join(f"{term} is {shown_value(value)}" for term, value in case.items()) or "it is called"


def shown_value(value: Value) -> str:
    if isinstance(value, str):
        return value if value.replace("-", "_").isidentifier() else repr(value)
    return str(value).lower() if isinstance(value, bool) else f"{value.normalize():f}"
