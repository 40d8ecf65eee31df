"""What is known about one project, and when each piece of it stops being true."""

from __future__ import annotations

import dataclasses
import functools
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.features.repair.results import Cause
from probemark.features.repair.tracebacks import Crash
from probemark.ledger.files import Write
from probemark.ledger.index import LedgerEntry
from probemark.lsp.editor.documents import Document
from probemark.lsp.projects.snapshot import SavedFile, Snapshot
from probemark.report.editor.advice import for_editors
from probemark.report.editor.labels import Witnesses
from probemark.report.results import result_json
from probemark.solver.problem.hints import has_supported_hints
from probemark.source.outline import MODULE
from probemark.source.source_file import Location

DIFFERING = ("changed", "signature", "violated")


@dataclass(frozen=True, eq=False)
class Finding:
    result: api.Result
    sources: dict[str, bytes]  # The texts that its line numbers refer to.
    is_provable: bool = False  # A proof could add to it.

    @staticmethod
    def of(result: api.Result, session: api.Session) -> Finding:
        places = (result.evidence.target.location, result.cause.location if result.cause else None, result.failure)
        files, new = (place.file for place in places if place), session.new
        # A file that cannot be judged is marked at its top, and may be huge.
        sources = {file: (new.holds_code(file) and new.read(file)) or b"" for file in files}
        is_open = (result.verdict == "same" and not result.proof) or result.reason == "unreached"
        return Finding(result, sources, is_open and has_supported_hints(session.graph, result.symbol))

    @functools.cached_property
    def json(self) -> dict[str, Any]:
        """The result in words. It is published many times, and worded once."""
        found = result_json(self.result)
        return found | {"message": for_editors(found["message"])}


@dataclass(frozen=True)
class UndoStep:
    """Something that the user did, and can undo."""

    title: str
    writes: list[Write]
    versions: dict[str, int]  # Of the open documents at that time, by URI.
    accepted: dict[str, bytes | None]  # What was accepted of each file before, where git gives no baseline.
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


@dataclass(frozen=True)
class FunctionCrashes:
    causes: list[Cause]
    source: bytes  # That their lines refer to.
    code: list[str]  # The function's own text.
    explained: Crash | None = None  # The traceback that they reproduce.

    @staticmethod
    def of(
        causes: list[Cause], symbol: Symbol, session: api.Session, explained: Crash | None = None
    ) -> FunctionCrashes:
        return FunctionCrashes(causes, session.new.read(symbol.file) or b"", code_of(symbol, session), explained)


def code_of(symbol: Symbol, session: api.Session) -> list[str]:
    return [unit.text for unit in session.graph.units(symbol)]


