"""What a function does now on many inputs, and which of those results an edit would alter."""

from __future__ import annotations

import contextlib
import itertools
from dataclasses import dataclass

from probemark.analysis.edits import NEW, OLD
from probemark.engine.bench import open_lab
from probemark.engine.searching.deadline import Deadline
from probemark.engine.searching.observation import Rules, is_sound, mismatch, ran
from probemark.engine.searching.search import Search
from probemark.engine.searching.trial import Trial
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.engine.wording import clip, summary
from probemark.features.repair.edits import Edit
from probemark.features.repair.hints import is_allowed
from probemark.features.repair.hunt import FEWEST_INPUTS, SHORTEST_SEARCH, Fault, Hunt
from probemark.features.repair.variants import Variants
from probemark.inputs.recipes.recipe import Guesswork
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

MOST_INPUTS = 240
FIRST_LOOK = 30
MOST_NEWS = 60
NEAR = 160


class Stuck(Exception):
    """Why no edit can be offered."""


@dataclass(frozen=True)
class Effect:
    """Of an edit, on the recorded inputs."""

    altered: dict[Input, Message]  # Those that worked and give something else, with what they give.
    failing: dict[Input, Message]  # Those that fail in a new way, or still have the fault that was to go.


class Record:
    def __init__(self, variants: Variants, hunt: Hunt) -> None:
        self._variants, self._hunt = variants, hunt
        self._known: dict[Input, tuple[Trial, Message]] = {}
        shelves = [*hunt.paths.values(), *(trials[:6] for trials in hunt.faults.values())]
        in_turn = (trial for row in itertools.zip_longest(*shelves) for trial in row if trial)
        self.add(list(itertools.islice(in_turn, MOST_INPUTS)))

    @property
    def worked(self) -> int:
        return sum(self.works(trial, reply) for trial, reply in self._known.values())

    def add(self, trials: list[Trial]) -> None:
        """Those whose results do not repeat are no evidence."""
        inputs = [trial.input for trial in trials]
        forth, back = (self._variants.run(None, order) or [] for order in (inputs, inputs[::-1]))
        for trial, reply, again in zip(trials, forth, reversed(back), strict=True):
            if ran(reply) and ran(again) and not differs(reply, again):
                self._known[trial.input] = (trial, reply)

    def works(self, trial: Trial, reply: Message) -> bool:
        """An exception that is raised on purpose is a result too."""
        return is_sound(reply) and not self._hunt.is_forbidden_none(trial.case, reply)

    def effect(self, edit: Edit, cured: Fault | None = None, is_whole: bool = True) -> Effect | None:
        """None if the edited code does not load. Unless it `is_whole`, it may stop at the first objection."""
        known, effect = list(self._known.values()), Effect({}, {})
        known.sort(key=lambda item: self._hunt.fault_of(item[0].case, item[1]) != cured if cured else 0)
        for part in (known,) if is_whole else (known[:FIRST_LOOK], known[FIRST_LOOK:]):
            replies = self._variants.run(edit, [trial.input for trial, _ in part])
            if replies is None:
                return None
            for (trial, before), after in zip(part, replies, strict=True):
                self._judge(effect, trial, before, after, cured)
            if effect.altered or effect.failing:
                break
        return effect

    def challenge(self, edit: Edit, cured: Fault | None = None) -> bool:
        """Import the edited file, and search where it differs. What speaks against the edit joins the record.

        False if a witness that holds, of the function or of a user of it, would not.
        """
        change, symbol = self._variants.change, self._variants.symbol
        graph = change.edits.graphs[NEW]
        users = [item for item in change.book.witnessed() if symbol in graph.nearest([item], NEAR)]
        held = [entry for item in users for entry, outcome in Witnesses(change).run(item).items() if outcome.holds]
        edited = self._variants.edited(edit)
        witnesses = Witnesses(edited)
        if not all(witnesses.run(entry.symbol)[entry].holds for entry in held):
            return False
        lab, news = open_lab(edited, symbol, (OLD, NEW), deep=True), list[Trial]()
        target, budget = lab.target(), change.budget(symbol.file) / 2
        assert target is not None
        with contextlib.closing(Search(lab, target)) as search:
            deadline = Deadline(max(budget, SHORTEST_SEARCH))
            while len(news) < MOST_NEWS and search.idle < FEWEST_INPUTS * (1 + 4 * budget):
                for trial in search.step():
                    found = Effect({}, {})
                    self._judge(found, trial, trial.replies[OLD], trial.replies[NEW], cured)
                    news += [trial] * bool(found.altered or found.failing)
                if deadline.has_passed:
                    break
        self.add(news)
        return True

    def _judge(self, effect: Effect, trial: Trial, before: Message, after: Message, cured: Fault | None) -> None:
        if not ran(before) or before.get("blocked"):
            effect.altered.update({trial.input: after} if ran(before) and differs(before, after) else {})
            return
        # An input that was turned away before, and that no hint allows, is no input that a caller would pass.
        is_meant = (trial.guesswork <= Guesswork.GUESSED and "error" not in before) or is_allowed(trial.case)
        if self.works(trial, before):
            effect.altered.update({trial.input: after} if differs(before, after) else {})
            is_failing = not self.works(trial, after) and is_meant
        elif self.works(trial, after):
            is_failing = False
        else:  # It may get as far as another fault that the function has anyway.
            fault, now = self._hunt.fault_of(trial.case, before), self._hunt.fault_of(trial.case, after)
            others = {item[:2] for item in (*self._hunt.faults, fault) if item and item != cured}
            is_failing = (now is None or now[:2] not in others) and (is_meant or (cured is not None and fault == cured))
        effect.failing.update({trial.input: after} if is_failing else {})


def shortest(inputs: list[Input]) -> str:
    return clip(min(map(summary, inputs), key=len))


def differs(before: Message, after: Message) -> bool:
    return not ran(after) or mismatch(before, after, Guesswork.STATED, Rules(set())) is not None
