"""The code actions at a place: the answers to a diagnostic, and the ways to witness a call."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from lsprotocol import types

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.inputs.recipes.render import Input
from probemark.lsp.commands import FeatureSet
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.features.feature import Action, Cursor
from probemark.lsp.projects.project import Project
from probemark.lsp.views.calls import WrittenCall, example_at, example_template, literal_calls_at, target_at
from probemark.lsp.views.lenses import command, trust_command
from probemark.phrases import clip
from probemark.report.results import differences

KIND = types.CodeActionKind.QuickFix
WITNESS_AN_INPUT = "Witness an input: pin the right result of a call…"
PREVIEW_SECONDS = 8
MOST_ANSWERED = 2
ACCEPTABLE = ("changed", "signature", "unverified")


async def actions_at(
    project: Project, document: Document, params: types.CodeActionParams, client: Client, feature_set: FeatureSet
) -> list[Action]:
    state, only = project.state, params.context.only
    if state.snapshot is None or (only and KIND not in only):
        return []
    if state.snapshot.is_trusted:
        cursor = Cursor(project, document, params.range.start)
        found = await _Menu(cursor, state.snapshot.session, client).actions(feature_set)
        found += [action for feature in feature_set.features for action in feature.actions(cursor)]
        for feature in feature_set.features:
            found = feature.arranged(cursor, found)
    else:
        found = [trust_command(state)]
    return _for_client(found, client)


async def actions_in_text(params: types.CodeActionParams, client: Client, feature_set: FeatureSet) -> list[Action]:
    """The actions in a document that is not Python, such as a policy."""
    uri, only = params.text_document.uri, params.context.only
    document, found = client.server.workspace.text_documents.get(unquote(uri)), []  # pygls keeps them so.
    if document and (not only or KIND in only):
        for feature in feature_set.features:
            found += await feature.actions_in_text(uri, document.source, params.range.start.line + 1)
    return _for_client(found, client)


def _for_client(found: list[Action], client: Client) -> list[Action]:
    if not client.has_action_literals:
        return [action for action in found if isinstance(action, types.Command)]
    return [
        types.CodeAction(title=action.title, kind=KIND, command=action) if isinstance(action, types.Command) else action
        for action in found
    ]


class _Menu:
    """The actions that the verdicts and the ledger offer at a cursor."""

    def __init__(self, cursor: Cursor, session: api.Session, client: Client) -> None:
        self._cursor, self._session, self._client = cursor, session, client
        self._state, self._document = cursor.project.state, cursor.document

    async def actions(self, feature_set: FeatureSet) -> list[Action]:
        uri, file, lines, line = self._document.uri, self._document.file, self._document.lines, self._cursor.line
        results, saved = self._cursor.results(), self._state.saved_file(file)
        found: list[Action] = [action for result in results for action in self._answers(result)]
        if example := example_at(file, lines, line):
            found.insert(0, await self._previewed(example, feature_set))
        for call in literal_calls_at(self._session.graph, file, lines, line):
            if self._session.is_judged(call.symbol.file):
                found.append(self._on_input(f"Witness this call: {clip(call.call)}", "witness", call))
        is_acceptable = any(result.verdict in ACCEPTABLE and not result.is_broken for result in results)
        if is_acceptable and saved and self._session.old.read(file) != saved.source:
            found.append(command(f"Accept these changes in {file.rpartition('/')[2]}", "accept", uri))
        name, node = target_at(lines, line) or ("", None)
        is_saved = saved is not None and saved.outline is not None and name in saved.outline.names
        if node and is_saved and (line == node.lineno or found):
            found += self._on_target(Symbol(file, name), node)
        last = self._state.undo_steps[-1] if self._state.undo_steps else None
        if last and (found or last.versions.get(uri) == self._document.version):
            found.append(command(f"Undo {last.title}", "undo", uri, step=last.id))
        return found

    def _answers(self, result: api.Result) -> Iterator[Action]:
        """What the user can say about a result's first violated witnesses or differences."""
        if result.evidence.cell_edit:  # A cell has no name that lasts, so nothing can be stored about it.
            return
        symbol, exists = result.symbol, self._session.ledger.exists(result.symbol)
        for index, text in enumerate(differences(result)[:MOST_ANSWERED]):
            given, shown = (
                WrittenCall(symbol, text.setup, text.call),
                clip(text.told or Input(text.setup, text.call).summary),
            )
            if exists and text.has_new_result and not text.is_witnessed:
                yield self._on_input(
                    f"Witness this input (pin the new result): {shown} → {text.brief[1]}", "witness", given
                )
            if result.verdict == "violated":
                record = result.witnesses[index].entry.record
                yield self._command(f"Remove this witness: {shown}", "removeWitness", symbol, id=record.id)
                continue
            if result.differences[index].old.is_finished:
                yield self._on_input(f"The old result was right: {shown} → {text.brief[0]}", "witnessOld", given)
            if not text.is_witnessed:
                yield self._on_input(f"Keep this input: {shown}", "keep", given)
                yield self._on_input(f"No caller passes this: {shown}", "invalid", given)

    def _on_target(self, symbol: Symbol, node: Any) -> Iterator[Action]:
        if self._state.can_reach_more(symbol):
            yield self._command(f"Reach the unreached code in {symbol.name}", "reach", symbol)
        if self._client.has_input_prompt:
            yield self._command(WITNESS_AN_INPUT, "client.witnessInput", symbol)
            return
        heading, above = self._document.lines[node.lineno - 1], types.Position(node.lineno - 1, 0)
        indent = heading.removesuffix(heading.lstrip())
        comment = f"{indent}# probemark: example {example_template(symbol.name, node)}\n"
        edit = self._document.workspace_edit([types.TextEdit(types.Range(above, above), comment)])
        yield types.CodeAction(title=f"{WITNESS_AN_INPUT} (adds a comment to fill in)", kind=KIND, edit=edit)

    async def _previewed(self, given: WrittenCall, feature_set: FeatureSet) -> Action:
        """The action that witnesses a call, with the call's result in its title, so that choosing it confirms that."""
        action = self._on_input(f"Witness this call: {clip(given.call)}", "witness", given)
        reply: dict[str, Any] = {}
        with contextlib.suppress(TimeoutError):
            trial = feature_set.run("probemark.tryInput", (action.arguments or [])[0])
            reply = await asyncio.wait_for(trial, PREVIEW_SECONDS)
        if given.expect:
            action.title += f" → {clip(given.expect)}"
            if reply.get("result", given.expect) != given.expect:
                action.title += f" (now {clip(reply['result'])})"
        elif reply:
            action.title += f" → {clip(reply['result'])}" if "result" in reply else f" ({clip(reply['error'])})"
        return action

    def _on_input(self, title: str, name: str, given: WrittenCall) -> types.Command:
        expectation = {"expect": given.expect} if given.expect else {}
        return self._command(title, name, given.symbol, setup=given.setup, call=given.call, **expectation)

    def _command(self, title: str, name: str, symbol: Symbol, **fields: str) -> types.Command:
        return command(title, name, self._cursor.project.publisher.uris(symbol.file)[0], symbol, **fields)
