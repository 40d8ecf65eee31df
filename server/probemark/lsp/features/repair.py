"""The commands `suppose`, `explain` and `repair`, and the code actions that lead to them."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

from lsprotocol import types

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.repair.explain import explain
from probemark.features.repair.hints import likely_values
from probemark.features.repair.mend import diagnose, repair
from probemark.features.repair.results import Explanation
from probemark.features.repair.suppose import suppose
from probemark.features.repair.tracebacks import read_traceback
from probemark.lsp.editor.text import Buffer
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.editing import edit_definitions
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.views.calls import target_at
from probemark.report import repair as report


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
        if result and cursor.line == node.lineno and _needs_repair(result):
            found.append(types.Command(f"Repair {name}", "probemark.repair", arguments=[target]))
            found.append(types.Command(f"Explain what is wrong with {name}", "probemark.explain", arguments=[target]))
        for parameter in self._parameters_at(cursor, node):
            for given in (f"{parameter.arg}={value}" for value in likely_values(parameter)):
                arguments = [target | {"given": given}]
                found.append(types.Command(f"Suppose {given}", "probemark.suppose", arguments=arguments))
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
        return await self._answer(args, f"supposing {given}", lambda session: suppose(session, symbol, given))

    async def _explain(self, args: CommandArgs) -> Reply:
        def work(session: api.Session) -> Explanation:
            if args.fields.get("traceback") is None and args.fields.get("target"):
                return diagnose(session, args.symbol)
            return explain(session, read_traceback(session.new, args.text("traceback")))

        return await self._answer(args, "explaining", work)

    async def _answer(self, args: CommandArgs, doing: str, work: Callable[[api.Session], Explanation]) -> Reply:
        with args.project.progress(doing):
            found = await self.runner.run(args.project, work, is_long=True)
        return {**report.explanation_json(found), "report": self._logged(report.explanation_report(found))}

    async def _repair(self, args: CommandArgs) -> Reply:
        symbol, project = args.symbol, args.project
        if not any(document.file == args.file for document in project.state.documents.values()):
            raise UserError(f"Open {args.file} first, or run `probemark repair {args.file}:{symbol.name} --write`.")
        with project.progress(f"repairing {symbol.name}"):
            done = await self.runner.run(project, lambda session: repair(session, symbol), is_long=True)
        if done.steps:
            await edit_definitions(self.client, project, symbol, done.before, done.after, f"Repair {symbol.name}")
        log = (f"Line {step.line}: {report.edit_text(step.edit)}." for step in done.steps)
        message = " ".join([report.repair_message(done.remaining, len(done.steps)), *log])
        return {**report.repair_json(done), "message": message, "report": self._logged(report.repair_report(done))}

    def _logged(self, text: str) -> str:
        """Sends a report to the log too: an editor without a plug-in shows only the one line of the message."""
        self.client.server.window_log_message(types.LogMessageParams(types.MessageType.Info, text))
        return text


def _needs_repair(result: api.Result) -> bool:
    """Whether a witness is violated, or a call now raises."""
    outcomes = (difference.new.outcome for difference in result.differences)
    return result.verdict == "violated" or any(outcome and outcome.kind == "raises" for outcome in outcomes)
