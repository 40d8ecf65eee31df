"""Gathers the evidence on one target that running its two versions can give."""

import dataclasses
from collections.abc import Callable, Sequence, Set

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.analysis.spoiling.demand import Demand
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import example_input
from probemark.ledger.index import is_defined
from probemark.search.address import addresses
from probemark.search.examples import examples_of
from probemark.search.loading import require_parsing, symbols_by_version
from probemark.search.obstacles import NotRunnable
from probemark.search.search import Search
from probemark.search.tally import Tally
from probemark.search.target import LoadedTarget, load_target
from probemark.session.budget import Budget
from probemark.session.session import Session
from probemark.verdict.decision.evidence import Difference, Doubt, Evidence, Obligation, Place, Runs, UnseenPlace
from probemark.verdict.runs.comparing import PriorKnowledge, full_search, quick_search, search_on
from probemark.verdict.runs.equivalence import equivalence_of, has_idle_member_changes
from probemark.verdict.runs.findings import Findings, Tell
from probemark.verdict.runs.isolate_edit import IsolatedEdit, compare_isolated
from probemark.verdict.runs.new_parameters import NewParameterRuns, run_new_parameters
from probemark.verdict.runs.obligations import obligations, unmet_sites
from probemark.verdict.runs.other_edits import has_edits_elsewhere
from probemark.verdict.runs.replay import Replayed
from probemark.verdict.runs.signatures import broken_call
from probemark.verdict.spoiling.evidence_test import EvidenceTest, Sight


def quick_evidence(
    session: Session,
    symbol: Symbol,
    file_being_edited: str | None = None,
    is_first_answer: bool = True,
    telling: Sequence[Input] = (),
    is_patient: bool = False,
    tell: Tell | None = None,
) -> Evidence:
    """What a first answer can show. Its differences stand, and its silence means nothing. `telling` inputs go first."""

    def run(target: LoadedTarget) -> Runs:
        findings = quick_search(target, is_first_answer, telling, is_patient, tell)
        return Runs(findings.search.tally(), findings.differences)

    return dataclasses.replace(_evidence(session, symbol, run, False, file_being_edited), is_provisional=True)


def known_request_evidence(
    session: Session, symbol: Symbol, requests: Sequence[Input], file_being_edited: str | None = None
) -> Evidence:
    """What the requests that showed other targets' differences show of this one. Their silence means nothing."""

    def run(target: LoadedTarget) -> Runs:
        with Search(target) as search:
            findings = Findings(search)
            findings.consider_known_requests(requests)
        return Runs(Tally(tried=len(requests)), findings.differences)

    return _evidence(session, symbol, run, True, file_being_edited)


def full_evidence(
    session: Session,
    symbol: Symbol,
    cleared: Set[Symbol] = frozenset(),
    known: tuple[Difference, ...] = (),
    suggested: Sequence[Input] = (),
    file_being_edited: str | None = None,
    tell: Tell | None = None,
) -> Evidence:
    """What a whole search shows.

    It need not run the edits of `cleared` helpers, keeps the `known` differences of a first answer unless it finds
    others, and tries the `suggested` inputs first.
    """
    return _evidence(
        session, symbol, lambda target: _full_runs(target, cleared, known, suggested, tell), True, file_being_edited
    )


def _evidence(
    session: Session, symbol: Symbol, run: Callable[[LoadedTarget], Runs], is_deep: bool, file_being_edited: str | None
) -> Evidence:
    """Calls `run` if the target exists in both versions, imports, and still takes its old calls."""
    graphs = session.edits.graphs
    place = Place.of(symbol, graphs[NEW], graphs[OLD])
    try:
        require_parsing(session, symbols_by_version(session, symbol))
        if not is_defined(graphs[OLD], session.edits.counterpart(NEW, symbol)):
            return Evidence(place, "added")
        if not is_defined(graphs[NEW], symbol):
            return Evidence(place, "removed")
        target = load_target(session, symbol, is_deep, file_being_edited)
        if is_deep and has_idle_member_changes(target):
            return Evidence(place, "unaffected")
        broken = broken_call(target.signature, target.new_signature, target.is_called_by_keyword)
        if broken and not target.application.is_called_by_framework:  # That fills in whatever is declared.
            return Evidence(place, broken_call=broken)
        if is_deep and (equivalence := equivalence_of(session, symbol)):
            old_address, new_address = addresses(target)
            if old_address == new_address:  # Otherwise the probes have shown what reading the code overlooked.
                return Evidence(
                    place, runs=Runs(Tally(), addresses=(old_address, new_address)), equivalence=equivalence
                )
        with session.pool.holding(target.modules):
            return Evidence(place, runs=run(target))
    except NotRunnable as error:
        # Where neither version imports here, an edit that cannot matter is as harmless as anywhere.
        if is_deep and error.obstacle.kind == "import-failed" and not error.obstacle.is_new:
            equivalence = equivalence_of(session, symbol, without_import=True)
            return Evidence(place, equivalence=equivalence, obstacle=None if equivalence else error.obstacle)
        return Evidence(place, obstacle=error.obstacle)


