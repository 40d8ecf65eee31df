"""Carries a result over to files in which only comments and formatting changed."""

from __future__ import annotations

import dataclasses
import re
from typing import Any

from probemark.analysis.normalized_source import Moves
from probemark.engine.result import Coverage, Result, Survey
from probemark.engine.wording import line_list

# As messages name the places that no input reached.
CITED = re.compile(
    r"(?:(?<= reached )|(?<= skips )|(?<= on )|(?<=, and ))"
    r"(lines? [\d, -]*\d)(, …)?((?: of (.+?\.py))?( of the baseline)?)"
)


def moved(answer: Any, moves: dict[str, Moves]) -> Any:
    """Raises LookupError if a line that it names has no one place to go."""
    if isinstance(answer, Survey) and answer.file in moves:
        return _moved_survey(answer, moves[answer.file])
    if not moves or not isinstance(answer, Result):
        return answer
    result = answer

    def cite(found: re.Match[str]) -> str:
        move = None if found[5] else moves.get(found[4] or result.file)
        if move is None:
            return found[0]
        if found[2]:
            raise LookupError
        runs = [[int(end) for end in run.split("-")] for run in re.findall(r"[\d-]+", found[1])]
        return line_list(move.exactly(line for run in runs for line in range(run[0], run[-1] + 1))) + found[3]

    if result.reason == "unreached":
        result = dataclasses.replace(result, message=CITED.sub(cite, result.message))
    if (move := moves.get(result.file)) is None:
        return result
    coverage = result.coverage and _moved_coverage(result.coverage, move)
    line = result.line if result.verdict == "removed" else move.statement(result.line)
    lines, dead = move.exactly(result.unreached_lines), move.exactly(result.dead_lines)
    return dataclasses.replace(result, line=line, unreached_lines=lines, dead_lines=dead, coverage=coverage)


def _moved_survey(survey: Survey, move: Moves) -> Survey:
    message = re.sub(r"(?<= at line )\d+", lambda found: str(move.exactly([int(found[0])])[0]), survey.message)
    coverage = _moved_coverage(survey.coverage, move)
    return dataclasses.replace(survey, line=move.statement(survey.line), message=message, coverage=coverage)


def _moved_coverage(coverage: Coverage, move: Moves) -> Coverage:
    reached, unreached = (tuple(map(move.statement, at)) for at in (coverage.reached_lines, coverage.unreached_lines))
    return dataclasses.replace(coverage, reached_lines=reached, unreached_lines=unreached)
