"""Positions and text, without a server."""

import pytest
from lsprotocol import types

from probemark.lsp.editor.text import Buffer, lines_of
from probemark.lsp.views.hover import as_markdown, as_plain_text

SAVED = 'import os\n\x0c\nNOTE = "a\u2028b"\n\ndef größe(unit):\n    return "größe📦" + unit\n'


def span(found):
    return found and (found.start.line + 1, found.start.character, found.end.character)


@pytest.mark.parametrize(
    ("encoding", "name_end", "line_end"), [("utf-8", 11, 31), ("utf-16", 9, 27), ("utf-32", 9, 26)]
)
@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_columns_are_counted_as_the_editor_counts_them(encoding, name_end, line_end, line_break):
    text = SAVED.replace("\n", line_break)
    buffer = Buffer(lines_of(text), encoding)
    assert span(buffer.name_range(text.encode(), "größe")) == (5, 4, name_end)
    assert span(buffer.line_range(text.encode(), 6)) == (6, 4, line_end)


@pytest.mark.parametrize(
    ("before", "after", "name", "line"),
    [
        ("import os\n", "", (4, 4, 9), 5),
        ("def größe(unit):\n", "@cache\nasync def größe(\n    unit,\n):\n", (6, 10, 15), 9),
        ("+ unit", "+ unit + unit", (5, 4, 9), 6),
        ("def größe", "def size", None, 6),
        ('    return "größe📦" + unit\n', "", (5, 4, 9), None),
    ],
)
def test_places_follow_unsaved_edits(before, after, name, line):
    buffer = Buffer(lines_of(SAVED.replace(before, after)), types.PositionEncodingKind.Utf16)
    assert span(buffer.name_range(SAVED.encode(), "größe")) == name
    assert (span(buffer.line_range(SAVED.encode(), 6)) or [None])[0] == line


def test_a_results_text_stays_text():
    table = [("Example", "Result"), ("f('a|b')", "`![x](http://x)<b>"), ("f('*')", "one\ntwo\x1b")]
    rows = [[cell.strip() for cell in line[2:-2].split(" | ")] for line in as_markdown(table).split("\n")]
    assert rows[2:] == [[r"f('a\|b')", r"\`\!\[x\](http\://x)\<b\>"], ["`f('*')`", r"`one\ntwo\x1b`"]]
    assert as_plain_text(table).split("\n")[1] == "f('a|b')  `![x](http://x)<b>"
