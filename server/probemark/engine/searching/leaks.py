"""For a difference that needs leaked state: finds the earlier call that leaves it."""

from __future__ import annotations

from probemark.engine.searching.lab import SEARCH_LIMITS, Lab
from probemark.engine.searching.observation import Rules, mismatch
from probemark.engine.searching.reproduce import Reproducer, Run
from probemark.engine.searching.search import Search
from probemark.engine.searching.trial import Trial
from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message


def with_earlier_calls(trial: Trial, search: Search, reproducer: Reproducer, rules: Rules) -> Run:
    given, guesswork = trial.input, trial.guesswork
    run = reproducer.alone(given, guesswork)
    history = [item for item in search.runners.history if not item.get("operands")]
    position = next(
        (index for index, item in enumerate(history) if (item["setup"], item["call"]) == (given.setup, given.call)),
        0,
    )
    earlier = history[:position]
    while run.found is None and len(earlier) > 1:
        halves = (earlier[: len(earlier) // 2], earlier[len(earlier) // 2 :])
        earlier = next((half for half in halves if _differs_after(search.lab, half, given, guesswork, rules)), [])
    for before in [given.message(), *earlier] if run.found is None else ():
        setup = "\n".join(filter(None, (before["setup"], before["call"], given.setup)))
        run = reproducer.alone(Input(setup, given.call, given.watch, given.seed, receiver=given.receiver), guesswork)
        if run.found:
            break
    return run


def _differs_after(lab: Lab, earlier: list[Message], given: Input, guesswork: Guesswork, rules: Rules) -> bool:
    with lab.runners() as runners:
        rows = runners.run([*earlier, given.message()], SEARCH_LIMITS)
    return len(rows) > len(earlier) and mismatch(rows[-1][0], rows[-1][1], guesswork, rules) is not None
