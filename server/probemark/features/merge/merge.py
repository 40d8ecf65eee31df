"""What a merge does to each target that either branch can affect."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Graph, Symbol
from probemark.engine.bench import NotRunnable
from probemark.engine.change import Change, Options
from probemark.engine.compare import compare, import_result
from probemark.engine.result import GRAVEST_FIRST, Result
from probemark.engine.witnessing.book import is_defined
from probemark.features.merge.branches import SIDES, Branches
from probemark.features.merge.conflicts import (
    BASE_OURS,
    BASE_THEIRS,
    OURS_MERGED,
    OURS_THEIRS,
    THEIRS_MERGED,
    Conflict,
    ConflictSearch,
    Pair,
)
from probemark.phrases import line_list, plural
from probemark.runtime.pool import Pool
from probemark.source.outline import MODULE, is_private

STATUSES = {
    "conflict": 2, "added-both-conflict": 2, "delete-modify": 2, "signature": 2, "unverified": 3,
    "independent": 0, "convergent": 0, "added-both-same": 0, "ours-only": 0, "theirs-only": 0,
}  # fmt: skip
BRANCHES = {"ours": BASE_OURS, "theirs": BASE_THEIRS}
OTHER = {"ours": "theirs", "theirs": "ours"}

Judgement = tuple[str, str, Conflict | None]  # A status and its message.


@dataclass(frozen=True)
class Merged:
    file: str
    target: str
    line: int
    status: str
    message: str
    conflicts: tuple[Conflict, ...] = ()

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "conflicts": [conflict.as_json() for conflict in self.conflicts]}


def merge_exit_code(results: list[Merged]) -> int:
    return next((code for code in GRAVEST_FIRST if any(STATUSES[item.status] == code for item in results)), 0)


@contextlib.contextmanager
def open_merge(branches: Branches, options: Options) -> Iterator[Merge]:
    """A pool holds one old and one new version of a module, so each pair of versions has its own."""
    with contextlib.ExitStack() as stack:
        pairs = (BASE_OURS, BASE_THEIRS, OURS_THEIRS, OURS_MERGED, THEIRS_MERGED)
        versions = branches.versions
        changes = {(a, b): Change(versions[a], versions[b], stack.enter_context(Pool()), options) for a, b in pairs}
        yield Merge(changes, branches)


class Merge:
    def __init__(self, changes: dict[Pair, Change], branches: Branches) -> None:
        self._changes, self._unmerged = changes, branches.unmerged
        self._graphs: dict[str, Graph] = {
            side: graph
            for pair, change in changes.items()
            for side, graph in zip(pair, change.edits.graphs, strict=True)
        }
        self._affected = {pair: _affected(change) for pair, change in changes.items()}
        either = dict.fromkeys([*self._affected[BASE_OURS], *self._affected[BASE_THEIRS]])
        self.targets = sorted((item for item in either if item.file not in branches.moved_away), key=self._urgency)
        self._spent_on_users = 0.0

    def run(self) -> Iterator[Merged]:
        broken = {result.file: result for result in self._broken_modules()}
        yield from broken.values()
        for symbol in self.targets:
            if symbol.file not in broken:
                yield self._judge(symbol)

    def _urgency(self, symbol: Symbol) -> tuple[bool, bool, int]:
        """What a branch edited, then the users of both branches' edits, then the rest. The nearest first."""
        distances = self._distances(symbol)
        return min(distances) > 0, len(distances) < 2, max(distances)

    def _distances(self, symbol: Symbol) -> list[int]:
        return [self._affected[pair][symbol] for pair in BRANCHES.values() if symbol in self._affected[pair]]

    def _broken_modules(self) -> Iterator[Merged]:
        """Such as one that imports a name which the other branch took away."""
        files = [(side, file) for side, pair in BRANCHES.items() for file in _judged_files(self._changes[pair])]
        for side, file in files:
            change, blank = self._changes[side, "merged"], Merged(file, MODULE, 1, "conflict", "")
            own, merged = (version.syntax_error(file) for version in change.versions)
            if own:
                yield dataclasses.replace(blank, status="unverified", message=own.explain(f"{file} in {side}"))
            elif (
                self._is_unmerged(file) or not change.files or any(item.read(file) is None for item in change.versions)
            ):
                continue
            elif merged:
                yield dataclasses.replace(blank, line=merged.line, message=merged.explain(f"the merged {file}"))
            elif result := import_result(change, file):
                line = result.failure.line if result.failure else 1
                message = f"it imports in {side}, but not after the merge. {result.message}"
                yield dataclasses.replace(blank, line=line, message=message)

    def _is_unmerged(self, file: str) -> bool:
        """Conflict markers in a file that it imports keep it from running too."""
        seen = [file]
        for name in seen if self._unmerged else ():
            visible = itertools.chain(*(self._graphs[side].visible_files(name) for side in BRANCHES))
            seen += [item for item in dict.fromkeys(visible) if item not in seen]
        return not self._unmerged.isdisjoint(seen)

    def _judge(self, symbol: Symbol) -> Merged:
        present = {side for side in SIDES if is_defined(self._graphs[side], symbol)}
        present -= {"merged"} if self._is_unmerged(symbol.file) else set()
        units = (self._graphs[side].definition(symbol) for side in reversed(SIDES) if side in present)
        line = next((unit.node.lineno for unit in units if unit), 1)
        sides = [side for side, pair in BRANCHES.items() if symbol in self._affected[pair]]
        having, conflict = [side for side in BRANCHES if side in present], None
        if "base" in present and len(having) < 2:
            status, message = self._removed(symbol, having, sides)
        elif "base" not in present and len(having) == 2:
            status, message, conflict = self._added_twice(symbol, present)
        elif broken := self._broken_signature(symbol, sides if "base" in present else []):
            status, message = "signature", broken
        elif len(sides) == 1 and not self._is_met(symbol, sides[0]):
            status, message = f"{sides[0]}-only", f"{OTHER[sides[0]]} touches nothing that it uses"
        elif min(self._distances(symbol)) > 0:
            status, message, conflict = self._contested_user(symbol, present, sides)
        else:
            status, message, conflict = self._contested(symbol, present, sides)
        return Merged(*symbol, line, status, message, (conflict,) if conflict else ())

    def _is_met(self, symbol: Symbol, side: str) -> bool:
        """Does the other branch edit what it uses, or its class, with which it shares state?"""
        if symbol in self._affected[side, "merged"]:
            return True
        others = self._affected[BRANCHES[OTHER[side]]]
        return symbol.owner is not None and any(item.owner == symbol.owner for item in others)

    def _removed(self, symbol: Symbol, having: list[str], sides: list[str]) -> tuple[str, str]:
        if not having:
            return "convergent", "both removed it"
        keeper, remover = having[0], OTHER[having[0]]
        change = self._changes[BRANCHES[keeper]]
        result = compare(change, symbol) if keeper in sides and change.edits.is_edited(NEW, symbol) else None
        if result is None or result.verdict == "same":
            return f"{remover}-only", f"{remover} removed it"
        status = "unverified" if result.verdict == "unverified" else "delete-modify"
        return status, f"{remover} removed it, and {keeper} edited it: {result.message}"

    def _added_twice(self, symbol: Symbol, present: set[str]) -> Judgement:
        if symbol not in self._affected[OURS_THEIRS]:
            return "added-both-same", "both added the same code", None
        result = compare(self._changes[OURS_THEIRS], symbol)
        if result.verdict in ("same", "unverified"):
            return "added-both-same" if result.verdict == "same" else "unverified", result.message, None
        conflict = self._search(symbol, present)[0] if result.verdict == "changed" else None
        return "added-both-conflict", conflict.story if conflict else f"from ours to theirs, {result.message}", conflict

    def _broken_signature(self, symbol: Symbol, sides: list[str]) -> str | None:
        """A private helper answers to its callers, and the same new signature on both sides is agreement."""
        if is_private(symbol.name) or (len(sides) == 2 and symbol not in self._affected[OURS_THEIRS]):
            return None
        edited = (side for side in sides if self._changes[BRANCHES[side]].edits.is_edited(NEW, symbol))
        results = ((side, compare(self._changes[BRANCHES[side]], symbol, quick=True)) for side in edited)
        return next((f"in {side}, {result.message}" for side, result in results if result.verdict == "signature"), None)

    def _contested_user(self, symbol: Symbol, present: set[str], sides: list[str]) -> Judgement:
        """Users of the edits share one budget, as in a check."""
        change, started = self._changes[BASE_OURS], time.monotonic()
        budget = change.options.callers_budget or change.settings(symbol.file).callers_budget
        if self._spent_on_users >= budget:
            return "unverified", f"not checked: the {budget:g} s for callers ran out. Raise callers-budget.", None
        found = self._contested(symbol, present, sides)
        self._spent_on_users += time.monotonic() - started
        return found

    def _contested(self, symbol: Symbol, present: set[str], sides: list[str]) -> Judgement:
        if len(sides) == 2 and all(symbol not in self._affected[pair] for pair in (OURS_THEIRS, OURS_MERGED)):
            return "convergent", "both made the same edit", None
        conflict, doubt, calls = self._search(symbol, present)
        if conflict:
            return "conflict", conflict.story, conflict
        if doubt:
            return "unverified", doubt, None
        results = self._verdicts(symbol, present, sides)
        for side, result in results.items():
            if result.verdict == "unverified":
                return "unverified", f"no conflict was found, but in {side}: {result.message}", None
            if result.unreached_lines:
                unreached = line_list(result.unreached_lines)
                return "unverified", f"no conflict was found, but in {side} no input reached {unreached}", None
        changing = [side for side in sides if "base" not in present or results[side].verdict != "same"]
        message = f"no conflict in {plural(calls, 'call')}" + "; git cannot merge the text" * ("merged" not in present)
        if len(changing) == 1 or len(sides) == 1:
            return f"{(changing or sides)[0]}-only", message, None
        if changing and not self._are_alike(symbol):
            return "independent", f"they change different inputs: {message}", None
        return "convergent", f"they behave alike: {message}", None

    def _are_alike(self, symbol: Symbol) -> bool:
        """In the two branches. Most that differ do so at a glance."""
        change = self._changes[OURS_THEIRS]
        return compare(change, symbol, quick=True).verdict != "changed" and compare(change, symbol).verdict == "same"

    def _search(self, symbol: Symbol, present: set[str]) -> tuple[Conflict | None, str, int]:
        """The conflict, or why its absence says nothing; and the number of calls."""
        siblings = {
            item.member for item in self.targets if item.owner and item.owner == symbol.owner and item != symbol
        }
        try:
            search = ConflictSearch(self._changes, symbol, present, siblings)
        except NotRunnable as error:
            return None, str(error), 0
        return search.find(), search.doubt or "no input got to run it" * (not search.calls), search.calls

    def _verdicts(self, symbol: Symbol, present: set[str], sides: list[str]) -> dict[str, Result]:
        """Their coverage is what lets "no conflict" count. New code is compared with its merged self."""
        if "base" in present:
            return {side: compare(self._changes[BRANCHES[side]], symbol) for side in sides}
        pair = (sides[0], "merged")
        return {"merged": compare(self._changes[pair], symbol)} if "merged" in present else {}


def _judged_files(change: Change) -> list[str]:
    return list(filter(change.is_judged, change.files))


def _affected(change: Change) -> dict[Symbol, int]:
    """Each with its distance from an edit."""
    edits = change.edits
    files = [file for file in _judged_files(change) if not change.versions[NEW].syntax_error(file)]
    found = [*(item for file in files for item in edits.own_targets(file)), *edits.users(files, change.is_judged)]
    distances: dict[Symbol, int] = {}
    for item in found:
        if not directives_for(edits.graphs[NEW], item.symbol, change.settings(item.symbol.file)).ignore:
            distances.setdefault(item.symbol, item.distance)
    return distances
