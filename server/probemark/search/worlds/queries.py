"""The queries that a trial made."""

import functools
import re

from probemark.protocol.world import WorldTrace
from probemark.search.sides.trial import Trial

VALUES_IN_SQL = re.compile(r"'(?:[^']|'')*'|\b\d+(?:\.\d+)?\b")


@functools.lru_cache(maxsize=2000)
def shape_of_query(sql: str) -> str:
    """Its text without its values."""
    return re.sub(r"\?(, \?)+", "?", VALUES_IN_SQL.sub("?", sql))


def traces_of(trial: Trial) -> list[WorldTrace]:
    return [seen.world or WorldTrace() for seen in trial.observations]


def distinct_queries(traces: list[WorldTrace]) -> list[str]:
    """One of each shape, in order."""
    found: dict[tuple[str, bool], str] = {}
    for trace in traces:
        for sql in trace.queries:
            found.setdefault((shape_of_query(sql), sql in traces[0].queries), sql)
    return list(found.values())
