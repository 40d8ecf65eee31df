"""Checks a policy against itself. No code runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from probemark.errors import UserError
from probemark.features.policy.conditions import Case, Value, holds
from probemark.features.policy.domains import cases_of, count_of, domain_of
from probemark.features.policy.policy import Policy, PolicyExample, PolicyMistake, PolicyOutcome, Rule, case_notation
from probemark.features.policy.screen import Contradiction, contradictions

MOST_CASES = 50_000


@dataclass(frozen=True)
class ExampleCheck:
    example: PolicyExample
    rule: Rule | None  # The one that applies to it.

    @property
    def holds(self) -> bool:
        return self.rule is not None and self.rule.outcome == self.example.outcome


@dataclass(frozen=True)
class PolicyFlaw:
    """Something that is wrong with a policy that could be read."""

    kind: Literal["gap", "shadowed", "example", "unused", "contradicts"]
    line: int
    subject: Case | Rule | ExampleCheck | PolicyOutcome | Contradiction  # By kind, in that order.
    hidden_by: tuple[int, ...] = ()  # The numbers of the rules that come before a shadowed one.


Problem = PolicyMistake | PolicyFlaw


def check_examples(policy: Policy) -> list[ExampleCheck]:
    """Each of the policy's examples, with the rule that decides it. None are checked if the policy has mistakes."""
    return [] if policy.mistakes else [ExampleCheck(item, policy.rule_for(item.case)) for item in policy.examples]


def lint(policy: Policy) -> list[Problem]:
    if policy.mistakes:
        return [*policy.mistakes]
    # These miss nothing: they are a value from each stretch of each term. Without `step`, any fraction counts.
    used = (term for term in policy.terms.values() if policy.clauses(term.name))
    values = {term.name: domain_of(policy, term, is_whole=False).values() for term in used}
    if count_of(values) > MOST_CASES:
        error = UserError(f"The rules tell more than {MOST_CASES:,} cases apart. Split the policy.")
        return [PolicyMistake("invalid", 1, error)]
    problems = [*_gaps_and_shadows(policy, values), *_contradictions(policy, values)]
    given = {rule.outcome for rule in policy.rules}
    problems += (PolicyFlaw("example", item.example.line, item) for item in check_examples(policy) if not item.holds)
    unused = (outcome for outcome in policy.outcomes.values() if outcome not in given)
    problems += (PolicyFlaw("unused", policy.lines.get(outcome.name, 1), outcome) for outcome in unused)
    return sorted(problems, key=lambda problem: problem.line)


def is_grave(problem: Problem) -> bool:
    return problem.kind != "unused"


def _contradictions(policy: Policy, values: dict[str, list[Value]]) -> Iterator[Problem]:
    """Each pair of rules once."""
    defaults, told = {term: options[0] for term, options in values.items()}, set[tuple[int, int]]()
    for case in cases_of(values, MOST_CASES):
        for found in contradictions(policy, case, defaults):
            if (pair := (id(found.hiding), id(found.other))) not in told:
                told.add(pair)
                yield PolicyFlaw("contradicts", found.hiding.line, found)


def _gaps_and_shadows(policy: Policy, values: dict[str, list[Value]]) -> Iterator[Problem]:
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
        yield PolicyFlaw("gap", policy.rules[-1].line, min(gaps, key=lambda case: len(case_notation(case))))
    for rule in policy.rules:
        if rule not in fired:
            yield PolicyFlaw("shadowed", rule.line, rule, tuple(sorted(hidden_by[rule])))
