"""Which code has run: of the target itself, and of everything in its reach that the edit touched."""

from __future__ import annotations

import ast
import functools
from collections.abc import Container, Iterable, Iterator, Set
from typing import NamedTuple

from probemark.analysis.coverage_exclusions import excluded_lines
from probemark.analysis.graph import Edge, Link, Symbol
from probemark.analysis.mentions import ON_IMPORT
from probemark.engine.result import Coverage
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.side import Side
from probemark.protocol.sites import Site
from probemark.runtime.process import Message
from probemark.source.outline import Unit

ENTRY = 1  # The index of a function's entry among its sites.


class Gap(NamedTuple):
    """A place that had to run and did not."""

    side: int
    symbol: Symbol
    site: Site

    @property
    def line(self) -> int:
        return int(getattr(self.site.node, "lineno", None) or self.site.node.pattern.lineno)


class Executed:
    """For one side."""

    def __init__(self, lab: Lab, side: Side) -> None:
        self._lab, self._side = lab, side
        self.started: set[int] = set(side.stage.import_hits)  # By any input.
        self.verified: set[int] = set(side.stage.import_hits)  # By inputs on which the versions were seen to agree.
        self.verified_alone = set(self.verified)  # By those of them that ran no other edits.
        self.called: set[int] = set(side.stage.import_hits)  # By the target's own calls, not by what observes them.
        self.own = {number: site for number, site in self._sites(side.own_symbols()) if site.deferred}
        self.entries = {number for number, site in self.own.items() if site.kind == "entry"}
        self._interruptible = self._statements_by_line()

    @functools.cached_property
    def _nearby(self) -> set[int]:
        """The places of the code that the target leads to."""
        return {number for number, _ in self._sites(self._side.near)}

    @property
    def can_pause(self) -> bool:
        """Then it goes on without being entered again, and a worker cannot tell what runs below it."""
        pausing = ast.Yield | ast.YieldFrom | ast.Await | ast.AsyncFor | ast.AsyncWith
        return any(isinstance(node, pausing) for entry in self.entries for node in ast.walk(self.own[entry].node))

    def note_outer_call(self, reply: Message) -> None:
        """The other edits that a recorded caller runs are not the target's to answer for."""
        self.called.update(reply["within"] if "within" in reply else self._nearby.intersection(reply.get("hits", ())))

    def has_entered(self, hits: Iterable[int]) -> bool:
        return not self.entries or not self.entries.isdisjoint(hits)

    @functools.cached_property
    def aims(self) -> set[int]:
        """What the search should try to reach, and keep coming back to."""
        touched = (
            self._side.number(symbol.file, *point) for symbol in self._side.near for point in self._touched(symbol)
        )
        readers = (
            self._side.number(symbol.file, edge.unit, edge.site)
            for symbol in self._side.near
            for edge in self._side.graph.edges(symbol)
            if edge.unit and self._reads_an_edit(edge)
        )
        return {number for number in (*touched, *readers) if number is not None}

    def approach(self) -> set[int]:
        points = ((symbol.file, *point) for symbol, points in self._side.approach.items() for point in points)
        return {number for point in points if (number := self._side.number(*point)) is not None}

    def own_edits(self, kind: str = "statement") -> set[int]:
        own = self._side.own_symbols()[0]
        numbers = (
            self._side.number(own.file, unit, index)
            for unit, index in self._touched(own)
            if unit.sites[index].kind == kind
        )
        return {number for number in numbers if number is not None}

    def focus(self) -> set[int]:
        """The places of the target and of the edited functions near it: each path through them is worth varying."""
        edited = [symbol for symbol in self._side.near if self._touched(symbol)]
        return {*self.own, *self.approach(), *(number for number, _ in self._sites(edited))}

    def verify(self, reply: Message, is_shared: bool) -> None:
        """A statement that an exception cut short has not shown what it does."""
        cut = {number for path, line in reply.get("at", ()) for number in self._interruptible.get((path, line), ())}
        for known in (self.verified,) if is_shared else (self.verified, self.verified_alone):
            known.update(set(reply["hits"]) - cut if cut else reply["hits"], reply.get("viewed", ()))

    def adopt(self, other: Executed, hits: Set[int], symbols: Iterable[Symbol]) -> None:
        """What has run in another lab, of symbols that have the same code there."""
        for symbol in symbols:
            pairs = zip(self._sites([symbol]), other._sites([symbol]), strict=False)
            done = [ours for (ours, _), (theirs, _) in pairs if theirs in hits]
            for known in (self.started, self.verified, self.verified_alone):
                known.update(done)

    def gaps(self, hits: Set[int] | None = None, closed: Container[Site] = ()) -> list[Gap]:
        """Walks from the target through what ran, and through what might have run had the search got there.

        `closed` are places that no call can get to, so that nothing behind them counts.
        """
        side, hits = self._side, self.verified if hits is None else hits
        # Calls that no name shows, such as those by `getattr`. An argument's own operators answer for themselves.
        entered = [symbol for symbol in side.edited if self._entered(symbol) and not symbol.member.endswith("__")]
        pending = [*side.own_symbols(), *entered]
        if side.graph.kind(side.symbol) == "class":
            pending = [side.symbol, *entered, *(item for item in pending[1:] if not item.member.startswith("_"))]
        found, seen = [], set(pending)
        for symbol in pending:
            if symbol not in self._lab.change.cleared:
                missed = (point for point in self._touched(symbol) if not self._has_run(symbol, *point, hits))
                found += [Gap(side.index, symbol, unit.sites[index]) for unit, index in missed]
            for edge in side.graph.edges(symbol):
                if edge.unit and edge.site != ON_IMPORT and edge.unit.sites[edge.site] in closed:
                    continue
                skipped = (
                    edge.unit is not None
                    and edge.site != ON_IMPORT
                    and not self._has_run(symbol, edge.unit, edge.site, hits)
                )
                if (
                    skipped
                    and edge.unit
                    and self._reads_an_edit(edge)
                    and (edge.link == Link.SURE or self._entered(symbol))
                ):
                    found.append(Gap(side.index, symbol, edge.unit.sites[edge.site]))
                if edge.to not in seen and self._matters(symbol, edge, skipped):
                    seen.add(edge.to)
                    pending.append(edge.to)
        return [gap for gap in dict.fromkeys(found) if gap.site not in closed]

    def is_skipped_on_import(self, gap: Gap) -> bool:
        """Behind a condition at the top of its module, which went the other way."""
        units = self._side.graph.units(gap.symbol)
        unit = next(unit for unit in units if gap.site in unit.sites)
        was_run = {item: self._side.number(gap.symbol.file, item, ENTRY) in self.started for item in units}
        return bool(unit.guards) and (not gap.site.deferred or (not was_run[unit] and any(was_run.values())))

    def coverage(self, hits: Set[int] | None = None) -> Coverage:
        hits = self.started if hits is None else hits
        lines: dict[int, bool] = {}
        branches = []
        own = self._in_own_text()
        for number, site in own.items():
            if site.kind == "statement" or (site.kind == "handler" and isinstance(site.node, ast.ExceptHandler)):
                lines[site.node.lineno] = lines.get(site.node.lineno, False) or number in hits
            elif site.kind in ("true", "false") and not isinstance(getattr(site.node, "test", None), ast.Constant):
                branches.append((site.node, number in hits))
        outline = self._side.graph.version.outline(self._side.symbol.file)
        if outline and (not all(lines.values()) or any("pragma" in outline.lines[line - 1] for line in lines)):
            settings = self._lab.change.settings(self._side.symbol.file, self._side.index)
            excluded = excluded_lines(outline, settings.folder)
            lines = {line: reached for line, reached in lines.items() if line not in excluded}
            # With one way out excluded, there is no choice left to count.
            branches = [
                (node, taken)
                for node, taken in branches
                if excluded.isdisjoint(item.lineno for item in (node, *node.body[:1], *node.orelse[:1]))
            ]
        unreached = tuple(sorted(line for line, reached in lines.items() if not reached))
        done = tuple(sorted(line for line, reached in lines.items() if reached))
        return Coverage(len(lines), unreached, len(branches), sum(reached for _, reached in branches), done)

    def _in_own_text(self) -> dict[int, Site]:
        written = [symbol for symbol in self._side.own_symbols() if self._side.symbol in (symbol, symbol.owner)]
        return {number: site for number, site in self._sites(written) if site.deferred}

    def _matters(self, user: Symbol, edge: Edge, skipped: bool) -> bool:
        kind = self._side.graph.kind(edge.to)
        if kind == "class":
            return edge.link != Link.BY_NAME
        if kind != "function":
            return edge.link != Link.IMPLIED
        if self._entered(edge.to):
            return True
        # A constructor or a method by that name may be behind any statement that never ran.
        return edge.link == Link.SURE or (edge.link == Link.BY_NAME and skipped and self._entered(user))

    def _reads_an_edit(self, edge: Edge) -> bool:
        graph, edits, side = self._side.graph, self._lab.edits, self._side.index
        if edge.link == Link.IMPLIED or edge.site == ON_IMPORT or graph.kind(edge.to) == "function":
            return False
        behind = graph.nearest([edge.to], 12, Link.SURE) if graph.kind(edge.to) != "class" else [edge.to]
        if graph.kind(edge.to) == "import":  # An edited function answers for itself.
            behind = [item for item in behind[:2] if graph.kind(item) != "function"]
        return any(edits.is_edited(side, item) for item in behind)

    def _touched(self, symbol: Symbol) -> list[tuple[Unit, int]]:
        return self._lab.edits.touched(self._side.index, symbol)

    def _has_run(self, symbol: Symbol, unit: Unit, index: int, hits: Set[int]) -> bool:
        if not unit.sites[index].deferred and (symbol.file, unit) not in self._side.early:
            return self._side.graph.version.path_of(symbol.file) in self._side.stage.files
        return self._side.number(symbol.file, unit, index) in hits

    def _entered(self, symbol: Symbol) -> bool:
        units = (unit for unit in self._side.graph.units(symbol) if unit.kind == "function")
        return any(self._side.number(symbol.file, unit, ENTRY) in self.called for unit in units)

    def _sites(self, symbols: list[Symbol]) -> Iterator[tuple[int, Site]]:
        for symbol in symbols:
            for unit in self._side.graph.units(symbol):
                base = self._side.number(symbol.file, unit, 0) if unit.kind == "function" else None
                yield from enumerate(unit.sites, base) if base is not None else ()

    def _statements_by_line(self) -> dict[tuple[str, int], list[int]]:
        """Edited statements that do something with the result of what they call."""
        found: dict[tuple[str, int], list[int]] = {}
        for symbol in self._side.edited:
            path = self._side.graph.version.path_of(symbol.file)
            for unit, index in self._touched(symbol):
                node, number = unit.sites[index].node, self._side.number(symbol.file, unit, index)
                uses_result = isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign) or (
                    isinstance(node, ast.Return) and not isinstance(node.value, ast.Call)
                )
                if number is not None and uses_result:
                    for line in range(node.lineno, node.end_lineno + 1):
                        found.setdefault((path, line), []).append(number)
        return found
