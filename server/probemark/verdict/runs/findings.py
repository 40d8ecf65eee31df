"""Follows up the mismatches of a search: shrinks each kind, reproduces it, and checks that the target is to blame."""

import contextlib
import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import get_args

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.inputs.generation.simplify import cost, magnitude
from probemark.inputs.recipes.recipe import Guesswork, Node, actions_of, guesswork_of, walk
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.tables import has_table
from probemark.protocol.effects import new_harms
from probemark.protocol.observation import Observation
from probemark.search.kept_inputs import KeptInputs
from probemark.search.loading import PATIENT_LIMITS, SEARCH_LIMITS
from probemark.search.sameness import Aspect, Mismatch, MismatchFilter, have_same_contents, member_name
from probemark.search.search import Search
from probemark.search.shrink import run_in, shrink, with_telling_values
from probemark.search.sides.trial import Trial
from probemark.search.worlds.base_addresses import BaseAddresses
from probemark.search.worlds.edited_queries import EditedQueries
from probemark.session.budget import Budget, Meter
from probemark.verdict.decision.evidence import Difference, Doubt
from probemark.verdict.differences.reproduce import Flaky, Reproducer
from probemark.verdict.differences.showing import Rerun
from probemark.verdict.differences.state_leaks import rerun_without_leaks
from probemark.verdict.runs.other_edits import OtherEditFilter, has_edits_elsewhere, is_edited_member

# With a larger number in the input, a version that does not finish is only slow, and speed is not behavior.
MODEST = 1000

Kind = tuple[str, str]

Tell = Callable[[Difference], None]


