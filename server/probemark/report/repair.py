"""Puts crashes, explanations and repairs into words and JSON."""

import difflib
from typing import Any

from probemark import api, tuning
from probemark.features.repair.edits import SourceEdit
from probemark.features.repair.results import (
    RECEIVER,
    Cause,
    Diagnosis,
    Explanation,
    Repair,
    RepairStep,
    Reproduction,
    Stuck,
    Supposition,
)  # fmt: skip
from probemark.features.repair.trace import TraceStep, failure_notation
from probemark.phrases import clip, line_list, plural
from probemark.report.unverified_reasons import GIVE_AN_EXAMPLE, nothing_ran_text
from probemark.report.witnesses import actual_text, expected_text
from probemark.source.syntax import decode

WIDEST_CODE = 56
NO_HINTS = " It has no hints, so a failure counts only if the baseline worked there, or if you name it with --raises."
AMBIGUOUS = "That line can fail so in more than one place, and nothing says which it was."
STEP_NOTES = {"entry": "{}", "fact": "{}", "return": "returns {}", "end": "the function ends after this line"}
EDITS = {
    "replace": "change `{}` to `{}`",
    "operator": "change `{}` to `{}` in `{}`",
    "add": "add `{}`",
    "guard": "add `if {}: {}`",
    "name-and-guard": "name `{}`, and add `if {}: {}`",
    "restore": "restore `{}` from the baseline",
    "restore-part": "restore a part of the baseline: `{}`",
    "remove": "remove {lines}, which the baseline does not have",
    "branch": "add a branch for {}",
    "body": "replace the whole body with the rules, which drops whatever else it does",
}
STUCK = {
    "no-cure": "no small edit ends it",
    "cure-does-not-load": "it ends if you {edit}, but that does not load",
    "cure-alters": "it ends if you {edit}, but that alters {call}, which works now. "
    "A witness for that call can allow it",
    "cure-leaves-failure": "it ends if you {edit}, but that leaves {call} failing",
    "cure-violates": "it ends if you {edit}, but that violates a witness",
    "no-fit": "no small edit makes it hold",
    "many-fits": "edits on {lines} make it hold, and none stands out",
    "fit-by-chance": "it holds if you {ways}, but {call} may use that line too, and stays violated",
    "fit-fails": "it holds if you {ways}, but then {call} fails",
    "fit-violates": "it holds if you {ways}, but then another witness is violated",
    "fits-disagree": "it holds if you {ways}, and only the first alters {call}. A witness for that call decides",
    "too-many-edits": f"it was left, since a repair makes at most {tuning.MOST_REPAIR_EDITS} edits",
    "witnesses-first": "it has to wait for the witnesses",
}


def edit_text(edit: SourceEdit) -> str:
    """Such as: change `>` to `>=`."""
    return EDITS[edit.kind].format(*map(clip, edit.quoted), lines=line_list(range(edit.first, edit.last + 1)))


def cause_story(cause: Cause) -> str:
    return f"{cause.input.summary} {_outcome(cause)}"


def cause_json(cause: Cause) -> dict[str, Any]:
    return {
        "setup": cause.input.setup,
        "call": cause.input.call,
        "outcome": _outcome(cause),
        "file": cause.location.file,
        "line": cause.location.line,
        "because": _because(cause),
        "blamed": list(cause.blamed),
        "innocent": list(cause.innocent),
        "suspects": [edit.first for edit in cause.fixes],
        "trace": list(map(_step_json, cause.trace)),
    }


def cause_report(cause: Cause) -> str:
    """The whole input, so that it can be pasted into Python, then its outcome, the reason and the trace."""
    lines = [*cause.input.setup.splitlines(), cause.input.call]
    lines += (f"  {text}" for text in (_outcome(cause), _because(cause)) if text)
    rows = [(f"{step['file']}:{step['line']}", step["code"], step["note"]) for step in map(_step_json, cause.trace)]
    left = max((len(place) for place, _, _ in rows), default=0)
    middle = min(max((len(code) for _, code, _ in rows), default=0), WIDEST_CODE)
    return "\n".join([*lines, *(f"    {at:<{left}}  {code:<{middle}}  {note}".rstrip() for at, code, note in rows)])


def explanation_json(found: Explanation) -> dict[str, Any]:
    causes = list(map(cause_json, found.causes))
    return {"file": found.symbol.file, "target": found.symbol.name, "causes": causes, "message": _message(found)}


