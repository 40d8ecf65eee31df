"""Looks for an input on which a merge does not keep what its branches did."""

from collections.abc import Sequence
from dataclasses import dataclass

from probemark import api, tuning
from probemark.analysis.graph import Symbol
from probemark.inputs.generation.simplify import cost
from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import with_surroundings
from probemark.protocol.observation import Observation

Pair = tuple[str, str]
BASE_OURS, BASE_THEIRS, OURS_THEIRS = ("base", "ours"), ("base", "theirs"), ("ours", "theirs")
OURS_MERGED, THEIRS_MERGED = ("ours", "merged"), ("theirs", "merged")
# An input shows a conflict if all the pairs of one rule differ on it: a branch's change is lost, or the merge does
# what neither branch does.
RULES = ((OURS_MERGED, BASE_OURS), (THEIRS_MERGED, BASE_THEIRS), (OURS_MERGED, THEIRS_MERGED))
RULES_WITHOUT_MERGE = ((OURS_THEIRS, BASE_OURS, BASE_THEIRS),)


@dataclass(frozen=True)
class Conflict:
    input: Input
    observations: dict[str, Observation]  # By version. One that lacks the target, or that git cannot make, is left out.


class ConflictSearch(api.Goal):
    def __init__(self, session: api.Session, symbol: Symbol, siblings: set[str]) -> None:
        """Searches at once. The session holds the versions that have the target: one that lacks it differs from those.

        `siblings` are members of its class with results of their own: what shows only through them is theirs.
        """
        self._names, self._siblings, self._filter = session.names, siblings, api.MismatchFilter()
        self._rules = RULES if "merged" in session.names else RULES_WITHOUT_MERGE
        self._all_versions = api.load_target(session, symbol)
        self.conflict: Conflict | None = None
        self.flaky_input: Input | None = None
        self.calls = 0
        pairs = [pair for pair in dict.fromkeys(rule[0] for rule in self._rules) if set(pair) <= set(session.names)]
        for pair in pairs:
            if self.conflict is None:
                target = api.load_target(session.only(*pair), symbol, is_deep=True)
                self.calls += api.explore(target, self, session.budget(symbol.file).times(1 / len(pairs))).tally().calls

    def consider(self, search: api.Search, trials: list[api.Trial]) -> None:
        """Runs the trials on which the searched pair differs in all versions, and follows up the plainest conflict."""
        likely = (trial for trial in trials if trial.guesswork < Guesswork.STRAY)
        differing = [
            (trial.case, trial.input) for trial in likely if self._differ(trial.old, trial.new, trial.guesswork)
        ]

        def is_conflict(trial: api.Trial) -> bool:
            return search.cases.is_about_target(trial.case) and self._is_conflict(trial.observations, trial.guesswork)

        with self._all_versions.runners() as runners:
            run = api.run_in(runners)
            if found := next(filter(is_conflict, run(sorted(differing, key=lambda item: cost(item[0])))), None):
                case = api.shrink(search.target, found.case, is_conflict, api.Budget(tuning.MERGE_SHRINK_SECONDS), run)
                self._confirm(search.target, case)

    def is_met(self, search: api.Search) -> bool:
        return self.conflict is not None

    def patience(self, budget: api.Budget) -> float:
        return tuning.PATIENCE_ONCE_COVERED * budget.size

    def has_unreached_code(self, search: api.Search) -> bool:
        return True

    def _confirm(self, target: api.LoadedTarget, case: Node) -> None:
        """Keeps a conflict that shows alone too. Arguments get a name only if it is in what happens to them."""
        for given in dict.fromkeys(target.render(case, bind) for bind in (False, True)):
            run = api.confirm(
                self._all_versions, given, api.SEARCH_LIMITS, self._all_versions.runners(api.COPIES_FOR_ORDER)
            )
            if not run.repeats:
                self.flaky_input = given
                return
            if self._is_conflict(run.observations, guesswork_of(case)):
                seen = dict(zip(self._names, run.observations, strict=True))
                self.conflict = Conflict(with_surroundings(given, seen.get("ours") or seen["theirs"]), seen)
                return

    def _is_conflict(self, observations: Sequence[Observation], guesswork: Guesswork) -> bool:
        seen = dict(zip(self._names, observations, strict=True))

        def differ(pair: Pair) -> bool:
            return not seen.keys() >= set(pair) or self._differ(seen[pair[0]], seen[pair[1]], guesswork)

        return any(seen.keys() >= set(rule[0]) and all(map(differ, rule)) for rule in self._rules)

    def _differ(self, old: Observation, new: Observation, guesswork: Guesswork) -> bool:
        """Whether two runs clearly differ in something that is not a sibling's."""
        while found := self._filter.mismatch(old, new, guesswork):
            if found.member.rpartition(".")[2].removesuffix("()") not in self._siblings:
                return not found.is_unclear and found.aspect != "termination"
            self._filter.masked.add(found.member)
        return False
