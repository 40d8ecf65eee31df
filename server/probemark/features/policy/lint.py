"""Checks a policy against itself. No code runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from probemark.features.policy.conditions import Case, holds
from probemark.features.policy.domains import cases_of, count_of, domain_of
from probemark.features.policy.policy import Example, Policy, Problem, Rule, in_words

MOST_CASES = 50_000


@dataclass(frozen=True)
class Tried:
    example: Example
    rule: Rule | None

    @property
    def holds(self) -> bool:
        return self.rule is not None and self.rule.outcome == self.example.outcome

    @property
    def story(self) -> str:
        fired = f"{self.rule.title} gives {self.rule.outcome.name}" if self.rule else "no rule applies"
        wanted = "" if self.holds else f", but it expects {self.example.outcome.name}"
        return f"Example {self.example.number}: when {in_words(self.example.case)}, {fired}{wanted}."


def try_examples(policy: Policy) -> list[Tried]:
    return [Tried(example, policy.rule_for(example.case)) for example in policy.examples if not policy.problems]


def lint(policy: Policy) -> list[Problem]:
    if policy.problems:
        return policy.problems
    failed = (Problem("example", item.example.line, item.story) for item in try_examples(policy) if not item.holds)
    return sorted([*_coverage(policy), *failed, *_unused(policy)], key=lambda problem: problem.line)


def _coverage(policy: Policy) -> Iterator[Problem]:
    """Exact: the cases hold one value from each stretch of each term. Without `step`, a number can be any fraction."""
    used = (term for term in policy.terms.values() if policy.clauses(term.name))
    values = {term.name: domain_of(policy, term, is_whole=False).values() for term in used}
    if count_of(values) > MOST_CASES:
        yield Problem("invalid", 1, f"The rules tell more than {MOST_CASES:,} cases apart. Split the policy.")
        return
    gaps: list[Case] = []
    fired, hidden_by = set[Rule](), {rule: set[int]() for rule in policy.rules}
    for case in cases_of(values, MOST_CASES):
        matching = [rule for rule in policy.rules if rule not in fired and holds(rule.condition, case)]
        if (first := policy.rule_for(case)) is None:
            gaps.append(case)
            continue
        fired.add(first)
        for rule in matching:
            hidden_by[rule].add(first.number)
    if gaps:
        plainest = min(gaps, key=lambda case: len(in_words(case)))
        advice = "Add a rule for it, or a last rule without `when`; or give the term a `step`, `min` or `max`."
        yield Problem("gap", policy.rules[-1].line, f"No rule applies when {in_words(plainest)}. {advice}")
    for rule in (rule for rule in policy.rules if rule not in fired):
        earlier = " or ".join(f"rule {number}" for number in sorted(hidden_by[rule]))
        cause = f"{earlier} always comes first. Move it up, or remove it" if earlier else "nothing meets its condition"
        yield Problem("shadowed", rule.line, f"R{rule.title[1:]} never applies: {cause}.")


def _unused(policy: Policy) -> Iterator[Problem]:
    outcomes = {rule.outcome.name for rule in policy.rules}
    for name in (name for name in policy.outcomes if name not in outcomes):
        yield Problem("unused", policy.lines.get(name, 1), f"No rule gives the outcome {name}.")