def explanation_report(found: Explanation) -> str:
    is_ambiguous = isinstance(found, Reproduction) and found.causes and _rivals(found.causes[0], found.causes[1:])
    lead = [AMBIGUOUS] if is_ambiguous else []
    return "\n\n".join([*lead, *map(cause_report, found.causes)]) or _message(found)


def repair_message(left: Diagnosis, edits: int) -> str:
    """What was done to a function, and what is left."""
    name, calls = left.symbol.name, left.tally.calls
    done = f"{name} is repaired with {plural(edits, 'edit')}" if edits else f"No repair is offered for {name}"
    if left.causes:
        return f"{done}{', in part' if edits else ''}. Stuck: {_story_and_reason(left.causes[0])}."
    if not calls:
        return f"{done}: it was {nothing_ran_text(left.tally, left.symbol.file)}"
    if left.passed_over:
        cause = left.passed_over[0]
        if left.raises:
            return f"{done}: {cause_story(cause)}, as the `raise` on line {cause.location.line} tells it to."
        error = cause.seen.failure.error if cause.seen.failure else ""
        advice = f" To have that mended, add --raises {error}." if error else ""
        return f"{done}{'. Still,' if edits else ':'} {cause_story(cause)}, which may be meant.{advice}"
    lines = left.unreached_lines
    reach = f"but none reached {line_list(lines)}" if lines else "which reached every line"
    clean = f"{f'No {left.raises}' if left.raises else 'No crash'} in {plural(calls, 'call')}, {reach}."
    if edits:
        return f"{done}. {clean}"
    return f"Nothing to repair in {name}. {clean}{'' if left.raises or left.has_hints else NO_HINTS}"


def repair_json(repair: Repair) -> dict[str, Any]:
    return {
        "file": repair.remaining.symbol.file,
        "target": repair.remaining.symbol.name,
        "edits": [{"line": step.line, "why": _why(step)} for step in repair.steps],
        "source": decode(repair.after),
        "remaining": list(map(cause_json, repair.remaining.causes)),
        "unreached_lines": list(repair.remaining.unreached_lines),
        "message": repair_message(repair.remaining, len(repair.steps)),
    }


def repair_report(repair: Repair) -> str:
    left, file = repair.remaining, repair.remaining.symbol.file
    log = "\n".join(f"{file}:{step.line}: {_why(step)}" for step in repair.steps)
    before, after = (decode(source).split("\n") for source in (repair.before, repair.after))
    diff = "\n".join(difflib.unified_diff(before, after, f"a/{file}", f"b/{file}", lineterm="", n=2))
    parts = [log, diff, *map(cause_report, left.causes), repair_message(left, len(repair.steps))]
    return "\n\n".join(filter(None, parts))


def _message(found: Explanation) -> str:
    match found:
        case Supposition():
            subject = ", ".join(f"{name}={clip(text)}" for name, text in found.values.items())
            return f"With {subject}, {_supposed_text(found)}"
        case Reproduction(causes=[]):
            return _not_reproduced_text(found)
        case Reproduction(causes=[first, *_], has_other_message=True):
            return f"{_story_and_reason(first)}. That is the same exception on the same line, but with another message."
        case Reproduction(causes=[first, *others]) if rivals := _rivals(first, others):
            stories = ". Or ".join(map(_story_and_reason, [first, *rivals]))
            return f"That line can fail so in {len(rivals) + 1} places. {stories}."
        case Diagnosis(causes=[]):
            return repair_message(found, 0)
    return f"{_story_and_reason(found.causes[0])}."


def _rivals(first: Cause, others: list[Cause]) -> list[Cause]:
    """The causes that fail in another expression of the same line, so that nothing speaks for the first."""
    by_place = {
        cause.seen.failure.offset: cause
        for cause in reversed([first, *others])
        if cause.seen.failure and cause.location == first.location
    }
    return [cause for cause in others if cause in by_place.values() and cause.blamed.keys() != first.blamed.keys()]


def _supposed_text(found: Supposition) -> str:
    if not found.causes:
        return f"{found.symbol.name} was {nothing_ran_text(found.tally, found.symbol.file)}"
    first, calls = found.causes[0], found.tally.calls
    if not first.is_crash:
        count = f" None of {plural(calls, 'call')} with likely values failed." if calls > 1 else ""
        return f"{cause_story(first)}.{count}"
    sentences = [f"{cause_story(first)} at {first.location.file}:{first.location.line}."]
    steps = map(_step_json, first.trace[:-1][-3:])
    if way := " → ".join(f"{step['note']} (line {step['line']})" for step in steps if step["note"]):
        sentences.append(f"The way there: {way}.")
    if found.values.keys() <= set(first.innocent):
        sentences.append(f"It is not the supposed value: {_because(first)}.")
    if not found.causes[-1].is_crash:
        sentences.append("Other calls return.")
    return " ".join(sentences)


