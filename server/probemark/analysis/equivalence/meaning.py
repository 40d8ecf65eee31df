"""Whether an edit changes what a symbol means, and which of its statements do."""

from collections.abc import Iterator
from typing import Literal

from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.equivalence.alignment import Alignment, renamed_variables
from probemark.analysis.equivalence.hint_readers import are_hints_read
from probemark.analysis.equivalence.referents import Referent, Referents
from probemark.analysis.equivalence.statements import StatementReader, Step
from probemark.analysis.graph import Symbol
from probemark.protocol.sites import Site
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import MODULE, Unit, is_private
from probemark.source.syntax import fingerprint, hints_fingerprint

# none: it means the same.  wording: only text for people differs.  real: anything else.
Weight = Literal["none", "wording", "real"]


@cached_on_first_argument
def meaning_of(edits: Edits) -> "Meaning":
    return Meaning(edits)


class Meaning:
    """A `side` is `OLD` or `NEW`."""

    def __init__(self, edits: Edits) -> None:
        self.edits = edits
        self.referents = (Referents(edits.graphs[OLD]), Referents(edits.graphs[NEW]))

    @cached_on_first_argument
    def weight(self, side: int, symbol: Symbol) -> Weight:
        """How much a symbol's own code differs. What it calls has a weight of its own."""
        if self.edits.indirect.touches(side, symbol):
            return "real"
        if not self.referents[side].dead.live_units(symbol):
            return "none"
        if self.is_stand_in(side, symbol) or not self._may_differ(side, symbol):
            return "none"
        alignment = self.alignment(side, symbol)
        if alignment.is_equivalent:
            return "none"
        # What a module logs as it loads has run once the module imports.
        only_logs = all(step.unit.kind == "variable" and step.is_log for steps in alignment.edited for step in steps)
        return "wording" if only_logs else "real"

    def is_stand_in(self, side: int, symbol: Symbol) -> bool:
        """Whether it is an import, an alias or a plain constant. An edit of one shows in the code that uses it."""
        kind = self.edits.graphs[side].kind(symbol)
        return kind in ("import", "variable") and symbol.name != MODULE and self.referents[side].is_stand_in(symbol)

    def home(self, side: int, symbol: Symbol) -> Symbol:
        """Where a symbol's code is, which may be behind an import, an alias or a base class."""
        graph = self.edits.graphs[side]
        found = graph.resolve(symbol.file, tuple(symbol.name.split("."))) or symbol
        if graph.kind(found) == "variable" and not found.owner:
            referent = self.referents[side].of(found.file, (found.name,))
            return referent.value if referent.kind == "symbol" and not referent.rest else found
        return found

    def alignment(self, side: int, symbol: Symbol) -> Alignment:
        """The steps of a symbol beside those of its partner. Without a partner, all of them are edited."""
        partner = self.partner(side, symbol)
        return self.align(symbol, partner) if side == OLD else self.align(partner, symbol)

    @cached_on_first_argument
    def align(self, old: Symbol | None, new: Symbol | None) -> Alignment:
        sides = [(side, symbol) for side, symbol in enumerate((old, new)) if symbol]
        units = [(side, symbol, unit) for side, symbol in sides for unit in self._definitions(side, symbol)]
        hints = {
            hints_fingerprint(unit.node) for _, _, unit in units if unit.kind == "function" and not unit.is_registered
        }
        keeps_hints = any(
            are_hints_read(self.referents[side], symbol, unit)
            for side, symbol, unit in units
            if unit.kind == "class" or unit.is_registered or len(hints) > 1
        )
        before, after = self._steps(OLD, old, keeps_hints, {}), self._steps(NEW, new, keeps_hints, {})
        if renamed := renamed_variables(before, after):
            before = self._steps(OLD, old, keeps_hints, renamed)
        return Alignment.of(before, after)

    @cached_on_first_argument
    def partner(self, side: int, symbol: Symbol) -> Symbol | None:
        """Where the other version defines what this one defines here. It may have moved, or have another name."""
        other, there = self.edits.counterpart(side, symbol), self.referents[1 - side]
        if symbol.name == MODULE:
            return other
        if there.graph.look_up_global(other.file, other.name.partition(".")[0]):
            top, *members = other.name.split(".")
            found = there.of(other.file, (top,))
            if found.kind != "symbol" or found.rest:
                return other if there.graph.kind(other) == "variable" else None
            home: Symbol = found.value
            return there.graph.resolve(home.file, (home.name, *members)) or (None if members else home)
        if symbol.owner and (owner := self.partner(side, symbol.owner)):
            return there.graph.resolve(owner.file, (*owner.name.split("."), symbol.member))
        return next(self._newcomers_like(side, symbol), None)

    @cached_on_first_argument
    def dead_sites(self, side: int, symbol: Symbol) -> set[Site]:
        dead, units = self.referents[side].dead, self.edits.graphs[side].units(symbol)
        return {site for unit in units if unit.sites for site in dead.sites(symbol.file, unit)}

    def needs_to_run(self, side: int, symbol: Symbol, site: Site) -> bool:
        """Whether a site that the text of an edit touches is in a statement whose meaning differs."""
        if self.edits.indirect.touches(side, symbol):
            return True
        if self.weight(side, symbol) != "real":
            return False
        edited = self.alignment(side, symbol).edited[side]
        is_whole = any(step.term.kind == "guard" for step in edited)
        return (
            is_whole
            or site.kind == "entry"
            or any(site.statement in step.nodes or site.node in step.nodes for step in edited)
        )

    def _may_differ(self, side: int, symbol: Symbol) -> bool:
        """Whether its text differs, or it mentions a name that may now stand for something else."""
        edits, graph = self.edits, self.edits.graphs[side]
        if edits.is_edited(side, symbol):
            return True
        other = edits.counterpart(side, symbol)
        here, there = (
            {edge.to for edge in item.edges(name)} for item, name in ((graph, symbol), (edits.graphs[1 - side], other))
        )
        if {edits.counterpart(side, used) for used in here} != there or edits.star_imports_differ(side, symbol.file):
            return True
        return any(graph.kind(used) in ("import", "variable") and edits.is_edited(side, used) for used in here)

    def _definitions(self, side: int, symbol: Symbol | None) -> list[Unit]:
        return self.referents[side].dead.live_units(symbol) if symbol else []

    def _steps(self, side: int, symbol: Symbol | None, keeps_hints: bool, renamed: dict[str, str]) -> list[Step]:
        identify = self._as_new if side == OLD else lambda found: Referent("symbol", found)
        file = symbol.file if symbol else ""
        readers = (
            StatementReader(self.referents[side], identify, file, unit, renamed)
            for unit in self._definitions(side, symbol)
        )
        return [step for reader in readers for step in reader.steps(keeps_hints)]

    def _as_new(self, symbol: Symbol) -> Referent:
        """What the new version has in place of a symbol of the old one."""
        other = self.edits.counterpart(OLD, symbol)
        if symbol.name and self.edits.graphs[NEW].units(other):
            found = self.referents[NEW].of(other.file, (other.name,))
            return found if found.kind in ("symbol", "library") else Referent("symbol", other)
        return Referent("symbol", (symbol.name and self.partner(OLD, symbol)) or other)

    def _newcomers_like(self, side: int, symbol: Symbol) -> Iterator[Symbol]:
        """The symbols that only the other version has: first those of this name, then private ones with this code."""
        edits, here, there = self.edits, self.edits.graphs[side], self.edits.graphs[1 - side]
        other, unit = edits.counterpart(side, symbol), here.definition(symbol)
        files = dict.fromkeys([other.file, *there.visible_files(other.file), *edits.differing_files])
        candidates = [
            found
            for file in files
            for found in edits.in_file(1 - side, file)
            if there.kind(found) == here.kind(symbol)
            and here.kind(edits.counterpart(1 - side, found)) != here.kind(symbol)
        ]
        yield from (found for found in candidates if found.name == symbol.name)
        if unit and unit.kind in ("function", "variable"):
            for found in candidates:
                definition = there.definition(found)
                may_be_renamed = found.owner == other.owner and (unit.kind == "function" or is_private(symbol.name))
                if may_be_renamed and definition and _code_of(definition) == _code_of(unit):
                    yield found


def _code_of(unit: Unit) -> object:
    return fingerprint(unit.node.body if unit.kind == "function" else getattr(unit.node, "value", unit.node))
