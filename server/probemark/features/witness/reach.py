"""Looks for inputs that run what nothing has run yet, and keeps those that are seen to."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from probemark.analysis.graph import Symbol
from probemark.engine.address import LIMITS
from probemark.engine.bench import open_lab, run_alone
from probemark.engine.change import Change
from probemark.engine.result import Coverage
from probemark.engine.searching.examples import examples_of
from probemark.engine.searching.lab import Lab
from probemark.engine.searching.observation import ran
from probemark.engine.searching.search import Search
from probemark.engine.survey import explore
from probemark.engine.witnessing.answers import Question, Stored
from probemark.engine.witnessing.book import RUNNABLE
from probemark.engine.wording import line_list, plural
from probemark.errors import UserError
from probemark.inputs.generation.probes import probes_for
from probemark.inputs.recipes.recipe import Signature
from probemark.inputs.recipes.render import render
from probemark.protocol.sites import Site
from probemark.runtime.process import Message

LONGER = 5  # Times the usual budget, unless one is given.

# Proposes inputs as (setup, call), and may ask between them what is still unreached. Each is run to be believed.
Proposer = Callable[[Symbol, Callable[[], list[Site]]], Iterable[tuple[str, str]]]


@dataclass(frozen=True)
class Reached:
    kept: list[Stored]
    coverage: Coverage  # By the probes and the ledger together.
    problem: str | None = None  # Why the proposer gave up. What was kept before stays.
    dead_lines: tuple[int, ...] = ()  # Unreached lines that the solver has shown no input to reach.

    @property
    def message(self) -> str:
        found, missed = self.coverage, [line for line in self.coverage.unreached_lines if line not in self.dead_lines]
        kept = f"Kept {plural(len(self.kept), 'input')}" if self.kept else "No input was found that reaches more"
        branches = f" and {found.branches_reached}/{found.branches} branches" * bool(found.branches)
        rest = f" Not reached: {line_list(missed)}. A `# probemark: example CALL` can show the way." if missed else ""
        if self.dead_lines:
            rest = f" Dead, for every input of the annotated types: {line_list(self.dead_lines)}.{rest}"
        return f"{kept}. {found.lines_reached}/{found.lines} lines{branches} are reached.{rest}"


def reach(change: Change, symbol: Symbol, budget: float | None = None, propose: Proposer | None = None) -> Reached:
    lab = open_lab(change, symbol, deep=True)
    target = lab.target()
    assert target is not None
    with contextlib.closing(Search(lab, target)) as search:
        explore(search, budget or change.budget(symbol.file) * LONGER)
    executed, kept = search.executed[0], []
    places = {number for number, site in executed.own.items() if site.kind != "compare"}
    stored = (run_alone(lab, entry.input)[0] for entry in change.book.entries(symbol, *RUNNABLE))
    covered = set[int]().union(*map(_hits, [*_probe(lab, target), *stored]))

    def unreached() -> list[Site]:
        return [executed.own[number] for number in sorted(places - covered)]

    def keep_if_new(setup: str, call: str) -> None:
        try:
            question = Question(change, symbol, setup, call)
        except UserError:
            return
        hits = set() if lab.is_ruled_out(question.input) else _hits(run_alone(lab, question.input)[0])
        if hits & places - covered:
            covered.update(hits)
            kept.append(question.keep())

    for example in examples_of(search)[0]:
        keep_if_new(example.setup, example.call)
    try:
        for setup, call in propose(symbol, unreached) if propose else ():
            keep_if_new(setup, call)
    except UserError as error:
        return Reached(kept, executed.coverage(covered), str(error))
    return Reached(kept, executed.coverage(covered))


def _probe(lab: Lab, target: Signature) -> list[Message]:
    scope = dataclasses.replace(lab.scope, assumptions=())
    inputs = dict.fromkeys(render(case, scope) for case in probes_for(target, lab.catalog.code.class_info))
    with lab.runners(thorough=False) as runners:
        return [row[0] for row in runners.run([given.message() for given in inputs], LIMITS)] if inputs else []


def _hits(reply: Message) -> set[int]:
    return {*reply["hits"], *reply.get("viewed", ()), *reply.get("setup_hits", ())} if ran(reply) else set()
