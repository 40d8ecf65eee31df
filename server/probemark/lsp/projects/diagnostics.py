"""Which results become diagnostics, and where. One cause gives one diagnostic."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from lsprotocol import types
from lsprotocol.types import DiagnosticSeverity as Severity

from probemark.engine.result import Place, Result
from probemark.lsp.editor.text import Buffer, defines
from probemark.lsp.projects.state import DIFFERING, Finding
from probemark.source.outline import MODULE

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

    @property
    def is_anchored(self) -> bool:
        """False for a target that is gone, whose witnesses are marked at the top of the file."""
        return defines(self.source, self.target) or defines(self.source, self.target.rpartition(".")[0])

    def range_in(self, buffer: Buffer) -> types.Range | None:
        if self.target != MODULE and self.is_anchored:
            # A method that is now inherited has no name of its own to carry the mark.
            owner = self.target.rpartition(".")[0]
            return buffer.name_range(self.source, self.target if defines(self.source, self.target) else owner)
        lines = self.lines if self.target == MODULE else (1,)
        found = [place for line in lines if (place := buffer.line_range(self.source, line))]
        return types.Range(found[0].start, found[-1].end) if found else None


@dataclass
class Mark:
    spot: Spot
    code: str
    severity: Severity
    result: Result
    message: str
    related: list[tuple[Spot, str]] = field(default_factory=list)

    @property
    def is_dead(self) -> bool:
        return self.code == "unreached" and set(self.spot.lines) <= set(self.result.dead_lines)


def marks_of(findings: list[Finding]) -> list[Mark]:
    marks = _failure_marks([finding for finding in findings if finding.result.failure])
    own: dict[tuple[str, str], list[Mark]] = {}
    users: dict[tuple[str, str], list[Finding]] = {}
    for finding in findings:
        result = finding.result
        if result.failure and result.verdict != "violated":
            continue
        if result.verdict == "violated" and result.cause:
            marks.append(_verdict_mark(_name(finding, result), result))
        elif result.cause is None:
            own[result.file, result.target] = list(_own_marks(finding))
        elif result.verdict in (*DIFFERING, "unverified"):
            users.setdefault((result.cause.file, result.cause.target), []).append(finding)
    for cause, affected in users.items():
        own[cause] = _with_users(own.get(cause), affected)
    return [*marks, *itertools.chain.from_iterable(own.values())]


def as_diagnostic(mark: Mark, place: types.Range, related: list[tuple[types.Location, str]]) -> types.Diagnostic:
    return types.Diagnostic(
        range=place,
        message=mark.message,
        severity=mark.severity,
        code=mark.code,
        source=SOURCE,
        related_information=[types.DiagnosticRelatedInformation(*entry) for entry in related] or None,
        tags=[types.DiagnosticTag.Unnecessary] if mark.is_dead else None,
        data=mark.result.as_json(),
    )


def _failure_marks(findings: list[Finding]) -> list[Mark]:
    """Every target behind a failed import has the same story."""
    marks: dict[tuple[str, int], Mark] = {}
    for finding in findings:
        result = finding.result
        if result.failure:
            spot = Spot(result.failure.file, finding.sources[result.failure.file], (result.failure.line,))
            # Whoever is typing knows about the syntax error, and other tools mark it already.
            severity = Severity.Hint if result.reason == "syntax-error" else Severity.Information
            marks.setdefault(
                (spot.file, result.failure.line), Mark(spot, "unverified", severity, result, result.message)
            )
    return list(marks.values())


def _own_marks(finding: Finding) -> Iterator[Mark]:
    result = finding.result
    unreached = () if result.provisional else result.unreached_lines
    if result.verdict in DIFFERING or (
        result.verdict == "unverified" and not (result.reason == "unreached" and unreached)
    ):
        yield _verdict_mark(_name(finding, result), result)
    message = (
        result.message if result.reason == "unreached" else f"No input reached this edited code in {result.target}."
    )
    for _, run in itertools.groupby(enumerate(sorted(unreached)), key=lambda entry: entry[1] - entry[0]):
        spot = Spot(result.file, finding.sources[result.file], tuple(line for _, line in run))
        yield Mark(spot, "unreached", Severity.Information, result, message)


def _with_users(own: list[Mark] | None, users: list[Finding]) -> list[Mark]:
    """`own` is None for a cause that has no result, such as a constant."""
    users = sorted(users, key=lambda user: user.result.verdict not in DIFFERING)
    marks, first = own or [], users[0]
    speaks_for_itself = any(mark.code in DIFFERING for mark in marks)
    if first.result.cause and not speaks_for_itself and (first.result.verdict in DIFFERING or own is None):
        carried = _verdict_mark(_name(first, first.result.cause), first.result)
        marks = [carried, *(mark for mark in marks if mark.code == "unreached")]
    left = next((user for user in users if user.result.is_left), None)
    if left and left.result.cause and not any(mark.result.is_left for mark in marks):
        marks.append(_verdict_mark(_name(left, left.result.cause), left.result))
    if marks:
        marks[0].related = [(_name(user, user.result), user.result.message) for user in users[:MOST_RELATED]]
    return marks


def _verdict_mark(spot: Spot, result: Result) -> Mark:
    quiet = Severity.Information if result.reason == "untrusted" or result.is_left else Severity.Hint
    is_answered = bool(result.differences) and all(difference.witnessed for difference in result.differences)
    return Mark(
        spot, result.verdict, quiet if is_answered else SEVERITIES.get(result.verdict, quiet), result, result.message
    )


def _name(finding: Finding, place: Place | Result) -> Spot:
    return Spot(place.file, finding.sources[place.file], (place.line,), place.target)
