"""Finds the smallest input that fails just as a traceback did."""

import contextlib
import functools
from collections import deque
from typing import Any

from probemark import api, tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.features.repair.causes import cause_of_fault, run_traced
from probemark.features.repair.crash_search import CrashSearch, Fault, gist_of
from probemark.features.repair.results import Cause, Reproduction
from probemark.features.repair.trace import own_nodes, statement_at
from probemark.features.repair.tracebacks import Crash
from probemark.inputs.generation.mutate import mutate
from probemark.inputs.generation.simplify import cost
from probemark.inputs.recipes.recipe import Guesswork, Node, Shape, literal, replaced

# Values that often get where they should not.
ODD_VALUES = (*map(literal, (None, 0, "", -1, "a", 1.5, b"a", " ")), Node("list"), Node("dict"), Node("tuple"))
EXACT_AND_LIKELY = (False, False)


def explain(session: api.Session, crash: Crash) -> Reproduction:
    """Searches the function that failed, and then the callers that the traceback names, for the way there."""
    (symbol, line), session = crash.places[-1], session.side(NEW)
    budget = session.budget(symbol.file)
    own = AimedSearch(session, symbol, crash, budget).run()
    found = own.causes(tuning.MOST_CAUSES)
    callers = [caller for caller, _ in crash.places[:-1] if caller != symbol and session.is_judged(caller.file)]
    for caller in list(dict.fromkeys(reversed(callers)))[: tuning.MOST_TRACEBACK_CALLERS]:
        with contextlib.suppress(api.NotRunnable):
            found += AimedSearch(session, caller, crash, budget.times(0.5)).run().causes(1)
    found.sort(key=lambda item: item[:2])
    has_other_message = all(is_other for is_other, _, _ in found)
    causes = {cause.input: cause for is_other, _, cause in found if is_other == has_other_message}
    errors = {fault.error for fault in own.faults if (fault.path, fault.line) == (own.path, line)} - {crash.error}
    is_reached = line not in own.unreached_lines()
    return Reproduction(
        symbol, list(causes.values()), own.search.tally(), crash, has_other_message, is_reached, sorted(errors)
    )


class AimedSearch(CrashSearch):
    """A search of one function for a known crash. Inputs that get to its line are varied most, also against hints."""

    def __init__(self, session: api.Session, entry: Symbol, crash: Crash, budget: api.Budget) -> None:
        super().__init__(api.load_target(session, entry, is_deep=True), budget)
        symbol, line = crash.places[-1]
        self.path, self._crash, units = session.new.path_of(symbol.file), crash, session.graph.units(symbol)
        spans = [(unit.first_line, unit.node.end_lineno) for unit in units]
        if line is not None:  # Versions of Python blame different lines of one statement.
            nodes = own_nodes(statement_at(units[0].outline.tree, line))
            spans = [(line, line), *((node.lineno, node.end_lineno) for node in nodes)]
        self._lines = {number for first, last in spans for number in range(first, last + 1)}
        self._aim = {
            self.side.number(symbol.file, unit, index)
            for unit in units
            for index, site in enumerate(unit.sites)
            if site.kind == "statement" and site.node.lineno in self._lines
        }
        self._near: list[Node] = []  # Cases that reach the aim.
        self._odd_cases: deque[Node] = deque()
        self._is_at_carets = functools.cache(self._fails_at_carets)

    def is_met(self, search: api.Search) -> bool:
        has_tried_enough = search.tried > tuning.FEWEST_CRASH_INPUTS
        return has_tried_enough and any(self._rank(fault)[:2] == EXACT_AND_LIKELY for fault in self.matches())

    def patience(self, budget: api.Budget) -> float:
        return tuning.FEWEST_CRASH_INPUTS + tuning.AIMED_PATIENCE * self.budget.size

    def next_case(self, search: api.Search) -> Node | None:
        rng = search.cases.builder.rng
        roll = rng.random()
        if self._odd_cases and roll < tuning.ODD_VALUE_CHANCE:
            return self._odd_cases.popleft()
        if self._near and roll > 1 - tuning.VARY_NEAR_CRASH_CHANCE:
            return mutate(rng.choice(self._near), search.cases, rng.choice(self._near))
        return None

    def keep(self, trial: api.Trial) -> bool:
        is_first = super().keep(trial)
        if is_first and trial.guesswork < Guesswork.STRAY:
            is_worth_varying = len(self.paths) < tuning.MOST_ODDLY_VARIED_PATHS
            if not self._aim.isdisjoint(trial.new.hits.call):
                self._near.append(trial.case)
                is_worth_varying = len(self._near) < tuning.MOST_ODDLY_VARIED_NEAR
            if is_worth_varying:
                self._odd_cases += _with_odd_values(trial.case)
        return is_first

    def matches(self) -> list[Fault]:
        """The faults most like the crash, the best first. An unlikely input counts only if there is no other."""
        found = sorted(filter(self._is_at_crash, self.faults), key=self._rank)
        if not found:
            return []
        is_other, is_unlikely = self._rank(found[0])[:2]
        return found[:1] if is_unlikely else [fault for fault in found if self._rank(fault)[:2] == (is_other, False)]

    def causes(self, most: int) -> list[tuple[bool, bool, Cause]]:
        """Each with whether its message is another, and whether its input is an unlikely one."""
        found = ((self._rank(fault), cause_of_fault(self, fault)) for fault in self.matches()[:most])
        return [(rank[0], rank[1], cause) for rank, cause in found if cause]

    def _is_at_crash(self, fault: Fault) -> bool:
        failure = self.faults[fault][0].new.failure
        if failure is None or failure.error != self._crash.error:
            return False
        is_on_line = any(path == self.path and line in self._lines for path, line in failure.frames)
        return is_on_line and (self._crash.columns is None or self._is_at_carets(fault))

    def _fails_at_carets(self, fault: Fault) -> bool:
        """Whether a fault is in the expression that the traceback marks. True if this Python cannot tell."""
        trace, line = run_traced(self.target, self.faults[fault][0].input).trace, self._crash.places[-1][1]
        if trace is None or self._crash.columns is None:
            return True
        own = {call.number for call in trace.calls if call.path == self.path}
        spans = [item.span for item in trace.failed if item.span and item.call in own and item.line in self._lines]
        first, last = self._crash.columns
        # Carets under an expression of several lines show only where it starts.
        ends = (
            (end if last_line == line else last) for at, last_line, start, end in spans if (at, start) == (line, first)
        )
        return not spans or last in ends

    def _rank(self, fault: Fault) -> tuple[Any, ...]:
        trial, crash = self.faults[fault][0], self._crash
        is_other = crash.text is not None and gist_of(crash.error, crash.text) != fault.gist
        # A None is the likeliest thing to go wrong, whatever the hints say.
        likelihood = (Guesswork.STATED, 0) if "NoneType" in fault.gist else (trial.guesswork, 1)
        return is_other, trial.guesswork > Guesswork.GUESSED, likelihood, len(trial.input.setup + trial.input.call)


def _with_odd_values(case: Node) -> list[Node]:
    """The case with each argument in turn replaced by each odd value, the plainest first."""
    call, found = case.children[-1], list[Node]()
    if call.kind != "call":
        return []
    for index, parameter in enumerate(call.value.parameters):
        if not parameter.variadic:
            shape = Shape("choice", guesswork=Guesswork.STRAY if parameter.hint else Guesswork.BLIND)
            odd = (Node(item.kind, item.value, (), shape) for item in ODD_VALUES)
            found += (replaced(case, (len(case.children) - 1, index), value) for value in odd)
    return sorted(found, key=cost)