def _not_reproduced_text(found: Reproduction) -> str:
    (symbol, line), inputs = found.crash.places[-1], plural(found.tally.tried, "input")
    nothing = f"No input was found that raises {found.crash.error} at {symbol.file}:{line}"
    if not found.tally.calls:
        return f"{nothing}; {symbol.name} was {nothing_ran_text(found.tally, symbol.file)}"
    if not found.is_line_reached:
        return f"{nothing}: none of {inputs} reached that line. {GIVE_AN_EXAMPLE}, with one that does."
    advice = "Try a longer --budget."
    if found.other_errors:
        advice = f"There it was only seen to raise {', '.join(found.other_errors)}."
    return f"{nothing}, in {inputs}. {advice}"


def _why(step: RepairStep) -> str:
    altered = (
        f"{step.altered:,} get another result, as the witnesses demand" if step.altered else "each keeps its result"
    )
    checked = f"Tried on {plural(step.worked, 'input')} that worked: {altered}."
    if not step.worked:
        checked = "No input worked before, so there was no result to keep."
    return f"{edit_text(step.edit)}, because {cause_story(step.cause)}. {checked}"


def _story_and_reason(cause: Cause) -> str:
    return f"{cause_story(cause)}: {_because(cause)}"


def _outcome(cause: Cause) -> str:
    """What the call does, to follow the call in a sentence."""
    seen = cause.seen
    is_value = seen.outcome is not None and seen.outcome.kind == "returns"
    if cause.violation and (expected := cause.violation.entry.record.expected):
        actual = clip(actual_text(cause.violation))
        return f"{'gives ' if is_value else ''}{actual}, but its witness says {clip(expected_text(expected))}"
    if cause.is_crash:
        text = f"raises {failure_notation(seen.failure)}" if seen.failure else "returns None, against its hint"
        return f"{text} (at {cause.origin.file}:{cause.origin.line})" if cause.origin else text
    if seen.is_blocked and (effects := seen.behavior.in_version_1().get("effects")):
        return f"tries to {' and '.join(effects)}, which the sandbox refuses"
    return f"{'returns ' if is_value else ''}{clip(api.pins.shown_result(seen))}"


def _because(cause: Cause) -> str:
    if cause.stuck:
        return _stuck_text(cause.stuck)
    if cause.fixes:
        return f"it holds if you {', or '.join(map(_placed_edit_text, cause.fixes))}"
    if cause.violation:
        return "no small edit makes it hold; the trace shows where the result is from"
    return _blame_text(cause) if cause.is_crash else ""


def _blame_text(cause: Cause) -> str:
    if not cause.blamed and not cause.innocent:
        return "it takes no input"
    if not cause.blamed:
        return "no single argument is to blame: it also fails with other values"
    shown = (f"{name}={clip(value)}" if value else name for name, value in cause.blamed.items())
    blamed = ["the state of self" if name == RECEIVER else name for name in shown]
    text = f"{_subject(blamed, 'together are')} to blame"
    return f"{text}; {_subject(list(cause.innocent), 'are')} innocent" if cause.innocent else text


def _subject(names: list[str], plural_verb: str) -> str:
    """`a is`, or `a, b and c are`."""
    return f"{', '.join(names[:-1])} and {names[-1]} {plural_verb}" if len(names) > 1 else f"{names[0]} is"


def _stuck_text(stuck: Stuck) -> str:
    if stuck.then:
        return f"an edit of line {stuck.then[0]} makes it hold, but then {_story_and_reason(stuck.then[1])}"
    return STUCK[stuck.kind].format(
        edit=edit_text(stuck.edits[0]) if stuck.edits else "",
        ways=" or ".join(map(_placed_edit_text, stuck.edits)),
        lines=line_list(edit.first for edit in stuck.edits),
        call=clip(min((given.summary for given in stuck.inputs), key=len, default="")),
    )


def _placed_edit_text(edit: SourceEdit) -> str:
    return f"{edit_text(edit)} on line {edit.first}"


def _step_json(step: TraceStep) -> dict[str, Any]:
    code, note = clip(step.code) or f"in {step.function}", STEP_NOTES[step.kind].format(step.values)
    return {"file": step.location.file, "line": step.location.line, "code": code, "note": note}
