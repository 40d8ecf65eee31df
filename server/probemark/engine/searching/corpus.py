"""The inputs worth varying: those that reached something new, or took a rare path through the edit."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random
from typing import Any

from probemark.engine.searching.executed import Executed
from probemark.engine.searching.observation import is_accident
from probemark.engine.searching.trial import Trial
from probemark.inputs.recipes.recipe import Guesswork, Node
from probemark.runtime.process import Message

MOST_PATHS = 300
CASES_PER_PATH = 8
GUESSWORK_WEIGHTS = (1, 1, 0.4, 0.06)


@dataclass
class _Path:
    weight: float
    places: frozenset[int]
    taken: int = 0
    cases: list[Node] = field(default_factory=list)


class Corpus:
    def __init__(self, executed: list[Executed], shared: dict[int, int], rng: Random) -> None:
        self._rng = rng
        self._shared, self._shared_new = shared, set(shared.values())
        self._aims = [side.aims for side in executed]
        self._approach = [side.approach() for side in executed]
        self._focus = [side.focus() for side in executed]
        self._features: list[set[Any]] = [set() for _ in range(4)]  # By the quality of the input that reached them.
        self._cases: list[Node] = []
        self._weights: list[float] = []  # Cumulative.
        self._paths: dict[Any, _Path] = {}
        self._path_weights: list[float] = []
        self._offers = 0
        self.has_run_edit = False

    @property
    def is_empty(self) -> bool:
        return not self._cases

    def offer(self, trial: Trial, is_direct: bool) -> bool:
        """True if it reached something new. `is_direct`: its last call is the target's, and it ran on every side."""
        features = set().union(*(_features(reply, side, is_direct) for side, reply in enumerate(trial.replies)))
        # A plausible input that gets somewhere is worth having even if an implausible one got there first.
        quality = (trial.guesswork > Guesswork.GUESSED) + 2 * (not trial.returned)
        is_new = not features <= self._features[quality]
        weight = GUESSWORK_WEIGHTS[trial.guesswork] * (
            1 if trial.returned else 0.1 if is_accident(trial.replies[0]) else 0.3
        )
        if is_direct:
            self._note_path(trial, weight, quality)
        if is_new:
            for known in self._features[quality:]:
                known.update(features)
            self._cases.append(trial.case)
            weight *= (1 if is_direct else 0.25) / (1 + len(trial.input.setup) / 150)
            self._weights.append(weight + (self._weights[-1] if self._weights else 0))
        return is_new

    def pick(self) -> Node:
        rng = self._rng
        if not self._paths or rng.random() < (0.3 if self.has_run_edit else 0.45):
            return rng.choices(self._cases, cum_weights=self._weights)[0]
        paths = list(self._paths.values())
        if len(self._path_weights) != len(paths) or self._offers > 100:
            self._offers, self._path_weights = 0, self._weigh(paths)
        return rng.choice(rng.choices(paths, self._path_weights)[0].cases)

    def _weigh(self, paths: list[_Path]) -> list[float]:
        """A path counts as much as its rarest place: the difference is most likely where few inputs have been."""
        visits: dict[int, int] = {}
        for path in paths:
            for place in path.places:
                visits[place] = visits.get(place, 0) + path.taken
        rarest = [min((visits[place] for place in path.places), default=path.taken) for path in paths]
        return [path.weight / (count * path.taken) ** 0.35 for path, count in zip(paths, rarest, strict=True)]

    def _note_path(self, trial: Trial, weight: float, quality: int) -> None:
        self._offers += 1
        hits = [reply["hits"] for reply in trial.replies]
        places = frozenset(
            number * 2 + side for side, focus in enumerate(self._focus) for number in focus.intersection(hits[side])
        )
        # Unedited code that goes another way means that the edit has had an effect, though none shows yet.
        diverged = {self._shared[number] for number in self._shared.keys() & hits[0]} != self._shared_new.intersection(
            hits[-1]
        )
        weight *= 3 if diverged else 1
        path = self._paths.get((places, quality, diverged))
        if path is None and len(self._paths) < MOST_PATHS:
            aims, steps = (len(numbers[-1].intersection(hits[-1])) for numbers in (self._aims, self._approach))
            self.has_run_edit |= bool(aims) and trial.returned
            path = self._paths[places, quality, diverged] = _Path(
                weight * (1 + 3 * bool(aims) + min(aims, 6) / 2 + min(steps, 6)), places
            )
        if path is not None:
            path.taken += 1
            if len(path.cases) < CASES_PER_PATH:
                path.cases.append(trial.case)
            elif self._rng.random() < 30 / (len(trial.input.setup) + len(trial.input.call) + 60):
                path.cases[self._rng.randrange(1, CASES_PER_PATH)] = trial.case


def _features(reply: Message, side: int, is_direct: bool) -> set[Any]:
    found: set[Any] = set()
    for family, name in enumerate(("setup_hits", "hits", "repeats", "orderings")[: 4 if is_direct else 2]):
        offset = family * 4 + side * 2 + (is_direct and family > 0)
        found.update([number * 16 + offset for number in reply.get(name, ())])
    value = reply.get("seen", {}).get("value")
    size = (
        min(len(value[2]), 3)
        if isinstance(value, list) and value[0] != "obj"
        else value
        if value in ("True", "False", "None", "''")
        else 0
    )
    found.add(
        (
            side,
            reply.get("error"),
            *(reply.get("at") or [("", 0)])[-1][1:],
            value[1] if isinstance(value, list) else "",
            size,
        )
    )
    return found
