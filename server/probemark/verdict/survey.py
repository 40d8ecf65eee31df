"""Looks at one version of one target: its address, how much of it can be reached, and examples."""

from dataclasses import dataclass, field

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.search.address import addresses, ledger_hash
from probemark.search.examples import Example, ReachEverything, examples_of
from probemark.search.obstacles import NotRunnable, Obstacle
from probemark.search.search import explore
from probemark.search.sides.edit_coverage import Coverage
from probemark.search.tally import Tally
from probemark.search.target import load_target
from probemark.session.budget import Budget
from probemark.session.session import Session
from probemark.verdict.caching.cache import Cache, CachedWork
from probemark.verdict.caching.telling_inputs import remember_inputs
from probemark.verdict.decision.decide import obstacle_reason, why_nothing_ran
from probemark.verdict.decision.evidence import Place
from probemark.verdict.decision.result import TRANSIENT_REASONS, Reason


@dataclass(frozen=True)
class Survey:
    target: Place
    obstacle: Obstacle | None = None
    address: str | None = None
    ledger_hash: str | None = None
    tally: Tally = field(default_factory=Tally)
    coverage: Coverage = field(default_factory=Coverage)
    examples: tuple[Example, ...] = ()
    has_run: bool = False

    @property
    def reason(self) -> Reason | None:
        """Why it has no address, or why no input ran it."""
        if self.obstacle:
            return obstacle_reason(self.obstacle)
        if not self.has_run:
            return why_nothing_ran(self.tally)
        return None if self.address else "no-inputs"


SURVEYS = CachedWork[Survey](
    "survey", Survey, lambda found: found.reason not in TRANSIENT_REASONS, is_about_one_version=True
)


def survey(session: Session, symbol: Symbol, budget: Budget | None = None) -> Survey:
    """Surveys a target of the session's new version."""
    found = Cache(session).answer(SURVEYS, symbol, lambda tracked: _survey(tracked, symbol, budget), budget)
    if session.cache and not session.edits.is_edited(NEW, symbol):
        remember_inputs(session, symbol, (), found.examples)
    return found


def _survey(session: Session, symbol: Symbol, budget: Budget | None) -> Survey:
    place = Place.of(symbol, session.graph)
    try:
        target = load_target(session.side(NEW), symbol, is_deep=True)
    except NotRunnable as error:
        return Survey(place, error.obstacle)
    search = explore(target, ReachEverything(), budget or session.budget(symbol.file))
    (examples, reached), (address,) = examples_of(search), addresses(target)
    has_run = bool(examples) and (address is not None or "returned" in search.plainest)
    coverage = search.coverage[0].line_coverage(reached)
    return Survey(place, None, address, ledger_hash(target), search.tally(), coverage, examples, has_run)
