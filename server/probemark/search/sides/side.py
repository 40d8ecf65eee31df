"""One version's part in a search: its imported module, and the code that is in play there."""

from collections.abc import Collection

from probemark import tuning
from probemark.analysis.approach import sites_leading_to_edits
from probemark.analysis.edits import Edits, Point
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.impact.members import distant_members
from probemark.analysis.mentions import ON_IMPORT
from probemark.runtime.loaded_module import LoadedModule, Placed
from probemark.runtime.steps import Steps
from probemark.source.outline import Unit


class Side:
    """`index` says whether it is the `OLD` or the `NEW` side of `edits`."""

    def __init__(
        self, edits: Edits, index: int, symbol: Symbol, loaded: LoadedModule, counted_on_import: tuple[Placed, ...]
    ) -> None:
        self.edits, self.index, self.symbol, self.loaded, self.counted_on_import = (
            edits,
            index,
            symbol,
            loaded,
            counted_on_import,
        )
        self.graph = edits.graphs[index]
        self.version = self.graph.version
        self.module = self.version.placement(symbol.file).module
        self.meaning = meaning_of(edits)
        self.distant: list[Symbol] = []  # Edited methods that the target names, of classes that it does not import.
        self.near: list[Symbol] = []  # What the target uses, the nearest first.
        self.edited: list[Symbol] = []  # All that is loaded and edited, used by the target or not.
        self.approach: dict[Symbol, list[Point]] = {}  # The sites on the way from the target to an edit.

    def instrument(self, is_deep: bool, callers: Collection[Symbol] = (), late: Collection[str] = ()) -> Steps[None]:
        """Finds the code that the target and these callers use, and puts counters into it. `late` is imported first."""
        self.distant = distant_members(self.edits, self.index, self.own_symbols()[0]) if is_deep else []
        starts = [*self.own_symbols(), *self.distant, *filter(self.graph.units, callers)]
        self.near = self.graph.nearest(starts, len(starts) + (tuning.NEAR if is_deep else tuning.NEAR_AT_FIRST))
        self.approach = sites_leading_to_edits(self.edits, self.index, self.near)
        edited_near = list(filter(self.is_edited, self.near))
        self.edited = list(dict.fromkeys([*edited_near, *(self._edited_and_loaded() if is_deep else ())]))
        units = ((symbol.file, unit) for symbol in (*self.near, *self.edited) for unit in self.graph.units(symbol))
        yield from self.loaded.instrument(
            ((file, unit) for file, unit in units if any(site.deferred for site in unit.sites)),
            [*late, *(symbol.file for symbol in edited_near if self.graph.kind(symbol) == "function")],
        )

    def number(self, file: str, unit: Unit, site: int) -> int | None:
        """The number by which the worker reports a site, or None if it has no counter."""
        base = self.loaded.numbering.base(file, unit)
        return None if base is None else base + site

    def own_symbols(self) -> list[Symbol]:
        """Where the target's code is. A class adds its methods."""
        home = self.meaning.home(self.index, self.symbol)
        if self.graph.kind(home) != "class":
            return [home]
        return [home, *(member for member in self.graph.members(home) if self.graph.kind(member) == "function")]

    def used_from(self, starts: list[Symbol]) -> list[Symbol]:
        """What these symbols may use, counting every attribute of a matching name."""
        return self.graph.nearest(starts, tuning.NEAR, Link.BY_NAME)

    def leads_to_other_edits(self, starts: list[Symbol]) -> bool:
        """Whether these symbols use edited code that the target does not."""
        own = set(self.used_from(self.own_symbols()))
        return any(self.is_edited(symbol) for symbol in self.used_from(starts) if symbol not in own)

    def is_edited(self, symbol: Symbol) -> bool:
        return self.edits.is_edited(self.index, symbol)

    def touched(self, symbol: Symbol) -> list[Point]:
        """The sites of a symbol that the edit touches."""
        return self.edits.touched(self.index, symbol)

    def _edited_and_loaded(self) -> list[Symbol]:
        other = self.edits.graphs[1 - self.index].version
        files = filter(self.version.holds_code, map(self.version.name_of, self.loaded.files))
        differing = (file for file in files if self.version.read(file) != other.read(file))
        return [symbol for file in differing for symbol in self.edits.in_file(self.index, file)]


def edited_on_import(edits: Edits, index: int, symbol: Symbol) -> tuple[Placed, ...]:
    """The edited code near a target that runs, or may be skipped, while its module is imported."""
    graph, found = edits.graphs[index], []
    near = graph.nearest([symbol], tuning.NEAR)
    edges = (edge for user in near for edge in graph.edges(user) if edge.site == ON_IMPORT and edge.link == Link.SURE)
    called = [edge.to for edge in edges if graph.kind(edge.to) == "function"]
    runs_on_import = set(graph.nearest(called, tuning.NEAR, Link.SURE))
    for user in near:
        for unit in dict.fromkeys(unit for unit, _ in edits.touched(index, user)):
            has_branches = unit.guards or any(not site.deferred and site.kind != "compare" for site in unit.sites[1:])
            if user in runs_on_import if unit.kind == "function" else has_branches:
                found.append((user.file, unit))
    return tuple(found)
