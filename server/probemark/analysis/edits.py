"""What differs between two versions: which symbols, and which places inside them."""

import ast
import difflib
import functools
from collections.abc import Iterator
from typing import Any

from probemark.analysis.data_files import DataEdits
from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.indirect_edits import IndirectEdits
from probemark.source.memo import cached_on_first_argument
from probemark.source.moved_files import moved_files
from probemark.source.outline import STAR, Kind, Unit
from probemark.source.syntax import BLOCKS, fingerprint, header_fingerprint

OLD, NEW = 0, 1

Point = tuple[Unit, int]  # A site, by its index in a unit.


class Edits:
    """The differences between two versions, worked out on demand. A `side` is `OLD` or `NEW`."""

    def __init__(self, old: Graph, new: Graph, renamed: tuple[Symbol, Symbol] | None = None) -> None:
        """`renamed` pairs two targets that stand for each other although their names or files differ."""
        self.graphs = (old, new)
        self._renamed = renamed

    @functools.cached_property
    def differing_files(self) -> list[str]:
        """The source files whose text differs, or that only one version has."""
        old, new = (graph.version.untracked for graph in self.graphs)
        code = (file for file in {*old.overlay, *new.overlay} if old.holds_code(file) or new.holds_code(file))
        return sorted(file for file in code if old.read(file) != new.read(file))

    @functools.cached_property
    def indirect(self) -> IndirectEdits:
        return IndirectEdits(self.graphs, self.differing_files, self.moved[OLD])

    @property
    def data(self) -> DataEdits:
        return self.indirect.data

    @functools.cached_property
    def moved(self) -> tuple[dict[str, str], dict[str, str]]:
        """For each side, the other side's name for each renamed file."""
        found = moved_files(self.graphs[OLD].version, self.graphs[NEW].version)
        return found, {new: old for old, new in found.items()}

    def names_of(self, file: str) -> tuple[str, str]:
        """The old and the new name of a file, given its new name."""
        return self.moved[NEW].get(file, file), file

    def kinds(self, symbol: Symbol) -> tuple[Kind | None, Kind | None]:
        """The kind that a symbol of the new version has in the old version and in the new."""
        return self.graphs[OLD].kind(self.counterpart(NEW, symbol)), self.graphs[NEW].kind(symbol)

    def counterpart(self, side: int, symbol: Symbol) -> Symbol:
        """The other side's name for this side's symbol, following renamed files and the renamed target."""
        if symbol.file in self.moved[side]:
            return Symbol(self.moved[side][symbol.file], symbol.name)
        if self._renamed is None or symbol.file != self._renamed[side].file:
            return symbol
        here, there = self._renamed[side], self._renamed[1 - side]
        if symbol == here:
            return there
        top, dot, rest = symbol.name.partition(".")
        same_top = top == here.name.partition(".")[0]
        return Symbol(there.file, there.name.partition(".")[0] + dot + rest if same_top else symbol.name)

    @cached_on_first_argument
    def is_edited(self, side: int, symbol: Symbol) -> bool:
        """Whether the symbol's code differs from its counterpart's, or looks at something that does."""
        if self.indirect.touches(side, symbol):
            return True
        here, there, other = self.graphs[side], self.graphs[1 - side], self.counterpart(side, symbol)
        if other.name == symbol.name and here.version.read(symbol.file) == there.version.read(other.file):
            return False
        ours, theirs = here.units(symbol), there.units(other)
        return len(ours) != len(theirs) or not all(map(Unit.same_code, ours, theirs))

    def in_file(self, side: int, file: str) -> list[Symbol]:
        """The edited symbols that this side has in the file."""
        version, other = self.graphs[side].version, self.counterpart(side, Symbol(file, ""))
        is_alike = version.read(file) == self.graphs[1 - side].version.read(other.file)
        if self._renamed is None and is_alike and not self.indirect.may_touch(file if side == NEW else other.file):
            return []
        symbols = (Symbol(file, name) for name in self.graphs[side].names_in(file))
        return [symbol for symbol in symbols if self.is_edited(side, symbol)]

    def star_imports_differ(self, side: int, file: str) -> bool:
        return self.is_edited(side, Symbol(file, STAR))

    def imports_differ(self, file: str) -> bool:
        """Whether the file's top-level `import x` statements differ between the versions.

        An edit from `import a.b` to `import a.c` changes no name, and can still break the module.
        """
        outlines = [graph.version.outline(file) for graph in self.graphs]
        bodies = [outline.tree.body if outline else [] for outline in outlines]
        old, new = ([fingerprint(node) for node in body if isinstance(node, ast.Import)] for body in bodies)
        return old != new

    @cached_on_first_argument
    def touched(self, side: int, symbol: Symbol) -> list[Point]:
        """The places in this side's symbol that must run before its edit can be called harmless."""
        ours = self.graphs[side].units(symbol) if self.is_edited(side, symbol) else []
        theirs = self._counterpart_units(side, symbol) if ours else []
        return _touched_points(ours, theirs, self.indirect.statements(side, symbol))

    def data_named_by(self, symbol: Symbol) -> list[str]:
        """The edited data files that this symbol of the new version names."""
        units = self.graphs[NEW].units(symbol)
        return [data for unit in units for _, data in self.data.mentions(symbol.file, unit)]

    def _counterpart_units(self, side: int, symbol: Symbol) -> list[Unit]:
        """The units that define this symbol on the other side, also for a function that was moved or renamed."""
        here, there, other = self.graphs[side], self.graphs[1 - side], self.counterpart(side, symbol)
        if there.kind(other) == here.kind(symbol):
            return there.units(other)
        unit = here.definition(symbol)
        if unit is None or unit.kind != "function":
            return []
        body = fingerprint(unit.node.body)
        for file in dict.fromkeys([other.file, *there.visible_files(other.file), *here.visible_files(symbol.file)]):
            for candidate in self.in_file(1 - side, file):
                definition = there.definition(candidate)
                gone = here.kind(self.counterpart(1 - side, candidate)) != "function"
                if definition and definition.kind == "function" and gone and fingerprint(definition.node.body) == body:
                    return there.units(candidate)
        return []


