"""Why a target cannot be run at all."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.runtime.loaded_module import ImportFailure
from probemark.source.gaps import Unreadable
from probemark.source.notebooks import UnreadableNotebook
from probemark.source.source_file import Location
from probemark.source.syntax import Unparsable

ObstacleKind = Literal[
    "syntax-error",
    "too-large",  # The file is past a limit of size or nesting.
    "undefined",
    "import-failed",
    "gone-on-import",  # It is in the text, but not in the module once that is imported.
    "damaged-ledger",
    "damaged-notebook",
    "newer-cells",  # Their syntax is newer than that of probemark's own Python.
    "magic",  # A cell's shell lines or magics were edited.
    # Those of `verdict.runs.unjudged_files`: the causes of a `Gap`, and then kinds of file that cannot be run.
    "unreadable",
    "link",
    "past-size",
    "past-count",
    "filtered",
    "submodule",
    "compiled",
    "database",
    "unread",  # A template or a data file of a package, for which no reader was found.
    "untrusted",
    "workers-lost",
    "time-limit",  # That of the whole check ran out first.
    "interrupted",
    "refused",  # A `UserError` stopped the whole check.
    "fault",  # A fault in probemark did.
]


@dataclass(frozen=True)
class Obstacle:
    kind: ObstacleKind
    symbol: Symbol  # As the version with the obstacle names it.
    in_baseline: bool = False
    is_new: bool = False  # The edit is to blame, so no gate lets it pass.
    location: Location | None = None
    text: str = ""  # The words of the parser or of the error.
    failure: ImportFailure | None = None
    python: str = ""  # The interpreter in which the import failed.
    others: int = 0  # How many more files in its folder have this obstacle.

    @staticmethod
    def of_syntax(symbol: Symbol, error: Unparsable, in_baseline: bool = False) -> Obstacle:
        if isinstance(error, Unreadable):
            return Obstacle("unreadable", symbol, in_baseline, is_new=True, text=error.text)
        if isinstance(error, UnreadableNotebook):
            return Obstacle("damaged-notebook", symbol, in_baseline, is_new=not in_baseline, text=error.text)
        kind: ObstacleKind = "too-large" if error.past_limit else "syntax-error"
        is_new = not in_baseline and not error.past_limit
        return Obstacle(kind, symbol, in_baseline, is_new, Location(symbol.file, error.line), error.text)


class NotRunnable(UserError):
    """It has no text of its own: `report.errors` words it."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle
