"""Which code has run in one version: of the target itself, and of everything in its reach that the edit touched."""

from __future__ import annotations

import ast
import functools
from collections.abc import Container, Iterable, Iterator, Set
from dataclasses import dataclass
from typing import NamedTuple

from probemark.analysis.coverage_exclusions import excluded_lines
from probemark.analysis.edits import NEW, OLD, Point
from probemark.analysis.graph import Edge, Link, Symbol
from probemark.analysis.impact.members import edited_declarations, member_changes
from probemark.analysis.mentions import ON_IMPORT
from probemark.protocol.observation import Observation
from probemark.protocol.sites import Site
from probemark.search.sides.side import Side
from probemark.source.outline import Unit

ENTRY = 1  # The index of a function's entry among its sites.
MOST_BEHIND = 12  # Of the symbols that a variable is made from.


class RequiredSite(NamedTuple):
    """A site that has to run before the edit can be called harmless."""

    symbol: Symbol
    site: Site
    is_edited: bool  # Otherwise it reads an edited constant or class.


@dataclass(frozen=True)
class Coverage:
    """The lines and branches of the target's own text that inputs reached."""

    reached_lines: tuple[int, ...] = ()
    unreached_lines: tuple[int, ...] = ()
    branches: int = 0
    branches_reached: int = 0

    @property
    def lines(self) -> int:
        return len(self.reached_lines) + len(self.unreached_lines)


