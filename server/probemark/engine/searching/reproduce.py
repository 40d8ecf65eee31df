"""Turns a mismatch into a difference that people can trust: run alone in fresh processes, and told so that it shows."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import datetime as dt
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from probemark.engine.result import Difference
from probemark.engine.searching.lab import PATIENT_LIMITS, SEARCH_LIMITS, Lab
from probemark.engine.searching.observation import DOUBTS, Mismatch, Rules, mismatch, ran
from probemark.engine.searching.second_import import in_second_import
from probemark.engine.wording import clip, outcome_story, side_by_side, summary
from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message
from probemark.runtime.runners import Runners
from probemark.worker.world.fake_clock_and_random import clock_at

COPIES = 2
COPIES_FOR_ORDER = 6  # Two addresses fall in the same order half of the time.
MOST_FOLLOW_UPS = 3


class Flaky(Exception):
    """One version disagrees with itself."""


@dataclass(frozen=True)
class Run:
    input: Input
    old: Message
    new: Message
    found: Mismatch | None


class Reproducer:
    def __init__(self, lab: Lab, rules: Rules) -> None:
        self._lab, self._rules = lab, rules
        self._ahead: Runners | None = None

    @contextlib.contextmanager
    def forking_ahead(self) -> Iterator[None]:
        """The forks for the next run start now, while its input is still being chosen."""
        with self._lab.runners(COPIES) as ahead:
            self._ahead = ahead.start()
            try:
                yield
            finally:
                self._ahead = None

    def alone(self, given: Input, guesswork: Guesswork, copies: int = COPIES, patient: bool = False) -> Run:
        ahead, self._ahead = self._ahead if copies == COPIES else None, None
        with ahead or self._lab.runners(copies) as runners:
            replies = runners.run([given.message(show=True)], PATIENT_LIMITS if patient else SEARCH_LIMITS)[0]
        old, new = replies[:2]
        for first, again in zip(replies, replies[2:], strict=False):
            if ran(first) and ran(again) and mismatch(first, again, Guesswork.STATED, self._rules):
                raise Flaky
        found = mismatch(old, new, guesswork, self._rules)
        if (
            found
            and 1 < copies < COPIES_FOR_ORDER
            and ran(old)
            and ran(new)
            and _only_reordered(old["seen"], new["seen"])
        ):
            return self.alone(given, guesswork, COPIES_FOR_ORDER)
        return Run(given, old, new, found)

    def tell(self, run: Run, guesswork: Guesswork) -> Difference | None:
        """None when the difference does not show where a user could look."""
        assert run.found is not None
        again = in_second_import(self._lab, run.input) if ran(run.old) else None
        if again and ran(again) and mismatch(run.old, again, Guesswork.STATED, self._rules):
            raise Flaky
        aspect, given = run.found.aspect, _with_surroundings(run)
        if aspect in ("value", "exception"):
            shown = self._follow(run, guesswork)
            return _outcome_difference(shown, aspect if shown is run else None) if shown else None
        if aspect == "state":
            return self._state_difference(run, guesswork)
        if aspect == "termination":
            old, new = (reply.get("shown", "does not finish") for reply in (run.old, run.new))
            return Difference(given.setup, given.call, aspect, old, new, outcome_story(summary(given), old, new))
        old, new = (_describe(aspect, reply["seen"].get(aspect), run.found.member) for reply in (run.old, run.new))
        before, after = side_by_side(old, new)
        story = {
            "output": f"printed {before}, now prints {after}",
            "globals": f"left {run.found.member} {before}, now {after}",
            "effects": f"tried to {before}, now tries to {after}".replace("tried to nothing", "had no effects").replace(
                "tries to nothing", "has none"
            ),
            "aliasing": f"shared {before}, now {after}"
            if old == "nothing"
            else f"was such that {before}, now {'nothing is shared' if new == 'nothing' else after}",
        }[aspect]
        return Difference(given.setup, given.call, aspect, old, new, f"{summary(given)} {story}")

    def _follow(self, run: Run, guesswork: Guesswork) -> Run | None:
        """Extend the call until what differs is what is printed: `f(1)` becomes `f(1).total()`."""
        for _ in range(MOST_FOLLOW_UPS):
            if run.found is None or run.found.aspect in DOUBTS or not (ran(run.old) and ran(run.new)):
                return None
            if run.old["shown"] != run.new["shown"] and not _is_anonymous(run):
                return run
            if run.found.accessor == "{}" or run.found.aspect != "value":
                return run if run.found.aspect == "value" else None
            call = _expression(run.input.call, run)
            run = self.alone(
                dataclasses.replace(run.input, call=run.found.accessor.replace("{}", call, 1), watch=()), guesswork
            )
        return None

    def _state_difference(self, run: Run, guesswork: Guesswork) -> Difference | None:
        assert run.found is not None
        given, accessor = run.input, run.found.accessor
        setup = "\n".join(filter(None, (given.setup, _statement(run))))
        later = self._follow(self.alone(Input(setup, accessor, seed=given.seed), guesswork), guesswork)
        if later is None:
            return None
        before = self.alone(Input(given.setup, later.input.call, seed=given.seed), guesswork, copies=1)
        if before.found and before.found.aspect in ("value", "exception"):
            return None  # It was different before the call.
        aspect = "state" if given.receiver and given.receiver in accessor else "arguments"
        if "(" in later.input.call:
            return _outcome_difference(later, aspect)
        old, new = (reply["shown"] for reply in (later.old, later.new))
        was, now = (
            f"{text.removeprefix('yields ')} still to come" if text.startswith("yields ") else text
            for text in side_by_side(old, new)
        )
        given = _with_surroundings(run)
        story = (
            f"{summary(given)} left {later.input.call} {'with' if old.startswith('yields ') else 'as'} {was}, now {now}"
        )
        return Difference(given.setup, given.call, aspect, old, new, story)


def _outcome_difference(run: Run, aspect: str | None) -> Difference:
    assert run.found is not None
    given, shown = _with_surroundings(run), [reply["shown"] for reply in (run.old, run.new)]
    if shown[0] == shown[1]:  # Alike in print, but of different types or beyond what is printed.
        shown = [
            f"{text} ({clip(plain(reply['seen'].get('value')))})"
            for text, reply in zip(shown, (run.old, run.new), strict=True)
        ]
    return Difference(
        given.setup, given.call, aspect or run.found.aspect, shown[0], shown[1], outcome_story(summary(given), *shown)
    )


def _is_anonymous(run: Run) -> bool:
    """`<function f.<locals>.add>` beside `<function <lambda>>` says nothing about behavior."""
    return bool(
        run.found
        and run.found.accessor != "{}"
        and any("<" in reply["shown"] and "0x…" in reply["shown"] for reply in (run.old, run.new))
    )


def _expression(call: str, run: Run) -> str:
    if run.old.get("lazy") == "coroutine":
        return f"__import__('asyncio').run({call})"
    is_primary = isinstance(ast.parse(call, mode="eval").body, ast.Call | ast.Attribute | ast.Subscript | ast.Name)
    return call if is_primary else f"({call})"


def _statement(run: Run) -> str:
    """The call as a line of set-up: run to its end, whatever it raises."""
    lazy, call = run.old.get("lazy") or run.new.get("lazy"), run.input.call
    if lazy == "coroutine":
        call = f"import asyncio\nasyncio.run({call})"
    elif lazy == "async":
        call = f"import asyncio\nasync def drain(): return [item async for item in {call}]\nasyncio.run(drain())"
    elif lazy == "context":
        call = f"with {call}: pass"
    elif lazy:
        call = f"[*{call}]" if lazy == "finite" else f"[*zip(range(200), {call})]"
    if "error" not in run.old and "error" not in run.new:
        return call
    *before, last = call.split("\n")
    return "\n".join([*before, "import contextlib", f"with contextlib.suppress(Exception):\n    {last}"])


def _with_surroundings(run: Run) -> Input:
    return with_surroundings(run.input, run.old if "draws" in run.old else run.new)


def with_surroundings(given: Input, reply: Message) -> Input:
    """Where the code read the clock or drew random numbers, the input says what they were."""
    lines = [given.setup] * bool(given.setup)
    if reply.get("clock"):
        lines.insert(
            0, f"# The clock reads {dt.datetime.fromtimestamp(clock_at(given.seed), dt.UTC):%Y-%m-%d %H:%M:%S} UTC."
        )
    if set(reply.get("draws", ())) - {"urandom"}:
        lines[:0] = ["import random as entropy", f"entropy.seed({given.seed})"]
    return dataclasses.replace(given, setup="\n".join(lines))


def _describe(aspect: str, seen: Any, member: str) -> str:
    if aspect == "globals":
        return f"as {plain(seen[member])}" if seen and member in seen else "alone"
    if not seen:
        return "nothing"
    return repr(seen[:2000]) if aspect == "output" else " and ".join(seen[:3])


def plain(view: Any) -> str:
    if not isinstance(view, list):
        return str(view)
    form, name, content = view
    if form == "obj":
        members = (member.removeprefix("{}.") + "=" + plain(part) for member, part in content.items())
        return f"{name}({', '.join(members)})"
    items = ", ".join(": ".join(map(plain, item)) if form == "map" else plain(item) for item in content)
    return f"[{items}]" if name == "list" else f"{{{items}}}" if name in ("dict", "set") else f"{name}({items})"


def _only_reordered(old: Any, new: Any) -> bool:
    return sorted(json.dumps(old)) == sorted(json.dumps(new))
