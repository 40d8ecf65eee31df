"""The behavioral address: a hash of what a target does on the fixed probes of its interface."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import time
from typing import Any

from probemark.engine.searching.lab import Lab
from probemark.engine.searching.observation import FINISHED, is_accident, is_sound
from probemark.inputs.generation.probes import interface_of, probes_for
from probemark.inputs.recipes.recipe import Signature
from probemark.inputs.recipes.render import Input, render
from probemark.runtime.process import Message
from probemark.runtime.runners import Limits
from probemark.worker.observing.view import PRIVATE

SCHEME = "pm1"
LIMITS = Limits(steps=100_000, seconds=0.5)
BATCH = 20
MOST_UNFINISHED = 12
MOST_SECONDS = 8.0


def addresses(lab: Lab, target: Signature) -> list[str | None]:
    """One for each side, all from the baseline's probes. None if no probe runs, or they are slow or do not repeat."""
    scope = dataclasses.replace(lab.scope, assumptions=())
    inputs = {
        render(case, scope): index
        for index, case in reversed(list(enumerate(probes_for(target, lab.catalog.code.class_info))))
    }
    probes = sorted((index, given) for given, index in inputs.items())
    rows: list[tuple[Message, ...]] = []
    sides, deadline = len(lab.sides), time.monotonic() + MOST_SECONDS
    with lab.runners(copies=2) as runners:
        for start in range(0, len(probes), BATCH):
            batch = [given.message() for _, given in probes[start : start + BATCH]]
            rows += runners.run(batch, dataclasses.replace(LIMITS, total=deadline - time.monotonic()))
            outcomes = [{reply["outcome"] for reply in row} for row in rows]
            unfinished = sum(not seen <= {*FINISHED, "invalid"} for seen in outcomes)
            if (
                len(rows) < start + len(batch)
                or unfinished > MOST_UNFINISHED
                or any("time" in seen for seen in outcomes)
            ):
                return [None] * sides
    interface = interface_of(target, lab.catalog.code.class_info)
    found: list[str | None] = []
    for side in range(sides):
        first, again = (
            [_canonical(row[lane], given.watch) for row, (_, given) in zip(rows, probes, strict=False)]
            for lane in (side, side + sides)
        )
        leaves = [_hash(b"probe", [index, seen]) for (index, _), seen in zip(probes, first, strict=False)]
        usable = first == again and any(is_sound(row[side]) for row in rows)
        found.append(f"{SCHEME}:{_hash(b'address', [SCHEME, interface, merkle_root(leaves)])}" if usable else None)
    return found


def digest_of(runs: list[tuple[Input, Message]]) -> str:
    """The same kind of hash over inputs that are written out."""
    leaves = [_hash(b"input", [given.setup, given.call, _canonical(reply, given.watch)]) for given, reply in runs]
    return f"{SCHEME}:{_hash(b'evidence', [SCHEME, merkle_root(leaves)])}"


def merkle_root(leaves: list[str]) -> str:
    while len(leaves) > 1:
        leaves = [_hash(b"node", leaves[index : index + 2]) for index in range(0, len(leaves), 2)]
    return leaves[0] if leaves else ""


def _canonical(reply: Message, names: tuple[str, ...]) -> Any:
    """How ill-typed input fails, and what the input's variables are called, is no part of behavior."""
    if reply["outcome"] not in FINISHED:
        return reply["outcome"]
    if is_accident(reply):
        return "rejected"
    seen = _without_private(reply["seen"])
    if "state" in seen:
        seen["state"] = sorted(
            ([_anonymous(accessor, names), view] for accessor, view in seen["state"].items()), key=repr
        )
    if "aliasing" in seen:
        seen["aliasing"] = [_anonymous(text, names, last=True) for text in seen["aliasing"]]
    return seen


def _anonymous(text: str, names: tuple[str, ...], last: bool = False) -> str:
    for position, name in enumerate(names):
        for before in (" with ",) if last else ("(", ""):
            head, found, tail = text.partition(before + name)
            if found and (before or not head) and not (tail[:1].isalnum() or tail[:1] == "_"):
                return f"{head}{before}#{position}{tail}"
    return text


def _without_private(view: Any) -> Any:
    if isinstance(view, dict):
        return {key: _without_private(part) for key, part in view.items() if key != PRIVATE}
    return [_without_private(part) for part in view] if isinstance(view, list) else view


def _hash(domain: bytes, content: Any) -> str:
    return hashlib.sha256(
        domain + b"\0" + json.dumps(content, sort_keys=True, separators=(",", ":")).encode()
    ).hexdigest()
