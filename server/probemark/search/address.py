"""The behavioral address: a hash of what a target does on the fixed probes of its interface.

All of this is the released scheme `pm1`, its limits too. A change to what it hashes needs a new prefix.
"""

import dataclasses
import hashlib
import json
import time
from typing import Any

from probemark.inputs.generation.probes import interface_of, probes_for
from probemark.inputs.recipes.render import Input, render
from probemark.ledger.index import RUNNABLE
from probemark.protocol.observation import Observation
from probemark.protocol.running import Limits
from probemark.protocol.views import PRIVATE
from probemark.runtime.runners import Runners
from probemark.search.confirm import COPIES, Confirmation, confirm
from probemark.search.target import LoadedTarget

SCHEME = "pm1"
PROBE_LIMITS = Limits(steps=100_000, seconds=0.5)
BATCH = 20
MOST_UNFINISHED = 12
MOST_SECONDS = 8.0


def addresses(target: LoadedTarget) -> list[str | None]:
    """Each version's address, from the first one's probes. None if no probe runs, or they are slow or do not repeat."""
    probes, versions = probes_of(target), len(target.sides)
    rows = _run_twice(target, list(probes))
    runs = [Confirmation.of(given, row, versions, _hash_alike) for given, row in zip(probes, rows, strict=False)]
    interface = interface_of(target.signature, target.catalog.code.class_info)
    found: list[str | None] = []
    for side in range(versions):
        leaves = [
            _hash(b"probe", [probes[run.input], _canonical(run.observations[side], run.input.watch)]) for run in runs
        ]
        is_usable = all(run.repeated[side] for run in runs) and any(row[side].counts_as_evidence for row in rows)
        found.append(f"{SCHEME}:{_hash(b'address', [SCHEME, interface, _merkle_root(leaves)])}" if is_usable else None)
    return found


def probes_of(target: LoadedTarget) -> dict[Input, int]:
    """The distinct probes in order, each with the position at which it first comes."""
    scope, found = dataclasses.replace(target.scope, assumptions=()), dict[Input, int]()
    for position, case in enumerate(probes_for(target.signature, target.catalog.code.class_info)):
        found.setdefault(dataclasses.replace(render(case, scope), as_version_1=True), position)
    return found


def ledger_hash(target: LoadedTarget) -> str | None:
    """The same kind of hash over the inputs in the ledger. None without any, or if a result does not repeat."""
    entries = sorted(target.session.ledger.entries(target.symbol, *RUNNABLE), key=lambda entry: entry.record.id)
    inputs = (dataclasses.replace(entry.input, as_version_1=True) for entry in entries)
    runs = [confirm(target, given, agree=_hash_alike) for given in inputs]
    if not runs or not all(run.repeats for run in runs):
        return None
    parts = ([run.input.setup, run.input.call, _canonical(run.observations[0], run.input.watch)] for run in runs)
    return f"{SCHEME}:{_hash(b'evidence', [SCHEME, _merkle_root([_hash(b'input', part) for part in parts])])}"


def _run_twice(target: LoadedTarget, probes: list[Input]) -> list[tuple[Observation, ...]]:
    """Two runs of each version on each probe, with different memory layouts. Versions that agree confirm each other."""
    if len(target.sides) != 2:
        return _run_probes(target.runners(COPIES), probes)
    rows = _run_probes(target.staggered_runners(), probes)
    if all(_hash_alike(*row) for row in rows):
        return [row + row for row in rows]
    again = _run_probes(target.staggered_runners(layouts=(1, 0)), probes)
    return [first + second for first, second in zip(rows, again, strict=False)]


def _run_probes(runners: Runners, probes: list[Input]) -> list[tuple[Observation, ...]]:
    """A row for each probe, or nothing if they are too slow."""
    rows: list[tuple[Observation, ...]] = []
    deadline = time.monotonic() + MOST_SECONDS
    with runners:
        for start in range(0, len(probes), BATCH):
            batch = [given.as_call() for given in probes[start : start + BATCH]]
            rows += runners.run(batch, dataclasses.replace(PROBE_LIMITS, total=deadline - time.monotonic()))
            unfinished = sum(not all(seen.is_finished or seen.ending == "invalid" for seen in row) for row in rows)
            timed_out = any(seen.ending == "time" for row in rows for seen in row)
            if timed_out or len(rows) < start + len(batch) or unfinished > MOST_UNFINISHED:
                return []
    return rows


def _hash_alike(first: Observation, again: Observation) -> bool:
    """Whether two runs would be hashed alike. An address needs that, which is more than behaving the same."""
    return bool(_canonical(first, ()) == _canonical(again, ()))


def _canonical(seen: Observation, names: tuple[str, ...]) -> Any:
    """What is hashed of a run. How ill-typed input fails, and the `names` of the input's variables, are left out."""
    if not seen.is_finished:
        return seen.ending
    if seen.is_type_mismatch:
        return "rejected"
    aspects = _without_private(seen.behavior.in_version_1())
    if "state" in aspects:
        changes = ([_numbered(accessor, names, ("(", "")), view] for accessor, view in aspects["state"].items())
        aspects["state"] = sorted(changes, key=repr)
    if "aliasing" in aspects:
        aspects["aliasing"] = [_numbered(text, names, (" with ",)) for text in aspects["aliasing"]]
    return aspects


def _numbered(text: str, names: tuple[str, ...], leads: tuple[str, ...]) -> str:
    """The text with the first of the names that follows a lead replaced by its position. An empty lead is the start."""
    for position, name in enumerate(names):
        for lead in leads:
            head, found, tail = text.partition(lead + name)
            if found and (lead or not head) and not (tail[:1].isalnum() or tail[:1] == "_"):
                return f"{head}{lead}#{position}{tail}"
    return text


def _without_private(view: Any) -> Any:
    if isinstance(view, dict):
        return {key: _without_private(part) for key, part in view.items() if key != PRIVATE}
    return [_without_private(part) for part in view] if isinstance(view, list) else view


def _merkle_root(leaves: list[str]) -> str:
    while len(leaves) > 1:
        leaves = [_hash(b"node", leaves[index : index + 2]) for index in range(0, len(leaves), 2)]
    return leaves[0] if leaves else ""


def _hash(domain: bytes, content: Any) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(domain + b"\0" + text.encode()).hexdigest()
