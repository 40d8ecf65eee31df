"""The line above each target: its verdict with an example, its short address and its coverage."""

from collections.abc import Iterator
from typing import Literal

from lsprotocol import types

from probemark.analysis.graph import Symbol
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.notebooks import TOP
from probemark.lsp.editor.text import Buffer
from probemark.lsp.editor.unsaved import is_unsaved
from probemark.lsp.projects.state import ProjectState
from probemark.phrases import clip
from probemark.report.editor import labels as words
from probemark.report.editor.advice import for_editors
from probemark.report.repair import cause_story
from probemark.source.notebooks import line_in_text
from probemark.source.outline import MODULE

SEPARATOR = " · "

Detail = Literal["verdict", "without example", "all"]


def lenses_of(state: ProjectState, document: Document, client: Client) -> Iterator[types.CodeLens]:
    if state.problem:
        yield types.CodeLens(
            TOP, types.Command(f"probemark is not checking anything: {for_editors(state.problem)}", "")
        )
    if (whole := state.result(Symbol(document.file, MODULE))) and whole.reason == "syntax-error":
        yield types.CodeLens(TOP, types.Command(f"not checked: a syntax error on line {whole.line}", ""))
    if state.snapshot and document.file in state.snapshot.accepted:
        yield types.CodeLens(TOP, command("This file's changes are accepted. Reopen them", "reopen", document.uri))
    for symbol, place in targets_in(state, document, client.encoding):
        if not state.is_trusted:
            yield types.CodeLens(place, command("not run: trust this project", "trust", state.root.as_uri()))
            continue
        text = lens_text(state, document, symbol)
        shown = types.Command(text, "")
        if client.has_input_prompt:
            shown = command(text, "client.show", document.uri, symbol, reachable=state.can_reach_more(symbol))
        shown.tooltip = " ".join(explanations(text)) or None
        yield types.CodeLens(place, shown)


def explanations(text: str) -> list[str]:
    """What the words of a lens mean that are probemark's own."""
    return [meaning for word, meaning in (("pm1:", words.ADDRESS), ("witness", words.WITNESS)) if word in text]


def command(title: str, name: str, uri: str, symbol: Symbol | None = None, **fields: object) -> types.Command:
    """The command `probemark.NAME` for a lens or a menu, about a file and perhaps one of its targets."""
    target = {"target": symbol.name} if symbol else {}
    return types.Command(title, f"probemark.{name}", arguments=[{"uri": uri, **target, **fields}])


def trust_command(state: ProjectState) -> types.Command:
    return command(f"probemark: trust {state.root.name} and run its code", "trust", state.root.as_uri())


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


def lens_text(state: ProjectState, document: Document, symbol: Symbol, detail: Detail = "all") -> str:
    """What is known about a target, in one line."""
    result, survey, saved = state.result(symbol), state.surveys.get(symbol), state.saved_file(symbol.file)
    is_cell = result is not None and result.evidence.cell_edit is not None
    if saved and saved.source and not is_cell and is_unsaved(document.lines, saved.source, symbol.name):
        return words.UNSAVED
    if state.is_waiting(symbol):
        return words.CHECKING
    parts = [_lead(state, symbol, has_example=detail == "all")]
    if result and result.evidence.is_provisional and state.is_running and (detail == "verdict" or not survey):
        parts.append(words.CHECKING)
    elif detail != "verdict" and (known := survey or result):
        parts += [words.address_label(known), words.coverage_label(known.coverage)]
    return SEPARATOR.join(filter(None, [*parts, words.witnesses_label(state.witnesses_of(symbol))]))


def _lead(state: ProjectState, symbol: Symbol, has_example: bool) -> str:
    """The verdict, and what shows it."""
    result, saved, crashes = state.result(symbol), state.saved_file(symbol.file), state.crashes.get(symbol)
    if result is None:
        accepted = state.snapshot.accepted.get(symbol.file, frozenset()) if state.snapshot else frozenset()
        return words.no_verdict_label(symbol.name, saved.edited if saved else frozenset(), accepted)
    if broken := state.broken_import(result):
        return f"not checked: {broken} has a syntax error"
    if result.cause and state.follows_a_change(result):
        return f"uses {result.cause.name}, which changed"
    label, example = words.verdict_label(result), words.example_label(result)
    if crashes and result.verdict == "added":
        label, example = f"{label}, and crashes", clip(cause_story(crashes.causes[0]))
    return f"{label}: {example}" if example and has_example else label
