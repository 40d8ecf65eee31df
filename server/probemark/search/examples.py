"""The goal of reaching all of a target, and the few plain inputs that together reach what a search did."""

from dataclasses import dataclass

from probemark import tuning
from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import with_surroundings
from probemark.protocol.observation import Outcome
from probemark.search.loading import PATIENT_LIMITS
from probemark.search.search import Goal, Search
from probemark.search.sides.trial import Trial


class ReachEverything(Goal):
    """Met when a call has returned and every site of the target has run."""

    def is_met(self, search: Search) -> bool:
        """Whether, after a fair number of inputs, one has returned and every statement and branch has run."""
        sites = (number for number, site in search.coverage[-1].own.items() if site.kind != "compare")
        return search.tried > tuning.FEWEST_TO_SURVEY and all(key in search.plainest for key in ("returned", *sites))

    def has_unreached_code(self, search: Search) -> bool:
        return True


@dataclass(frozen=True)
class Example:
    input: Input
    outcome: Outcome
    is_likely: bool = False  # A caller might pass it.


def examples_of(search: Search) -> tuple[tuple[Example, ...], set[int]]:
    """Examples of the last version, and the sites that they were seen to reach when run just as they are written."""
    trials = list(dict.fromkeys(search.plainest.values()))
    chosen = [search.plainest["returned"]] if "returned" in search.plainest else []
    missing = (search.plainest.keys() & search.coverage[-1].own).difference(*map(_hits, chosen))
    while missing:
        chosen.append(max(trials, key=lambda trial: (len(missing.intersection(_hits(trial))), trial.returned)))
        missing.difference_update(_hits(chosen[-1]))
    inputs = [_as_example(search, trial) for trial in chosen]
    with search.target.last_version().runners(is_thorough=False) as runners:
        rows = runners.run([given.as_call(show=True) for given in inputs], PATIENT_LIMITS)
    found, reached = [], set[int]()
    for trial, given, (seen,) in zip(chosen, inputs, rows, strict=False):
        if seen.ran and seen.outcome:
            found.append(Example(with_surroundings(given, seen), seen.outcome, trial.guesswork <= Guesswork.GUESSED))
            reached.update(seen.hits.anywhere())
    return tuple(found), reached


def _hits(trial: Trial) -> list[int]:
    return trial.new.hits.anywhere()


def _as_example(search: Search, trial: Trial) -> Input:
    """The trial's shortest text. A context manager's code runs only in a `with` statement."""
    given = search.target.render(trial.case, bind=False)
    if trial.new.laziness != "context":
        return given
    return Input(f"{given.setup}\nwith {given.call} as entered: pass".lstrip(), "entered", seed=given.seed)
