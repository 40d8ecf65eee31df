"""Results whose code has not run yet when the call returns: coroutines, iterators and context managers."""

from __future__ import annotations

from collections.abc import Iterator
from types import AsyncGeneratorType, CoroutineType
from typing import Any

from .snapshot import ATOMS
from .view import MOST_ITEMS, Drained


def settle(value: Any, reply: dict[str, Any]) -> Any:
    """Await a coroutine and drain an iterator: their code has not run until then."""
    kind = type(value)
    if kind in ATOMS:
        return value
    if kind in (CoroutineType, AsyncGeneratorType):
        import asyncio

        reply["lazy"] = "coroutine" if kind is CoroutineType else "async"
        loop = asyncio.new_event_loop()
        try:
            return settle(loop.run_until_complete(value if kind is CoroutineType else _drain_async(value)), {})
        finally:
            loop.close()
    if kind.__name__ == "_GeneratorContextManager":
        reply["lazy"] = "context"
    if kind.__module__ in ("builtins", "itertools") and isinstance(value, Iterator):
        drained = Drained().take(value)
        reply["lazy"] = "finite" if drained.finished else "endless"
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
    return hasattr(type(value), "__next__") or type(value).__name__ == "_GeneratorContextManager"
