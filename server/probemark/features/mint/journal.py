"""What lets a mint resume and go back: its candidates, and what each answer wrote to the ledger."""

import dataclasses
import hashlib
import json
import os
from pathlib import Path

import msgspec

from probemark.analysis.placeholders import is_unwritten
from probemark.errors import UserError
from probemark.features.mint.kinds import Trait
from probemark.features.mint.site import MintSite
from probemark.ledger import store
from probemark.ledger.files import LOCAL, writing
from probemark.ledger.index import LedgerEntry, body_digest
from probemark.ledger.minted import digest_of, read_minted, write_minted
from probemark.ledger.record import UNWRITTEN, Expected, Kind, Record, encode
from probemark.source.layout import read_disk
from probemark.source.version import Version

FORMAT_VERSION = 1


class Answered(msgspec.Struct, array_like=True):
    """A question that was answered. It is stored as a list, so the order of its fields cannot change."""

    setup: str
    call: str
    is_confirmation: bool
    traits: frozenset[Trait]


class Journal:
    def __init__(self, site: MintSite, origin: str) -> None:
        self._symbol, self._root = site.symbol, site.root
        self._origin = hashlib.sha256(ascii([origin, site.stub.intent, site.stub.signature]).encode()).hexdigest()
        self._place = f"{LOCAL}/mint/{site.symbol.file}/{site.symbol.name}.json"
        self._intent = digest_of(ascii([site.stub.intent.split(), site.stub.signature.split()]).encode())
        self._minted = read_minted(site.root, *site.symbol)
        # The ids of the answers that do not count until they are given again.
        self._doubted = {key for key, intent in self._minted.intents.items() if intent != self._intent}
        self._replaced: dict[str, tuple[Record, str | None]] = {}  # With the intent of each, for going back.
        self.rounds: list[list[str]] = []
        self.answers: list[Answered] = []
        if (content := read_disk(self._root / self._place)) is not None:
            self._load(content)

    def entries(self) -> list[LedgerEntry]:
        """The target's witnesses and invalid inputs that count, whoever wrote them."""
        return [entry for entry in self._all_entries() if entry.record.id not in self._doubted]

    def earlier(self) -> list[LedgerEntry]:
        """Those of them that were not given in this mint."""
        own = {self._record(item).id for item in self.answers}
        return [entry for entry in self.entries() if entry.record.id not in own]

    def doubted(self) -> list[LedgerEntry]:
        """The answers to ask for again: they were for another description, or the user wants that."""
        return [entry for entry in self._all_entries() if entry.record.id in self._doubted]

    def doubt_earlier(self) -> None:
        self._doubted.update(entry.record.id for entry in self.earlier())

    def witnesses(self) -> list[LedgerEntry]:
        return [entry for entry in self.entries() if entry.record.kind == "witness"]

    def add_round(self, sources: list[str]) -> None:
        self.rounds.append(sources)
        self._save()

    def forget_rounds(self) -> None:
        self.rounds = []
        self._save()

    def add(self, answered: Answered, expected: Expected | None, rejected: tuple[str, ...]) -> None:
        """Stores a witness, or without `expected` an invalid input."""
        record = self._record(answered, expected, rejected)
        for entry in self.doubted():
            if entry.record.id == record.id:
                self._replaced[record.id] = entry.record, self._minted.intents.get(record.id)
                self.remove_tests()  # They would hold the code to the old answer.
                store.remove_input(self._root, record)
        store.add(self._root, record)
        self._doubted.discard(record.id)
        self._minted.intents[record.id] = self._intent
        self.answers.append(answered)
        self._save()

    def take_back(self) -> None:
        if not self.answers:
            raise UserError("There is no earlier answer to go back to.")
        record = self._record(self.answers.pop())
        store.remove_input(self._root, record)
        self._minted.intents.pop(record.id, None)
        if record.id in self._replaced:
            earlier, intent = self._replaced.pop(record.id)
            store.add(self._root, earlier)
            self._doubted.add(record.id)
            self._minted.intents |= {record.id: intent} if intent else {}
        self._save()

    def remove_tests(self) -> None:
        """Deletes the tests that an earlier mint wrote, unless someone has edited them."""
        if path := self._minted.unedited_tests(self._root):
            path.unlink()

    def finish(self, tests: Path | None) -> None:
        """Deletes the journal, and the answers to another description that could not be asked for again.

        If the file now holds the code, its witnesses stop waiting for it.
        """
        for entry in self.doubted():
            if self._minted.intents.pop(entry.record.id, None):
                store.remove_input(self._root, entry.record)
        self._minted.tests = Path(os.path.relpath(tests, self._root)).as_posix() if tests else ""
        self._minted.tests_digest = digest_of(tests.read_bytes()) if tests else ""
        write_minted(self._root, *self._symbol, self._minted)
        outline, name = Version(self._root).outline(self._symbol.file), self._symbol.name
        unit = outline and outline.definition(name)
        code = body_digest(outline, name) if unit and not is_unwritten(unit.node) else UNWRITTEN
        with writing(self._root) as writer:
            for entry in self.entries():
                if entry.record.code == UNWRITTEN != code:
                    writer.put(entry.place, encode(dataclasses.replace(entry.record, code=code)))
            writer.put(self._place, None)

    def _all_entries(self) -> list[LedgerEntry]:
        entries = (LedgerEntry(*item) for item in store.read_ledger(self._root, {}).records.items())
        return [item for item in entries if item.symbol == self._symbol and item.record.kind != "suggested"]

    def _record(self, answered: Answered, expected: Expected | None = None, rejected: tuple[str, ...] = ()) -> Record:
        kind: Kind = "witness" if expected else "invalid"
        return Record(kind, *self._symbol, answered.setup, answered.call, expected, rejected, code=UNWRITTEN)

    def _save(self) -> None:
        answers = [[item.setup, item.call, item.is_confirmation, sorted(item.traits)] for item in self.answers]
        content = {"version": FORMAT_VERSION, "origin": self._origin, "rounds": self.rounds, "answers": answers}
        with writing(self._root) as writer:
            writer.put(self._place, json.dumps(content, indent=1).encode())
        write_minted(self._root, *self._symbol, self._minted)

    def _load(self, content: bytes) -> None:
        try:
            found = json.loads(content)
            if found["version"] == FORMAT_VERSION:
                if found["origin"] == self._origin:
                    self.rounds = msgspec.convert(found["rounds"], list[list[str]])
                kept = {entry.record.id for entry in self.entries()}
                answers = msgspec.convert(found["answers"], list[Answered])
                self.answers = [item for item in answers if self._record(item).id in kept]
                return
            cause = f"is in format {found['version']}, and this probemark reads format {FORMAT_VERSION}"
        except (ValueError, TypeError, KeyError, RecursionError, msgspec.ValidationError):
            cause = "is damaged"
        way_out = "Delete it to get new candidates; your answers stay."
        raise UserError(f"{self._root / self._place} {cause}. {way_out}")
