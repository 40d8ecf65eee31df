"""Tries inputs on every side, keeps those that reach something new, and varies them."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, deque
from dataclasses import dataclass
from random import Random
from typing import Any

from probemark.engine.executed import Executed
from probemark.engine.lab import SEARCH_LIMITS, Lab
from probemark.engine.observation import STALLED, is_accident, ran
from probemark.inputs.builder import Builder
from probemark.inputs.cases import Cases
from probemark.inputs.literals import read_value
from probemark.inputs.mutate import mutate, steer
from probemark.inputs.recipe import Node, Signature, Trust, trust_of, walk
from probemark.inputs.render import Input
from probemark.inputs.shrink import magnitude
from probemark.pool.process import Message

FIRST_BATCH = 16
LARGEST_BATCH = 128
INPUTS_PER_FORK = 1500
MOST_STEERED = 60
LARGE_NUMBER = 2000
MOST_FAVOURITES = 80
LONGEST_INPUT = 20_000


@dataclass(eq=False)
class Trial:
    case: Node
    input: Input
    replies: tuple[Message, ...]  # One for each side.

    @functools.cached_property
    def trust(self) -> Trust:
        return trust_of(self.case)

    @property
    def returned(self) -> bool:
        return bool(self.replies[0]["outcome"] == "returned")

    def hits(self, side: int) -> list[int]:
        reply = self.replies[side]
        return [*reply.get("hits", ()), *reply.get("setup_hits", ())]


class Search:
    def __init__(self, lab: Lab, target: Signature, callers: list[Signature]) -> None:
        """`callers` are another way in, used once calling the target directly stops paying."""
        self.lab = lab
        self._rng = Random(0)
        self.cases = Cases(Builder(lab.catalog, self._rng, lab.sides[0].symbol.name), target, callers)
        self.executed = [Executed(lab, side) for side in lab.sides]
        self.runners = lab.runners().start()
        self.tried = 0
        self.calls = 0  # The inputs that really got to run the target.
        self.idle = 0  # Inputs made since the last one that reached something new.
        self.outcomes: Counter[str] = Counter()
        self.failures: Counter[tuple[str, str, int]] = Counter()  # The error, and where it was raised.
        self.best: dict[Any, Trial] = {}  # The plainest trial for each place of the target, and for each outcome.
        self.best_trust = Trust.STRAY
        self.banned: set[str] = set()  # Methods that are left out of histories.
        self.use_callers = False
        self._aims = [executed.aims() for executed in self.executed]
        self._features: set[Any] = set()
        self._corpus: list[Node] = []
        self._weights: list[float] = []
        self._favourites: list[Node] = []  # Plausible inputs that run the edit: the difference is likely near them.
        self._queue: deque[Node] = deque(self.cases.examples())
        self._to_trace: list[Trial] = []
        self._seen: set[tuple[str, str, int]] = set()
        self._too_large: dict[Any, float] = {}
        self._batch = FIRST_BATCH

    def close(self) -> None:
        self.runners.close()

    def step(self) -> list[Trial]:
        """Run one batch."""
        if len(self.runners.history) > INPUTS_PER_FORK:
            self.runners.close()
        traced, self._to_trace = self._to_trace[:24], self._to_trace[24:]
        fresh = self._next_inputs(self._batch)
        self._batch = min(self._batch * 2, LARGEST_BATCH)
        messages = [trial.input.message(operands=True) for trial in traced] + [given.message() for _, given in fresh]
        rows = self.runners.run(messages, SEARCH_LIMITS) if messages else []
        for trial, replies in zip(traced, rows, strict=False):
            self._steer(trial.case, replies)
        trials = [
            Trial(case, given, replies) for (case, given), replies in zip(fresh, rows[len(traced) :], strict=False)
        ]
        for trial in trials:
            self._learn(trial)
        return trials

    def _next_inputs(self, count: int) -> list[tuple[Node, Input]]:
        found: list[tuple[Node, Input]] = []
        for _ in range(count * 2):
            case = self._next_case()
            self.idle += 1
            if self._is_allowed(case):
                given = self.lab.render(case)
                key = (given.setup, given.call, given.seed)
                if key not in self._seen and len(given.setup) + len(given.call) < LONGEST_INPUT:
                    self._seen.add(key)
                    found.append((case, given))
                    if len(found) == count:
                        break
        return found

    def _next_case(self) -> Node:
        rng, roll = self._rng, self._rng.random()
        if self._queue and roll < 0.6:
            return self._queue.popleft()
        roll = rng.random()
        if not self._corpus or roll < (0.55 if self.tried < 150 else 0.3):
            through = (
                rng.choice(self.cases.callers)
                if self.cases.callers and self.use_callers and rng.random() < 0.6
                else None
            )
            return self.cases.make(through)
        parent, other = rng.choices(self._corpus, cum_weights=self._weights, k=2)
        return mutate(rng.choice(self._favourites) if self._favourites and roll > 0.7 else parent, self.cases, other)

    def _is_allowed(self, case: Node) -> bool:
        if len(case.children) == 1 and case.children[0].kind == "omit":
            return False
        if self.banned and any(step.value.member in self.banned for step in case.children[1:]):
            return False
        limits = self._too_large
        return not limits or all(
            magnitude(node) < limits[node.slot] for _, node in walk(case) if node.slot in limits and not node.children
        )

    def _learn(self, trial: Trial) -> None:
        first = trial.replies[0]
        self.tried += 1
        self.outcomes["blocked" if first.get("blocked") else first["outcome"]] += 1
        if "error" in first:
            self.failures[first["error"], *(first.get("at") or [("", 0)])[-1]] += 1
        outcomes = {reply["outcome"] for reply in trial.replies}
        if not outcomes.isdisjoint((*STALLED, "steps")):
            self._shun_large_numbers(trial.case, slow=outcomes != {"steps"})
            return
        features: set[Any] = set()
        for side, reply in enumerate(trial.replies):
            features.update(_features(reply, side))
            self.executed[side].started.update(trial.hits(side) if reply["outcome"] != "invalid" else ())
            self.cases.varies_seed |= "draws" in reply
        usable = all(map(ran, trial.replies))
        on_target = usable and self._is_on_target(trial)
        self.calls += on_target
        if on_target:
            self._keep_if_plainest(trial)
        # A plausible input that gets somewhere is worth having even if an implausible one got there first.
        quality = (trial.trust > Trust.GUESSED) + 2 * (not trial.returned)
        is_new = any(
            all((feature, better) not in self._features for better in range(quality + 1)) for feature in features
        )
        aimed = on_target and any(
            not aims.isdisjoint(reply["hits"]) for aims, reply in zip(self._aims, trial.replies, strict=True)
        )
        if is_new:
            self._features.update((feature, quality) for feature in features)
            self._keep(trial, usable, aimed)
        elif aimed and quality == 0 and self._rng.random() < 0.2:
            self._favour(trial.case)

    def _is_on_target(self, trial: Trial) -> bool:
        entries = self.executed[0].entries
        return not entries or not entries.isdisjoint(trial.hits(0))

    def _keep(self, trial: Trial, usable: bool, aimed: bool) -> None:
        self.idle = 0
        weight = (3 if aimed else 1) * (1 if trial.returned else 0.1 if is_accident(trial.replies[0]) else 0.4)
        weight *= (1, 1, 0.5, 0.15)[trial.trust] * (1 if usable else 0.3) / (1 + len(trial.input.setup) / 300)
        self._corpus.append(trial.case)
        self._weights.append(weight + (self._weights[-1] if self._weights else 0))
        self._to_trace.append(trial)
        if aimed and trial.returned:
            self._favour(trial.case)
        if usable:
            for _, node in walk(trial.case):
                if node.kind in ("call", "object", "subclass") and (trial.returned or node is trial.case.children[0]):
                    self.cases.builder.learn(node)
        elif trial.replies[0]["outcome"] == "invalid":
            self._retry_without_failing_step(trial)

    def _favour(self, case: Node) -> None:
        self._favourites.append(case)
        if len(self._favourites) > MOST_FAVOURITES:
            del self._favourites[self._rng.randrange(MOST_FAVOURITES)]

    def _retry_without_failing_step(self, trial: Trial) -> None:
        made, *steps = trial.case.children
        line = trial.replies[0].get("line", 0)
        failed = sum(end < line for end in trial.input.step_lines) - 1
        if 0 <= failed < len(steps) - 1:
            shorter = trial.case.having([made, *steps[:failed], *steps[failed + 1 :]])
            self._queue += [shorter] * self.cases.is_about_target(shorter)

    def _keep_if_plainest(self, trial: Trial) -> None:
        if trial.returned:
            self.best_trust = min(self.best_trust, trial.trust)
        last = trial.replies[-1]
        if not last.get("blocked"):
            own, rank = self.executed[-1].own, _rank(trial)
            for key in (*(hit for hit in trial.hits(-1) if hit in own), last["outcome"]):
                if key not in self.best or rank < _rank(self.best[key]):
                    self.best[key] = trial

    def _shun_large_numbers(self, case: Node, slow: bool) -> None:
        """A huge count costs the whole limit each time, and teaches nothing after the first."""
        for _, node in walk(case):
            if (
                node.slot
                and not node.children
                and (size := magnitude(node)) > LARGE_NUMBER
                and (slow or self._rng.random() < 0.3)
            ):
                self._too_large[node.slot] = min(self._too_large.get(node.slot, size), max(LARGE_NUMBER, size**0.7))

    def _steer(self, case: Node, replies: tuple[Message, ...]) -> None:
        compared: list[tuple[Node, Node]] = []
        known = set()
        for reply in replies:
            for _, *exported in reply.get("operands", ()):
                left, right = map(read_value, exported)
                if left and right and (key := repr(exported)) not in known:
                    known.add(key)
                    compared.append((left, right))
        self._rng.shuffle(compared)
        steered = list(itertools.islice(steer(case, compared), MOST_STEERED * 4))
        self._queue += self._rng.sample(steered, min(len(steered), MOST_STEERED if len(self._queue) < 600 else 8))


def _features(reply: Message, side: int) -> set[Any]:
    found: set[Any] = set()
    for family, name in enumerate(("hits", "repeats", "orderings", "setup_hits")):
        offset = family * 2 + side
        found.update(number * 8 + offset for number in reply.get(name, ()))
    value = reply.get("seen", {}).get("value")
    size = (
        min(len(value[2]), 3)
        if isinstance(value, list) and value[0] != "obj"
        else value
        if value in ("True", "False", "None", "''")
        else 0
    )
    found.add(
        (
            side,
            reply.get("error"),
            *(reply.get("at") or [("", 0)])[-1][1:],
            value[1] if isinstance(value, list) else "",
            size,
        )
    )
    return found


def _rank(trial: Trial) -> tuple[Any, ...]:
    accident = is_accident(trial.replies[0])
    return (
        accident,
        trial.trust > Trust.GUESSED,
        not trial.returned,
        trial.case.value != 0,
        len(trial.input.setup) + len(trial.input.call),
    )
