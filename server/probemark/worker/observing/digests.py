"""Hashes of data alone, with no code run. Shared parts are hashed once, so the time is in step with memory."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from typing import Any

from ...protocol.views import RING
from .snapshot import ATOMS, CODE_LIKE, contents, fields

DEEPEST = 200
MOST_PARTS = 5000
MOST_ITEMS = 10_000
RING_DEPTH = 10  # How far a part that leads back to itself is followed.
VALUE_MODULES = frozenset({"decimal", "fractions", "datetime", "uuid", "ipaddress", "zoneinfo", "re", "pathlib"})


class Digests:
    def __init__(
        self, text_of: Callable[[Any], str], private: bool, content_of: Callable[[Any], str | None] = lambda _: None
    ) -> None:
        """`content_of` gives the text of a value that keeps its data out of sight, and None for any other."""
        self._content_of = content_of
        self.has_skipped = False
        self._text_of, self._private = text_of, private
        self._known: dict[int, tuple[Any, str]] = {}
        self._rings: dict[int, list[Any]] = {}  # The children of what is being hashed, or leads to a ring.
        self._unrolled: dict[tuple[int, int], str] = {}

    def of(self, value: Any, depth: int = 0) -> str:
        """The digest of a value, or its text if it has no parts. Empty for a part beyond the limits."""
        if type(value) in ATOMS or str(type(value).__module__).partition(".")[0] in VALUE_MODULES:
            return self._text_of(value)
        if id(value) not in self._known and (content := self._content_of(value)) is not None:
            self._known[id(value)] = (value, _hashed(value, [content]))
        if id(value) not in self._known and depth < DEEPEST and len(self._known) < MOST_PARTS:
            self._known[id(value)] = (value, "")
            children = self._rings[id(value)] = self._children(value)
            parts = [self.of(child, depth + 1) for child in children]
            if self._private and not type(value).__name__.startswith("_"):
                parts.append(type(value).__name__)
            self._known[id(value)] = (value, _hashed(value, parts))
            if self._rings.keys().isdisjoint(map(id, children)):
                del self._rings[id(value)]
        self.has_skipped |= id(value) not in self._known
        return self._known.get(id(value), (None, ""))[1]

    def of_part(self, value: Any) -> str:
        """A digest that does not depend on what was hashed before, as that of `of` does for a value in a ring."""
        self.has_skipped = False
        found = self.of(value)
        return RING + self._of_ring(value, RING_DEPTH) if id(value) in self._rings else found

    def _of_ring(self, value: Any, levels: int) -> str:
        """The digest of a value that leads back to itself, followed to this depth."""
        if id(value) not in self._rings:
            return self.of(value, DEEPEST)
        if (id(value), levels) not in self._unrolled:
            parts = [self._of_ring(child, levels - 1) for child in self._rings[id(value)]] if levels else []
            self._unrolled[id(value), levels] = _hashed(value, parts)
        return self._unrolled[id(value), levels]

    def _children(self, value: Any) -> list[Any]:
        if issubclass(type(value), CODE_LIKE):
            return []
        if items := contents(value):
            return items[:MOST_ITEMS]
        named = sorted(item for item in fields(value).items() if self._private or not str(item[0]).startswith("_"))
        return [item for _, item in named[:MOST_ITEMS]]


def _hashed(value: Any, parts: list[str]) -> str:
    text = repr(sorted(parts) if issubclass(type(value), (set, frozenset)) else parts)
    return hashlib.sha1(text.encode("utf-8", "backslashreplace")).hexdigest()
