"""What a user can say about an input, and how it gets into the ledger."""

from __future__ import annotations

import contextlib
import dataclasses
from dataclasses import dataclass

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.bench import NotRunnable, failure_of, open_lab, run_alone
from probemark.engine.change import Change
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.observation import ran
from probemark.engine.witnessing.book import Entry, body_digest
from probemark.engine.witnessing.pins import departure, pin, present
from probemark.engine.witnessing.witnesses import Outcome, judge
from probemark.engine.wording import summary
from probemark.errors import UserError
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import as_input, checked, expectation_input
from probemark.ledger import store
from probemark.ledger.files import Write
from probemark.ledger.record import Expected, Kind, Record
from probemark.runtime.process import Message


@dataclass(frozen=True)
class Stored:
    entry: Entry
    writes: list[Write]
    outcome: Outcome | None = None


class Question:
    """One input of one target."""

    def __init__(self, change: Change, symbol: Symbol, setup: str, call: str, note: str = "") -> None:
        self._change, self._symbol, self._note = change, symbol, note
        self.input = as_input(checked(setup, "The setup", "exec"), checked(call, "The call"))

    def result(self) -> str:
        return pin(self._observed(run_alone(open_lab(self._change, self._symbol), self.input)[0])).shown

    def witness(self, side: int = NEW) -> Stored:
        """Pins what this version does. What the other one does, if it differs, is recorded as rejected."""
        lab = self._both_sides() if side == NEW else open_lab(self._change, self._symbol, (OLD, NEW))
        replies = run_alone(lab, self.input, copies=2)
        position, count = [loaded.index for loaded in lab.sides].index(side), len(lab.sides)
        reply, again = (self._observed(item, side) for item in replies[position::count])
        rival = replies[1 - position] if count == 2 else None
        expected = pin(reply, rival)
        assert expected.observed is not None
        if departure(expected.observed, present(again, expected.observed)):
            cause = "gives different results from one run to the next"
            raise UserError(f"{summary(self.input)} {cause}, so it cannot be a witness. Pass in what varies.")
        other = (failure_of(rival) or pin(rival, reply).shown) if rival else expected.shown
        stored = self._store("witness", expected, (other,) * (other != expected.shown))
        return dataclasses.replace(stored, outcome=judge(lab, stored.entry))

    def witness_as(self, expression: str | None = None, raises: str | None = None) -> Stored:
        """Pins what the user says that it should do, which the code may not do yet."""
        lab = open_lab(self._change, self._symbol)
        if expression is not None:
            expression = checked(expression, "The expected value")
            expected = Expected(expression, expression=expression)
            self._require_value(lab, expectation_input(self.input, expression))
        else:
            name = (raises or "").strip().rpartition(".")[2]
            if not name.isidentifier():
                raise UserError(f"{raises!r} is not the name of an exception. Write one such as ValueError.")
            expected = Expected(f"raises {name}", raises=name)
        self._require_call(run_alone(lab, self.input)[0])
        outcome = judge(lab, Entry("", self._record("witness", expected)))
        stored = self._store("witness", expected, (outcome.actual,) * (outcome.holds is False))
        return dataclasses.replace(stored, outcome=outcome)

    def keep(self) -> Stored:
        self._require_call(run_alone(open_lab(self._change, self._symbol), self.input)[0])
        return self._store("suggested")

    def mark_invalid(self) -> Stored:
        if not self._change.book.exists(self._symbol):
            raise UserError(f"There is no {self._symbol.name} in {self._symbol.file}. Save the file, or name another.")
        return self._store("invalid")

    def _both_sides(self) -> Lab:
        if self._change.files:
            with contextlib.suppress(NotRunnable):
                return open_lab(self._change, self._symbol, (OLD, NEW))
        return open_lab(self._change, self._symbol)

    def _observed(self, reply: Message, side: int = NEW) -> Message:
        self._require_call(reply)
        if failure := failure_of(reply):
            where = " in the baseline" * (side == OLD)
            raise UserError(f"{summary(self.input)} {failure}{where}, so it has no result. Choose another input.")
        return reply

    def _require_call(self, reply: Message) -> None:
        """A slip in the input must not become a witness of `NameError`."""
        if reply["outcome"] == "invalid":
            raise UserError(f"{summary(self.input)} {failure_of(reply)}. Correct the setup.")
        if reply["outcome"] == "raised" and not ran(reply):
            raise UserError(
                f"{summary(self.input)} raises {reply['error']} before it gets to {self._symbol.name}. "
                f"Check its arguments, and import in the setup any name that {self._symbol.file} lacks."
            )

    def _require_value(self, lab: Lab, given: Input) -> None:
        reply = run_alone(lab, given)[0]
        if reply["outcome"] not in ("returned", "invalid"):
            raise UserError(
                f"The expected value {given.call} {failure_of(reply) or reply['shown']}. "
                "Write it as Python, with quotes around text, and import in the setup any name that it needs."
            )

    def _record(self, kind: Kind, expected: Expected | None, rejected: tuple[str, ...] = ()) -> Record:
        file, target = self._symbol
        code = body_digest(self._change.versions[NEW].outline(file), target)
        return Record(kind, file, target, self.input.setup, self.input.call, expected, rejected, self._note, code=code)

    def _store(self, kind: Kind, expected: Expected | None = None, rejected: tuple[str, ...] = ()) -> Stored:
        record = self._record(kind, expected, rejected)
        earlier = (entry.place for entry in self._change.book.entries(self._symbol) if entry.record.id == record.id)
        record, writes = store.add(self._change.versions[NEW].root, record, next(earlier, None))
        return Stored(Entry(store.place_of(record), record), writes)


def find_entry(change: Change, symbol: Symbol, wanted: str) -> Entry:
    """By its id, or the start of it."""
    entries = change.book.entries(symbol)
    found = [entry for entry in entries if wanted and entry.record.id.startswith(wanted)]
    if len(found) != 1:
        known = ", ".join(entry.record.id for entry in entries) or "none"
        raise UserError(f"{wanted!r} is not the id of one record of {symbol.name}. Its records: {known}.")
    return found[0]
