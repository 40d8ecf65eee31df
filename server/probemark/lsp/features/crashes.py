"""Marks the lines on which edited functions crash. It works only while no verdict is waiting."""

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
from probemark.features.repair.crashes import crashes_in, is_checkable
from probemark.features.repair.results import Cause
from probemark.lsp.editor.text import Buffer, lines_of_source
from probemark.lsp.features.background import Background
from probemark.lsp.features.command_runner import CommandRunner
from probemark.lsp.features.feature import Action, Cursor
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.snapshot import Snapshot
from probemark.lsp.projects.window import Window
from probemark.phrases import clip
from probemark.report.repair import cause_json, cause_story

# Another source than the verdicts', whose codes are a closed list.
SOURCE, CODE = "probemark.crashes", "crash"
MOST_TARGETS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _FunctionCrashes:
    causes: list[Cause]
    source: bytes  # That their lines refer to.
    code: list[str]  # The function's own text.


@dataclass
class _ProjectCrashes:
    identity: Any = None  # Of the snapshot that `pending` is for.
    pending: list[Symbol] = field(default_factory=list)
    found: dict[Symbol, _FunctionCrashes] = field(default_factory=dict)


class Crashes(Background):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._known: dict[Project, _ProjectCrashes] = {}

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

    def _catch_up(self, project: Project) -> None:
        """Queues the edited functions of a new snapshot, and drops the marks of those whose text has changed."""
        known, snapshot = self._known.setdefault(project, _ProjectCrashes()), project.state.snapshot
        if known.identity == (snapshot and snapshot.identity):
            return
        known.identity = snapshot and snapshot.identity
        known.pending = _edited_functions(snapshot) if snapshot and snapshot.is_trusted else []
        kept = {
            symbol: found
            for symbol, found in known.found.items()
            if snapshot and symbol in known.pending and found.code == _code(snapshot, symbol)
        }
        if len(kept) < len(known.found):
            known.found = kept
            self._show(project)

    async def work_on(self, project: Project) -> None:
        known = self._known[project]
        while known.pending and (snapshot := project.state.snapshot):
            symbol = known.pending[0]
            causes = await self.in_sandbox(snapshot, functools.partial(_search, symbol=symbol))
            known.pending.remove(symbol)
            had = known.found.pop(symbol, None)
            if causes:
                source = snapshot.files[symbol.file].source or b""
                known.found[symbol] = _FunctionCrashes(causes, source, _code(snapshot, symbol))
            if had or causes:
                self._show(project)

    def _show(self, project: Project) -> None:
        project.publisher.show(SOURCE, functools.partial(self._diagnostics, project))

    def _diagnostics(self, project: Project) -> dict[str, list[types.Diagnostic]]:
        found: dict[str, list[types.Diagnostic]] = {}
        for symbol, cause, uri, place in self._placed(project):
            data, severity = {"target": symbol.name, **cause_json(cause)}, types.DiagnosticSeverity.Warning
            mark = types.Diagnostic(place, cause_story(cause), severity, CODE, source=SOURCE, data=data)
            found.setdefault(uri, []).append(mark)
        return found

    def _placed(self, project: Project) -> Iterator[tuple[Symbol, Cause, str, types.Range]]:
        """Each crash, with a URI of its file and its line as the editor has it now."""
        for symbol, found in self._known.get(project, _ProjectCrashes()).found.items():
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


def _code(snapshot: Snapshot, symbol: Symbol) -> list[str]:
    outline = snapshot.files[symbol.file].outline
    return [unit.text for unit in outline.names[symbol.name]] if outline else []


def _search(session: api.Session, symbol: Symbol) -> list[Cause]:
    try:
        return crashes_in(session, symbol) if is_checkable(session, symbol) else []
    except (UserError, api.WorkerLost):  # The verdict says what keeps the function from being run.
        return []
    except Cancelled:
        raise
    except Exception:
        log.exception("the search for crashes in %s failed", symbol.name)
        return []
