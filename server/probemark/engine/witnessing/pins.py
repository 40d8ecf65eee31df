"""What a witness holds a call to, and whether a later run still meets it."""

from __future__ import annotations

from typing import Any

from probemark.engine.searching.observation import DOUBTS, Mismatch, Rules, mismatch
from probemark.engine.searching.reproduce import plain
from probemark.inputs.recipes.recipe import Guesswork
from probemark.ledger.record import Expected
from probemark.runtime.process import Message

UNCHANGED = "as it was"
BESIDES: dict[str, Any] = {"output": "", "state": {}, "globals": {}, "effects": [], "aliasing": []}


def pin(reply: Message, rival: Message | None = None) -> Expected:
    """The outcome, all else that the call did, and that it does not do what the rejected version does."""
    seen, other = reply["seen"], (rival or {}).get("seen", {})
    if reply.get("blocked"):  # The rest is how the code reacted to the sandbox.
        observed = {"effects": seen.get("effects", [])}
    else:
        observed = {key: seen[key] for key in ("value", "exception") if key in seen}
        for aspect, nothing in BESIDES.items():
            if aspect in seen or aspect in other:
                observed[aspect] = seen.get(aspect, nothing)
                if isinstance(nothing, dict):
                    observed[aspect] = dict.fromkeys(other.get(aspect, ()), UNCHANGED) | observed[aspect]
    return Expected(describe(reply["shown"], observed), observed=observed)


def present(reply: Message, observed: dict[str, Any]) -> dict[str, Any]:
    """The aspects of a run that a witness has pinned."""
    seen = reply["seen"]
    has_outcome = "value" in observed or "exception" in observed
    found = {key: seen[key] for key in ("value", "exception") if key in seen and has_outcome}
    for aspect in [aspect for aspect in BESIDES if aspect in observed]:
        found[aspect] = seen.get(aspect, BESIDES[aspect])
        if isinstance(BESIDES[aspect], dict):
            found[aspect] = {name: found[aspect].get(name, UNCHANGED) for name in observed[aspect]}
    return found


def departure(observed: dict[str, Any], now: dict[str, Any]) -> Mismatch | None:
    finished = {"outcome": "returned", "at": [], "hits": [], "deliberate": True}
    found = mismatch({**finished, "seen": observed}, {**finished, "seen": now}, Guesswork.STATED, Rules(set()))
    return found if found and found.aspect not in DOUBTS else None


def equals(wanted: Any, got: Any) -> bool:
    """For the view of a written value: a list stands for an iterator's items too, and keys have no order."""
    match got, wanted:
        case ["bag", "iterator", items], ["seq", "list", _]:
            got = ["seq", "list", items]
    found = departure({"value": _sorted_keys(wanted)}, {"value": _sorted_keys(got)})
    return found is None and (wanted == got or "private state" not in repr(wanted))


def describe(shown: str, observed: dict[str, Any]) -> str:
    """One line: `None, prints 'a', leaves items as [1]`."""
    parts = [shown] * ("value" in observed or "exception" in observed)
    if "output" in observed:
        parts.append(f"prints {observed['output']!r}" if observed["output"] else "prints nothing")
    changes = [*observed.get("state", {}).items(), *observed.get("globals", {}).items()]
    for name, view in sorted(changes, key=lambda change: "(" in change[0])[:3]:
        parts.append(f"leaves {name} {view if view == UNCHANGED else 'as ' + plain(view)}")
    if "effects" in observed:
        parts.append(f"tries to {' and '.join(observed['effects'])}" if observed["effects"] else "has no effects")
    if "aliasing" in observed:
        shared = " and ".join(observed["aliasing"][:3])
        parts.append(f"has sharing ({shared})" if shared else "shares nothing")
    return ", ".join(parts)


def _sorted_keys(view: Any) -> Any:
    match view:
        case ["map", name, pairs]:
            return ["map", name, sorted(([key, _sorted_keys(item)] for key, item in pairs), key=repr)]
        case ["seq" | "bag" as form, name, items]:
            return [form, name, [_sorted_keys(item) for item in items]]
    return view
