"""Follows up the mismatches of a search: shrinks each kind, reproduces it, and checks that the target is to blame."""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from probemark.analysis.edits import NEW, OLD
from probemark.engine.result import Difference, Reason
from probemark.engine.searching.blame import Blame
from probemark.engine.searching.lab import PATIENT_LIMITS
from probemark.engine.searching.leaks import with_earlier_calls
from probemark.engine.searching.observation import (
    DOUBTS,
    Mismatch,
    Rules,
    holds_the_same,
    is_accident,
    is_sound,
    member_name,
    mismatch,
    ran,
)
from probemark.engine.searching.reproduce import Flaky, Reproducer
from probemark.engine.searching.search import Search
from probemark.engine.searching.shrinking import Shrinker
from probemark.engine.searching.trial import Trial
from probemark.engine.wording import clip, summary
from probemark.inputs.generation.simplify import cost, magnitude
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of, walk
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

MOST_DIFFERENCES = 3
ATTEMPTS_PER_KIND = 4
LAST_SECONDS = 4.0
# Honest code may take any time on a large number. Only on a tiny one does not finishing mean never.
TINY, MODEST = 9, 1000
FEW_STEPS = 1000
ORDER = ("value", "exception", "termination", "state", "arguments", "output", "globals", "effects", "aliasing")

Kind = tuple[str, str]


@dataclass(frozen=True)
class Doubt:
    reason: Reason
    message: str


