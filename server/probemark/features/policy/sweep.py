"""Runs a function on both sides of every boundary that the policy or the code has, and compares it with the rules."""

from __future__ import annotations

import ast
import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any

from probemark.analysis.graph import Symbol
from probemark.engine.bench import failure_of, open_lab
from probemark.engine.change import Change
from probemark.engine.searching.executed import Executed
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.observation import ran
from probemark.engine.witnessing.pins import equals
from probemark.errors import UserError
from probemark.features.policy.binding import Binding
from probemark.features.policy.conditions import Case, Value
from probemark.features.policy.domains import cases_of, count_of
from probemark.features.policy.policy import Policy, Rule, in_words, shown_value
from probemark.features.repair.variants import run_all
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.recipes.render import Input, render_value
from probemark.phrases import clip, line_list, plural
from probemark.runtime.process import Message

MOST_CASES = 3000  # For the policy's boundaries, and as many again for the code's.
MOST_TRACED = 60
MOST_BOUNDARIES = 40
MOST_DIVERGENCES = 10
SPREAD = tuple(map(Decimal, (1, 10, 1000, 1_000_000)))
NUMBER = re.compile(r"(?:Decimal\(')?(-?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?)(?:'\))?")
CLOSE = Decimal("1e-12")  # Floats round.


@dataclass(frozen=True, eq=False)
class Check:
    """One case, with what the policy wants of it."""

    case: Case
    input: Input
    rule: Rule
    wanted: Message | None  # What the outcome's expression gives. None for an exception.

    def is_met(self, reply: Message) -> bool:
        if self.wanted is None or reply["outcome"] != "returned":
            return self.wanted is None and reply.get("error") == self.rule.outcome.raises
        views = self.wanted["seen"]["value"], reply["seen"]["value"]
        wanted, got = map(number_in, views)
        return abs(wanted - got) <= abs(wanted) * CLOSE if wanted is not None and got is not None else equals(*views)


@dataclass(frozen=True)
class Divergence:
    """Cases that fall under one rule, take one path through the code, and get the wrong result."""

    check: Check  # The one nearest to a boundary.
    reply: Message
    meaning: str | None  # The outcome that the code's result stands for.
    extent: str

    @property
    def code(self) -> str:
        return failure_of(self.reply) or str(self.reply["shown"])

    @property
    def story(self) -> str:
        check, outcome = self.check, self.check.rule.outcome
        does = self.code if self.reply["outcome"] != "returned" else f"returns {clip(self.code)}"
        return (
            f"When {in_words(check.case)}, {check.rule.title} says {outcome.name} "
            f"({clip(check.wanted['shown']) if check.wanted else outcome.shown}), "
            f"but {check.input.call} {does}{f' ({self.meaning})' * bool(self.meaning)}.{self.extent}"
        )

    def as_json(self) -> dict[str, Any]:
        check = self.check
        return {
            "setup": check.input.setup,
            "call": check.input.call,
            "policy": check.rule.outcome.name,
            "code": self.code,
            "rule": check.rule.number,
            "when": check.rule.when,
            "expected": check.wanted["shown"] if check.wanted else check.rule.outcome.shown,
            "terms": {name: shown_value(value) for name, value in check.case.items()},
            "message": self.story,
        }


@dataclass
class Sweep:
    binding: Binding
    checks: list[Check] = field(default_factory=list)
    wrong: list[Check] = field(default_factory=list)
    divergences: list[Divergence] = field(default_factory=list)
    unreached_lines: tuple[int, ...] = ()
    doubt: str | None = None  # Why finding no divergence would say nothing.
    notes: list[str] = field(default_factory=list)

    @property
    def is_clean(self) -> bool:
        return not self.divergences and not self.doubt

    @property
    def message(self) -> str:
        found = plural(len(self.divergences), "divergence") if self.divergences else "No divergence"
        unreached = f" No case of the policy reaches {line_list(self.unreached_lines)}." * bool(self.unreached_lines)
        return " ".join(
            filter(None, [f"{found} in {plural(len(self.checks), 'case')}.{unreached}", self.doubt, *self.notes])
        )


