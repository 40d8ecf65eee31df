"""Puts a result into words and JSON. The JSON is written out by hand, so that the public format cannot drift."""

import dataclasses
import itertools
import re
from collections.abc import Sequence
from typing import Any

from probemark import api
from probemark.phrases import clip, plural
from probemark.report import unverified_reasons as reasons
from probemark.report.differences import DifferenceText, difference_text
from probemark.report.proofs import attempt_text, proof_json
from probemark.report.tables.shown import ShownTable
from probemark.report.unobserved import module_effect_text, unseen_text
from probemark.report.witnesses import actual_text, violation_text
from probemark.source.outline import MODULE
from probemark.source.source_file import Location

PRESENCE = {"added": "new, so there is nothing to compare it with", "removed": "only in the baseline", "unaffected": ""}
ROLES = {"function": "a plain, class or static function", "method": "a method", "property": "a property"}
BROKEN_CALLS = {
    "role": "it was {old} and is now {new}",
    "awaited": "it must now be awaited",
    "not-awaited": "it can no longer be awaited",
    "accessor": "it can no longer be set or deleted",
    "varargs": "it no longer takes *{old}",
    "varkw": "it no longer takes **{old}",
    "keyword-only": "`{old}` must now be passed by name",
    "gone": "`{old}` is gone",
    "member-gone": "its `{old}` is gone",
    "renamed": "`{old}` is now called `{new}`",
    "positional-only": "`{old}` can no longer be passed by name",
    "moved": "`{old}` has moved, and `{new}` is in its place",
    "required": "`{new}` is now required",
    "gone-on-import": "it no longer exists once its module is imported",
    "c-types": "its parameters were ({old}), now ({new})",
}
SCRIPT_PROBLEMS = {
    "no-difference": "one run without arguments showed no difference",
    "not-imported": "it does not import in the sandbox",
    "unfinished": "it does not run to its end in the sandbox",
    "runs-once": "they cannot be run a second time",
    "flaky": "it gives different results from one run to the next",
}
EQUIVALENCES = {
    "code": "cannot differ: the edit is only in names, hints, layout, or code that no supported Python runs",
    "wording": "cannot differ in behavior: the edit is only in messages, names, hints or layout",
    "helpers": "its own code means what it did, and the edited functions that it uses show no difference",
}
ADVICE_FOR_FUNCTIONS = re.compile(r"(?<=\. )(If an input can show it, add|Add) `# probemark: example CALL`.*")
ADVICE_FOR_CELLS = "Move it into a function to have other inputs tried, or review the edit yourself."
ADVICE_FOR_VIEWS = "Record your tests' requests with `probemark capture`, or review the edit yourself."
ONLY_INVALID = "differs on an input that is marked invalid. Rule out its like with `# probemark: assume CONDITION`."


def message(result: api.Result) -> str:
    """The whole story of a result in one line."""
    text, evidence = _message(result), result.evidence
    if result.verdict == "unverified" and evidence.cell_edit:
        return ADVICE_FOR_FUNCTIONS.sub(ADVICE_FOR_CELLS, text)
    if result.verdict == "unverified" and evidence.runs and evidence.runs.tally.takes_requests:
        return ADVICE_FOR_FUNCTIONS.sub(ADVICE_FOR_VIEWS, text)
    return text


