"""Runs witnesses, and lets them have their say in a target's result."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.bench import FAILURES, NotRunnable, failure_of, open_lab, run_alone
from probemark.engine.caching.cache import Cache
from probemark.engine.change import Change
from probemark.engine.result import Difference, Place, Reason, Result
from probemark.engine.searching.lab import Lab
from probemark.engine.witnessing import bisim
from probemark.engine.witnessing.book import Entry
from probemark.engine.witnessing.pins import departure, describe, equals, present
from probemark.engine.wording import side_by_side
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import expectation_input
from probemark.ledger.bisim import is_bisim
from probemark.ledger.record import Damaged, Expected
from probemark.runtime.process import Message
from probemark.source.outline import MODULE

# What the machine did to a call says nothing about the code.
UNDECIDED: dict[str, Reason] = {"time": "timeout", "memory": "crashed", "unobservable": "unsupported"}
VERBS = {
    "raises": "raise", "yields": "yield", "prints": "print", "leaves": "leave", "tries": "try", "has": "have",
    "shares": "share",
}  # fmt: skip
ONLY_INVALID = "differs on an input that is marked invalid. Rule out its like with `# probemark: assume CONDITION`."


@dataclass(frozen=True)
class Outcome:
    holds: bool | None  # None when it could not be decided, for `reason`.
    actual: str
    aspect: str = "value"
    reason: Reason | None = None
    contrast: tuple[str, str] | None = None  # Only the part that differs, as expected and as it is.


class Witnesses:
    def __init__(self, change: Change) -> None:
        self._change, self._book = change, change.book
        self._cache = Cache(change, [Outcome])
        self.outcomes: dict[Entry, Outcome] = {}

    def over(self, results: Iterable[Result], is_wanted: Callable[[str], bool]) -> Iterator[Result]:
        """The results of a check, then what is wrong with the witnesses of other targets in the wanted files."""
        judged = set()
        for result in results:
            judged.add(Symbol(result.file, result.target))
            yield self.applied(result)
        yield from map(_damage_result, self._book.contents.damaged)
        for symbol in self._book.witnessed():
            if symbol not in judged and Symbol(symbol.file, MODULE) not in judged and is_wanted(symbol.file):
                unit = self._change.edits.graphs[NEW].definition(symbol)
                result = self.applied(Result(*symbol, unit.node.lineno if unit else 1, "same", ""))
                if result.verdict != "same":
                    yield result

    def applied(self, result: Result) -> Result:
        symbol = Symbol(result.file, result.target)
        outcomes = self.run(symbol)
        failing = {entry: outcome for entry, outcome in outcomes.items() if outcome.holds is False}
        before = self._failing_at_base(symbol, list(failing))
        broken = [
            _difference(entry, failing[entry], entry in before) for entry in sorted(failing, key=before.__contains__)
        ]
        if broken:
            message = broken[0].story + f" (and {len(broken) - 1} more)" * (len(broken) > 1)
            if not self._book.exists(symbol):
                message = _orphaned(symbol, len(broken))
                broken = [dataclasses.replace(item, story=message) for item in broken]
            return dataclasses.replace(result, verdict="violated", reason=None, message=message, differences=(*broken,))
        for entry, outcome in outcomes.items():
            if outcome.holds is None and result.verdict in ("same", "added"):
                message = f"the witness {entry.summary} was not checked: {outcome.actual}"
                return dataclasses.replace(result, verdict="unverified", reason=outcome.reason, message=message)
        return self._with_answers(result, [entry for entry, outcome in outcomes.items() if outcome.holds])

    def run(self, symbol: Symbol) -> dict[Entry, Outcome]:
        entries = self._book.entries(symbol, "witness")
        pending = [entry for entry in entries if entry not in self.outcomes]
        if pending and not self._book.exists(symbol):
            self.outcomes |= dict.fromkeys(pending, Outcome(False, f"nothing, since {symbol.name} is gone"))
        elif pending:
            try:
                found = self._cache.answer("witnesses", symbol, lambda change: _judge_all(change, symbol, entries))
                self.outcomes |= zip(entries, found, strict=True)
            except NotRunnable as error:
                self.outcomes |= dict.fromkeys(pending, Outcome(None, str(error), reason=error.reason))
        return {entry: self.outcomes[entry] for entry in entries}

    def _failing_at_base(self, symbol: Symbol, failing: list[Entry]) -> list[Entry]:
        """bisim never ran its witnesses, so the edit may not be to blame."""
        if foreign := [entry for entry in failing if is_bisim(entry.place)]:
            with contextlib.suppress(NotRunnable):
                lab = open_lab(self._change, self._change.edits.counterpart(NEW, symbol), (OLD,))
                return [entry for entry in foreign if judge(lab, entry).holds is False]
        return []

    def _with_answers(self, result: Result, holding: list[Entry]) -> Result:
        """Differences that the user has answered for go last, and those on invalid inputs go."""
        if result.verdict != "changed":
            return result
        invalid = self._book.entries(Symbol(result.file, result.target), "invalid")
        answered, unmeant = ({(item.record.setup, item.record.call) for item in kind} for kind in (holding, invalid))
        differences = [
            dataclasses.replace(item, witnessed=(item.setup, item.call) in answered)
            for item in result.differences
            if (item.setup, item.call) not in unmeant
        ]
        if not differences:
            return dataclasses.replace(
                result, verdict="unverified", reason="no-inputs", message=ONLY_INVALID, differences=()
            )
        differences.sort(key=lambda item: item.witnessed)
        message = differences[0].story + ", as witnessed" * differences[0].witnessed
        return dataclasses.replace(result, message=message, differences=tuple(differences))


def _judge_all(change: Change, symbol: Symbol, entries: list[Entry]) -> tuple[Outcome, ...]:
    lab = open_lab(change, symbol)
    return tuple(judge(lab, entry) for entry in entries)


def judge(lab: Lab, entry: Entry) -> Outcome:
    return judge_reply(entry, run_alone(lab, deciding_input(entry))[-1], lambda given: run_alone(lab, given)[-1])


def deciding_input(entry: Entry) -> Input:
    """A witness of bisim's is about every step of its input, so a replay of them all decides it."""
    expected = entry.record.expected
    return bisim.replay_of(entry.record, expected.bisim) if expected and expected.bisim else entry.input


