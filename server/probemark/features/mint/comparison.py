"""Runs all candidates on the same inputs, and searches for inputs on which they disagree."""

import itertools
import math
from collections.abc import Callable, Iterable
from random import Random

from probemark import api, tuning
from probemark.features.mint.candidates import Candidate
from probemark.features.mint.edges import at_an_edge, crossed, with_long_history
from probemark.features.mint.kinds import Trait, defies_hints, size
from probemark.features.mint.samples import ENDLESS, Sample, Split, is_long
from probemark.features.mint.steps import Dropped, MintProgress
from probemark.inputs.generation.mutate import mutate
from probemark.inputs.generation.simplify import cost
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation


class CandidateComparison:
    def __init__(self, members: set[str], report: Callable[[MintProgress], None]) -> None:
        """`members` are those that a class stub declares: calls of any others are no part of the question."""
        self.candidates: list[Candidate] = []
        self.samples: dict[tuple[str, str], Sample] = {}  # By setup and call.
        self._members, self._report, self._rng = members, report, Random(0)
        self._written: dict[Input, Sample] = {}
        self._searches: dict[Candidate, api.Search] = {}
        self._too_large = math.inf
        self._has_newcomers = False

    def close(self) -> None:
        """Ends the process of every candidate, those that were dropped too."""
        for candidate in self._searches:
            candidate.close()

    def admit(self, candidate: Candidate) -> Dropped | None:
        """Adds a candidate, unless none of its first inputs finishes: it would only hold up the others."""
        first = _FirstBatch(self)
        self._searches[candidate] = api.explore(candidate.target, first, candidate.budget)
        if first.trials and not any(trial.has_ended for trial in first.trials):
            return Dropped(candidate.number, "never-finishes")
        self.candidates.append(candidate)
        self._has_newcomers = True
        self._run(list(self.samples.values()), [candidate])
        self.add(self.cases_to_share(first.trials))
        return None

    def drop_flawed(self, newcomers: list[Candidate]) -> list[Dropped]:
        """Removes those that no answer could make right. Search first: a flaw may lie on a rare path."""
        samples = self.samples.values()
        flaws = {item: item.flaw([(sample.input, sample.runs[item]) for sample in samples]) for item in newcomers}
        self.candidates = [item for item in self.candidates if not flaws.get(item)]
        for flawed in filter(flaws.get, newcomers):
            flawed.close()
        return list(filter(None, flaws.values()))

    def search(self, among: list[Candidate]) -> None:
        """Adds samples from each candidate's own search, which knows how to reach that candidate's branches."""
        for candidate in among:
            with self._searches[candidate] as search:
                budget = candidate.budget.times(tuning.MINT_SEARCH_SHARE / len(among))
                search.explore(_NewSplits(self, among), budget)
            self._report(MintProgress("searching", len(self.samples)))

    def add(self, cases: Iterable[Node]) -> list[Sample]:
        """The samples for those cases that could be asked about. New ones are run on every candidate."""
        found, fresh = [], []
        for case in cases:
            given = self.candidates[0].target.render(case)
            if (key := (given.setup, given.call)) not in self.samples:
                if not self._is_wanted(case):
                    continue
                self.samples[key] = Sample(case, given)
                fresh.append(self.samples[key])
            found.append(self.samples[key])
        self._run(fresh, self.candidates)
        return found

    def sample_of_entry(self, given: Input, traits: frozenset[Trait]) -> Sample:
        """The sample for an input of the ledger, which has no recipe to read its traits from."""
        sample = self._written.setdefault(given, Sample(OMIT, given))
        sample.traits = traits
        self._run([sample], [item for item in self.candidates if item not in sample.runs])
        return sample

    def shrunk(self, sample: Sample, serves: Callable[[Sample], bool]) -> Sample:
        """The plainest sample near this one that `serves` as well."""

        def run(batch: list[api.Rendered]) -> list[api.Trial]:
            added = self.add(case for case, _ in batch)
            return [api.Trial(item.case, item.input, tuple(item.runs.values())) for item in added]

        def holds(trial: api.Trial) -> bool:
            other = self.samples[trial.input.setup, trial.input.call]
            return other.rarity <= sample.rarity and other.cost < sample.cost and serves(other)

        budget = api.Budget(calls=tuning.MINT_SHRINK_CALLS)
        return self.add([api.shrink(self.candidates[0].target, sample.case, holds, budget, run)])[0]

    def by_split(self, among: list[Candidate]) -> dict[Split, list[Sample]]:
        """The usable samples, by how they split these candidates and whether all of them return."""
        found: dict[Split, list[Sample]] = {}
        for sample in self.samples.values():
            is_usable = any(sample.behaviors[item] not in (None, ENDLESS) for item in among)
            if is_usable and sample.size < tuning.MINT_LARGEST_VARIED:
                all_return = all(sample.runs[item].ending == "returned" for item in among)
                found.setdefault((*sample.split(among), all_return), []).append(sample)
        return found

    def variations(self, search: api.Search, groups: list[list[Sample]], count: int) -> list[Node]:
        """Variations of samples. Each group is varied as often as any other, so rare splits get their turn."""
        rng, cases, found = self._rng, [sample.case for group in groups for sample in group], list[Node]()
        if self._has_newcomers:
            found += crossed(min(cases, key=cost), rng, tuning.MINT_MOST_CROSSED)
            self._has_newcomers = False
        for _ in range(count):
            case, other = (rng.choice(rng.choice(groups)).case for _ in range(2))
            found += [at_an_edge(case, rng), mutate(case, search.cases, other)]
        if sequences := [case for case in cases if case.children[0].kind != "omit" and case.children[1:]]:
            found += (with_long_history(rng.choices(sequences, k=12), rng) for _ in range(3 * count))
        return found

    def cases_to_share(self, trials: list[api.Trial]) -> list[Node]:
        """Notes the effort that one candidate's trials took, and gives the cases that got to run it."""
        for trial in trials:
            self._shun_if_costly(size(trial.case), trial.new)
        return [trial.case for trial in trials if trial.new.ran]

    def is_small(self, case: Node) -> bool:
        """Whether a person could read the case, and a candidate finish it."""
        is_plausible = guesswork_of(case) < Guesswork.STRAY
        return is_plausible and cost(case) < tuning.MINT_MOST_COST and size(case) < self._too_large

    def _shun_if_costly(self, largest: float, seen: Observation) -> None:
        """Once a large number has cost one candidate dearly, keeps its like from all of them."""
        if largest > tuning.MINT_LARGE_NUMBER and (seen.is_stalled or seen.ending == "steps" or is_long(seen)):
            self._too_large = min(self._too_large, max(largest**tuning.SHUN_POWER, tuning.MINT_LARGE_NUMBER))

    def _is_wanted(self, case: Node) -> bool:
        made, *steps = case.children
        if not case.value.is_plain or not self.is_small(case) or defies_hints(case):
            return False
        if self.candidates[0].target.signature.role == "class":
            is_declared = not self._members or all(step.value.member in self._members for step in steps)
            return is_declared and made.kind == "call"
        return len(steps) == 1 if made.kind == "omit" else bool(steps)

    def _run(self, samples: list[Sample], candidates: list[Candidate]) -> None:
        """Runs the samples on these candidates. Large numbers go last, since they can use up a fork's time."""
        ordered = sorted(samples, key=lambda sample: sample.size)
        for candidate in candidates:
            runs = candidate.run([item.input for item in ordered if item.size < self._too_large])
            for sample, seen in itertools.zip_longest(ordered, runs):
                sample.note(candidate, seen or Observation("time"))
                if seen:
                    self._shun_if_costly(sample.size, seen)


