"""A target's full search, through the cache."""

from collections.abc import Set

from probemark.analysis.graph import Symbol
from probemark.verdict.caching.cache import Cache, CachedWork
from probemark.verdict.decision.decide import decide
from probemark.verdict.decision.evidence import Difference, Evidence
from probemark.verdict.decision.result import TRANSIENT_REASONS
from probemark.verdict.runs.findings import Tell
from probemark.verdict.runs.gather import full_evidence

RUNS = CachedWork[Evidence]("runs", Evidence, lambda evidence: decide(evidence).reason not in TRANSIENT_REASONS)


def kept_runs(cache: Cache, symbol: Symbol, cleared: Set[Symbol]) -> Evidence | None:
    """The cache's evidence, unless its search counted on a helper that is not `cleared` now."""
    known = cache.recall(RUNS, symbol)
    return None if known and known.runs and not known.runs.relies_on <= cleared else known


def new_runs(
    cache: Cache,
    symbol: Symbol,
    cleared: Set[Symbol],
    known: tuple[Difference, ...] = (),
    file_being_edited: str | None = None,
    tell: Tell | None = None,
) -> Evidence:
    return cache.renew(
        RUNS,
        symbol,
        lambda session: full_evidence(session, symbol, cleared, known, file_being_edited=file_being_edited, tell=tell),
    )
