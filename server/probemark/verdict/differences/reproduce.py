"""Turns a mismatch into a difference that people can trust: one that repeats, alone, in fresh processes."""

import ast
import contextlib
import dataclasses
import json
import re
from collections.abc import Iterator

from probemark.inputs.recipes.recipe import Guesswork, Node, guesswork_of
from probemark.inputs.recipes.render import Input
from probemark.protocol.observation import Observation
from probemark.protocol.views import UNSEEN
from probemark.runtime.runners import Runners
from probemark.search.confirm import COPIES, COPIES_FOR_ORDER, confirm
from probemark.search.loading import PATIENT_LIMITS, SEARCH_LIMITS, LoadedVersions
from probemark.search.sameness import MismatchFilter
from probemark.search.sides.trial import Trial
from probemark.search.target import LoadedTarget
from probemark.source.outline import Unit
from probemark.verdict.decision.evidence import Difference
from probemark.verdict.differences.showing import Rerun, Showing

# Forks of one import share its process id, addresses and scratch folder. Only another import shows those as noise, and
# that can take seconds, so it is paid for only by code that mentions such a thing.
OF_THE_PROCESS = re.compile(
    r"\b(getp?pid|current_process|get_native_id|process_time|os\.times|st_ino|st_[acm]time)(_ns)?\b"
)
ADDRESSES = re.compile(r"\b(id|hash|get_ident)\(")
DIGEST = re.compile(rf"{re.escape(UNSEEN)}[^\"]*|[0-9a-f]{{40}}")  # In the JSON of a view.
STARTS_FOR_ORDER, RUNS_FOR_ROWS = 2, 20


class Flaky(Exception):
    """One version disagrees with itself."""


