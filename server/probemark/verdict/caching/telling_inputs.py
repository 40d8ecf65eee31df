"""Remembers the inputs that showed a difference in a target, or reached its code, for the next save to try first.

They outlast edits, commits and new recordings, since they are run again and never believed.
"""

import contextlib
from collections.abc import Iterable

import msgspec

from probemark import tuning
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.search.examples import Example
from probemark.session.cache_store import digest
from probemark.session.session import Session
from probemark.source.syntax import hints_fingerprint
from probemark.verdict.decision.evidence import Difference


def telling_inputs(session: Session, symbol: Symbol) -> list[Input]:
    """The most telling first. Those that may come from recordings are not used once these are deleted."""
    for with_recordings in (True, False) if session.recordings.stamp else (False,):
        key = _key(session, symbol, with_recordings)
        if stored := session.cache and session.cache.get(key, session.caches_on_disk(symbol.file)):
            with contextlib.suppress(msgspec.ValidationError):
                return msgspec.convert(stored, list[Input])
    return []


def remember_inputs(
    session: Session, symbol: Symbol, differences: Iterable[Difference], examples: Iterable[Example]
) -> None:
    known = telling_inputs(session, symbol)
    likely = (example.input for example in examples if example.is_likely)
    best_first = dict.fromkeys([*(found.input for found in differences), *likely, *known])
    inputs = list(best_first)[: tuning.MOST_TELLING_INPUTS]
    if session.cache and inputs != known:
        key = _key(session, symbol, bool(session.recordings.stamp))
        session.cache.put(key, msgspec.to_builtins(inputs), session.caches_on_disk(symbol.file))


def _key(session: Session, symbol: Symbol, with_recordings: bool) -> str:
    """With other parameters, hints or assumptions in the baseline, callers pass other inputs."""
    units = session.edits.graphs[OLD].units(session.edits.counterpart(NEW, symbol))
    hints = [hints_fingerprint(unit.node) for unit in units]
    return digest("telling inputs", session.new.root, symbol, hints, session.directives(symbol).assume, with_recordings)
