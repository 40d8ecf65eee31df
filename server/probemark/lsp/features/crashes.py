"""Marks the lines of explained crashes, and searches edited functions for others while no verdict is waiting."""

import functools
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lsprotocol import types

from probemark import api
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.cancel import Cancelled
from probemark.errors import UserError
from probemark.features.repair.crashes import crashes_in, is_checkable, is_new
from probemark.features.repair.results import Cause
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.text import Buffer, lines_of_source
from probemark.lsp.features.background import Background
from probemark.lsp.features.command_runner import CommandRunner
from probemark.lsp.features.feature import Action, Cursor
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.snapshot import Snapshot
from probemark.lsp.projects.state import FunctionCrashes, code_of
from probemark.lsp.projects.window import Window
from probemark.lsp.views.lenses import command
from probemark.phrases import clip
from probemark.report.repair import cause_json, cause_story

# Another source than the verdicts', whose codes are a closed list.
SOURCE, CODE = "probemark.crashes", "crash"
MOST_TARGETS = 20

log = logging.getLogger(__name__)


@dataclass
class _Queue:
    identity: Any = None  # Of the snapshot that `pending` is for.
    pending: list[Symbol] = field(default_factory=list)


class Crashes(Background):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._known: dict[Project, _Queue] = {}

    def has_work(self, project: Project) -> bool:
        self._catch_up(project)
        return bool(self._known[project].pending)

    def actions(self, cursor: Cursor) -> list[Action]:
        found: list[Action] = []
        for symbol, cause, uri, place in self._placed(cursor.project):
            if uri == cursor.document.uri and place.start.line + 1 == cursor.line:
                target, shown = {"uri": uri, "target": symbol.name}, clip(cause.input.summary)
                given = target | {"setup": cause.input.setup, "call": cause.input.call}
                found += [
                    types.Command(f"Repair {symbol.name}: {shown} crashes", "probemark.repair", arguments=[target]),
                    types.Command(f"Explain this crash: {shown}", "probemark.explain", arguments=[target]),
                    types.Command(f"No caller passes this: {shown}", "probemark.invalid", arguments=[given]),
                ]
        return found

    def lenses(self, project: Project, document: Document) -> list[types.CodeLens]:
        """An explained crash has its repair right above its line."""
        places = {symbol: place for symbol, _, uri, place in self._placed(project) if uri == document.uri}
        return [
            types.CodeLens(place, command("Repair this crash", "repair", document.uri, symbol))
            for symbol, place in places.items()
            if symbol in project.state.explained
        ]

    def _catch_up(self, project: Project) -> None:
        """Queues the edited functions of a new snapshot, and drops the marks that no longer apply."""
        if project not in self._known:
            self._known[project] = _Queue()
            project.publisher.show(SOURCE, functools.partial(self._diagnostics, project))
        known, state, snapshot = self._known[project], project.state, project.state.snapshot
        if known.identity == (snapshot and snapshot.identity):
            return
        known.identity = snapshot and snapshot.identity
        known.pending = _edited_functions(snapshot) if snapshot and snapshot.is_trusted else []
        before = state.all_crashes
        state.crashes, state.explained = (
            {symbol: found for symbol, found in marked.items() if snapshot and _still_applies(found, symbol, snapshot)}
            for marked in (state.crashes, state.explained)
        )
        state.crashes = {symbol: found for symbol, found in state.crashes.items() if symbol in known.pending}
        if state.all_crashes != before:
            project.publish()

    async def work_on(self, project: Project) -> None:
        known = self._known[project]
        while known.pending and (snapshot := project.state.snapshot):
            symbol = known.pending[0]
            causes = await self.in_sandbox(snapshot, functools.partial(_search, symbol=symbol))
            known.pending.remove(symbol)
            had = project.state.crashes.pop(symbol, None)
            if causes:
                project.state.crashes[symbol] = FunctionCrashes.of(causes, symbol, snapshot.session)
            if had or causes:
                project.publish()

    def _diagnostics(self, project: Project) -> dict[str, list[types.Diagnostic]]:
        found: dict[str, list[types.Diagnostic]] = {}
        for symbol, cause, uri, place in self._placed(project):
            data, severity = {"target": symbol.name, **cause_json(cause)}, types.DiagnosticSeverity.Warning
            mark = types.Diagnostic(place, cause_story(cause), severity, CODE, source=SOURCE, data=data)
            found.setdefault(uri, []).append(mark)
        return found

    def _placed(self, project: Project) -> Iterator[tuple[Symbol, Cause, str, types.Range]]:
        """Each crash, with a URI of its file and its line as the editor has it now."""
        for symbol, found in project.state.all_crashes.items():
            for uri in project.publisher.uris(symbol.file):
                document, saved = project.state.documents.get(uri), project.state.saved_file(symbol.file)
                lines = document.lines if document else lines_of_source((saved and saved.source) or found.source)
                for cause in found.causes:
                    if place := Buffer(lines, self.client.encoding).line_range(found.source, cause.location.line):
                        yield symbol, cause, uri, place


def _edited_functions(snapshot: Snapshot) -> list[Symbol]:
    """The edited and the new functions. Those of the file that was saved last come first."""
    session = snapshot.session
    edited = (symbol for file in snapshot.to_check for symbol in session.edits.in_file(NEW, file))
    return [symbol for symbol in edited if session.graph.kind(symbol) == "function"][:MOST_TARGETS]


def _still_applies(found: FunctionCrashes, symbol: Symbol, snapshot: Snapshot) -> bool:
    """Whether the function's text is as it was, and the user has not said that no caller passes the input."""
    ruled_out = {
        (entry.record.setup, entry.record.call) for entry in snapshot.session.ledger.entries(symbol, "invalid")
    }
    is_dismissed = any((cause.input.setup, cause.input.call) in ruled_out for cause in found.causes)
    return found.code == code_of(symbol, snapshot.session) and not is_dismissed


def _search(session: api.Session, symbol: Symbol) -> list[Cause]:
    try:
        return crashes_in(session, symbol) if is_checkable(session, symbol) or is_new(session, symbol) else []
    except (UserError, api.WorkerLost):  # The verdict says what keeps the function from being run.
        return []
    except Cancelled:
        raise
    except Exception:
        log.exception("the search for crashes in %s failed", symbol.name)
        return []
