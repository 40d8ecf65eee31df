"""Reads the locks' log."""

import re
from collections.abc import Iterable, Iterator

from .fares import Ride

ENTRY = re.compile(r"(?P<kind>[BE])-\d{3} (?:(?P<hours>\d)h)?(?P<minutes>\d{1,2})m")


def read_rides(lines: Iterable[str]) -> Iterator[Ride]:
    """One ride for each line such as 'E-042 1h05m'. Other lines are skipped."""
    for line in lines:
        match = ENTRY.fullmatch(line.strip())
        if match:
            minutes = int(match["hours"] or 0) * 60 + int(match["minutes"])
            yield Ride(minutes, electric=match["kind"] == "E")
