"""What a merge does to each target that either branch can affect."""

import dataclasses
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from probemark import api
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.affected import own_targets, users_of_edits
from probemark.features.merge.branches import SIDES, Branches
from probemark.features.merge.conflicts import (
    BASE_OURS,
    BASE_THEIRS,
    OURS_MERGED,
    OURS_THEIRS,
    Conflict,
    ConflictSearch,
)
from probemark.inputs.recipes.render import Input
from probemark.ledger.index import is_defined
from probemark.source.outline import MODULE, is_private
from probemark.source.source_file import Location

# Each with its exit code, the gravest first.
STATUSES = {
    "conflict": 2, "added-both-conflict": 2, "delete-modify": 2, "signature": 2, "unverified": 3,
    "independent": 0, "convergent": 0, "added-both-same": 0, "ours-only": 0, "theirs-only": 0,
}  # fmt: skip
BRANCHES = {"ours": BASE_OURS, "theirs": BASE_THEIRS}
OTHER = {"ours": "theirs", "theirs": "ours"}
MOST_WARM_MODULES = 40  # Four versions are in use at once, each imported in several ways.

MergeFinding = Literal[
    "conflict", "no-conflict", "branch-unparsable", "merge-unparsable", "merge-unimportable", "both-removed", "removed",
    "removed-and-edited", "same-code", "same-edit", "compared", "branches-differ", "signature", "untouched", "no-time",
    "obstacle", "flaky", "never-ran", "branch-unverified", "branch-unreached",
]  # fmt: skip


@dataclass(frozen=True)
class Merged:
    """One target's status, and the finding behind it. Each finding sets only the fields that tell of it."""

    status: str
    finding: MergeFinding
    side: str = ""
    result: api.Result | None = None  # Of the pipeline, on a pair of the versions.
    conflict: Conflict | None = None
    obstacle: api.Obstacle | None = None
    input: Input | None = None
    calls: int = 0
    seconds: float = 0
    is_merged: bool = True  # Whether git could merge its text.


def merge_exit_code(results: list[Merged]) -> int:
    return next((code for code in api.GRAVEST_FIRST if any(STATUSES[item.status] == code for item in results)), 0)


