"""Runs a function on both sides of every boundary that the policy or the code has, and compares it with the rules."""

import ast
import contextlib
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from probemark import api, tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.policy.binding import Binding
from probemark.features.policy.conditions import Case, Value
from probemark.features.policy.domains import cases_of, count_of
from probemark.features.policy.policy import Policy, Rule
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.recipes.render import Input, render_value
from probemark.protocol.observation import Observation

SPREAD = tuple(map(Decimal, (1, 10, 1000, 1_000_000)))
NUMBER = re.compile(r"(?:Decimal\(')?(-?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?)(?:'\))?")
CLOSE = Decimal("1e-12")  # Floats round.


@dataclass(frozen=True, eq=False)
class SweptCase:
    """One case, with what the policy wants of it."""

    case: Case
    input: Input
    rule: Rule
    wanted: Observation | None  # The run of the outcome's expression. None for an exception.

    def is_met(self, seen: Observation) -> bool:
        if self.wanted is None:
            return seen.failure is not None and seen.failure.error == self.rule.outcome.raises
        if seen.ending != "returned" or self.wanted.ending != "returned":
            return False
        views = self.wanted.behavior.value, seen.behavior.value
        wanted, got = map(number_in, views)
        if wanted is None or got is None:
            return api.pins.equals_written(*views)
        return abs(wanted - got) <= abs(wanted) * CLOSE


@dataclass(frozen=True)
class Divergence:
    """Cases that fall under one rule, take one path through the code, and get the wrong result."""

    swept: SweptCase  # The one nearest to a boundary, where the most shows.
    seen: Observation
    meaning: str | None  # The outcome that the code's result stands for.
    cases: list[Case]


@dataclass(frozen=True)
class UncheckedCase:
    """Why finding no divergence would say nothing."""

    input: Input
    seen: Observation | None  # A run that was cut short or refused. None if it diverged only after other calls.


@dataclass
class Sweep:
    binding: Binding
    runs: dict[SweptCase, Observation] = field(default_factory=dict)
    wrong: list[SweptCase] = field(default_factory=list)
    divergences: list[Divergence] = field(default_factory=list)
    unreached_lines: tuple[int, ...] = ()
    unchecked: UncheckedCase | None = None
    unnamed: dict[str, str] = field(
        default_factory=dict
    )  # Texts that the code tests for, and terms without their word.
    sampled_from: int | None = None  # The number of combinations, if there were too many.

    @property
    def is_clean(self) -> bool:
        return not self.divergences and not self.unchecked


def sweep(session: api.Session, symbol: Symbol, policy: Policy) -> Sweep:
    return _Sweeper(api.load_target(session.side(NEW), symbol, is_deep=True), policy).run()


def number_in(view: Any) -> Decimal | None:
    """The amount that a view shows, if any. `0`, `0.0` and `Decimal('0.00')` are the same, and `False` is none."""
    with contextlib.suppress(InvalidOperation):
        return Decimal(found[1]) if isinstance(view, str) and (found := NUMBER.fullmatch(view)) else None
    return None


