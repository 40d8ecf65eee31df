"""The commands `suppose`, `explain` and `repair`, and the code actions that lead to them."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from probemark.engine.change import Change
from probemark.lsp.calls import target_at
from probemark.lsp.documents import Document
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.orders import Handler, Order, Reply
from probemark.lsp.text import Buffer, Lines, lines_of_source
from probemark.project.edits import NEW
from probemark.project.errors import UserError
from probemark.project.graph import Symbol
from probemark.project.layout import read_disk
from probemark.project.outline import outline_of
from probemark.repair.likely import likely_values

if TYPE_CHECKING:
    from probemark.repair.explain import Explanation
    from probemark.repair.mend import Repair

MOST_ATTEMPTS = 3
TYPED_OVER = "was edited during the repair, so it is left as it is. Save it, and repair again."


class Repairs(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {
            "probemark.suppose": self._suppose,
            "probemark.explain": self._explain,
            "probemark.repair": self._repair,
        }

    def actions(self, cursor: Cursor) -> list[Action]:
        name, node = target_at(cursor.document.lines, cursor.line) or ("", None)
        saved = cursor.project.state.saved_file(cursor.document.file)
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or not (saved and saved.is_judged):
            return []
        target, found = {"uri": cursor.document.uri, "target": name}, list[Action]()
        result = cursor.project.state.result(Symbol(cursor.document.file, name))
        is_failing = result and any(item.new.startswith("raises ") for item in result.differences)
        if result and (result.verdict == "violated" or is_failing) and cursor.line == node.lineno:
            found.append(types.Command(title=f"Repair {name}", command="probemark.repair", arguments=[target]))
            found.append(
                types.Command(
                    title=f"Explain what is wrong with {name}", command="probemark.explain", arguments=[target]
                )
            )
        for parameter in self._parameters_at(cursor, node):
            for given in (f"{parameter.arg}={value}" for value in likely_values(parameter)):
                found.append(
                    types.Command(
                        title=f"Suppose {given}", command="probemark.suppose", arguments=[target | {"given": given}]
                    )
                )
        return found

    def _parameters_at(self, cursor: Cursor, node: Any) -> Iterator[ast.arg]:
        lines = cursor.document.lines
        for parameter in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs):
            if parameter.lineno == cursor.line and parameter.arg not in ("self", "cls"):
                text = lines[cursor.line - 1].encode(errors="replace")
                last = parameter.end_col_offset if parameter.end_lineno == cursor.line else len(text)
                heads = Buffer(tuple(text[:at].decode() for at in (parameter.col_offset, last)), self.client.encoding)
                if heads.end_of(0).character <= cursor.position.character <= heads.end_of(1).character:
                    yield parameter

    async def _suppose(self, order: Order) -> Reply:
        symbol, given = order.symbol, order.text("given")

        def work(change: Change) -> Explanation:
            from probemark.repair.suppose import suppose

            return suppose(change, symbol, given)

        return await self._answer(order, f"supposing {given}", work)

    async def _explain(self, order: Order) -> Reply:
        def work(change: Change) -> Explanation:
            from probemark.repair.explain import explain
            from probemark.repair.mend import diagnose
            from probemark.repair.tracebacks import read_traceback

            if order.fields.get("traceback") is None and order.fields.get("target"):
                return diagnose(change, order.symbol)
            return explain(change, read_traceback(change.versions[NEW], order.text("traceback")))

        return await self._answer(order, "explaining", work)

    async def _answer(self, order: Order, doing: str, work: Callable[[Change], Explanation]) -> Reply:
        with order.project.progress(doing):
            found = await self.errands.run(order.project, work, is_long=True)
        from probemark.repair.reports import explanation_report

        return {**found.as_json(), "report": self._logged(explanation_report(found))}

    async def _repair(self, order: Order) -> Reply:
        symbol = order.symbol

        def work(change: Change) -> Repair:
            from probemark.repair.mend import repair

            return repair(change, symbol)

        with order.project.progress(f"repairing {symbol.name}"):
            done = await self.errands.run(order.project, work, is_long=True)
        from probemark.repair.reports import repair_report

        if done.mends:
            await self._apply(order, done)
        log = "".join(f" Line {mend.line}: {mend.edit.what}." for mend in done.mends)
        return {**done.as_json(), "message": done.message + log, "report": self._logged(repair_report(done))}

    async def _apply(self, order: Order, done: Repair) -> None:
        """The edit names the buffer's version, so an editor refuses it if a keystroke got in between."""
        state, uri = order.project.state, order.project.publisher.uris(order.file)[0]
        workspace = self.client.server.client_capabilities.workspace
        has_versions = workspace and workspace.workspace_edit and workspace.workspace_edit.document_changes
        for _ in range(MOST_ATTEMPTS):
            document = state.documents.get(uri)
            lines = document.lines if document else lines_of_source(read_disk(state.root / order.file) or b"")
            version, edits = (
                document and document.version,
                _text_edits(done, Buffer(lines, self.client.encoding), document),
            )
            named = types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version or None)
            edit = (
                types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(named, [*edits])])
                if has_versions
                else types.WorkspaceEdit({uri: edits})
            )
            try:
                params = types.ApplyWorkspaceEditParams(edit, f"Repair {done.symbol.name}")
                if (await self.client.server.workspace_apply_edit_async(params)).applied:
                    return
            except JsonRpcException:
                break
            if document is None or document.version == version:
                break
        command = f"probemark repair {order.file}:{done.symbol.name} --write"
        raise UserError(f"The editor did not take the edit. Run `{command}` instead.")

    def _logged(self, report: str) -> str:
        """An editor without a plug-in shows only the one line of the message."""
        self.client.server.window_log_message(types.LogMessageParams(types.MessageType.Info, report))
        return report


