"""The one shrinker: makes an input as plain as it can be while it still shows what it showed."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from probemark import tuning
from probemark.inputs.generation.simplify import simpler
from probemark.inputs.recipes.recipe import Node
from probemark.runtime.runners import Runners
from probemark.search.loading import SEARCH_LIMITS
from probemark.search.sides.trial import Rendered, Trial, as_trials
from probemark.search.target import LoadedTarget
from probemark.session.budget import Budget, Meter

RunBatch = Callable[[list[Rendered]], Iterable[Trial]]


def shrink(
    target: LoadedTarget,
    case: Node,
    holds: Callable[[Trial], bool],
    budget: Budget,
    run: RunBatch,
    admit: Callable[[Node], Node | None] = lambda case: case,
) -> Node:
    """Goes on to the simplest neighbour of the case whose trial `holds`, until there is none or the budget is spent.

    `run` is usually `run_in(runners)`. `admit` gives a neighbour as it is to be run, or None to pass over it.
    """
    meter, seen = Meter(budget), set[tuple[str, str, int]]()

    def neighbours(of: Node) -> Iterator[Rendered]:
        for other in filter(None, map(admit, simpler(of))):
            given = target.render(other)
            if (key := (given.setup, given.call, given.seed)) not in seen:
                seen.add(key)
                yield other, given

    pending, size = neighbours(case), tuning.FIRST_SHRINK_BATCH
    while not meter.is_spent and (batch := list(itertools.islice(pending, size))):
        meter.calls, size = meter.calls + len(batch), tuning.SHRINK_BATCH
        if found := next(filter(holds, run(batch)), None):
            # The rest of its batch was run for nothing, so the next one starts small.
            case, pending, size = found.case, neighbours(found.case), tuning.FIRST_SHRINK_BATCH
    return case


def run_in(runners: Runners) -> RunBatch:
    """A function that runs batches in these forks."""
    return lambda batch: as_trials(batch, runners.run([given.as_call() for _, given in batch], SEARCH_LIMITS))
