"""One target, imported in one version or two, ready to be given inputs."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Collection

from probemark.analysis.approach import approach
from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW, OLD, Edits
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.mentions import ON_IMPORT
from probemark.engine.change import Change
from probemark.engine.searching.gathering import gather
from probemark.engine.searching.side import Side
from probemark.engine.witnessing.book import RUNNABLE
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.recipes.recipe import Name, Node, Signature
from probemark.inputs.recipes.render import Input, Scope, render
from probemark.inputs.recipes.written import is_among
from probemark.runtime.loaded_module import LoadedModule, Placed
from probemark.runtime.process import Message
from probemark.runtime.runners import Limits, Runners
from probemark.source.outline import is_private

SEARCH_LIMITS = Limits(steps=30_000, seconds=0.25)
PATIENT_LIMITS = Limits(steps=2_000_000, seconds=2.0, total=6.0)
NEAR_AT_FIRST = 25
NEAR_LATER = 160
MOST_WATCHED = 25
MOST_CALLERS = 10


class Lab:
    def __init__(self, change: Change, symbols: dict[int, Symbol], deep: bool, volatile: str | None = None) -> None:
        """`symbols` names the target on each side. The first side is the baseline, whose interface the inputs use."""
        self.change = change
        graphs = change.edits.graphs
        self.edits = change.edits if len(symbols) == 2 else Edits(graphs[NEW], graphs[NEW])
        early = {side: self._early(side, symbol) if deep else () for side, symbol in symbols.items()}
        loads = [
            change.load(side, symbol.file, early[side], volatile if side == NEW else None)
            for side, symbol in symbols.items()
        ]
        stages = change.pool.stages(loads, change.cancel)
        self.sides = [
            Side(side, symbols[side], graphs[side], stage, early[side])
            for side, stage in zip(symbols, stages, strict=True)
        ]
        self.catalog = Catalog(self.edits, list(stages), change.is_judged)
        self.scope = Scope(self.sides[0].module, frozenset())
        self.by_position = False  # Set when a private target has renamed its parameters.
        self.examples: tuple[str, ...] = ()  # The user's own.
        self._deep = deep
        marked = change.book.entries(self.sides[-1].symbol, "invalid")
        self._invalid = [(entry.record.setup, entry.record.call) for entry in marked]
        self._requests: list[Message] = []

    def target(self) -> Signature | None:
        first = self.sides[0]
        return self.catalog.code.signature(Name(first.module, first.symbol.name))

    def prepare(self, target: Signature, also: Collection[Symbol] = ()) -> None:
        """Instrument the code in play and gather what it mentions. `also` adds callers of the target."""
        last = self.sides[-1]
        advice = directives_for(last.graph, last.symbol, self.change.settings(last.symbol.file, last.index))
        subjects = {part for symbol in (self.sides[0].symbol, *also) for part in symbol.name.split(".")}
        stored = (entry.input for entry in self.change.book.entries(last.symbol, *RUNNABLE))
        self.examples = advice.examples
        examples = [*advice.examples, *(f"{given.setup}\n{given.call}" for given in stored)]
        self.catalog.focus(self.sides[0].own_symbols()[0], subjects, examples, self._deep)
        for side in self.sides:
            starts = [*side.own_symbols(), *(item for item in also if side.graph.units(item))]
            side.near = side.graph.nearest(starts, len(starts) + (NEAR_LATER if self._deep else NEAR_AT_FIRST))
            side.approach = approach(self.edits, side.index, side.near)
            self._instrument(side)
        gather(self.catalog, self.edits, self.sides, self._deep)
        outlines = filter(None, (side.graph.version.outline(side.symbol.file) for side in self.sides))
        defined = frozenset(name for outline in outlines for name in outline.names if outline.kind_of(name) != "import")
        assumed = (*advice.assume, *self.change.options.assume, *self.change.options.search_only)
        self.scope = Scope(self.sides[0].module, defined, target.name, assumed, self.by_position)
        avoided: list[str] = []
        self._requests = self._requests or [self._request(side, avoided) for side in self.sides]

    def render(self, case: Node, bind: bool = True) -> Input:
        given = render(case, self.scope, bind)
        if not self._invalid:
            return given
        # A call that nobody makes is no step of a longer input either.
        made, *steps = case.children
        parts = [case, *(case.having([made, step]) for step in steps)]
        parts += [case.having([made, *steps[:end]]) for end in range(2, len(steps))]
        is_out = any(self.is_ruled_out(render(part, self.scope, way)) for part in parts for way in (True, False))
        return dataclasses.replace(given, assume="False") if is_out else given

    def is_ruled_out(self, given: Input) -> bool:
        """Has the user said that no caller passes this?"""
        return is_among(given, self._invalid)

    def runners(self, copies: int = 1, thorough: bool = True) -> Runners:
        """Forks of every side. Further copies have another memory layout, so that noise shows as noise.

        Without `thorough`, objects and arguments are not observed: enough to learn what an input reaches.
        """
        requests = [
            {**request, "shift": copy, "thorough": thorough} for copy in range(copies) for request in self._requests
        ]
        return Runners([side.stage for side in self.sides] * copies, requests, self.change.cancel)

    def follow(self, side: Side, entries: set[int]) -> None:
        """From now on, new runners also say which functions ran below these."""
        self._requests[self.sides.index(side)]["entries"] = sorted(entries)

    def runner_in(self, stage: LoadedModule) -> Runners:
        """A fork of another import of the baseline."""
        return Runners([stage], [{**self._requests[0], "shift": 1, "thorough": True}], self.change.cancel)

    def shared_places(self) -> dict[int, int]:
        """For code that is the same in both versions, the new side's number for each of the old side's."""
        old, new = self.sides[0], self.sides[-1]
        found: dict[int, int] = {}
        for symbol in (item for item in old.near if old is not new and not self.edits.is_edited(OLD, item)):
            twin = self.edits.counterpart(OLD, symbol)
            for ours, theirs in zip(old.graph.units(symbol), new.graph.units(twin), strict=False):
                first, other = old.number(symbol.file, ours, 0), new.number(twin.file, theirs, 0)
                if first is not None and other is not None:
                    found.update((first + index, other + index) for index in range(len(ours.sites)))
        return found

    def has_other_edits(self, signature: Signature) -> bool:
        """Does this method or caller run edited code that the target does not?"""
        source = self.catalog.code.source_of(signature)
        starts = (source[0], self.edits.counterpart(OLD, source[0])) if source else ()
        return any(self._leads_to_other_edits(side, [start]) for side, start in zip(self.sides, starts, strict=False))

    def is_edited_elsewhere(self, member: str) -> bool:
        """The same for whatever methods and properties go by this name."""
        named = ((side, side.graph.named(side.symbol.file, member)) for side in self.sides)
        return any(
            self._leads_to_other_edits(side, [item for item in found if side.graph.kind(item) == "function"])
            for side, found in named
        )

    def used_by_target(self, side: Side) -> list[Symbol]:
        return side.graph.nearest(side.own_symbols(), NEAR_LATER, Link.BY_NAME)

    @functools.cached_property
    def has_edits_elsewhere(self) -> bool:
        """Is any code edited that the target does not use?"""
        own, files = set(self.used_by_target(self.sides[-1])), filter(self.change.is_judged, self.change.files)
        edited = (symbol for file in files for symbol in self.edits.in_file(NEW, file) if symbol not in own)
        return any(self.edits.kinds(symbol)[OLD] for symbol in edited)

    def _leads_to_other_edits(self, side: Side, starts: list[Symbol]) -> bool:
        own = set(self.used_by_target(side))
        reached = side.graph.nearest(starts, NEAR_LATER, Link.BY_NAME)
        return any(self.edits.is_edited(side.index, item) for item in reached if item not in own)

    def callers(self) -> dict[Symbol, Signature]:
        """The functions that lead to the target, the nearest first: they know what it is really passed."""
        side, found = self.sides[0], dict[Symbol, Signature]()
        pending = [side.symbol] if self._deep and side.graph.kind(side.symbol) == "function" else []
        for symbol in pending:
            if len(pending) > MOST_CALLERS or symbol.member.endswith("__"):
                continue
            mentioning = filter(self.change.is_judged, side.graph.version.sources_with(symbol.member))
            for user, link in side.graph.users(symbol, dict.fromkeys([symbol.file, *list(mentioning)[:8]]))[:4]:
                if link != Link.IMPLIED and user not in pending:
                    pending.append(user)
                    is_function = side.graph.kind(user) == "function"
                    name = Name(self.catalog.code.module_of(user.file), user.name)
                    signature = self.catalog.code.signature(name) if is_function else None
                    if signature and not (len(self.sides) == 2 and self.has_other_edits(signature)):
                        found[user] = signature
        return found

    def _early(self, side: int, symbol: Symbol) -> tuple[Placed, ...]:
        """Edited code that runs, or may be skipped, while the module is imported."""
        graph, found = self.edits.graphs[side], []
        near = graph.nearest([symbol], NEAR_LATER) if self.edits is self.change.edits else []
        on_import = [
            edge.to for item in near for edge in graph.edges(item) if edge.site == ON_IMPORT and edge.link == Link.SURE
        ]
        loaded_with = set(
            graph.nearest([item for item in on_import if graph.kind(item) == "function"], NEAR_LATER, Link.SURE)
        )
        for item in near:
            for unit in dict.fromkeys(unit for unit, _ in self.edits.touched(side, item)):
                conditional = unit.guards or any(
                    not site.deferred and site.kind != "compare" for site in unit.sites[1:]
                )
                if item in loaded_with if unit.kind == "function" else conditional:
                    found.append((item.file, unit))
        return tuple(found)

    def _instrument(self, side: Side) -> None:
        version, stage = side.graph.version, side.stage
        edited_near = [item for item in side.near if self.edits.is_edited(side.index, item)]
        late = [item.file for item in edited_near if side.graph.kind(item) == "function"]
        if self._deep:
            other = self.edits.graphs[1 - side.index].version
            loaded = [version.name_of(path) for path in stage.files if path.endswith(".py")]
            differing = [file for file in loaded if version.read(file) != other.read(file)]
            side.edited = [item for file in differing for item in self.edits.in_file(side.index, file)]
        side.edited = list(dict.fromkeys([*edited_near, *side.edited]))
        units = ((item.file, unit) for item in (*side.near, *side.edited) for unit in side.graph.units(item))
        stage.instrument((placed for placed in units if any(site.deferred for site in placed[1].sites)), late)

    def _request(self, side: Side, avoided: list[str]) -> Message:
        first, last, watched = self.sides[0], self.sides[-1], {}
        for owner in self.sides:
            for symbol in owner.near:
                if (
                    not is_private(symbol.name)
                    and not symbol.name.endswith("__")
                    and self._may_be_assigned(owner, symbol)
                ):
                    module = (
                        side.module
                        if symbol.file == owner.symbol.file
                        else owner.graph.version.placement(symbol.file).module
                    )
                    watched[symbol.name] = [module, symbol.name, symbol.name]
        return {
            "module": side.module,
            "aliases": [[first.symbol.name, side.symbol.name]] * (first.symbol.name != side.symbol.name),
            # Files of different names: the module's name shows in the default `repr` of its classes and objects.
            "scrub": [[f"{lead}{last.module}.", f"{lead}{first.module}."] for lead in ("<", "<class '")],
            "globals": list(watched.values())[:MOST_WATCHED],
            "avoid": avoided,
            "memory": self.change.settings(side.symbol.file, side.index).memory << 20,
        }

    def _may_be_assigned(self, side: Side, symbol: Symbol) -> bool:
        """A variable that only one version has is an implementation detail of that version."""
        twin = self.edits.counterpart(side.index, symbol)
        return (
            side.graph.kind(symbol) == "variable" and self.edits.graphs[OLD + NEW - side.index].kind(twin) == "variable"
        )
