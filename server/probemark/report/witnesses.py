"""Puts witnesses, and how the code stands to them, into words and JSON."""

import ast
import dataclasses
import json
from typing import Any

from probemark import api
from probemark.ledger.bisim import python_of, show_outcome
from probemark.ledger.index import LedgerEntry
from probemark.ledger.record import Expected
from probemark.phrases import side_by_side
from probemark.protocol.observation import Behavior, Observation
from probemark.protocol.views import View
from probemark.report.differences import DifferenceText
from probemark.report.unverified_reasons import obstacle_text
from probemark.report.world.stories import input_text, world_story

Clause = tuple[str, str]  # A verb as it follows "it", and the rest.

INFINITIVES = {"is": "be", "has": "have", "tries": "try"}  # The others only lose their `s`.
SURELY_WHOLE = 100  # A stored `shown` is clipped only beyond this length.


def violation_text(check: api.WitnessCheck) -> DifferenceText:
    record = check.entry.record
    assert record.expected is not None
    expected = dataclasses.replace(record.expected, shown=expected_text(record.expected, check))
    story = f"{input_text(check.entry.input, check.seen)} {_departure_text(check, expected)}"
    if record.note:
        story += f" ({' '.join(record.note.split())})"
    if check.failed_before:
        story += " (already failing at the base)"
    aspect = check.mismatch.aspect if check.mismatch else "value"
    old, new, is_finished = expected.shown, actual_text(check), bool(check.seen and check.seen.is_finished)
    return DifferenceText(record.setup, record.call, aspect, old, new, story, has_new_result=is_finished)


def expected_text(expected: Expected, check: api.WitnessCheck | None = None) -> str:
    """What a witness requires. Its `shown` decides nothing and can be edited, so what was observed overrules it."""
    pinned = expected.observed
    if not pinned or expected.bisim:
        return expected.shown
    if check and check.holds and check.seen:
        return api.pins.shown_aspects(check.seen, pinned)
    if "value" in pinned:
        outcome = _as_literal(pinned["value"])
    else:
        outcome = f"raises {pinned['exception']}" if "exception" in pinned else None
    if outcome is None:
        return expected.shown
    whole = ", ".join([outcome, *map(" ".join, api.pins.side_clauses(pinned))])
    is_clipped = len(outcome) > SURELY_WHOLE and expected.shown[:SURELY_WHOLE] == outcome[:SURELY_WHOLE]
    return expected.shown if is_clipped else whole


def _as_literal(view: View) -> str | None:
    """The `repr` of a value that is plain data, which its view gives in full. None for any other."""
    try:
        return repr(_plain_value(view))
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return None


def _plain_value(view: View) -> object:
    match view:
        case ["seq", "list" | "tuple" as name, items]:
            return (list if name == "list" else tuple)(map(_plain_value, items))
        case ["map", "dict", pairs]:
            return {_plain_value(key): _plain_value(item) for key, item in pairs}
        case str():
            return ast.literal_eval(view)
    raise ValueError


def actual_text(check: api.WitnessCheck) -> str:
    """What the code does with a witness's input, or why that is not known."""
    seen, expected = check.seen, check.entry.record.expected
    if check.obstacle:
        return (
            obstacle_text(check.obstacle)
            if check.holds is None
            else f"nothing, since {check.entry.symbol.name} is gone"
        )
    assert seen is not None and expected is not None
    if not seen.is_finished:
        return api.pins.shown_result(seen)
    if check.holds is None:
        effects = " and ".join(seen.behavior.in_version_1().get("effects", ())) or "leave the sandbox"
        return f"it tries to {effects}, which the sandbox refuses"
    if expected.bisim:
        return expected.shown if check.holds else " ".join(_contrast(check, expected)[1]).removeprefix("is ")
    if check.expectation:
        return f"{api.pins.shown_result(seen)}, and the expected value {api.pins.shown_result(check.expectation)}"
    if not expected.observed:
        return api.pins.shown_result(seen)
    actual = api.pins.shown_aspects(seen, api.pins.pinned_aspects(seen, expected.observed))
    is_look_alike = not check.holds and actual == expected_text(expected)
    return actual + _unseen_part(check) if is_look_alike else actual


def witness_json(entry: LedgerEntry, check: api.WitnessCheck | None) -> dict[str, Any]:
    record = entry.record
    return {
        "id": record.id,
        "file": record.file,
        "target": record.target,
        "setup": record.setup,
        "call": record.call,
        "expected": expected_text(record.expected, check) if record.expected else None,
        "note": record.note,
        "holds": check.holds if check else None,
        "actual": actual_text(check) if check else None,
        "rejected": list(record.rejected),
        "by": record.by,
        "at": record.at,
        "path": entry.place,
    }