class _FirstBatch(api.Goal):
    """Gets one batch of small inputs."""

    def __init__(self, comparison: CandidateComparison) -> None:
        self._comparison = comparison

    def admit(self, case: Node) -> Node | None:
        return case if self._comparison.is_small(case) else None

    def consider(self, search: api.Search, trials: list[api.Trial]) -> None:
        self.trials = trials

    def is_met(self, search: api.Search) -> bool:
        return True


class _NewSplits(_FirstBatch):
    """Gives all candidates each batch, with variations of what is known, until that splits them in no new way."""

    def __init__(self, comparison: CandidateComparison, among: list[Candidate]) -> None:
        self._comparison, self._among, self._batches = comparison, among, 0
        self._splits = comparison.by_split(among)

    def consider(self, search: api.Search, trials: list[api.Trial]) -> None:
        comparison, known = self._comparison, list(self._splits.values())
        varied = comparison.variations(search, known, tuning.MINT_VARIED // len(self._among)) if known else []
        comparison.add(comparison.cases_to_share(trials) + varied)
        self._splits = comparison.by_split(self._among)
        self._batches, self._found_new = self._batches + 1, len(self._splits) > len(known)

    def is_met(self, search: api.Search) -> bool:
        return self._batches >= tuning.MINT_FEWEST_BATCHES and not self._found_new

    def patience(self, budget: api.Budget) -> float:
        return math.inf  # Candidates can disagree on a path that is long known.
