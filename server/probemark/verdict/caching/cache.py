"""Keeps an answer for as long as everything that it depended on stays the same."""

import dataclasses
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from probemark.analysis.coverage_exclusions import excluded_lines, has_own_patterns
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.analysis.normalized_source import LineMap, ModuleDigest, digest_module
from probemark.search.tally import Tally
from probemark.session.cache_store import digest, own_code
from probemark.session.session import Session
from probemark.source.version import Version
from probemark.verdict.caching.dependencies import Dependencies, Dependency
from probemark.verdict.caching.relayout import with_lines_moved

T = TypeVar("T")


@dataclass(frozen=True)
class CachedWork(Generic[T]):
    """A kind of work whose answers are kept."""

    name: str
    answer_type: Any  # `T`, in a form that msgspec can read.
    is_lasting: Callable[[T], bool]  # False for an answer that may change without any edit.
    is_about_one_version: bool = False
    runs_no_code: bool = False  # Other work is kept only if it ran some, since it is quick otherwise.


class Cache:
    def __init__(self, session: Session) -> None:
        self._session, self._dependencies = session, Dependencies(session)

    def answer(self, kind: CachedWork[T], symbol: Symbol, work: Callable[[Session], T], detail: object = "") -> T:
        """The kept answer, or else a new one. `work` must use nothing but `detail` and the session that it is given."""
        known = self.recall(kind, symbol, detail)
        return self.renew(kind, symbol, work, detail) if known is None else known

    def renew(self, kind: CachedWork[T], symbol: Symbol, work: Callable[[Session], T], detail: object = "") -> T:
        """A new answer, which replaces the kept one."""
        session = self._session
        if session.cache is None:
            return work(session)
        tracked, versions = session.tracked()
        with session.pool.noting_modules() as imports:
            answer = work(tracked)
        is_worth_it = (kind.runs_no_code or imports) and not any(module.failure for _, module in imports)
        is_lasting = kind.is_lasting(answer) and not _was_starved(answer)
        if is_worth_it and is_lasting and (states := self._dependencies.of_work(versions, imports)):
            edited = (file for file in session.edited_files if Dependency("source", session.names[-1], file) in states)
            entry = {
                "answer": msgspec.to_builtins(answer),
                "dependencies": list(states.items()),
                "layouts": {file: _module_digest(session.new, file) for file in edited},
            }
            session.cache.put(self._key(kind, symbol, detail), entry, self._is_on_disk(symbol))
        return answer

    def recall(self, kind: CachedWork[T], symbol: Symbol, detail: object = "") -> T | None:
        """The kept answer, if it still holds."""
        store = self._session.cache
        entry = store and store.get(self._key(kind, symbol, detail), self._is_on_disk(symbol))
        if not entry:
            return None
        try:
            states = ((Dependency(*dependency), state) for dependency, state in entry["dependencies"])
            outdated = ((item, state) for item, state in states if self._dependencies.state(item) != state)
            maps = {item.name: self._line_map(item, state, entry["layouts"]) for item, state in outdated}
            answer: T = msgspec.convert(entry["answer"], kind.answer_type)
            if maps:
                answer = with_lines_moved(answer, maps, symbol.file, kind.is_about_one_version)
        except (LookupError, TypeError, ValueError, AttributeError):  # Outdated, or not written by us.
            return None
        return answer

    def has_changed(self, symbol: Symbol) -> bool:
        """Whether a symbol's source has changed since the cache last saw it."""
        code = hash(tuple(unit.fingerprint for unit in self._session.graph.units(symbol)))
        return self._session.cache is None or self._session.cache.has_changed(symbol, code)

    def _key(self, kind: CachedWork[T], symbol: Symbol, detail: object) -> str:
        """With the file's edits in it, a new edit misses at once, and an undone one is found again."""
        session = self._session
        edited = session.edits.in_file(NEW, symbol.file)
        code = [(item.name, [unit.fingerprint for unit in session.graph.units(item)]) for item in edited]
        choices = (session.budget(symbol.file), session.options.assume, session.options.search_only)
        return digest(own_code(), kind.name, detail, session.new.root, session.commit, symbol, choices, code)

    def _is_on_disk(self, symbol: Symbol) -> bool:
        is_wanted = self._session.options.cache and self._session.new.settings(symbol.file).cache
        return is_wanted and os.environ.get("PROBEMARK_NO_CACHE", "") in ("", "0")

    def _line_map(self, outdated: Dependency, state: str | None, layouts: dict[str, Any]) -> LineMap:
        """Where a module's lines went. Raises LookupError if more than its comments and formatting changed."""
        session, file = self._session, outdated.name
        if (outdated.kind, outdated.version) != ("source", session.names[-1]) or not session.new.holds_code(file):
            raise LookupError
        was_unedited = self._dependencies.state(Dependency("source", session.names[0], file)) == state
        before = _module_digest(session.old, file) if was_unedited else ModuleDigest(*layouts[file])
        after = _module_digest(session.new, file)
        if before is None or after is None or before.digest != after.digest:
            raise LookupError
        return LineMap(before, after)


def _was_starved(part: object) -> bool:
    """Whether a busy machine cut short any search in an answer. A quieter one may find more."""
    if isinstance(part, Tally):
        return part.was_starved
    if dataclasses.is_dataclass(part):
        return any(_was_starved(getattr(part, field.name)) for field in dataclasses.fields(part))
    return isinstance(part, tuple) and any(map(_was_starved, part))


def _module_digest(version: Version, file: str) -> ModuleDigest | None:
    outline, folder = version.outline(file), version.settings(file).folder
    if outline is None:
        return None
    # Importing coverage.py takes a quarter of a cold check.
    return digest_module(outline, excluded_lines(outline, folder) if has_own_patterns(folder) else frozenset())
