"""A sweep is one input that calls a function with many combinations of values, and prints a mark for each outcome."""

from __future__ import annotations

import math
from collections.abc import Iterator

SWEEP = "__probemark_sweep__"  # The built-in function that does it.
UNFINISHED = "-"  # In place of a mark.
STRIDE = 2**61 - 1  # A prime, so that no combination comes twice.


def combinations(sizes: list[int]) -> Iterator[list[int]]:
    """Every choice of one position in each list of values, in an order in which all of them vary from the start."""
    total = math.prod(sizes)
    for turn in range(total):
        rest, positions = turn * STRIDE % total, []
        for size in sizes:
            rest, position = divmod(rest, size)
            positions.append(position)
        yield positions