@dataclass
class ProjectState:
    root: Path
    spelled_root: Path  # As the editor names it.
    documents: dict[str, Document] = field(default_factory=dict)  # By URI, the latest used last.
    snapshot: Snapshot | None = None
    problem: str | None = None  # Why there is no snapshot.
    without_baseline: api.Session | None = None  # Then this still gives the witnesses, if anything can.
    findings: dict[Symbol, Finding] = field(default_factory=dict)
    # None when the engine failed; it is not asked again until something changes.
    surveys: dict[Symbol, api.Survey | None] = field(default_factory=dict)
    is_running: bool = False
    reported: set[Symbol] = field(default_factory=set)  # By the latest run.
    concluded: set[Symbol] = field(default_factory=set)  # By a proof, which the rest of that run must not replace.
    witness_checks: dict[LedgerEntry, api.WitnessCheck] = field(default_factory=dict)
    crashes: dict[Symbol, FunctionCrashes] = field(default_factory=dict)  # That the search on save has found.
    explained: dict[Symbol, FunctionCrashes] = field(default_factory=dict)
    undo_steps: list[UndoStep] = field(default_factory=list)

    @property
    def open_files(self) -> list[str]:
        """The latest used first."""
        return list(dict.fromkeys(document.file for document in reversed(self.documents.values())))

    @property
    def is_trusted(self) -> bool:
        return self.snapshot is not None and self.snapshot.is_trusted

    def saved_file(self, file: str) -> SavedFile | None:
        return self.snapshot.files.get(file) if self.snapshot else None

    def result(self, symbol: Symbol) -> api.Result | None:
        return self.findings[symbol].result if symbol in self.findings else None

    @property
    def all_crashes(self) -> dict[Symbol, FunctionCrashes]:
        return self.crashes | self.explained

    def coverage(self, symbol: Symbol) -> api.Coverage | None:
        """What the usual search reaches of a target. An edited line that only one way has gone counts as unreached."""
        result, survey = self.result(symbol), self.surveys.get(symbol)
        found = (result and result.coverage) or (survey and survey.coverage) or None
        if found is None or result is None:
            return found
        return dataclasses.replace(
            found, unreached_lines=tuple(sorted({*found.unreached_lines, *result.unreached_lines}))
        )

    def can_reach_more(self, symbol: Symbol) -> bool:
        """Whether some of a target's code is known to be unreached, and not known to be dead."""
        result, coverage = self.result(symbol), self.coverage(symbol)
        dead = result.dead_lines if result else ()
        missed = {*(coverage.unreached_lines if coverage else ()), *(result.unreached_lines if result else ())}
        return bool(
            missed.difference(dead) or (coverage and not dead and coverage.branches_reached < coverage.branches)
        )

    def broken_import(self, result: api.Result) -> str | None:
        """The edited file whose syntax error keeps this result's own file from importing, if there is one."""
        failure = result.evidence.obstacle.failure if result.evidence.obstacle else None
        broken = self.result(Symbol(failure.frames[-1].file, MODULE)) if failure and failure.frames else None
        return broken.file if broken and broken.reason == "syntax-error" and result.verdict == "unverified" else None

    def follows_a_change(self, result: api.Result) -> bool:
        """Whether this is an unverified user of code that is known to differ or not to parse. That is no news."""
        if self.broken_import(result):
            return True
        cause = self.result(result.cause.symbol) if result.cause else None
        return result.verdict == "unverified" and cause is not None and cause.verdict in DIFFERING

    def witnesses_of(self, symbol: Symbol) -> Witnesses:
        entries = self.snapshot.session.ledger.entries(symbol, "witness") if self.snapshot else []
        return {entry: check.holds if (check := self.witness_checks.get(entry)) else None for entry in entries}

    def is_waiting(self, symbol: Symbol) -> bool:
        """Whether the run still owes this target a verdict."""
        is_due = symbol in self.findings or (self.snapshot is not None and self.snapshot.is_edited(*symbol))
        return self.is_running and is_due and symbol not in self.reported

    def take(self, snapshot: Snapshot) -> None:
        """Moves on to a snapshot. Findings on what is still edited stay until replaced, so that no mark flickers."""
        before, self.snapshot, self.problem = self.snapshot, snapshot, None
        setup = (snapshot.session.commit, snapshot.session.options)
        if before is None or (before.session.commit, before.session.options) != setup:
            self.findings, self.surveys, self.witness_checks = {}, {}, {}
            return
        for symbol in list(self.surveys):
            if _survey_inputs(before, symbol) != _survey_inputs(snapshot, symbol):
                del self.surveys[symbol]
        if before.identity != snapshot.identity:
            for symbol in self.findings:
                self._forget_survey(symbol)
            has_same_code = before.code_identity == snapshot.code_identity
            self.findings = {
                symbol: kept
                for symbol, kept in self.findings.items()
                if (has_same_code and kept.result.verdict != "violated") or _still_applies(kept, snapshot)
            }

    def lose_snapshot(self, problem: str, without_baseline: api.Session | None) -> None:
        """Nothing can be checked, which each open file then says: silence would read as approval."""
        self.snapshot, self.problem, self.without_baseline, self.is_running = None, problem, without_baseline, False
        self.findings, self.surveys, self.witness_checks = {}, {}, {}
        for document in self.documents.values():
            place, source = api.Place(MODULE, Location(document.file, 1)), document.as_source(self.root / document.file)
            result = api.not_checked(place, "refused", f"Nothing is being checked. {problem}")
            self.findings[place.symbol] = Finding(result, {document.file: source})

    def begin_run(self) -> None:
        self.is_running, self.reported, self.concluded = True, set(), set()
        self.forget_failed_surveys()

    def add(self, finding: Finding) -> bool:
        """Keeps a finding, unless it is a first answer without a difference, or a proof has overtaken it."""
        result = finding.result
        if result.symbol in self.concluded or (result.evidence.is_provisional and result.verdict not in DIFFERING):
            return False
        self.findings[result.symbol] = finding
        self.reported.add(result.symbol)
        self._forget_survey(result.symbol)
        return True

    def conclude(self, finding: Finding) -> None:
        """Keeps a finding that nothing later in this run replaces."""
        self.concluded.discard(finding.result.symbol)
        self.add(finding)
        self.concluded.add(finding.result.symbol)

    def end_run(self) -> None:
        self.is_running = False
        self.findings = {symbol: finding for symbol, finding in self.findings.items() if symbol in self.reported}

    def forget_failed_surveys(self) -> None:
        failed = (*api.TRANSIENT_REASONS, "syntax-error")
        self.surveys = {symbol: known for symbol, known in self.surveys.items() if known and known.reason not in failed}

    def _forget_survey(self, symbol: Symbol) -> None:
        """Drops the surveys of a target that depends on edited code, and of its class."""
        self.surveys.pop(symbol, None)
        if symbol.owner:
            self.surveys.pop(symbol.owner, None)


def _survey_inputs(snapshot: Snapshot, symbol: Symbol) -> object:
    """A target's text, settings and interpreter."""
    saved = snapshot.files.get(symbol.file)
    if saved is None or saved.outline is None:
        return None
    return [unit.text for unit in saved.outline.names.get(symbol.name, ())], saved.settings, saved.interpreter


def _still_applies(finding: Finding, snapshot: Snapshot) -> bool:
    result = finding.result
    saved = snapshot.files.get(result.file)
    if result.target == MODULE and result.file in snapshot.may_be_unjudged:
        return True
    if result.target == MODULE:
        return saved is not None and result.file in snapshot.to_check and saved.source == finding.sources[result.file]
    if result.verdict == "violated":
        return bool(snapshot.session.ledger.entries(result.symbol, "witness"))
    return (saved is None or saved.outline is not None) and snapshot.is_edited(*(result.cause or result).symbol)