def _full_runs(
    target: LoadedTarget,
    cleared: Set[Symbol],
    known: tuple[Difference, ...],
    suggested: Sequence[Input],
    tell: Tell | None,
) -> Runs:
    budget = target.session.budget(target.symbol.file)
    written = [*target.stored_inputs, *suggested, *map(example_input, target.directives.examples)]
    findings, replayed = full_search(target, budget, PriorKnowledge(written, cleared, has_difference=bool(known)), tell)
    search, doubt = findings.search, findings.doubt
    old, new = search.coverage
    (old_address, new_address), (examples, _) = addresses(target), examples_of(search)

    opened = NewParameterRuns() if known else run_new_parameters(findings, budget, cleared)
    isolated = IsolatedEdit()

    def is_unmet(old_hits: Set[int], new_hits: Set[int]) -> bool:
        return bool(unmet_sites(old, old_hits, cleared) or unmet_sites(new, new_hits | opened.hits, cleared))

    replayed = replayed or (Replayed() if findings.suspect else None)
    if replayed and not (known or findings.differences or doubt):
        is_open = (
            findings.suspect or replayed.has_differed or not findings.agreements or is_unmet(old.agreed, new.agreed)
        )
        if is_open and has_edits_elsewhere(target):
            isolated = compare_isolated(findings, replayed, budget, cleared)
        # A suspect is of no weight if the whole edit has also run in calls that ran no other.
        if findings.suspect and not isolated.agreements and is_unmet(old.agreed_alone, new.agreed_alone):
            doubt = Doubt("other-edits", findings.suspect)

    def owed() -> tuple[Obligation, ...]:
        return (*obligations(old, isolated.hits[OLD], frozenset()), *obligations(new, isolated.hits[NEW], opened.hits))

    has_met_noise = findings.mismatches.has_met_noise  # Before mistakes are made, which bring noise of their own.
    sight, differences = Sight(), findings.differences or isolated.differences or known
    # A helper that has not run here may still be cleared by its own runs.
    is_open = any(item.progress in ("never-ran", "ran") and item.function in (None, target.symbol) for item in owed())
    if findings.agreements + isolated.agreements and not (differences or doubt or is_open):
        sight = _test_evidence(findings, budget, cleared, opened, isolated)
        differences, doubt = findings.differences, findings.doubt
    relied_on = (symbol for symbol in cleared if symbol in target.sides[NEW].near)
    return Runs(
        search.tally().with_calls_of(isolated.tally),
        differences,
        doubt,
        findings.agreements + isolated.agreements,
        owed(),
        frozenset(relied_on),
        opened.names,
        findings.slow_input,
        (old_address, new_address),
        new.line_coverage(new.started),
        examples,
        sight.unseen,
        sight.seen,
        target.tolerance if has_met_noise else 0,
        findings.mismatches.ignores_order_of_rows,
    )


def _test_evidence(
    findings: Findings, budget: Budget, cleared: Set[Symbol], opened: NewParameterRuns, isolated: IsolatedEdit
) -> Sight:
    """Makes mistakes in the edit. Where they do not show it searches on, which may add to the findings."""
    findings.kept.add_all(isolated.kept)
    # The user has seen what the edit does to these, and dismissed it.
    findings.kept.add_unrun(Input(setup, call) for setup, call in findings.search.target.ruled_out)

    def is_wanted(demand: Demand, site: int | None) -> bool:
        if demand.side == OLD:  # With its edit set apart, the baseline itself may never have run.
            return not isolated.agreements
        is_new_alone = site in opened.hits and site not in findings.search.coverage[NEW].agreed
        return not is_new_alone and not opened.is_asked_by(demand)

    def agrees_further() -> bool:
        search_on(findings, budget)
        return not (findings.differences or findings.doubt)

    test = EvidenceTest(findings.search, findings.mismatches, findings.kept, budget)
    sight = test.run(is_wanted, cleared, agrees_further)
    if not sight.unseen and findings.edited_queries.without_rows() and agrees_further():
        place = Place.of(findings.search.target.symbol, findings.search.target.session.graph)
        queries = findings.edited_queries.without_rows()[:1]
        return (
            Sight(tuple(UnseenPlace("query", place.location, False, place.symbol, sql) for sql in queries))
            if queries
            else sight
        )
    return sight
