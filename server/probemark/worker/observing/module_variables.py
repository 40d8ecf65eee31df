"""Watches the public module and class variables that a target's code mentions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..introspection.namespaces import namespace_of
from .snapshot import CODE_LIKE, StateSnapshot, shallow_states

ABSENT = object()


class WatchedVariables:
    def __init__(self, watched: list[tuple[str, str]], is_ignored: Callable[[Any], bool] = lambda _: False) -> None:
        """`watched` holds each variable's module and dotted name."""
        self._places: list[tuple[str, Any, str]] = []
        for module, dotted in watched:
            names, (*path, name) = namespace_of(module), dotted.split(".")
            for part in path:
                names = getattr(names.get(part), "__dict__", {})
            if not (_is_not_data(names.get(name)) or is_ignored(names.get(name))):
                self._places.append((dotted, names, name))
        self._before: list[StateSnapshot] = []
        self._opened: list[Any] = []
        self._shallow_states: list[Any] | None = None

    def remember(self) -> None:
        """Takes the snapshots that `altered` compares with, unless the last ones still hold."""
        if not self._is_untouched():
            self._before = [StateSnapshot(value) for value in self._values()]
            self._opened = list({key: item for known in self._before for key, item in known.opened.items()}.values())
            self._shallow_states = shallow_states([self._values(), *self._opened])

    def _values(self) -> list[Any]:
        return [names.get(name, ABSENT) for _, names, name in self._places]

    def _is_untouched(self) -> bool:
        """Whether nothing has changed since the snapshots. This one flat look is much quicker than new snapshots."""
        return not self._places or self._shallow_states == shallow_states([self._values(), *self._opened])

    def altered(self) -> dict[str, Any]:
        """The variables that have changed since `remember`, with their values."""
        found: dict[str, Any] = {}
        if self._is_untouched():
            return found
        for (dotted, names, name), before in zip(self._places, self._before):
            if before.differs_from(StateSnapshot(names.get(name, ABSENT))):
                found[dotted] = names.get(name)
        return found


def _is_not_data(value: Any) -> bool:
    """Whether a value is code, or a library's object whose state is not behavior."""
    library = str(type(value).__module__).partition(".")[0]
    # A descriptor, such as an ORM's field, fills caches of its own when it is used.
    if hasattr(type(value), "__get__"):
        return True
    return issubclass(type(value), CODE_LIKE) or library in ("logging", "typing", "re", "threading", "_thread")
