"""The one shrinker: makes an input as plain as it can be while it still shows what it showed."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from probemark import tuning
from probemark.inputs.generation.simplify import Move, simplifications
from probemark.inputs.generation.suited import integers, placeholders, with_numbers_for_digits, with_value
from probemark.inputs.recipes.recipe import Node, at, replaced
from probemark.inputs.recipes.shapes import within_bounds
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
    patience: Budget | None = None,
) -> Node:
    """Goes on to the simplest neighbour of the case whose trial `holds`, until there is none or the budget is spent.

    `run` is usually `run_in(runners)`. `admit` gives a neighbour as it is to be run, or None to pass over it.
    It also ends once the `patience` has been spent without a step forward.
    """
    meter, seen, tried = Meter(budget), set[tuple[str, str, int]](), set[Move]()
    since_step = Meter(patience or budget)

    def neighbours(of: Node) -> Iterator[tuple[Move, Rendered]]:
        # A move that failed seldom works after another part has changed, so it waits for all new ones.
        for move, simpler in sorted(simplifications(of), key=lambda item: item[0] in tried):
            if other := admit(simpler):
                given = target.render(other)
                if (key := (given.setup, given.call, given.seed)) not in seen:
                    seen.add(key)
                    yield move, (other, given)

    pending, size = neighbours(case), tuning.FIRST_SHRINK_BATCH
    while not (meter.is_spent or since_step.is_spent) and (batch := list(itertools.islice(pending, size))):
        meter.calls, size = meter.calls + len(batch), tuning.SHRINK_BATCH
        found = next(filter(holds, run([rendered for _, rendered in batch])), None)
        for move, (other, _) in batch:
            if found and other is found.case:
                break
            tried.add(move)
        if found:
            # The rest of its batch was run for nothing, so the next one starts small.
            case, pending, size = found.case, neighbours(found.case), tuning.FIRST_SHRINK_BATCH
            since_step = Meter(patience or budget)
    return case


def with_telling_values(target: LoadedTarget, case: Node, holds: Callable[[Trial], bool], run: RunBatch) -> Node:
    """A shrunk case with each number on its boundary, and with `'ann'` for a name, wherever its trial still `holds`."""

    def way_of(other: Node) -> object:
        """None unless it holds. A value that takes another way through the code tells another story."""
        trial = next(filter(holds, run([(other, target.render(other))])), None)
        return trial and [(seen.ending, seen.behavior.exception, set(seen.hits.call)) for seen in trial.observations]

    case = next(filter(way_of, itertools.islice(with_numbers_for_digits(case), 3)), case)
    numbers, places = integers(case)[: tuning.MOST_BISECTED_NUMBERS], placeholders(case)[: tuning.MOST_SUITED_VALUES]
    usual = way_of(case) if numbers or places else None
    if usual is None:
        return case
    for path in numbers:
        node = at(case, path)
        failing, holding = 0, node.value
        step = 1 if holding > 0 else -1  # Most are on their boundary already, which one run shows.
        while abs(holding - failing) > 1:
            middle, step = holding - step if step else (failing + holding) // 2, 0
            other = replaced(case, path, node.holding(middle))
            if within_bounds(node.shape, middle) and way_of(other) == usual:
                case, holding = other, middle
            else:
                failing = middle
    for paths, value in places:
        if (suited := with_value(case, paths, value)) and way_of(suited) == usual:
            case = suited
    return case


def run_in(runners: Runners) -> RunBatch:
    """A function that runs batches in these forks. It waits for them, so that their start costs a shrink no time."""
    runners.wait_until_ready()
    return lambda batch: as_trials(batch, runners.run([given.as_call() for _, given in batch], SEARCH_LIMITS))
