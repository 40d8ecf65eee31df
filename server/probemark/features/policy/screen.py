"""What a policy's form shows for a case, and which of the screen's rules contradict others. No code runs."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from probemark.features.policy.conditions import Case, Value, holds
from probemark.features.policy.policy import Policy, Rule, ScreenAction, ScreenRule


@dataclass(frozen=True)
class Contradiction:
    """In `case`, one rule hides a term's field, and another shows it or depends on its value."""

    hiding: ScreenRule
    other: ScreenRule | Rule
    case: Case


def screen_rules(policy: Policy, action: ScreenAction, subject: str) -> list[ScreenRule]:
    return [rule for rule in policy.screen.rules if rule.action == action and rule.subject == subject]


def hiding_rule(policy: Policy, term: str, case: Case) -> ScreenRule | None:
    """Why a term's field is hidden: a `hide` rule that holds, or a `show` rule, if none of those does."""
    if hiding := _holding(screen_rules(policy, "hide", term), case):
        return hiding
    showing = screen_rules(policy, "show", term)
    return showing[0] if showing and not _holding(showing, case) else None


def needs_confirming(policy: Policy, rule: Rule, case: Case) -> bool:
    return _holding(screen_rules(policy, "confirm", rule.outcome.name), case) is not None


def contradictions(policy: Policy, case: Case, defaults: Mapping[str, Value]) -> Iterator[Contradiction]:
    """A hidden field has its default, so nothing on the screen may depend on the value that the case has there."""
    for term in dict.fromkeys(rule.subject for rule in policy.screen.rules if rule.action != "confirm"):
        if hiding := hiding_rule(policy, term, case):
            unseen = {**case, term: defaults[term]} if term in case else case
            showing = _holding(screen_rules(policy, "show", term), case)
            if other := showing or _depending_rule(policy, term, case, unseen):
                yield Contradiction(hiding, other, case)


def _depending_rule(policy: Policy, term: str, case: Case, unseen: Case) -> Rule | ScreenRule | None:
    """A rule that makes the screen differ between two cases, which differ only in this term."""
    rule, other = policy.rule_for(case), policy.rule_for(unseen)
    if rule is None or other is None:  # That is a gap, and told as one.
        return None
    if rule != other:
        return min(rule, other, key=lambda item: item.number)
    names = (node.id for node in ast.walk(ast.parse(rule.outcome.python or "0")) if isinstance(node, ast.Name))
    if policy.terms[term].parameter in names:
        return rule
    for item in policy.screen.rules:
        if holds(item.condition, case) == holds(item.condition, unseen):
            continue
        if item.action == "confirm":
            looks = {needs_confirming(policy, rule, given) for given in (case, unseen)}
        else:
            looks = {hiding_rule(policy, item.subject, given) is None for given in (case, unseen)}
        if len(looks) > 1 and (item.action != "confirm" or item.subject == rule.outcome.name):
            return item
    return None


def _holding(rules: list[ScreenRule], case: Case) -> ScreenRule | None:
    return next((rule for rule in rules if holds(rule.condition, case)), None)
