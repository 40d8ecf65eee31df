"""Replacements for built-in functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


class Builtin:
    """Wraps a function so that, like a built-in one, it does not become a method when a class stores it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.__name__ = self.__qualname__ = function.__name__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)
