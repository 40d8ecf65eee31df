"""One target in one version or two: what the solver is asked about it, and its answers as inputs to run."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable
from typing import Any

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import as_input
from probemark.protocol import sites as points
from probemark.solver.problem.hints import NoEncoding, parameters_of
from probemark.solver.problem.job import Answer, Effort, Given, Site, Subject
from probemark.solver.problem.program import Program, read_program
from probemark.solver.process import ask
from probemark.source.outline import is_private


class Task:
    def __init__(self, change: Change, symbol: Symbol, sides: tuple[int, ...] = (OLD, NEW)) -> None:
        """`symbol` is in the new version. Raises `NoEncoding` if the solver need not even be started."""
        self.change, self.sides = change, sides
        self.symbols = {side: symbol if side == NEW else change.edits.counterpart(NEW, symbol) for side in sides}
        self.assumptions = list(change.options.assume)
        self.programs: list[Program] = []
        for side in sides:
            graph, own = change.edits.graphs[side], self.symbols[side]
            stated = directives_for(graph, own, change.settings(own.file, side)).assume
            # One that both versions state is the baseline's, whose parameters and constants it was written for.
            news = [text for text in dict.fromkeys(stated) if text not in self.assumptions]
            self.assumptions += news
            self.programs.append(read_program(graph, own, news if self.programs else self.assumptions))
            if (target := self.programs[-1].target).kind == "refused":
                raise NoEncoding(target.name)
        self.parameters = parameters_of(change.edits.graphs[sides[0]], self.programs[0].target)

    def edited_sites(self, unreached_lines: Collection[int]) -> list[Site]:
        """In the functions that the target may call. The search's lines add the readers of an edited constant."""
        edits, found = self.change.edits, list[Site]()
        for position, (side, program) in enumerate(zip(self.sides, self.programs, strict=True)):
            for symbol in dict.fromkeys(Symbol(item.file, item.name) for item in program.definitions if item.node):
                found += self.sites((unit.sites[index] for unit, index in edits.touched(side, symbol)), position)
                if side == NEW and symbol.file == self.symbols[NEW].file:
                    every = self.sites(
                        (site for unit in edits.graphs[NEW].units(symbol) for site in unit.sites), position
                    )
                    found += [site for site in every if site.kind == "statement" and line_of(site) in unreached_lines]
        return list(dict.fromkeys(found))

    def sites(self, places: Iterable[points.Site], position: int = 0) -> list[Site]:
        wanted = (place for place in places if place.deferred and place.kind not in ("entry", "compare"))
        skipped = self.programs[position].skipped
        return [Site(position, place.node, place.kind) for place in wanted if place.statement not in skipped]

    def ask(self, effort: Effort, sites: Iterable[Site] = ()) -> Answer:
        subject = Subject(tuple(self.programs), self.parameters, tuple(sites), effort.width)
        return ask(subject, effort, self.change.cancel)

    def as_input(self, given: Given, bind: bool = False) -> Input:
        """With `bind`, what the call could change gets a name. So does an object that is passed twice."""
        mentioned = {chain[0] for program in self.programs for _, chain in program.names}
        callee = self.symbols[self.sides[0]].name
        names: dict[int, str] = {}
        setup, words, by_name = [], [], False
        for item in self.parameters:
            by_name |= item.is_keyword_only or item.name not in given
            if item.name in given:
                value = given[item.name]
                is_shared = sum(other is value for other in given.values()) > 1
                if id(value) not in names and _can_change(value) and (bind or is_shared):
                    names[id(value)] = item.name + "_" * (item.name in (*mentioned, callee, "set", "frozenset"))
                    setup.append(f"{names[id(value)]} = {value!r}")
                words.append(f"{item.name}=" * by_name + names.get(id(value), repr(value)))
        return as_input("\n".join(setup), f"{callee}({', '.join(words)})")


def answers_to_callers(change: Change, symbol: Symbol) -> bool:
    """A private helper that is edited together with all its callers is part of their proofs."""
    graph = change.edits.graphs[NEW]
    users = [user for user, _ in graph.users(symbol) if change.is_judged(user.file)] if is_private(symbol.name) else []
    return bool(users) and all(change.edits.is_edited(NEW, item) for item in (symbol, *users))


def _can_change(value: Any) -> bool:
    return isinstance(value, list | dict | set) or (isinstance(value, tuple) and any(map(_can_change, value)))


def line_of(site: Site) -> int:
    node: Any = site.node
    return int(node.pattern.lineno if isinstance(node, ast.match_case) else node.lineno)
