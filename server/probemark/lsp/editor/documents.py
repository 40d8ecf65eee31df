"""The editor's buffers, and the two spellings of a file: the editor's URI and the project's name."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from pygls.uris import to_fs_path

from probemark.lsp.editor.text import lines_of, lines_of_source
from probemark.source.layout import NEVER_SOURCE, read_disk
from probemark.source.source_file import is_source_on_disk


@dataclass
class Document:
    uri: str
    file: str
    text: str
    version: int
    saved_version: int

    @property
    def lines(self) -> tuple[str, ...]:
        return lines_of(self.text)

    def holds(self, source: bytes | None) -> bool:
        return source is not None and self.lines == lines_of_source(source)

    def as_source(self, path: Path) -> bytes:
        """The text as bytes: those on disk if they match it, since they have the file's encoding."""
        on_disk = read_disk(path)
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
