"""One version's part in a lab: its process, and the code that is in play there."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from probemark.analysis.edits import Point
from probemark.analysis.graph import Graph, Symbol
from probemark.runtime.loaded_module import LoadedModule, Placed
from probemark.source.outline import Unit


@dataclass
class Side:
    index: int
    symbol: Symbol
    graph: Graph
    stage: LoadedModule
    early: tuple[Placed, ...]
    near: list[Symbol] = dataclasses.field(default_factory=list)
    edited: list[Symbol] = dataclasses.field(default_factory=list)  # All that are loaded, used by the target or not.

    approach: dict[Symbol, list[Point]] = dataclasses.field(default_factory=dict)

    @property
    def module(self) -> str:
        return self.graph.version.placement(self.symbol.file).module

    def number(self, file: str, unit: Unit, site: int) -> int | None:
        base = self.stage.numbering.base(file, unit)
        return None if base is None else base + site

    def own_symbols(self) -> list[Symbol]:
        """Where its code is, which may be behind an import or in a base class. A class is all of its methods."""
        home = self.graph.resolve(self.symbol.file, tuple(self.symbol.name.split("."))) or self.symbol
        if self.graph.kind(home) != "class":
            return [home]
        return [home, *(item for item in self.graph.members(home) if self.graph.kind(item) == "function")]
