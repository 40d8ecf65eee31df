"""Finds everything that a set of edits can affect, and takes each through the pipeline in the order that helps most."""

import dataclasses
from collections.abc import Callable, Iterator

from probemark import tuning
from probemark.analysis.edits import NEW, OLD, Affected
from probemark.analysis.graph import Symbol
from probemark.search.obstacles import Obstacle, ObstacleKind
from probemark.session.budget import Allowance
from probemark.session.session import Session
from probemark.source.outline import MODULE, is_private
from probemark.source.source_file import Location
from probemark.verdict.caching.cache import CachedWork
from probemark.verdict.decision.decide import decide
from probemark.verdict.decision.evidence import Evidence, LeftOut, Place
from probemark.verdict.decision.result import Result
from probemark.verdict.pipeline import Pipeline
from probemark.verdict.runs.scripts import import_evidence, script_evidence
from probemark.verdict.runs.unjudged_files import unjudged_files

MODULES = CachedWork[tuple[Evidence, ...]]("module", tuple[Evidence, ...], is_lasting=lambda _: True)


def not_checked(place: Place, kind: ObstacleKind, text: str = "") -> Result:
    """The result for a target whose check could not even start. Silence would read as approval."""
    return decide(Evidence(place, obstacle=Obstacle(kind, place.symbol, text=text)))


