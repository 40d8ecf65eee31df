"""Picks a few plain inputs that together reach all that a search did, and runs them once more to show their results."""

from __future__ import annotations

from probemark.engine.result import Example
from probemark.engine.searching.lab import PATIENT_LIMITS
from probemark.engine.searching.observation import ran
from probemark.engine.searching.reproduce import with_surroundings
from probemark.engine.searching.search import Search
from probemark.engine.searching.trial import Trial
from probemark.engine.wording import summary
from probemark.inputs.recipes.render import Input


def examples_of(search: Search) -> tuple[tuple[Example, ...], set[int]]:
    """Of the last side. Also returns the places that the examples, as they are written, were seen to reach."""
    lab, own = search.lab, search.executed[-1].own
    trials = list(dict.fromkeys(search.best.values()))
    chosen: list[Trial] = [search.best["returned"]] if "returned" in search.best else []
    missing = {key for key in search.best if key in own}.difference(*(trial.hits(-1) for trial in chosen))
    while missing:
        chosen.append(max(trials, key=lambda trial: (len(missing.intersection(trial.hits(-1))), trial.returned)))
        missing.difference_update(chosen[-1].hits(-1))
    inputs = [lab.render(trial.case, bind=False) for trial in chosen]
    inputs = [
        _entered(given) if trial.replies[-1].get("lazy") == "context" else given
        for given, trial in zip(inputs, chosen, strict=True)
    ]
    with lab.runners(thorough=False) as runners:
        rows = runners.run([given.message(show=True) for given in inputs], PATIENT_LIMITS) if inputs else []
    found, reached = [], set[int]()
    for given, (*_, reply) in zip(inputs, rows, strict=False):
        if ran(reply):
            shown = with_surroundings(given, reply)
            found.append(Example(shown.setup, shown.call, reply["shown"], summary(shown)))
            reached.update(reply["hits"], reply.get("viewed", ()), reply.get("setup_hits", ()))
    return tuple(found), reached


def _entered(given: Input) -> Input:
    """A context manager's code runs only in a `with` statement."""
    return Input(f"{given.setup}\nwith {given.call} as entered: pass".lstrip(), "entered", seed=given.seed)
