"""Keeps track of the queries that only one version makes. Agreeing that such a query finds nothing shows nothing."""

import re

from probemark.search.sides.trial import Trial
from probemark.search.worlds.queries import shape_of_query, traces_of

HAS_CONDITION = re.compile(r"\b(WHERE|JOIN|HAVING)\b", re.IGNORECASE)


class EditedQueries:
    def __init__(self) -> None:
        self._seen: dict[str, str] = {}  # By shape: one of them.
        self._in_both: set[str] = set()
        self._given_rows: set[str] = set()

    def note_agreement(self, trial: Trial) -> None:
        old, new = ({shape_of_query(sql): sql for sql in trace.queries} for trace in traces_of(trial))
        self._in_both |= old.keys() & new.keys()
        self._seen |= {shape: sql for shape, sql in (old | new).items() if HAS_CONDITION.search(sql)}
        scenario = trial.case.value.scenario
        if scenario and scenario.rows:
            self._given_rows |= (old.keys() | new.keys()) & set(map(shape_of_query, scenario.answered))

    def without_rows(self) -> list[str]:
        """Those for which no rows were made in any input that agreed."""
        return [sql for shape, sql in self._seen.items() if shape not in self._in_both | self._given_rows]
