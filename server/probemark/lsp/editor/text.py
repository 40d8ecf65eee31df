"""Finds a place of a saved file in the buffer as it is now, and counts columns as the editor does."""

import difflib
import functools
import re
from dataclasses import dataclass

from lsprotocol import types

from probemark.source.outline import outline_of
from probemark.source.syntax import Unparsable, decode
from probemark.source.text_files import LINE_END

MOST_LINE_PAIRS = 25_000_000  # Beyond this a diff would hold up typing.

Lines = tuple[str, ...]


@dataclass(frozen=True)
class Buffer:
    """Lines that come in count from 1, as in results. Ranges that go out are the protocol's."""

    lines: Lines
    encoding: str

    def name_range(self, source: bytes, target: str) -> types.Range | None:
        """Where the name of a target of `source` is now, or None once it has been deleted or renamed."""
        if not defines(source, target):
            return None
        outline = outline_of(source)
        line, word = outline.name_position(target)[0], target.rpartition(".")[2]
        is_defined = outline.kind_of(target) in ("function", "class")
        pattern = re.compile((r"\b(?:def|class)\s+" if is_defined else r"\b") + rf"({re.escape(word)})\b")
        if not pattern.search(outline.lines[line - 1]):
            return self.line_range(source, line)
        moved, typed = _match_lines(lines_of_source(source), self.lines)
        here = [moved[line - 1]] if line - 1 in moved else []
        for index in [*here, *sorted(typed, key=lambda index: abs(index - line))]:
            if match := pattern.search(self.lines[index]):
                return types.Range(self._position(index, match.start(1)), self._position(index, match.end(1)))
        return None

    def line_range(self, source: bytes, line: int) -> types.Range | None:
        """Where a line of `source` is now, without its indentation, or None once it has been deleted."""
        saved = lines_of_source(source)
        index = _match_lines(saved, self.lines)[0].get(min(max(line, 1), len(saved)) - 1)
        if index is None:
            return None
        text = self.lines[index]
        return types.Range(self._position(index, len(text) - len(text.lstrip())), self._position(index, len(text)))

    def end_of(self, index: int) -> types.Position:
        return self._position(index, len(self.lines[index]))

    def _position(self, index: int, column: int) -> types.Position:
        before = self.lines[index][:column]
        if self.encoding == "utf-8":
            column = len(before.encode("utf-8", "surrogatepass"))
        elif self.encoding != "utf-32":
            column = len(before.encode("utf-16-le", "surrogatepass")) // 2
        return types.Position(index, column)


def defines(source: bytes, name: str) -> bool:
    try:
        return name in outline_of(source).names
    except Unparsable:
        return False


@functools.lru_cache(maxsize=64)
def lines_of(text: str) -> Lines:
    return tuple(LINE_END.split(text.removeprefix("\ufeff")))


@functools.lru_cache(maxsize=64)
def lines_of_source(source: bytes) -> Lines:
    try:
        return lines_of(decode(source))
    except (SyntaxError, ValueError, LookupError):
        return lines_of(source.decode(errors="replace"))


@functools.lru_cache(maxsize=32)
def _match_lines(saved: Lines, live: Lines) -> tuple[dict[int, int], list[int]]:
    """The index in `live` of each saved line that is still there, and the indexes of the lines typed since."""
    shortest = min(len(saved), len(live))
    head = next((index for index in range(shortest) if saved[index] != live[index]), shortest)
    tail = next((index for index in range(shortest - head) if saved[~index] != live[~index]), shortest - head)
    lines = {index: index for index in range(head)}
    lines.update((len(saved) - back, len(live) - back) for back in range(1, tail + 1))
    old, new = saved[head : len(saved) - tail], live[head : len(live) - tail]
    if len(old) * len(new) > MOST_LINE_PAIRS:
        return lines, list(range(head, head + len(new)))
    typed: list[int] = []
    for tag, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        after = range(head + new_start, head + new_end)
        if old_end - old_start == len(after):
            lines.update(zip(range(head + old_start, head + old_end), after, strict=True))
        if tag != "equal":
            typed += after
    return lines, typed