class _Sweeper:
    def __init__(self, target: api.LoadedTarget, policy: Policy) -> None:
        self._target, self._policy, side = target, policy, target.sides[0]
        nodes = (node for symbol in side.near for unit in side.graph.units(symbol) for node in _compared(unit.node))
        self._written = _values(repr(node.value) for node in nodes if isinstance(node, ast.Constant))
        has_fractions = any(isinstance(item, Decimal) and item % 1 for item in self._written)
        self._binding = Binding(policy, target.signature, has_fractions)
        self._found = Sweep(self._binding)
        self._expected: dict[Input, Observation] = {}

    def run(self) -> Sweep:
        found, domains, most = self._found, self._binding.domains, tuning.MOST_SWEPT_CASES
        values = {name: domain.values() for name, domain in domains.items()}
        plain = {name: options[0] for name, options in values.items()}
        self._try([*({**plain, **example.case} for example in self._policy.examples), *cases_of(values, most)])
        if not any(seen.ran for seen in found.runs.values()):
            causes = (f"{swept.input.call} {api.pins.shown_result(seen)}" for swept, seen in found.runs.items())
            advice = "Correct the policy's terms, or give it a `call`."
            raise UserError(f"{next(causes, 'No rule ever applies')}, so nothing was checked. {advice}")
        boundaries = list(dict.fromkeys([*self._operands(), *self._written]))[: tuning.MOST_CODE_BOUNDARIES]
        finer = {name: domain.values([*boundaries, *SPREAD]) for name, domain in domains.items()}
        self._try(cases_of(finer, most))
        found.sampled_from = count_of(finer) if count_of(finer) > most else None
        self._find_divergences()
        hits = {number for seen in found.runs.values() if seen.ran for number in seen.hits.call}
        found.unreached_lines = api.EditCoverage(self._target.sides[0]).line_coverage(hits).unreached_lines
        return found

    def _try(self, cases: Iterable[Case]) -> None:
        """Runs the new cases that a rule applies to, and the expressions of their outcomes."""
        binding, known = self._binding, {swept.input for swept in self._found.runs}
        ruled = {binding.input(case): (case, rule) for case in cases if (rule := self._policy.rule_for(case))}
        fresh = {given: ruled[given] for given in ruled if given not in known}
        wanted = self._evaluate(list(fresh.values()))
        runs = self._target.run_all([given.as_call(show=True) for given in fresh])
        for (given, (case, rule)), result, (seen,) in zip(fresh.items(), wanted, runs, strict=True):
            if result and result.ending != "returned":
                failure, call = (
                    result.outcome.notation if result.outcome else "fails",
                    binding.expectation(rule, case).call,
                )
                raise UserError(f"The outcome {rule.outcome.name}, as {call}, {failure}. Correct it.")
            self._found.runs[SweptCase(case, given, rule, result)] = seen

    def _evaluate(self, ruled: list[tuple[Case, Rule]]) -> list[Observation | None]:
        """The run of each rule's outcome for its case, or None where the outcome is an exception."""
        inputs = [self._binding.expectation(rule, case) if rule.outcome.python else None for case, rule in ruled]
        fresh = [given for given in dict.fromkeys(inputs) if given and given not in self._expected]
        rows = self._target.run_all([given.as_call(show=True) for given in fresh])
        self._expected |= {given: seen for given, (seen,) in zip(fresh, rows, strict=True)}
        return [self._expected[given] if given else None for given in inputs]

    def _operands(self) -> list[Value]:
        """What the code compares its arguments with as it runs, such as a limit from a table."""
        binding, found = self._binding, []
        traced = evenly(list(self._found.runs), tuning.MOST_TRACED_CASES)
        rows = self._target.run_all([swept.input.as_call(operands=True) for swept in traced])
        for swept, (seen,) in zip(traced, rows, strict=True):
            terms = {binding.python(name, value): binding.domains[name].term for name, value in swept.case.items()}
            for _, *exported in seen.operands:
                sides = [render_value(node) for node in map(read_value, exported) if node]
                for term, other in zip(map(terms.get, sides), reversed(sides), strict=True):
                    if term and not term.values:
                        found.append(other)
                    elif term and other not in term.values.values() and other.startswith("'"):
                        self._found.unnamed[other] = term.name
        return _values(found)

    def _find_divergences(self) -> None:
        found, domains = self._found, self._binding.domains
        groups: dict[Hashable, list[SweptCase]] = {}
        for swept, seen in found.runs.items():
            if seen.is_blocked or seen.ending in ("time", "memory", "unobservable"):
                found.unchecked = UncheckedCase(swept.input, seen)
            elif not swept.is_met(seen):
                found.wrong.append(swept)
                path = (swept.rule, seen.failure and seen.failure.error, frozenset(seen.hits.call))
                groups.setdefault(path, []).append(swept)
        for group in list(groups.values())[: tuning.MOST_DIVERGENCES]:
            swept = min(group, key=lambda item: sum(domains[name].distance(value) for name, value in item.case.items()))
            (seen,) = api.confirm(self._target, swept.input, api.SEARCH_LIMITS).observations
            if swept.is_met(seen):
                found.unchecked = UncheckedCase(swept.input, None)
            else:
                cases = [item.case for item in group]
                found.divergences.append(Divergence(swept, seen, self._meaning(swept, seen), cases))
        found.divergences.sort(key=lambda item: item.swept.rule.number)

    def _meaning(self, swept: SweptCase, seen: Observation) -> str | None:
        """The name of the outcome that a run gave, if the policy has one."""
        results = self._evaluate([(swept.case, rule) for rule in self._policy.rules])
        others = (SweptCase({}, swept.input, *ruled) for ruled in zip(self._policy.rules, results, strict=True))
        return next((other.rule.outcome.name for other in others if other.is_met(seen)), None)


def evenly(cases: list[SweptCase], most: int) -> list[SweptCase]:
    return cases[:: len(cases) // most + 1]


def _compared(root: ast.AST) -> Iterable[ast.AST]:
    """All of a constant's value, and of a function what stands in its comparisons, patterns and tables."""
    is_function = isinstance(root, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    kinds = ast.Compare | ast.MatchValue | ast.Dict | ast.List | ast.Tuple | ast.Call
    parts = [node for node in ast.walk(root) if isinstance(node, kinds)] if is_function else [root]
    return (node for part in parts for node in ast.walk(part))


def _values(written: Iterable[str]) -> list[Value]:
    """The numbers and short texts among these Python literals."""
    found: list[Value] = []
    for text in dict.fromkeys(written):
        if (number := number_in(text.strip("'"))) is not None or (number := number_in(text)) is not None:
            found.append(number)
        elif text.startswith("'") and len(text) < 40:
            found.append(ast.literal_eval(text))
    return found