def sweep(change: Change, symbol: Symbol, policy: Policy) -> Sweep:
    return _Sweeper(open_lab(change, symbol, deep=True), policy).run()


def number_in(view: Any) -> Decimal | None:
    """`0`, `0.0` and `Decimal('0.00')` are one amount. `False` is none."""
    with contextlib.suppress(InvalidOperation):
        return Decimal(found[1]) if isinstance(view, str) and (found := NUMBER.fullmatch(view)) else None
    return None


class _Sweeper:
    def __init__(self, lab: Lab, policy: Policy) -> None:
        self._lab, self._policy, side = lab, policy, lab.sides[0]
        nodes = (node for symbol in side.near for unit in side.graph.units(symbol) for node in _compared(unit.node))
        self._written = _values(repr(node.value) for node in nodes if isinstance(node, ast.Constant))
        has_fractions = any(isinstance(item, Decimal) and item % 1 for item in self._written)
        self._found = Sweep(Binding(policy, lab.target(), has_fractions))
        self._replies: dict[Check, Message] = {}
        self._expected: dict[Input, Message] = {}

    def run(self) -> Sweep:
        found, domains = self._found, self._found.binding.domains
        values = {name: domain.values() for name, domain in domains.items()}
        plain = {name: options[0] for name, options in values.items()}
        self._try([*({**plain, **example.case} for example in self._policy.examples), *cases_of(values, MOST_CASES)])
        if not any(map(ran, self._replies.values())):
            check, reply = next(iter(self._replies.items()), (None, {}))
            cause = f"{check.input.call} {failure_of(reply) or reply['shown']}" if check else "No rule ever applies"
            raise UserError(f"{cause}, so nothing was checked. Correct the policy's terms, or give it a `call`.")
        boundaries = list(dict.fromkeys([*self._operands(), *self._written]))[:MOST_BOUNDARIES]
        finer = {name: domain.values([*boundaries, *SPREAD]) for name, domain in domains.items()}
        self._try(cases_of(finer, MOST_CASES))
        if count_of(finer) > MOST_CASES:
            found.notes.append(f"That is a sample of {count_of(finer):,} combinations of boundaries.")
        found.checks = list(self._replies)
        self._judge()
        hits = {number for reply in self._replies.values() if ran(reply) for number in reply["hits"]}
        found.unreached_lines = Executed(self._lab, self._lab.sides[0]).coverage(hits).unreached_lines
        return found

    def _try(self, cases: Iterable[Case]) -> None:
        binding, known = self._found.binding, {check.input for check in self._replies}
        fresh = {binding.input(case): (case, rule) for case in cases if (rule := self._policy.rule_for(case))}
        checks = [(given, case, rule) for given, (case, rule) in fresh.items() if given not in known]
        wanted = [binding.expectation(rule.outcome, case) if rule.outcome.python else None for _, case, rule in checks]
        self._evaluate(filter(None, wanted))
        replies = run_all(self._lab, [given.message(show=True) for given, _, _ in checks])
        for (given, case, rule), expression, reply in zip(checks, wanted, replies, strict=True):
            if expression and self._expected[expression]["outcome"] != "returned":
                failure = self._expected[expression].get("shown", "fails")
                raise UserError(f"The outcome {rule.outcome.name}, as {expression.call}, {failure}. Correct it.")
            self._replies[Check(case, given, rule, self._expected[expression] if expression else None)] = reply

    def _evaluate(self, expressions: Iterable[Input]) -> None:
        fresh = [given for given in dict.fromkeys(expressions) if given not in self._expected]
        self._expected.update(
            zip(fresh, run_all(self._lab, [given.message(show=True) for given in fresh]), strict=True)
        )

    def _operands(self) -> list[Value]:
        """What the code compares its arguments with as it runs, such as a limit from a table."""
        binding, checks = self._found.binding, list(self._replies)
        traced = checks[:: len(checks) // MOST_TRACED + 1]
        found: list[str] = []
        unnamed: dict[str, str] = {}
        for check, reply in zip(
            traced, run_all(self._lab, [item.input.message(operands=True) for item in traced]), strict=True
        ):
            own = {binding.python(name, value): name for name, value in check.case.items()}
            for _, *exported in reply.get("operands", ()):
                sides = [render_value(node) for node in map(read_value, exported) if node]
                for ours, other in zip(sides, reversed(sides), strict=True):
                    words = binding.domains[own[ours]].term.values if ours in own else None
                    found += [other] * (ours in own and not words)
                    if words and other not in words.values() and other.startswith("'"):
                        unnamed[other] = own[ours]
        self._found.notes += [
            f"The code also tests {term} for {text}, which has no word." for text, term in unnamed.items()
        ]
        return _values(found)

    def _judge(self) -> None:
        found, domains = self._found, self._found.binding.domains
        groups: dict[Any, list[Check]] = {}
        for check, reply in self._replies.items():
            if reply.get("blocked") or reply["outcome"] in ("time", "memory", "unobservable"):
                cause = failure_of(reply) or "tries to leave the sandbox"
                found.doubt = f"{check.input.call} {cause}, so not every case was checked."
            elif not check.is_met(reply):
                found.wrong.append(check)
                groups.setdefault((check.rule, reply.get("error"), frozenset(reply.get("hits", ()))), []).append(check)
        for group in list(groups.values())[:MOST_DIVERGENCES]:
            check = min(group, key=lambda item: sum(domains[name].distance(value) for name, value in item.case.items()))
            (reply,) = run_all(self._lab, [check.input.message(show=True)])
            if check.is_met(reply):
                found.doubt = f"{check.input.call} diverged after other calls, but not alone, so the code keeps state."
            else:
                found.divergences.append(Divergence(check, reply, self._meaning(check, reply), _extent(check, group)))
        found.divergences.sort(key=lambda item: item.check.rule.number)

    def _meaning(self, check: Check, reply: Message) -> str | None:
        rules = {rule.outcome: rule for rule in self._policy.rules}
        wanted = {item: self._found.binding.expectation(item, check.case) for item in rules if item.python}
        self._evaluate(wanted.values())
        for outcome, rule in rules.items():
            result = self._expected[wanted[outcome]] if outcome in wanted else None
            if (result is None or "value" in result.get("seen", ())) and Check({}, check.input, rule, result).is_met(
                reply
            ):
                return outcome.name
        return None


def _extent(check: Check, group: list[Check]) -> str:
    """How far the numbers of the other cases go."""
    spans = []
    for name in check.case:
        numbers = [value for item in group if isinstance(value := item.case[name], Decimal)]
        if numbers and min(numbers) < max(numbers):
            spans.append(f"{name} from {shown_value(min(numbers))} to {shown_value(max(numbers))}")
    return f" The like happens with {' and '.join(spans)}." * bool(spans)


def _compared(root: ast.AST) -> Iterable[ast.AST]:
    """All of a constant's value, and of a function what stands in its comparisons, patterns and tables."""
    is_function = isinstance(root, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    kinds = ast.Compare | ast.MatchValue | ast.Dict | ast.List | ast.Tuple | ast.Call
    parts = [node for node in ast.walk(root) if isinstance(node, kinds)] if is_function else [root]
    return (node for part in parts for node in ast.walk(part))


def _values(written: Iterable[str]) -> list[Value]:
    found: list[Value] = []
    for text in dict.fromkeys(written):
        if (number := number_in(text.strip("'"))) is not None or (number := number_in(text)) is not None:
            found.append(number)
        elif text.startswith("'") and len(text) < 40:
            found.append(ast.literal_eval(text))
    return found
