"""The editor's buffers, and the two spellings of a file: the editor's URI and the project's name."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.uris import to_fs_path

from probemark.lsp.editor.notebooks import Notebook
from probemark.lsp.editor.text import lines_of, lines_of_source
from probemark.source.layout import NEVER_SOURCE, read_disk
from probemark.source.notebooks import as_source
from probemark.source.source_file import is_source_on_disk

NOT_OPEN = -1  # In place of a version.


@dataclass
class Document:
    uri: str
    file: str
    text: str
    version: int
    saved_version: int
    notebook: Notebook | None = None  # Then `text` is its code, and editors know only its cells.

    @property
    def lines(self) -> tuple[str, ...]:
        return lines_of(self.text)

    def workspace_edit(self, edits: list[types.TextEdit], is_versioned: bool = False) -> types.WorkspaceEdit:
        """The edits, each in its cell if this is a notebook."""
        own = self.version if self.version != NOT_OPEN else None
        by_text: dict[tuple[str, int | None], list[types.TextEdit]] = {} if self.notebook else {(self.uri, own): edits}
        if self.notebook:
            for cell, edit in self.notebook.edits_by_cell(edits):
                by_text.setdefault((cell.uri, cell.version), []).append(edit)
        if not is_versioned:
            return types.WorkspaceEdit(changes={uri: changes for (uri, _), changes in by_text.items()})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version), changes)
                for (uri, version), changes in by_text.items()
            ]
        )

    def holds(self, source: bytes | None) -> bool:
        return source is not None and self.lines == lines_of_source(source)

    def as_source(self, path: Path) -> bytes:
        """The text as bytes: those on disk if they match it, since they have the file's encoding."""
        on_disk = as_source(self.file, read_disk(path))
        return on_disk if on_disk and self.holds(on_disk) else self.text.encode(errors="replace")


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path and "\0" not in path else None


def source_path(uri: str) -> Path | None:
    """The real path, or None for what is never checked: other languages, unsaved buffers, installed packages."""
    with contextlib.suppress(OSError, RuntimeError):
        path = path_of(uri)
        path = path and path.resolve()
        if path and is_source_on_disk(path) and NEVER_SOURCE.isdisjoint(path.parts):
            return path
    return None


def root_as_spelled(root: Path, spelled: Path) -> Path:
    """The way to `root` that the editor took to a path in it, which may lead through a link."""
    return next((folder for folder in (spelled, *spelled.parents) if folder.resolve() == root), root)
