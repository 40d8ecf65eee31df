"""A policy: terms that stand for parameters, outcomes that stand for results, and rules in those words."""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Literal

from probemark.errors import UserError
from probemark.features.policy.conditions import Case, Clause, Condition, Value, clauses_of, holds


@dataclass(frozen=True)
class PolicyTerm:
    name: str
    parameter: str
    values: dict[str, str] = field(default_factory=dict, hash=False)  # The Python for each of its words.
    least: Decimal | None = None
    most: Decimal | None = None
    step: Decimal | None = None


@dataclass(frozen=True)
class PolicyOutcome:
    """One of `python` and `raises` is set."""

    name: str
    python: str | None = None  # It may name parameters.
    raises: str | None = None


@dataclass(frozen=True)
class Rule:
    number: int  # From 1.
    line: int
    when: str  # Empty if it always applies.
    condition: Condition
    outcome: PolicyOutcome

    @property
    def title(self) -> str:
        return f"rule {self.number} ({self.when or 'otherwise'})"


@dataclass(frozen=True)
class PolicyExample:
    number: int
    line: int
    case: Case = field(hash=False)
    outcome: PolicyOutcome


@dataclass(frozen=True)
class PolicyMistake:
    """Something that keeps a policy from being read. `unknown` is a word that it does not define."""

    kind: Literal["invalid", "unknown"]
    line: int
    error: UserError


@dataclass
class Policy:
    path: Path
    file: str = ""  # Of the target, as it is written.
    target: str = ""
    call: str | None = None
    terms: dict[str, PolicyTerm] = field(default_factory=dict)
    outcomes: dict[str, PolicyOutcome] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    examples: list[PolicyExample] = field(default_factory=list)
    mistakes: list[PolicyMistake] = field(default_factory=list)  # With any, the rest is incomplete.
    lines: dict[str, int] = field(default_factory=dict)  # Of the first line that starts with a name.

    def rule_for(self, case: Case) -> Rule | None:
        return next((rule for rule in self.rules if holds(rule.condition, case)), None)

    def clauses(self, term: str) -> list[Clause]:
        return [clause for rule in self.rules for clause in clauses_of(rule.condition) if clause.term == term]


def case_notation(case: Case) -> str:
    """A case as a rule's `when` would have it."""
    return " and ".join(f"{term} is {value_notation(value)}" for term, value in case.items())


def value_notation(value: Value) -> str:
    if isinstance(value, str):
        return value if value.replace("-", "_").isidentifier() else repr(value)
    return str(value).lower() if isinstance(value, bool) else f"{value.normalize():f}"
