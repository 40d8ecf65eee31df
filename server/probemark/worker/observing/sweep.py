"""Runs a sweep. It looks only at results and arguments, which is many times quicker than observing each call."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Callable
from time import perf_counter  # Before the worker replaces it.
from typing import Any

from ...protocol.sweeps import SWEEP, UNFINISHED, combinations
from .counters import Counters, StepLimitReached

STEPS_PER_CALL = 2000


def install(counters: Counters) -> None:
    vars(builtins)[SWEEP] = functools.partial(_sweep, counters)


def _sweep(counters: Counters, seconds: float, function: Callable[..., Any], *makers: list[Callable[[], Any]]) -> None:
    """`makers` has a list for each parameter. Each call gets values of its own, since it may change them."""
    marks, deadline = [], perf_counter() + seconds
    for positions in combinations(list(map(len, makers))):
        counters.reset(STEPS_PER_CALL)
        try:
            arguments = [values[position]() for values, position in zip(makers, positions)]
            marks.append(str(hash(repr((function(*arguments), arguments))) & 0xFFFFFF))
        except StepLimitReached:
            marks.append(UNFINISHED)
        except Exception as error:
            marks.append(type(error).__name__)
        if perf_counter() > deadline:
            break
    counters.reset(STEPS_PER_CALL)
    print(" ".join(marks))
