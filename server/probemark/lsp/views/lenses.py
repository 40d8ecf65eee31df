"""The line above each target: its verdict, its short address and its coverage."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types

from probemark.analysis.graph import Symbol
from probemark.engine.result import Coverage, Result, short_address
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.text import Buffer
from probemark.lsp.projects.state import State
from probemark.lsp.projects.trust import trust_command

SEPARATOR = " · "
SHOW = "probemark.client.show"
CHECKING = "checking…"
TOP = types.Range(types.Position(0, 0), types.Position(0, 0))


def lenses_of(state: State, document: Document, client: Client) -> list[types.CodeLens]:
    if state.problem:
        return [types.CodeLens(TOP, types.Command(title=f"probemark: {state.problem}", command=""))]
    targets = list(targets_in(state, document, client.encoding))
    if state.snapshot and not state.snapshot.is_trusted:
        command = trust_command(state, "not run: trust this project")
        return [types.CodeLens(place, command) for _, place in targets]
    lenses = [
        types.CodeLens(place, types.Command(title=summary(state, symbol), command="")) for symbol, place in targets
    ]
    for lens, (symbol, _) in zip(lenses, targets, strict=True):
        if lens.command and client.has_input_prompt:
            lens.command.command, lens.command.arguments = SHOW, [{"uri": document.uri, "target": symbol.name}]
    return lenses


def targets_in(state: State, document: Document, encoding: str) -> Iterator[tuple[Symbol, types.Range]]:
    """The saved file's targets, each with the place of its name in the buffer."""
    saved, buffer = state.saved_file(document.file), Buffer(document.lines, encoding)
    if saved and saved.source and saved.outline:
        judged = [symbol.name for symbol in state.findings if symbol.file == document.file]
        for name in dict.fromkeys([*saved.outline.targets(), *judged]):
            if place := buffer.name_range(saved.source, name):
                yield Symbol(document.file, name), place


def summary(state: State, symbol: Symbol, brief: bool = False) -> str:
    if state.is_waiting(symbol):
        return CHECKING
    result, survey = state.result(symbol), state.survey(symbol)
    parts = [_verdict(result) if result else _without_verdict(state, symbol)]
    if survey and not brief:
        parts += [short_address(survey.address) if survey.address else "no address", _coverage(survey.coverage)]
    elif result and result.provisional and state.is_running:
        parts.append(CHECKING)
    elif result and not brief:
        parts += [_addresses(result), _coverage(result.coverage)]
    return SEPARATOR.join(filter(None, [*parts, _witnesses(state, symbol)]))


def _witnesses(state: State, symbol: Symbol) -> str:
    states = [outcome and outcome.holds for _, outcome in state.witnesses_of(symbol)]
    if len(states) == 1 and states[0]:
        return "1 witness holds"
    return f"{states.count(True)}/{len(states)} witnesses hold" if states else ""


def _verdict(result: Result) -> str:
    if result.verdict == "same":
        return result.message
    verdict = f"unverified ({result.reason})" if result.verdict == "unverified" else result.verdict
    return f"{verdict} through {result.cause.target}" if result.cause else verdict


def _without_verdict(state: State, symbol: Symbol) -> str:
    saved = state.saved_file(symbol.file)
    edited = saved.edited if saved else frozenset()
    if symbol.name in edited:
        return "edited, not checked"
    return "members edited" if any(name.startswith(f"{symbol.name}.") for name in edited) else "not edited"


def _addresses(result: Result) -> str:
    addresses = dict.fromkeys(filter(None, (result.old_address, result.new_address)))
    shown = " → ".join(map(short_address, addresses))
    return f"{shown} → no address" if shown and not result.new_address else shown


def _coverage(coverage: Coverage | None) -> str:
    if coverage is None or not coverage.lines:
        return ""
    branches = f", {coverage.branches_reached}/{coverage.branches} branches" if coverage.branches else ""
    return f"{coverage.lines_reached}/{coverage.lines} lines{branches}"
