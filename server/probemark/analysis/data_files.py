"""Which statements name a data file that differs between two versions. Those count as edited."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from probemark.source.outline import Unit
from probemark.source.version import Version

# Opened by C code, which sees the work tree in both versions.
SQLITE_HEADER = b"SQLite format 3\0"
COMPILED_SUFFIXES = (".so", ".pyd", ".dylib", ".pyc")
WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)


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

    def _find_readers(self, data: str) -> Iterator[tuple[str, str]]:
        """Each source file that names this data file, with the last part of the path by which it does.

        A file that spells only the data file's folder and suffix counts too, since it may compute the name.
        """
        folder, name = posixpath.split(data)
        for end, suffix in ((name, ""), (posixpath.basename(folder), posixpath.splitext(name)[1])):
            if not end or (end != name and not suffix):
                continue
            needles = (end.encode() if end.isascii() else b"", suffix.encode(errors="ignore"))
            for file in self._new.sources_with(max(WORD.findall(end), key=len, default="")):
                source = self._new.read(file) or b""
                outline = self._new.outline(file) if all(needle in source for needle in needles) else None
                ends = {found for _, found in _path_ends(outline.tree)} if outline else set()
                # A file that names a sibling outright does not compute its names.
                siblings = (found for found in ends if found.endswith(suffix) and re.fullmatch(r"\w[\w .-]*", found))
                if end in ends and (end == name or not any(siblings)):
                    yield file, end


def _path_ends(node: Any, statement: Any = None) -> Iterator[tuple[ast.stmt, str]]:
    """For each string below the node, read as a path: its statement, and its last part that is not a pattern."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        parts = [part for part in re.split(r"[/\\]", node.value) if part and not re.search(r"[*{%]", part)]
        yield from ((statement, part) for part in parts[-1:])
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from _path_ends(child, node if isinstance(node, ast.stmt) else statement)