def _message(result: api.Result) -> str:
    evidence = result.evidence
    tally = evidence.runs.tally if evidence.runs else api.Tally()
    match result.rule, evidence:
        case (("difference" | "witness"), _):
            return _first_story(result)
        case "obstacle", api.Evidence(obstacle=api.Obstacle() as obstacle):
            return reasons.obstacle_text(obstacle)
        case "presence", _:
            return f"moved to {evidence.moved_to}" if evidence.moved_to else PRESENCE[evidence.presence]
        case "signature", api.Evidence(broken_call=api.BrokenCall(kind, old, new)):
            old, new = (ROLES.get(role, role) for role in (old, new)) if kind == "role" else (old, new)
            cause = BROKEN_CALLS[kind].format(old=old, new=new)
            return cause if kind == "c-types" else f"old calls of {result.target} no longer work: {cause}"
        case "left-out", api.Evidence(left_out=left_out) if left_out:
            return (
                f"not checked: the {left_out.seconds:g} s for callers ran out with {left_out.left:,} of "
                f"{plural(left_out.total, 'user')} of the edited code left. "
                "Check again to go on, or raise callers-budget."
            )
        case "past-change", api.Evidence(cause=cause):
            edit = cause.name if cause and cause.name != MODULE else "an edit"
            return f"not searched: it is one of the users of {edit}, whose change has been shown. Review that."
        case "so-far", _:
            return f"no difference in {plural(tally.calls, 'call')} so far"
        case "script", api.Evidence(script_problem=str(problem)):
            advice = "Move them into a function to have them checked."
            return f"its top-level statements changed, or use code that did, and {SCRIPT_PROBLEMS[problem]}. {advice}"
        case "doubt", api.Evidence(runs=api.Runs(doubt=api.Doubt() as doubt)):
            return reasons.doubt_text(doubt)
        case "nothing-ran", _:
            return reasons.nothing_ran_text(tally, result.file)
        case "blocked", _:
            return reasons.blocked_text(tally)
        case "unmet", _:
            return reasons.unmet_text(result, tally)
        case "unseen", _:
            return unseen_text(result.unseen[0], tally, result.file)
        case "module-effect", api.Evidence(module_effect=effect) if effect:
            return module_effect_text(effect)
        case "equivalent", _:
            return EQUIVALENCES[str(evidence.equivalence)]
        case "agreement", api.Evidence(runs=api.Runs() as runs):
            proved = ", and the solver finds none for the annotated types" if evidence.solver.is_proved else ""
            return f"no difference in {plural(tally.calls, 'call')}{proved}{_note(runs)}"
        case "callers", api.Evidence(callers=tuple(callers)):
            names = ", ".join(caller.target.name for caller in callers[:3])
            if result.verdict == "same":
                return f"edited together with its callers ({names}), which show no difference"
            cause = f"its parameters changed together with its callers ({names}), which could not be verified"
            return f"{cause}. See their results."
        case "proof", api.Evidence(proof_attempt=api.ProofAttempt() as attempt):
            return attempt_text(
                attempt, result.file, message(result.overruled) if result.overruled and evidence.runs else ""
            )
        case "unchecked-witness", _:
            (check,) = result.witnesses
            return f"the witness {check.entry.input.summary} was not checked: {actual_text(check)}"
        case "only-invalid", _:
            return ONLY_INVALID
    raise AssertionError(f"the rule {result.rule} lacks its evidence")


def differences(result: api.Result) -> list[DifferenceText]:
    """The result's differences, or its violated witnesses, the most telling first."""
    evidence = result.evidence
    if result.rule == "witness":
        texts = list(map(violation_text, result.witnesses))
        is_gone = result.witnesses[0].obstacle is not None
        return [dataclasses.replace(text, story=_orphans_text(result)) for text in texts] if is_gone else texts
    remark = f" ({evidence.edited_data} was edited)" if evidence.edited_data else ""
    if evidence.int_width:
        remark += f" (with {evidence.int_width}-bit ints)"
    script, cell = result.file if result.target == MODULE else "", result.target if evidence.cell_edit else ""
    texts = [difference_text(found, script, cell) for found in result.differences]
    if evidence.obstacle:
        return [dataclasses.replace(text, story=reasons.broken_importer_text(evidence.obstacle)) for text in texts]
    return [dataclasses.replace(text, story=text.story + remark) for text in texts]


def stories(result: api.Result) -> list[str]:
    """A line for each difference, or else the message."""
    lines = (f"{text.story}, as witnessed" if text.is_witnessed else text.story for text in differences(result))
    return list(dict.fromkeys(lines)) or [message(result)]


