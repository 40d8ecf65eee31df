"""One target, imported in every version of a session and ready to be given inputs."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Collection

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Link, Symbol
from probemark.analysis.shared_state import functions_sharing_state
from probemark.inputs.inference.catalog import Catalog
from probemark.inputs.inference.world_values import driver_in
from probemark.inputs.recipes.recipe import Name, Node, Scene, Signature
from probemark.inputs.recipes.render import Input, InputScope, render
from probemark.inputs.recipes.shapes import read_signature
from probemark.inputs.recipes.tables import has_table
from probemark.inputs.recipes.written import is_among
from probemark.ledger.index import RUNNABLE, is_defined
from probemark.protocol.running import RunnerSetup
from probemark.runtime.steps import side_by_side
from probemark.search.constants import gather_constants
from probemark.search.loading import LoadedVersions, import_modules, is_baseline, require_parsing, symbols_by_version
from probemark.search.obstacles import NotRunnable, Obstacle
from probemark.search.sides.side import Side, edited_on_import
from probemark.search.worlds.entries import ApplicationMap
from probemark.session.session import Session
from probemark.source.notebooks import runs_by_cells
from probemark.source.outline import is_private
from probemark.source.syntax import header_fingerprint

MOST_WATCHED = 25


def load_target(
    session: Session, symbol: Symbol, is_deep: bool = False, file_being_edited: str | None = None
) -> LoadedTarget:
    """Imports a target of the session's new version in all of its versions, or raises `NotRunnable`.

    `is_deep` follows more code and mines tests and callers for inputs, which is too slow for a first answer.
    `file_being_edited` is likely to be edited again.
    """
    symbols = symbols_by_version(session, symbol)
    require_parsing(session, symbols)
    # Only a pair of versions has edits for a search to aim at.
    is_pair = len(symbols) == 2
    edits_and_side = {
        name: (session.edits, index) if is_pair else (session.only(name).edits, NEW)
        for index, name in enumerate(symbols)
    }
    for name, (edits, index) in edits_and_side.items():
        if not is_defined(edits.graphs[index], symbols[name]):
            raise NotRunnable(Obstacle("undefined", symbols[name], is_baseline(session, name)))
    counted_on_import = {
        name: edited_on_import(*edits_and_side[name], symbols[name]) if is_deep and is_pair else () for name in symbols
    }
    modules = import_modules(session, symbols, counted_on_import, file_being_edited)
    sides = [
        Side(*edits_and_side[name], symbols[name], loaded, counted_on_import[name])
        for name, loaded in zip(symbols, modules, strict=True)
    ]
    return LoadedTarget(session, sides, is_deep)


class LoadedTarget(LoadedVersions):
    """Inputs are written for the first side's signature."""

    def __init__(self, session: Session, sides: list[Side], is_deep: bool) -> None:
        self.session, self.sides, self.is_pair, self.is_deep = session, sides, len(sides) == 2, is_deep
        first, last = sides[0], sides[-1]
        self.symbol = last.symbol
        described_by = sides if self.is_pair else sides[:1]
        self.catalog = Catalog(first.edits, [side.loaded for side in described_by], session.is_judged)
        signature = self.catalog.code.signature(Name(first.module, first.symbol.name))
        if signature is None:
            raise NotRunnable(Obstacle("gone-on-import", last.symbol))
        self.signature = signature
        self.application = ApplicationMap(session, sides, is_deep)
        self._entry_symbols: list[Symbol] = []
        self.tolerance = session.new.settings(last.symbol.file).tolerance
        self.directives = session.directives(last.symbol)
        stored = session.ledger.entries(last.symbol, *RUNNABLE)
        self.stored_inputs = [dataclasses.replace(entry.input, as_version_1=False) for entry in stored]
        invalid = session.ledger.entries(last.symbol, "invalid")
        self.ruled_out = [(entry.record.setup, entry.record.call) for entry in invalid]
        self.catalog.code.world.driver = driver_in(first.version.read(first.symbol.file) or b"")
        self.scope = self._scope()
        self.instrument()
        avoided: list[str] = []  # One list for all sides, so that they keep reading the same members.
        super().__init__(session, [side.loaded for side in sides], [self._setup(side, avoided) for side in sides])

    @functools.cached_property
    def new_signature(self) -> Signature | None:
        """The last side's signature. None if its module lacks the target once it is imported."""
        first, last = self.sides[0], self.sides[-1]
        headers = [[header_fingerprint(unit.node) for unit in side.graph.units(side.symbol)] for side in (first, last)]
        if first is last or (first.graph.kind(first.symbol) == "function" and headers[0] == headers[1]):
            return self.signature
        described = last.loaded.describe("target", last.module, last.symbol.name)
        return read_signature(described) if described else None

    @property
    def is_called_by_keyword(self) -> bool:
        """Whether callers may spell out its parameters' names. Those of a private function or a dunder do not."""
        symbol = self.sides[0].symbol
        is_dunder = symbol.name.endswith("__") and self.signature.needs_receiver and symbol.member != "__call__"
        return not is_private(symbol.name) and not is_dunder

    def instrument(self, callers: Collection[Symbol] = ()) -> None:
        """Instruments the code in play and gathers the values that it mentions. `callers` adds ways to the target."""
        first = self.sides[0]
        subjects = {part for symbol in (first.symbol, *callers) for part in symbol.name.split(".")}
        examples = [*self.directives.examples, *(f"{given.setup}\n{given.call}" for given in self.stored_inputs)]
        self.catalog.focus(first.own_symbols()[0], subjects, examples, self.is_deep)
        steps = []
        for side in self.sides:
            late = {symbol.file for symbol in self._entry_symbols if side.graph.units(symbol)}
            steps.append(side.instrument(self.is_deep, [*callers, *self._entry_symbols], sorted(late)))
        side_by_side(steps)
        gather_constants(self.catalog, self.sides, self.is_deep)

    def instrument_entries(self, symbols: list[Symbol]) -> None:
        """Adds the code of routes and commands to that in play, for good."""
        self._entry_symbols = list(dict.fromkeys(symbols))
        self.instrument()

    def render(self, case: Node, bind: bool = True, for_people: bool = False) -> Input:
        """The case as Python. One that the user has ruled out gets an assumption that never holds.

        `for_people` names arguments. A decorator or a subclass may not take those names, so run what it gives.
        """
        scope = self._scope_for_people if for_people else self.scope
        given = render(case, scope, bind or has_table(case))  # A story names a table, and shows it apart.
        if not self.ruled_out:
            return given
        # A call that nobody makes is no step of a longer input either.
        (made, *steps), bare = case.children, case.holding(Scene(case.value.seed))
        parts = [case, bare, *(bare.having([made, step]) for step in steps)]
        parts += [bare.having([made, *steps[:end]]) for end in range(2, len(steps))]
        ways = list(itertools.product((self.scope, self._scope_for_people), (True, False)))
        if any(self.is_ruled_out(render(part, *way)) for part in parts for way in ways):
            return dataclasses.replace(given, assume="False")
        return given

    def is_ruled_out(self, given: Input) -> bool:
        """Whether the user has said that no caller passes this."""
        return is_among(given, self.ruled_out)

    def has_other_edits(self, signature: Signature) -> bool:
        """Whether this method or caller runs edited code that the target does not."""
        source = self.catalog.code.source_of(signature)
        if source is None or not self.is_pair:
            return False
        old, new = self.sides
        counterpart = old.edits.counterpart(OLD, source[0])
        return old.leads_to_other_edits([source[0]]) or new.leads_to_other_edits([counterpart])

    def callers(self) -> dict[Symbol, Signature]:
        """The functions that lead to the target, the nearest first: they know what it is really passed."""
        side, code, found = self.sides[0], self.catalog.code, dict[Symbol, Signature]()
        pending = [side.symbol] if self.is_deep and side.graph.kind(side.symbol) == "function" else []
        for symbol in pending:
            if len(pending) > tuning.MOST_WAYS_THROUGH_CALLERS or symbol.member.endswith("__"):
                continue
            mentioning = list(filter(self.session.is_judged, side.version.sources_with(symbol.member)))
            files = dict.fromkeys([symbol.file, *mentioning[: tuning.MOST_CALLER_FILES]])
            for user, link in side.graph.users(symbol, files)[: tuning.MOST_CALLERS_OF_ONE]:
                if link != Link.IMPLIED and user not in pending:
                    pending.append(user)
                    is_function = side.graph.kind(user) == "function"
                    signature = code.signature(Name(code.module_of(user.file), user.name)) if is_function else None
                    if signature and not self.has_other_edits(signature):
                        found[user] = signature
        return found

    def siblings(self) -> list[Signature]:
        """The functions that share variables of a module with the target. None are looked for in a first answer."""
        side, code = self.sides[0], self.catalog.code
        is_function = self.is_deep and self.signature.role == "function"
        found = (
            functions_sharing_state(side.graph, side.own_symbols()[0])[: tuning.MOST_SIBLINGS] if is_function else []
        )
        signatures = (code.signature(Name(code.module_of(symbol.file), symbol.name)) for symbol in found)
        return [signature for signature in signatures if signature and signature.role == "function"]

    @functools.cached_property
    def _scope_for_people(self) -> InputScope:
        return dataclasses.replace(self.scope, for_people=True)

    def _scope(self) -> InputScope:
        outlines = filter(None, (side.version.outline(side.symbol.file) for side in self.sides))
        # An argument is best called as the notebook's own variable is.
        is_by_cells = runs_by_cells(self.symbol.file, self.sides[-1].version.read(self.symbol.file))
        free = ("import", "variable") if is_by_cells else ("import",)
        defined = frozenset(name for outline in outlines for name in outline.names if outline.kind_of(name) not in free)
        assumed = (*self.directives.assume, *self.session.options.assume, *self.session.options.search_only)
        new_parameters = self.new_signature.parameters if self.new_signature else ()
        pairs = zip(self.signature.parameters, new_parameters, strict=False)
        is_renamed = any(old.name != new.name and old.kind == "either" for old, new in pairs)
        return InputScope(
            self.sides[0].module, defined, self.signature.name, assumed, is_renamed and not self.is_called_by_keyword
        )

    def _setup(self, side: Side, avoided: list[str]) -> RunnerSetup:
        first, last = self.sides[0], self.sides[-1]
        watched = {}
        for owner in self.sides:
            for symbol in owner.near:
                if self._is_public_variable(owner, symbol):
                    is_here = symbol.file == owner.symbol.file
                    watched[symbol.name] = side.module if is_here else owner.version.placement(symbol.file).module
        return RunnerSetup(
            side.module,
            memory=side.version.settings(side.symbol.file).memory << 20,
            alias=(first.symbol.name, side.symbol.name) if first.symbol.name != side.symbol.name else None,
            # With files of different names, the module's name shows in the default `repr` of classes and objects.
            scrub=[(f"{lead}{last.module}.", f"{lead}{first.module}.") for lead in ("<", "<class '")],
            globals=[(module, name) for name, module in watched.items()][:MOST_WATCHED],
            avoid=avoided,
        )

    def _is_public_variable(self, owner: Side, symbol: Symbol) -> bool:
        """Whether every version has this public variable. One that only some have is a detail of theirs."""
        if is_private(symbol.name) or symbol.name.endswith("__"):
            return False
        counterpart = owner.edits.counterpart(owner.index, symbol)
        return all(side.graph.kind(symbol if side is owner else counterpart) == "variable" for side in self.sides)
