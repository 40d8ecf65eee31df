"""Puts the making of a policy's application into words and JSON."""

from typing import Any

from probemark.features.policy.app.building import BuiltApplication
from probemark.features.policy.app.changes import CaseChange
from probemark.features.policy.policy import PolicyOutcome, value_notation
from probemark.phrases import clip, plural
from probemark.report.policy.sweeps import case_text, divergence_text, extent_text, sweep_message

MOST_TOLD_CHANGES = 20
PARTS = {"fields": "the fields are", "confirm": "the button says"}


def application_json(built: BuiltApplication, file: str) -> dict[str, Any]:
    difference = built.driving and built.driving.difference
    return {
        "file": file if built.texts else None,
        "driven": built.driving.driven if built.driving else 0,
        "changes": list(map(_change_json, built.changes or ())),
        "message": application_message(built, file),
        "difference": difference and {"part": difference.part, "wanted": difference.wanted, "shown": difference.shown},
    }


def application_message(built: BuiltApplication, file: str) -> str:
    policy, driving = built.sweep.binding.policy, built.driving
    if driving is None:
        if built.is_own_function and built.sweep.divergences:
            return (
                f"Nothing was written: {policy.target} departs from the policy, and code that a person wrote or edited "
                "is never overwritten. Mend it with `probemark conform --write`, or replace its body with `...`."
            )
        return "Nothing was written."
    if found := driving.difference:
        part = PARTS.get(found.part, f"the {found.part} is")
        return f"Nothing was written: when {case_text(found.case)}, {part} {found.shown!r}, not {found.wanted!r}."
    share = f" of {driving.cases:,}" if driving.driven < driving.cases else ""
    message = f"Wrote {file}. Its screen followed the policy in {plural(driving.driven, 'case')}{share}."
    if built.new_signature:
        message += f" The function is now `{built.new_signature}`: look at its callers."
    if built.changes is None:
        return message
    count = plural(len(built.changes), "case") if built.changes else "No case"
    return f"{message} {count} now {'end' if len(built.changes) > 1 else 'ends'} differently."


def whole_message(built: BuiltApplication, file: str) -> str:
    """All that there is to say, as one text."""
    if built.driving is None:
        told = [*map(divergence_text, built.sweep.divergences[:1]), sweep_message(built.sweep)]
        return " ".join([application_message(built, file), *told])
    return " ".join([application_message(built, file), *change_texts(built)])


def change_texts(built: BuiltApplication) -> list[str]:
    """A sentence for each pair of an old and a new rule."""
    groups: dict[tuple[int, int], list[CaseChange]] = {}
    for change in built.changes or ():
        groups.setdefault((change.new.number, change.old.number if change.old else 0), []).append(change)
    texts = [_group_text(groups[key]) for key in sorted(groups)]
    if len(texts) > MOST_TOLD_CHANGES:
        texts[MOST_TOLD_CHANGES:] = [f"There are {len(texts) - MOST_TOLD_CHANGES} more such changes."]
    return texts


def _group_text(changes: list[CaseChange]) -> str:
    first, cases = changes[0], [change.case for change in changes]
    old, new = first.old.outcome.name if first.old else "", first.new.outcome.name
    if first.old and old == new:
        old, new = (f"{new} ({clip(_value(rule.outcome))})" for rule in (first.old, first.new))
    was = f"was {old}" if first.old else "could not be entered"
    others = extent_text(cases) or (f" The like happens in {plural(len(cases) - 1, 'more case')}." if cases[1:] else "")
    return f"When {case_text(first.case)}: {was}, now {new}, by {first.new.title}.{others}"


def _change_json(change: CaseChange) -> dict[str, Any]:
    old, new = change.old, change.new
    return {
        "terms": {name: value_notation(value) for name, value in change.case.items()},
        "old": old and old.outcome.name,
        "new": new.outcome.name,
        "rule": new.number,
        "when": new.when,
        "old_rule": old and old.number,
        "old_value": old and _value(old.outcome),
        "new_value": _value(new.outcome),
    }


def _value(outcome: PolicyOutcome) -> str:
    return outcome.python or f"raises {outcome.raises}"
