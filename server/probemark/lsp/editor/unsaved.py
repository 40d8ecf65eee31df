"""Tells whether a buffer holds code that has not been saved, and so is not what runs. Comments are no code."""

import itertools

from probemark.lsp.editor.text import Buffer, Lines, defines, lines_of_source
from probemark.source.outline import outline_of


def has_unsaved_code(lines: Lines, saved: bytes) -> bool:
    return lines != lines_of_source(saved) and _code(lines) != _code(lines_of_source(saved))


def is_unsaved(lines: Lines, saved: bytes, name: str) -> bool:
    """Whether the buffer has other code for this function or class. It need not parse."""
    if lines == lines_of_source(saved):
        return False
    place = Buffer(lines, "utf-32").name_range(saved, name)
    if place is None:
        return defines(saved, name) or has_unsaved_code(lines, saved)
    return _block(lines, place.start.line) != _block(
        lines_of_source(saved), outline_of(saved).name_position(name)[0] - 1
    )


def _block(lines: Lines, index: int) -> list[str]:
    """The code of the definition whose name is on this line, with its decorators."""

    def is_inside(line: str) -> bool:
        return _indent(line) > _indent(lines[index]) or line.lstrip().startswith(")")

    above = itertools.takewhile(lambda line: line.lstrip().startswith("@"), filter(_is_code, reversed(lines[:index])))
    return [*above, lines[index], *itertools.takewhile(is_inside, filter(_is_code, lines[index + 1 :]))]


def _code(lines: Lines) -> list[str]:
    return list(filter(_is_code, lines))


def _is_code(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
