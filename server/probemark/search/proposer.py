"""Chooses the inputs that a search tries next, from what the earlier ones did."""

import itertools
from collections import deque
from collections.abc import Hashable
from typing import TYPE_CHECKING

from probemark import tuning
from probemark.inputs.aiming.addresses import with_working_addresses
from probemark.inputs.aiming.aimed_cases import AimedCases
from probemark.inputs.generation.cases import Cases
from probemark.inputs.generation.check_digits import mend_check_digits
from probemark.inputs.generation.mutate import mutate
from probemark.inputs.generation.scenes import Scenes
from probemark.inputs.generation.simplify import magnitude
from probemark.inputs.generation.steer import match_patterns, steer
from probemark.inputs.recipes.literals import read_value
from probemark.inputs.recipes.recipe import Guesswork, Node, actions_of, walk
from probemark.protocol.observation import Observation
from probemark.search.corpus import Corpus
from probemark.search.sides.edit_coverage import EditCoverage
from probemark.search.sides.trial import Trial
from probemark.search.tables.table_proposer import TableProposer

if TYPE_CHECKING:  # It is slow to import.
    from probemark.search.worlds.world_proposer import WorldProposer


class Proposer:
    def __init__(self, cases: Cases, coverage: list[EditCoverage]) -> None:
        self._cases, self._coverage = cases, coverage
        self._rng, self._stats = cases.builder.rng, cases.builder.acceptance_stats
        self._corpus = Corpus(coverage, self._rng)
        self.scenes: Scenes | None = None  # Without them, cases get no world and no use.
        self.world: WorldProposer | None = None
        self.tables = TableProposer(cases.builder)
        self._queue = deque(cases.examples())
        self._aimed = AimedCases(cases.builder)
        self._to_trace: dict[Trial, bool] = {}  # With whether each reached something new.
        self._too_large: dict[Hashable, float] = {}  # By slot, the size from which numbers are no longer tried.
        self._has_patterns = False  # Then a rejected input can often be mended to fit one.

    def next_case(self, tried: int) -> Node:
        """A queued case, a new one, or a variation of one that paid. `tried` counts the inputs so far."""
        if self.world is None:
            return self._next_call(tried)
        return self.world.next_case() or self.world.dress(self._next_call(tried))

    def _next_call(self, tried: int) -> Node:
        if waiting := self.tables.next_case():
            return waiting
        if tried >= tuning.AIM_AFTER and (aimed := self._next_aimed()):
            return aimed
        if self._rng.random() < tuning.queue_chance(tried) and self._queue:
            return self._queue.popleft()
        case = self._new_case(tried)
        return self.scenes.dress(case) if self.scenes else case

    def _new_case(self, tried: int) -> Node:
        rng, cases, corpus = self._rng, self._cases, self._corpus
        if rng.random() < tuning.fresh_chance(tried, corpus.has_run_edit) or corpus.is_empty:
            is_through_caller = cases.callers and rng.random() < tuning.THROUGH_CALLER_CHANCE
            return cases.make(rng.choice(cases.callers) if is_through_caller else None)
        return mutate(corpus.pick(), cases, corpus.pick())

    def _next_aimed(self) -> Node | None:
        """Now and then, a variation of a working case that follows a clue in the edit."""
        if not self._cases.builder.catalog.clues.is_read:
            return None
        if self._aimed.is_idle and not self._corpus.is_empty and self._rng.random() < tuning.AIM_AGAIN_CHANCE:
            self._aimed.offer(self._corpus.pick())
        return self._aimed.take() if self._rng.random() < tuning.aim_chance(self._aimed.count) else None

    def try_next(self, cases: list[Node]) -> None:
        self._queue.extendleft(cases)

    def is_worth_running(self, case: Node) -> bool:
        """False for a case without a call, and for one with a number of a size that has already cost too much."""
        if len(case.children) == 1 and case.children[0].kind == "omit":
            return bool(actions_of(case))
        limits = self._too_large
        return not limits or all(
            magnitude(node) < limits[node.slot] for _, node in walk(case) if node.slot in limits and not node.children
        )

    def take_to_trace(self, most: int) -> dict[Trial, bool]:
        """Trials to run again for the operands of their comparisons, which `steer` then gets."""
        return {trial: self._to_trace.pop(trial) for trial in list(self._to_trace)[:most]}

    def learn(self, trial: Trial, is_direct: bool) -> bool:
        """Takes note of how a trial went, and says whether it reached something new."""
        is_new_in_world = self.world is not None and self.world.learn(trial)
        is_new = not actions_of(trial.case) and self._learn_call(trial, is_direct)
        if is_new_in_world:
            self._to_trace[trial] = True
        return is_new or is_new_in_world

    def _learn_call(self, trial: Trial, is_direct: bool) -> bool:
        if self._aimed.is_long(trial.case):
            if not trial.has_ended:
                self._aimed.note_unfinished()
            return False
        aims = self._coverage[-1].aims
        self.tables.learn(trial, runs_edit=not aims or not aims.isdisjoint(trial.new.hits.call))
        self._stats.note_outcome(trial.case, trial.returned, trial.old.is_type_mismatch)
        # A method that keeps failing in a history wastes the whole input.
        for index, step in enumerate(trial.case.children[1:-1][: max(trial.failed_step + 1, 0)]):
            self._stats.note_step(step.value, worked=index < trial.failed_step)
        if not trial.has_ended:
            self._shun_large_numbers(trial)
            return False
        ran = all(seen.ran for seen in trial.observations)
        if self.scenes and trial.guesswork < Guesswork.STRAY:
            self._queue += self._in_other_scenes(trial, self.scenes)
        if trial.old.failure and len(self._queue) < tuning.LONG_QUEUE:
            self._queue.extendleft(with_working_addresses(trial.case, trial.old.failure))
        is_new = self._corpus.offer(trial, is_direct and ran)
        if is_new:
            self._queue_shorter(trial)
            if ran:
                self._offer_to_aim(trial)
            if is_direct or not ran:
                self._to_trace[trial] = True
        elif is_direct and self._may_trace_again(trial):
            self._to_trace[trial] = False
        elif self._rng.random() > tuning.KEEP_VALUES_CHANCE:
            return False
        if ran and trial.guesswork < Guesswork.STRAY:
            self._stats.keep(trial.case if trial.returned else trial.case.children[0])
        return is_new

    def steer(self, trial: Trial, is_novel: bool, observations: tuple[Observation, ...]) -> None:
        """Queues variations of a trial that meet the values and patterns with which the code compared its input."""
        exported = {repr(pair): pair for seen in observations for _, *pair in seen.operands}
        values = ((read_value(left), read_value(right)) for left, right in exported.values())
        compared = [(left, right) for left, right in values if left and right]
        self._rng.shuffle(compared)
        if self.world and trial.has_world:
            plain = [(left.value, right.value) for left, right in compared if left.kind == right.kind == "literal"]
            self.world.steer(trial, observations, plain)
        if actions_of(trial.case):
            return
        is_promising = is_novel and trial.guesswork < Guesswork.STRAY and len(self._queue) < tuning.LONG_QUEUE
        is_promising = is_promising and self._coverage[0].has_entered(trial.old.hits.anywhere())
        for way, most in ((match_patterns, tuning.MOST_STEERED // 2), (steer, tuning.MOST_STEERED)):
            found = list(itertools.islice(way(trial.case, compared, self._rng), most * 4))
            self._has_patterns |= bool(found) and way is match_patterns
            self._queue += self._rng.sample(found, min(len(found), most if is_promising else tuning.FEW_STEERED))
        mended = mend_check_digits(trial.case, compared, self._cases.builder.catalog.clues.moduli)
        self._queue += itertools.islice(mended, tuning.MOST_STEERED)

    def _offer_to_aim(self, trial: Trial) -> None:
        """Has a new trial varied towards the clues: at once if it worked, unless it missed an edit that others ran."""
        if trial.guesswork < Guesswork.STRAY and not trial.old.is_type_mismatch:
            misses_edit = self._corpus.has_run_edit and self._coverage[-1].aims.isdisjoint(trial.new.hits.anywhere())
            has_worked = trial.returned and trial.guesswork <= Guesswork.GUESSED
            self._aimed.offer(trial.case, is_urgent=has_worked and not misses_edit)

    def _in_other_scenes(self, trial: Trial, scenes: Scenes) -> list[Node]:
        """The trial's case with what it looked for, or with a use of its result that has not been tried."""
        # Any iterator may stand for a generator, unless both versions give one.
        abilities = [item for item in trial.old.abilities if item != "generator" or item in trial.new.abilities]
        if trial.old.is_large:  # Two of those would be past what a view holds.
            abilities = [item for item in abilities if item != "repeat"]
        abilities += (item for item in trial.new.abilities if item == "print" and "object" in abilities)
        return scenes.learn(trial.case, abilities, dict.fromkeys([*trial.old.needs, *trial.new.needs]), trial.returned)

    def _may_trace_again(self, trial: Trial) -> bool:
        """Whether to trace a trial on a known path: its values may be nearer to a boundary."""
        if len(self._to_trace) >= tuning.MOST_TO_TRACE or len(self._queue) >= tuning.SHORT_QUEUE:
            return False
        is_mendable = self._has_patterns and not trial.returned
        return self._rng.random() < (tuning.TRACE_REJECTED_CHANCE if is_mendable else tuning.TRACE_AGAIN_CHANCE)

    def _queue_shorter(self, trial: Trial) -> None:
        """Queues the case without the step that failed, or without a history that it may not need."""
        made, *steps = trial.case.children
        failed, options = trial.failed_step, [steps[-1:]]
        if 0 <= failed < len(steps) - 1:
            options = [steps[:failed] + steps[failed + 1 :], steps[: failed + 1]]
        shorter = (trial.case.having([made, *rest]) for rest in options if len(rest) < len(steps))
        self._queue += filter(self._cases.is_about_target, shorter)

    def _shun_large_numbers(self, trial: Trial) -> None:
        """Lowers the limit on the numbers of a case that did not end. Each such case costs a whole time limit."""
        is_slow = any(seen.ending != "steps" for seen in trial.observations)
        for _, node in walk(trial.case):
            size = magnitude(node) if node.slot and not node.children else 0
            if size > tuning.LARGE_NUMBER and (is_slow or self._rng.random() < tuning.SHUN_CHANCE):
                lowered = max(tuning.LARGE_NUMBER, size**tuning.SHUN_POWER)
                self._too_large[node.slot] = min(self._too_large.get(node.slot, size), lowered)
