"""Keeps the editor's diagnostics and result lists equal to a project's state, sending only what differs."""

from collections.abc import Callable

from lsprotocol import types

from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.notebooks import TOP, moved
from probemark.lsp.editor.text import Buffer, lines_of_source
from probemark.lsp.projects.diagnostics import Mark, Spot, marks_of
from probemark.lsp.projects.listing import NOTHING, Lists, lists_by_file, status_of
from probemark.lsp.projects.state import Finding, ProjectState
from probemark.protocol.notebooks.cells import is_notebook

# Gives diagnostics by URI, placed in the buffers as they are now.
DiagnosticSource = Callable[[], dict[str, list[types.Diagnostic]]]


class Publisher:
    def __init__(self, state: ProjectState, client: Client) -> None:
        self._state, self._client = state, client
        self._marks: dict[str, list[Mark]] = {}  # By file.
        self._diagnostics: dict[str, list[types.Diagnostic]] = {}  # As sent, by URI.
        self._results: dict[str, Lists] = {}  # As sent, by URI.
        self._unsettled: dict[str, None] = {}  # URIs, in order.
        self._status: dict[str, str] = {}  # As sent.
        self._sources: dict[str, DiagnosticSource] = {}

    def show(self, name: str, source: DiagnosticSource) -> None:
        """Publishes a feature's diagnostics, in place of those that it showed before under this name."""
        self._sources[name] = source
        self.send_diagnostics()

    def send_diagnostics(self) -> None:
        self._marks = {}
        for mark in marks_of(self._state.findings.values()):
            self._marks.setdefault(mark.spot.file, []).append(mark)
        wanted = {uri: self._placed(file, uri) for file in self._marks for uri in self.uris(file)}
        for source in self._sources.values():
            for uri, diagnostics in source().items():
                wanted.setdefault(uri, []).extend(diagnostics)
        wanted = {place: items for uri in wanted for place, items in self._by_cell(uri, wanted[uri]).items()}
        for uri in dict.fromkeys([*wanted, *self._diagnostics]):
            if wanted.get(uri, []) != self._diagnostics.get(uri, []):
                self._client.send_diagnostics(uri, wanted.get(uri, []))
        self._diagnostics = wanted

    def follow_typing(self, document: Document) -> None:
        """Sends a buffer's diagnostics again, even if none moved, since the editor shifts marks by its own rules."""
        if document.notebook:  # Cells may have come, gone or moved.
            self.send_diagnostics()
        elif document.uri in self._diagnostics:
            own = self._placed(document.file, document.uri) if document.file in self._marks else []
            others = (item for source in self._sources.values() for item in source().get(document.uri, ()))
            self._diagnostics[document.uri] = [*own, *others]
            self._client.send_diagnostics(document.uri, self._diagnostics[document.uri])

    def resend_when_check_ends(self, uri: str) -> None:
        """Has the document's results sent when the check settles, even if they stay the same."""
        self._unsettled[uri] = None

    def send_results(self, settled: bool) -> None:
        if not self._client.wants_results:
            return
        wanted = {uri: lists for file, lists in lists_by_file(self._state).items() for uri in self.uris(file)}
        differing = dict.fromkeys(uri for uri in self._results | wanted if wanted.get(uri) != self._results.get(uri))
        self._results = wanted
        self._unsettled |= differing
        for uri in self._unsettled if settled else differing:
            self._client.send_results(uri, self._version(uri), wanted.get(uri, NOTHING), settled)
        if settled:
            self._unsettled = {}

    def send_status(self, is_busy: bool) -> None:
        if (status := status_of(self._state, is_busy)) != self._status:
            self._status = status
            self._client.send_status(self._state.spelled_root.as_uri(), status)

    def findings_at(self, document: Document, line: int) -> list[Finding]:
        """The findings behind the diagnostics on this line of the buffer, counted from 1."""
        places = ((mark, self._locate(mark.spot, document.uri)) for mark in self._marks.get(document.file, ()))
        return [mark.finding for mark, at in places if at and at.range.start.line < line <= at.range.end.line + 1]

    def _version(self, uri: str) -> int | None:
        """The version of the text that the results are about, which is not the buffer's once the user has typed on."""
        document = self._state.documents.get(uri)
        if document is None:
            return None
        saved = self._state.saved_file(document.file)
        reloaded = saved and document.holds(saved.source)
        return document.version if reloaded else document.saved_version

    def uris(self, file: str) -> list[str]:
        opened = [uri for uri, document in self._state.documents.items() if document.file == file]
        return opened or [(self._state.spelled_root / file).as_uri()]

    def _by_cell(self, uri: str, diagnostics: list[types.Diagnostic]) -> dict[str, list[types.Diagnostic]]:
        """A notebook that is not open has no cells to mark, so its diagnostics are at its top."""
        document = self._state.documents.get(uri)
        if document and document.notebook:
            return document.notebook.by_cell(diagnostics)
        return {uri: [moved(item, TOP) for item in diagnostics] if is_notebook(uri) else diagnostics}

    def _in_cell(self, place: types.Location) -> types.Location:
        document = self._state.documents.get(place.uri)
        if document and document.notebook:
            return document.notebook.located(place.range)
        return types.Location(place.uri, TOP) if is_notebook(place.uri) else place

    def _placed(self, file: str, uri: str) -> list[types.Diagnostic]:
        diagnostics = []
        for mark in self._marks[file]:
            if place := self._locate(mark.spot, uri):
                places = ((self._locate(spot, self.uris(spot.file)[0]), text) for spot, text in mark.related)
                related = [types.DiagnosticRelatedInformation(self._in_cell(at), text) for at, text in places if at]
                diagnostics.append(mark.as_diagnostic(place.range, related))
        return diagnostics

    def _locate(self, spot: Spot, uri: str) -> types.Location | None:
        document, saved = self._state.documents.get(uri), self._state.saved_file(spot.file)
        lines = document.lines if document else lines_of_source((saved and saved.source) or spot.source)
        found = spot.range_in(Buffer(lines, self._client.encoding))
        return types.Location(uri, found) if found else None