def judge_reply(entry: Entry, reply: Message, evaluate: Callable[[Input], Message]) -> Outcome:
    """`reply` is to the entry's `deciding_input`. `evaluate` runs the expression of an expected value."""
    expected = entry.record.expected
    assert expected is not None
    if failure := failure_of(reply):
        reason = UNDECIDED.get(reply["outcome"])
        aspect = "exception" if reply["outcome"] == "invalid" else "termination"
        return Outcome(None if reason else False, failure, aspect, reason)
    if reply.get("blocked") and "effects" not in (expected.observed or ()):
        effects = " and ".join(reply["seen"].get("effects", ())) or "leave the sandbox"
        return Outcome(None, f"it tries to {effects}, which the sandbox refuses", reason="blocked")
    if expected.bisim:
        found = bisim.contrast(expected.bisim, reply)
        return Outcome(False, found[2], found[0], contrast=found[1:]) if found else Outcome(True, expected.shown)
    if expected.observed:
        return _against_observation(expected, expected.observed, reply)
    aspect = "exception" if expected.raises or "error" in reply else "value"
    if expected.expression is None:
        return Outcome(reply.get("error") == expected.raises, reply["shown"], aspect)
    wanted = evaluate(expectation_input(entry.input, expected.expression))
    if wanted["outcome"] != "returned":
        return Outcome(False, f"{reply['shown']}, and the expected value {failure_of(wanted) or wanted['shown']}")
    holds = "error" not in reply and equals(wanted["seen"]["value"], reply["seen"]["value"])
    return Outcome(holds, reply["shown"], aspect)


def witness_json(entry: Entry, outcome: Outcome | None) -> dict[str, Any]:
    record = entry.record
    return {
        "id": record.id,
        "file": record.file,
        "target": record.target,
        "setup": record.setup,
        "call": record.call,
        "expected": record.expected.shown if record.expected else None,
        "note": record.note,
        "holds": outcome.holds if outcome else None,
        "actual": outcome.actual if outcome else None,
        "rejected": list(record.rejected),
        "by": record.by,
        "at": record.at,
        "path": entry.place,
    }


def _against_observation(expected: Expected, observed: dict[str, Any], reply: Message) -> Outcome:
    now = present(reply, observed)
    found, actual = departure(observed, now), describe(reply["shown"], now)
    if found is None:
        return Outcome(True, actual)
    if found.aspect in ("value", "exception"):
        besides = describe("", observed)
        wanted, got = expected.shown.removesuffix(besides), reply["shown"]
    else:
        parts = [side[found.aspect] for side in (observed, now)]
        parts = [{found.member: part[found.member]} if isinstance(part, dict) else part for part in parts]
        wanted, got = (describe("", {found.aspect: part}) for part in parts)
    if wanted == got:  # Alike in print.
        remark = f" with another {found.accessor.replace('{}', 'result', 1)}"
        got, actual = got + remark, actual + remark * (actual == expected.shown)
    return Outcome(False, actual, found.aspect, contrast=(wanted, got))


def _difference(entry: Entry, outcome: Outcome, failed_before: bool) -> Difference:
    assert entry.record.expected is not None
    expected, record = entry.record.expected.shown, entry.record
    wanted, actual = side_by_side(*outcome.contrast or (expected, outcome.actual))
    story = f"{entry.summary} should {_should(wanted)}, but {_does(actual)}"
    story += f" ({' '.join(record.note.split())})" if record.note else ""
    story += " (already failing at the base)" * failed_before
    return Difference(record.setup, record.call, outcome.aspect, expected, outcome.actual, story)


def _should(shown: str) -> str:
    verb, _, rest = shown.partition(" ")
    return f"{VERBS[verb]} {rest}" if verb in VERBS and rest else f"be {shown}"


def _does(shown: str) -> str:
    verb, _, rest = shown.partition(" ")
    return shown if rest and (verb in VERBS or shown in FAILURES.values() or verb == "fails") else f"is {shown}"


def _orphaned(symbol: Symbol, count: int) -> str:
    name = f"{symbol.file}:{symbol.name}"
    return (
        f"{symbol.name} is gone, but has {count} witness{'es' * (count > 1)}. Restore it, or run "
        f"`probemark witness move {name} FILE:TARGET` or `probemark witness remove {name} --all`."
    )


def _damage_result(error: Damaged) -> Result:
    """It may have held a witness that fails, so no gate lets it pass."""
    place = Place(error.file, MODULE, error.line)
    return Result(error.file, MODULE, error.line, "unverified", str(error), "unsupported", failure=place, broken=True)
