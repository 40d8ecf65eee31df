"""What a function does with a parameter, which says what it expects to be given."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from probemark.analysis.graph import Symbol

Reference = tuple[str, str]  # A file, and an expression to be evaluated in it.


@dataclass
class Usage:
    """The uses of one value. Values that are taken from it, such as its items, have a `Usage` of their own."""

    votes: Counter[str] = field(default_factory=Counter)  # By way of use; a use that says more counts more than 1.
    attributes: dict[str, Usage] = field(default_factory=dict)
    parts: dict[str, Usage] = field(default_factory=dict)  # element, value (under a key), result (of a call), awaited
    keys: dict[str, Usage] = field(default_factory=dict)
    positions: dict[int, Usage] = field(default_factory=dict)
    literals: list[Any] = field(default_factory=list)  # Those that it is compared with.
    tested_types: list[Reference] = field(default_factory=list)
    passed_as: list[Reference] = field(default_factory=list)  # The hints of the parameters that it is passed to.
    compared_with: list[Reference] = field(default_factory=list)
    looked_up_in: list[Reference] = field(default_factory=list)
    matched_by: list[Reference] = field(default_factory=list)  # Constants that hold regular expressions.
    patterns: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)  # Its own name, then what else it is called.
    # Functions that it is spread into with `**`, and the positions and names that those calls fill themselves.
    forwarded: list[tuple[Symbol, int, set[str]]] = field(default_factory=list)
    # Classes and functions that take its entries as their arguments, and the keywords that those calls give themselves.
    fed_to: list[tuple[Reference, set[str]]] = field(default_factory=list)
    arity: int | None = None  # The number of arguments that it is called with.

    def part(self, name: str) -> Usage:
        """The entry of `parts` with this name, which is added if it is missing."""
        return self.parts.setdefault(name, Usage())
