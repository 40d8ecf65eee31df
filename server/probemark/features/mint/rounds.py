"""Where candidates come from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.features.mint.steps import Problem
from probemark.features.mint.stubs import Stub
from probemark.ledger.record import Record
from probemark.source.source_file import SUFFIX
from probemark.source.text_files import read_source

MOST_CANDIDATES = 16  # In one round.
MOST_ROUNDS = 3


@dataclass(frozen=True)
class RoundRequest:
    number: int  # Of the round, from 0.
    stub: Stub
    text: str  # Of the file, with the stub in it.
    records: list[Record]  # The witnesses, and the inputs that are marked invalid.
    nearest: str | None  # The earlier candidate that fits the most witnesses.
    problems: list[Problem]  # Why earlier candidates could not be run.
    cancel: Cancel


class Rounds(Protocol):
    origin: str  # A resumed mint keeps its candidates while this stays the same.

    def candidates(self, request: RoundRequest) -> list[str] | None:
        """The source of each candidate, or None when there is no further round."""

    def forget(self) -> None:
        """Drops what is cached. No candidate fitted, so the next mint should not get the same ones."""
        return


class FolderRounds(Rounds):
    """Each folder is one round: its source files, in name order."""

    def __init__(self, folders: list[Path]) -> None:
        self._rounds = list(map(_sources_in, folders))
        self.origin = hashlib.sha256(ascii(self._rounds).encode()).hexdigest()

    def candidates(self, request: RoundRequest) -> list[str] | None:
        return self._rounds[request.number] if request.number < len(self._rounds) else None


def _sources_in(folder: Path) -> list[str]:
    pattern = f"*{SUFFIX}"
    paths = sorted(path for path in folder.glob(pattern) if path.is_file() and not path.name.startswith((".", "__")))
    if not paths:
        raise UserError(f"There is no {pattern} file in {folder}. Name a folder that holds one candidate in each file.")
    if len(paths) > MOST_CANDIDATES:
        raise UserError(f"{folder} holds {len(paths)} candidates, and a round takes {MOST_CANDIDATES}. Remove some.")
    return list(map(read_source, paths))
