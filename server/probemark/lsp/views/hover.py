"""The hover on a target's name: its differences, and example inputs with their results."""

import re
from collections.abc import Iterator

from lsprotocol import types

from probemark.analysis.graph import Symbol
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.projects.state import DIFFERING, ProjectState
from probemark.lsp.views.lenses import lens_text, targets_in
from probemark.report.editor.labels import ADDRESS, LONGEST_CELL, Block, Table, hover_blocks
from probemark.report.tables.shown import HEADER, ShownTable, aligned

MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#!]|(?<=\w):(?=/)|(?<=www)\.")


def hover_at(state: ProjectState, document: Document, position: types.Position, client: Client) -> types.Hover | None:
    render = as_markdown if client.hover_markup == types.MarkupKind.Markdown else as_plain_text
    for symbol, place in targets_in(state, document, client.encoding):
        if place.start <= position <= place.end:
            text = "\n\n".join(map(render, _blocks(state, document, symbol)))
            return types.Hover(types.MarkupContent(client.hover_markup, text), place)
    return None


def _blocks(state: ProjectState, document: Document, symbol: Symbol) -> Iterator[Block]:
    heading = lens_text(state, document, symbol, "without example")
    yield f"probemark: {heading}"
    results = (finding.result for finding in state.findings.values())
    users = [item for item in results if item.cause and item.cause.symbol == symbol and item.verdict in DIFFERING]
    yield from hover_blocks(state.result(symbol), state.surveys.get(symbol), state.witnesses_of(symbol), users)
    if "pm1:" in heading:
        yield ADDRESS
    if (saved := state.saved_file(symbol.file)) and saved.interpreter:
        yield f"Runs in {saved.interpreter.executable} ({saved.interpreter.origin})."


def as_markdown(block: Block) -> str:
    if isinstance(block, ShownTable):
        return _marked_table(block)
    if isinstance(block, str):
        return _escaped(_one_line(block))
    header, *body = _padded(block)
    rows = [[text + padding for text, padding in header], ["-" * len(text + padding) for text, padding in header]]
    rows += [[_code(text) + padding for text, padding in row] for row in body]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _marked_table(table: ShownTable) -> str:
    """A header is bold anyway, so a marked cell has a sign too."""
    rows = [
        [
            f"**{_code(_cell(text))}** ◀" if (row, at) in table.marked else _escaped(_cell(text))
            for at, text in enumerate(cells)
        ]
        for row, cells in enumerate((table.columns, *table.rows), HEADER)
    ]
    rows.insert(1, ["---"] * len(table.columns))
    return f"*{_escaped(_one_line(table.title))}*\n\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_plain_text(block: Block) -> str:
    if isinstance(block, ShownTable):
        return "\n".join([block.title, *("  ".join(text for text, _ in row).rstrip() for row in aligned(block))])
    if isinstance(block, str):
        return block
    return "\n".join("  ".join(text + padding for text, padding in row).rstrip() for row in _padded(block))


def _padded(table: Table) -> list[list[tuple[str, str]]]:
    """Each cell's text and the spaces that line it up, since terminal editors draw no tables and hide the markup."""
    cells = [list(map(_cell, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [[(text, " " * (width - len(text))) for text, width in zip(row, widths, strict=True)] for row in cells]


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _cell(text: str) -> str:
    text = _one_line(text)
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def _code(text: str) -> str:
    """A code span, or escaped text if it has a bar or a backtick, on which renderers disagree in a table."""
    return _escaped(text) if not text.strip() or "|" in text or "`" in text else f"`{text}`"


def _escaped(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
