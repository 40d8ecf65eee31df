"""Mistakes in the edited lines of a data file."""

import re
from collections import Counter

MOST_LINES = 5
COMMENT_OR_BLANK = re.compile(rb"\s*((#|--|//|;).*)?")
NUMBER, WORD = re.compile(rb"\d+(?!.*\d)"), re.compile(rb"[A-Za-z]+(?!.*[A-Za-z])")
TOKEN = re.compile(rb"\w+|[^\s,\"']")


def spoiled_contents(content: bytes, other: bytes) -> list[list[bytes]]:
    """For each line that `other` lacks, this content with a mistake in that line, in a few ways.

    If the two differ only in comments, layout or order, it is enough that the file matters at all.
    """
    lines, others = (text.splitlines(keepends=True) for text in (content, other))
    if sorted(_tokens(lines)) == sorted(_tokens(others)) and (
        _tokens(lines) == _tokens(others) or _rows(lines) == _rows(others)
    ):
        return [[b"", content + b"\n\x00"]] if content.strip() else []
    return [
        [b"".join([*lines[:at], wrong, *lines[at + 1 :]]) for wrong in _wrong_lines(lines[at])]
        for at in edited_lines(lines, others)[:MOST_LINES]
    ]


def edited_lines(lines: list[bytes], others: list[bytes]) -> list[int]:
    """The positions of the lines that the other version lacks, but for comments and blank ones."""
    extra = Counter(lines) - Counter(others)
    positions = [at for at, line in enumerate(lines) if line in extra]
    if not extra and Counter(lines) == Counter(others):  # They have only changed places.
        positions = [at for at, line in enumerate(lines) if line != others[at]]
    return [at for at in positions if not COMMENT_OR_BLANK.fullmatch(lines[at].rstrip())]


def _wrong_lines(line: bytes) -> list[bytes]:
    """A line with a number that is off by one; if it has none, with another word, or left out."""
    if NUMBER.search(line):
        return [NUMBER.sub(lambda found, step=step: b"%d" % (int(found[0][:18]) + step), line) for step in (1, -1)]  # type: ignore[misc]
    return [WORD.sub(rb"\g<0>x", line), b""]


def _tokens(lines: list[bytes]) -> list[bytes]:
    return [token for line in lines if not COMMENT_OR_BLANK.fullmatch(line.rstrip()) for token in TOKEN.findall(line)]


def _rows(lines: list[bytes]) -> list[list[bytes]]:
    return sorted(filter(None, (_tokens([line]) for line in lines)))
