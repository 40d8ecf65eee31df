"""Results whose code has not run yet when the call returns: coroutines, iterators and context managers."""

from __future__ import annotations

from collections.abc import Iterator
from types import AsyncGeneratorType, CoroutineType
from typing import Any

from ...protocol.observation import Observation
from ...protocol.views import MOST_ITEMS
from .snapshot import ATOMS
from .view import Drained


def settle(value: Any, observation: Observation) -> Any:
    """Awaits a coroutine and drains an iterator, so that their code runs. Notes the outermost kind of laziness."""
    kind = type(value)
    if kind in ATOMS:
        return value
    if kind in (CoroutineType, AsyncGeneratorType):
        import asyncio

        observation.laziness = "coroutine" if kind is CoroutineType else "async"
        observation.behavior.awaits += 1
        loop = asyncio.new_event_loop()
        try:
            return settle(loop.run_until_complete(value if kind is CoroutineType else _drain_async(value)), observation)
        finally:
            loop.close()
    if kind.__name__ == "_GeneratorContextManager":
        observation.laziness = observation.laziness or "context"
    if kind.__module__ in ("builtins", "itertools") and isinstance(value, Iterator):
        drained = Drained().take(value)
        observation.laziness = observation.laziness or ("finite" if drained.finished else "endless")
        return drained
    return value


async def _drain_async(source: Any) -> Drained:
    drained = Drained()
    try:
        async for item in source:
            drained.items.append(item)
            if len(drained.items) == MOST_ITEMS:
                break
    except Exception as error:
        drained.error = error
    return drained


def runs_later(value: Any) -> bool:
    """Whether a value is an iterator or a context manager, whose code runs only when it is used."""
    return hasattr(type(value), "__next__") or type(value).__name__ == "_GeneratorContextManager"
