"""Tries inputs on every side, keeps those that reach something new, and varies them."""

from __future__ import annotations

import itertools
from collections import Counter, deque
from random import Random
from typing import Any

from probemark.engine.searching.corpus import Corpus
from probemark.engine.searching.executed import Executed, Gap
from probemark.engine.searching.lab import SEARCH_LIMITS, Lab
from probemark.engine.searching.lean import Lean
from probemark.engine.searching.observation import STALLED, is_accident, ran
from probemark.engine.searching.trial import Trial
from probemark.inputs.generation.builder import Builder
from probemark.inputs.generation.cases import Cases
from probemark.inputs.generation.mutate import mutate
from probemark.inputs.generation.simplify import magnitude
from probemark.inputs.generation.steer import match_patterns, steer
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.recipes.recipe import Guesswork, Node, Signature, walk
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

FIRST_BATCH = 16
LARGEST_BATCH = 96
INPUTS_PER_FORK = 1500
MOST_STEERED = 40
STALLED_AFTER = 150
IDLE_PER_SECOND = 2500  # For each second of budget, so many inputs may go by with nothing new.
LARGE_NUMBER = 2000
LONGEST_INPUT = 20_000


class Search:
    def __init__(self, lab: Lab, target: Signature) -> None:
        self.lab = lab
        self._rng = Random(0)
        self.cases = Cases(Builder(lab.catalog, self._rng, lab.sides[0].symbol.name), target)
        self._experience = self.cases.builder.experience
        self.executed = [Executed(lab, side) for side in lab.sides]
        self.runners = lab.runners(thorough=len(lab.sides) > 1).start()
        self.tried = 0
        self.calls = 0  # The inputs that really got to run the target.
        self.idle = 0  # Inputs made since the last one that reached something new.
        self.outcomes: Counter[str] = Counter()
        self.failures: Counter[tuple[str, str, int]] = Counter()  # The error, and where it was raised.
        self.best: dict[Any, Trial] = {}  # The plainest trial for each place of the target, and for each outcome.
        self.least_guesswork = Guesswork.STRAY
        self._corpus = Corpus(self.executed, lab.shared_places(), self._rng)
        self._queue: deque[Node] = deque(self.cases.examples())
        self.recorded: deque[Node] = deque()  # Real calls, which go before all else.
        self._to_trace: list[Trial] = []
        self._novel: set[Trial] = set()  # Those of them that reached something new.
        self._seen: set[tuple[str, str, int]] = set()
        self._too_large: dict[Any, float] = {}
        self._has_patterns = False  # Then a rejected input can often be mended to fit one.
        self._lean = Lean(self.cases)
        self._batch = FIRST_BATCH
        self._ahead: list[tuple[Node, Input]] = []

    def close(self) -> None:
        self.runners.close()

    def step(self) -> list[Trial]:
        """Run one batch."""
        if len(self.runners.history) > INPUTS_PER_FORK:
            self.runners.close()
        share = max(self._batch // 4, 2)
        traced, self._to_trace = self._to_trace[:share], self._to_trace[share:]
        fresh, self._ahead = self._ahead or self._next_inputs(self._batch), []
        self._batch = min(self._batch * 2, LARGEST_BATCH)
        messages = [trial.input.message(operands=True, lean=True) for trial in traced]
        messages += [given.message(lean=self._lean.suits(case)) for case, given in fresh]
        meanwhile = self._work_ahead if self.tried > 100 else None
        rows = self.runners.run(messages, SEARCH_LIMITS, meanwhile) if messages else []
        if len(rows) < len(messages):  # Slow code: smaller batches keep the search within its budget.
            self._batch = max(len(rows) // 2, FIRST_BATCH // 2)
        for trial, replies in zip(traced, rows, strict=False):
            self._steer(trial, replies)
        ran_fresh = zip(fresh, rows[len(traced) :], strict=False)
        trials = self._lean.completed(
            self.runners, [Trial(case, given, replies) for (case, given), replies in ran_fresh]
        )
        for trial in trials:
            self._learn(trial)
        return trials

    def note_stall(self) -> None:
        """Call while code is still unreached. If the search has stopped paying, it turns to less likely inputs."""
        patience = 1200 if self.outcomes["returned"] else 60
        if self._experience.stuck or (self.idle <= STALLED_AFTER and self.tried <= patience):
            return
        self._experience.stuck = True
        if callers := self.lab.callers():
            self.lab.prepare(self.cases.target, callers)
            self.cases.callers += callers.values()
            self._follow_target()  # New forks have the callers' counters too.

    def enter_through(self, entries: set[Signature], is_shared: bool) -> None:
        """Recorded callers of the target become ways in. Call before the first step."""
        self.cases.entries, self.cases.shares_entries = entries, is_shared
        self._follow_target()

    def _follow_target(self) -> None:
        for side, executed in zip(self.lab.sides, self.executed, strict=True):
            if not executed.can_pause:
                # A lambda or a generator expression starts at an arm, and may run after the target has returned.
                self.lab.follow(
                    side, {number for number, site in executed.own.items() if site.kind in ("entry", "arm")}
                )
        self.runners.close()
        self.runners = self.lab.runners()

    def count_agreement(self, replies: tuple[Message, ...], is_shared: bool) -> None:
        """For an input that was run outside the search, and on which the versions did the same."""
        self.calls += 1
        self.outcomes[replies[0]["outcome"]] += 1
        for executed, reply in zip(self.executed, replies, strict=True):
            executed.started.update(reply["hits"])
            if self.cases.entries:
                executed.note_outer_call(reply)
            else:
                executed.called.update(reply["hits"])
            executed.verify(reply, is_shared)

    def has_run_edit(self, replies: tuple[Message, ...]) -> bool:
        """Did the target's call get as far as edited code, in either version?"""
        return any(
            executed.has_entered(reply.get("hits", ())) and not executed.aims.isdisjoint(reply.get("hits", ()))
            for executed, reply in zip(self.executed, replies, strict=True)
        )

    def gaps(self) -> list[Gap]:
        return [gap for executed in self.executed for gap in executed.gaps()]

    def _work_ahead(self) -> None:
        self._ahead = self._next_inputs(self._batch)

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
        if self.recorded:
            return self.recorded.popleft()
        rng, roll = self._rng, self._rng.random()
        if self._queue and roll < (0.7 if self.tried < 100 else 0.4):
            return self._queue.popleft()
        roll = rng.random()
        if self._corpus.is_empty or roll < (0.55 if self.tried < 150 else 0.2 if self._corpus.has_run_edit else 0.3):
            through = rng.choice(self.cases.callers) if self.cases.callers and rng.random() < 0.6 else None
            return self.cases.make(through)
        return mutate(self._corpus.pick(), self.cases, self._corpus.pick())

    def _is_allowed(self, case: Node) -> bool:
        if len(case.children) == 1 and case.children[0].kind == "omit":
            return False
        limits = self._too_large
        return not limits or all(
            magnitude(node) < limits[node.slot] for _, node in walk(case) if node.slot in limits and not node.children
        )

    def _learn(self, trial: Trial) -> None:
        first = trial.replies[0]
        self.tried += 1
        self.outcomes["blocked" if first.get("blocked") else "cut" if first.get("cut") else first["outcome"]] += 1
        self._experience.note_outcome(trial.case, trial.returned, is_accident(first))
        self._rate_steps(trial)
        if "error" in first:
            self.failures[first["error"], *(first.get("at") or [("", 0)])[-1]] += 1
        outcomes = {reply["outcome"] for reply in trial.replies}
        if not outcomes.isdisjoint((*STALLED, "steps")):
            self._shun_large_numbers(trial.case, slow=outcomes != {"steps"})
            return
        is_direct, last = self.cases.ends_in_target(trial.case), trial.case.children[-1]
        outer = last.value if last.kind == "call" else None
        for side, (executed, reply) in enumerate(zip(self.executed, trial.replies, strict=True)):
            if reply["outcome"] != "invalid":
                executed.started.update(trial.hits(side))
            if outer in self.cases.entries or (outer in self.cases.callers and "within" in reply):
                executed.note_outer_call(reply)
            elif is_direct:
                executed.called.update(reply.get("hits", ()))
            self.cases.varies_seed |= "draws" in reply
        usable = all(map(ran, trial.replies))
        if usable and self._is_on_target(trial):
            self.calls += 1
            self._keep_if_plainest(trial)
        if self._corpus.offer(trial, is_direct and usable):
            self.idle = 0
            if is_direct or not usable:
                self._to_trace.append(trial)
                self._novel.add(trial)
            self._follow_up(trial)
        elif (
            is_direct
            and len(self._to_trace) < 8
            and len(self._queue) < 60
            and self._rng.random() < (0.3 if self._has_patterns and not trial.returned else 0.08)
        ):
            self._to_trace.append(trial)  # Other values on a known path may be nearer to a boundary.
        elif self._rng.random() > 0.2:
            return
        if usable and trial.guesswork < Guesswork.STRAY:
            self._experience.keep(trial.case if trial.returned else trial.case.children[0])

    def _is_on_target(self, trial: Trial) -> bool:
        return self.executed[0].has_entered(trial.hits(0))

    def _follow_up(self, trial: Trial) -> None:
        """Try it without the step that failed, or without a history that it may not need."""
        made, *steps = trial.case.children
        failed = trial.failed_step
        broke = 0 <= failed < len(steps) - 1
        for rest in (steps[:failed] + steps[failed + 1 :], steps[: failed + 1]) if broke else (steps[-1:],):
            shorter = trial.case.having([made, *rest])
            self._queue += [shorter] * (len(rest) < len(steps) and self.cases.is_about_target(shorter))

    def _rate_steps(self, trial: Trial) -> None:
        """A method that keeps failing in a history wastes the whole input."""
        failed = trial.failed_step
        for index, step in enumerate(trial.case.children[1:-1][: max(failed + 1, 0)]):
            self._experience.note_step(step.value, worked=index < failed)

    def _keep_if_plainest(self, trial: Trial) -> None:
        if trial.returned:
            self.least_guesswork = min(self.least_guesswork, trial.guesswork)
        last = trial.replies[-1]
        if not last.get("blocked"):
            called = [last["outcome"]] * self.executed[-1].has_entered(last["hits"])
            for key in (*self.executed[-1].own.keys() & trial.hits(-1), *called):
                if key not in self.best or trial.rank < self.best[key].rank:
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

    def _steer(self, trial: Trial, replies: tuple[Message, ...]) -> None:
        compared: list[tuple[Node, Node]] = []
        known = set()
        for reply in replies:
            for _, *exported in reply.get("operands", ()):
                left, right = map(read_value, exported)
                if left and right and (key := repr(exported)) not in known:
                    known.add(key)
                    compared.append((left, right))
        self._rng.shuffle(compared)
        promising = (
            trial in self._novel
            and len(self._queue) < 300
            and self._is_on_target(trial)
            and trial.guesswork < Guesswork.STRAY
        )
        self._novel.discard(trial)
        for way, most in ((match_patterns, MOST_STEERED // 2), (steer, MOST_STEERED)):
            found = list(itertools.islice(way(trial.case, compared, self._rng), most * 4))
            self._has_patterns |= bool(found) and way is match_patterns
            self._queue += self._rng.sample(found, min(len(found), most if promising else 3))