class Merge:
    def __init__(self, branches: Branches, pool: api.Pool, options: api.Options) -> None:
        """The pool must keep `MOST_WARM_MODULES`."""
        # A merge is judged against its branches, whatever their witnesses say.
        self._session = api.Session.open(branches.versions, pool, dataclasses.replace(options, witnesses=False))
        self._unmerged, self._allowance = branches.unmerged, self._session.callers_allowance("*")
        self._graphs = {side: self._session.only(side).graph for side in SIDES}
        self._pipeline = functools.cache(lambda pair: api.Pipeline(self._session.only(*pair)))
        self._affected = functools.cache(lambda pair: _distances_from_edits(self._session.only(*pair)))
        either = dict.fromkeys([*self._affected(BASE_OURS), *self._affected(BASE_THEIRS)])
        self.targets = sorted(
            (symbol for symbol in either if symbol.file not in branches.moved_away), key=self._urgency
        )

    def run(self) -> Iterator[tuple[api.Place, Merged]]:
        """The modules that the merge breaks or that cannot be read, and then each target of the others."""
        broken = {location.file: (api.Place(MODULE, location), found) for location, found in self._broken_modules()}
        yield from broken.values()
        gaps = self._session.new.gaps
        for evidence in api.unjudged_files(self._session, lambda file: file in gaps and gaps[file].is_code):
            yield evidence.target, Merged("unverified", "obstacle", obstacle=evidence.obstacle)
        for symbol in self.targets:
            if symbol.file not in broken:
                present = [side for side in SIDES if is_defined(self._graphs[side], symbol)]
                if self._is_unmerged(symbol.file) and "merged" in present:
                    present.remove("merged")
                yield (
                    api.Place.of(symbol, *(self._graphs[side] for side in reversed(present))),
                    self._judge(symbol, present),
                )

    def _urgency(self, symbol: Symbol) -> tuple[bool, bool, int]:
        """A key for the order: what a branch edited, the users of both branches' edits, the rest. The nearest first."""
        distances = self._distances(symbol).values()
        return min(distances) > 0, len(distances) < 2, max(distances)

    def _distances(self, symbol: Symbol) -> dict[str, int]:
        """For each branch that affects a target, how far it is from an edit."""
        return {side: self._affected(pair)[symbol] for side, pair in BRANCHES.items() if symbol in self._affected(pair)}

    def _broken_modules(self) -> Iterator[tuple[Location, Merged]]:
        """Those that no longer parse or import, such as one that imports a name which the other branch took away."""
        for side, pair in BRANCHES.items():
            merging = self._session.only(side, "merged")
            for file in _judged_files(self._session.only(*pair)):
                module = Symbol(file, MODULE)
                if error := merging.old.syntax_error(file):
                    yield (
                        Location(file, 1),
                        Merged("unverified", "branch-unparsable", side, obstacle=api.Obstacle.of_syntax(module, error)),
                    )
                elif (
                    self._is_unmerged(file)
                    or not merging.edited_files
                    or None in (merging.old.read(file), merging.new.read(file))
                ):
                    continue
                elif error := merging.new.syntax_error(file):
                    yield (
                        Location(file, error.line),
                        Merged("conflict", "merge-unparsable", obstacle=api.Obstacle.of_syntax(module, error)),
                    )
                elif (evidence := api.import_evidence(merging, file)) and (obstacle := evidence.obstacle):
                    yield (
                        obstacle.location or Location(file, 1),
                        Merged("conflict", "merge-unimportable", side, obstacle=obstacle),
                    )

    def _is_unmerged(self, file: str) -> bool:
        """Whether git left conflict markers in a file, or in one that it imports."""
        if not self._unmerged:
            return False
        seen = [file]
        for name in seen:
            visible = (other for side in BRANCHES for other in self._graphs[side].visible_files(name))
            seen += [other for other in dict.fromkeys(visible) if other not in seen]
        return not self._unmerged.isdisjoint(seen)

    def _judge(self, symbol: Symbol, present: list[str]) -> Merged:
        """`present` are the versions that have the target."""
        distances, having = self._distances(symbol), [side for side in BRANCHES if side in present]
        sides = list(distances)
        if "base" in present and len(having) < 2:
            return self._removed(symbol, having[0]) if having else Merged("convergent", "both-removed")
        if "base" not in present and len(having) == 2:
            return self._added_twice(symbol, present)
        if "base" in present and (broken := self._broken_signature(symbol, sides)):
            return broken
        if len(sides) == 1 and not self._meets_other_branch(symbol, sides[0]):
            return Merged(f"{sides[0]}-only", "untouched", OTHER[sides[0]])
        if min(distances.values()) == 0:
            return self._contested(symbol, present, sides)
        if self._allowance.is_spent:
            return Merged("unverified", "no-time", seconds=self._allowance.seconds)
        with self._allowance.spending():
            return self._contested(symbol, present, sides)

    def _meets_other_branch(self, symbol: Symbol, side: str) -> bool:
        """Whether the other branch edits what a target uses, or its class, with which it shares state."""
        owners = (other.owner for other in self._affected(BRANCHES[OTHER[side]]))
        return symbol in self._affected((side, "merged")) or (symbol.owner is not None and symbol.owner in owners)

    def _is_edited(self, symbol: Symbol, side: str) -> bool:
        return symbol in self._affected(BRANCHES[side]) and self._session.only("base", side).edits.is_edited(
            NEW, symbol
        )

    def _removed(self, symbol: Symbol, keeper: str) -> Merged:
        result = self._pipeline(BRANCHES[keeper]).judge(symbol) if self._is_edited(symbol, keeper) else None
        if result is None or result.verdict == "same":
            return Merged(f"{OTHER[keeper]}-only", "removed", OTHER[keeper])
        status = "unverified" if result.verdict == "unverified" else "delete-modify"
        return Merged(status, "removed-and-edited", OTHER[keeper], result)

    def _added_twice(self, symbol: Symbol, present: list[str]) -> Merged:
        if symbol not in self._affected(OURS_THEIRS):
            return Merged("added-both-same", "same-code")
        result = self._pipeline(OURS_THEIRS).judge(symbol)
        if result.verdict in ("same", "unverified"):
            return Merged("added-both-same" if result.verdict == "same" else "unverified", "compared", result=result)
        conflict = self._search(symbol, present).conflict if result.verdict == "changed" else None
        return Merged(
            "added-both-conflict", "conflict" if conflict else "branches-differ", result=result, conflict=conflict
        )

    def _broken_signature(self, symbol: Symbol, sides: list[str]) -> Merged | None:
        """A private helper answers to its callers, and the same new signature on both sides is agreement."""
        if is_private(symbol.name) or (len(sides) == 2 and symbol not in self._affected(OURS_THEIRS)):
            return None
        results = (
            (side, self._first_answer(BRANCHES[side], symbol)) for side in sides if self._is_edited(symbol, side)
        )
        return next(
            (Merged("signature", "signature", *found) for found in results if found[1].verdict == "signature"), None
        )

    def _contested(self, symbol: Symbol, present: list[str], sides: list[str]) -> Merged:
        """For a target in which both branches have a say."""
        if len(sides) == 2 and all(symbol not in self._affected(pair) for pair in (OURS_THEIRS, OURS_MERGED)):
            return Merged("convergent", "same-edit")
        searched = self._search(symbol, present)
        if searched.finding != "no-conflict":
            return searched
        # The coverage of these verdicts is what lets "no conflict" count. New code is compared with its merged self.
        pairs = {side: BRANCHES[side] for side in sides}
        if "base" not in present:
            pairs = {"merged": (sides[0], "merged")} if "merged" in present else {}
        results = {side: self._pipeline(pair).judge(symbol) for side, pair in pairs.items()}
        for side, result in results.items():
            if result.verdict == "unverified" or result.unreached_lines:
                return Merged("unverified", "branch-unverified" if result.reason else "branch-unreached", side, result)
        changing = [side for side in sides if "base" not in present or results[side].verdict != "same"]
        if len(changing) == 1 or len(sides) == 1:
            return dataclasses.replace(searched, status=f"{(changing or sides)[0]}-only")
        return (
            searched
            if changing and not self._behave_alike(symbol)
            else dataclasses.replace(searched, status="convergent")
        )

    def _behave_alike(self, symbol: Symbol) -> bool:
        """Whether the two branches do the same. Most that differ do so in a first answer."""
        is_changed = self._first_answer(OURS_THEIRS, symbol).verdict == "changed"
        return not is_changed and self._pipeline(OURS_THEIRS).judge(symbol).verdict == "same"

    def _first_answer(self, pair: tuple[str, str], symbol: Symbol) -> api.Result:
        return api.decide(self._pipeline(pair).first_answer(symbol))

    def _search(self, symbol: Symbol, present: list[str]) -> Merged:
        """A conflict, or why its absence says nothing, or else `independent`."""
        siblings = {
            other.member for other in self.targets if other.owner and other.owner == symbol.owner and other != symbol
        }
        try:
            search = ConflictSearch(self._session.only(*present), symbol, siblings)
        except api.NotRunnable as error:
            return Merged("unverified", "obstacle", obstacle=error.obstacle)
        if search.conflict:
            return Merged("conflict", "conflict", conflict=search.conflict)
        if search.flaky_input or not search.calls:
            return Merged("unverified", "flaky" if search.flaky_input else "never-ran", input=search.flaky_input)
        return Merged("independent", "no-conflict", calls=search.calls, is_merged="merged" in present)


def _judged_files(session: api.Session) -> list[str]:
    return list(filter(session.is_judged, session.edited_files))


def _distances_from_edits(session: api.Session) -> dict[Symbol, int]:
    """The targets that the edits between two versions can affect, each with how far it is from one."""
    edits, distances = session.edits, dict[Symbol, int]()
    files = [file for file in _judged_files(session) if not session.new.syntax_error(file)]
    own = (item for file in files for item in own_targets(edits, file))
    for item in (*own, *users_of_edits(edits, files, session.is_judged).targets):
        if not session.directives(item.symbol).ignore:
            distances.setdefault(item.symbol, item.distance)
    return distances
