"""Has several workers busy at once, from one thread."""

import contextlib
from collections.abc import Generator, Iterable
from typing import TypeVar

T = TypeVar("T")

# Yields whenever a worker has been set to work, so that another can be started meanwhile.
Steps = Generator[None, None, T]


def side_by_side(jobs: Iterable[Steps[T]]) -> list[T]:
    """Takes a step of each in turn, and returns their results. If one fails, the others are closed."""
    found: dict[int, T] = {}
    with contextlib.ExitStack() as stack:
        pending = [stack.enter_context(contextlib.closing(steps)) for steps in jobs]
        while len(found) < len(pending):
            for index, steps in enumerate(pending):
                try:
                    if index not in found:
                        next(steps)
                except StopIteration as done:
                    found[index] = done.value
    return [found[index] for index in range(len(pending))]
