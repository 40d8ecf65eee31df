"""What a search has learnt about the values and the calls that the baseline accepts."""

from __future__ import annotations

import functools
from random import Random
from typing import Any

from probemark.inputs.recipes.recipe import Guesswork, Node, Shape, Signature, walk

MOST_REMEMBERED = 60
MEMORY = 0.9
LEAST_CHANCE = 0.04
# Once likelier values work, unlikely ones are needed only for code that those do not reach.
UNLIKELY = {Guesswork.BLIND: 0.6, Guesswork.STRAY: 0.25}


class AcceptanceStats:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.caution = 0.0  # The share of recent inputs that were rejected. The higher, the more is reused.
        self.stuck = False  # Code is unreached and nothing new turns up: time for less likely inputs.
        self._accepted: dict[str | Shape, list[Node]] = {}
        self._success: dict[Any, float] = {}
        self.leaves = functools.cache(_leaves)

    def keep(self, accepted: Node) -> None:
        """Values that the baseline took are used again in the same places: valid ones can be hard to come by."""
        for _, node in walk(accepted):
            is_instance = node.shape and node.shape.kind == "instance" and node.kind != "form"
            keys = [node.slot if node.kind != "omit" else None, node.shape.name if node.shape and is_instance else None]
            for known in (self._accepted.setdefault(key, []) for key in keys if key):
                known.append(node)
                if len(known) > MOST_REMEMBERED:
                    del known[self._rng.randrange(MOST_REMEMBERED // 6, len(known))]

    def reuse(self, place: str | Shape, chance: float) -> Node | None:
        """`place` is a slot, or the key of a class."""
        known = self._accepted.get(place)
        return self._rng.choice(known) if known and self._rng.random() < chance else None

    def note_outcome(self, case: Node, returned: bool, wrong_type: bool) -> None:
        """Every type in a rejected input shares the blame; over many inputs, the guilty ones stand out."""
        self.caution += ((not returned) - self.caution) / 50
        for _, node in walk(case) if returned or wrong_type else ():
            if node.slot and node.shape and node.shape.guesswork > Guesswork.STATED:
                self._rate((node.slot, node.shape.kind, node.shape.name), returned)

    def note_step(self, step: Signature, worked: bool) -> None:
        self._rate(step, worked)

    def step_chance(self, step: Signature) -> float:
        return max(self._success.get(step, 1.0), LEAST_CHANCE)

    def weight(self, slot: Shape, option: Shape) -> float:
        if option.guesswork == Guesswork.STATED:
            return 1.0
        success = max(self._success.get((slot, option.kind, option.name), 0.7), LEAST_CHANCE)
        return success * (1 if self.stuck else UNLIKELY.get(option.guesswork, 1))

    def _rate(self, key: Any, worked: bool) -> None:
        self._success[key] = self._success.get(key, 0.7) * MEMORY + (1 - MEMORY) * worked


def _leaves(shape: Shape) -> list[tuple[Shape, float]]:
    """A union's options with their shares, through any unions inside it that hold no examples of their own."""
    weights = [option.weight * (0.4 if option.kind == "none" else 1) for option in shape.of]
    found = []
    for option, weight in zip(shape.of, weights, strict=True):
        inner = _leaves(option) if option.kind == "union" and not option.values else [(option, 1.0)]
        found += [(leaf, share * weight / sum(weights)) for leaf, share in inner]
    return found
