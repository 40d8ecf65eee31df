"""Caches whose size follows the project and not the number of saves."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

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
        self._most_files, self._each = most_files, each
        self._files: dict[str, dict[Hashable, T]] = {}
        self._lock = threading.Lock()

    def get(self, path: str, key: Hashable, make: Callable[[], T]) -> T:
        """The value cached for this file and key, which `make` computes if there is none."""
        with self._lock:
            answers = self._files[path] = self._files.pop(path, {})
            _drop_oldest(self._files, self._most_files)
            if key in answers:
                found = answers[key] = answers.pop(key)
                return found
        found = make()
        with self._lock:
            answers[key] = found
            _drop_oldest(answers, self._each)
        return found


def _drop_oldest(latest_last: dict[Any, Any], most: int) -> None:
    while len(latest_last) > most:
        del latest_last[next(iter(latest_last))]
