"""The commands `suppose`, `explain` and `repair`, and the code actions that lead to them."""

import ast
import dataclasses
from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.repair.explain import explain
from probemark.features.repair.hints import likely_values
from probemark.features.repair.mend import diagnose, repair
from probemark.features.repair.results import Explanation, Repair, Reproduction
from probemark.features.repair.suppose import suppose
from probemark.features.repair.tracebacks import Crash, read_traceback
from probemark.lsp.editor.text import Buffer, lines_of_source
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.editing import edit_definitions
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.state import FunctionCrashes, code_of
from probemark.lsp.views.calls import target_at
from probemark.report import repair as report
from probemark.report.editor.advice import for_editors
from probemark.source.source_file import Location

SAY_WHICH = 'If the change is a mistake, choose "The old result was right", and then Repair.'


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
        with args.project.progress(f"supposing {given}"):
            return self._told(
                await self.runner.run(args.project, lambda session: suppose(session, symbol, given), is_long=True)
            )

    async def _explain(self, args: CommandArgs) -> Reply:
        project = args.project

        def work(session: api.Session) -> tuple[Explanation, api.Session]:
            if args.fields.get("traceback") is not None or not args.fields.get("target"):
                return explain(session, read_traceback(session.new, args.text("traceback"))), session
            crash = _explained_crash(project, args.symbol, session)
            return explain(session, crash) if crash else diagnose(session, args.symbol), session

        with project.progress("explaining"):
            found, session = await self.runner.run(project, work, is_long=True)
        if not (isinstance(found, Reproduction) and found.causes):
            return self._told(found)
        symbol, line = found.crash.places[-1]
        place = Location(symbol.file, line or 1)
        causes = [dataclasses.replace(cause, location=place) for cause in found.causes]
        project.state.explained[symbol] = FunctionCrashes.of(causes, symbol, session, found.crash)
        project.publish()
        return self._told(found) | {
            "crash": {"uri": project.publisher.uris(symbol.file)[0], "target": symbol.name, "line": line}
        }

    def _told(self, found: Explanation) -> Reply:
        return {**report.explanation_json(found), "report": self._logged(report.explanation_report(found))}

    async def _repair(self, args: CommandArgs) -> Reply:
        symbol, project = args.symbol, args.project
        if not any(document.file == args.file for document in project.state.documents.values()):
            raise UserError(f"A repair is an edit to the buffer. Open {args.file} first.")

        def work(session: api.Session) -> Repair:
            crash = _explained_crash(project, symbol, session)
            if crash is None:
                return repair(session, symbol)
            done = repair(session, symbol, crash.error, crash.places[-1][1])
            if not (done.steps or done.remaining.causes or done.remaining.passed_over):
                cause = f"no direct call of it was found that raises {crash.error} there"
                raise UserError(f"{symbol.name} cannot be repaired: {cause}. The fault may be in its caller.")
            return done

        with project.progress(f"repairing {symbol.name}"):
            done = await self.runner.run(project, work, is_long=True)
        log = [f"Line {step.line}: {report.edit_text(step.edit)}." for step in done.steps]
        if done.steps:
            await edit_definitions(self.client, project, symbol, done.before, done.after, f"Repair {symbol.name}")
            log.append("The file is not saved yet.")
        elif (result := project.state.result(symbol)) and result.verdict == "changed" and not done.remaining.causes:
            raise UserError(f"{symbol.name} has changed, and nothing says which result is right. {SAY_WHICH}")
        message = " ".join([report.repair_message(done.remaining, len(done.steps)), *log])
        reply = {**report.repair_json(done), "message": message, "report": self._logged(report.repair_report(done))}
        return reply | ({"needs": "save", "line": done.steps[0].line} if done.steps else {})

    def _logged(self, text: str) -> str:
        """Sends a report to the log too: an editor without a plug-in shows only the one line of the message."""
        self.client.server.window_log_message(types.LogMessageParams(types.MessageType.Info, for_editors(text)))
        return text


def _explained_crash(project: Project, symbol: Symbol, session: api.Session) -> Crash | None:
    """The crash that was last explained in a function that has not changed since, with its line as it is now."""
    found = project.state.explained.get(symbol)
    if found is None or found.explained is None or found.code != code_of(symbol, session):
        return None
    lines = lines_of_source(session.new.read(symbol.file) or b"")
    place = Buffer(lines, "utf-32").line_range(found.source, found.causes[0].location.line)
    return dataclasses.replace(found.explained, places=((symbol, place.start.line + 1 if place else None),))


def _needs_repair(result: api.Result) -> bool:
    """Whether a witness is violated, or a call now raises."""
    outcomes = (difference.new.outcome for difference in result.differences)
    return result.verdict == "violated" or any(outcome and outcome.kind == "raises" for outcome in outcomes)
