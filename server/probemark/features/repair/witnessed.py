"""Looks for the small edits that make violated witnesses hold, and for the one among them that the witnesses demand."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Link
from probemark.engine.bench import run_alone
from probemark.engine.witnessing.book import Entry
from probemark.engine.witnessing.witnesses import Outcome, deciding_input, judge_reply
from probemark.engine.wording import clip, line_list
from probemark.features.repair.baseline import is_as_baseline, undoing
from probemark.features.repair.causes import Cause, followed, told
from probemark.features.repair.edits import Edit, smallest_first
from probemark.features.repair.guards import guard_edits
from probemark.features.repair.proposals import Clues, token_edits
from probemark.features.repair.record import Effect, Record, Stuck, shortest
from probemark.features.repair.variants import Variants
from probemark.runtime.process import Message
from probemark.source.outline import Unit

MOST_EDITS = 1500
MOST_IMPORTS = 90
MOST_RIVALS = 60
MOST_CHALLENGES = 3
MOST_SUSPECTS = 3
LONGEST_JOURNEY = 1000
VERBS = ("raises ", "yields ", "does not ", "fails ")


class Witnessed:
    """The witnesses of one function."""

    def __init__(self, variants: Variants) -> None:
        self._variants = variants
        self._evaluate = functools.cache(lambda given: run_alone(variants.lab, given)[0])
        entries = variants.change.book.entries(variants.symbol, "witness")
        self._outcomes = {entry: self._judge(entry, self._evaluate(deciding_input(entry))) for entry in entries}
        self.violated = [entry for entry, outcome in self._outcomes.items() if outcome.holds is False]
        self._holding = [entry for entry, outcome in self._outcomes.items() if outcome.holds]
        self._replies = {entry: followed(variants.lab, entry.input) for entry in self.violated}
        self._left: dict[Edit, list[Entry]] = {}  # The witnesses that each edit which was tried leaves violated.

    def cause(self, entry: Entry) -> Cause:
        reply = self._replies[entry]
        assert entry.record.expected is not None
        now = self._outcomes[entry].actual
        does = "gives " * (not now.startswith(VERBS)) + clip(now)
        outcome = f"{does}, but its witness says {clip(entry.record.expected.shown)}"
        return told(self._variants.lab, entry.input, reply, outcome)

    def explained(self) -> Cause:
        """The first violated witness, with the lines that decide it."""
        first: dict[int, Edit] = {}
        for edit in self.fitting:
            first.setdefault(edit.first, edit)
        lines, cause = list(first)[:MOST_SUSPECTS], self.cause(self.violated[0])
        ways = ", or ".join(f"{first[line].what} on line {line}" for line in lines)
        because = (
            f"it holds if you {ways}"
            if ways
            else "no small edit makes it hold; the trace shows where the result is from"
        )
        return dataclasses.replace(cause, because=because, suspects=tuple(lines))

    @functools.cached_property
    def fitting(self) -> list[Edit]:
        """The edits that make the most witnesses hold, the first violated one among them, and break none."""
        first, scores = self.violated[0], {}
        entries = [*self._holding, *self.violated]
        inputs = [deciding_input(entry) for entry in entries]
        for edit, reply in self._variants.sift(self._candidates(first), deciding_input(first)):
            if self._judge(first, reply).holds and (replies := self._variants.run(edit, inputs)):
                holds = [bool(self._judge(*both).holds) for both in zip(entries, replies, strict=True)]
                self._left[edit] = [entry for entry, is_held in zip(entries, holds, strict=True) if not is_held]
                scores[edit] = sum(holds) * all(holds[: len(self._holding) + 1])
        return [edit for edit, score in scores.items() if score and score == max(scores.values())]

    def demanded(self, record: Record) -> tuple[Edit, int]:
        """With the number of recorded results that it alters.

        A result may change only if every edit that fits the witnesses changes it, or if it goes back to the baseline's.
        """
        rivals, challenged, banned = self.fitting[:MOST_RIVALS], set[Edit](), set[Edit]()
        if not rivals:
            raise Stuck("no small edit makes it hold")
        while True:
            restoring = ((edit, record.effect(edit)) for edit in rivals if edit in self._undoing and edit not in banned)
            found = [(edit, effect) for edit, effect in restoring if effect and self._restores(edit, effect)]
            chosen, effect = found[0] if found else _least(record, rivals, banned)
            if not found:
                self._require_whole(chosen)
            if chosen in challenged:
                return chosen, len({given.setup * bool(given.watch) + given.call for given in effect.altered})
            if len(challenged) == MOST_CHALLENGES:
                raise Stuck(f"edits on {line_list(edit.first for edit in rivals)} make it hold, and none stands out")
            challenged.add(chosen)
            banned |= set() if record.challenge(chosen) else {chosen}

    def _require_whole(self, edit: Edit) -> None:
        """If another witness fails through the same code, the edit may fit by chance, and the next one too."""
        node = self._variants.unit.node
        is_shared = not node.body[0].lineno <= edit.first <= node.end_lineno  # A constant, or a default.
        for entry in self._left[edit]:
            lines = self._lines_run(entry)
            if is_shared or lines is None or edit.first in lines:
                cause = f"{entry.summary} may use that line too, and stays violated"
                raise Stuck(f"it holds if you {edit.what} on line {edit.first}, but {cause}")

    def _lines_run(self, entry: Entry) -> set[int] | None:
        """None if they were not all recorded."""
        unit, events = self._variants.unit, self._replies[entry].get("journey", {}).get("lines", ())
        # A line of a long statement may leave no event of its own.
        seen = {item["line"] for item in events} | {unit.node.lineno}
        headers = [site.statement for site in unit.sites if site.kind == "statement" and site.node.lineno in seen]
        lines = {line for node in headers for line in range(node.lineno, _header_end(node) + 1)} | seen
        return lines if 0 < len(events) < LONGEST_JOURNEY else None

    @functools.cached_property
    def _undoing(self) -> list[Edit]:
        return [edit for name, unit in self._places() for edit in undoing(self._variants, name, unit)]

    def _restores(self, edit: Edit, effect: Effect) -> bool:
        """Does it undo one line, and is each result that it alters then the baseline's again?"""
        return edit.first == edit.last and is_as_baseline(self._variants, effect.altered | effect.failing)

    def _candidates(self, entry: Entry) -> list[Edit]:
        unit, reply, expected = self._variants.unit, self._replies[entry], entry.record.expected
        assert expected is not None
        clues = self._clues()
        edits = token_edits(unit, clues, self._lines_run(entry))
        slow = [edit for edit in edits if edit.first < unit.node.body[0].lineno]
        slow += [edit for _, constant in list(self._places())[1:] for edit in token_edits(constant, clues)]
        edits = [edit for edit in edits if edit.first >= unit.node.body[0].lineno][:MOST_EDITS]
        if "error" in reply and not reply["deliberate"] and reply.get("journey", {}).get("lines"):
            target = self._variants.lab.target()
            answer = (
                f"raise {expected.raises}" if expected.raises else f"return {expected.expression or expected.shown}"
            )
            edits += guard_edits(unit, reply, target.returns if target else None, [answer])
        return smallest_first([*self._undoing, *edits, *smallest_first(slow)[:MOST_IMPORTS]])

    def _places(self) -> Iterator[tuple[str, Unit]]:
        """The function, and the constants of its file that nothing else reads."""
        graph, symbol = self._variants.change.edits.graphs[NEW], self._variants.symbol
        yield symbol.name, self._variants.unit
        for read in dict.fromkeys(edge.to for edge in graph.edges(symbol) if edge.link == Link.SURE):
            is_constant = read.file == symbol.file and graph.kind(read) == "variable" and len(graph.units(read)) == 1
            users = (user for user, _ in graph.users(read)) if is_constant else ()
            if is_constant and all(user == symbol or not self._variants.change.is_judged(user.file) for user in users):
                yield read.name, graph.units(read)[0]

    def _clues(self) -> Clues:
        values, misses = [], []
        for entry in self.violated[:3]:
            texts = (entry.record.setup, entry.record.call)
            values += [
                node.value for text in texts for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)
            ]
            got = _leaves(self._replies[entry].get("shown", ""))
            wanted = _leaves(entry.record.expected.shown if entry.record.expected else "")
            misses += [(ours, theirs) for ours, theirs in zip(got, wanted, strict=False) if ours != theirs][:2]
        return Clues([*(wanted for _, wanted in misses), *values], misses)

    def _judge(self, entry: Entry, reply: Message) -> Outcome:
        return judge_reply(entry, reply, self._evaluate)


