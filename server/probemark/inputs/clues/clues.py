"""What an edit says about the inputs on which its versions may differ."""

import re
from dataclasses import dataclass, field
from typing import Any

from probemark import tuning
from probemark.inputs.clues.command_line import CommandLine
from probemark.inputs.recipes.recipe import Name

CELL = re.compile(r"""[^\s,;|=:"'<>\[\]{}()]+(?: [^\s,;|=:"'<>\[\]{}()]+)*""")
NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,12})?")

Row = tuple[Any, ...]  # Plain values that belong together, such as the keys that lead to one entry of a table.


@dataclass
class EditClues:
    """Each list has the most telling first. Only a deep search of two versions gets any."""

    is_read: bool = False
    numbers: list[float] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    errors: list[Name] = field(default_factory=list)  # To be raised by stand-ins.
    tested_types: set[str] = field(default_factory=set)  # By one version only. `type(x) is int` gives "exactly int".
    characters: list[str] = field(default_factory=list)
    moduli: list[int] = field(default_factory=list)  # Of the code near the edit, which may compute a check digit.
    scales: list[int] = field(
        default_factory=list
    )  # Powers of ten by which edited code may turn a fraction into units.
    command_line: CommandLine = field(default_factory=CommandLine)
    adds_recursion: bool = False
    changes_identity_test: bool = False
    changes_percent_format: bool = False
    orders_items: bool = False
    mentions_nan: bool = False  # Even in a docstring or a comment: its author has callers in mind who pass it.

    def add_row(self, row: Row) -> None:
        """Has these values tried early, each alone and all together."""
        if row and row not in self.rows and len(self.rows) < tuning.MOST_EDITED_ROWS:
            self.rows.append(row[: tuning.LONGEST_EDITED_ROW])

    def add_number(self, number: float) -> None:
        """Has sizes and bounds around this number tried."""
        if number not in self.numbers:
            self.numbers.append(number)


def values_in(line: str) -> Row:
    """The numbers, cells and words in one line of a data file, whatever its format. A number is also given as text."""
    cells = CELL.findall(line)
    numbers = [float(cell) if "." in cell else int(cell) for cell in cells if NUMBER.fullmatch(cell)]
    words = [word for cell in cells for word in cell.split()]
    return tuple(dict.fromkeys([*cells[:1], *numbers, *cells, *words]))