class Findings:
    """It is given each batch of a search over two versions."""

    def __init__(self, search: Search, is_first_answer: bool = False, tell: Tell | None = None) -> None:
        """`tell` is given the first difference as soon as it is confirmed."""
        self._tell = tell
        self.search, self._target, self._is_first_answer = search, search.target, is_first_answer
        self.doubt: Doubt | None = None
        self.slow_input: Input | None = None
        self.suspect: Input | None = None  # A recorded call that runs the edit and differs, but may run other edits.
        self.agreements = 0
        self.has_request = False  # Whether a request or a command is among the differences.
        self.kept, self.edited_queries = KeptInputs(), EditedQueries()
        self._base_addresses = BaseAddresses()
        self.mismatches = MismatchFilter(
            repairs=search.coverage[NEW].own_edits("handler"), tolerance=search.target.tolerance
        )
        self._reproducer = Reproducer(search.target, self.mismatches)
        self._other_edits = OtherEditFilter(search, self.mismatches)
        self._found: dict[Kind, tuple[float, Difference]] = {}  # With the cost of its input.
        self._attempts: Counter[Kind] = Counter()
        self._noisy: set[Kind] = set()  # Kinds that only unlikely inputs were seen to make flaky.
        self._waiting: dict[Kind, tuple[Trial, Mismatch]] = {}
        self._far_fetched: dict[Kind, tuple[Trial, Mismatch]] = {}
        self._newly_accepted: dict[tuple[str, int], Trial] = {}  # By the line on which only the baseline fails.
        self._own_edits = search.coverage[NEW].own_edits("statement")
        self._edits_run: dict[Kind, set[int]] = {}  # Those of them that each difference runs.
        self._worked_before: set[int] = set()  # Sites that likely inputs got through in both versions.

    @property
    def differences(self) -> tuple[Difference, ...]:
        """One for each input, the plainest and most telling first."""
        order = get_args(Aspect)

        def rank(kind: Kind) -> float:
            own_cost, found = self._found[kind]
            # Another status says more than what is stored or sent, and that more than another page.
            aspect = "output" if kind == ("response", "") else found.aspect
            has_response = any(
                seen.story and seen.story.actions and seen.behavior.response for seen in (found.old, found.new)
            )
            own_cost += tuning.REFUSED_TABLE_COST * bool(found.old.has_table_input and found.old.failure)
            own_cost += tuning.FAILED_BEFORE_COST * bool(found.old.is_accidental_failure and found.new.failure)
            own_cost += tuning.FAILED_BEFORE_COST * (has_response and found.old.is_accidental_failure)
            own_cost -= tuning.OWN_EDIT_BONUS * bool(self._edits_run[kind])
            own_cost -= tuning.HARM_BONUS * bool(new_harms(found.old.behavior.effects, found.new.behavior.effects))
            return own_cost + tuning.ASPECT_COST * order.index(aspect) - (tuning.REQUEST_BONUS if has_response else 0)

        ranked = [self._found[kind] for kind in sorted(self._found, key=rank)]
        by_input = {(found.input.setup, found.input.call): found for _, found in ranked}
        return tuple(by_input.values())[: tuning.MOST_DIFFERENCES]

    @property
    def may_hide_own_edit(self) -> bool:
        """Whether no difference runs the target's own edit. They may be a helper's and meant, while that is not."""
        return bool(self._own_edits) and not any(self._edits_run.values())

    def consider(self, trials: list[Trial]) -> None:
        """Counts a batch's agreements, keeps its mismatches, and follows up the most telling one that waits."""
        trials = list(filter(self.search.is_targets_doing, trials))
        mismatches = {
            trial: self._told_apart(self._mismatch(trial), trial) for trial in trials if not self._is_set_aside(trial)
        }
        differing = [
            trial.case
            for trial, found in mismatches.items()
            if found and trial.old.behavior != trial.new.behavior and self._is_worth_following(found, trial)
        ]
        excused = self._other_edits.differ_without_target(differing, self.search.runners)
        for trial, found in mismatches.items():
            if trial.case not in excused:
                self._record_trial(trial, found)
        if self._waiting:
            trial, found = min(self._waiting.values(), key=_urgency)
            del self._waiting[found.kind]
            self._follow_up(trial, found)

    def consider_written(self, inputs: Iterable[Input], run_other_edits: bool = False) -> None:
        """Runs inputs as they are, each alone and with patience: not every one can be made a recipe, or is quick."""
        for given in inputs:
            with self._target.staggered_runners() as runners:
                observations = old, new = runners.run([given.as_call()], PATIENT_LIMITS)[0]
            if not self.mismatches.mismatch(old, new):
                if old.counts_as_evidence and new.counts_as_evidence:
                    self.agreements += 1
                    self.kept.add(given, observations, Guesswork.STATED, needs_patience=True)
                    self.search.note_agreement_outside(observations, run_other_edits)
            elif run_other_edits:
                self._note_suspect(given, observations)
            else:
                try:
                    self._reproduce_written(given)
                except Flaky:
                    self.doubt = Doubt("flaky", given)

    def consider_remembered(self, inputs: Iterable[Input]) -> None:
        """Runs the inputs of earlier searches in one batch, and follows up the first that differs."""
        usable = [given for given in inputs if not self._target.is_ruled_out(given)]
        if any(given.setup for given in usable) and has_edits_elsewhere(self._target):
            usable = [given for given in usable if not given.setup]  # The others may run those edits.
        rows = self.search.runners.run([given.as_call() for given in usable], SEARCH_LIMITS)
        for given, (old, new) in zip(usable, rows, strict=False):
            if old.counts_as_evidence and new.is_finished and self.mismatches.mismatch(old, new, Guesswork.GUESSED):
                with contextlib.suppress(Flaky):
                    self._reproduce_written(given)
                return

    def consider_known_requests(self, requests: Sequence[Input]) -> None:
        """Runs requests that showed another target's difference. One counts if the target's call gets to the edit."""
        self.search.follow_target()
        rows = self.search.runners.run([given.as_call() for given in requests], SEARCH_LIMITS)
        for given, row in zip(requests, rows, strict=False):
            runs = zip(self.search.coverage, row, strict=True)
            is_through_target = any(coverage.has_run_edit_below_target(seen) for coverage, seen in runs)
            if is_through_target and not self._found and not self._other_edits.may_have_run_in(row):
                with contextlib.suppress(Flaky):
                    self._reproduce_written(given)

    def finish(self, budget: Budget) -> None:
        """Follows up the mismatches that still wait when the search ends.

        Two kinds that were passed over count after all: an input that only the baseline rejects, if no other input ran
        that edited statement; and far-fetched inputs, if no likelier one ever returned.
        """
        if not self._found:
            edited = self.search.coverage[NEW].own_edits("statement")
            for trial in list(self._newly_accepted.values()):
                self.mismatches.repairs |= edited.intersection(trial.new.hits.call) - self._worked_before
                self._record_trial(trial, self._mismatch(trial))
        if self.search.least_guesswork == Guesswork.STRAY:
            self._waiting |= self._far_fetched
        meter = Meter(Budget(tuning.FOLLOW_UP_SECONDS if budget.seconds else None))
        while self._waiting and not self._found and not meter.is_spent:
            self.consider([])
        if self._waiting and not self.doubt:
            self.doubt = Doubt("no-time", next(iter(self._waiting.values()))[0].input)

    def _mismatch(self, trial: Trial) -> Mismatch | None:
        self._base_addresses.learn_from(trial)
        if _are_equal(trial) or self._base_addresses.is_misused(trial):
            return None
        return self.mismatches.mismatch(trial.old, trial.new, trial.guesswork)

    def _told_apart(self, found: Mismatch | None, trial: Trial) -> Mismatch | None:
        """A mismatch of a known kind is news if it runs an edited statement that no known difference does."""
        if found is None or found.kind not in self._found:
            return found
        news = self._own_edits.intersection(trial.new.hits.call).difference(*self._edits_run.values())
        return dataclasses.replace(found, site=min(news)) if news else found

    def _keep(self, kind: Kind, own_cost: float, difference: Difference, run: Rerun) -> None:
        self._found[kind] = (own_cost, difference)
        self._edits_run[kind] = self._own_edits.intersection(run.new.hits.call)
        if not self._is_first_answer:  # A first answer returns this difference at once anyway.
            self._tell_first(difference)

    def _tell_first(self, difference: Difference | None) -> None:
        if self._tell and difference:
            tell, self._tell = self._tell, None
            tell(difference)

    def _is_set_aside(self, trial: Trial) -> bool:
        """Whether this is an outer call whose difference other edits may explain. Then it is only a suspect."""
        if _are_equal(trial) or not self._other_edits.may_have_run(trial):
            return False
        if found := self._mismatch(trial):
            self._note_suspect(trial.input, trial.observations)
        return found is not None or not trial.old.counts_as_evidence

    def _is_request_through_other_edits(self, trial: Trial) -> bool:
        return bool(actions_of(trial.case)) and self._other_edits.may_have_run(trial)

    def _note_suspect(self, given: Input, observations: tuple[Observation, ...]) -> None:
        is_shorter = not self.suspect or len(given.summary) < len(self.suspect.summary)
        if is_shorter and (self.search.has_run_edit(observations) or not self.search.coverage[NEW].aims):
            self.suspect = given

    def _record_trial(self, trial: Trial, found: Mismatch | None) -> None:
        """Counts an agreement, or keeps a mismatch for later if it is the plainest of its kind."""
        old, new = trial.old, trial.new
        if not found and old.ran and new.ran and not (old.is_type_mismatch or _lacked_table(old)):
            self.kept.add(trial.input, trial.observations, trial.guesswork)
        if found:
            is_stray = self.mismatches.guesswork(trial.guesswork, old, new) == Guesswork.STRAY
            kept = self._far_fetched if is_stray else self._waiting
            if self._is_worth_following(found, trial) and (
                found.kind not in kept or cost(trial.case) < cost(kept[found.kind][0].case)
            ):
                kept[found.kind] = (trial, found)
        elif old.counts_as_evidence and new.counts_as_evidence and old.ending == new.ending:
            self.agreements += 1
            if old.world or new.world:
                self.edited_queries.note_agreement(trial)
            if trial.guesswork <= Guesswork.GUESSED:
                self._worked_before.update(new.hits.call)
            ran_other_edits = self._other_edits.may_have_run(trial)
            for coverage, seen in zip(self.search.coverage, trial.observations, strict=True):
                coverage.note_agreement(seen, ran_other_edits)
        elif old.failure and old.failure.frames and _is_newly_accepted(trial):
            self._newly_accepted.setdefault(old.failure.origin, trial)

    def _is_worth_following(self, found: Mismatch, trial: Trial) -> bool:
        attempts = self._attempts[found.kind]
        if attempts >= tuning.ATTEMPTS_PER_KIND or (found.kind in self._noisy and trial.guesswork > Guesswork.GUESSED):
            return False
        if trial.guesswork > Guesswork.STATED and found.aspect == "value" and _has_int_float_tie(trial.case):
            return False  # Which of `5` and `5.0` comes back matters only to callers who mix them.
        is_first_request = bool(actions_of(trial.case)) and not self.has_request
        if found.kind in self._found:  # Again only for a much plainer input, such as one without `nan`.
            return is_first_request or self._found[found.kind][0] > tuning.MUCH_PLAINER + cost(trial.case)
        is_first_of_own_edit = self.may_hide_own_edit and not self._own_edits.isdisjoint(trial.new.hits.call)
        is_one_too_many = len(self._found) >= tuning.MOST_DIFFERENCES and not (is_first_request or is_first_of_own_edit)
        if is_one_too_many or (found.is_unclear and (self.doubt or self._found)):
            return False
        return not (found.aspect in ("stall", "termination") and attempts and magnitude(trial.case) > MODEST)

    def _follow_up(self, trial: Trial, found: Mismatch) -> None:
        """Turns one mismatch into a difference, a doubt, or nothing."""
        self._attempts[found.kind] += 1
        try:
            if found.aspect == "entropy" or found.aspect == "private":
                self.doubt = Doubt(found.aspect, trial.input)
            elif found.aspect == "stall":
                self._reproduce_unfinished(trial.case)
            elif found.aspect == "termination":
                self._reproduce_unfinished(self._shrink(trial, found))
            elif self._reproducer.varies_order_of_rows(trial.input, trial.old, trial.new):
                self.mismatches.ignores_order_of_rows = True
            elif self._is_another_members_edit(trial, found):
                self.mismatches.edited.add(found.member)
                self._record_trial(trial, self._mismatch(trial))
            else:
                self._reproduce(trial, found)
        except Flaky:
            if trial.guesswork > Guesswork.GUESSED >= self.search.least_guesswork:
                self._noisy.add(found.kind)
            else:
                self._attempts[found.kind] = tuning.ATTEMPTS_PER_KIND
                self.doubt = Doubt("flaky", trial.input)

    def _is_another_members_edit(self, trial: Trial, found: Mismatch) -> bool:
        """Whether two equal objects differ only through an edited method, which has a result of its own."""
        is_same_object = found.aspect == "value" and have_same_contents(trial.old, trial.new)
        is_news = is_same_object and found.member not in self.mismatches.edited
        return is_news and is_edited_member(self._target, member_name(found.member))

    def _reproduce(self, trial: Trial, found: Mismatch) -> None:
        case, run = trial.case, None
        # Shrinking a slow input takes long enough to be noticed, so the editor is shown it unshrunk first.
        if self._tell and self.search.has_slow_inputs and (unshrunk := self._reproducer.rerun_once(trial)):
            self._tell_first(self._reproducer.difference(unshrunk))
        if not self.search.cases.siblings:  # With those, one input's calls would leave their state to the next.
            with self._reproducer.forking_ahead():
                case = self._shrink(trial, found)
                run = self._reproducer.rerun_for_people(case, bind=found.aspect in ("state", "aliasing"))
        if run is None or run.found is None:
            case, run = rerun_without_leaks(trial, self.search, self.mismatches)
        if run.found is not None and run.found.aspect == "termination":  # With the calls before it, one side is slow.
            self.search.runners.close()
            self._reproduce_unfinished(case)
        elif run.found is None or run.found.is_unclear:
            self.search.runners.close()  # State has leaked, and would keep showing.
            if run.found is not None or not _ran_out_of_stack(trial.old):
                self.doubt = self.doubt or Doubt("not-repeated", trial.input)
        elif difference := self._reproducer.difference(run):
            self._keep(found.kind, cost(case), difference, run)
            self.has_request |= bool(actions_of(case))
        elif run.found.member:
            self.mismatches.masked.add(run.found.member)
        else:
            self.doubt = self.doubt or Doubt("private", run.input)

    def _reproduce_written(self, given: Input) -> None:
        run = self._reproducer.rerun(given, is_patient=True)
        if run.found is None or run.found.kind in self._found:
            return
        if run.found.aspect == "stall":
            self.doubt = Doubt("one-finishes", given)
        elif run.found.aspect == "entropy" or run.found.aspect == "private":
            self.doubt = Doubt(run.found.aspect, given)
        elif difference := self._reproducer.difference(run):
            self._keep(run.found.kind, 0, difference, run)

    def _reproduce_unfinished(self, case: Node) -> None:
        """For a case that only one version finishes. The larger its numbers, the less that means."""
        given = self._target.render(case, bind=False)
        if magnitude(case) > MODEST:
            self.slow_input = given
            return
        run = self._reproducer.rerun(given, guesswork_of(case), copies=1, is_patient=True)
        if run.found is None or run.found.aspect not in ("stall", "termination"):
            return
        if run.never_finishes(magnitude(case)) and (difference := self._reproducer.difference(run)):
            self._keep(run.found.kind, cost(case), difference, run)
        elif run.old.ending in ("steps", "time") and self.search.coverage[OLD].is_sure_to_end(run.old.hits.call):
            self.slow_input = given
            self._attempts[run.found.kind] = tuning.ATTEMPTS_PER_KIND
        else:
            self.doubt = Doubt("one-finishes", given, (run.old, run.new))
            self._attempts[run.found.kind] = tuning.ATTEMPTS_PER_KIND

    def _shrink(self, first: Trial, found: Mismatch) -> Node:
        """A case that runs the target's own edit goes on doing so, or it could end as a helper's difference."""
        case, is_bare = first.case, not (first.case.value.scenario or has_table(first.case))
        runs_own_edit = self._own_edits.intersection(first.new.hits.call) if found.site is None else {found.site}

        def shows_the_same(trial: Trial) -> bool:
            again = self._mismatch(trial)
            is_alike = (
                again
                and again.aspect == found.aspect
                and (
                    dataclasses.replace(again, site=found.site).kind == found.kind or found.aspect in ("value", "state")
                )
                and (not runs_own_edit or not runs_own_edit.isdisjoint(trial.new.hits.call))
            )
            is_own = self.search.is_targets_doing(trial) and not self._is_request_through_other_edits(trial)
            return bool(is_alike) and is_own and not self._other_edits.differ_without_target([trial.case], runners)

        def admit(other: Node) -> Node | None:
            return other if self.search.cases.is_about_target(other) else None

        # Two more forks would be a fifth of a first answer's time. What is shrunk is reproduced alone anyway.
        forks = contextlib.nullcontext(self.search.runners) if self._is_first_answer else self._target.runners()
        patience = tuning.FIRST_ANSWER_SHRINK_SECONDS if self._is_first_answer else tuning.SHRINK_SECONDS
        seconds = patience if self._is_first_answer else tuning.LONGEST_SHRINK_SECONDS
        if not is_bare:
            seconds = patience = patience * (
                tuning.WORLD_SHRINK_BUDGETS if case.value.scenario else tuning.TABLE_SHRINK_BUDGETS
            )
        with forks as runners:
            run = run_in(runners)
            case = shrink(self._target, case, shows_the_same, Budget(seconds), run, admit, Budget(patience))
            is_finished = is_bare and not self._is_first_answer and found.aspect != "termination"
            return with_telling_values(self._target, case, shows_the_same, run) if is_finished else case


