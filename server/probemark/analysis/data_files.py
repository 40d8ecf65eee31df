"""Which statements name a data file that differs between two versions. Those count as edited."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from probemark.source.memo import cached_on_first_argument
from probemark.source.outline import Unit
from probemark.source.version import Version

# Opened by C code, which sees the work tree in both versions.
SQLITE_HEADER = b"SQLite format 3\0"
COMPILED_SUFFIXES = (".so", ".pyd", ".dylib", ".pyc")
WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
PROSE_SUFFIXES = (".md", ".rst", "")
INCLUDING_SUFFIXES = (
    ".html",
    ".htm",
    ".j2",
    ".jinja",
    ".jinja2",
    ".mako",
    ".xml",
    ".xsd",
    ".yaml",
    ".yml",
    ".sql",
    ".json",
    ".toml",
    ".ini",
    ".cfg",
    ".conf",
)
MOST_INCLUDERS = 500
LISTS_A_FOLDER = re.compile(rb"\b(listdir|scandir|iterdir|walk)\(|glob\(\s*[\"'][*/]+[\"']")
FINDS_ITS_FILES = re.compile(rb"__file__|\bresources\b|pkgutil|Loader\(|Templates\(")

Reader = tuple[str, str]  # A source file, and the last part of a path in it.


class DataEdits:
    """The data files that differ between two versions, and the source files that name them."""

    def __init__(self, old: Version, new: Version) -> None:
        files = {file for file in {*old.overlay, *new.overlay} if not (old.holds_code(file) or new.holds_code(file))}
        named = (file for file in files if not file.endswith(COMPILED_SUFFIXES))
        differing = (file for file in named if not file.startswith(".probemark/") and old.read(file) != new.read(file))
        self.files = sorted(file for file in differing if not (new.read(file) or b"").startswith(SQLITE_HEADER))
        self._new = new
        # By source file: the last parts of a path that would mean one of the data files there.
        self._names: dict[str, dict[str, list[str]]] = {}
        for data in self.files:
            for file, name in self._find_readers(data):
                self._names.setdefault(file, {}).setdefault(name, []).append(data)

    def readers(self) -> list[str]:
        """The source files that name an edited data file."""
        return list(self._names)

    def named_in(self, file: str) -> list[str]:
        """The edited data files that this source file names."""
        return sorted({data for files in self._names.get(file, {}).values() for data in files})

    def mentions(self, file: str, unit: Unit) -> list[tuple[ast.stmt, str]]:
        """Each statement of the unit that names one of the data files, with that file."""
        names = self._names.get(file)
        if not names or unit.kind not in ("function", "variable"):
            return []
        return [(statement, data) for statement, end in _path_ends(unit.node) for data in names.get(end, ())]

    def unclaimed(self) -> list[str]:
        """The edited data files that no code was found to read."""
        claimed = {data for names in self._names.values() for files in names.values() for data in files}
        return [data for data in self.files if data not in claimed]

    def _find_readers(self, data: str) -> list[Reader]:
        """Each source file that may read this data file, with the last part of the path by which it does."""
        folder, name = posixpath.split(data)
        suffix = posixpath.splitext(name)[1]
        found = [reader for file in (data, *self._includers(data)) for reader in self._naming(posixpath.basename(file))]
        is_prose = suffix in PROSE_SUFFIXES
        for above in filter(None, folder.split("/")[-2:]):
            for file, end in self._naming(above):
                source = self._new.read(file) or b""
                is_computed = bool(suffix and re.search(rb"""["'*}s]%b["']""" % re.escape(suffix).encode(), source))
                is_listed = above == posixpath.basename(folder) and bool(LISTS_A_FOLDER.search(source))
                if is_computed or is_listed or (not found and not is_prose and FINDS_ITS_FILES.search(source)):
                    found.append((file, end))
        if start := re.match(r"[^._-]+[._-](?=.*\.)", name):  # As in `f"config.{stage}.json"`.
            found += [reader for reader in self._naming(start[0]) if (reader[0], suffix) in self._naming(suffix)]
        return found or [
            reader for end in (suffix, posixpath.splitext(name)[0]) for reader in self._nearby(end, folder)
        ]

    @cached_on_first_argument
    def _naming(self, end: str) -> list[Reader]:
        """The source files in which a text ends with this name of a file or folder."""
        files = self._new.sources_with(max(WORD.findall(end), key=len, default="")) if end else []
        needle = end.encode() if end.isascii() else b""
        outlines = ((file, self._new.outline(file)) for file in files if needle in (self._new.read(file) or b""))
        return [
            (file, end)
            for file, outline in outlines
            if outline and any(end == found for _, found in _path_ends(outline.tree))
        ]

    def _nearby(self, end: str, folder: str) -> list[Reader]:
        """Those of them that lie beside the folder's files, and that look for files beside themselves."""
        beside = (reader for reader in self._naming(end) if posixpath.dirname(reader[0]) == folder)
        return [(file, end) for file, _ in beside if FINDS_ITS_FILES.search(self._new.read(file) or b"")]

    def _includers(self, data: str) -> list[str]:
        """The files of the same kind that name this one, or name one that does, as templates name their base."""
        suffix, found = posixpath.splitext(data)[1], [data]
        alike = sorted(file for file in self._new.listed if suffix in INCLUDING_SUFFIXES and file.endswith(suffix))
        for included in found:
            name = posixpath.basename(included).encode(errors="replace")
            found += [
                file for file in alike[:MOST_INCLUDERS] if file not in found and name in (self._new.read(file) or b"")
            ]
        return found[1:]


def _path_ends(node: Any, statement: Any = None) -> Iterator[tuple[ast.stmt, str]]:
    """For each string below the node, read as a path: its statement, and its last part that is not a pattern.

    A pattern such as `*.json` also gives its suffix.
    """
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        parts = [part for part in re.split(r"[/\\]", node.value) if part]
        plain = [part for part in parts if not re.search(r"[*{%]", part)]
        suffixes = [posixpath.splitext(part)[1] for part in parts[-1:] if part not in plain]
        yield from ((statement, part) for part in (*plain[-1:], *suffixes))
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from _path_ends(child, node if isinstance(node, ast.stmt) else statement)
