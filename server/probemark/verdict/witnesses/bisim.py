"""Runs a witness of bisim's: every step, the state, the output and the files, each only if the record states it."""

import ast
import contextlib
import json
from typing import Any

from probemark.inputs.recipes.render import Input
from probemark.ledger.record import Record
from probemark.protocol.observation import Observation
from probemark.search.sameness import Aspect, Mismatch
from probemark.worker import bisim


def replay_of(record: Record, recorded: str) -> Input:
    """An input whose value is None if the calls do as recorded."""
    statements: list[Any] = [node for node in ast.parse(record.setup).body if not isinstance(node, ast.Import)]
    make, steps = record.call, ""
    if statements:
        made, *earlier = statements
        calls = [*(ast.unparse(node.body[0] if isinstance(node, ast.With) else node) for node in earlier), record.call]
        make, steps = ast.unparse(made.value), ", ".join(f"lambda {made.targets[0].id}: {call}" for call in calls)
    setup = f"_departure = __import__('runpy').run_path({bisim.__file__!r})['departure']"
    return Input(setup, f"_departure({recorded!r}, lambda: {make}, [{steps}])", as_version_1=True)


def departure_from(recorded: str, seen: Observation) -> tuple[Mismatch, tuple[int | str, str] | None] | None:
    """How a run of `replay_of` departs from the record, with the place and what is there. None if it does not."""
    expected = json.loads(recorded)
    match seen.behavior.value:
        case "None":
            is_as_printed = expected.get("out", seen.behavior.output) == seen.behavior.output
            return None if is_as_printed else (Mismatch("output"), None)
        case ["seq", "list", [str(place), str(shown)]]:
            with contextlib.suppress(ValueError, SyntaxError):  # A view cuts long text.
                found = ast.literal_eval(place), ast.literal_eval(shown)
                return Mismatch(_aspect(expected, *found)), found
    return Mismatch("exception"), None


def _aspect(expected: Any, place: int | str, shown: str) -> Aspect:
    if place == "state":
        return "state"
    if isinstance(place, str) and place != "make":
        return "effects"  # The place is a file.
    step = expected["steps"][place] if isinstance(place, int) and "steps" in expected else expected
    return "exception" if "exc" in step or shown.startswith("raises ") else "value"
