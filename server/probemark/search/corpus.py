"""The inputs worth varying: those that reached something new, or took a rare path through the edit."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from random import Random

from probemark import tuning
from probemark.analysis.edits import OLD
from probemark.inputs.recipes.recipe import Guesswork, Node
from probemark.protocol.observation import Observation
from probemark.search.sides.edit_coverage import EditCoverage
from probemark.search.sides.side import Side
from probemark.search.sides.trial import Trial


@dataclass
class _Path:
    """The cases that ran one and the same set of sites."""

    weight: float
    sites: frozenset[int]
    taken: int = 0
    cases: list[Node] = field(default_factory=list)


class Corpus:
    def __init__(self, coverage: list[EditCoverage], rng: Random) -> None:
        self._rng = rng
        self._twins = _unedited_twins(coverage[0].side, coverage[-1].side)
        self._new_twins = set(self._twins.values())
        self._aims, self._approach = coverage[-1].aims, coverage[-1].approach()
        self._focus = [side.focus() for side in coverage]
        self._features: list[set[Hashable]] = [set() for _ in range(4)]  # By the grade of the input that had them.
        self._cases: list[Node] = []
        self._cumulative_weights: list[float] = []
        self._paths: dict[Hashable, _Path] = {}
        self._path_weights: list[float] = []
        self._offers = 0
        self.has_run_edit = False

    @property
    def is_empty(self) -> bool:
        return not self._cases

    def offer(self, trial: Trial, is_direct: bool) -> bool:
        """Keeps the trial's case if it reached something new, and says whether it did.

        `is_direct`: its last call is the target's, and it ran in every version.
        """
        features = set[Hashable]().union(
            *(_features(seen, side, is_direct) for side, seen in enumerate(trial.observations))
        )
        # A plausible input that gets somewhere is worth having even if an implausible one got there first.
        grade = (0 if trial.returned else 2) + (1 if trial.guesswork > Guesswork.GUESSED else 0)
        weight = tuning.GUESSWORK_WEIGHTS[trial.guesswork]
        if not trial.returned:
            weight *= tuning.TYPE_MISMATCH_WEIGHT if trial.old.is_type_mismatch else tuning.FAILURE_WEIGHT
        if is_direct:
            self._note_path(trial, weight, grade)
        if features <= self._features[grade]:
            return False
        for known in self._features[grade:]:
            known.update(features)
        weight *= (1 if is_direct else tuning.INDIRECT_WEIGHT) / (1 + len(trial.input.setup) / tuning.LONG_SETUP)
        self._cases.append(trial.case)
        self._cumulative_weights.append(weight + sum(self._cumulative_weights[-1:]))
        return True

    def pick(self) -> Node:
        """A case to vary: one that reached something new, or one from a rare path."""
        rng = self._rng
        chance = tuning.NOVEL_PICK_CHANCE_AT_EDIT if self.has_run_edit else tuning.NOVEL_PICK_CHANCE
        if not self._paths or rng.random() < chance:
            return rng.choices(self._cases, cum_weights=self._cumulative_weights)[0]
        paths = list(self._paths.values())
        if len(self._path_weights) != len(paths) or self._offers > tuning.OFFERS_PER_WEIGHING:
            self._offers, self._path_weights = 0, _weights_by_rarity(paths)
        return rng.choice(rng.choices(paths, self._path_weights)[0].cases)

    def _note_path(self, trial: Trial, weight: float, grade: int) -> None:
        self._offers += 1
        hits = [seen.hits.call for seen in trial.observations]
        sites = frozenset(
            number * 2 + side for side, focus in enumerate(self._focus) for number in focus.intersection(hits[side])
        )
        # Unedited code that goes another way means that the edit has had an effect, though none shows yet.
        diverged = {self._twins[number] for number in self._twins.keys() & hits[0]} != self._new_twins.intersection(
            hits[-1]
        )
        key = (sites, grade, diverged)
        if key not in self._paths and len(self._paths) < tuning.MOST_PATHS:
            aims, steps = len(self._aims.intersection(hits[-1])), len(self._approach.intersection(hits[-1]))
            self.has_run_edit |= bool(aims) and trial.returned
            if diverged:
                weight *= tuning.DIVERGED_WEIGHT
            self._paths[key] = _Path(weight * tuning.path_weight(aims, steps), sites)
        if path := self._paths.get(key):
            path.taken += 1
            if len(path.cases) < tuning.CASES_PER_PATH:
                path.cases.append(trial.case)
            elif self._rng.random() < tuning.replacement_chance(len(trial.input.setup) + len(trial.input.call)):
                path.cases[self._rng.randrange(1, tuning.CASES_PER_PATH)] = trial.case


def _weights_by_rarity(paths: list[_Path]) -> list[float]:
    """A path counts as much as its rarest site: a difference is most likely where few inputs have been."""
    visits: Counter[int] = Counter()
    for path in paths:
        visits.update(dict.fromkeys(path.sites, path.taken))
    rarest = [min((visits[site] for site in path.sites), default=path.taken) for path in paths]
    return [
        path.weight / (count * path.taken) ** tuning.RARITY_POWER for path, count in zip(paths, rarest, strict=True)
    ]


def _unedited_twins(old: Side, new: Side) -> dict[int, int]:
    """For code that is the same in two versions, the new side's number for each site of the old side's."""
    found: dict[int, int] = {}
    for symbol in old.near:
        if old is not new and not old.is_edited(symbol):
            twin = old.edits.counterpart(OLD, symbol)
            for ours, theirs in zip(old.graph.units(symbol), new.graph.units(twin), strict=False):
                first, other = old.number(symbol.file, ours, 0), new.number(twin.file, theirs, 0)
                if first is not None and other is not None:
                    found.update((first + index, other + index) for index in range(len(ours.sites)))
    return found


def _features(seen: Observation, side: int, is_direct: bool) -> set[Hashable]:
    """What tells this run from others: the sites that it hit and how, where it failed, and the kind of its value."""
    hits, found = seen.hits, set[Hashable]()
    families = (hits.setup, hits.call, hits.repeats, hits.orderings) if is_direct else (hits.setup, hits.call)
    for family, numbers in enumerate(families):
        # One integer for each feature is much quicker to hash than a tuple.
        offset = family * 4 + side * 2 + (1 if is_direct and family else 0)
        found.update([number * 16 + offset for number in numbers])
    value, kind = seen.behavior.value, None
    if isinstance(value, list):
        kind = (value[1], 0 if value[0] == "obj" else min(len(value[2]), 3))
    elif value in ("True", "False", "None", "''"):
        kind = value
    found.add((side, seen.failure and (seen.failure.error, seen.failure.origin[1]), kind))
    return found
