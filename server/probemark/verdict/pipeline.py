"""The one way from a target to its verdict: runs, helpers, the solver, callers, witnesses, and then `decide`."""

import dataclasses
import functools
from collections.abc import Callable

from probemark import tuning
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.written import by_position
from probemark.ledger.index import LedgerEntry
from probemark.search.tally import Tally
from probemark.session.budget import Allowance
from probemark.session.session import Session
from probemark.solver.problem.job import SolverOptions
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import MODULE, is_private
from probemark.verdict.caching.cache import Cache, CachedWork
from probemark.verdict.caching.telling_inputs import remember_inputs, telling_inputs
from probemark.verdict.decision.decide import decide, may_be_proved, unmet_obligations, unseen_places
from probemark.verdict.decision.evidence import BrokenCall, Difference, Evidence, Place, Runs, SolverFindings
from probemark.verdict.decision.result import Result
from probemark.verdict.files.cells import in_cells
from probemark.verdict.files.scripts import imports_in_all
from probemark.verdict.runs.equivalence import uses_only
from probemark.verdict.runs.gather import known_request_evidence, quick_evidence
from probemark.verdict.runs.kept_runs import RUNS, kept_runs, new_runs
from probemark.verdict.runs.lost_members import lost_member
from probemark.verdict.side_by_side import Searchers
from probemark.verdict.solving.branches import solve_unmet, solve_unseen
from probemark.verdict.solving.proof import attempt_proof
from probemark.verdict.witnesses.checking import WitnessRunner

SOLVER = CachedWork[SolverFindings](
    "solver", SolverFindings, lambda findings: not (findings.runs and findings.runs.doubt), runs_no_code=True
)
BRIEF = CachedWork[Evidence](
    "brief search", Evidence, lambda evidence: bool(evidence.runs and evidence.runs.differences)
)
IMPORTS = CachedWork[bool]("imports", bool, is_lasting=bool)


def judge(session: Session, symbol: Symbol) -> Result:
    """The verdict on one target of the session's new version, against its old one."""
    return Pipeline(session).judge(symbol)


