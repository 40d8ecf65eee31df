"""Carries cached answers over to files in which only comments and formatting changed."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from probemark.analysis.normalized_source import LineMap
from probemark.search.sides.edit_coverage import Coverage
from probemark.search.tally import Tally
from probemark.source.source_file import Location
from probemark.verdict.decision.evidence import Obligation, Place


def with_lines_moved(part: Any, maps: Mapping[str, LineMap], file: str, tally_is_new: bool) -> Any:
    """A copy of an answer about a target in `file`, with each line of the new version where `maps` puts it.

    Raises LookupError if a line that is pointed at was split, since nothing says which of its parts was meant.
    `tally_is_new`: the failures that it counts are the new version's, and not the baseline's.
    """

    def moved(location: Location, is_exact: bool) -> Location:
        if location.file not in maps:
            return location
        line_map = maps[location.file]
        return Location(
            location.file, line_map.exactly([location.line])[0] if is_exact else line_map.statement(location.line)
        )

    match part:
        case Place():
            return Place(part.name, moved(part.location, is_exact=False))
        case Obligation(in_baseline=False):
            return dataclasses.replace(part, location=moved(part.location, part.progress in ("never-ran", "ran")))
        case Coverage() if file in maps:
            reached, unreached = (
                tuple(map(maps[file].statement, at)) for at in (part.reached_lines, part.unreached_lines)
            )
            return dataclasses.replace(part, reached_lines=reached, unreached_lines=unreached)
        case Tally(commonest_failure=failure) if tally_is_new and failure and failure.location:
            failure = dataclasses.replace(failure, location=moved(failure.location, is_exact=True))
            return dataclasses.replace(part, commonest_failure=failure)
        case tuple() if type(part) is tuple:
            return tuple(with_lines_moved(item, maps, file, tally_is_new) for item in part)
    if dataclasses.is_dataclass(part) and not isinstance(part, type):
        fields = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
        return type(part)(**{name: with_lines_moved(item, maps, file, tally_is_new) for name, item in fields.items()})
    return part
