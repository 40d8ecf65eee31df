"""The line above each target: its verdict, its short address and its coverage."""

from collections.abc import Iterator

from lsprotocol import types

from probemark.analysis.graph import Symbol
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.notebooks import TOP
from probemark.lsp.editor.text import Buffer
from probemark.lsp.projects.state import ProjectState
from probemark.report import editor as words
from probemark.source.notebooks import line_in_text

SEPARATOR = " · "


def lenses_of(state: ProjectState, document: Document, client: Client) -> Iterator[types.CodeLens]:
    if state.problem:
        yield types.CodeLens(TOP, types.Command(f"probemark: {state.problem}", ""))
    for symbol, place in targets_in(state, document, client.encoding):
        if not state.is_trusted:
            yield types.CodeLens(place, command("not run: trust this project", "trust", state.root.as_uri()))
        elif client.has_input_prompt:
            yield types.CodeLens(place, command(lens_text(state, symbol), "client.show", document.uri, symbol))
        else:
            yield types.CodeLens(place, types.Command(lens_text(state, symbol), ""))


def command(title: str, name: str, uri: str, symbol: Symbol | None = None, **fields: object) -> types.Command:
    """The command `probemark.NAME` for a lens or a menu, about a file and perhaps one of its targets."""
    target = {"target": symbol.name} if symbol else {}
    return types.Command(title, f"probemark.{name}", arguments=[{"uri": uri, **target, **fields}])


def targets_in(state: ProjectState, document: Document, encoding: str) -> Iterator[tuple[Symbol, types.Range]]:
    """The saved file's targets, each with the place of its name in the buffer."""
    saved, buffer = state.saved_file(document.file), Buffer(document.lines, encoding)
    if saved and saved.source and saved.outline:
        judged = [symbol.name for symbol in state.findings if symbol.file == document.file]
        for name in dict.fromkeys([*saved.outline.targets(), *judged]):
            result = state.result(Symbol(document.file, name))
            if result and result.evidence.cell_edit:
                place = buffer.line_range(saved.source, line_in_text(result.evidence.target.location, saved.source))
            else:
                place = buffer.name_range(saved.source, name)
            if place:
                yield Symbol(document.file, name), place


def lens_text(state: ProjectState, symbol: Symbol, brief: bool = False) -> str:
    """What is known about a target, in one line. `brief` leaves out its address and its coverage."""
    if state.is_waiting(symbol):
        return words.CHECKING
    result, survey, saved = state.result(symbol), state.surveys.get(symbol), state.saved_file(symbol.file)
    edited = saved.edited if saved else frozenset()
    parts = [words.verdict_label(result) if result else words.no_verdict_label(symbol.name, edited)]
    if result and result.evidence.is_provisional and state.is_running and (brief or not survey):
        parts.append(words.CHECKING)
    elif not brief and (known := survey or result):
        parts += [words.address_label(known), words.coverage_label(known.coverage)]
    return SEPARATOR.join(filter(None, [*parts, words.witnesses_label(state.witnesses_of(symbol))]))
