"""Puts a policy's problems, its sweep and its mending into words and JSON."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from probemark import api
from probemark.errors import UserError
from probemark.features.policy.conditions import Case
from probemark.features.policy.conform import Mending
from probemark.features.policy.lint import ExampleCheck, Problem, is_grave, lint
from probemark.features.policy.policy import (
    Policy,
    PolicyMistake,
    PolicyOutcome,
    Rule,
    ScreenRule,
    case_notation,
    value_notation,
)
from probemark.features.policy.screen import Contradiction
from probemark.features.policy.sweep import Divergence, Sweep, UncheckedCase
from probemark.phrases import clip, line_list, plural
from probemark.report.errors import error_text
from probemark.report.repair import edit_text

NO_MENDING = "No edit of {file} was found that makes it conform and keeps its witnesses."
CLOSE_THE_GAP = "Add a rule for it, or a last rule without `when`; or give the term a `step`, `min` or `max`."


def problem_text(problem: Problem) -> str:
    if isinstance(problem, PolicyMistake):
        return error_text(problem.error)
    match problem.subject:
        case Mapping() as case:
            return f"No rule applies when {case_text(case)}. {CLOSE_THE_GAP}"
        case Rule(title=title):
            earlier = " or ".join(f"rule {number}" for number in problem.hidden_by)
            cause = f"{earlier} always comes first. Move it up, or remove it"
            return f"R{title[1:]} never applies: {cause if earlier else 'nothing meets its condition'}."
        case PolicyOutcome(name):
            return f"No rule gives the outcome {name}."
        case Contradiction() as found:
            return _contradiction_text(found)
    return example_text(problem.subject)


def _contradiction_text(found: Contradiction) -> str:
    term, other = found.hiding.subject, found.other
    is_showing = isinstance(other, ScreenRule) and (other.action, other.subject) == ("show", term)
    return (
        f"When {case_text(found.case)}, {found.hiding.title} leaves {term} hidden, but {other.title} "
        f"{'shows it' if is_showing else 'depends on it'}. Change the `when` of one of them."
    )


def require_sound(policy: Policy) -> None:
    """Refuses a policy that has a grave problem."""
    if problem := next(filter(is_grave, lint(policy)), None):
        raise UserError(f"{policy.path}:{problem.line}: {problem_text(problem)} No code was written.")


def example_text(check: ExampleCheck) -> str:
    fired = f"{check.rule.title} gives {check.rule.outcome.name}" if check.rule else "no rule applies"
    wanted = "" if check.holds else f", but it expects {check.example.outcome.name}"
    return f"Example {check.example.number}: when {case_text(check.example.case)}, {fired}{wanted}."


def lint_json(problems: list[Problem], checks: list[ExampleCheck]) -> dict[str, Any]:
    return {
        "problems": [{"kind": item.kind, "line": item.line, "message": problem_text(item)} for item in problems],
        "examples": [
            {"line": item.example.line, "rule": item.rule and item.rule.number, "holds": item.holds} for item in checks
        ],
    }


def sweep_message(found: Sweep, problems: Sequence[Problem] = ()) -> str:
    """The counts, and what the sweep leaves out. Of the `problems`, it tells the gaps, in which no case was run."""
    count = plural(len(found.divergences), "divergence") if found.divergences else "No divergence"
    sentences = [f"{count} in {plural(len(found.runs), 'case')}."]
    if found.unreached_lines:
        sentences.append(f"No case of the policy reaches {line_list(found.unreached_lines)}.")
    if found.unchecked:
        sentences.append(unchecked_text(found.unchecked))
    sentences += (f"The code also tests {term} for {text}, which has no word." for text, term in found.unnamed.items())
    if found.sampled_from:
        sentences.append(f"That is a sample of {found.sampled_from:,} combinations of boundaries.")
    return " ".join([*sentences, *(problem_text(problem) for problem in problems if problem.kind == "gap")])


def sweep_json(found: Sweep, problems: Sequence[Problem] = ()) -> dict[str, Any]:
    return {
        "divergences": list(map(divergence_json, found.divergences)),
        "cases": len(found.runs),
        "unreached_lines": list(found.unreached_lines),
        "message": sweep_message(found, problems),
    }


def unchecked_text(unchecked: UncheckedCase | UserError) -> str:
    if isinstance(unchecked, UserError):
        return error_text(unchecked)
    if unchecked.seen is None:
        return f"{unchecked.input.call} diverged after other calls, but not alone, so the code keeps state."
    cause = "tries to leave the sandbox" if unchecked.seen.is_finished else api.pins.shown_result(unchecked.seen)
    return f"{unchecked.input.call} {cause}, so not every case was checked."


def divergence_text(divergence: Divergence) -> str:
    swept, result = divergence.swept, api.pins.shown_result(divergence.seen)
    says = f"{swept.rule.title} says {swept.rule.outcome.name} ({clip(_expected(divergence))})"
    does = f"returns {clip(result)}" if divergence.seen.ending == "returned" else result
    meaning = f" ({divergence.meaning})" if divergence.meaning else ""
    extent = extent_text(divergence.cases)
    return f"When {case_text(swept.case)}, {says}, but {swept.input.call} {does}{meaning}.{extent}"


def divergence_json(divergence: Divergence) -> dict[str, Any]:
    swept = divergence.swept
    return {
        "setup": swept.input.setup,
        "call": swept.input.call,
        "policy": swept.rule.outcome.name,
        "code": api.pins.shown_result(divergence.seen),
        "rule": swept.rule.number,
        "when": swept.rule.when,
        "expected": _expected(divergence),
        "terms": {name: value_notation(value) for name, value in swept.case.items()},
        "message": divergence_text(divergence),
    }


def mending_json(mending: Mending) -> dict[str, Any]:
    return {"edits": [{"line": edit.first, "why": edit_text(edit)} for edit in mending.edits]}


def case_text(case: Case) -> str:
    return case_notation(case) or "it is called"


def _expected(divergence: Divergence) -> str:
    swept = divergence.swept
    return api.pins.shown_result(swept.wanted) if swept.wanted else f"raises {swept.rule.outcome.raises}"


def extent_text(cases: list[Case]) -> str:
    """How far the numbers of some cases go."""
    spans = []
    for name in cases[0]:
        numbers = [value for case in cases if isinstance(value := case[name], Decimal)]
        if numbers and min(numbers) < max(numbers):
            spans.append(f"{name} from {value_notation(min(numbers))} to {value_notation(max(numbers))}")
    return f" The like happens with {' and '.join(spans)}." if spans else ""
