"""What is known about one project, and when each piece of it stops being true."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.engine.result import Result, Survey
from probemark.engine.witnessing.book import Entry
from probemark.engine.witnessing.witnesses import Outcome
from probemark.ledger.files import Write
from probemark.lsp.editor.documents import Document
from probemark.lsp.projects.snapshot import SavedFile, Snapshot
from probemark.source.outline import MODULE

DIFFERING = ("changed", "signature", "violated")
# Installing a package or a quieter machine can change these without any edit.
PASSING_REASONS = ("import-failed", "timeout", "crashed")


@dataclass(frozen=True)
class Finding:
    result: Result
    sources: dict[str, bytes]  # The texts that its line numbers refer to.

    @staticmethod
    def of(result: Result, change: Change) -> Finding:
        files = [place.file for place in (result, result.cause, result.failure) if place]
        return Finding(result, {file: change.versions[NEW].read(file) or b"" for file in files})


@dataclass(frozen=True)
class Surveyed:
    survey: Survey | None  # None when the engine failed; it is not asked again until something changes.
    basis: Any


@dataclass(frozen=True)
class Action:
    """Something that the user did, and can undo."""

    title: str
    writes: list[Write]
    versions: dict[str, int]  # Of the open documents at that time, by URI.
    original: tuple[str, bytes] | None = None  # The baseline that it replaced, where git has none.


@dataclass
class State:
    root: Path
    spelled_root: Path  # As the editor names it.
    documents: dict[str, Document] = field(default_factory=dict)  # By URI, the latest used last.
    snapshot: Snapshot | None = None
    problem: str | None = None  # Why there is no snapshot.
    findings: dict[Symbol, Finding] = field(default_factory=dict)
    surveys: dict[Symbol, Surveyed] = field(default_factory=dict)
    is_running: bool = False
    reported: set[Symbol] = field(default_factory=set)  # By the latest run.
    concluded: set[Symbol] = field(default_factory=set)  # By a proof, which the rest of that run must not replace.
    outcomes: dict[Entry, Outcome] = field(default_factory=dict)
    actions: list[Action] = field(default_factory=list)

    @property
    def open_files(self) -> list[str]:
        """The latest used first."""
        return list(dict.fromkeys(document.file for document in reversed(self.documents.values())))

    def saved_file(self, file: str) -> SavedFile | None:
        return self.snapshot.files.get(file) if self.snapshot else None

    def result(self, symbol: Symbol) -> Result | None:
        return self.findings[symbol].result if symbol in self.findings else None

    def survey(self, symbol: Symbol) -> Survey | None:
        return self.surveys[symbol].survey if symbol in self.surveys else None

    def witnesses_of(self, symbol: Symbol) -> list[tuple[Entry, Outcome | None]]:
        entries = self.snapshot.change.book.entries(symbol, "witness") if self.snapshot else []
        return [(entry, self.outcomes.get(entry)) for entry in entries]

    def is_waiting(self, symbol: Symbol) -> bool:
        """Whether the run still owes this target a verdict."""
        is_due = symbol in self.findings or (self.snapshot is not None and self.snapshot.is_edited(*symbol))
        return self.is_running and is_due and symbol not in self.reported

    def take(self, snapshot: Snapshot) -> None:
        """Marks of what is still edited stay until the next run replaces them, so that they do not flicker."""
        before, self.snapshot, self.problem = self.snapshot, snapshot, None
        if before is None or _footing(before) != _footing(snapshot):
            self.findings, self.surveys, self.outcomes = {}, {}, {}
        self.surveys = {symbol: known for symbol, known in self.surveys.items() if known.basis == self._basis(symbol)}
        if before and before.identity != snapshot.identity:
            for symbol in self.findings:
                self._forget_survey(symbol)
            self.findings = {symbol: kept for symbol, kept in self.findings.items() if _still_applies(kept, snapshot)}

    def lose_snapshot(self, problem: str) -> None:
        self.snapshot, self.problem, self.findings, self.surveys, self.is_running = None, problem, {}, {}, False

    def begin_run(self) -> None:
        self.is_running, self.reported, self.concluded = True, set(), set()
        self.forget_failed_surveys()

    def add(self, finding: Finding) -> bool:
        """False for what the quick pass cannot vouch for, and for what a proof has overtaken."""
        result = finding.result
        symbol = Symbol(result.file, result.target)
        if symbol in self.concluded or (result.provisional and result.verdict not in DIFFERING):
            return False
        self.findings[symbol] = finding
        self.reported.add(symbol)
        self._forget_survey(symbol)
        return True

    def conclude(self, finding: Finding) -> None:
        symbol = Symbol(finding.result.file, finding.result.target)
        self.concluded.discard(symbol)
        self.add(finding)
        self.concluded.add(symbol)

    def end_run(self) -> None:
        self.is_running = False
        self.findings = {symbol: finding for symbol, finding in self.findings.items() if symbol in self.reported}

    def add_survey(self, symbol: Symbol, survey: Survey | None) -> None:
        self.surveys[symbol] = Surveyed(survey, self._basis(symbol))

    def forget_failed_surveys(self) -> None:
        failed = (*PASSING_REASONS, "syntax-error")
        self.surveys = {
            symbol: known
            for symbol, known in self.surveys.items()
            if known.survey and known.survey.reason not in failed
        }

    def _forget_survey(self, symbol: Symbol) -> None:
        """A target with a result depends on edited code, and its class depends on it."""
        self.surveys.pop(symbol, None)
        if symbol.owner:
            self.surveys.pop(symbol.owner, None)

    def _basis(self, symbol: Symbol) -> Any:
        saved = self.saved_file(symbol.file)
        if saved is None or saved.outline is None:
            return None
        return [unit.text for unit in saved.outline.names.get(symbol.name, ())], saved.settings, saved.interpreter


def _footing(snapshot: Snapshot) -> Any:
    return snapshot.change.commit, snapshot.change.options, snapshot.is_trusted


def _still_applies(finding: Finding, snapshot: Snapshot) -> bool:
    result = finding.result
    saved = snapshot.files.get(result.file)
    if result.target == MODULE:
        return saved is not None and result.file in snapshot.to_check and saved.source == finding.sources[result.file]
    if result.verdict == "violated":
        return bool(snapshot.change.book.entries(Symbol(result.file, result.target), "witness"))
    edited = result.cause or result
    return (saved is None or saved.outline is not None) and snapshot.is_edited(edited.file, edited.target)
