"""The hover on a target's name: its differences, and example inputs with their results."""

from __future__ import annotations

import re
from collections.abc import Sequence

from lsprotocol import types

from probemark.analysis.graph import Symbol
from probemark.lsp.editor.documents import Document
from probemark.lsp.projects.state import State
from probemark.lsp.views.lenses import summary, targets_in

MOST_ROWS = 8
LONGEST_CELL = 160
HOLDS = {True: "holds", False: "violated", None: "not run"}
MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#!]|(?<=\w):(?=/)|(?<=www)\.")

Table = Sequence[Sequence[str]]  # The first row is the header.


def hover_at(
    state: State, document: Document, position: types.Position, encoding: str, markup: types.MarkupKind
) -> types.Hover | None:
    for symbol, place in targets_in(state, document, encoding):
        if place.start <= position <= place.end:
            render = as_markdown if markup == types.MarkupKind.Markdown else as_plain_text
            return types.Hover(types.MarkupContent(markup, "\n\n".join(map(render, _blocks(state, symbol)))), place)
    return None


def _blocks(state: State, symbol: Symbol) -> list[str | Table]:
    result, survey, saved = state.result(symbol), state.survey(symbol), state.saved_file(symbol.file)
    blocks: list[str | Table] = [f"probemark: {summary(state, symbol)}"]
    if result and result.differences:
        rows = [(_input(item.setup, item.call), item.old, item.new, item.aspect) for item in result.differences]
        before = "Witnessed" if result.verdict == "violated" else "Was"
        blocks.append([("Input", before, "Now", "Differs in"), *rows[:MOST_ROWS]])
    elif result and result.verdict not in ("same", "added"):
        blocks.append(result.message)
    elif survey and survey.reason:
        blocks.append(survey.message)
    witnesses = [
        (entry.summary, entry.record.expected.shown, HOLDS[outcome.holds if outcome else None], entry.record.note)
        for entry, outcome in state.witnesses_of(symbol)
        if entry.record.expected
    ]
    if witnesses:
        blocks.append([("Witness", "Expected", "State", "Note"), *witnesses[:MOST_ROWS]])
    if examples := survey.examples if survey else result.examples if result else ():
        blocks.append([("Example", "Result"), *((item.summary, item.result) for item in examples[:MOST_ROWS])])
    if saved and saved.interpreter:
        blocks.append(f"Runs in {saved.interpreter.executable} ({saved.interpreter.origin}).")
    return blocks


def _input(setup: str, call: str) -> str:
    """Imports say nothing that the call does not."""
    statements = [line.strip() for line in setup.split("\n") if not line.startswith(("import ", "from "))]
    shown = "; ".join(filter(None, [*statements, call]))
    return shown if len(shown) <= LONGEST_CELL else "…" + shown[1 - LONGEST_CELL :]


def as_markdown(block: str | Table) -> str:
    if isinstance(block, str):
        return _escaped(_one_line(block))
    header, *body = _padded(block)
    rows = [[text + padding for text, padding in header], ["-" * len(text + padding) for text, padding in header]]
    rows += [[_code(text) + padding for text, padding in row] for row in body]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_plain_text(block: str | Table) -> str:
    if isinstance(block, str):
        return block
    return "\n".join("  ".join(text + padding for text, padding in row).rstrip() for row in _padded(block))


def _padded(table: Table) -> list[list[tuple[str, str]]]:
    """Terminal editors draw no tables and hide the markup, so the bare text has to line up."""
    cells = [list(map(_cell, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [[(text, " " * (width - len(text))) for text, width in zip(row, widths, strict=True)] for row in cells]


def _one_line(text: str) -> str:
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _cell(text: str) -> str:
    text = _one_line(text)
    return text if len(text) <= LONGEST_CELL else text[: LONGEST_CELL - 1] + "…"


def _code(text: str) -> str:
    """Renderers disagree about a bar or a backtick in a table's code span, so such text goes without one."""
    return _escaped(text) if not text.strip() or "|" in text or "`" in text else f"`{text}`"


def _escaped(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)