class Check:
    def __init__(
        self,
        session: Session,
        files: list[str],
        runs_witnesses_of: Callable[[str], bool],
        is_ours: Callable[[Symbol], bool] = lambda _: True,
    ) -> None:
        """`files` are the edited files to start from, the most urgent first. Their users may be anywhere.

        `runs_witnesses_of` picks the files whose witnesses run even if no edit affects them, and that get a result if
        they differ and cannot be judged. `is_ours` picks this machine's targets, where several share the work.
        """
        self._session, self._files, self._runs_witnesses_of, self._is_ours = session, files, runs_witnesses_of, is_ours
        self.pipeline = Pipeline(session)
        self._searched: dict[Symbol, Evidence] = {}
        self._unfinished: list[Evidence] = []  # For the solver, or for a helper's callers.
        self._is_for_editor = False
        self.total = 0  # Targets found so far. It grows once, when their users are known.

    @property
    def done(self) -> int:
        return len(self._searched)

    def results(self, is_for_editor: bool = False) -> Iterator[Result]:
        """The final result of each target. An editor also gets provisional ones first, each replaced by a later one."""
        self._is_for_editor = is_for_editor
        allowance = self._session.callers_allowance(self._files[0] if self._files else "*")
        unusable = set()
        for evidence in self._evidence(allowance):
            if evidence.target.name == MODULE and evidence.obstacle:
                unusable.add(evidence.target.location.file)
            yield self.pipeline.conclude(evidence)
        unjudged = unjudged_files(self._session, self._runs_witnesses_of)
        yield from (decide(evidence) for evidence in unjudged if self._is_ours(evidence.target.symbol))
        yield from self._ledger_results(unusable)
        for evidence in self._unfinished:
            finished = self.pipeline.add_callers_evidence(self.pipeline.solve(evidence), allowance)
            yield self.pipeline.conclude(finished)

    def _evidence(self, allowance: Allowance) -> Iterator[Evidence]:
        session = self._session
        for file in self._files:
            if (error := session.new.syntax_error(file)) and self._is_ours(Symbol(file, MODULE)):
                obstacle = Obstacle.of_syntax(Symbol(file, MODULE), error)
                yield Evidence(Place(MODULE, Location(file, error.line)), obstacle=obstacle)
        files = [file for file in self._files if not session.new.syntax_error(file)]
        own = [item for file in files for item in session.edits.own_targets(file)]
        own = [item for item in own if self._is_wanted(item.symbol) and self._is_ours(item.symbol)]
        self.total = len(own)
        yield from self._first_answers(own)
        # Helpers come before their users, which can then count on them.
        own.sort(key=lambda item: not is_private(item.symbol.name))
        # The saved file's own verdicts do not wait for its users. If it has none, the users are the news.
        is_own_first = any(item.symbol.file == self._files[0] for item in own)
        if is_own_first:
            yield from self._search_all(own)
        users = [item for item in session.edits.users(files, session.is_judged) if self._is_wanted(item.symbol)]
        users = [item for item in (*users, *self._unread_constants(files, users)) if self._is_ours(item.symbol)]
        self.total += len(users)
        yield from self._first_answers(users)
        if not is_own_first:
            yield from self._search_all(own)
        yield from self._search_users(users, allowance)
        for file in files:
            if self._is_ours(Symbol(file, MODULE)):
                yield from self._module_evidence(file)

    def _first_answers(self, targets: list[Affected]) -> Iterator[Evidence]:
        """Provisional evidence for an editor. What the latest save edited comes first."""
        if not self._is_for_editor or not targets:
            return
        pipeline = self.pipeline
        just_edited = set(filter(pipeline.cache.has_changed, {item.cause for item in targets}))
        for item in sorted(targets, key=lambda item: item.cause not in just_edited)[: tuning.MOST_FIRST_ANSWERS]:
            if not pipeline.is_edited_with_all_callers(item.symbol):
                evidence = pipeline.first_answer(item.symbol, self._file_being_edited(item))
                if not pipeline.is_judged_by_callers(evidence):
                    yield self._with_cause(evidence, item)
        if not self._session.pool.git_status_was_right():
            pipeline.first_answers.clear()

    def _search_all(self, targets: list[Affected]) -> Iterator[Evidence]:
        for item in targets:
            yield from self._record_search(self.pipeline.search(item.symbol, self._file_being_edited(item)), item)

    def _search_users(self, users: list[Affected], allowance: Allowance) -> Iterator[Evidence]:
        """The nearest first, until the allowance is spent. Those that are left say so, each of them."""
        left = []
        for item in users:
            evidence = self.pipeline.search_within(allowance, item.symbol, self._file_being_edited(item))
            first = self.pipeline.first_answers.get(item.symbol)
            if evidence is None and first and first.runs and first.runs.differences:
                evidence = dataclasses.replace(first, is_provisional=False)
            if evidence:
                yield from self._record_search(evidence, item)
            else:
                left.append(item)
        left_out = LeftOut(allowance.seconds, len(left), len(users))
        for item in left:
            yield from self._record_search(
                Evidence(Place.of(item.symbol, self._session.graph), left_out=left_out), item
            )

    def _record_search(self, evidence: Evidence, item: Affected) -> Iterator[Evidence]:
        """Notes a target's search, and yields it unless later steps must come first. An editor waits for no solver."""
        self._searched[item.symbol] = evidence = self._with_cause(evidence, item)
        needs_solver, needs_callers = self.pipeline.needs_solver(evidence), self.pipeline.is_judged_by_callers(evidence)
        if needs_solver or needs_callers:
            self._unfinished.append(evidence)
        if not needs_callers and (self._is_for_editor or not needs_solver):
            yield evidence

    def _module_evidence(self, file: str) -> Iterator[Evidence]:
        """On a file as a whole: an edit can break its import, or change its script, without touching any target."""
        edits, module = self._session.edits, Symbol(file, MODULE)
        own = [item for item in self._searched.values() if item.target.location.file == file]
        was_imported = any(item.presence == "affected" and not item.left_out for item in own)
        former_name = edits.names_of(file)[OLD]
        is_edited = (
            edits.in_file(NEW, file) or edits.in_file(OLD, file) or edits.imports_differ(file) or former_name != file
        )
        is_in_both = self._session.old.read(former_name) is not None and self._session.new.read(file) is not None
        if is_edited and is_in_both and not was_imported:
            yield from self._cached(module, "import", lambda session: import_evidence(session, file))
        if not any(item.obstacle and item.obstacle.kind == "import-failed" for item in own):
            has_results = bool(own) or any(
                item.cause and item.cause.location.file == file for item in self._searched.values()
            )
            yield from self._cached(
                module, f"script {has_results}", lambda session: script_evidence(session, file, has_results)
            )
        if file in edits.moved[OLD]:
            yield Evidence(Place(MODULE, Location(file, 1)), "removed", moved_to=edits.moved[OLD][file])

    def _cached(self, module: Symbol, task: str, work: Callable[[Session], Evidence | None]) -> tuple[Evidence, ...]:
        return self.pipeline.cache.answer(MODULES, module, lambda session: tuple(filter(None, [work(session)])), task)

    def _ledger_results(self, unusable_files: set[str]) -> Iterator[Result]:
        """Damaged files of the ledger, and what is wrong with the witnesses of targets that no edit affects."""
        ledger = self._session.ledger
        for error in ledger.contents.damaged:
            place = Place(MODULE, Location(error.file, error.line))
            if self._is_ours(place.symbol):
                # It may have held a witness that fails, so no gate lets it pass.
                obstacle = Obstacle(
                    "damaged-ledger", place.symbol, is_new=True, location=place.location, text=str(error)
                )
                yield decide(Evidence(place, obstacle=obstacle))
        for symbol in ledger.witnessed():
            is_due = symbol not in self._searched and symbol.file not in unusable_files and self._is_ours(symbol)
            if is_due and self._runs_witnesses_of(symbol.file):
                result = self.pipeline.conclude(Evidence(Place.of(symbol, self._session.graph), "unaffected"))
                if result.verdict != "same":
                    yield result

    def _is_wanted(self, symbol: Symbol) -> bool:
        """Whether an affected target gets a result. The members of a class that came or went are no news."""
        session, edits = self._session, self._session.edits
        if session.new.syntax_error(symbol.file) or session.directives(symbol).ignore:
            return False
        return symbol.owner is None or all(edits.kinds(edits.counterpart(OLD, symbol.owner)))

    def _unread_constants(self, files: list[str], users: list[Affected]) -> list[Affected]:
        """The edited public constants that nothing in the project reads. Each is compared as a value."""
        edits, read = self._session.edits, {item.cause for item in users}
        symbols = (symbol for file in files for symbol in edits.in_file(NEW, file) if symbol not in read)
        public = (symbol for symbol in symbols if symbol.name.isidentifier() and not symbol.name.startswith("_"))
        constants = (symbol for symbol in public if edits.kinds(symbol) == ("variable", "variable"))
        return [Affected(symbol, symbol, 0) for symbol in constants if not self._session.graph.users(symbol)]

    def _with_cause(self, evidence: Evidence, item: Affected) -> Evidence:
        graph = self._session.graph
        cause = Place.of(item.cause, graph) if item.cause != item.symbol and graph.definition(item.cause) else None
        data = self._session.edits.data_named_by(item.cause)
        return dataclasses.replace(evidence, cause=cause, edited_data=data[0] if data else "")

    def _file_being_edited(self, item: Affected) -> str | None:
        """The file that was saved last, if the target is affected through it."""
        return item.cause.file if item.cause.file == self._files[0] else None