def _least(record: Record, rivals: list[Edit], banned: set[Edit]) -> tuple[Edit, Effect]:
    """The edit that alters only what all the others alter too."""
    effects = {edit: effect for edit in rivals if (effect := record.effect(edit))}
    usable = [edit for edit in effects if not effects[edit].failing and edit not in banned]
    if not usable:
        edit = next(iter(effects), rivals[0])
        failing = [*effects[edit].failing] if edit in effects else []
        harm = f"{shortest(failing)} fails" if failing else "another witness is violated"
        raise Stuck(f"it holds if you {edit.what} on line {edit.first}, but then {harm}")
    chosen = min(usable, key=lambda edit: len(effects[edit].altered))
    for rival, effect in effects.items():
        if spared := [given for given in effects[chosen].altered if given not in effect.altered]:
            ways = " or ".join(f"{edit.what} on line {edit.first}" for edit in (chosen, rival))
            only = f"only the first alters {shortest(spared)}"
            raise Stuck(f"it holds if you {ways}, and {only}. A witness for that call decides")
    return chosen, effects[chosen]


def _header_end(statement: Any) -> int:
    body = getattr(statement, "body", None)
    return int(max(body[0].lineno - 1, statement.lineno) if body else statement.end_lineno)


def _leaves(shown: str) -> list[Any]:
    """The numbers and texts in a result as it is printed. A number in a text counts as one, as in `Decimal('1.5')`."""
    found = []
    with contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        tree = ast.parse(shown.removeprefix("yields "), mode="eval")
        negated = [node.operand for node in ast.walk(tree) if isinstance(node, ast.UnaryOp)]
        for node in (node for node in ast.walk(tree) if isinstance(node, ast.Constant)):
            value: Any = node.value
            found.append(-value if node in negated and isinstance(value, int | float) else value)
            if isinstance(value, str) and value.replace(".", "", 1).lstrip("-").isdecimal():
                found.append(float(value))
    return found
