"""Runs a witness of bisim's: every step, the state, the output and the files, each only if the record states it."""

from __future__ import annotations

import ast
import contextlib
import json
from typing import Any

from probemark.inputs.recipes.render import Input
from probemark.ledger.bisim import python_of, show_outcome
from probemark.ledger.record import Record
from probemark.runtime.process import Message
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
    return Input(setup, f"_departure({recorded!r}, lambda: {make}, [{steps}])")


def contrast(recorded: str, reply: Message) -> tuple[str, str, str] | None:
    """The aspect, what was recorded, and what happens now. None if they agree."""
    expected, seen = json.loads(recorded), reply["seen"]
    match seen.get("value"):
        case "None" if "out" in expected and expected["out"] != seen.get("output", ""):
            return "output", f"prints {expected['out']!r}", f"prints {seen.get('output', '')!r}"
        case "None":
            return None
        case ["seq", "list", [str(place), str(shown)]]:
            with contextlib.suppress(ValueError, SyntaxError):  # A view cuts long text.
                return _at(expected, ast.literal_eval(place), ast.literal_eval(shown))
    return "exception", "as recorded", str(reply["shown"])


def _at(expected: Any, place: int | str, shown: str) -> tuple[str, str, str]:
    if place == "state":
        return "state", f"leaves {python_of(expected['state'])}", f"leaves {shown}"
    if str(place).startswith("file "):
        return "effects", f"leaves the {place} as recorded", f"leaves it {'as ' * (shown != 'missing')}{shown}"
    steps = expected.get("steps")
    if steps is None:
        wanted, where = show_outcome(expected), ""
    elif isinstance(place, int):
        wanted, where = show_outcome(steps[place]), f" at step {place + 1}" * (place + 1 < len(steps))
    else:
        wanted, where = "a new object", ""
    return "exception" if "raises" in (wanted[:6], shown[:6]) else "value", wanted + where, shown
