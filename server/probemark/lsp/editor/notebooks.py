"""An open notebook as the one text that the engine knows, and the way between that text's lines and its cells."""

import copy
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from probemark.protocol.notebooks.cells import CellLayout, text_of_cells

T = TypeVar("T", types.Diagnostic, types.CodeLens, types.Hover)
SYNC = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook(types.NotebookDocumentFilterPattern("**/*.ipynb"))], save=True
)
TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


class Cell(NamedTuple):
    uri: str
    version: int | None
    first: int  # The index of its first line in the whole text.
    lines: int

    def holds(self, place: types.Range) -> bool:
        return self.first <= place.start.line < self.first + self.lines

    def to_text(self, place: types.Range) -> types.Range:
        return _shifted(place, self.first)

    def from_text(self, place: types.Range) -> types.Range:
        return _shifted(place, -self.first)


@dataclass(frozen=True)
class Notebook:
    uri: str
    version: int
    text: str
    cells: tuple[Cell, ...]  # Those of code.

    def cell_at(self, place: types.Range) -> Cell | None:
        """What lies before all cells, as a mark on the whole file does, belongs to the first."""
        before = [cell for cell in self.cells if cell.first <= place.start.line]
        return before[-1] if before else next(iter(self.cells), None)

    def located(self, place: types.Range) -> types.Location:
        cell = self.cell_at(place)
        if cell is None or not cell.holds(place):
            return types.Location(cell.uri if cell else self.uri, TOP)
        return types.Location(cell.uri, cell.from_text(place))

    def by_cell(self, diagnostics: list[types.Diagnostic]) -> dict[str, list[types.Diagnostic]]:
        found: dict[str, list[types.Diagnostic]] = {}
        for item in diagnostics:
            place = self.located(item.range)
            found.setdefault(place.uri, []).append(moved(item, place.range))
        return found

    def edits_by_cell(self, edits: list[types.TextEdit]) -> Iterator[tuple[Cell, types.TextEdit]]:
        """Lines that are added at the very end of a cell come after its last line, which has no line end."""
        for edit in edits:
            if cell := self.cell_at(edit.range):
                place = cell.from_text(edit.range)
                is_at_end = place.start.line >= cell.lines
                text = edit.new_text.removesuffix("\n") if place.end.line >= cell.lines else edit.new_text
                yield cell, types.TextEdit(place, "\n" + text if is_at_end else text)


class OpenNotebooks:
    """Keeps the text of each cell. Editors send a cell's edits in parts, which pygls would take for its whole text."""

    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._texts: dict[str, str] = {}

    def open(self, params: types.DidOpenNotebookDocumentParams) -> Notebook:
        self._texts |= {item.uri: item.text for item in params.cell_text_documents}
        return self._read(params.notebook_document.uri)

    def change(self, params: types.DidChangeNotebookDocumentParams) -> Notebook:
        cells = params.change.cells
        if cells and cells.structure:
            self._forget(cells.structure.did_close or ())
            self._texts |= {item.uri: item.text for item in cells.structure.did_open or ()}
        for item in (cells and cells.text_content) or ():
            for change in item.changes:
                self._texts[item.document.uri] = self._changed(self._texts.get(item.document.uri, ""), change)
        return self._read(params.notebook_document.uri)

    def close(self, params: types.DidCloseNotebookDocumentParams) -> str:
        """Returns the notebook's URI."""
        self._forget(params.cell_text_documents)
        return params.notebook_document.uri

    def _forget(self, cells: Iterable[types.TextDocumentIdentifier]) -> None:
        for cell in cells:
            self._texts.pop(cell.uri, None)

    def _changed(self, text: str, change: types.TextDocumentContentChangeEvent) -> str:
        if not isinstance(change, types.TextDocumentContentChangePartial):
            return change.text
        lines = io.StringIO(text, newline="").readlines()
        place = self._server.workspace.position_codec.range_from_client_units([*lines, ""], change.range)
        start, end = (sum(map(len, lines[: at.line])) + at.character for at in (place.start, place.end))
        return text[:start] + change.text + text[end:]

    def _read(self, uri: str) -> Notebook:
        workspace = self._server.workspace
        notebook = workspace.get_notebook_document(notebook_uri=uri)
        numbered = enumerate(notebook.cells if notebook else (), 1)
        code = {number: cell.document for number, cell in numbered if cell.kind == types.NotebookCellKind.Code}
        text = text_of_cells((number, self._texts.get(cell, "")) for number, cell in code.items())
        starts = [*CellLayout(text).markers, text.count("\n") + 1]
        cells = (
            Cell(cell, workspace.get_text_document(cell).version, start, end - start - 1)
            for cell, start, end in zip(code.values(), starts, starts[1:], strict=False)
        )
        return Notebook(uri, notebook.version if notebook else 0, text, tuple(cells))


def moved(item: T, place: types.Range) -> T:
    """A copy of a diagnostic, a lens or a hover with another range."""
    other = copy.copy(item)
    other.range = place
    return other


def _shifted(place: types.Range, lines: int) -> types.Range:
    start, end = (types.Position(max(item.line + lines, 0), item.character) for item in (place.start, place.end))
    return types.Range(start, end)
