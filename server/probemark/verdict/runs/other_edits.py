"""Tells a difference that the target causes from one that another edit causes. That edit has a result of its own."""

import functools

from probemark.analysis.edits import NEW, OLD
from probemark.inputs.recipes.recipe import Node, actions_of, guesswork_of
from probemark.protocol.observation import Observation
from probemark.runtime.runners import Runners
from probemark.search.loading import SEARCH_LIMITS
from probemark.search.sameness import MismatchFilter
from probemark.search.search import Search
from probemark.search.sides.edit_coverage import ENTRY
from probemark.search.sides.trial import Trial
from probemark.search.target import LoadedTarget
from probemark.search.worlds.entries import entry_key


class OtherEditFilter:
    def __init__(self, search: Search, mismatches: MismatchFilter) -> None:
        self._target, self._cases, self._mismatches = search.target, search.cases, mismatches
        self._has_other_edits = functools.cache(search.target.has_other_edits)

    def may_have_run(self, trial: Trial) -> bool:
        """Whether a trial went through a recorded caller, or a request, that may have run other edits too."""
        actions = actions_of(trial.case)
        if not actions:
            return self._cases.may_run_other_edits(trial.case)
        if self._target.application.speaks_for_all_edits:
            return False
        if self._other_sites is None:
            return True
        is_own_route = entry_key(actions[-1].entry) in self._target.application.serving and len(actions) == 1
        return not is_own_route and self.may_have_run_in(trial.observations)

    def may_have_run_in(self, observations: tuple[Observation, ...]) -> bool:
        """Whether these runs of a request may have got to edits that the target does not use."""
        if self._other_sites is None:
            return True
        runs = zip(self._other_sites, observations, strict=True)
        return any(not sites.isdisjoint(seen.hits.anywhere()) for sites, seen in runs)

    @functools.cached_property
    def _other_sites(self) -> list[set[int | None]] | None:
        """For each side, the entries of the edited functions that the target does not use. None if more is edited."""
        found: list[set[int | None]] = []
        session, last = self._target.session, self._target.sides[NEW]
        read = {data for symbol in last.used_from(last.own_symbols()) for data in session.edits.data_named_by(symbol)}
        is_served = bool(self._target.application.serving)
        if not is_served and any(set(session.edits.data.named_in(file)) - read for file in session.edited_files):
            return None
        for side in self._target.sides:
            own = set(side.used_from(side.own_symbols()))
            own |= {
                member
                for cls in own
                if side.graph.kind(cls) == "class"
                for member in side.graph.members(cls)
                if side.graph.kind(member) == "variable"
            }
            others = [
                item for item in side.edited if item not in own and side.meaning.weight(side.index, item) == "real"
            ]
            others = [
                item for item in others if side.graph.kind(item) != "import" and side.meaning.partner(side.index, item)
            ]
            if not is_served and any(side.graph.kind(item) != "function" for item in others):
                return None
            units = ((item.file, unit) for item in others for unit in side.graph.units(item) if unit.kind == "function")
            found.append({side.number(file, unit, ENTRY) for file, unit in units})
        return found

    def differ_without_target(self, cases: list[Node], runners: Runners) -> set[Node]:
        """Those of the cases whose other calls already differ when the target's calls are left out."""
        controls = [(case, control) for case in cases for control in self._controls(case)]
        rows = runners.run([self._target.render(control).as_call() for _, control in controls], SEARCH_LIMITS)
        return {
            case
            for (case, control), (old, new) in zip(controls, rows, strict=False)
            if (found := self._mismatches.mismatch(old, new, guesswork_of(control)))
            # Observing an object calls its methods, and the target may be one of them.
            and f".{self._target.signature.member}" not in found.accessor
        }

    def _controls(self, case: Node) -> list[Node]:
        """The case without the target's calls, cut off after each call that runs other edits."""
        if self._target.signature.role == "class":
            return []
        made, *steps = case.children
        others = [step for step in steps if not self._cases.is_target(step)]
        ends = [end for end, step in enumerate(others, 1) if self._has_other_edits(step.value)]
        return [case.having([made, *others[:end]]) for end in ends]


def is_edited_member(target: LoadedTarget, member: str) -> bool:
    """Whether a method or property of this name runs edited code that the target does not."""
    for side in target.sides:
        methods = [item for item in side.graph.named(side.symbol.file, member) if side.graph.kind(item) == "function"]
        if side.leads_to_other_edits(methods):
            return True
    return False


def has_edits_elsewhere(target: LoadedTarget) -> bool:
    """Whether any code of the baseline is edited that the target does not use."""
    session, side = target.session, target.sides[NEW]
    own = set(side.used_from(side.own_symbols()))
    files = filter(session.is_judged, session.edited_files)
    edited = (symbol for file in files for symbol in session.edits.in_file(NEW, file) if symbol not in own)
    return any(session.edits.kinds(symbol)[OLD] for symbol in edited)
