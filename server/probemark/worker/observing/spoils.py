"""What spoiled code calls: see `protocol.spoiling`."""

from __future__ import annotations

import builtins
import contextlib
import datetime
import enum
import numbers
import sys
from collections.abc import Callable
from typing import Any

from ...protocol.spoiling import PROBE, SPOIL
from ...protocol.views import UNSEEN
from ..tables.reading import table_class
from .view import Scrubber
from .wide_view import WideViewer

CONTAINERS = (str, bytes, list, tuple, dict, set, frozenset)


class Foreign:
    """A value that fits nowhere."""


class Spoils:
    def __init__(self, is_project_class: Callable[[type], bool]) -> None:
        self.is_marked = False  # It stays so, since a process that has been spoiled is used for nothing else.
        self._is_project_class = is_project_class

    def install(self) -> None:
        vars(builtins).update({SPOIL: spoiled, PROBE: self._probe})

    def _probe(self, question: str, value: Any, other: Any = None) -> Any:
        if question in ("true", "false"):
            answer = bool(value) is (question == "true")
        elif question == "differs":
            answer = type(value) is not type(other) or self._view(value) != self._view(other)
        elif question == "identical":
            answer = value is other or (callable(value) and value == other)
        elif question in ("default", "stated-default"):
            answer = _is_default(value, other[0], other[1], may_guess=question == "default")
        elif question == "caught":
            error = sys.exc_info()[1]
            answer = isinstance(error, value) != isinstance(error, other) or (
                _covers(value, other) and _covers(other, value)
            )
        else:
            answer = sys.exc_info()[1] is not None
        self.is_marked |= answer
        return value

    def _view(self, value: Any) -> Any:
        return WideViewer(self._is_project_class, Scrubber([]), _attempt).view(value, 1)


def spoiled(way: str, value: Any) -> Any:
    """A wrong value in place of this one."""
    if way == "not":
        return not value
    if way == "none":
        return None
    if way == "blank":
        return _blank(value)
    if way in ("up", "down"):
        step = 1 if isinstance(value, int) else abs(value) / 100
        return value + step if way == "up" else value - step
    if way == "first" and isinstance(value, (str, bytes)):
        return value[1:]
    return Foreign() if way == "foreign" else _other(value)


def _blank(value: Any) -> Any:
    if table_class(type(value)) and getattr(value, "ndim", None) != 0:
        return value.head(0) if hasattr(value, "head") else value[:0]
    with contextlib.suppress(TypeError, ValueError):  # An array's expression has no truth.
        if not value:
            return value
    if isinstance(value, enum.Enum):
        return _other(value)
    if type(value) in CONTAINERS or isinstance(value, (numbers.Number, datetime.timedelta)):
        return type(value)()
    return iter(()) if hasattr(type(value), "__next__") else Foreign()


def _other(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return next((member for member in type(value) if member is not value), Foreign())
    if isinstance(value, bool):
        return not value
    if isinstance(value, numbers.Number):
        return value + 1  # type: ignore[operator]
    if isinstance(value, (str, bytes)):
        return value + ("x" if isinstance(value, str) else b"x")  # type: ignore[operator]
    if type(value) in (list, tuple) and value:
        return value + value[-1:]
    return Foreign()


def _is_default(value: Any, function: Any, name: str, may_guess: bool) -> bool:
    """With `may_guess`, an empty value is taken for the default of a function that does not tell its own."""
    import inspect

    with contextlib.suppress(KeyError, TypeError, ValueError):
        default = inspect.signature(function).parameters[name].default
        return type(value) is type(default) and bool(value == default)
    return may_guess and (value is None or value is False)


def _covers(first: Any, second: Any) -> bool:
    """Whether one `except` clause catches all that another does."""
    return all(_covers(first, item) for item in second) if isinstance(second, tuple) else issubclass(second, first)


def _attempt(action: Callable[[], Any], _label: str) -> Any:
    try:
        return action()
    except Exception:
        return UNSEEN