def result_json(result: api.Result, scripts: Sequence[str] = ()) -> dict[str, Any]:
    """`scripts` has one for each difference, if they were asked for."""
    cause = result.cause
    searches = result.evidence.callers if result.rule == "callers" else None
    optional = {
        "dead_lines": list(result.dead_lines),
        "proof": result.proof and proof_json(result.proof),
        "int_width": result.evidence.int_width,
    }
    return {
        "file": result.file,
        "target": result.target,
        **place_json(result.evidence.target.location),
        "verdict": result.verdict,
        "reason": result.reason,
        "message": message(result),
        "old_address": result.addresses[0],
        "new_address": result.addresses[1],
        "inputs_tried": sum(item.runs.tally.tried for item in searches or [result.evidence] if item.runs),
        "unreached_lines": list(result.unreached_lines),
        "differences": list(itertools.starmap(_difference_json, itertools.zip_longest(differences(result), scripts))),
        "coverage": result.coverage and coverage_json(result.coverage),
        "cause": cause and {"file": cause.location.file, "target": cause.name, **place_json(cause.location)},
        **{key: part for key, part in optional.items() if part},
    }


def survey_message(survey: api.Survey) -> str:
    if survey.obstacle:
        return reasons.obstacle_text(survey.obstacle)
    if not survey.has_run:
        return reasons.nothing_ran_text(survey.tally, survey.target.location.file)
    if survey.address is None:
        return "no address: none of the fixed probes runs it to a repeatable end. It still gets verdicts."
    return f"tried {plural(survey.tally.tried, 'input')}"


def survey_json(survey: api.Survey) -> dict[str, Any]:
    examples = ((example.input, example.outcome.notation) for example in survey.examples)
    return {
        "file": survey.target.location.file,
        "target": survey.target.name,
        "line": survey.target.location.line,
        "address": survey.address,
        "evidence": survey.ledger_hash,
        "reason": survey.reason,
        "message": survey_message(survey),
        "inputs_tried": survey.tally.tried,
        "coverage": coverage_json(survey.coverage),
        "examples": [{"setup": given.setup, "call": given.call, "result": shown} for given, shown in examples],
    }


def coverage_json(coverage: api.Coverage) -> dict[str, Any]:
    return {
        "lines": coverage.lines,
        "lines_reached": len(coverage.reached_lines),
        "unreached_lines": list(coverage.unreached_lines),
        "branches": coverage.branches,
        "branches_reached": coverage.branches_reached,
    }


def short_address(address: str) -> str:
    return address[:12]


def _first_story(result: api.Result) -> str:
    others = len(result.witnesses) - 1
    has_more = others > 0 and result.witnesses[0].obstacle is None
    return stories(result)[0] + (f" (and {others} more)" if has_more else "")


def _note(runs: api.Runs) -> str:
    """What a `same` leaves out."""
    if runs.rounding_noise:
        return f", apart from rounding noise within the tolerance of {runs.rounding_noise:g}"
    if runs.has_unordered_rows:
        return ", apart from the order of rows, which varies from run to run"
    if runs.new_parameters:
        return (
            f"; what only the new `{'`, `'.join(runs.new_parameters)}` opens has run, with nothing to compare it with"
        )
    return f"; only one version finishes {clip(runs.slow_input.summary)} in time" if runs.slow_input else ""


def _orphans_text(result: api.Result) -> str:
    name, count = f"{result.file}:{result.target}", len(result.witnesses)
    return (
        f"{result.target} is gone, but has {count} {'witness' if count == 1 else 'witnesses'}. Restore it, or run "
        f"`probemark witness move {name} FILE:TARGET` or `probemark witness remove {name} --all`."
    )


def place_json(location: Location) -> dict[str, int]:
    return {"line": location.line} if location.cell is None else {"cell": location.cell, "line": location.line}


def _table_json(table: ShownTable) -> dict[str, Any]:
    rows, marked = list(map(list, table.rows)), sorted(map(list, table.marked))
    return {"title": table.title, "columns": list(table.columns), "rows": rows, "marked": marked}


def _difference_json(text: DifferenceText, script: str | None) -> dict[str, Any]:
    found = {"setup": text.setup, "call": text.call, "aspect": text.aspect, "old": text.old, "new": text.new}
    tables = list(map(_table_json, text.tables))
    brief = text.brief != (text.old, text.new) and list(text.brief)
    optional = {"told": text.told, "brief": brief, "tables": tables, "witnessed": text.is_witnessed, "script": script}
    return {**found, **{key: part for key, part in optional.items() if part}}
