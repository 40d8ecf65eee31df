"""For a difference that needs leaked state: finds the earlier call that leaves it."""

import dataclasses

from probemark.protocol.running import Call
from probemark.search.loading import SEARCH_LIMITS
from probemark.search.sameness import MismatchFilter
from probemark.search.search import Search
from probemark.search.trial import Trial
from probemark.verdict.runs.reproduce import Reproducer, Rerun


def rerun_after_earlier_call(trial: Trial, search: Search, mismatches: MismatchFilter) -> Rerun:
    """Reruns a trial alone; if that shows nothing, after itself, or after the one earlier call that bisection finds."""
    given, reproducer = trial.input, Reproducer(search.target, mismatches)
    run = reproducer.rerun(given, trial.guesswork)
    if run.found:
        return run

    def differs_after(calls: list[Call]) -> bool:
        with search.target.runners() as runners:
            rows = runners.run([*calls, given.as_call()], SEARCH_LIMITS)
        return len(rows) > len(calls) and mismatches.mismatch(rows[-1][0], rows[-1][1], trial.guesswork) is not None

    history = [call for call in search.runners.history if not call.operands]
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
