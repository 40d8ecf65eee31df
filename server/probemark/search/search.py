"""The one search loop: it tries inputs on every version until a goal is met or a budget is spent."""

from __future__ import annotations

import dataclasses
import math
from collections import Counter
from random import Random
from typing import Self

from probemark import tuning
from probemark.analysis.graph import Symbol
from probemark.inputs.generation.builder import Builder
from probemark.inputs.generation.cases import Cases
from probemark.inputs.generation.scenes import Scenes
from probemark.inputs.recipes.recipe import Guesswork, Node, Signature, actions_of
from probemark.protocol.effects import Effect
from probemark.protocol.observation import Observation
from probemark.protocol.running import Limits
from probemark.search.digest_first import DigestFirst
from probemark.search.loading import SEARCH_LIMITS
from probemark.search.proposer import Proposer
from probemark.search.sides.edit_coverage import EditCoverage
from probemark.search.sides.trial import Rendered, Trial, as_trials
from probemark.search.sweeper import Sweeper
from probemark.search.table_sampling import sample_tables
from probemark.search.tally import CommonFailure, Tally
from probemark.search.target import LoadedTarget
from probemark.search.worlds.entries import entry_key
from probemark.session.budget import Budget, Meter
from probemark.source.source_file import Location

ANSWERED_BY_A_WORLD = ("connect", "look-up", "run", "open-database")  # Kinds of effect.


class Goal:
    """What a search is for. Each method has a default, so that a goal says only what is particular to it."""

    def consider(self, search: Search, trials: list[Trial]) -> None:
        """Takes note of each batch of trials."""

    def is_met(self, search: Search) -> bool:
        return False

    def patience(self, budget: Budget) -> float:
        """How many inputs in a row may reach nothing new before the search gives up."""
        return tuning.PATIENCE * budget.size

    def largest_batch(self, search: Search) -> int:
        return tuning.LARGEST_BATCH

    def has_unreached_code(self, search: Search) -> bool:
        """Whether a search that has stopped paying should turn to less likely inputs, and to the target's callers."""
        return False

    def seeks_difference(self, search: Search) -> bool:
        """Whether any input on which two versions differ would be news."""
        return False

    def next_case(self, search: Search) -> Node | None:
        """A case of the goal's own choosing, in place of the search's."""
        return None

    def admit(self, case: Node) -> Node | None:
        """The case as it is to be run, or None to pass over it."""
        return case


def explore(target: LoadedTarget, goal: Goal, budget: Budget) -> Search:
    """Runs a whole search. What it found is in the goal, and what it reached in the search."""
    with Search(target) as search:
        search.explore(goal, budget)
    return search


