"""A version in which some definitions are as the baseline has them, and all other edits stand."""

from collections.abc import Iterable
from pathlib import Path

from probemark.analysis.edits import OLD, Edits
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.source.outline import MODULE, Unit
from probemark.source.text_files import encoded
from probemark.source.version import Version

Span = tuple[int, int]  # A slice of a file's lines.


def reverted(edits: Edits, symbols: Iterable[Symbol]) -> Version | None:
    """The new version with these symbols of the baseline put back. None if one has no place in the new text."""
    old, new = edits.graphs
    splices: dict[str, dict[Span, dict[Unit, None]]] = {}
    for symbol in symbols:
        outline = new.version.outline(symbol.file)
        if symbol.name == MODULE or edits.counterpart(OLD, symbol) != symbol or outline is None:
            return None
        before, after = old.units(symbol), new.units(symbol)
        if not after:  # It goes back in at the end of its class, or of the file.
            home = symbol.owner and new.definition(symbol.owner)
            last = home.node.end_lineno if home else len(outline.lines)
            spans = [(last, last) for _ in before if home or not symbol.owner]
        elif old.kind(symbol) not in ("function", "variable"):
            continue
        elif list(map(_kind_and_indent, before)) == list(map(_kind_and_indent, after)):
            spans = [(unit.first_line - 1, unit.node.end_lineno) for unit in after]
        else:
            return None
        for span, unit in zip(spans, before, strict=False):
            splices.setdefault(symbol.file, {}).setdefault(span, {})[unit] = None
    try:
        files = {file: _spliced(new.version, file, parts) for file, parts in splices.items()}
    except UserError:  # The file has another encoding now.
        return None
    version = new.version.with_files(files)
    return version if files and all(map(version.outline, files)) else None


def _kind_and_indent(unit: Unit) -> tuple[str, str]:
    return unit.kind, unit.outline.lines[unit.node.lineno - 1][: unit.node.col_offset]


def _spliced(version: Version, file: str, splices: dict[Span, dict[Unit, None]]) -> bytes:
    """The file's content with each span of lines replaced by the text of its units."""
    outline = version.outline(file)
    assert outline is not None
    lines = list(outline.lines)
    for start, end in sorted(splices, reverse=True):
        lines[start:end] = [unit.text for unit in sorted(splices[start, end], key=lambda unit: unit.first_line)]
    return encoded("\n".join([*lines, ""]), Path(file))
