"""A small edit of a file's text. Everything else in the file stays as it is, byte for byte."""

import codecs
import io
import tokenize
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from probemark.source.outline import Unit

EditKind = Literal[
    "replace", "operator", "add", "guard", "name-and-guard", "restore", "restore-part", "remove", "branch", "body"
]  # fmt: skip


@dataclass(frozen=True)
class SourceEdit:
    """Puts `lines` in the place of the lines `first` to `last`, counted from 1. An insertion has `last < first`."""

    first: int
    last: int
    lines: tuple[str, ...]
    kind: EditKind = field(compare=False)
    quoted: tuple[str, ...] = field(compare=False)  # The pieces of code that a description of it names.
    size: float = field(compare=False)  # Smaller edits are tried first. One token is about 1, a new statement 3.

    @property
    def growth(self) -> int:
        return len(self.lines) - (self.last - self.first + 1)

    def moved(self, line: int) -> int:
        """Where a line is after the edit."""
        return line + self.growth if line > self.last else line

    def applied(self, source: bytes) -> bytes:
        """The edited file, in its own encoding and line ends."""
        mark = codecs.BOM_UTF8 if source.startswith(codecs.BOM_UTF8) else b""
        old = source.removeprefix(mark).splitlines(keepends=True)
        encoding = tokenize.detect_encoding(io.BytesIO(b"\n".join(source.splitlines()[:2])).readline)[0]
        ends = (line[len(line.rstrip(b"\r\n")) :] for line in reversed(old[: self.first]))
        end = next(filter(None, ends), b"\n")
        is_open = not source.endswith((b"\n", b"\r"))
        if is_open:
            old[-1] += end
        new = [line.encode(encoding.removesuffix("-sig"), "backslashreplace") + end for line in self.lines]
        whole = mark + b"".join([*old[: self.first - 1], *new, *old[self.last :]])
        return whole.removesuffix(end) if is_open else whole


def smallest_first(edits: Iterable[SourceEdit]) -> list[SourceEdit]:
    """The edits in order of size, without repeats."""
    return list(dict.fromkeys(sorted(edits, key=lambda edit: edit.size)))


def text_of(unit: Unit, node: Any) -> str:
    return between(unit, start_of(node), end_of(node))


def start_of(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def end_of(node: Any) -> tuple[int, int]:
    return node.end_lineno, node.end_col_offset


def between(unit: Unit, start: tuple[int, int], end: tuple[int, int]) -> str:
    """The text between two places: each a line and a column in UTF-8 bytes, as in a syntax tree."""
    lines = [line.encode() for line in unit.outline.lines[start[0] - 1 : end[0]]]
    lines[-1] = lines[-1][: end[1]]
    return b"\n".join(lines)[start[1] :].decode()


def splice(unit: Unit, start: tuple[int, int], end: tuple[int, int], new: str, size: float) -> SourceEdit:
    """The edit that puts `new` between two places."""
    head = unit.outline.lines[start[0] - 1].encode()[: start[1]].decode()
    tail = unit.outline.lines[end[0] - 1].encode()[end[1] :].decode()
    lines = tuple((head + new + tail).split("\n"))
    return SourceEdit(start[0], end[0], lines, "replace", (between(unit, start, end), new), size)


def replace(unit: Unit, node: Any, new: str, size: float) -> SourceEdit:
    return splice(unit, start_of(node), end_of(node), new, size)


def indent_of(unit: Unit, statement: Any) -> str:
    line: str = unit.outline.lines[statement.lineno - 1]
    return line.removesuffix(line.lstrip())


def written(unit: Unit, value: Any, like: str = "") -> str:
    """A literal, with the quotes of `like`, or else those that the file prefers."""
    text, sample = repr(value), like or "\n".join(unit.outline.lines)
    is_plain = isinstance(value, str | bytes) and text.count("'") == 2 and '"' not in text
    return text.replace("'", '"') if is_plain and sample.count('"') >= sample.count("'") else text
