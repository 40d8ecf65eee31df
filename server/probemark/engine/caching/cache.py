"""Answers that are kept for as long as everything that they depended on stays the same."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from probemark.analysis.coverage_exclusions import excluded_lines, has_own_patterns
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.analysis.normalized_source import Meaning, Moves, meaning_of
from probemark.engine import result as results
from probemark.engine.caching.facts import Fact, Facts, Watched, digest, own_code
from probemark.engine.caching.relayout import moved
from probemark.engine.change import Change

# A quieter machine, or luck, can change these without any edit.
PASSING = ("import-failed", "timeout", "crashed", "nondeterministic")

T = TypeVar("T")


class Cache:
    """For one change. An answer is a tuple of dataclasses, each with a `reason`."""

    def __init__(self, change: Change, kinds: Iterable[type] = ()) -> None:
        """`kinds` are the dataclasses in answers, beside those of `result`."""
        self._change, self._facts = change, Facts(change)
        own = (kind for kind in vars(results).values() if dataclasses.is_dataclass(kind))
        self._kinds: dict[str, Any] = {kind.__name__: kind for kind in (*own, *kinds)}  # type: ignore[union-attr]

    def answer(
        self, task: str, symbol: Symbol, work: Callable[[Change], tuple[T, ...]], is_costly: bool = False
    ) -> tuple[T, ...]:
        """`work` must use nothing but the change that it is given. Unless costly, it is kept only if it ran code."""
        change = self._change
        if change.shelf is None:
            return work(change)
        if (known := self.recall(task, symbol)) is not None:
            return known
        watched = Watched(change)
        with change.pool.noting_stages() as stages:
            answer = work(watched)
        for ours, theirs in zip((change.cleared, change.compared), watched.ledgers, strict=True):
            ours.update(theirs.added)
        is_worth_it = (is_costly or bool(stages)) and not any(stage.failure for _, stage in stages)
        is_lasting = is_worth_it and all(cast(Any, part).reason not in PASSING for part in answer)
        if is_lasting and (facts := watched.depended_on(stages, self._facts)) is not None:
            change.shelf.put(self._key(task, symbol), self._entry(answer, facts, watched), self._is_on_disk(symbol))
        return answer

    def recall(self, task: str, symbol: Symbol, for_now: bool = False) -> tuple[Any, ...] | None:
        """`for_now` is for a provisional answer: it does not matter yet which helpers have been cleared."""
        change = self._change
        entry = change.shelf and change.shelf.get(self._key(task, symbol), self._is_on_disk(symbol))
        if not entry:
            return None
        try:
            ledgers = [] if for_now else list(zip((change.cleared, change.compared), entry["helpers"], strict=True))
            if any((Symbol(*name) in ours) != was for ours, (asked, _) in ledgers for name, was in asked):
                return None
            moves = {}
            for kind, side, name, value in entry["facts"]:
                if self._facts[kind, side, name] != value:
                    moves[name] = self._moves((kind, side, name), value, entry["meanings"])
            answer = tuple(moved(part, moves) for part in self._decoded(entry["answer"]))
            for ours, (_, added) in ledgers:
                ours.update(Symbol(*name) for name in added)
        except (LookupError, TypeError, ValueError, AttributeError):  # Outdated, or not written by us.
            return None
        return answer

    def is_new(self, symbol: Symbol) -> bool:
        """Was its code another when this was last asked?"""
        code = hash(tuple(unit.fingerprint for unit in self._change.edits.graphs[NEW].units(symbol)))
        return self._change.shelf is None or self._change.shelf.is_new(symbol, code)

    def _key(self, task: str, symbol: Symbol) -> str:
        """With the file's edits in it, a new edit misses at once, and an undone one is found again."""
        change, edits = self._change, self._change.edits
        edited = [
            (item.name, [unit.fingerprint for unit in edits.graphs[NEW].units(item)])
            for item in edits.in_file(NEW, symbol.file)
        ]
        place = (change.versions[NEW].root, change.commit, symbol)
        # The interpreter and the baseline that these choose are known otherwise.
        choices: dict[str, Any] = dict.fromkeys(("python", "editor_python", "baseline", "callers_budget", "cache"))
        options = dataclasses.replace(change.options, budget=change.budget(symbol.file), **choices)
        return digest(own_code(), task, place, options, edited)

    def _is_on_disk(self, symbol: Symbol) -> bool:
        is_wanted = self._change.options.cache and self._change.settings(symbol.file).cache
        return is_wanted and os.environ.get("PROBEMARK_NO_CACHE", "") in ("", "0")

    def _entry(self, answer: tuple[Any, ...], facts: dict[Fact, Any], watched: Watched) -> dict[str, Any]:
        used = (file for file in self._change.files if ("source", NEW, file) in facts)
        return {
            "answer": _encoded(answer),
            "facts": [[*fact, value] for fact, value in facts.items()],
            "meanings": {file: self._meaning(NEW, file) for file in used},
            "helpers": [[list(ledger.answers.items()), ledger.added] for ledger in watched.ledgers],
        }

    def _moves(self, fact: Fact, value: Any, meanings: dict[str, Any]) -> Moves:
        """Raises LookupError unless the fact is about a module in which only comments and formatting changed."""
        kind, side, file = fact
        if (kind, side) != ("source", NEW) or not file.endswith(".py"):
            raise LookupError
        was_unedited = self._facts["source", OLD, file] == value
        before = self._meaning(OLD, file) if was_unedited else Meaning(*meanings[file])
        after = self._meaning(NEW, file)
        if before is None or after is None or before.digest != after.digest:
            raise LookupError
        return Moves(before, after)

    def _meaning(self, side: int, file: str) -> Meaning | None:
        outline, folder = self._change.versions[side].outline(file), self._change.settings(file).folder
        if outline is None:
            return None
        # Importing coverage.py takes a quarter of a cold check.
        return meaning_of(outline, excluded_lines(outline, folder) if has_own_patterns(folder) else frozenset())

    def _decoded(self, part: Any) -> Any:
        if isinstance(part, list):
            return tuple(map(self._decoded, part))
        if isinstance(part, dict):
            ((kind, fields),) = part.items()
            return self._kinds[kind](*map(self._decoded, fields))
        return part


def _encoded(part: Any) -> Any:
    if dataclasses.is_dataclass(part):
        return {type(part).__name__: [_encoded(getattr(part, field.name)) for field in dataclasses.fields(part)]}
    return [*map(_encoded, part)] if isinstance(part, tuple) else part
