"""Whether a project's code names a file, judged by its text alone. It errs towards yes, and parses nothing."""

import functools
import os
import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple

from probemark.source.memo import ByFile
from probemark.source.version import Version

PATH_PART = re.compile(rb"""(?<=["'/\\])[^"'/\\\n]{1,120}(?=["'/\\])""")
SUFFIX_AT_END = re.compile(r"\.\w+$")
LISTS_FOLDERS = re.compile(rb"\b(?:listdir|scandir|iterdir|[ir]?glob|walk|iter_modules)\(")


class _Names(NamedTuple):
    parts: frozenset[str]  # What stands between quotes and slashes.
    suffixes: frozenset[str]
    lists_folders: bool


_names = ByFile[_Names](10_000, each=2)


class PathNames:
    def __init__(self, version: Version, is_wanted: Callable[[str], bool]) -> None:
        """Only the source files that are wanted count as code."""
        self._version, self._is_wanted = version, functools.cache(is_wanted)
        self._kinds: dict[tuple[str, str], bool] = {}

    def has_name_of(self, file: str) -> bool:
        """Whether code spells the file's own name."""
        return any(map(self._is_wanted, self._files_by_part.get(posixpath.basename(file), ())))

    def may_lead_to(self, file: str) -> bool:
        """Whether code spells the file's name, or enough of its folder and its suffix to compute or find it."""
        kind = (posixpath.dirname(file), posixpath.splitext(file)[1])
        if kind not in self._kinds:
            self._kinds[kind] = self._finds_files_like(*kind)
        return self._kinds[kind] or self.has_name_of(file)

    def has_word(self, word: str) -> bool:
        """Whether code holds this word, as it does that of a module which it imports."""
        whole = re.compile(rb"\b%s\b" % re.escape(os.fsencode(word)))
        files = filter(self._is_wanted, self._version.sources_with(word))
        return any(whole.search(self._version.read(file) or b"") for file in files)

    def _finds_files_like(self, folder: str, suffix: str) -> bool:
        naming_folder = (file for part in filter(None, folder.split("/")) for file in self._files_by_part.get(part, ()))
        finding = (
            file
            for file in naming_folder
            if suffix in self._in_file(file).suffixes or self._in_file(file).lists_folders
        )
        by_pattern = self._files_by_part.get(f"*{suffix}", []) if suffix else []
        nearby = (file for file in by_pattern if f"{folder}/".startswith(posixpath.dirname(file)) or not folder)
        return any(map(self._is_wanted, (*finding, *nearby)))

    @functools.cached_property
    def _files_by_part(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for file in self._version.sources:
            for part in self._in_file(file).parts:
                found.setdefault(part, []).append(file)
        return found

    def _in_file(self, file: str) -> _Names:
        source = self._version.read(file) or b""
        return _names.get(self._version.path_of(file), source, lambda: _names_in(source))


def _names_in(source: bytes) -> _Names:
    parts = frozenset(map(os.fsdecode, set(PATH_PART.findall(source))))
    suffixes = frozenset(found[0] for part in parts if (found := SUFFIX_AT_END.search(part)))
    return _Names(parts, suffixes, LISTS_FOLDERS.search(source) is not None)
