"""The cases that end differently under a policy than under its earlier text. No code runs."""

from dataclasses import dataclass

from probemark.features.policy.app.fields import fields_of
from probemark.features.policy.binding import Binding
from probemark.features.policy.conditions import Case
from probemark.features.policy.domains import cases_of
from probemark.features.policy.lint import MOST_CASES
from probemark.features.policy.policy import Policy, Rule


@dataclass(frozen=True)
class CaseChange:
    case: Case
    old: Rule | None  # None if the earlier form did not take this case.
    new: Rule


def case_changes(earlier: Policy, binding: Binding) -> list[CaseChange]:
    """Tries both sides of every boundary of both policies. A term that is gone still has its part in the old result."""
    old_fields, new_fields = fields_of(Binding(earlier, None)), fields_of(binding)
    deciding = {name: item for name, item in old_fields.items() if name in new_fields or earlier.clauses(name)}
    values = {name: item.domain.values() for name, item in deciding.items()}
    for name, item in new_fields.items():
        old = old_fields[name].domain if name in old_fields else item.domain
        marks = [mark for mark in (*old.marks, old.term.least, old.term.most) if mark is not None]
        values[name] = list(filter(item.takes, item.domain.values(marks)))
    # Without the function's hints, the kind of a term that no rule tests is only a guess.
    limited = {
        name: item
        for name, item in deciding.items()
        if earlier.clauses(name) or item.domain.term.values or item.limits != "a number"
    }
    found = []
    for case in cases_of(values, MOST_CASES):
        was_taken = all(item.takes(case[name]) for name, item in limited.items())
        old_rule, new_rule = earlier.rule_for(case) if was_taken else None, binding.policy.rule_for(case)
        if new_rule and (old_rule is None or old_rule.outcome != new_rule.outcome):
            found.append(CaseChange(case, old_rule, new_rule))
    return found
