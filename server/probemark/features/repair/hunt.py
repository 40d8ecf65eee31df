"""A search of one function that sorts its inputs by how they ended, and can be aimed at a line."""

from __future__ import annotations

import ast
import contextlib
import itertools
import re
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from probemark.engine.searching.deadline import Deadline
from probemark.engine.searching.lab import SEARCH_LIMITS, Lab
from probemark.engine.searching.observation import ran
from probemark.engine.searching.search import Search
from probemark.engine.searching.trial import Trial
from probemark.features.repair.hints import forbids_none
from probemark.inputs.generation.mutate import mutate
from probemark.inputs.generation.simplify import cost, shrunk
from probemark.inputs.recipes.recipe import Guesswork, Node, Shape, guesswork_of, literal, replaced
from probemark.runtime.process import Message

RETURNS_NONE = "returns None"
KEPT_PER_FAULT = 24
KEPT_PER_PATH = 40
MOST_PROVOKED = 16
FEWEST_INPUTS = 300
SHORTEST_SEARCH = 1.0  # Seconds. A smaller budget ends a search sooner only by calm, which is counted in inputs.
CALM_PER_SECOND = 500
SHRINK_ROUNDS = 64
ODD_VALUES = (*map(literal, (None, 0, "", -1, "a", 1.5, b"a", " ")), Node("list"), Node("dict"), Node("tuple"))
TYPE_ERRORS = ("TypeError", "AttributeError", "NameError", "UnboundLocalError")


class Fault(NamedTuple):
    """One way of failing. `error` is an exception's name, or `RETURNS_NONE`."""

    error: str
    gist: str
    path: str
    line: int
    offset: int | None  # None for a `raise`.


