"""Puts what a merge does to a target into words and JSON."""

from typing import Any

from probemark import api
from probemark.features.merge.branches import SIDES
from probemark.features.merge.conflicts import Conflict
from probemark.features.merge.merge import OTHER, Merged
from probemark.phrases import clip, line_list, plural
from probemark.report.results import message
from probemark.report.unverified_reasons import obstacle_text
from probemark.report.world.stories import input_text

FINDINGS = {
    "branch-unparsable": "{obstacle}",
    "merge-unparsable": "{obstacle}",
    "merge-unimportable": "it imports in {side}, but not after the merge. {obstacle}",
    "both-removed": "both removed it",
    "removed": "{side} removed it",
    "removed-and-edited": "{side} removed it, and {other} edited it: {result}",
    "same-code": "both added the same code",
    "same-edit": "both made the same edit",
    "compared": "{result}",
    "branches-differ": "from ours to theirs, {result}",
    "signature": "in {side}, {result}",
    "untouched": "{side} touches nothing that it uses",
    "no-time": "not checked: the {seconds:g} s for callers ran out. Raise callers-budget.",
    "obstacle": "{obstacle}",
    "flaky": "{input} gives different results from one run to the next, on the same version",
    "never-ran": "no input got to run it",
    "branch-unverified": "no conflict was found, but in {side}: {result}",
    "branch-unreached": "no conflict was found, but in {side} no input reached {lines}",
}
LEADS = {"independent": "they change different inputs: ", "convergent": "they behave alike: "}


def merge_message(place: api.Place, merged: Merged) -> str:
    if conflict := merged.conflict:
        results = (f"{side} {clip(shown)}" for side, shown in conflict_results(conflict).items())
        return f"{conflict_input(conflict)}: {', '.join(results)}"
    if merged.finding == "no-conflict":
        remark = "" if merged.is_merged else "; git cannot merge the text"
        return f"{LEADS.get(merged.status, '')}no conflict in {plural(merged.calls, 'call')}{remark}"
    file = place.location.file
    where = {"branch-unparsable": f"{file} in {merged.side}", "merge-unparsable": f"the merged {file}"}
    return FINDINGS[merged.finding].format(
        side=merged.side,
        other=OTHER.get(merged.side),
        result=merged.result and message(merged.result),
        lines=merged.result and line_list(merged.result.unreached_lines),
        obstacle=merged.obstacle and obstacle_text(merged.obstacle, where.get(merged.finding)),
        input=merged.input and input_text(merged.input),
        seconds=merged.seconds,
    )


def conflict_input(conflict: Conflict) -> str:
    return input_text(conflict.input, *conflict.observations.values())


def conflict_results(conflict: Conflict) -> dict[str, str]:
    """What each version does with the conflict's input."""
    runs = conflict.observations.items()
    return {side: api.pins.pin(seen).shown if seen.ran else api.pins.shown_result(seen) for side, seen in runs}


def merge_json(place: api.Place, merged: Merged) -> dict[str, Any]:
    conflicts = [
        {"setup": found.input.setup, "call": found.input.call, **dict.fromkeys(SIDES), **conflict_results(found)}
        for found in filter(None, [merged.conflict])
    ]
    position = {"file": place.location.file, "target": place.name, "line": place.location.line}
    return {**position, "status": merged.status, "message": merge_message(place, merged), "conflicts": conflicts}
