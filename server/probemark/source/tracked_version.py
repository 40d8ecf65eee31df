"""A version that notes what it is asked, so that an answer can be kept for as long as all of that stays the same."""

from __future__ import annotations

import functools

from probemark.source.version import Version


class TrackedVersion(Version):
    def __init__(self, version: Version) -> None:
        super().__init__(version.root, version.overlay)
        self.is_listed, self._find_python = version.is_listed, version._find_python
        self.files: set[str] = set()
        self.words: set[str] = set()
        self.was_listed = False
        self._version = version

    def read(self, file: str) -> bytes | None:
        self.files.add(file)
        return self._version.read(file)

    def sources_with(self, word: str) -> list[str]:
        self.words.add(word)
        return self._version.sources_with(word)

    @functools.cached_property
    def sources(self) -> list[str]:
        self.was_listed = True
        return self._version.sources

    @functools.cached_property
    def by_tail(self) -> dict[str, list[str]]:
        self.was_listed = True
        return self._version.by_tail
