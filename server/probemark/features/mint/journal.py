"""What lets a mint resume and go back: its candidates, and what each answer wrote to the ledger."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from probemark.analysis.placeholders import is_unwritten
from probemark.engine.witnessing.book import Entry, body_digest
from probemark.errors import UserError
from probemark.features.mint.kinds import Trait
from probemark.features.mint.site import Site
from probemark.ledger import store
from probemark.ledger.files import LOCAL, writing
from probemark.ledger.record import UNWRITTEN, Expected, Record, encode
from probemark.source.layout import read_disk
from probemark.source.version import Version

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Said:
    setup: str
    call: str
    is_confirmation: bool
    traits: frozenset[Trait]


class Journal:
    def __init__(self, site: Site, origin: str) -> None:
        self._site, self._root = site, site.root
        self._origin = hashlib.sha256(ascii([origin, site.stub.intent, site.stub.signature]).encode()).hexdigest()
        self._place = f"{LOCAL}/mint/{site.symbol.file}/{site.symbol.name}.json"
        self.rounds: list[list[str]] = []
        self.said: list[Said] = []
        if (content := read_disk(self._root / self._place)) is not None:
            self._load(content)

    def entries(self) -> list[Entry]:
        """The target's witnesses and invalid inputs, whoever wrote them."""
        entries = (Entry(*item) for item in store.read_ledger(self._root, {}).records.items())
        return [item for item in entries if item.symbol == self._site.symbol and item.record.kind != "suggested"]

    def add_round(self, sources: list[str]) -> None:
        self.rounds.append(sources)
        self._save()

    def forget_rounds(self) -> None:
        self.rounds = []
        self._save()

    def add(self, said: Said, expected: Expected | None, rejected: tuple[str, ...]) -> None:
        """Without `expected`, the input is invalid."""
        store.add(self._root, self._record(said, expected, rejected))
        self.said.append(said)
        self._save()

    def take_back(self) -> None:
        said = self.said.pop()
        store.remove(self._root, store.place_of(self._record(said)))
        self._save()

    def finish(self) -> None:
        """Once the file holds the code, its witnesses wait no longer."""
        file, name = self._site.symbol
        outline = Version(self._root).outline(file)
        unit = outline and outline.definition(name)
        code = body_digest(outline, name) if unit and not is_unwritten(unit.node) else UNWRITTEN
        with writing(self._root) as writer:
            for entry in self.entries():
                if entry.record.code == UNWRITTEN != code:
                    writer.put(entry.place, encode(dataclasses.replace(entry.record, code=code)))
            writer.put(self._place, None)

    def _record(self, said: Said, expected: Expected | None = None, rejected: tuple[str, ...] = ()) -> Record:
        file, name = self._site.symbol
        kind: Any = "witness" if expected else "invalid"
        return Record(kind, file, name, said.setup, said.call, expected, rejected, code=UNWRITTEN)

    def _save(self) -> None:
        answers = [[said.setup, said.call, said.is_confirmation, sorted(said.traits)] for said in self.said]
        content = {"version": FORMAT_VERSION, "origin": self._origin, "rounds": self.rounds, "answers": answers}
        with writing(self._root) as writer:
            writer.put(self._place, json.dumps(content, indent=1).encode())

    def _load(self, content: bytes) -> None:
        path, found = self._root / self._place, None
        try:
            found = json.loads(content)
            if found["version"] == FORMAT_VERSION:
                rounds = [list(map(str, sources)) for sources in found["rounds"]]
                said = [Said(str(a), str(b), bool(c), frozenset(map(tuple, d))) for a, b, c, d in found["answers"]]
                self.rounds = rounds if found["origin"] == self._origin else []
                kept = {entry.record.id for entry in self.entries()}
                self.said = [item for item in said if self._record(item).id in kept]
                return
            cause = f"is in format {found['version']}, and this probemark reads format {FORMAT_VERSION}"
        except (ValueError, TypeError, KeyError, RecursionError):
            cause = "is damaged"
        raise UserError(f"{path} {cause}. Delete it to get new candidates; your answers stay in the ledger.")
