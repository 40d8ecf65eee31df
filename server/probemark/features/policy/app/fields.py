"""A term as a field of the form: what it takes, and how that is said on the screen."""

from dataclasses import dataclass
from decimal import Decimal

from probemark.features.policy.binding import Binding
from probemark.features.policy.conditions import Value
from probemark.features.policy.domains import Domain
from probemark.features.policy.policy import Rule, printable, value_notation


@dataclass(frozen=True)
class TermField:
    domain: Domain
    label: str
    hint: str  # The kind of its parameter, as `Binding.hints` has it.

    @property
    def step(self) -> Decimal | None:
        """What each number must be a multiple of."""
        return self.domain.term.step or (Decimal(1) if self.hint == "int" else None)

    @property
    def limits(self) -> str:
        if self.domain.kind is not Decimal:
            return ""
        term = self.domain.term
        is_whole = self.step == 1 and not self.domain.origin % 1
        parts = ["a whole number" if is_whole else "a number"]
        if term.least is not None:
            parts.append(f"at least {value_notation(term.least)}")
        if term.most is not None:
            parts.append(f"at most {value_notation(term.most)}")
        if self.step and not is_whole:
            parts.append(f"in steps of {value_notation(self.step)}")
        return ", ".join(parts)

    def takes(self, value: Value) -> bool:
        term = self.domain.term
        if type(value) is not self.domain.kind:
            return False
        if isinstance(value, str):
            return value in term.values if term.values else self._can_be_typed(value)
        if not isinstance(value, Decimal):
            return True
        is_inside = (term.least is None or value >= term.least) and (term.most is None or value <= term.most)
        return is_inside and not (self.step and (value - self.domain.origin) % self.step)

    @property
    def may_be_blank(self) -> bool:
        return "" in self.domain.marks

    def _can_be_typed(self, text: str) -> bool:
        return text.isprintable() and text == text.strip() and (bool(text) or self.may_be_blank)

    def refused_values(self) -> list[Decimal]:
        """The nearest numbers beyond each of its limits."""
        term, step, usual = self.domain.term, self.domain.step, self.domain.values()[0]
        if not isinstance(usual, Decimal):
            return []
        beyond = [limit + away for limit, away in ((term.least, -step), (term.most, step)) if limit is not None]
        return [*beyond, usual + self.step / 2] if self.step else beyond


def fields_of(binding: Binding) -> dict[str, TermField]:
    label = binding.policy.screen.label
    return {name: TermField(domain, label(name), binding.hints[name]) for name, domain in binding.domains.items()}


def rule_line(rule: Rule) -> str:
    return printable(f"Rule {rule.number}: {rule.when or 'otherwise'}")
