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
        # Each search in an application takes many seconds, and those of a change that has been shown add little.
        self._after_a_change = Allowance(allowance.seconds * tuning.SHOWN_CHANGE_SHARE)
        # The edits that have shown a difference, by themselves or in a user.
        self._differing = {
            symbol for symbol, found in searched.items() if _differs(found) and not pipeline.is_judged_by_callers(found)
        }

    def evidence(self, users: list[Affected]) -> Iterator[tuple[Affected, Evidence]]:
        """The nearest first, until the allowance is spent. Those that are left say so, each of them."""
        are_few, left = len(users) <= tuning.FEW_TARGETS, []
        foremost = set() if are_few else self._foremost(users)
        for item in sorted(users, key=lambda item: item not in foremost):
            if self._has_shown_change(item) and self._session.application(item.symbol.file):
                evidence = self._in_application(item, are_few or item in foremost)
            else:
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
        if not self._has_shown_change(item):
            return (
                self._search(item)
                if is_foremost
                else self._pipeline.cleared_by_helpers(item.symbol) or self._search(item)
            )
        found = self._brief_search(item)
        if is_foremost:
            return found or self._search(item)
        return self._without_full_search(item, found)

    def _in_application(self, item: Affected, is_foremost: bool) -> Evidence | None:
        """For a user of a change that has been shown. The requests that showed it mostly do for the user as well."""
        pipeline, file = self._pipeline, self._file_being_edited(item)
        if is_foremost and not self._allowance.is_spent:
            with self._allowance.spending():
                found = pipeline.try_known_requests(item.symbol, file)
            if found:
                return found
            # With a budget of calls, the machine's speed must not decide which users are searched.
            if not self._after_a_change.is_spent or self._session.budget(item.symbol.file).calls:
                with self._after_a_change.spending():
                    return self._search(item)
        return self._without_full_search(item, pipeline.finish_first_answer(item.symbol, file))

    def _has_shown_change(self, item: Affected) -> bool:
        """Whether the edit that it uses has shown a difference. For a field, a difference in its class counts."""
        is_field = self._session.graph.kind(item.cause) == "variable"
        return item.cause in self._differing or (is_field and item.cause.owner in self._differing)

    def _without_full_search(self, item: Affected, found: Evidence | None) -> Evidence:
        """The evidence on a user that gets no full search."""
        evidence = found or Evidence(Place.of(item.symbol, self._session.graph))
        return dataclasses.replace(evidence, is_one_of_many_users=True)

    def _search(self, item: Affected) -> Evidence | None:
        pipeline, file = self._pipeline, self._file_being_edited(item)
        evidence = pipeline.search_within(self._allowance, item.symbol, file)
        return evidence or pipeline.finish_first_answer(item.symbol, file)

    def _brief_search(self, item: Affected) -> Evidence | None:
        """A difference that is soon found, for the first few users of an edit."""
        self._brief_searches[item.cause] += 1
        if self._brief_searches[item.cause] > tuning.MOST_BRIEF_SEARCHES or self._allowance.is_spent:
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
