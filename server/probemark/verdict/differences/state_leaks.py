"""For a difference that showed after other calls: finds an input that shows it alone."""

import dataclasses
from collections.abc import Iterator

from probemark import tuning
from probemark.inputs.recipes.recipe import Node
from probemark.protocol.running import Call
from probemark.protocol.sweeps import SWEEP
from probemark.search.loading import SEARCH_LIMITS
from probemark.search.sameness import MismatchFilter
from probemark.search.search import Search
from probemark.search.shrink import run_in, shrink
from probemark.search.sides.trial import Rendered, Trial
from probemark.session.budget import Budget
from probemark.verdict.differences.reproduce import Reproducer
from probemark.verdict.differences.showing import Rerun


def rerun_without_leaks(trial: Trial, search: Search, mismatches: MismatchFilter) -> tuple[Node, Rerun]:
    """Tries the trial's case, and then its uses, each in forks of its own. The first that differs is shrunk there."""
    target = search.target

    def run_apart(batch: list[Rendered]) -> Iterator[Trial]:
        for rendered in batch:
            with target.runners() as runners:
                yield from run_in(runners)([rendered])

    def differs(other: Trial) -> bool:
        found = mismatches.mismatch(other.old, other.new, other.guesswork)
        return found is not None and not found.is_unclear

    def admit(case: Node) -> Node | None:
        return case if search.cases.is_about_target(case) else None

    cases = [trial.case, *search.with_each_use(trial.case)]
    if shown := next(filter(differs, run_apart([(case, target.render(case)) for case in cases])), None):
        case = shrink(target, shown.case, differs, Budget(tuning.SHRINK_SECONDS), run_apart, admit)
        return case, Reproducer(target, mismatches).rerun_for_people(case, bind=True)
    return trial.case, _rerun_after_earlier_call(trial, search, mismatches)


def _rerun_after_earlier_call(trial: Trial, search: Search, mismatches: MismatchFilter) -> Rerun:
    """Reruns a trial after itself, or after the one earlier call that bisection finds."""
    given, reproducer = trial.input, Reproducer(search.target, mismatches)

    def differs_after(calls: list[Call]) -> bool:
        with search.target.runners() as runners:
            rows = runners.run([*calls, given.as_call()], SEARCH_LIMITS)
        return len(rows) > len(calls) and mismatches.mismatch(rows[-1][0], rows[-1][1], trial.guesswork) is not None

    history = [call for call in search.runners.history if not (call.operands or call.call.startswith(SWEEP))]
    own_turns = (turn for turn, call in enumerate(history) if (call.setup, call.call) == (given.setup, given.call))
    earlier = history[: next(own_turns, 0)]
    while len(earlier) > 1:
        earlier = next(filter(differs_after, (earlier[: len(earlier) // 2], earlier[len(earlier) // 2 :])), [])
    for before in [given.as_call(), *earlier]:
        setup = "\n".join(filter(None, (before.setup, before.call, given.setup)))
        run = reproducer.rerun(dataclasses.replace(given, setup=setup, assume=""), trial.guesswork)
        if run.found:
            break
    return run
