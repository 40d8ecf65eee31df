"""The solver's part in a check. Importing this costs nothing until a search has left code unreached."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from probemark.engine.change import Change
from probemark.engine.result import Result


def with_solver(change: Change, results: Iterable[Result]) -> Iterator[Result]:
    """Provisional results pass at once, and they all come before the first final one."""
    for result in results:
        if result.reason == "unreached" and not result.provisional:
            from probemark.prove.branches import solved

            result = solved(change, result)
        yield result