def _touched_points(ours: list[Unit], theirs: list[Unit], indirect: list[ast.stmt]) -> list[Point]:
    """The sites that must run, in those of our statements that theirs lack or that count as edited indirectly."""
    statements, others = _keyed_statements(ours), _keyed_statements(theirs)
    keys = [[key for key, _, _ in side] for side in (statements, others)]
    blocks = difflib.SequenceMatcher(None, keys[0], keys[1], autojunk=False).get_matching_blocks()
    kept = {index for block in blocks for index in range(block.a, block.a + block.size)}
    headers = {key[-1] for key in keys[1]}
    points: list[Point] = []
    for position, (key, unit, node) in enumerate(statements):
        if position not in kept or node in indirect:
            points += [(unit, index) for index in _sites_to_run(unit, node, only_moved=key[-1] in headers)]
    if not points:  # Only hints changed, or code was only taken out: it must still have been called.
        points = [(unit, 1) for unit in ours if unit.kind == "function"][:1]
    return points


def _keyed_statements(units: list[Unit]) -> list[tuple[Any, Unit, Any]]:
    """The key, unit and node of each statement and clause. A key is its header and the kinds of block around it."""
    found = []

    def visit(unit: Unit, node: Any, path: tuple[Any, ...]) -> None:
        header = header_fingerprint(node)
        if node is unit.node and unit.kind == "function":
            header = (header[0], *header[2:])  # A renamed function is paired by its body.
        if isinstance(node, ast.AnnAssign) and node.value is not None:
            header = header_fingerprint(ast.Assign([node.target], node.value))
        found.append(((path, header), unit, node))
        for block in sorted(BLOCKS):
            for child in getattr(node, block, ()):
                visit(unit, child, (*path, type(node).__name__, block))

    for unit in units:
        if unit.sites:
            visit(unit, unit.node, (unit.guard_fingerprint,))
    return found


def _sites_to_run(unit: Unit, node: Any, only_moved: bool) -> Iterator[int]:
    """The indexes of the sites that must run for one edited statement or clause to count as executed."""
    for index, site in enumerate(unit.sites):
        if site.kind == "handler":
            needed = site.node is node
        elif site.statement is not node or site.kind == "compare":
            needed = False
        elif site.kind in ("true", "false"):
            # An edited condition must go both ways. A loop that runs is enough: many end only by `break`.
            needed = not only_moved and (site.kind == "true" or isinstance(node, ast.If))
        else:
            needed = not (site.kind == "statement" and node is unit.node and unit.kind == "function")
        if needed:
            yield index
