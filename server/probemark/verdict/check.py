"""Finds everything that a set of edits can affect, and takes each through the pipeline in the order that helps most."""

import dataclasses
import functools
import time
from collections.abc import Callable, Iterator

from probemark import tuning
from probemark.analysis.edits import OLD
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.affected import Affected, Users, own_targets, users_among, users_of_edits
from probemark.analysis.impact.members import member_changes
from probemark.search.obstacles import Obstacle, ObstacleKind
from probemark.session.budget import Allowance
from probemark.session.session import Session
from probemark.source.outline import MODULE, is_private
from probemark.source.source_file import Location, SourceFile
from probemark.verdict.decision.evidence import Evidence, Place
from probemark.verdict.decision.result import Result
from probemark.verdict.files.cells import is_by_cells
from probemark.verdict.files.constants import constants_to_compare
from probemark.verdict.files.module_check import ModuleCheck
from probemark.verdict.pipeline import Pipeline
from probemark.verdict.runs.equivalence import means_the_same
from probemark.verdict.side_by_side import Reopen, Searchers
from probemark.verdict.unchecked import left_unchecked, results_by_reading
from probemark.verdict.users import UserSearch


class Check:
    def __init__(
        self,
        session: Session,
        files: list[str],
        runs_witnesses_of: Callable[[str], bool],
        is_ours: Callable[[Symbol], bool] = lambda _: True,
        is_in_scope: Callable[[str], bool] = lambda _: True,
        reopen: Reopen | None = None,
    ) -> None:
        """`files` are the edited files to start from, the most urgent first. Their users may be anywhere.

        `runs_witnesses_of` picks the files whose witnesses run even if no edit affects them, and that get a result if
        they differ and cannot be judged. `is_ours` picks this machine's targets, where several share the work.
        `is_in_scope` picks the excluded files whose edits count. With `reopen`, several targets are searched at once.
        """
        self._session, self._files, self._runs_witnesses_of, self._is_ours = session, files, runs_witnesses_of, is_ours
        self._is_in_scope, self._searchers = is_in_scope, Searchers(session, reopen) if reopen else None
        self.pipeline = Pipeline(session, self._searchers)
        self._searched: dict[Symbol, Evidence] = {}
        self._unfinished: list[Evidence] = []  # For the solver, or for a helper's callers.
        self._is_for_editor = False
        self._answered_first: dict[Symbol, Affected] = {}
        self._reported: set[Symbol] = set()
        self._witnessed: set[Symbol] = set()  # Unaffected targets whose witnesses have run.
        self._has_judged_files = False
        self.total = 0  # Targets found so far. It grows when their users are known, and with the witnessed ones.

    @property
    def done(self) -> int:
        return len(self._searched) + len(self._witnessed)

    def results(self, is_for_editor: bool = False, tell: Callable[[Result], None] | None = None) -> Iterator[Result]:
        """The final result of each target. An editor also gets provisional ones first, each replaced by a later one.

        `tell` is given those that come up in the middle of a search, when nothing can be yielded.
        """
        self._is_for_editor = is_for_editor
        if tell:
            self.pipeline.on_difference = functools.partial(self._tell_provisional, tell)
        try:
            for result in self._results():
                self._reported.add(result.symbol)
                yield result
        finally:
            if self._searchers:
                self._searchers.close()

    def unchecked(self, why: ObstacleKind) -> Iterator[Result]:
        """After `results` was stopped: a result for all that it had not got to. It runs nothing."""
        session = self._session
        affected = [item.symbol for item in (*self._own, *self._users.targets)]
        if not self._has_judged_files:
            affected += [Symbol(file, MODULE) for file in self._files]
        witnessed = [symbol for symbol in session.ledger.witnessed() if self._runs_witnesses_of(symbol.file)]
        for symbol in dict.fromkeys([*affected, *(symbol for symbol in witnessed if symbol not in self._witnessed)]):
            if symbol not in self._reported and self._is_ours(symbol):
                yield left_unchecked(session, symbol, why)
        yield from (result for result in self._results_by_reading() if result.symbol not in self._reported)

    def _results_by_reading(self) -> Iterator[Result]:
        results = results_by_reading(self._session, self._runs_witnesses_of)
        return (result for result in results if self._is_ours(result.symbol))

    @functools.cached_property
    def _parsing_files(self) -> list[str]:
        return [file for file in self._files if not self._session.new.syntax_error(file)]

    @functools.cached_property
    def _own(self) -> list[Affected]:
        """The edited targets."""
        found = (item for file in self._parsing_files for item in own_targets(self._session.edits, file))
        return [item for item in found if self._is_wanted(item.symbol) and self._is_ours(item.symbol)]

    @functools.cached_property
    def _users(self) -> Users:
        session, known = self._session, {item.symbol for item in self._own}
        found = users_of_edits(session.edits, [*self._parsing_files, *self._excluded_files()], session.is_judged)
        targets = (item for item in found.targets if self._is_wanted(item.symbol) and item.symbol not in known)
        return found._replace(targets=[item for item in targets if self._is_ours(item.symbol)])

    def _results(self) -> Iterator[Result]:
        session = self._session
        allowance = session.callers_allowance(self._files[0] if self._files else "*")
        unusable = set()
        for evidence in self._evidence(allowance):
            if evidence.target.name == MODULE and evidence.obstacle and evidence.obstacle.is_new:
                unusable.add(evidence.target.location.file)
            yield self.pipeline.conclude(evidence)
        self._has_judged_files = True
        yield from self._results_by_reading()
        yield from self._witness_results(unusable)
        for evidence in self._unfinished:
            finished = self.pipeline.add_callers_evidence(self.pipeline.solve(evidence), allowance)
            yield self.pipeline.conclude(finished)

    def _evidence(self, allowance: Allowance) -> Iterator[Evidence]:
        session, files = self._session, self._parsing_files
        for file in self._files:
            if (error := session.new.syntax_error(file)) and self._is_ours(Symbol(file, MODULE)):
                obstacle = Obstacle.of_syntax(Symbol(file, MODULE), error)
                yield Evidence(Place(MODULE, Location(file, error.line)), obstacle=obstacle)
        self.total = len(self._own)
        alike = self._unchanged_in_meaning()
        own = [item for item in self._own if item.symbol not in alike]
        yield from self._first_answers(own)
        # Helpers come before their users, which can then count on them.
        own.sort(key=lambda item: not is_private(item.symbol.name))
        # The saved file's own verdicts do not wait for its users. If it has none, the users are the news.
        is_own_first = any(item.symbol.file == self._files[0] for item in self._own)
        if is_own_first:
            yield from self._search_all(own)
        alike_users = users_among(session.edits, alike, session.edited_files, session.is_judged) if alike else []
        yield from self._equivalent_targets(alike - {item.symbol for item in alike_users})
        found = self._users
        users = sorted([*alike_users, *found.targets], key=lambda item: item.distance) if alike_users else found.targets
        self.total += len(found.targets)
        yield from self._first_answers(users)
        if not is_own_first:
            yield from self._search_all(own)
        search = UserSearch(session, self.pipeline, allowance, self._searched, self._file_being_edited)
        for item, evidence in search.evidence(users):
            yield from self._record_search(evidence, item)
        # A constant that changed a function's results has been told already.
        told = {
            item.cause.symbol for item in self._searched.values() if item.cause and item.runs and item.runs.differences
        }
        constants = constants_to_compare(session, files, found.on_import)
        constants = [item for item in constants if item.cause not in told and self._is_ours(item.symbol)]
        constants = [item for item in constants if not is_by_cells(session, item.symbol.file)]
        self.total += len(constants)
        yield from self._search_all([item for item in constants if not session.directives(item.symbol).ignore])
        yield from ModuleCheck(session, self.pipeline.cache, self._searched, self._is_ours).evidence(
            files, found.on_import
        )

    def _excluded_files(self) -> list[str]:
        """The edited files that get no results of their own, but that judged code may import."""
        session = self._session
        others = (file for file in session.edited_files if file not in self._files and not session.is_judged(file))
        names = {file: SourceFile(file).module_path.rpartition("/")[2] for file in others if self._is_in_scope(file)}
        return [file for file, name in names.items() if any(map(session.is_judged, session.new.sources_with(name)))]

    def _unchanged_in_meaning(self) -> set[Symbol]:
        """The edited functions that mean what they did. None in a small edit, where probing each costs little."""
        if len(self._own) <= tuning.FEW_TARGETS:
            return set()
        alike = (item.symbol for item in self._own if means_the_same(self._session.edits, item.symbol))
        return {symbol for symbol in alike if self.pipeline.imports(symbol.file)}

    def _equivalent_targets(self, symbols: set[Symbol]) -> Iterator[Evidence]:
        for item in self._own:
            if item.symbol in symbols:
                evidence = Evidence(Place.of(item.symbol, self._session.graph), equivalence="code")
                yield from self._record_search(evidence, item)

    def _first_answers(self, targets: list[Affected]) -> Iterator[Evidence]:
        """Provisional evidence for an editor. What the latest save edited comes first."""
        if not self._is_for_editor or not targets:
            return
        pipeline = self.pipeline
        just_edited = set(filter(pipeline.cache.has_changed, {item.cause for item in targets}))
        for item in sorted(targets, key=lambda item: item.cause not in just_edited)[: tuning.MOST_FIRST_ANSWERS]:
            if not pipeline.is_edited_with_all_callers(item.symbol) and not self._may_be_unaffected(item):
                self._answered_first[item.symbol] = item
                evidence = pipeline.first_answer(item.symbol, self._file_being_edited(item))
                if pipeline.is_judged_by_callers(evidence):
                    del self._answered_first[item.symbol]
                else:
                    yield self._with_cause(evidence, item)
        if not self._session.pool.git_status_was_right():
            pipeline.first_answers.clear()

    def _tell_provisional(self, tell: Callable[[Result], None], evidence: Evidence) -> None:
        if item := self._answered_first.get(evidence.target.symbol):
            tell(self.pipeline.conclude(self._with_cause(evidence, item)))

    def _may_be_unaffected(self, item: Affected) -> bool:
        """Whether it is a class that gets no result unless a method that came or went turns out to matter."""
        changes = member_changes(self._session.edits, item.symbol)
        return bool(changes.if_inherited) and not changes.certain

    def _search_all(self, targets: list[Affected]) -> Iterator[Evidence]:
        started = time.monotonic()
        for done, item in enumerate(targets):
            if time.monotonic() - started > tuning.SEARCH_ALONE_SECONDS:  # Quick answers are not worth another process.
                self.pipeline.search_ahead([item.symbol for item in targets[done:]])
            yield from self._record_search(self.pipeline.search(item.symbol, self._file_being_edited(item)), item)

    def _record_search(self, evidence: Evidence, item: Affected) -> Iterator[Evidence]:
        """Notes a target's search, and yields it unless later steps must come first. An editor waits for no solver."""
        if evidence.presence == "unaffected":
            return
        self._searched[item.symbol] = evidence = self._with_cause(evidence, item)
        needs_solver, needs_callers = self.pipeline.needs_solver(evidence), self.pipeline.is_judged_by_callers(evidence)
        if needs_solver or needs_callers:
            self._unfinished.append(evidence)
        if not needs_callers and (self._is_for_editor or not needs_solver):
            yield evidence

    def _witness_results(self, unusable_files: set[str]) -> Iterator[Result]:
        """What is wrong with the witnesses of targets that no edit affects."""
        witnessed = (symbol for symbol in self._session.ledger.witnessed() if symbol not in self._searched)
        due = [symbol for symbol in witnessed if symbol.file not in unusable_files and self._is_ours(symbol)]
        due = [symbol for symbol in due if self._runs_witnesses_of(symbol.file)]
        self.total += len(due)
        for symbol in due:
            result = self.pipeline.conclude(Evidence(Place.of(symbol, self._session.graph), "unaffected"))
            self._witnessed.add(symbol)
            if result.verdict != "same":
                yield result

    def _is_wanted(self, symbol: Symbol) -> bool:
        """Whether an affected target gets a result. The members of a class that came or went are no news."""
        session, edits = self._session, self._session.edits
        if session.new.syntax_error(symbol.file) or session.directives(symbol).ignore:
            return False
        return symbol.owner is None or all(edits.kinds(edits.counterpart(OLD, symbol.owner)))

    def _with_cause(self, evidence: Evidence, item: Affected) -> Evidence:
        graph = self._session.graph
        cause = Place.of(item.cause, graph) if item.cause != item.symbol and graph.definition(item.cause) else None
        data = self._session.edits.data_named_by(item.cause)
        return dataclasses.replace(evidence, cause=cause, edited_data=data[0] if data else "")

    def _file_being_edited(self, item: Affected) -> str | None:
        """The file that was saved last, if the target is affected through it."""
        return item.cause.file if item.cause.file in self._files[:1] else None
