"""The ledger as it applies to one version of a project: each record with the target that it is about now."""

import ast
import dataclasses
import functools
import hashlib
from collections.abc import Iterable

from probemark.analysis.edits import Edits
from probemark.analysis.graph import Graph, Symbol
from probemark.analysis.placeholders import body_without_docstring, is_unwritten
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import as_input, renamed
from probemark.ledger.bisim import read_bisim
from probemark.ledger.history import source_before_removal
from probemark.ledger.record import UNWRITTEN, Kind, Record
from probemark.ledger.store import Contents, read_ledger
from probemark.source.outline import Outline, outline_of
from probemark.source.syntax import Unparsable

RUNNABLE: tuple[Kind, ...] = ("witness", "suggested")


@dataclasses.dataclass(frozen=True)
class LedgerEntry:
    """A record of the ledger, and where it is stored."""

    place: str  # Of its file, which may still be under the target's former name.
    record: Record

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.record.file, self.record.target)

    @functools.cached_property
    def input(self) -> Input:
        """It is observed as its witness was, so that a stored witness keeps its meaning."""
        as_version_1 = self.record.expected is not None and self.record.expected.version == 1
        return dataclasses.replace(as_input(self.record.setup, self.record.call), as_version_1=as_version_1)


class LedgerIndex:
    """The ledger's entries by target. It is read once, when it is first needed."""

    def __init__(self, edits: Edits, inherited: Iterable[LedgerEntry] = ()) -> None:
        """`inherited` adds the entries of another target, which one of this version is compared with."""
        self._inherited = inherited
        self._old, self._new = edits.graphs

    @functools.cached_property
    def contents(self) -> Contents:
        """Our own records, and those of bisim's that the user has not answered anew."""
        own = read_ledger(self._new.version.root, self._new.version.overlay)
        foreign, damaged = read_bisim(self._new.version, self.is_attribute)
        answered = {(item.file, item.target, item.id): item.kind for item in own.records.values()}
        for place, record in foreign.items():
            answer = answered.get((record.file, record.target, record.id))
            if answer is None or (record.kind == "witness" and answer != "witness"):
                own.records[place] = record
        return Contents(own.records, own.damaged + damaged)

    def is_attribute(self, file: str, name: str) -> bool:
        """Whether this member is read without a call, as a variable or a property is."""
        found = self._new.resolve(file, tuple(name.split(".")))
        unit = self._new.definition(found) if found else None
        marks = map(ast.unparse, unit.node.decorator_list) if unit and unit.kind == "function" else ()
        return bool(unit and unit.kind == "variable") or any(mark.endswith("property") for mark in marks)

    @functools.cached_property
    def by_target(self) -> dict[Symbol, list[LedgerEntry]]:
        filed: dict[Symbol, list[LedgerEntry]] = {}
        for place, record in self.contents.records.items():
            filed.setdefault(Symbol(record.file, record.target), []).append(LedgerEntry(place, record))
        found: dict[Symbol, list[LedgerEntry]] = {}
        for symbol, entries in filed.items():
            stays = self.exists(symbol) or all(map(self._is_waiting, entries))
            home = symbol if stays else self._successor(symbol, entries) or symbol
            found.setdefault(home, []).extend(rehomed(entry, home) for entry in entries)
        for entry in self._inherited:
            found.setdefault(entry.symbol, []).append(entry)
        return found

    def entries(self, symbol: Symbol, *kinds: Kind) -> list[LedgerEntry]:
        """A target's entries of these kinds. Without `kinds`, all, even those that wait for it to be written."""
        filed = self.by_target.get(symbol, ())
        return [item for item in filed if not kinds or (item.record.kind in kinds and not self._is_waiting(item))]

    def witnessed(self) -> list[Symbol]:
        return [symbol for symbol in self.by_target if self.entries(symbol, "witness")]

    def exists(self, symbol: Symbol) -> bool:
        """Whether the new version has this target. A file that does not parse has lost nothing yet."""
        return bool(self._new.version.syntax_error(symbol.file)) or is_defined(self._new, symbol)

    def _is_waiting(self, entry: LedgerEntry) -> bool:
        """Whether the entry's target is being minted, and neither version has its code. That breaks no witness."""
        if self._new.version.syntax_error(entry.symbol.file):
            return False
        units = (graph.definition(entry.symbol) for graph in (self._old, self._new))
        return entry.record.code == UNWRITTEN and all(unit is None or is_unwritten(unit.node) for unit in units)

    def _successor(self, symbol: Symbol, entries: list[LedgerEntry]) -> Symbol | None:
        """What a missing target became: the one with its body under another name, or its name in another file."""
        version, before = self._new.version, self._last_seen(symbol)
        bodies = {body_digest(before, symbol.name), *(entry.record.code for entry in entries)} - {""}
        is_committed = not is_defined(self._old, symbol)
        files = dict.fromkeys([symbol.file, *version.overlay, *version.sources_with(symbol.member)])
        candidates = [
            Symbol(file, name)
            for file in filter(version.holds_code, files)
            for name in version.targets(file)
            if name.count(".") == symbol.name.count(".")
            and not (file == symbol.file and before and name in before.names)
            and (is_committed or not self._old.units(Symbol(file, name)))
        ]
        alike = [item for item in candidates if body_digest(version.outline(item.file), item.name) in bodies]
        # Without a baseline to say that it is new there, a namesake may be a stranger.
        namesakes = [item for item in candidates if item.name == symbol.name and not is_committed]
        choices = ([item for item in alike if item.member == symbol.member], alike, namesakes)
        return next((found[0] for found in choices if len(found) == 1), None)

    def _last_seen(self, symbol: Symbol) -> Outline | None:
        """The latest text of a missing target's file that still had it, from the baseline or from git's history."""
        if self._old.units(symbol):
            return self._old.version.outline(symbol.file)
        for name in reversed(symbol.name.split(".")):
            try:
                outline = outline_of(source_before_removal(self._new.version.root, symbol.file, name))
            except Unparsable:
                continue
            if symbol.name in outline.names:
                return outline
        return None


def is_defined(graph: Graph, symbol: Symbol) -> bool:
    """Whether this version has the symbol, be it through an import or a base class."""
    return bool(graph.units(symbol)) or graph.resolve(symbol.file, tuple(symbol.name.split("."))) is not None


def body_digest(outline: Outline | None, name: str) -> str:
    """A hash of a target's body, which is the same whatever the target is called, also where it calls itself."""
    unit = outline.definition(name) if outline else None
    if unit is None or unit.kind not in ("function", "class"):
        return ""
    text = "\n".join(map(ast.unparse, body_without_docstring(unit.node)))
    return hashlib.sha256(renamed(text, name, "_" + "._" * name.count(".")).encode(errors="replace")).hexdigest()[:12]


def rehomed(entry: LedgerEntry, home: Symbol) -> LedgerEntry:
    """The entry with its file, its target and the names in its code changed to those of `home`."""
    record = entry.record
    if home == entry.symbol:
        return entry
    setup, call = (renamed(code, record.target, home.name) for code in (record.setup, record.call))
    expected = record.expected
    if expected and expected.expression:
        expression = renamed(expected.expression, record.target, home.name)
        expected = dataclasses.replace(expected, shown=expression, expression=expression)
    moved = dataclasses.replace(record, file=home.file, target=home.name, setup=setup, call=call, expected=expected)
    return LedgerEntry(entry.place, moved)
