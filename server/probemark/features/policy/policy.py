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


ScreenAction = Literal["show", "hide", "confirm"]


@dataclass(frozen=True)
class ScreenRule:
    """Shows or hides a term's field, or has an outcome confirmed. Unlike the rules that decide, all apply at once."""

    number: int
    line: int
    name: str  # Empty if the policy gives it none.
    when: str
    condition: Condition
    action: ScreenAction
    subject: str  # A term, or for `confirm` an outcome.

    @property
    def title(self) -> str:
        when = f" when {self.when}" if self.when else ""
        return f"screen rule {repr(self.name) if self.name else self.number} ({self.action} {self.subject}{when})"


@dataclass
class PolicyScreen:
    title: str = ""
    labels: dict[str, str] = field(default_factory=dict)  # For terms, their values, and outcomes.
    rules: list[ScreenRule] = field(default_factory=list)

    def label(self, word: str) -> str:
        plain = word.replace("_", " ")
        return printable(self.labels.get(word, plain[:1].upper() + plain[1:]))


@dataclass(frozen=True)
class PolicyMistake:
    """Something that keeps a policy from being read. `unknown` is a word that it does not define."""

    kind: Literal["invalid", "unknown"]
    line: int
    error: UserError


@dataclass
class Policy:
    path: Path
    text: str = ""
    file: str = ""  # Of the target, as it is written.
    target: str = ""
    call: str | None = None
    terms: dict[str, PolicyTerm] = field(default_factory=dict)
    outcomes: dict[str, PolicyOutcome] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    examples: list[PolicyExample] = field(default_factory=list)
    screen: PolicyScreen = field(default_factory=PolicyScreen)
    mistakes: list[PolicyMistake] = field(default_factory=list)  # With any, the rest is incomplete.
    lines: dict[str, int] = field(default_factory=dict)  # Of the first line that starts with a name.

    def rule_for(self, case: Case) -> Rule | None:
        return next((rule for rule in self.rules if holds(rule.condition, case)), None)

    def clauses(self, term: str) -> list[Clause]:
        """What the rules say of a term, those of the screen included."""
        conditions = [rule.condition for rule in self.rules] + [rule.condition for rule in self.screen.rules]
        return [clause for condition in conditions for clause in clauses_of(condition) if clause.term == term]


def printable(text: str) -> str:
    """The text on one line, with an escape for each character that a terminal would obey."""
    return "".join(item if item.isprintable() else ascii(item)[1:-1] for item in " ".join(text.split()))


def case_notation(case: Case) -> str:
    """A case as a rule's `when` would have it."""
    return " and ".join(f"{term} is {value_notation(value)}" for term, value in case.items())


def value_notation(value: Value) -> str:
    if isinstance(value, str):
        return value if value.replace("-", "_").isidentifier() else repr(value)
    return str(value).lower() if isinstance(value, bool) else f"{value.normalize():f}"
