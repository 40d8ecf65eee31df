"""Gives each site of each instrumented unit the number by which a worker reports it."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from probemark.protocol.running import UnitPosition
from probemark.source.outline import Unit
from probemark.source.version import Version

Placed = tuple[str, Unit]  # A unit and its file.


class Numbering:
    def __init__(self) -> None:
        self._bases: dict[tuple[str, int, int], int] = {}
        self._next = 0

    def base(self, file: str, unit: Unit) -> int | None:
        """The number of the unit's first site, or None if the unit is not instrumented."""
        return self._bases.get((file, unit.node.lineno, unit.node.col_offset))

    def only(self, is_kept: Callable[[str], bool]) -> Numbering:
        """A copy with the units of some files."""
        copy = Numbering()
        copy._bases = {place: base for place, base in self._bases.items() if is_kept(place[0])}
        copy._next = self._next
        return copy

    def add(self, version: Version, units: Iterable[Placed]) -> dict[str, list[UnitPosition]]:
        """Numbers the units that are new, and returns their positions by path."""
        found: dict[str, list[UnitPosition]] = {}
        for file, unit in units:
            if unit.sites and self.base(file, unit) is None:
                node, owner = unit.node, unit.owner.rpartition(".")[2]
                base = self._bases[file, node.lineno, node.col_offset] = self._next
                position = UnitPosition(node.lineno, node.col_offset, unit.first_line, node.end_lineno, owner, base)
                found.setdefault(version.path_of(file), []).append(position)
                self._next += len(unit.sites)
        return found
