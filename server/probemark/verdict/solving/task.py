"""One target in one version or two: what the solver is asked about it, and its answers as inputs to run."""

from collections.abc import Collection, Iterable
from typing import Any

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.equivalence.meaning import meaning_of
from probemark.analysis.graph import Symbol
from probemark.extras import has_extra
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import as_input
from probemark.protocol.sites import Site
from probemark.session.session import Session
from probemark.solver.problem.hints import NoEncoding, parameters_of
from probemark.solver.problem.job import ArgumentValues, SolverAnswer, SolverOptions, SolverQuestion, SolverSite
from probemark.solver.problem.program import Program, read_program
from probemark.solver.process import ask
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import Obligation
from probemark.verdict.runs.obligations import line_of


class SolverTask:
    def __init__(self, session: Session, symbol: Symbol) -> None:
        """`symbol` is in the new version. Raises `NoEncoding` if the solver need not even be started."""
        if not has_extra("proofs"):
            raise NoEncoding("anything, since Z3 is not installed")
        self.session, self.symbol, edits = session, symbol, session.edits
        self._symbols = {OLD: edits.counterpart(NEW, symbol), NEW: symbol} if len(session.names) > 1 else {NEW: symbol}
        self.assumptions = list(session.options.assume)
        self.programs: list[Program] = []
        for side, own in self._symbols.items():
            graph = edits.graphs[side]
            stated = directives_for(graph, own, graph.version.settings(own.file)).assume
            # One that both versions state is the baseline's, whose parameters and constants it was written for.
            added = [text for text in dict.fromkeys(stated) if text not in self.assumptions]
            self.assumptions += added
            self.programs.append(read_program(graph, own, added if self.programs else self.assumptions))
            if (target := self.programs[-1].target).kind == "refused":
                raise NoEncoding(target.name)
        self.parameters = parameters_of(edits.graphs[OLD], self.programs[0].target)

    def edited_sites(self, unreached_lines: Collection[int]) -> list[SolverSite]:
        """The edited sites in the functions that the target may call. The lines add readers of an edited constant."""
        edits, found = self.session.edits, list[SolverSite]()
        for side, program in enumerate(self.programs):
            for symbol in dict.fromkeys(Symbol(item.file, item.name) for item in program.definitions if item.node):
                found += self.sites((unit.sites[index] for unit, index in edits.touched(side, symbol)), side)
                if side == NEW and symbol.file == self.symbol.file:
                    every = self.sites((site for unit in edits.graphs[NEW].units(symbol) for site in unit.sites), side)
                    found += [
                        site for site in every if site.kind == "statement" and line_of(site.node) in unreached_lines
                    ]
        return list(dict.fromkeys(found))

    def largest_edited_number(self) -> float:
        """The largest number in the statements that differ, of all the functions that the target may call."""
        meaning, numbers = meaning_of(self.session.edits), [0.0]
        for side, program in enumerate(self.programs):
            for symbol in dict.fromkeys(Symbol(item.file, item.name) for item in program.definitions):
                parts = (part for step in meaning.alignment(side, symbol).edited[side] for part in step.term.walk())
                numbers += (
                    abs(part.value) for part in parts if part.kind == "constant" and isinstance(part.value, int | float)
                )
        return max(numbers)

    def sites(self, sites: Iterable[Site], position: int = 0) -> list[SolverSite]:
        """Those of these sites, in the version at this position, that the solver can be asked to reach."""
        wanted = (site for site in sites if site.deferred and site.kind not in ("entry", "compare"))
        skipped = self.programs[position].skipped
        return [SolverSite(position, site.node, site.kind) for site in wanted if site.statement not in skipped]

    def is_own(self, site: SolverSite) -> bool:
        """Whether a site of a comparison is in the target's own text, and not in a helper's."""
        unit = self.session.edits.graphs[site.side].definition(self._symbols[site.side])
        return unit is not None and any(own.node is site.node for own in unit.sites)

    def as_obligation(self, site: SolverSite) -> Obligation:
        location = Location(self._symbols[site.side].file, line_of(site.node))
        return Obligation(location, site.side == OLD, site.kind, "never-ran")

    def ask(self, options: SolverOptions, sites: Iterable[SolverSite] = ()) -> SolverAnswer:
        """Has the solver compare the versions, and look for an input that reaches each of the sites."""
        question = SolverQuestion(tuple(self.programs), self.parameters, tuple(sites), options.width)
        return ask(question, options, self.session.cancel)

    def as_input(self, given: ArgumentValues, bind: bool = False) -> Input:
        """The call with these values. An object that is passed twice gets a name; with `bind`, so does any mutable."""
        callee = next(iter(self._symbols.values())).name
        taken = {callee, "set", "frozenset", *(chain[0] for program in self.programs for _, chain in program.names)}
        names: dict[int, str] = {}
        setup, arguments, by_name = [], [], False
        for parameter in self.parameters:
            name = parameter.name
            by_name |= parameter.is_keyword_only or name not in given
            if name in given:
                value = given[name]
                is_shared = sum(other is value for other in given.values()) > 1
                if id(value) not in names and _can_change(value) and (bind or is_shared):
                    names[id(value)] = f"{name}_" if name in taken else name
                    setup.append(f"{names[id(value)]} = {value!r}")
                text = names.get(id(value), repr(value))
                arguments.append(f"{name}={text}" if by_name else text)
        return as_input("\n".join(setup), f"{callee}({', '.join(arguments)})")


def _can_change(value: Any) -> bool:
    return isinstance(value, list | dict | set) or (isinstance(value, tuple) and any(map(_can_change, value)))
