"""Keeps an answer for as long as everything that it depended on stays the same."""

import dataclasses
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
from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Outline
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
    ignores_baseline: bool = False  # It holds across commits, and whatever else the ledger has.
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
        if (
            is_worth_it
            and is_lasting
            and (states := self._dependencies.of_work(versions, imports, kind.ignores_baseline))
        ):
            edited = (file for file in session.edited_files if Dependency("source", session.names[-1], file) in states)
            is_on_disk = session.caches_on_disk(symbol.file)
            for file in edited:
                self._keep_text(file, is_on_disk)
            entry = {"answer": msgspec.to_builtins(answer), "dependencies": list(states.items())}
            session.cache.put(self._key(kind, symbol, detail), entry, is_on_disk)
        return answer

    def recall(self, kind: CachedWork[T], symbol: Symbol, detail: object = "") -> T | None:
        """The kept answer, if it still holds."""
        store = self._session.cache
        if store is None:
            return None
        is_on_disk = self._session.caches_on_disk(symbol.file)
        entry = store.get(self._key(kind, symbol, detail), is_on_disk)
        if not entry:
            return None
        try:
            states = ((Dependency(*dependency), state) for dependency, state in entry["dependencies"])
            outdated = ((item, state) for item, state in states if self._dependencies.state(item) != state)
            maps = {item.name: self._line_map(item, state, is_on_disk) for item, state in outdated}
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
        if kind.ignores_baseline:
            return digest(own_code(), kind.name, detail, session.new.root, symbol, session.options.assume)
        edited = session.edits.in_file(NEW, symbol.file)
        code = [(item.name, [unit.fingerprint for unit in session.graph.units(item)]) for item in edited]
        choices = (session.budget(symbol.file), session.options.assume, session.options.search_only)
        return digest(own_code(), kind.name, detail, session.new.root, session.commit, symbol, choices, code)

    @cached_on_first_argument
    def _keep_text(self, file: str, is_on_disk: bool) -> None:
        """Stores an edited file, so that answers about it can be carried over to another formatting."""
        session = self._session
        assert session.cache is not None
        state = self._dependencies.state(Dependency("source", session.names[-1], file))
        session.cache.put(digest("text", state), (session.new.read(file) or b"").decode("latin-1"), is_on_disk)

    def _line_map(self, outdated: Dependency, state: str | None, is_on_disk: bool) -> LineMap:
        """Where a module's lines went. Raises LookupError if more than its comments and formatting changed."""
        session, file = self._session, outdated.name
        if (outdated.kind, outdated.version) != ("source", session.names[-1]) or not session.new.holds_code(file):
            raise LookupError
        if (found := self._line_map_since(file, state, is_on_disk)) is None:
            raise LookupError
        return found

    @cached_on_first_argument
    def _line_map_since(self, file: str, state: str | None, is_on_disk: bool) -> LineMap | None:
        session, earlier = self._session, self._session.old
        if self._dependencies.state(Dependency("source", session.names[0], file)) != state:
            text = session.cache and session.cache.get(digest("text", state), is_on_disk)
            if not isinstance(text, str):
                return None
            earlier = session.new.with_files({file: text.encode("latin-1")})
        old, new = earlier.outline(file), session.new.outline(file)
        if old is None or new is None or not _may_be_alike(old, new):
            return None
        before, after = _module_digest(earlier, file, old), _module_digest(session.new, file, new)
        return LineMap(before, after) if before.digest == after.digest else None


def _was_starved(part: object) -> bool:
    """Whether a busy machine cut short any search in an answer. A quieter one may find more."""
    if isinstance(part, Tally):
        return part.was_starved
    if dataclasses.is_dataclass(part):
        return any(_was_starved(getattr(part, field.name)) for field in dataclasses.fields(part))
    return isinstance(part, tuple) and any(map(_was_starved, part))


def _may_be_alike(old: Outline, new: Outline) -> bool:
    """Whether two texts of a module define the same code. This rules out most edits far sooner than digests do."""
    pairs = zip(old.units, new.units, strict=False)
    return len(old.units) == len(new.units) and all(ours.same_code(theirs) for (_, ours), (_, theirs) in pairs)


def _module_digest(version: Version, file: str, outline: Outline) -> ModuleDigest:
    folder = version.settings(file).folder
    # Importing coverage.py takes a quarter of a cold check.
    return digest_module(outline, excluded_lines(outline, folder) if has_own_patterns(folder) else frozenset())
