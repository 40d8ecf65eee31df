"""The code actions at a place: the answers to a diagnostic, and the ways to witness a call."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.result import Result
from probemark.engine.wording import clip, summary
from probemark.inputs.recipes.render import Input
from probemark.lsp.commands import Commands
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.features.feature import Action, Cursor
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.snapshot import Snapshot
from probemark.lsp.projects.trust import trust_command
from probemark.lsp.views.calls import Written, example_at, example_template, literal_calls_at, target_at

KIND = types.CodeActionKind.QuickFix
WITNESS_AN_INPUT = "Witness an input…"
PREVIEW_SECONDS = 8
MOST_ANSWERED = 2


async def actions_at(
    project: Project, document: Document, params: types.CodeActionParams, client: Client, commands: Commands
) -> list[Action]:
    state, only = project.state, params.context.only
    if state.snapshot is None or (only and KIND not in only):
        return []
    if state.snapshot.is_trusted:
        cursor = Cursor(project, document, params.range.start)
        found = await _Menu(project, state.snapshot, document, cursor.line, client).actions(commands)
        found += [action for feature in commands.features for action in feature.actions(cursor)]
        for feature in commands.features:
            found = feature.arranged(cursor, found)
    else:
        found = [trust_command(state, f"probemark: trust {state.root.name} and run its code")]
    if not client.has_action_literals:
        return [action for action in found if isinstance(action, types.Command)]
    return [
        types.CodeAction(title=action.title, kind=KIND, command=action) if isinstance(action, types.Command) else action
        for action in found
    ]


class _Menu:
    def __init__(self, project: Project, snapshot: Snapshot, document: Document, line: int, client: Client) -> None:
        self._project, self._state, self._change = project, project.state, snapshot.change
        self._document, self._lines, self._line, self._client = document, document.lines, line, client

    async def actions(self, commands: Commands) -> list[Action]:
        file, lines, line = self._document.file, self._lines, self._line
        name, node = target_at(lines, line) or ("", None)
        own = self._state.result(Symbol(file, name))
        results = dict.fromkeys(filter(None, [*self._project.publisher.results_at(self._document, line), own]))
        found: list[Action] = [action for result in results for action in self._answers(result)]
        if example := example_at(file, lines, line):
            found.insert(0, await self._previewed(example, commands))
        for call in literal_calls_at(self._change.edits.graphs[NEW], file, lines, line):
            if self._change.is_judged(call.symbol.file):
                found.append(self._on_input(f"Witness this call: {clip(call.call)}", "witness", call))
        if any(result.verdict in ("changed", "signature", "unverified") and not result.broken for result in results):
            found += self._accepting()
        if node and self._change.is_judged(file) and (line == node.lineno or found):
            found += self._on_target(Symbol(file, name), node)
        last = self._state.actions[-1] if self._state.actions else None
        if last and (found or last.versions.get(self._document.uri) == self._document.version):
            found.append(self._command(f"Undo {last.title}", "undo", uri=self._document.uri))
        return found

    def _answers(self, result: Result) -> Iterator[Action]:
        symbol = Symbol(result.file, result.target)
        for difference in result.differences[:MOST_ANSWERED]:
            given = Written(symbol, difference.setup, difference.call)
            shown = clip(summary(Input(given.setup, given.call)))
            if not difference.witnessed and difference.new != "does not finish" and self._change.book.exists(symbol):
                yield self._on_input(f"Witness this input: {shown} → {clip(difference.new)}", "witness", given)
            if result.verdict == "violated":
                entries = self._change.book.entries(symbol, "witness")
                ids = (
                    item.record.id for item in entries if Written(symbol, item.input.setup, item.input.call) == given
                )
                for found in ids:
                    yield self._command(f"Remove this witness: {shown}", "removeWitness", symbol, id=found)
                continue
            if difference.old != "does not finish":
                yield self._on_input(f"The old result was right: {shown} → {clip(difference.old)}", "witnessOld", given)
            if not difference.witnessed:
                yield self._on_input(f"Keep this input: {shown}", "keep", given)
                yield self._on_input(f"No caller passes this: {shown}", "invalid", given)

    def _accepting(self) -> list[Action]:
        file = self._document.file
        saved = self._state.saved_file(file)
        title = f"Accept these changes in {file.rpartition('/')[2]}"
        return [self._command(title, "accept", uri=self._document.uri)] if saved and saved.edited else []

    def _on_target(self, symbol: Symbol, node: Any) -> Iterator[Action]:
        result = self._state.result(symbol)
        coverage = (known := result or self._state.survey(symbol)) and known.coverage
        is_partial = coverage and (coverage.unreached_lines or coverage.branches_reached < coverage.branches)
        if is_partial or (result and result.unreached_lines):
            yield self._command(f"Reach the unreached code in {symbol.name}", "reach", symbol)
        if self._client.has_input_prompt:
            yield self._command(WITNESS_AN_INPUT, "client.witnessInput", symbol)
            return
        heading, above = self._lines[node.lineno - 1], types.Position(node.lineno - 1, 0)
        indent = heading.removesuffix(heading.lstrip())
        comment = f"{indent}# probemark: example {example_template(symbol.name, node)}\n"
        edit = types.WorkspaceEdit({self._document.uri: [types.TextEdit(types.Range(above, above), comment)]})
        yield types.CodeAction(title=f"{WITNESS_AN_INPUT} (adds a comment to fill in)", kind=KIND, edit=edit)

    async def _previewed(self, given: Written, commands: Commands) -> Action:
        """The title stands in for a dialogue: it shows the result, and choosing it confirms."""
        action = self._on_input(f"Witness this call: {clip(given.call)}", "witness", given)
        reply: dict[str, Any] = {}
        with contextlib.suppress(TimeoutError):
            trial = commands.run("probemark.tryInput", (action.arguments or [])[0], aloud=False)
            reply = await asyncio.wait_for(trial, PREVIEW_SECONDS)
        if given.expect:
            action.title += f" → {clip(given.expect)}"
            action.title += (
                f" (now {clip(reply['result'])})" if reply.get("result", given.expect) != given.expect else ""
            )
        elif reply:
            action.title += f" → {clip(reply['result'])}" if "result" in reply else f" ({clip(reply['error'])})"
        return action

    def _on_input(self, title: str, name: str, given: Written) -> types.Command:
        expectation = {"expect": given.expect} if given.expect else {}
        return self._command(title, name, given.symbol, setup=given.setup, call=given.call, **expectation)

    def _command(self, title: str, name: str, symbol: Symbol | None = None, **fields: str) -> types.Command:
        if symbol:
            fields = {"uri": self._project.publisher.uris(symbol.file)[0], "target": symbol.name, **fields}
        return types.Command(title=title, command=f"probemark.{name}", arguments=[fields])
