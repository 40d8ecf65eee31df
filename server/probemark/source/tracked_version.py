"""A version that notes what is read from it, so that a cached answer can be checked against just that."""

import functools
import posixpath

from probemark.source.settings import Settings
from probemark.source.version import DerivedVersion, Version


class TrackedVersion(DerivedVersion):
    def __init__(self, base: Version) -> None:
        super().__init__(base, {})
        self.files_read: set[str] = set()
        self.words_sought: set[str] = set()
        self.settings_folders: set[str] = set()
        self.was_listed = False

    @property
    def untracked(self) -> Version:
        return self._base

    def read(self, file: str) -> bytes | None:
        self.files_read.add(file)
        return self._base.read(file)

    def settings(self, file: str) -> Settings:
        self.settings_folders.add(posixpath.dirname(file))
        return self._base.settings(file)

    def sources_with(self, word: str) -> list[str]:
        self.words_sought.add(word)
        return self._base.sources_with(word)

    @functools.cached_property
    def sources(self) -> list[str]:
        self.was_listed = True
        return self._base.sources

    @functools.cached_property
    def by_tail(self) -> dict[str, list[str]]:
        self.was_listed = True
        return self._base.by_tail
