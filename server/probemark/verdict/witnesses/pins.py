"""What a witness holds a call to, and whether a later run still meets it.

A witness stores aspects as `Behavior.in_version_2` gives them, and beside them one line, `shown`, for whoever reads its
file. That line is part of the stored format, which is why it is written here and not in `report`.
"""

from typing import Any

from probemark.ledger.record import Expected
from probemark.phrases import clip
from probemark.protocol.observation import Behavior, Observation
from probemark.protocol.tables import TableContent, holds_table, table_in
from probemark.protocol.views import ANCESTRY, UNCHANGED, UNSEEN, View
from probemark.protocol.world import CHANGE
from probemark.search.sameness import Mismatch, behavior_mismatch
from probemark.search.tables.leniency import without_noise

Aspects = dict[str, Any]

SIDE_ASPECTS: Aspects = {"output": "", "state": {}, "globals": {}, "effects": [], "aliasing": []}  # With their blanks.
WORLD_ASPECTS: Aspects = {"response": {}, "database": {}, "sent": []}
MOST_SHOWN_CELLS = 12
SHOWN_ENDINGS = {
    "steps": "does not finish",
    "time": "does not finish in time",
    "memory": "runs out of memory",
    "crashed": "ends the interpreter",
    "unobservable": "gives a result that cannot be observed",
}


def pin(seen: Observation, rejected: Observation | None = None) -> Expected:
    """Pins a run: its outcome, all else that it did, and that it does not do what the `rejected` run does."""
    aspects, other = seen.behavior.in_version_2(), rejected.behavior.in_version_2() if rejected else {}
    if seen.is_blocked:  # The rest is how the code reacted to the sandbox.
        pinned = {"effects": aspects.get("effects", [])}
    else:
        pinned = {key: aspects[key] for key in ("value", "exception") if key in aspects}
        for aspect, blank in SIDE_ASPECTS.items():
            if aspect in aspects or aspect in other:
                pinned[aspect] = aspects.get(aspect, blank)
                if isinstance(blank, dict):
                    pinned[aspect] = dict.fromkeys(other.get(aspect, ()), UNCHANGED) | pinned[aspect]
        if "written" in aspects:
            pinned["written"] = aspects["written"]
        if any(aspect in aspects or aspect in other for aspect in WORLD_ASPECTS):
            pinned |= {aspect: aspects.get(aspect, blank) for aspect, blank in WORLD_ASPECTS.items()}
    if rejected and rejected.is_finished and rejected.behavior.awaits != seen.behavior.awaits:
        pinned["awaits"] = seen.behavior.awaits
    # That the rejected run does something which version 1 overlooks has to be checked too.
    needs_version_2 = "awaits" in pinned or any(run.is_beyond_version_1 for run in (seen, rejected) if run)
    return Expected(shown_aspects(seen, pinned), observed=pinned, version=2 if needs_version_2 else 1)


def pinned_aspects(seen: Observation, pinned: Aspects) -> Aspects:
    """Of a run, just the aspects and variables that a witness has pinned."""
    aspects = seen.behavior.in_version_2()
    has_outcome = "value" in pinned or "exception" in pinned or "response" in pinned
    found: Aspects = {key: aspects[key] for key in ("value", "exception") if key in aspects and has_outcome}
    for aspect, blank in SIDE_ASPECTS.items():
        if aspect in pinned:
            found[aspect] = aspects.get(aspect, blank)
            if isinstance(blank, dict):
                found[aspect] = {name: found[aspect].get(name, UNCHANGED) for name in pinned[aspect]}
    found |= {aspect: aspects.get(aspect, blank) for aspect, blank in WORLD_ASPECTS.items() if aspect in pinned}
    if "written" in pinned:
        found["written"] = seen.behavior.written
    if "awaits" in pinned:
        found["awaits"] = seen.behavior.awaits
    return found


def departure(pinned: Aspects, seen: Observation, tolerance: float = 0) -> Mismatch | None:
    """The first place where a run is not as it was pinned."""
    now = pinned_aspects(seen, pinned)
    # Stored effects and sharing are notations, so those two are compared as such.
    notations = ("effects", "aliasing")
    old, new = (Behavior(**{key: part for key, part in side.items() if key not in notations}) for side in (pinned, now))
    found = behavior_mismatch(old, without_noise(old, new, tolerance) if seen.works_on_tables else new)
    if found and not found.is_unclear:
        return found
    if pinned.get("effects") != now.get("effects"):
        return Mismatch("effects")
    return Mismatch("aliasing") if pinned.get("aliasing") != now.get("aliasing") else None