class Reproducer:
    """Each method raises `Flaky` if a version disagrees with itself."""

    def __init__(self, target: LoadedTarget, mismatches: MismatchFilter | None = None) -> None:
        self._target, self._mismatches = target, mismatches or MismatchFilter()
        self._ahead: Runners | None = None

    @contextlib.contextmanager
    def forking_ahead(self) -> Iterator[None]:
        """Starts the forks for the next run now, while its input is still being chosen."""
        with self._target.runners(COPIES) as ahead:
            self._ahead = ahead.start()
            try:
                yield
            finally:
                self._ahead = None

    def rerun(
        self, given: Input, guesswork: Guesswork = Guesswork.STATED, copies: int = COPIES, is_patient: bool = False
    ) -> Rerun:
        """Runs an input alone, in so many forks of each version."""
        ahead, self._ahead = self._ahead, None
        runners = ahead if ahead and copies == COPIES else self._target.runners(copies)
        run = confirm(self._target, given, PATIENT_LIMITS if is_patient else SEARCH_LIMITS, runners, self._agree)
        if not run.repeats:
            if self._mismatches.ignores_order_of_effects or all(
                len(seen.behavior.effects) < 2 for seen in run.observations
            ):
                raise Flaky
            self._mismatches.ignores_order_of_effects = True
            return self.rerun(given, guesswork, copies, is_patient)
        old, new = run.observations
        found = self._mismatches.mismatch(old, new, guesswork)
        if found and copies == COPIES and old.ran and new.ran and _differ_only_in_order(old, new):
            return self.rerun(given, guesswork, COPIES_FOR_ORDER, is_patient)
        return Rerun(given, guesswork, old, new, found)

    def rerun_for_people(self, case: Node, bind: bool) -> Rerun:
        """Runs a case alone with its arguments named, or else as it was found, if the code does not take the names."""
        named, plain = (self._target.render(case, bind, for_people) for for_people in (True, False))
        run = self.rerun(named, guesswork_of(case))
        is_refused = any(not seen.ran or seen.behavior.exception == "TypeError" for seen in (run.old, run.new))
        if named == plain or (run.found and not is_refused):
            return run
        unnamed = self.rerun(plain, guesswork_of(case))
        is_alike = (run.old.behavior, run.new.behavior) == (unnamed.old.behavior, unnamed.new.behavior)
        return run if is_alike and run.found else unnamed

    def rerun_once(self, trial: Trial) -> Rerun | None:
        """Runs a trial's case alone, with the trial itself as the second run. None if that is not proof enough."""
        given = self._target.render(trial.case, for_people=True)
        with self._target.runners(first_layout=1) as runners:
            old, new = runners.run([given.as_call(show=True)], SEARCH_LIMITS)[0]
        repeats = old.ran and new.ran and all(map(self._agree, trial.observations, (old, new)))
        found = self._mismatches.mismatch(old, new, trial.guesswork)
        if not repeats or found is None or found.is_unclear or _differ_only_in_order(old, new):
            return None
        return Rerun(given, trial.guesswork, old, new, found)

    def varies_order_of_rows(self, given: Input, old: Observation, new: Observation) -> bool:
        """Whether two runs differ only in the order of rows, and the baseline itself does not keep to one."""
        if not old.works_on_tables or self._mismatches.ignores_order_of_rows:
            return False
        if dataclasses.replace(self._mismatches, ignores_order_of_rows=True).mismatch(old, new):
            return False
        rows = self._target.run_all([given.as_call()] * RUNS_FOR_ROWS)
        return not all(self._agree(old, row[0]) for row in rows)

    def difference(self, run: Rerun) -> Difference | None:
        """The difference behind a run's mismatch, or None if it does not show where a user could look."""
        if run.old.ran and not all(self._agree(run.old, again) for again in self._in_other_imports(run)):
            raise Flaky
        return Showing(self.rerun).difference(run)

    def _agree(self, first: Observation, again: Observation) -> bool:
        return not (first.ran and again.ran and self._mismatches.mismatch(first, again))

    def _in_other_imports(self, run: Rerun) -> Iterator[Observation]:
        """What the baseline does with an input when it is imported again. Nothing if that cannot matter."""
        side, session = self._target.sides[0], self._target.session
        units = [unit for symbol in side.near for unit in side.graph.units(symbol)]
        variables = [unit for unit in units if unit.kind == "variable"]
        imports = 0
        if any(ADDRESSES.search(unit.text) for unit in variables) or any(
            OF_THE_PROCESS.search(unit.text) for unit in units
        ):
            imports = 1
        if run.new.ran and _differ_only_in_digests(run.old, run.new):  # Deep in a library's objects lie addresses.
            imports = 1
        if run.new.ran and any(map(_makes_set_of_objects, variables)) and _differ_only_in_order(run.old, run.new):
            imports = COPIES_FOR_ORDER - 1
        elif run.new.ran and _has_same_queries(run) and _differ_only_in_order(run.old, run.new):
            imports = STARTS_FOR_ORDER  # An application may load its plugins in the order of their addresses.
        for copy in range(1, imports + 1):
            job = dataclasses.replace(
                session.import_job(session.names[0], side.symbol.file, target=side.symbol.name), copy=copy
            )
            modules = session.pool.load([job], session.cancel)
            if not modules[0].failure:
                with LoadedVersions(session, modules, self._target.setups[:1]).runners(first_layout=1) as runners:
                    yield runners.run([run.input.as_call(show=True)], PATIENT_LIMITS)[0][0]


def _makes_set_of_objects(unit: Unit) -> bool:
    """Whether a statement may make a set whose order follows from addresses."""
    nodes = list(ast.walk(unit.node))
    if any(isinstance(node, ast.Name) and node.id in ("set", "frozenset") for node in nodes):
        return True
    sets = (node for node in nodes if isinstance(node, ast.Set | ast.SetComp))
    return any(not isinstance(part, ast.Constant) for node in sets for part in ast.iter_child_nodes(node))


def _has_same_queries(run: Rerun) -> bool:
    """Whether it was a request or a command, and the database is not what tells the versions apart."""
    old, new = run.old.world, run.new.world
    return bool(run.old.behavior.response) and old is not None and new is not None and old.queries == new.queries


def _differ_only_in_order(old: Observation, new: Observation) -> bool:
    return sorted(json.dumps(old.behavior.in_version_2())) == sorted(json.dumps(new.behavior.in_version_2()))


def _differ_only_in_digests(old: Observation, new: Observation) -> bool:
    """Whether all that differs is private, or past the limits of a view."""
    ours, theirs = (json.dumps(seen.behavior.in_version_2(), ensure_ascii=False) for seen in (old, new))
    return ours != theirs and DIGEST.sub("", ours) == DIGEST.sub("", theirs)
