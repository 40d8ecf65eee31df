"""Caches whose size follows the project and not the number of saves."""

import functools
import threading
from collections.abc import Callable, Hashable
from typing import Concatenate, Generic, ParamSpec, TypeVar

Owner = TypeVar("Owner")
More = ParamSpec("More")
T = TypeVar("T")


def cached_on_first_argument(function: Callable[Concatenate[Owner, More], T]) -> Callable[Concatenate[Owner, More], T]:
    """Caches a function's results on its first argument, so that they are freed with it.

    An `lru_cache` would keep the syntax tree of every save alive.
    """
    name = f"{function.__module__}.{function.__name__}"

    @functools.wraps(function)
    def remembering(owner: Owner, /, *more: More.args, **named: More.kwargs) -> T:
        known: dict[Hashable, T] = vars(owner).setdefault(name, {})
        key = (*more, *named.items())
        if key not in known:
            known[key] = function(owner, *more, **named)
        return known[key]

    return remembering


class ByFile(Generic[T]):
    """A thread-safe cache of the `each` most recently used values for each of the `most_files` most recent files."""

    def __init__(self, most_files: int, each: int) -> None:
        self._each, self._lock = each, threading.Lock()
        self._values_of: Callable[[str], dict[Hashable, T]] = functools.lru_cache(most_files)(lambda path: {})

    def latest(self, path: str) -> T | None:
        with self._lock:
            return next(reversed(self._values_of(path).values()), None)

    def get(self, path: str, key: Hashable, make: Callable[[], T], most: int | None = None) -> T:
        """The value cached for this file and key, which `make` computes if there is none. `most` replaces `each`."""
        with self._lock:
            values = self._values_of(path)  # The most recently used is last.
            if key in values:
                found = values[key] = values.pop(key)
                return found
        found = make()
        with self._lock:
            values[key] = found
            while len(values) > (most or self._each):
                del values[next(iter(values))]
        return found