def equals_written(wanted: View, got: View) -> bool:
    """Whether a value is the one that a person wrote. A list stands for an iterator too, and keys have no order."""
    match got, wanted:
        case ["bag", "iterator", items], ["seq", "list", _]:
            got = ["seq", "list", items]
    return behavior_mismatch(Behavior(_with_sorted_keys(wanted)), Behavior(_with_sorted_keys(got))) is None


def shown_result(seen: Observation) -> str:
    """How a run ended, as a witness stores it: `3`, `raises KeyError`, `does not finish`."""
    if seen.ending == "invalid":
        return f"fails in its setup, with {seen.failure and seen.failure.error}"
    if seen.outcome and seen.outcome.kind == "returns" and holds_table(seen.behavior.value):
        return clip(shown_view(seen.behavior.value), 2000)  # A table's `repr` takes many lines, and rounds.
    return seen.outcome.notation if seen.outcome else SHOWN_ENDINGS[seen.ending]


def shown_aspects(seen: Observation, aspects: Aspects) -> str:
    """These aspects of a run in one line: `None, prints 'a', leaves items as [1]`."""
    outcome = [shown_result(seen)] if "value" in aspects or "exception" in aspects else []
    if "exception" in aspects and isinstance(view := aspects.get("value"), list):
        details = {member: part for member, part in view[2].items() if member != ANCESTRY and part != UNSEEN}
        outcome = [f"raises {shown_view([*view[:2], details])}"] if details else outcome
    return ", ".join([*outcome, *map(" ".join, side_clauses(aspects))])


def side_clauses(aspects: Aspects) -> list[tuple[str, str]]:
    """A verb and its object for each thing that a call does beside returning."""
    clauses = []
    if response := aspects.get("response"):
        clauses.append(
            ("answers", clip(" ".join(response[part] for part in ("status", "location", "body") if part in response)))
        )
    if rows := aspects.get("database"):
        clauses.append(("stores", clip(" and ".join(f"{name} ({row.get(CHANGE)})" for name, row in rows.items()))))
    if sent := aspects.get("sent"):
        clauses.append(("sends", clip(" and ".join(f"{record.get('kind')} {record.get('to')}" for record in sent))))
    if "output" in aspects:
        clauses.append(("prints", repr(aspects["output"]) if aspects["output"] else "nothing"))
    changes = [*aspects.get("state", {}).items(), *aspects.get("globals", {}).items()]
    for name, view in sorted(changes, key=lambda change: "(" in change[0])[:3]:
        clauses.append(("leaves", f"{name} {view}" if view == UNCHANGED else f"{name} as {shown_view(view)}"))
    if (effects := aspects.get("effects")) is not None:
        clauses.append(("tries", f"to {' and '.join(effects)}") if effects else ("has", "no effects"))
    if (awaits := aspects.get("awaits")) is not None:
        clauses.append(("is", f"awaited {awaits} times" if awaits > 1 else "awaited" if awaits else "not awaited"))
    if (shared := aspects.get("aliasing")) is not None:
        clauses.append(("has", f"sharing ({' and '.join(shared[:3])})") if shared else ("shares", "nothing"))
    return clauses


def shown_view(view: View) -> str:
    """A view, written much as `repr` would write its value."""
    if not isinstance(view, list):
        return str(view)
    if table := table_in(view):
        return shown_table(table)
    form, name, content = view
    if form == "obj":
        members = (f"{member.removeprefix('{}.')}={shown_view(part)}" for member, part in content.items())
        return f"{name}({', '.join(members)})"
    items = ", ".join(": ".join(map(shown_view, item)) if form == "map" else shown_view(item) for item in content)
    return {"list": f"[{items}]", "dict": f"{{{items}}}", "set": f"{{{items}}}"}.get(name, f"{name}({items})")


def shown_table(table: TableContent, with_dtypes: bool = False) -> str:
    """A table in one line, column by column: `DataFrame(day: [1, 2], rain: [0.5, missing])`."""
    columns = []
    for item in table.columns:
        name = item.name.strip("'") if item.name != "None" else "index" if item.is_index else ""
        label = f"{name} {item.dtype}".strip() if with_dtypes else name
        cells = [*item.cells[:MOST_SHOWN_CELLS], "..."] if table.rows > MOST_SHOWN_CELLS else item.cells
        columns.append(f"{label}: [{', '.join(cells)}]" if label else f"[{', '.join(cells)}]")
    return f"{table.kind.rpartition('.')[2]}({', '.join(filter(None, [*columns, table.traits]))})"


def _with_sorted_keys(view: View) -> View:
    match view:
        case ["map", name, pairs]:
            return ["map", name, sorted(([key, _with_sorted_keys(item)] for key, item in pairs), key=repr)]
        case ["seq" | "bag" as form, name, items]:
            return [form, name, list(map(_with_sorted_keys, items))]
    return view
