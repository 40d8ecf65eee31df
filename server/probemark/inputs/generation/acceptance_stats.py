"""What a search has learnt about the values and the calls that the baseline accepts."""

from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.recipe import Guesswork, Node, Shape, Signature, walk


class AcceptanceStats:
    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self.stuck = False  # Code is unreached and nothing new turns up: time for less likely inputs.
        self._rejection_rate = 0.0  # The share of recent inputs that the baseline rejected.
        self._accepted: dict[str | Shape, list[Node]] = {}
        self._success: dict[Any, float] = {}

    def chance(self, by_rejection: tuple[float, float]) -> float:
        """The probability that a `BY_REJECTION` pair from `tuning` stands for at the present rate of rejection."""
        least, added = by_rejection
        return least + added * self._rejection_rate

    def keep(self, accepted: Node) -> None:
        """Remembers the values of an accepted input by slot and by class: valid ones can be hard to come by."""
        for _, node in walk(accepted):
            if node.slot and node.kind != "omit":
                self._remember(node.slot, node)
            if node.shape and node.shape.kind == "instance" and node.shape.name and node.kind != "form":
                self._remember(node.shape.name, node)

    def _remember(self, place: str | Shape, node: Node) -> None:
        """Adds a value. If there are then too many, a random one goes, but none of the earliest."""
        known = self._accepted.setdefault(place, [])
        known.append(node)
        if len(known) > tuning.MOST_ACCEPTED_VALUES:
            del known[self._rng.randrange(tuning.MOST_ACCEPTED_VALUES // 6, len(known))]

    def has_accepted(self, key: str) -> bool:
        """Whether a real object of the class with this key has been built and accepted."""
        return key in self._accepted

    def reuse(self, place: str | Shape, by_rejection: tuple[float, float]) -> Node | None:
        """With this chance, a value that was accepted in a slot or for the key of a class. Otherwise None."""
        known = self._accepted.get(place)
        return self._rng.choice(known) if known and self._rng.random() < self.chance(by_rejection) else None

    def note_outcome(self, case: Node, returned: bool, wrong_type: bool) -> None:
        """Counts a run for or against each guessed type in its input. Over many inputs, the wrong ones stand out."""
        self._rejection_rate += ((0 if returned else 1) - self._rejection_rate) / tuning.REJECTION_WINDOW
        if returned or wrong_type:
            for _, node in walk(case):
                if node.slot and node.shape and node.shape.guesswork > Guesswork.STATED:
                    self._update_rate((node.slot, node.shape.kind, node.shape.name), returned)
                    if node.shape.guesswork == Guesswork.GUESSED:
                        self._update_rate(node.slot, returned)

    def note_step(self, step: Signature, worked: bool) -> None:
        """Counts a call in an object's history for or against its method."""
        self._update_rate(step, worked)

    def step_chance(self, step: Signature) -> float:
        """How often this method has lately worked in a history."""
        return max(self._success.get(step, 1.0), tuning.SUCCESS_RATE["least"])

    def weight(self, slot: Shape, option: Shape) -> float:
        """The factor on how often one of a slot's types is tried, by how often it has lately been accepted."""
        if option.guesswork == Guesswork.STATED:
            return 1.0
        if option.is_fallback and self._success.get(slot, 1.0) > tuning.FAILING_SLOT_RATE:
            return 0.0
        rate = self._success.get((slot, option.kind, option.name), tuning.SUCCESS_RATE["first"])
        # Once likelier values work, unlikely ones are needed only for code that those do not reach.
        factor = 1 if self.stuck else tuning.UNLIKELY_TYPE_FACTORS.get(option.guesswork.name, 1)
        return max(rate, tuning.SUCCESS_RATE["least"]) * factor

    def _update_rate(self, key: Any, worked: bool) -> None:
        rate, decay = self._success.get(key, tuning.SUCCESS_RATE["first"]), tuning.SUCCESS_RATE["decay"]
        self._success[key] = rate * decay + (1 - decay if worked else 0)
