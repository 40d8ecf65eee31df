"""The solver's part in a check. Importing this costs nothing until a search has left code unreached."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from probemark.engine.change import Change
from probemark.engine.result import Result
from probemark.engine.witnesses import Witnesses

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
    for result in unreached[:MOST_TARGETS]:
        from probemark.prove.branches import solved

        if (better := solved(change, result)) is not result:
            yield result, Witnesses(change).applied(better)