class EditCoverage:
    """Its sets hold the numbers of sites."""

    def __init__(self, side: Side) -> None:
        self.side, on_import = side, side.loaded.import_hits
        self._on_import = frozenset(on_import)
        self.started = set(on_import)  # By any input.
        self.agreed = set(on_import)  # By inputs on which the versions were seen to agree.
        self.agreed_alone = set(on_import)  # By those of them that ran no other edits.
        self.called: set[int] = set()  # By the target's own calls, not by what observes them.
        self.own = {number: site for number, site in self._sites(side.own_symbols()) if site.deferred}
        self._entries = {number for number, site in self.own.items() if site.kind == "entry"}
        self._is_behind_an_edit = functools.cache(self._leads_to_edited_data)

    @functools.cached_property
    def aims(self) -> set[int]:
        """The sites that a search should try to reach, and keep coming back to."""
        return self._numbers(self._aimed_points())

    def has_run_edit(self, seen: Observation) -> bool:
        """Whether a run's call entered the target and got as far as edited code."""
        return self.has_entered(seen.hits.call) and not self.aims.isdisjoint(seen.hits.call)

    def has_run_edit_below_target(self, seen: Observation) -> bool:
        """Whether a run got to edited code, and, where that is known, in a function that the target's call led to."""
        if not self.has_run_edit(seen):
            return False
        entries = self._numbers((symbol, (unit, ENTRY)) for symbol, (unit, _) in self._aimed_points())
        return seen.hits.below_target is None or not entries.isdisjoint(seen.hits.below_target)

    def approach(self) -> set[int]:
        """The sites on the way from the target to an edit."""
        return self._numbers((symbol, point) for symbol, points in self.side.approach.items() for point in points)

    def focus(self) -> set[int]:
        """The sites of the target and of the edited functions near it: each path through them is worth varying."""
        edited = filter(self.side.touched, self.side.near)
        return {*self.own, *self.approach(), *(number for number, _ in self._sites(edited))}

    def own_edits(self, kind: str) -> set[int]:
        """The edited sites of one kind in the target itself."""
        own = self.side.own_symbols()[0]
        return self._numbers(
            (own, (unit, index)) for unit, index in self.side.touched(own) if unit.sites[index].kind == kind
        )

    def has_entered(self, hits: Iterable[int]) -> bool:
        """Whether a run with these hits called the target."""
        return not self._entries or not self._entries.isdisjoint(hits)

    def is_sure_to_end(self, hits: Iterable[int]) -> bool:
        """Whether a run with these hits entered no loop. Then only recursion keeps it going, and that has a limit."""
        sites = dict(self._sites(self.side.near))
        loops = ast.While | ast.For | ast.AsyncFor | ast.comprehension | ast.GeneratorExp | ast.ListComp
        return all(hit in sites and not isinstance(sites[hit].parent, loops) for hit in hits)

    def entry_points(self) -> list[int] | None:
        """The sites at which the target's code starts to run, or None if it can also resume after a pause."""
        pausing = ast.Yield | ast.YieldFrom | ast.Await | ast.AsyncFor | ast.AsyncWith
        if any(isinstance(node, pausing) for entry in self._entries for node in ast.walk(self.own[entry].node)):
            return None
        # A lambda or a generator expression starts at an arm, and may run after the target has returned.
        return sorted(number for number, site in self.own.items() if site.kind in ("entry", "arm"))

    def note_outer_call(self, seen: Observation) -> None:
        """Counts what ran below the target in a call of its caller. The caller's other edits are not the target's."""
        below = seen.hits.below_target
        self.called.update(self._nearby.intersection(seen.hits.call) if below is None else below)

    def note_agreement(self, seen: Observation, ran_other_edits: bool) -> None:
        """Counts the sites of a run on which the versions agreed, but for statements that an exception cut short."""
        hits: Iterable[int] = seen.hits.call
        if seen.failure:
            hits = set(hits).difference(*(self._interruptible.get(frame, ()) for frame in seen.failure.frames))
        self.agreed.update(hits, seen.hits.viewing)
        if not ran_other_edits:
            self.agreed_alone.update(hits, seen.hits.viewing)

    def translated(self, other: EditCoverage, hits: Set[int], symbols: Iterable[Symbol]) -> set[int]:
        """Our numbers for the hits of another search, in symbols that have the same code there."""
        pairs = (
            pair for symbol in symbols for pair in zip(self._sites([symbol]), other._sites([symbol]), strict=False)
        )
        return {ours for (ours, _), (theirs, _) in pairs if theirs in hits}

    def required(self, hits: Set[int], closed: Container[Site] = ()) -> dict[RequiredSite, bool]:
        """Every site that has to run, and whether it is among `hits`.

        It walks from the target through what ran, and through what might have run had the search got there. `closed`
        are sites that no call can get to, so that nothing behind them counts.
        """
        return self._walk(hits, closed)[0]

    def symbols_in_reach(self) -> list[Symbol]:
        """All that the walk of `required` passes, with the sites that have run so far."""
        return self._walk(self.started, ())[1]

    def _starts(self) -> list[Symbol]:
        """The target's own code. For a class, that is the methods which its existing users can get at."""
        side, (home, *methods) = self.side, self.side.own_symbols()
        changes = member_changes(side.edits, home if side.index == NEW else side.edits.counterpart(OLD, home))
        return [
            home,
            *(edited_declarations(side.edits, side.index, home) if side.graph.kind(home) == "class" else ()),
            *(item for item in methods if item.member in changes.certain and side.touched(item)),
            *(item for item in methods if not item.member.startswith("_") and side.meaning.partner(side.index, item)),
            # Code that names a method which is gone must be run with an object that had it.
            *(item for item in side.distant if not side.meaning.partner(side.index, item)),
        ]

    def _walk(self, hits: Set[int], closed: Container[Site]) -> tuple[dict[RequiredSite, bool], list[Symbol]]:
        side, meaning = self.side, self.side.meaning
        pending = list(dict.fromkeys(self._starts()))
        # Calls that no name shows, such as those by `getattr`. An argument's own operators answer for themselves.
        entered = (symbol for symbol in side.edited if self._was_called(symbol) and not symbol.member.endswith("__"))
        pending += [symbol for symbol in entered if symbol not in pending]
        found, seen = {}, set(pending)
        for symbol in pending:
            for unit, index in side.touched(symbol):
                site = unit.sites[index]
                if meaning.needs_to_run(side.index, symbol, site) and not self._is_dead(symbol, site):
                    found[RequiredSite(symbol, site, True)] = self._has_run(symbol, unit, index, hits)
            for unit, index in self._returns_behind_header(symbol):
                found[RequiredSite(symbol, unit.sites[index], True)] = self._has_run(symbol, unit, index, hits)
            for edge in side.graph.edges(symbol):
                has_run = True
                if edge.unit and edge.site != ON_IMPORT:
                    if edge.unit.sites[edge.site] in closed:
                        continue
                    has_run = self._has_run(symbol, edge.unit, edge.site, hits)
                    site = edge.unit.sites[edge.site]
                    if not has_run and self._is_dead(symbol, site):
                        continue
                    is_sure = edge.link == Link.SURE or self._was_entered(symbol)
                    if is_sure and self._reads_an_edit(edge) and self._may_feel(symbol, site, edge.to):
                        found[RequiredSite(symbol, site, False)] = has_run
                if edge.to not in seen and self._may_lead_on(symbol, edge, has_run):
                    seen.add(edge.to)
                    pending.append(edge.to)
        return {required: has_run for required, has_run in found.items() if required.site not in closed}, pending

    def _returns_behind_header(self, symbol: Symbol) -> Iterator[Point]:
        """The `return` statements of a route with an edited decorator or hint, which may act on what it returns."""
        side = self.side
        if side.loaded.host.launch.application and side.meaning.weight(side.index, symbol) == "real":
            for unit, at in side.touched(symbol):
                if unit.sites[at].node is unit.node and getattr(unit.node, "decorator_list", None):
                    statements = ((index, site) for index, site in enumerate(unit.sites) if site.kind == "statement")
                    yield from ((unit, index) for index, site in statements if isinstance(site.node, ast.Return))

    def _is_dead(self, symbol: Symbol, site: Site) -> bool:
        return site in self.side.meaning.dead_sites(self.side.index, symbol)

    def _may_feel(self, reader: Symbol, site: Site, read: Symbol) -> bool:
        """Whether a site reads something whose edit is more than another spelling."""
        side, meaning = self.side, self.side.meaning
        if meaning.is_stand_in(side.index, read) and not side.edits.indirect.touches(side.index, read):
            return meaning.needs_to_run(side.index, reader, site)
        behind = [read] if side.graph.kind(read) == "class" else side.graph.nearest([read], MOST_BEHIND, Link.SURE)
        return any(meaning.weight(side.index, symbol) == "real" for symbol in behind)

    def is_skipped_on_import(self, required: RequiredSite) -> bool:
        """Whether a site is behind a condition at the top of its module, which went the other way."""
        units = self.side.graph.units(required.symbol)
        if not any(unit.guards for unit in units):
            return False
        home = next(unit for unit in units if required.site in unit.sites)
        entered = [unit for unit in units if self.side.number(required.symbol.file, unit, ENTRY) in self.started]
        return bool(home.guards) and (not required.site.deferred or (bool(entered) and home not in entered))

    def line_coverage(self, hits: Set[int]) -> Coverage:
        """How much of the target's own text these hits cover, without the lines that the project excludes."""
        side, lines, branches = self.side, dict[int, bool](), []
        written_here = (symbol for symbol in side.own_symbols() if side.symbol in (symbol, symbol.owner))
        for number, site in self._sites(written_here):
            if not site.deferred:
                continue
            if site.kind == "statement" or isinstance(site.node, ast.ExceptHandler):
                lines[site.node.lineno] = lines.get(site.node.lineno, False) or number in hits
            elif site.kind in ("true", "false") and not isinstance(getattr(site.node, "test", None), ast.Constant):
                branches.append((site.node, number in hits))
        outline, excluded = side.version.outline(side.symbol.file), frozenset[int]()
        # Reading coverage.py's settings is slow, so it is done only where they can matter.
        if outline and (not all(lines.values()) or any("pragma" in outline.lines[line - 1] for line in lines)):
            excluded = excluded_lines(outline, side.version.settings(side.symbol.file).folder)
        counted = sorted(lines.keys() - excluded)
        # With one way out excluded, there is no choice left to count.
        taken = [
            is_taken
            for node, is_taken in branches
            if excluded.isdisjoint(part.lineno for part in (node, *node.body[:1], *node.orelse[:1]))
        ]
        reached = tuple(line for line in counted if lines[line])
        return Coverage(reached, tuple(line for line in counted if not lines[line]), len(taken), sum(taken))

    @functools.cached_property
    def _nearby(self) -> set[int]:
        return {number for number, _ in self._sites(self.side.near)}

    @functools.cached_property
    def _interruptible(self) -> dict[tuple[str, int], list[int]]:
        """By path and line, the edited statements that do something with the result of what they call."""
        found: dict[tuple[str, int], list[int]] = {}
        for symbol in self.side.edited:
            for unit, index in self.side.touched(symbol):
                node, number = unit.sites[index].node, self.side.number(symbol.file, unit, index)
                is_assignment = isinstance(node, ast.Assign | ast.AugAssign | ast.AnnAssign)
                is_computed_return = isinstance(node, ast.Return) and not isinstance(node.value, ast.Call)
                if number is not None and (is_assignment or is_computed_return):
                    for line in range(node.lineno, node.end_lineno + 1):
                        found.setdefault((self.side.version.path_of(symbol.file), line), []).append(number)
        return found

    def _may_lead_on(self, user: Symbol, edge: Edge, has_run: bool) -> bool:
        """Whether what an edge points to may run on behalf of the target."""
        kind = self.side.graph.kind(edge.to)
        if kind == "class":
            return edge.link != Link.BY_NAME
        if kind != "function":
            return edge.link != Link.IMPLIED
        # A constructor or a method by that name may be behind any statement that never ran.
        may_be_behind = edge.link == Link.BY_NAME and not has_run and self._was_entered(user)
        return edge.link == Link.SURE or may_be_behind or self._was_entered(edge.to)

    def _reads_an_edit(self, edge: Edge) -> bool:
        return edge.link != Link.IMPLIED and edge.site != ON_IMPORT and self._is_behind_an_edit(edge.to)

    def _leads_to_edited_data(self, symbol: Symbol) -> bool:
        """Whether a symbol is an edited constant or class, or is made from one. An edited function is neither."""
        graph, kind = self.side.graph, self.side.graph.kind(symbol)
        if kind == "function":
            return False
        behind = [symbol] if kind == "class" else graph.nearest([symbol], MOST_BEHIND, Link.SURE)
        if kind == "import":
            behind = [imported for imported in behind[:2] if graph.kind(imported) != "function"]
        return any(map(self.side.is_edited, behind))

    def _has_run(self, symbol: Symbol, unit: Unit, index: int, hits: Set[int]) -> bool:
        if not unit.sites[index].deferred and (symbol.file, unit) not in self.side.counted_on_import:
            return self.side.version.path_of(symbol.file) in self.side.loaded.files
        return self.side.number(symbol.file, unit, index) in hits

    def _was_entered(self, symbol: Symbol) -> bool:
        """Whether a function ran in a call, or during the import."""
        return self._was_called(symbol) or not self._on_import.isdisjoint(self._entries_of(symbol))

    def _was_called(self, symbol: Symbol) -> bool:
        return not self.called.isdisjoint(self._entries_of(symbol))

    def _entries_of(self, symbol: Symbol) -> Iterator[int | None]:
        units = (unit for unit in self.side.graph.units(symbol) if unit.kind == "function")
        return (self.side.number(symbol.file, unit, ENTRY) for unit in units)

    def _aimed_points(self) -> list[tuple[Symbol, Point]]:
        """The edited places in the target's reach, and those that read an edited value."""
        side = self.side
        edited = ((symbol, point) for symbol in side.near for point in side.touched(symbol))
        edges = ((symbol, edge) for symbol in side.near for edge in side.graph.edges(symbol))
        readers = (
            (symbol, (edge.unit, edge.site)) for symbol, edge in edges if edge.unit and self._reads_an_edit(edge)
        )
        return [*edited, *readers]

    def _numbers(self, points: Iterable[tuple[Symbol, Point]]) -> set[int]:
        numbers = (self.side.number(symbol.file, *point) for symbol, point in points)
        return {number for number in numbers if number is not None}

    def _sites(self, symbols: Iterable[Symbol]) -> Iterator[tuple[int, Site]]:
        """The numbered sites of those symbols that are instrumented functions."""
        for symbol in symbols:
            for unit in self.side.graph.units(symbol):
                if unit.kind == "function" and (base := self.side.number(symbol.file, unit, 0)) is not None:
                    yield from enumerate(unit.sites, base)
