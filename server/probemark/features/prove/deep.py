"""The solver's part in a check. Importing this costs nothing until a search has left code unreached."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable, Iterator

from probemark.analysis.graph import Symbol
from probemark.engine.caching.cache import Cache
from probemark.engine.change import Change
from probemark.engine.result import Result
from probemark.engine.witnessing.witnesses import Witnesses

MOST_TARGETS = 12


def with_solver(change: Change, results: Iterable[Result]) -> Iterator[Result]:
    """Every result as it comes, so that none waits for the solver. Then, again, those that the solver improves."""
    seen = []
    for result in results:
        seen.append(result)
        yield result
    yield from (better for _, better in improvements(change, seen))


def improvements(change: Change, results: list[Result]) -> Iterator[tuple[Result, Result]]:
    unreached = [result for result in results if result.reason == "unreached" and not result.provisional]
    cache = Cache(change)
    for result in unreached[:MOST_TARGETS]:
        task = f"solver after {result.inputs_tried} {result.old_address} {result.new_address}"
        work = functools.partial(_improved, result=result)
        for better in cache.answer(task, Symbol(result.file, result.target), work, is_costly=True):
            yield result, Witnesses(change).applied(dataclasses.replace(better, cause=result.cause))


def _improved(change: Change, result: Result) -> tuple[Result, ...]:
    from probemark.features.prove.branches import solved

    better = solved(change, result)
    return () if better is result else (better,)
