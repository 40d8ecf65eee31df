"""Runs witnesses, and says of each whether it holds."""

import dataclasses
from collections.abc import Callable

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.inputs.recipes.written import expectation_input
from probemark.ledger.bisim import is_bisim
from probemark.ledger.index import LedgerEntry, rehomed
from probemark.protocol.observation import Hits, Observation
from probemark.search.obstacles import NotRunnable, Obstacle
from probemark.search.sameness import Mismatch
from probemark.search.target import LoadedTarget, load_target
from probemark.session.session import Session
from probemark.verdict.caching.cache import Cache, CachedWork
from probemark.verdict.decision.evidence import WitnessCheck
from probemark.verdict.witnesses import bisim
from probemark.verdict.witnesses.pins import departure, equals_written

# What the machine did to a call says nothing about the code.
UNDECIDED = ("time", "memory", "unobservable")
WITNESSES = CachedWork[tuple[WitnessCheck, ...]](
    "witnesses",
    tuple[WitnessCheck, ...],
    is_lasting=lambda checks: not any(check.seen and check.seen.ending in ("time", "memory") for check in checks),
    ignores_baseline=True,
)
IN_BASELINE = CachedWork[bool]("witness in baseline", bool, is_lasting=lambda _: True)


class WitnessRunner:
    """Runs the witnesses of the session's new version, each once."""

    def __init__(self, session: Session) -> None:
        self._session, self._cache = session, Cache(session)
        self.checks: dict[LedgerEntry, WitnessCheck] = {}

    def run(self, symbol: Symbol) -> list[WitnessCheck]:
        """The checks of one target's witnesses. Those of a target that is gone do not hold."""
        entries = self._session.ledger.entries(symbol, "witness")
        if any(entry not in self.checks for entry in entries):
            self.checks |= zip(entries, self._run_all(symbol, entries), strict=True)
        return [self.checks[entry] for entry in entries]

    def fails_in_baseline(self, entry: LedgerEntry) -> bool:
        """Whether the baseline has the witness's target, and violates the witness."""
        return self._cache.answer(
            IN_BASELINE, entry.symbol, lambda session: _fails_in_baseline(session, entry), entry.place
        )

    def _run_all(self, symbol: Symbol, entries: list[LedgerEntry]) -> tuple[WitnessCheck, ...]:
        def work(session: Session) -> tuple[WitnessCheck, ...]:
            target = load_target(session.side(NEW), symbol)
            return tuple(check_witness(target, entry) for entry in entries)

        if not self._session.ledger.exists(symbol):
            gone = (WitnessCheck(entry, False, obstacle=Obstacle("undefined", symbol)) for entry in entries)
            return tuple(_with_baseline(self._session, check) for check in gone)
        try:
            checks = self._cache.answer(WITNESSES, symbol, work, self._session.ledger.entries(symbol))
            return tuple(_with_baseline(self._session, check) for check in checks)
        except NotRunnable as error:
            return tuple(WitnessCheck(entry, None, obstacle=error.obstacle) for entry in entries)


def check_witness(target: LoadedTarget, entry: LedgerEntry) -> WitnessCheck:
    """Runs one witness on the target's last version."""
    seen = target.run_alone(deciding_input(entry))[-1]
    return check_run(
        entry, dataclasses.replace(seen, hits=Hits()), lambda given: target.run_alone(given)[-1], target.tolerance
    )


def deciding_input(entry: LedgerEntry) -> Input:
    """The input whose run decides a witness. One of bisim's is about every step, so it needs a replay of them all."""
    expected = entry.record.expected
    return bisim.replay_of(entry.record, expected.bisim) if expected and expected.bisim else entry.input


def check_run(
    entry: LedgerEntry, seen: Observation, evaluate: Callable[[Input], Observation], tolerance: float = 0
) -> WitnessCheck:
    """Holds a run of a witness's `deciding_input` to it. `evaluate` runs the expression of an expected value."""
    expected = entry.record.expected
    assert expected is not None
    if seen.ending in UNDECIDED or (seen.is_blocked and "effects" not in (expected.observed or ())):
        return WitnessCheck(entry, None, seen)
    if not seen.is_finished:
        return WitnessCheck(entry, False, seen, Mismatch("exception" if seen.ending == "invalid" else "termination"))
    if expected.bisim:
        mismatch, place = bisim.departure_from(expected.bisim, seen) or (None, None)
        return WitnessCheck(entry, mismatch is None, seen, mismatch, bisim_departure=place)
    if expected.observed:
        mismatch = departure(expected.observed, seen, tolerance)
        return WitnessCheck(entry, mismatch is None, seen, mismatch)
    if expected.expression is None:
        holds = seen.failure is not None and seen.failure.error == expected.raises
    elif (wanted := evaluate(expectation_input(entry.input, expected.expression))).ending != "returned":
        return WitnessCheck(entry, False, seen, Mismatch("value"), expectation=wanted)
    else:
        holds = seen.failure is None and equals_written(wanted.behavior.value, seen.behavior.value)
    mismatch = Mismatch("exception" if expected.raises or seen.failure else "value")
    return WitnessCheck(entry, holds, seen, None if holds else mismatch)


def _with_baseline(session: Session, check: WitnessCheck) -> WitnessCheck:
    """Notes whether a violated witness of bisim's fails in the baseline too: bisim never ran its witnesses."""
    if check.holds is False and is_bisim(check.entry.place):
        return dataclasses.replace(check, failed_before=_fails_in_baseline(session, check.entry))
    return check


def _fails_in_baseline(session: Session, entry: LedgerEntry) -> bool:
    symbol = session.edits.counterpart(NEW, entry.symbol)
    try:
        return check_witness(load_target(session.side(OLD), symbol), rehomed(entry, symbol)).holds is False
    except NotRunnable:
        return False