class Hunt(Search):
    def __init__(self, lab: Lab, pinned: Mapping[str, Node] | None = None) -> None:
        """`pinned` fixes the values of some of the target's parameters."""
        target = lab.target()
        assert target is not None
        super().__init__(lab, target)
        self.faults: dict[Fault, list[Trial]] = {}  # The plainest first.
        self.paths: dict[Any, list[Trial]] = {}  # Of the inputs without a fault, by the code that they ran.
        self._pinned = pinned or {}
        self._suggested: deque[Node] = deque()
        self._near: list[Node] = []
        self._forbids_none = forbids_none(lab, target)

    def run(self, budget: float, aim: set[int] | None = None, enough: Callable[[], object] = bool) -> None:
        """With `aim`, inputs that reach those places are varied most, also against the hints, for the whole budget."""
        calm = FEWEST_INPUTS + CALM_PER_SECOND * budget * (1 if aim is None else 6)
        with contextlib.closing(self):
            self._file(self.step(), aim)  # The first inputs wait for the project to be read, which is not search time.
            deadline = Deadline(max(budget, SHORTEST_SEARCH))
            while True:
                self._file(self.step(), aim)
                if not self._pinned and self.unreached_lines():
                    self.note_stall()
                if self.idle > calm or deadline.has_passed or (self.tried > FEWEST_INPUTS and enough()):
                    break

    def unreached_lines(self) -> tuple[int, ...]:
        return self.executed[0].coverage().unreached_lines

    def fault_of(self, case: Node, reply: Message) -> Fault | None:
        if not ran(reply) or reply.get("blocked"):
            return None
        if "error" in reply:
            path, line = (reply["at"] or [("", 0)])[-1]
            return Fault(reply["error"], gist_of(reply["error"], reply["text"]), path, line, reply["offset"])
        if not self.is_forbidden_none(case, reply):
            return None
        side, own = self.lab.sides[0], self.executed[0].own
        lines = [own[hit].node.lineno for hit in reply["hits"] if hit in own and isinstance(own[hit].node, ast.Return)]
        return Fault(RETURNS_NONE, "", side.graph.version.path_of(side.symbol.file), max(lines, default=0), 0)

    def is_forbidden_none(self, case: Node, reply: Message) -> bool:
        is_none = self._forbids_none and reply.get("seen", {}).get("value") == "None" and self.is_direct(case)
        return is_none and case.children[-1].value.role not in ("setter", "deleter")

    def is_direct(self, case: Node) -> bool:
        """Is its last step a call of the target itself?"""
        last = case.children[-1]
        is_made = len(case.children) == 1 and self.cases.target.role == "constructor"
        return last.kind == "call" and (self.cases.is_target(last) or (is_made and last.value.role == "constructor"))

    def shrunk(self, fault: Fault, case: Node, is_allowed: Callable[[Node], bool] = bool) -> Node:
        seen, rounds = {self.lab.render(case)}, itertools.count()

        def admit(other: Node) -> Node | None:
            given = self.lab.render(other := self._pin(other))
            if given in seen or not is_allowed(other) or guesswork_of(other) > guesswork_of(case):
                return None
            seen.add(given)
            return other

        def first_to_fail(batch: list[Node]) -> Node | None:
            rows = runners.run([self.lab.render(item).message() for item in batch], SEARCH_LIMITS)
            tried = zip(batch, rows, strict=False)
            return next((item for item, row in tried if self.fault_of(item, row[0]) == fault), None)

        with self.lab.runners(thorough=False) as runners:
            return shrunk(case, admit, first_to_fail, lambda: next(rounds) < SHRINK_ROUNDS)

    def _file(self, trials: list[Trial], aim: set[int] | None) -> None:
        for trial in trials:
            reply = trial.replies[0]
            if not ran(reply) or (self._pinned and not self._is_pinned(trial)):
                continue
            if fault := self.fault_of(trial.case, reply):
                is_new, kept = fault not in self.faults, self.faults.setdefault(fault, [])
                kept[:] = sorted(
                    [*kept, trial], key=lambda item: (item.guesswork, len(item.input.setup + item.input.call))
                )
                del kept[KEPT_PER_FAULT // 2 : len(kept) - KEPT_PER_FAULT // 2]
            else:
                path = (frozenset(reply["hits"]), frozenset(reply.get("orderings", ())))
                is_new, kept = path not in self.paths, self.paths.setdefault(path, [])
                kept += [trial] * (len(kept) < KEPT_PER_PATH)
            if aim is not None and is_new and trial.guesswork < Guesswork.STRAY:
                is_near = not aim.isdisjoint(reply["hits"])
                self._near += [trial.case] * is_near
                if len(self._near if is_near else self.paths) < (MOST_PROVOKED if is_near else 3):
                    self._suggested += _provoked(trial.case)

    def _next_case(self) -> Node:
        roll = self.cases.builder.rng.random()
        if self._suggested and roll < 0.35:
            return self._pin(self._suggested.popleft())
        if self._near and roll > 0.65:
            case, other = self.cases.builder.rng.choices(self._near, k=2)
            return self._pin(mutate(case, self.cases, other))
        return self._pin(super()._next_case())

    def _pin(self, case: Node) -> Node:
        if self._pinned and self.cases.target.role == "constructor":
            case = case.having(case.children[:1])
        if not self._pinned or not self.is_direct(case):
            return case
        call = case.children[-1]
        given = zip(call.value.parameters, call.children, strict=True)
        values = [self._pinned.get(parameter.name, child) for parameter, child in given]
        return case.having([*case.children[:-1], call.having(values)])

    def _is_pinned(self, trial: Trial) -> bool:
        """Not so when a positional-only parameter is left out, and with it all that follow."""
        texts = (node.value.expression.replace("$$", "$") for node in self._pinned.values())
        return self.is_direct(trial.case) and all(text in trial.input.call for text in texts)


def gist_of(error: str, text: str) -> str:
    """An error's message without what depends on the values. The names of types and variables stay."""
    if error in TYPE_ERRORS:
        return re.sub(r"\d+", "", re.split(r"\.? Did you", text)[0])
    return "" if error == "KeyError" else re.split(r"['\"\d:(\[]", text)[0].rstrip("- ")


def _provoked(case: Node) -> list[Node]:
    """With each argument in turn replaced by values that often get where they should not."""
    call, found = case.children[-1], list[Node]()
    for index, parameter in enumerate(call.value.parameters if call.kind == "call" else ()):
        shape = Shape("choice", guesswork=Guesswork.STRAY if parameter.hint else Guesswork.BLIND)
        odd = [] if parameter.variadic else [Node(item.kind, item.value, (), shape) for item in ODD_VALUES]
        found += (replaced(case, (len(case.children) - 1, index), value) for value in odd)
    return sorted(found, key=cost)