class Findings:
    def __init__(self, search: Search, shrink_seconds: float, is_quick: bool = False) -> None:
        self._search, self._lab = search, search.lab
        self._is_quick = is_quick
        self._rules = Rules(search.executed[NEW].own_edits("handler"))
        self._reproducer = Reproducer(search.lab, self._rules)
        self._blame = Blame(search, self._rules)
        self._shrinker = Shrinker(search, self._rules, self._blame, shrink_seconds)
        self._found: dict[Kind, tuple[float, Difference]] = {}
        self._attempts: Counter[Kind] = Counter()
        self._noisy: set[Kind] = set()  # Kinds that only unlikely inputs were seen to make flaky.
        self._waiting: dict[Kind, tuple[Trial, Mismatch]] = {}
        self._strays: dict[Kind, tuple[Trial, Mismatch]] = {}
        self._repaired: dict[tuple[str, int], Trial] = {}  # By the line on which only the baseline fails.
        self._worked_before: set[int] = set()  # Places that likely inputs got through in both versions.
        self.doubt: Doubt | None = None
        self.note = ""
        self.suspect: Input | None = None  # It runs the edit and differs, but it may run other edits too.
        self.agreed = 0  # Sound calls on which the versions did the same.
        self.blocked = ""  # Something that the sandbox refused.

    @property
    def differences(self) -> tuple[Difference, ...]:
        ranked = sorted(self._found.values(), key=lambda item: item[0] + 4 * ORDER.index(item[1].aspect))
        return tuple({(difference.setup, difference.call): difference for _, difference in ranked}.values())

    def consider(self, trials: list[Trial]) -> None:
        mismatches = {trial: self._mismatch(trial) for trial in trials}
        for trial in trials:
            if not _are_alike(*trial.replies) and self._search.cases.is_shared(trial.case):
                if mismatches[trial]:
                    self._suspect(trial.input, trial.replies)
                if mismatches[trial] or not is_sound(trial.replies[OLD]):
                    del mismatches[trial]
        trials = list(mismatches)
        observed = (trial for trial in trials if trial.replies[0].get("seen") != trial.replies[1].get("seen"))
        differing = [item for item in observed if (found := mismatches[item]) and self._is_worth_following(found, item)]
        blamed = self._blame.is_anothers([trial.case for trial in differing], self._search.runners)
        excused = {trial for trial, is_anothers in zip(differing, blamed, strict=True) if is_anothers}
        for trial in trials:
            if trial not in excused:
                self._consider(trial, mismatches[trial])
        # The most telling kind first: a first answer may stop after one.
        waiting = sorted(
            self._waiting.values(),
            key=lambda item: (item[1].aspect in DOUBTS, item[1].aspect == "aliasing", cost(item[0].case)),
        )
        for trial, found in waiting[:1]:
            del self._waiting[found.kind]
            self._investigate(trial, found)

    def consider_written(self, inputs: Iterable[Input], is_shared: bool = False) -> None:
        """Inputs as they are, each alone and with patience: not every one can be read into a recipe, or is quick."""
        for given in inputs:
            with self._lab.runners() as runners:
                replies = old, new = runners.run([given.message()], PATIENT_LIMITS)[0]
            if not mismatch(old, new, Guesswork.STATED, self._rules):
                if is_sound(old) and is_sound(new):
                    self.agreed += 1
                    self._search.count_agreement(replies, is_shared)
            elif is_shared:
                self._suspect(given, replies)
            else:
                try:
                    self._judge_written(given)
                except Flaky:
                    self._doubt_flaky(given)

    def adopt(self, differences: list[Difference]) -> None:
        """Those that were found and reproduced in another way."""
        self._found |= {("adopted", str(index)): (index, item) for index, item in enumerate(differences)}

    def _suspect(self, given: Input, replies: tuple[Message, ...]) -> None:
        is_shorter = not self.suspect or len(summary(given)) < len(summary(self.suspect))
        if is_shorter and self._search.has_run_edit(replies):
            self.suspect = given

    def _judge_written(self, given: Input) -> None:
        run = self._reproducer.alone(given, Guesswork.STATED, patient=True)
        if run.found is None or run.found.kind in self._found:
            return
        if run.found.aspect == "stall":
            self.doubt = Doubt("timeout", f"{summary(given)} runs to its end in only one version. Try it by hand.")
        elif run.found.aspect in DOUBTS:
            self._doubt_aspect(given, run.found.aspect)
        elif difference := self._reproducer.tell(run, Guesswork.STATED):
            self._found[run.found.kind] = (0, difference)

    def _doubt_flaky(self, given: Input) -> None:
        cause = "gives different results from one run to the next, on the same version"
        self.doubt = Doubt("nondeterministic", f"{summary(given)} {cause}. {PIN_IT}")

    def _doubt_aspect(self, given: Input, aspect: str) -> None:
        reason: Reason = "unsupported" if aspect == "private" else "nondeterministic"
        self.doubt = Doubt(reason, f"{summary(given)} {DOUBT_TEXTS[aspect]}")

    def finish(self) -> None:
        """Doubtful inputs count only as a last resort: if nothing that fits ever worked, or ever ran the edit."""
        executed = self._search.executed[NEW]
        for trial in self._repaired.values() if not self._found else ():
            self._rules.repairs |= executed.own_edits().intersection(trial.replies[NEW]["hits"]) - self._worked_before
            self._consider(trial, self._mismatch(trial))
        if self._search.least_guesswork == Guesswork.STRAY:
            self._waiting |= self._strays
        deadline = time.monotonic() + LAST_SECONDS
        while self._waiting and not self._found and time.monotonic() < deadline:
            self.consider([])
        for trial, _ in list(self._waiting.values())[:1] if not self.doubt else ():
            cause = "may differ, but there was no time left to reproduce that. Raise the budget."
            self.doubt = Doubt("timeout", f"{summary(trial.input)} {cause}")

    def _consider(self, trial: Trial, found: Mismatch | None) -> None:
        old, new = trial.replies
        if old.get("blocked") and not self.blocked:
            self.blocked = next(iter(old["seen"].get("effects", ())), "")
        if found is None:
            if is_sound(old) and is_sound(new) and old["outcome"] == new["outcome"]:
                self.agreed += 1
                self._worked_before.update(new["hits"] if trial.guesswork <= Guesswork.GUESSED else ())
                is_shared = self._search.cases.is_shared(trial.case)
                for executed, reply in zip(self._search.executed, trial.replies, strict=True):
                    executed.verify(reply, is_shared)
            elif (
                trial.guesswork == Guesswork.GUESSED and is_accident(old) and new["outcome"] == "returned" and old["at"]
            ):
                self._repaired.setdefault(tuple(old["at"][-1]), trial)
        elif self._is_worth_following(found, trial):
            shelf = (
                self._strays if self._rules.guesswork(trial.guesswork, old, new) == Guesswork.STRAY else self._waiting
            )
            if found.kind not in shelf or cost(trial.case) < cost(shelf[found.kind][0].case):
                shelf[found.kind] = (trial, found)

    def _mismatch(self, trial: Trial) -> Mismatch | None:
        old, new = trial.replies
        return None if _are_alike(old, new) else mismatch(old, new, trial.guesswork, self._rules)

    def _is_worth_following(self, found: Mismatch, trial: Trial) -> bool:
        if trial.guesswork > Guesswork.STATED and found.aspect == "value" and _has_int_float_tie(trial.case):
            return False  # Which of `5` and `5.0` comes back matters only to callers who mix them.
        if found.kind in self._noisy and trial.guesswork > Guesswork.GUESSED:
            return False
        if found.kind in self._found:  # Again only for a much plainer input, such as one without `nan`.
            return self._found[found.kind][0] > 25 + cost(trial.case) and self._attempts[found.kind] < ATTEMPTS_PER_KIND
        if len(self._found) >= MOST_DIFFERENCES or (found.aspect in DOUBTS and (self.doubt or self._found)):
            return False
        if found.aspect in ("stall", "termination") and self._attempts[found.kind] and magnitude(trial.case) > MODEST:
            return False
        return self._attempts[found.kind] < ATTEMPTS_PER_KIND

    def _investigate(self, trial: Trial, found: Mismatch) -> None:
        self._attempts[found.kind] += 1
        try:
            if found.aspect == "stall":
                self._judge_stall(trial.case)
            elif found.aspect == "termination":
                self._judge_stall(self._shrink(trial.case, found))
            else:
                self._judge(trial, found)
        except Flaky:
            if trial.guesswork > Guesswork.GUESSED and self._search.least_guesswork <= Guesswork.GUESSED:
                self._noisy.add(found.kind)
                return
            self._attempts[found.kind] = ATTEMPTS_PER_KIND
            self._doubt_flaky(trial.input)

    def _judge(self, trial: Trial, found: Mismatch) -> None:
        if found.aspect in DOUBTS:
            self._doubt_aspect(trial.input, found.aspect)
            return
        is_same_object = found.aspect == "value" and holds_the_same(*trial.replies)
        if (
            is_same_object
            and found.member not in self._rules.edited
            and self._lab.is_edited_elsewhere(member_name(found.member))
        ):
            self._rules.edited.add(found.member)
            self._consider(trial, self._mismatch(trial))
            return
        with self._reproducer.forking_ahead():
            case = self._shrink(trial.case, found)
            guesswork, bind = guesswork_of(case), found.aspect in ("state", "aliasing")
            run = self._reproducer.alone(self._lab.render(case, bind), guesswork)
        if run.found is None:
            case, run = trial.case, with_earlier_calls(trial, self._search, self._reproducer, self._rules)
        if run.found is None or run.found.aspect in DOUBTS:
            self._search.runners.close()  # State has leaked, and would keep showing.
            cause = "differed once, after other calls, but not when run again"
            self.doubt = self.doubt or Doubt("nondeterministic", f"{summary(trial.input)} {cause}. {PIN_IT}")
        else:
            difference = self._reproducer.tell(run, guesswork)
            if difference is not None:
                self._found[found.kind] = (cost(case), difference)
            elif run.found.member:
                self._rules.masked.add(run.found.member)
            elif self.doubt is None:
                self.doubt = Doubt("unsupported", f"{summary(run.input)} {DOUBT_TEXTS['private']}")

    def _judge_stall(self, case: Node) -> None:
        """One version finishes and the other does not."""
        if magnitude(case) > MODEST:
            self.note = f"only one version finishes {clip(summary(self._lab.render(case, False)))} in time"
            return
        run = self._reproducer.alone(self._lab.render(case, bind=False), guesswork_of(case), copies=1, patient=True)
        if run.found is None or run.found.aspect not in ("stall", "termination"):
            return
        finished = run.old if ran(run.old) else run.new
        if run.found.aspect == "termination" and magnitude(case) <= TINY and finished["steps"] < FEW_STEPS:
            difference = self._reproducer.tell(run, guesswork_of(case))
            assert difference is not None
            self._found[run.found.kind] = (cost(case), difference)
            return
        outcome = (run.new if finished is run.old else run.old)["outcome"]
        failure = {"memory": "runs out of memory", "crashed": "ends the interpreter"}.get(outcome, "does not finish")
        result = clip(finished["shown"])
        result = result.replace("raises", "raised", 1) if result.startswith("raises") else f"returned {result}"
        story = f"{result}, now {failure}" if finished is run.old else f"{failure} in the baseline, and now {result}"
        advice = "If no caller passes that, say so with `# probemark: assume CONDITION`."
        self.doubt = Doubt(
            "crashed" if outcome in ("memory", "crashed") else "timeout", f"{summary(run.input)} {story}. {advice}"
        )
        self._attempts[run.found.kind] = ATTEMPTS_PER_KIND

    def _shrink(self, case: Node, found: Mismatch) -> Node:
        # Two more forks would be a fifth of a first answer's time. What is shrunk is reproduced alone anyway.
        with contextlib.nullcontext(self._search.runners) if self._is_quick else self._lab.runners() as runners:
            return self._shrinker.shrink(case, found, runners)


def _are_alike(old: Message, new: Message) -> bool:
    return bool(old["outcome"] == new["outcome"] and old.get("seen") == new.get("seen"))


def _has_int_float_tie(case: Node) -> bool:
    numbers = [
        node.value for _, node in walk(case) if node.kind == "literal" and type(node.value) in (bool, int, float)
    ]
    return len(set(numbers)) < len({(type(number), number) for number in numbers})


PIN_IT = "Pass in what varies (an id, a process number, a thread's timing), or add `# probemark: ignore`."
DOUBT_TEXTS = {
    "entropy": "draws random numbers in another way than before, so the results cannot be compared. "
    "Take the generator as a parameter, or add `# probemark: ignore`.",
    "private": "returns an object whose private state differs and which shows nothing in public. "
    "Give its class a `__repr__`, or add `# probemark: ignore`.",
}
