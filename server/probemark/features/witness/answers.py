"""What a user can say about an input, and how it gets into the ledger."""

import ast
import contextlib
import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from probemark import api
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import checked, expectation_input, typed_input
from probemark.ledger import store
from probemark.ledger.files import Write
from probemark.ledger.index import LedgerEntry, body_digest
from probemark.ledger.record import Expected, Kind, Record
from probemark.protocol.observation import Observation
from probemark.protocol.world import uses_world


@dataclass(frozen=True)
class Stored:
    """A new entry of the ledger, the writes that undo it, and for a witness whether it holds."""

    entry: LedgerEntry
    writes: list[Write]
    check: api.WitnessCheck | None = None


class TargetInput:
    """One input of one target, as the user wrote it. Its methods are what the user can say about it."""

    def __init__(self, session: api.Session, symbol: Symbol, setup: str, call: str, note: str = "") -> None:
        self._session, self._symbol, self._note = session, symbol, note
        self.input = typed_input(setup, call)

    def result(self) -> str:
        """What the new version does with it, as a witness would show it."""
        target = self._load_new()
        (seen,) = target.run_alone(self.input)
        self._require_result(seen)
        self._require_entry(target, (seen,))
        return api.pins.pin(seen).shown

    def witness(self, side: int = NEW) -> Stored:
        """Pins what this version does. What the other one does, if it differs, is recorded as rejected."""
        target = self._load_both() if side == NEW else api.load_target(self._session, self._symbol)
        run, position = api.confirm(target, self.input), -1 if side == NEW else 0
        seen, other = run.observations[position], run.observations[-1 - position]
        self._require_result(seen, " in the baseline" if side == OLD else "")
        self._require_entry(target, run.observations)
        if not run.repeated[position]:
            cause = "gives different results from one run to the next"
            raise UserError(f"{self.input.summary} {cause}, so it cannot be a witness. Pass in what varies.")
        expected = api.pins.pin(seen, other)
        rival = api.pins.pin(other, seen).shown if other.is_finished else api.pins.shown_result(other)
        stored = self._store("witness", expected, () if rival == expected.shown else (rival,))
        return dataclasses.replace(stored, check=api.check_witness(target, stored.entry))

    def witness_as(self, expression: str | None = None, raises: str | None = None) -> Stored:
        """Pins what the user says that it should do, which the code may not do yet."""
        target = self._load_new()
        if expression is not None:
            expression = checked(expression, "The expected value")
            expected = Expected(expression, expression=expression)
            _require_value(target, expectation_input(self.input, expression))
        else:
            name = (raises or "").strip().rpartition(".")[2]
            if not name.isidentifier():
                raise UserError(f"{raises!r} is not the name of an exception. Write one such as ValueError.")
            expected = Expected(f"raises {name}", raises=name)
        (seen,) = target.run_alone(self.input)
        self._require_call(seen)
        self._require_entry(target, (seen,))
        check = api.check_witness(target, LedgerEntry("", self._record("witness", expected)))
        stored = self._store("witness", expected, (api.pins.shown_result(seen),) if check.holds is False else ())
        return dataclasses.replace(stored, check=dataclasses.replace(check, entry=stored.entry))

    def keep(self) -> Stored:
        """Stores it as an input that every later check tries."""
        target = self._load_new()
        (seen,) = target.run_alone(self.input)
        self._require_call(seen)
        self._require_entry(target, (seen,))
        return self._store("suggested")

    def mark_invalid(self) -> Stored:
        """Stores it as an input that no caller passes."""
        if not self._session.ledger.exists(self._symbol):
            raise api.NotRunnable(api.Obstacle("undefined", self._symbol))
        return self._store("invalid")

    def _load_new(self) -> api.LoadedTarget:
        return api.load_target(self._session.side(NEW), self._symbol)

    def _load_both(self) -> api.LoadedTarget:
        """The target in both versions if they differ and both run, or else in the new one."""
        if self._session.edited_files:
            with contextlib.suppress(api.NotRunnable):
                return api.load_target(self._session, self._symbol)
        return self._load_new()

    def _require_result(self, seen: Observation, where: str = "") -> None:
        self._require_call(seen)
        if not seen.is_finished:
            failure = api.pins.shown_result(seen)
            raise UserError(f"{self.input.summary} {failure}{where}, so it has no result. Choose another input.")

    def _require_call(self, seen: Observation) -> None:
        """Refuses a slip in the input, which must not become a witness of `NameError`."""
        if seen.ending == "invalid":
            raise UserError(f"{self.input.summary} {api.pins.shown_result(seen)}. Correct the setup.")
        if seen.failure and not seen.ran:
            raise UserError(
                f"{self.input.summary} raises {seen.failure.error} before it gets to {self._symbol.name}. "
                f"Check its arguments, and import in the setup any name that {self._symbol.file} lacks."
            )

    def _require_entry(self, target: api.LoadedTarget, runs: Sequence[Observation]) -> None:
        """Refuses an input that has nothing to do with a function: no edit of that could ever violate its witness.

        One that names it counts even if a decorator, a cache or a middleware answers in its place.
        """
        name, text = self._symbol.name, f"{self.input.setup}\n{self.input.call}"
        if self._session.graph.kind(self._symbol) != "function" or uses_world(self.input.setup):
            return
        words = {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(ast.parse(text))}
        if self._symbol.member in words or (name.endswith("__") and name.partition(".")[0] in words):
            return
        pairs = zip(target.sides, runs, strict=True)
        if not any(api.EditCoverage(side).has_entered(seen.hits.anywhere()) for side, seen in pairs):
            raise UserError(f"{self.input.summary} never runs {name}, so it says nothing about it. Call {name} in it.")

    def _record(self, kind: Kind, expected: Expected | None, rejected: tuple[str, ...] = ()) -> Record:
        file, target = self._symbol
        code = body_digest(self._session.new.outline(file), target)
        return Record(kind, file, target, self.input.setup, self.input.call, expected, rejected, self._note, code=code)

    def _store(self, kind: Kind, expected: Expected | None = None, rejected: tuple[str, ...] = ()) -> Stored:
        record = self._record(kind, expected, rejected)
        earlier = (entry.place for entry in self._session.ledger.entries(self._symbol) if entry.record.id == record.id)
        record, writes = store.add(self._session.new.root, record, next(earlier, None))
        return Stored(LedgerEntry(writes[0].file, record), writes)


def find_entry(session: api.Session, symbol: Symbol, wanted: str) -> LedgerEntry:
    """The target's one entry whose id is, or starts with, `wanted`."""
    entries = session.ledger.entries(symbol)
    found = [entry for entry in entries if wanted and entry.record.id.startswith(wanted)]
    if len(found) != 1:
        known = ", ".join(entry.record.id for entry in entries) or "none"
        raise UserError(f"{wanted!r} is not the id of one record of {symbol.name}. Its records: {known}.")
    return found[0]


def _require_value(target: api.LoadedTarget, expectation: Input) -> None:
    (seen,) = target.run_alone(expectation)
    if seen.ending not in ("returned", "invalid"):
        raise UserError(
            f"The expected value {expectation.call} {api.pins.shown_result(seen)}. "
            "Write it as Python, with quotes around text, and import in the setup any name that it needs."
        )
