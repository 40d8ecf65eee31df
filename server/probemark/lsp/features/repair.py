"""The commands `suppose`, `explain` and `repair`, and the code actions that lead to them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from lsprotocol import types

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.errors import UserError
from probemark.features.repair.likely import likely_values
from probemark.lsp.editor.text import Buffer
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.editing import edit_definitions
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.views.calls import target_at

if TYPE_CHECKING:
    from probemark.features.repair.explain import Explanation
    from probemark.features.repair.mend import Repair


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

    async def _suppose(self, args: CommandArgs) -> Reply:
        symbol, given = args.symbol, args.text("given")

        def work(change: Change) -> Explanation:
            from probemark.features.repair.suppose import suppose

            return suppose(change, symbol, given)

        return await self._answer(args, f"supposing {given}", work)

    async def _explain(self, args: CommandArgs) -> Reply:
        def work(change: Change) -> Explanation:
            from probemark.features.repair.explain import explain
            from probemark.features.repair.mend import diagnose
            from probemark.features.repair.tracebacks import read_traceback

            if args.fields.get("traceback") is None and args.fields.get("target"):
                return diagnose(change, args.symbol)
            return explain(change, read_traceback(change.versions[NEW], args.text("traceback")))

        return await self._answer(args, "explaining", work)

    async def _answer(self, args: CommandArgs, doing: str, work: Callable[[Change], Explanation]) -> Reply:
        with args.project.progress(doing):
            found = await self.runner.run(args.project, work, is_long=True)
        from probemark.features.repair.reports import explanation_report

        return {**found.as_json(), "report": self._logged(explanation_report(found))}

    async def _repair(self, args: CommandArgs) -> Reply:
        symbol, opened = args.symbol, args.project.state.documents.values()
        document = next((item for item in opened if item.file == args.file), None)
        if document is None:
            raise UserError(f"Open {args.file} first, or run `probemark repair {args.file}:{symbol.name} --write`.")

        def work(change: Change) -> Repair:
            from probemark.features.repair.mend import repair

            return repair(change, symbol)

        with args.project.progress(f"repairing {symbol.name}"):
            done = await self.runner.run(args.project, work, is_long=True)
        from probemark.features.repair.reports import repair_report

        if done.mends:
            await edit_definitions(self.client, args.project, symbol, done.before, done.after, f"Repair {symbol.name}")
        log = "".join(f" Line {mend.line}: {mend.edit.what}." for mend in done.mends)
        return {**done.as_json(), "message": done.message + log, "report": self._logged(repair_report(done))}

    def _logged(self, report: str) -> str:
        """An editor without a plug-in shows only the one line of the message."""
        self.client.server.window_log_message(types.LogMessageParams(types.MessageType.Info, report))
        return report
