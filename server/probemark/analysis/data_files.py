"""Which statements name a data file that differs between two versions. Those count as edited."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from probemark.source.outline import Unit
from probemark.source.version import Version

# Opened by C code, which sees the work tree in both versions.
DATABASE = b"SQLite format 3\0"
COMPILED = (".so", ".pyd", ".dylib", ".pyc")
WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class DataEdits:
    def __init__(self, old: Version, new: Version) -> None:
        named = (file for file in {*old.overlay, *new.overlay} if not file.endswith((".py", *COMPILED)))
        differing = (file for file in named if not file.startswith(".probemark/") and old.read(file) != new.read(file))
        self.files = sorted(file for file in differing if not (new.read(file) or b"").startswith(DATABASE))
        self._new = new
        # By source file: the last parts of a path that would mean one of the data files there.
        self._names: dict[str, dict[str, list[str]]] = {}
        for data in self.files:
            for file, name in self._search(data):
                self._names.setdefault(file, {}).setdefault(name, []).append(data)

    def readers(self) -> list[str]:
        """The source files that name any of them."""
        return list(self._names)

    def named_in(self, file: str) -> list[str]:
        return sorted({data for files in self._names.get(file, {}).values() for data in files})

    def mentions(self, file: str, unit: Unit) -> list[tuple[ast.stmt, str]]:
        """Each statement of the unit that names one of the data files, with that file."""
        names = self._names.get(file)
        if not names or unit.kind not in ("function", "variable"):
            return []
        return [(statement, data) for statement, end in _path_ends(unit.node) for data in names.get(end, ())]

    def _search(self, data: str) -> Iterator[tuple[str, str]]:
        """By its own name; or, where that is computed, by its folder's in a file that spells its suffix too."""
        folder, name = posixpath.split(data)
        for end, also in ((name, ""), (posixpath.basename(folder), posixpath.splitext(name)[1])):
            word = max(WORD.findall(end), key=len, default="")
            for file in self._new.sources_with(word) if end and (also or end == name) else ():
                source = self._new.read(file) or b""
                is_spelt = (end.encode() if end.isascii() else b"") in source and also.encode(errors="ignore") in source
                outline = self._new.outline(file) if is_spelt else None
                ends = {found for _, found in _path_ends(outline.tree)} if outline else set()
                # A file that names a sibling outright does not compute its names.
                if end in ends and (end == name or not any(_is_named(found, also) for found in ends)):
                    yield file, end


def _is_named(end: str, suffix: str) -> bool:
    return end.endswith(suffix) and bool(re.fullmatch(r"\w[\w .-]*", end))


def _path_ends(node: Any, statement: Any = None) -> Iterator[tuple[ast.stmt, str]]:
    """What follows the last slash of each text, or precedes it if the rest is a pattern."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        parts = [part for part in re.split(r"[/\\]", node.value) if part and not re.search(r"[*{%]", part)]
        yield from ((statement, part) for part in parts[-1:])
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from _path_ends(child, node if isinstance(node, ast.stmt) else statement)
