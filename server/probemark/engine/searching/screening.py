"""Sorts recorded calls by what they reach. Observing a call in full can take far longer than making it."""

from __future__ import annotations

from dataclasses import dataclass, field

from probemark.engine.searching.deadline import Deadline
from probemark.engine.searching.lab import SEARCH_LIMITS
from probemark.engine.searching.observation import FINISHED
from probemark.engine.searching.search import Search
from probemark.inputs.generation.simplify import cost
from probemark.inputs.recipes.recipe import Node
from probemark.runtime.process import Message
from probemark.runtime.runners import Limits

LIMITS = Limits(steps=300_000, seconds=0.4, total=5.0)
BATCH = 64
MOST_SECONDS = 10.0


@dataclass
class Screened:
    """The lists hold the calls that run the edit, the plainest first."""

    differing: list[Node] = field(default_factory=list)  # If only in private state.
    novel: list[Node] = field(default_factory=list)  # Each reaches a place that no plainer one does.
    usual: list[Node] = field(default_factory=list)
    slow: list[Node] = field(default_factory=list)  # Too long for a search, and not known to be usual.
    settled: set[Node] = field(default_factory=set)  # They gave the same, or did not run the edit.


def screen(search: Search, cases: list[Node]) -> Screened:
    found, rows = Screened(), list[tuple[Message, ...]]()
    deadline = Deadline(MOST_SECONDS)
    with search.lab.runners(thorough=False) as runners:
        while len(rows) < len(cases) and not deadline.has_passed:
            batch = cases[len(rows) : len(rows) + BATCH]
            rows += runners.run([search.lab.render(case).message(lean=True) for case in batch], LIMITS)
    unseen, stalled = [executed.focus() for executed in search.executed], []
    for case, row in sorted(zip(cases, rows, strict=False), key=lambda run: cost(run[0])):
        old, new = ((reply["outcome"], reply.get("seen"), reply.get("inside")) for reply in row)
        if new[0] not in (*FINISHED, "invalid"):
            stalled += [case] * search.executed[-1].has_entered(row[-1].get("hits", ()))
            continue
        has_run_edit = search.has_run_edit(row)
        if old == new or not has_run_edit:
            found.settled.add(case)
        if not has_run_edit:
            continue
        reached = [places.intersection(reply.get("hits", ())) for places, reply in zip(unseen, row, strict=True)]
        if any(reply.get("steps", 0) >= SEARCH_LIMITS.steps for reply in row):
            found.slow += [case] * (old != new or any(reached))
        elif old != new:
            found.differing.append(case)
        else:
            (found.novel if any(reached) else found.usual).append(case)
            unseen = [places - new_places for places, new_places in zip(unseen, reached, strict=True)]
    found.slow += stalled
    return found