class Pipeline:
    """Each step adds evidence, and remembers it. `Check` takes the same steps as `judge`, for many targets in turn."""

    def __init__(self, session: Session, searchers: Searchers | None = None) -> None:
        self._session, self._searchers = session, searchers
        self.cache, self.witnesses = Cache(session), WitnessRunner(session)
        self.first_answers: dict[Symbol, Evidence] = {}
        # Is given provisional evidence in the middle of a search, when that finds a target's first difference.
        self.on_difference: Callable[[Evidence], None] = lambda evidence: None
        self._runs: dict[Symbol, Evidence] = {}
        self._solved: dict[Symbol, SolverFindings] = {}
        self._cleared: set[Symbol] = set()  # Edited symbols that are `same` by their own runs.
        self._seen: set[Symbol] = set()  # Edited symbols in which some target's runs showed every mistake.

    def judge(self, symbol: Symbol) -> Result:
        """All the steps, for a target that was named outright."""
        evidence = self.solve(self.search(symbol))
        # Whoever names a helper asks about the helper, so a difference that it shows stands.
        if evidence.broken_call:
            evidence = self.add_callers_evidence(evidence, self._session.callers_allowance(symbol.file))
        # Among many targets, a lost member has a result of its own. Here its class must answer for it.
        elif (evidence.runs or evidence.presence == "unaffected") and (name := lost_member(self._session, symbol)):
            evidence = Evidence(evidence.target, broken_call=BrokenCall("member-gone", name))
        return self.conclude(evidence)

    def prove(self, symbol: Symbol, options: SolverOptions, searched: Evidence | None = None) -> Result:
        """Like `judge`, but `same` only with a proof. `searched` is the evidence so far, if there is some."""
        if searched is None or searched.was_not_run:  # It may not even import.
            searched = dataclasses.replace(self.search(symbol), cause=searched.cause if searched else None)
        evidence = dataclasses.replace(searched, witnesses=(), proof_attempt=None)
        if may_be_proved(result := decide(evidence)):
            evidence = dataclasses.replace(evidence, proof_attempt=attempt_proof(self._session, result, options))
        return self.conclude(evidence)

    def first_answer(self, symbol: Symbol, file_being_edited: str | None = None) -> Evidence:
        """Provisional evidence, from the cache or from a quick search."""
        if known := self.cache.recall(RUNS, symbol):
            return dataclasses.replace(known, is_provisional=True)
        with self._session.pool.trusting_git_status():
            telling = telling_inputs(self._session, symbol)
            is_patient = len(self.first_answers) < tuning.MOST_PATIENT_FIRST_ANSWERS
            tell = functools.partial(self._tell, symbol)
            self.first_answers[symbol] = quick_evidence(
                self._session, symbol, file_being_edited, telling=telling, is_patient=is_patient, tell=tell
            )
        return self.first_answers[symbol]

    def finish_first_answer(self, symbol: Symbol, file_being_edited: str | None = None) -> Evidence | None:
        """For a target that gets no full search: the difference of its first answer, if any, shrunk at leisure."""
        first = self.first_answers.get(symbol)
        if not (first and first.runs and first.runs.differences):
            return None
        again = quick_evidence(self._session, symbol, file_being_edited, is_first_answer=False)
        return dataclasses.replace(again if again.runs and again.runs.differences else first, is_provisional=False)

    def search(self, symbol: Symbol, file_being_edited: str | None = None) -> Evidence:
        """Runs the target. Edited helpers whose code it could not get to, or see into, are then run directly."""
        evidence = self._own_runs(symbol, file_being_edited)
        helpers = _open_symbols(evidence)
        untried = [
            item for item in helpers if item and item not in self._runs and self._session.graph.kind(item) == "function"
        ]
        could_clear = decide(evidence).rule in ("unmet", "blocked", "unseen") and len(untried) == len(helpers)
        if not could_clear or len(untried) > tuning.MOST_HELPERS:
            return evidence
        for helper in untried:
            self._own_runs(helper)
            if helper not in self._cleared:
                break
        return self._own_runs(symbol)

    @cached_on_first_argument
    def imports(self, file: str) -> bool:
        """Whether a file imports in both versions."""
        return self.cache.answer(IMPORTS, Symbol(file, MODULE), lambda session: imports_in_all(session, file))

    def cleared_by_helpers(self, symbol: Symbol) -> Evidence | None:
        """The evidence on a user that was not run, if all the edits that it uses are `same` by their own runs."""
        if symbol not in self._runs and uses_only(self._session, symbol, self._cleared):
            return Evidence(Place.of(symbol, self._session.graph), equivalence="helpers")
        return None

    def brief_search(self, symbol: Symbol, file_being_edited: str | None = None) -> Evidence | None:
        """The evidence of a search that ends at its first difference, if it finds one."""
        evidence = self.cache.answer(
            BRIEF, symbol, lambda session: quick_evidence(session, symbol, file_being_edited, is_first_answer=False)
        )
        has_difference = evidence.runs and evidence.runs.differences
        return dataclasses.replace(evidence, is_provisional=False) if has_difference else None

    def try_known_requests(self, symbol: Symbol, file_being_edited: str | None = None) -> Evidence | None:
        """The evidence of the requests and commands that have shown a difference, if one does so through this user."""
        differences = (item for found in self._runs.values() if found.runs for item in found.runs.differences)
        known = dict.fromkeys(item.input for item in differences if item.old.story and item.old.story.actions)
        requests = list(known)[: tuning.MOST_TELLING_INPUTS]
        if not requests or symbol in self._runs or kept_runs(self.cache, symbol, self._cleared):
            return None
        evidence = self.cache.answer(
            BRIEF,
            symbol,
            lambda session: known_request_evidence(session, symbol, requests, file_being_edited),
            requests,
        )
        return evidence if evidence.runs and evidence.runs.differences else None

    def search_ahead(self, symbols: list[Symbol]) -> None:
        """Has other processes begin on these targets. Not with a budget of calls, whose results must repeat."""
        if self._searchers and not any(self._session.budget(symbol.file).calls for symbol in symbols):
            self._searchers.start(symbols, lambda: frozenset(self._cleared))

    def search_within(
        self, allowance: Allowance, symbol: Symbol, file_being_edited: str | None = None
    ) -> Evidence | None:
        """Like `search`, but None if that would take a new search and the allowance is spent."""
        # An application's helper has been tried through its routes too, and its inputs are too slow to try them again.
        if self._session.application(symbol.file) and (cleared := self.cleared_by_helpers(symbol)):
            return cleared
        if symbol not in self._runs and (known := kept_runs(self.cache, symbol, self._cleared)):
            self._runs[symbol] = known
        if symbol in self._runs:
            return self.search(symbol)
        if allowance.is_spent:
            return None
        with allowance.spending():
            return self.search(symbol, file_being_edited)

    def needs_solver(self, evidence: Evidence) -> bool:
        """Whether only unmet or unseen places are left. A helper that is judged by its callers is solved with them."""
        return decide(evidence).rule in ("unmet", "unseen") and not self.is_edited_with_all_callers(
            evidence.target.symbol
        )

    def solve(self, evidence: Evidence) -> Evidence:
        """Adds what other targets' runs have settled since, and what the solver makes of the rest."""
        symbol, evidence = evidence.target.symbol, self._with_cleared(evidence)
        if not self.needs_solver(evidence) or (
            symbol not in self._solved and len(self._solved) >= tuning.MOST_SOLVED_TARGETS
        ):
            return evidence
        if symbol not in self._solved:
            lines, cleared = decide(evidence).unreached_lines, frozenset(self._cleared)
            # The lines move with the file's layout, so the search is known by what does not.
            search = evidence.runs and (
                evidence.runs.tally.tried,
                evidence.runs.addresses,
                len(lines),
                sorted(evidence.runs.relies_on),
            )
            is_unseen = decide(evidence).rule == "unseen"

            def work(session: Session) -> SolverFindings:
                return solve_unseen(session, symbol) if is_unseen else solve_unmet(session, symbol, lines, cleared)

            self._solved[symbol] = self.cache.answer(SOLVER, symbol, work, (search, is_unseen))
        found = self._solved[symbol]
        return self._with_cleared(dataclasses.replace(evidence, solver=found, runs=found.runs or evidence.runs))

    def is_judged_by_callers(self, evidence: Evidence) -> bool:
        """Whether this is a private helper whose new signature, or new behavior, its edited callers may make up for."""
        symbol = evidence.target.symbol
        if evidence.broken_call:
            return any(self._session.edits.is_edited(NEW, caller) for caller in self._callers_of_helper(symbol))
        return decide(evidence).verdict == "changed" and self.is_edited_with_all_callers(symbol)

    def add_callers_evidence(
        self, evidence: Evidence, allowance: Allowance, asking: tuple[Symbol, ...] = ()
    ) -> Evidence:
        """Adds the evidence on a helper's callers, if it is judged by them. `asking` are the helpers that led here."""
        symbol = evidence.target.symbol
        if symbol in asking or not self.is_judged_by_callers(evidence):
            return evidence
        edits, callers = self._session.edits, []
        for caller in self._callers_of_helper(symbol):
            if self._session.directives(caller).ignore:
                continue
            found = self.search_within(allowance, caller) or Evidence(Place.of(caller, self._session.graph))
            found = self.add_callers_evidence(self.solve(found), allowance, (*asking, symbol))
            if not edits.is_edited(NEW, caller) and decide(found).verdict != "same":
                return evidence  # That caller has not moved with it.
            callers.append(found)
        return dataclasses.replace(evidence, callers=tuple(callers) or None)

    def conclude(self, evidence: Evidence) -> Result:
        """Adds what the user has said in the ledger, and decides."""
        symbol, evidence = evidence.target.symbol, in_cells(self._session, evidence)
        if not self._session.options.witnesses:
            return decide(evidence)
        invalid = frozenset(
            (entry.record.setup, entry.record.call) for entry in self._session.ledger.entries(symbol, "invalid")
        )
        checks = tuple(self.witnesses.run(symbol))
        answered = self._answered(evidence, [check.entry for check in checks if check.holds])
        return decide(dataclasses.replace(evidence, witnesses=checks, answered_inputs=answered, invalid_inputs=invalid))

    def _answered(self, evidence: Evidence, holding: list[LedgerEntry]) -> frozenset[tuple[str, str]]:
        """The inputs of those differences whose new result one of these witnesses pins, however it spells the call."""
        if not holding:
            return frozenset()
        unit = self._session.graph.definition(evidence.target.symbol)
        arguments = unit.node.args if unit and unit.kind == "function" else None
        names = [item.arg for item in (*arguments.posonlyargs, *arguments.args)] if arguments else []
        names = [name for name in names if name not in ("self", "cls")]
        pinned = {(entry.record.setup, by_position(entry.record.call, names)): entry for entry in holding}
        given = (found.input for found in decide(evidence).differences)
        entries = {(item.setup, item.call): pinned.get((item.setup, by_position(item.call, names))) for item in given}
        return frozenset(key for key, entry in entries.items() if entry and self.witnesses.fails_in_baseline(entry))

    def is_edited_with_all_callers(self, symbol: Symbol) -> bool:
        """Whether this is an edited private helper, all of whose callers were edited too."""
        callers = self._callers_of_helper(symbol)
        return bool(callers) and all(self._session.edits.is_edited(NEW, caller) for caller in callers)

    def _callers_of_helper(self, symbol: Symbol) -> list[Symbol]:
        """The functions that use a symbol, if it is private and edited."""
        session, graph = self._session, self._session.graph
        if not is_private(symbol.name) or not session.edits.is_edited(NEW, symbol):
            return []
        files = dict.fromkeys([symbol.file, *filter(session.is_judged, session.new.sources_with(symbol.member))])
        return [user for user, _ in graph.users(symbol, files) if graph.kind(user) == "function" and user != symbol]

    def _own_runs(self, symbol: Symbol, file_being_edited: str | None = None) -> Evidence:
        if symbol not in self._runs:
            first, cleared = self.first_answers.get(symbol), frozenset(self._cleared)
            known = first.runs.differences if first and first.runs else ()
            tell = functools.partial(self._tell, symbol) if first and not known else None
            self._runs[symbol] = (
                (self._searchers and self._searchers.take(symbol))
                or kept_runs(self.cache, symbol, cleared)
                or new_runs(self.cache, symbol, cleared, known, file_being_edited, tell)
            )
            if runs := self._runs[symbol].runs:
                remember_inputs(self._session, symbol, runs.differences, runs.examples)
        evidence = self._with_cleared(self._runs[symbol])
        # An edited caller may pass a new parameter, whose code had nothing to be compared with.
        if decide(evidence).rule == "agreement" and evidence.runs and not evidence.runs.new_parameters:
            self._cleared.add(symbol)
            self._seen |= evidence.runs.seen
        return evidence

    def _tell(self, symbol: Symbol, difference: Difference) -> None:
        place = Place.of(symbol, self._session.graph)
        self.on_difference(Evidence(place, runs=Runs(Tally(tried=1), (difference,)), is_provisional=True))

    def _with_cleared(self, evidence: Evidence) -> Evidence:
        """Adds what the runs of other targets have settled."""
        symbols = set(filter(None, _open_symbols(evidence)))
        cleared, seen = (
            evidence.cleared_helpers | (symbols & self._cleared),
            evidence.seen_elsewhere | (symbols & self._seen),
        )
        return dataclasses.replace(evidence, cleared_helpers=cleared, seen_elsewhere=seen)


def _open_symbols(evidence: Evidence) -> list[Symbol | None]:
    """Where the unmet obligations and the unseen places are. None for one that only the target's own runs can meet."""
    unmet = (item.function for item in unmet_obligations(evidence))
    return list(dict.fromkeys([*unmet, *(item.symbol for item in unseen_places(evidence))]))