def _text_edits(done: Repair, buffer: Buffer, document: Document | None) -> list[types.TextEdit]:
    """For the buffer as it is now. The user may have typed anywhere but in the definitions that were tried."""
    before, after = lines_of_source(done.before), lines_of_source(done.after)
    old, new = outline_of(done.before).names, outline_of(done.after).names
    end = re.search(r"\r\n|\r|\n", document.text if document else done.before.decode("latin-1"))
    edits: list[types.TextEdit] = []
    for name, units in old.items():
        for ours, theirs in zip(units, new.get(name, ()), strict=False):
            if ours.kind != "class" and (ours.text != theirs.text or name == done.symbol.name):
                was = before[ours.first_line - 1 : ours.node.end_lineno]
                place = buffer.line_range(done.before, ours.first_line)
                if place is None or buffer.lines[place.start.line : place.start.line + len(was)] != was:
                    raise UserError(f"{name} {TYPED_OVER}")
                wanted = after[theirs.first_line - 1 : theirs.node.end_lineno]
                found = _hunks(buffer, place.start.line, was, wanted, end[0] if end else "\n")
                edits += [edit for edit in found if edit not in edits]
    return edits


def _hunks(buffer: Buffer, top: int, was: Lines, wanted: Lines, end: str) -> Iterator[types.TextEdit]:
    for tag, a, b, c, d in difflib.SequenceMatcher(None, was, wanted, autojunk=False).get_opcodes():
        if tag != "equal" and a:  # From the end of the line before, since the last line may have no end.
            span = types.Range(buffer.end_of(top + a - 1), buffer.end_of(top + b - 1))
            yield types.TextEdit(span, "".join(end + line for line in wanted[c:d]))
        elif tag != "equal" and b > a and d > c:
            yield types.TextEdit(types.Range(types.Position(top, 0), buffer.end_of(top + b - 1)), end.join(wanted[c:d]))
        elif tag != "equal":
            span = types.Range(types.Position(top, 0), types.Position(top + b, 0))
            yield types.TextEdit(span, "".join(line + end for line in wanted[c:d]))