def _urgency(waiting: tuple[Trial, Mismatch]) -> tuple[bool, bool, float]:
    """A key by which the most telling mismatch sorts first, since a first answer stops after one."""
    trial, found = waiting
    return found.is_unclear, found.aspect == "aliasing", cost(trial.case)


def _is_newly_accepted(trial: Trial) -> bool:
    """Whether a likely input fails in the baseline as if it had the wrong type, and works in the new version."""
    return trial.guesswork == Guesswork.GUESSED and trial.old.is_type_mismatch and trial.new.ending == "returned"


def _ran_out_of_stack(seen: Observation) -> bool:
    """How deep a recursion gets may well depend on what earlier calls have cached, so that need not repeat."""
    return seen.is_accidental_failure and seen.behavior.exception == "RecursionError"


def _lacked_table(seen: Observation) -> bool:
    return seen.world is not None and any(want.slot == "table" for want in seen.world.wants)


def _are_equal(trial: Trial) -> bool:
    return trial.old.ending == trial.new.ending and trial.old.behavior == trial.new.behavior


def _has_int_float_tie(case: Node) -> bool:
    """Whether the case holds equal numbers of different types."""
    numbers = [
        node.value for _, node in walk(case) if node.kind == "literal" and type(node.value) in (bool, int, float)
    ]
    return len(set(numbers)) < len({(type(number), number) for number in numbers})
