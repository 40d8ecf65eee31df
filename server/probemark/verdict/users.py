"""Decides how much of a search each user of an edit gets. Few users all get a full one, and many do not."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from probemark import tuning
from probemark.analysis.graph import Symbol
from probemark.analysis.impact.affected import Affected, is_entry_point
from probemark.session.budget import Allowance
from probemark.session.session import Session
from probemark.source.outline import is_private
from probemark.verdict.decision.evidence import Evidence, LeftOut, Place
from probemark.verdict.pipeline import Pipeline


class UserSearch:
    def __init__(
        self,
        session: Session,
        pipeline: Pipeline,
        allowance: Allowance,
        searched: Mapping[Symbol, Evidence],
        file_being_edited: Callable[[Affected], str | None],
    ) -> None:
        """`searched` is the evidence on the edited targets."""
        self._session, self._pipeline, self._allowance = session, pipeline, allowance
        self._file_being_edited = file_being_edited
        self._brief_searches = Counter[Symbol]()  # By cause.
        # The edits that have shown a difference, by themselves or in a user.
        self._differing = {
            symbol for symbol, found in searched.items() if _differs(found) and not pipeline.is_judged_by_callers(found)
        }

    def evidence(self, users: list[Affected]) -> Iterator[tuple[Affected, Evidence]]:
        """The nearest first, until the allowance is spent. Those that are left say so, each of them."""
        are_few, left = len(users) <= tuning.FEW_TARGETS, []
        foremost = set() if are_few else self._foremost(users)
        for item in sorted(users, key=lambda item: item not in foremost):
            evidence = self._search(item) if are_few else self._of_many(item, item in foremost)
            if evidence is None:
                left.append(item)
                continue
            if _differs(evidence):
                self._differing.add(item.cause)
            yield item, evidence
        left_out = LeftOut(self._allowance.seconds, len(left), len(users))
        for item in left:
            yield item, Evidence(Place.of(item.symbol, self._session.graph), left_out=left_out)

    def _foremost(self, users: list[Affected]) -> set[Affected]:
        """The nearest users of each edit, and some of its entry points: routes and commands, then public functions."""
        nearest, used = _first_of_each_cause(users, tuning.NEAREST_USERS), {item.used for item in users}
        others = [item for item in users if item not in nearest]
        entries = [item for item in others if is_entry_point(self._session.graph, item.symbol)]
        entries += [item for item in others if item.symbol not in used and not is_private(item.symbol.name)]
        return nearest | _first_of_each_cause(list(dict.fromkeys(entries)), tuning.MOST_ENTRY_USERS)

    def _of_many(self, item: Affected, is_foremost: bool) -> Evidence | None:
        """For one of many users. Most need no search of their own, since their cause's tells all."""
        if item.cause not in self._differing:
            return (
                self._search(item)
                if is_foremost
                else self._pipeline.cleared_by_helpers(item.symbol) or self._search(item)
            )
        found = self._brief_search(item)
        if is_foremost:
            return found or self._search(item)
        return dataclasses.replace(
            found or Evidence(Place.of(item.symbol, self._session.graph)), is_one_of_many_users=True
        )

    def _search(self, item: Affected) -> Evidence | None:
        pipeline, file = self._pipeline, self._file_being_edited(item)
        evidence = pipeline.search_within(self._allowance, item.symbol, file)
        return evidence or pipeline.finish_first_answer(item.symbol, file)

    def _brief_search(self, item: Affected) -> Evidence | None:
        """A difference that is soon found, for the first few users of an edit. No application's search is brief."""
        self._brief_searches[item.cause] += 1
        is_due = self._brief_searches[item.cause] <= tuning.MOST_BRIEF_SEARCHES and not self._allowance.is_spent
        if not is_due or self._session.application(item.symbol.file):
            return self._pipeline.finish_first_answer(item.symbol, self._file_being_edited(item))
        with self._allowance.spending():
            return self._pipeline.brief_search(item.symbol, self._file_being_edited(item))


def _first_of_each_cause(users: list[Affected], most: int) -> set[Affected]:
    counts, found = Counter[Symbol](), set()
    for item in users:
        counts[item.cause] += 1
        if counts[item.cause] <= most:
            found.add(item)
    return found


def _differs(evidence: Evidence) -> bool:
    return bool(evidence.runs and evidence.runs.differences)
