"""Which results become diagnostics, and where. One cause gives one diagnostic."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Severity

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.lsp.editor.text import Buffer, defines
from probemark.lsp.projects.state import DIFFERING, Finding
from probemark.protocol.notebooks.cell_function import CELL_NAME
from probemark.report.editor.labels import unreached_message
from probemark.source.notebooks import line_in_text
from probemark.source.outline import MODULE
from probemark.source.source_file import Location

SOURCE = "probemark"
MOST_RELATED = 20
SEVERITIES = {"changed": Severity.Information, "signature": Severity.Warning, "violated": Severity.Error}


@dataclass(frozen=True)
class Spot:
    """A target's name, or else some lines, in the text that was checked."""

    file: str
    source: bytes
    lines: tuple[int, ...]
    target: str = MODULE

    def range_in(self, buffer: Buffer) -> types.Range | None:
        """A method that is now inherited is marked at its class, and a target that is gone at the top of the file."""
        lines = self.lines
        if self.target != MODULE:
            for name in (self.target, self.target.rpartition(".")[0]):
                if defines(self.source, name):
                    return buffer.name_range(self.source, name)
            lines = (1,)
        found = [place for line in lines if (place := buffer.line_range(self.source, line))]
        return types.Range(found[0].start, found[-1].end) if found else None


@dataclass
class Mark:
    """A diagnostic that has yet to be placed in a buffer."""

    spot: Spot
    code: str
    severity: Severity
    finding: Finding
    message: str
    related: list[tuple[Spot, str]] = field(default_factory=list)

    def as_diagnostic(self, place: types.Range, related: list[types.DiagnosticRelatedInformation]) -> types.Diagnostic:
        is_dead = self.code == "unreached" and set(self.spot.lines) <= set(self.finding.result.dead_lines)
        return types.Diagnostic(
            range=place,
            message=self.message,
            severity=self.severity,
            code=self.code,
            source=SOURCE,
            related_information=related or None,
            tags=[types.DiagnosticTag.Unnecessary] if is_dead else None,
            data=self.finding.json,
        )


def marks_of(findings: Iterable[Finding]) -> list[Mark]:
    failures: dict[Location, Mark] = {}  # Every target behind a failed import has the same story.
    violations: list[Mark] = []
    own: dict[Symbol, list[Mark]] = {}
    users: dict[Symbol, list[Finding]] = {}  # By their cause.
    for finding in findings:
        result = finding.result
        if result.failure and result.failure not in failures:
            failures[result.failure] = _failure_mark(finding, result.failure)
        if result.failure and result.verdict != "violated":
            continue
        if result.cause is None:
            own[result.symbol] = list(_own_marks(finding))
        elif result.verdict == "violated":
            violations.append(_verdict_mark(finding, result.evidence.target))
        elif result.verdict in (*DIFFERING, "unverified"):
            users.setdefault(result.cause.symbol, []).append(finding)
    for cause, affected in users.items():
        own[cause] = _with_users(own.get(cause), affected)
    return [*failures.values(), *violations, *itertools.chain.from_iterable(own.values())]


def _failure_mark(finding: Finding, failure: Location) -> Mark:
    # Whoever is typing knows about the syntax error, and other tools mark it already.
    severity = Severity.Hint if finding.result.reason == "syntax-error" else Severity.Information
    spot = _line_spot(finding, failure)
    return Mark(spot, "unverified", severity, finding, finding.json["message"])


def _own_marks(finding: Finding) -> Iterator[Mark]:
    """The mark on the name of an edited target, and one for each stretch of its unreached lines."""
    result = finding.result
    unreached = () if result.evidence.is_provisional else result.unreached_lines
    is_told_by_lines = result.reason == "unreached" and bool(unreached)
    if result.verdict in (*DIFFERING, "unverified") and not is_told_by_lines:
        yield _verdict_mark(finding, result.evidence.target)
    for _, stretch in itertools.groupby(enumerate(unreached), key=lambda entry: entry[1] - entry[0]):
        source, cell = finding.sources[result.file], result.evidence.target.location.cell
        spot = Spot(
            result.file, source, tuple(line_in_text(Location(result.file, line, cell), source) for _, line in stretch)
        )
        yield Mark(spot, "unreached", Severity.Information, finding, unreached_message(result))


def _with_users(own: list[Mark] | None, users: list[Finding]) -> list[Mark]:
    """The marks of an edit, given the findings on its users. `own` is None for one without a result: a constant."""
    users = sorted(users, key=lambda user: user.result.verdict not in DIFFERING)
    marks, first = own or [], users[0]
    speaks_for_itself = any(mark.code in DIFFERING for mark in marks)
    if speaks_for_itself:  # Then a user that could not be checked is no news.
        users = [user for user in users if user.result.verdict in DIFFERING]
    if first.result.cause and not speaks_for_itself and (first.result.verdict in DIFFERING or own is None):
        marks = [_verdict_mark(first, first.result.cause), *(mark for mark in marks if mark.code == "unreached")]
    left = next((user for user in users if user.result.evidence.left_out), None)
    if left and left.result.cause and not any(mark.finding.result.evidence.left_out for mark in marks):
        marks.append(_verdict_mark(left, left.result.cause))
    if marks:
        shown = users[:MOST_RELATED]
        marks[0].related = [(_name_spot(user, user.result.evidence.target), user.json["message"]) for user in shown]
    return marks


def _verdict_mark(finding: Finding, place: api.Place) -> Mark:
    result = finding.result
    obstacle = result.evidence.obstacle
    is_not_run = result.evidence.left_out or (obstacle and obstacle.kind in ("untrusted", "refused"))
    quiet = Severity.Information if is_not_run else Severity.Hint
    is_answered = bool(result.differences) and all(difference.is_witnessed for difference in result.differences)
    severity = quiet if is_answered else SEVERITIES.get(result.verdict, quiet)
    return Mark(_name_spot(finding, place), result.verdict, severity, finding, finding.json["message"])


def _name_spot(finding: Finding, place: api.Place) -> Spot:
    """A cell has no name to mark, so its first statement is."""
    spot = _line_spot(finding, place.location)
    is_cell = CELL_NAME.fullmatch(place.name) and not defines(spot.source, place.name)
    return spot if is_cell else dataclasses.replace(spot, target=place.name)


def _line_spot(finding: Finding, place: Location) -> Spot:
    source = finding.sources[place.file]
    return Spot(place.file, source, (line_in_text(place, source),))