def _departure_text(check: api.WitnessCheck, expected: Expected) -> str:
    if check.seen and check.mismatch and check.mismatch.aspect in api.pins.WORLD_ASPECTS and expected.observed:
        pinned = Behavior(**{key: part for key, part in expected.observed.items() if key in api.pins.WORLD_ASPECTS})
        witnessed = dataclasses.replace(check.seen, behavior=pinned)
        return f"departs from its witness: it {world_story(check.mismatch.aspect, witnessed, check.seen)[2]}"
    (wanted_verb, wanted), (verb, actual) = _contrast(check, expected)
    wanted, actual = side_by_side(wanted, actual)
    should = INFINITIVES.get(wanted_verb, wanted_verb.removesuffix("s"))
    return f"should {should} {wanted}, but {f'{verb} {actual}'.lstrip()}"


def _contrast(check: api.WitnessCheck, expected: Expected) -> tuple[Clause, Clause]:
    """The part in which a run departs from a witness: as it was pinned, and as it is."""
    seen, found, pinned = check.seen, check.mismatch, expected.observed
    if seen is None or found is None or check.expectation:
        return _stored_clause(expected.shown), ("is", actual_text(check))
    if not seen.is_finished:
        return _stored_clause(expected.shown), ("", api.pins.shown_result(seen))
    if expected.bisim:
        return _bisim_contrast(check, seen, json.loads(expected.bisim))
    if pinned and found.detail == "awaits":
        wanted, actual = (
            api.pins.side_clauses({"awaits": count})[0] for count in (pinned["awaits"], seen.behavior.awaits)
        )
    elif pinned and found.aspect not in ("value", "exception"):
        parts = (aspects[found.aspect] for aspects in (pinned, api.pins.pinned_aspects(seen, pinned)))
        parts = ({found.member: part[found.member]} if isinstance(part, dict) else part for part in parts)
        wanted, actual = (api.pins.side_clauses({found.aspect: part})[0] for part in parts)
    else:
        rest = "".join(f", {verb} {text}" for verb, text in api.pins.side_clauses(pinned or {}))
        outcome = {key: part for key, part in seen.behavior.in_version_2().items() if key in ("value", "exception")}
        now = (
            api.pins.shown_aspects(seen, outcome) if pinned and seen.behavior.exception else api.pins.shown_result(seen)
        )
        wanted, actual = _stored_clause(expected.shown.removesuffix(rest)), _stored_clause(now)
    return wanted, (actual[0], actual[1] + _unseen_part(check)) if actual == wanted else actual


def _bisim_contrast(check: api.WitnessCheck, seen: Observation, record: Any) -> tuple[Clause, Clause]:
    if check.bisim_departure is None and check.mismatch and check.mismatch.aspect == "output":
        return ("prints", repr(record["out"])), ("prints", repr(seen.behavior.output))
    if check.bisim_departure is None:
        return ("is", "as recorded"), _stored_clause(api.pins.shown_result(seen))
    (place, actual), steps = check.bisim_departure, record.get("steps")
    if place == "state":
        return ("leaves", python_of(record["state"])), ("leaves", actual)
    if isinstance(place, str) and place != "make":
        return ("leaves", f"the {place} as recorded"), (
            "leaves",
            "it missing" if actual == "missing" else f"it as {actual}",
        )
    wanted = show_outcome(record) if steps is None else "a new object"
    if steps is not None and isinstance(place, int):
        wanted = show_outcome(steps[place]) + (f" at step {place + 1}" if place + 1 < len(steps) else "")
    return _stored_clause(wanted), _stored_clause(actual)


def _stored_clause(shown: str) -> Clause:
    """Splits a result in the notation that witnesses store: a value, or one of a few verbs and the rest."""
    verb, _, rest = shown.partition(" ")
    return (verb, rest) if rest and verb in ("raises", "yields", "tries", "has") else ("is", shown)


def _unseen_part(check: api.WitnessCheck) -> str:
    """For results that print alike: the part in which they differ."""
    is_pinned = check.mismatch and check.entry.record.expected and check.entry.record.expected.observed
    return f" with another {check.mismatch.accessor.replace('{}', 'result', 1)}" if check.mismatch and is_pinned else ""
