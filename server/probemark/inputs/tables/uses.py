"""What code does with a table and with each of its columns."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Any

from probemark.inputs.recipes.tables import CellKind


@dataclass(eq=False)
class ColumnUse:
    kind: CellKind | None = None
    values: list[Any] = field(default_factory=list)
    is_key: bool = False
    is_parsed: bool = False  # It holds moments as texts.
    has_zone: bool = False

    def expect(self, kind: CellKind) -> None:
        """A moment or a text shows more surely than a number, since those are added and compared too."""
        if self.kind is None or (self.kind in ("int", "float") and kind in ("moment", "text")):
            self.kind = kind


@dataclass(eq=False)
class TableUse:
    """What is done with a parameter, or with a file that is read from it."""

    columns: dict[str, ColumnUse] = field(default_factory=dict)
    itself: ColumnUse = field(default_factory=ColumnUse)  # As a series or an array.
    attributes: set[str] = field(default_factory=set)
    functions: set[str] = field(default_factory=set)  # The libraries' that it is passed to, such as `numpy.clip`.
    files: dict[str, TableUse] = field(default_factory=dict)  # Read from the folder that it names, or "" for itself.
    reader: ast.Call | None = None
    is_matrix: bool = False
    names_column: bool = False