class Search:
    """It is seeded, so the same code gets the same inputs. It can go on with another goal, keeping what it learnt."""

    def __init__(self, target: LoadedTarget) -> None:
        self.target, self._may_build_worlds = target, False
        if target.application.is_application:
            self._offer_world_values()
        sample_tables(target)
        self.cases = Cases(Builder(target.catalog, Random(0), target.sides[0].symbol.name), target.signature)
        self.coverage = [EditCoverage(side) for side in target.sides]
        # With nothing to compare, it is enough to learn what each input reaches.
        self.runners = target.runners(is_thorough=len(target.sides) > 1).start()
        self.tried = 0
        self.effort = 0  # Like `tried`, but an input with a world counts for more.
        self.idle = 0  # Inputs made since the last one that reached something new.
        self.plainest: dict[int | str, Trial] = {}  # For each site of the target, and for each ending.
        self.least_guesswork = Guesswork.STRAY  # Of the inputs that returned.
        self._calls = 0
        self._was_starved = False
        self._endings: Counter[str] = Counter()
        self._failures: Counter[tuple[str, str, int]] = Counter()  # The error, and its path and line.
        self._blocked: Effect | None = None
        self._unsimulated = ""
        self._proposer = Proposer(self.cases, self.coverage)
        self._digest_first, self._sweeper = DigestFirst(self.cases), Sweeper(target, self.cases)
        self._sweeps = False
        self._seen: set[tuple[str, str, int]] = set()
        self._batch_size = tuning.FIRST_BATCH
        self._next_batch: list[Rendered] = []
        if target.application.is_application:
            self._build_worlds()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.runners.close()

    def explore(self, goal: Goal, budget: Budget) -> None:
        """Runs batches of inputs until the goal is met, nothing new turns up any more, or the budget is spent."""
        # A batch that the wall clock cuts short would let the machine's load choose the inputs.
        limits = SEARCH_LIMITS if budget.seconds else dataclasses.replace(SEARCH_LIMITS, total=math.inf)
        meter, self._sweeps = None, not budget.calls  # How far a sweep gets depends on the machine.
        while True:
            effort, runners, starting = self.effort, self.runners, self.runners.seconds_starting
            goal.consider(self, self._run_batch(goal, limits))
            if meter:
                meter.give_back(runners.seconds_starting - starting)
            meter = meter or Meter(budget)  # The first inputs wait for the project to be read: that is no search time.
            meter.calls += self.effort - effort
            if goal.is_met(self) or self.idle > goal.patience(budget) or meter.is_spent:
                self._was_starved |= meter.was_starved
                return
            if self._has_stalled() and goal.has_unreached_code(self):
                self._widen()

    def vary_surroundings(self) -> None:
        """Lets inputs set up a world, use their result, and call the target's siblings. It precedes the first batch."""
        self._proposer.scenes = Scenes(self.cases, self.target.sides[0].own_symbols()[0])
        self.cases.siblings = self.target.siblings()
        self.allow_worlds()

    def allow_worlds(self) -> None:
        """Lets code outside an application have simulated services too. It precedes the first batch."""
        self._may_build_worlds = True
        if self.target.catalog.code.world.driver:
            self._offer_world_values()

    def try_recorded_requests(self) -> None:
        """Only for a comparison, since they may hold secrets."""
        if self._proposer.world:
            self._proposer.world.offer_recorded(self.target.application.recorded_requests())

    @property
    def uses_worlds(self) -> bool:
        """Whether its inputs need rows, replies or requests, which makes each of them slow."""
        return self._proposer.world is not None and self._proposer.world.is_needed

    @property
    def uses_tables(self) -> bool:
        """Whether its inputs hold tables, which makes each of them slow."""
        return self._proposer.tables.is_in_use

    @property
    def has_slow_inputs(self) -> bool:
        return self._proposer.world is not None or self.uses_tables

    @property
    def has_waiting_tables(self) -> bool:
        return self._proposer.tables.has_waiting

    @property
    def has_entries(self) -> bool:
        """Whether it knows of routes or commands that may lead to the target."""
        return self._proposer.world is not None and self._proposer.world.has_entries

    @property
    def has_pressing_scenarios(self) -> bool:
        return self._proposer.world is not None and self._proposer.world.has_pressing

    def is_targets_doing(self, trial: Trial) -> bool:
        """False for a request or a command that had nothing to do with the target."""
        actions, application = actions_of(trial.case), self.target.application
        if not actions or application.speaks_for_all_edits or entry_key(actions[-1].entry) in application.serving:
            return True
        side = self.target.sides[-1]
        if trial.old.behavior != trial.new.behavior and side.is_edited(side.symbol):
            return True  # It may have set the application up. `OtherEditFilter` says whether another edit is to blame.
        runs = zip(self.coverage, trial.observations, strict=True)
        return self.target.signature.role in ("class", "value") or any(
            side.has_entered(seen.hits.anywhere()) or not side.own.keys().isdisjoint(seen.hits.call)
            for side, seen in runs
        )

    def with_each_use(self, case: Node) -> list[Node]:
        """The case with each use that its result is known to have."""
        return self._proposer.scenes.with_each_use(case) if self._proposer.scenes else []

    def enter_through(self, entries: set[Signature], run_other_edits: bool) -> None:
        """Makes recorded callers of the target ways in. Call it before the first batch."""
        self.cases.recorded_callers, self.cases.recorded_callers_run_other_edits = entries, run_other_edits
        self.follow_target()

    def follow_target(self) -> None:
        """Starts new forks, which have the callers' counters and say what ran below the target."""
        for index, coverage in enumerate(self.coverage):
            self.target.setups[index] = dataclasses.replace(self.target.setups[index], entries=coverage.entry_points())
        self.runners.close()
        self.runners = self.target.runners()

    def note_agreement_outside(self, observations: tuple[Observation, ...], ran_other_edits: bool) -> None:
        """Counts an input that was run outside the loop, and on which the versions did the same."""
        self._calls += 1
        self._endings[observations[0].ending] += 1
        for coverage, seen in zip(self.coverage, observations, strict=True):
            coverage.started.update(seen.hits.call)
            if self.cases.recorded_callers:
                coverage.note_outer_call(seen)
            else:
                coverage.called.update(seen.hits.call)
            coverage.note_agreement(seen, ran_other_edits)

    def has_run_edit(self, observations: tuple[Observation, ...]) -> bool:
        """Whether the target's call got as far as edited code, in either version."""
        return any(coverage.has_run_edit(seen) for coverage, seen in zip(self.coverage, observations, strict=True))

    def tally(self) -> Tally:
        """The counts so far."""
        side, commonest = self.target.sides[0], None
        for (error, path, line), count in self._failures.most_common(1):
            commonest = CommonFailure(error, Location(side.version.name_of(path), line) if path else None, count)
        unit, own_path = side.graph.definition(side.symbol), side.version.path_of(side.symbol.file)
        own_lines = range(unit.node.lineno, unit.node.end_lineno + 1) if unit else ()
        return Tally(
            self.tried + self._sweeper.tried,
            self._calls,
            dict(self._endings),
            commonest,
            raises_itself=any(path == own_path and line in own_lines for _, path, line in self._failures),
            blocked=self._blocked,
            unsimulated=self._unsimulated,
            start_problem=self.target.application.descriptions[0].problem,
            takes_requests=self.target.application.takes_only_requests,
            assumptions=self.target.scope.assumptions,
            is_exhausted=self.idle > tuning.STALLED_AFTER,
            was_starved=self._was_starved,
        )

    def _run_batch(self, goal: Goal, limits: Limits) -> list[Trial]:
        if len(self.runners.history) > tuning.INPUTS_PER_FORK:
            self.runners.close()
        self._batch_size = min(self._batch_size, goal.largest_batch(self))
        traced = self._proposer.take_to_trace(max(self._batch_size // tuning.INPUTS_PER_TRACED, 2))
        fresh, self._next_batch = self._next_batch or self._propose(goal), []
        largest = tuning.TABLE_BATCH if self.uses_tables else tuning.LARGEST_BATCH
        self._batch_size = min(self._batch_size * 2, tuning.WORLD_BATCH if self.uses_worlds else largest)
        calls = [trial.input.as_call(operands=True, digest_only=True) for trial in traced]
        calls += [given.as_call(digest_only=self._digest_first.suits(case)) for case, given in fresh]

        def work_ahead() -> None:
            if self.tried > tuning.WORK_AHEAD_AFTER and not self.uses_worlds:  # A scenario follows from the last.
                self._next_batch = self._propose(goal)

        is_due = self._sweeps and self.tried > tuning.SWEEP_AFTER and goal.seeks_difference(self)
        sweep = self._sweeper.next_call() if is_due else None
        rows = self.runners.run([*calls, sweep] if sweep else calls, limits, work_ahead)
        if len(rows) > len(calls):
            swept = self._sweeper.tried
            self._proposer.try_next(self._sweeper.suspects(rows.pop()))
            self.idle += min((self._sweeper.tried - swept) // tuning.SWEPT_PER_IDLE, len(calls) // 2)
        if len(rows) < len(calls):  # Slow code: smaller batches keep the search within its budget.
            self._batch_size = max(len(rows) // 2, tuning.FIRST_BATCH // 2)
        for (trial, is_novel), observations in zip(traced.items(), rows, strict=False):
            self._proposer.steer(trial, is_novel, observations)
        trials = self._digest_first.with_views(self.runners, as_trials(fresh, rows[len(traced) :]))
        for trial in trials:
            self._learn(trial)
        return trials

    def _propose(self, goal: Goal) -> list[Rendered]:
        """A batch of inputs that have not been tried."""
        batch: list[Rendered] = []
        scratch = self.target.session.pool.scratch.folder.name
        for _ in range(self._batch_size * 2):
            case = goal.admit(goal.next_case(self) or self._proposer.next_case(self.tried))
            self.idle += self._idleness(case)
            if case and self._proposer.is_worth_running(case):
                given = self.target.render(case)
                key, text = (given.setup, given.call, given.seed), given.setup + given.call
                # A path that was learnt from a run leads into one version's own folder, so it would tell them apart.
                if key not in self._seen and len(text) < tuning.LONGEST_INPUT and scratch not in text:
                    self._seen.add(key)
                    batch.append((case, given))
                    if not self.tried:  # Or the first batch would be as large as one of quick inputs.
                        self._proposer.tables.note_proposed(case)
                    if len(batch) >= min(self._batch_size, goal.largest_batch(self)):
                        break
        return batch

    def _idleness(self, case: Node | None) -> int:
        """How much of the patience one more input uses up."""
        world = self._proposer.world
        if world is None or case is None or case.value.scenario is None:
            return 0 if self.has_waiting_tables else tuning.TABLE_EFFORT if self.uses_tables else 1
        if world.is_pressing:
            return 0
        return tuning.WORLD_EFFORT if actions_of(case) else tuning.DIRECT_WORLD_IDLENESS

    def _learn(self, trial: Trial) -> None:
        """Counts a trial, notes what it reached, and lets the proposer learn from it."""
        old, is_direct = trial.old, self.cases.ends_in_target(trial.case)
        self.tried += 1
        self.effort += tuning.WORLD_EFFORT if trial.has_world else tuning.TABLE_EFFORT if self.uses_tables else 1
        if old.is_blocked:
            self._endings["blocked"] += 1
            self._blocked = self._blocked or next(iter(old.behavior.effects), None)
            self._unsimulated = self._unsimulated or old.unsimulated
        else:
            self._endings["cut" if old.is_cut else old.ending] += 1
        if old.failure:
            self._failures[old.failure.error, *old.failure.origin] += 1
        if trial.has_ended:
            self._note_hits(trial, is_direct)
            is_entered = self.coverage[0].has_entered(old.hits.anywhere())
            is_call = self.is_targets_doing(trial) if actions_of(trial.case) else is_entered
            if is_call and all(seen.ran for seen in trial.observations):
                self._calls += 1
                self._keep_if_plainest(trial)
        if self._sweeps:
            self._sweeper.learn(trial)
        if self._proposer.learn(trial, is_direct):
            self.idle = 0
            self._answer_attempts(trial)

    def _note_hits(self, trial: Trial, is_direct: bool) -> None:
        last = trial.case.children[-1]
        outer = last.value if last.kind == "call" else None
        for coverage, seen in zip(self.coverage, trial.observations, strict=True):
            if seen.ending != "invalid":
                coverage.started.update(seen.hits.anywhere())
            is_followed = outer in self.cases.callers and seen.hits.below_target is not None
            if outer in self.cases.recorded_callers or is_followed or actions_of(trial.case):
                coverage.note_outer_call(seen)
            elif is_direct:
                coverage.called.update(seen.hits.call)
            self.cases.varies_seed |= seen.read_clock or bool(seen.draws)

    def _keep_if_plainest(self, trial: Trial) -> None:
        if trial.returned:
            self.least_guesswork = min(self.least_guesswork, trial.guesswork)
        if trial.new.is_blocked:
            return
        keys: list[int | str] = [*self.coverage[-1].own.keys() & trial.new.hits.anywhere()]
        if self.coverage[-1].has_entered(trial.new.hits.call):
            keys.append(trial.new.ending)
        for key in keys:
            if key not in self.plainest or trial.rank < self.plainest[key].rank:
                self.plainest[key] = trial

    def _has_stalled(self) -> bool:
        """Whether likely inputs have stopped paying, and the search has not been widened yet."""
        enough = tuning.WIDEN_AFTER if self._endings["returned"] else tuning.WIDEN_AFTER_FAILURES
        return not self.cases.builder.acceptance_stats.stuck and (
            self.idle > tuning.STALLED_AFTER or self.tried > enough
        )

    def _widen(self) -> None:
        """Turns to less likely inputs, and to calls of the target's callers."""
        self.cases.builder.acceptance_stats.stuck = True
        if self._proposer.world:
            self._proposer.world.open_entries()
        if not self.target.application.is_called_by_framework and (callers := self.target.callers()):
            self.target.instrument(callers)
            self.cases.callers += callers.values()
            self.follow_target()

    def _offer_world_values(self) -> None:
        application = self.target.application
        tables = list(application.tables.values())
        self.target.catalog.code.world.description = dataclasses.replace(application.descriptions[0], tables=tables)

    def _build_worlds(self) -> None:
        if self._proposer.world is None:
            from probemark.search.worlds.world_proposer import WorldProposer  # Its SQL parser is slow to import.

            self._offer_world_values()
            self._proposer.world = WorldProposer(
                self.cases, self.coverage, self.target.application, self._follow_entries
            )

    def _answer_attempts(self, trial: Trial) -> None:
        """Lets a call that wanted a service, a program or a database have a simulated one."""
        kinds = {effect.kind for effect in trial.old.behavior.effects}
        catalog = self.target.catalog
        may_query = catalog.code.world.driver and "execute" in catalog.source_constants.words
        is_wanted = may_query or not kinds.isdisjoint(ANSWERED_BY_A_WORLD) or trial.has_world
        if is_wanted and self._may_build_worlds and not self.target.application.is_application and not self.uses_worlds:
            self._build_worlds()
            assert self._proposer.world is not None
            self._proposer.world.ask_for_world(trial)

    def _follow_entries(self, symbols: list[Symbol]) -> None:
        if symbols:
            self.target.instrument_entries(symbols)
            self.runners.close()
