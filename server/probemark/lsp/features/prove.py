"""Prove: offered on a target in which the search found no difference."""

from __future__ import annotations

import ast

from lsprotocol import types

from probemark.analysis.graph import Symbol
from probemark.cancel import Cancel, Cancelled
from probemark.engine.change import Change
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.errors import UserError
from probemark.lsp.editor.documents import Document
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.state import Finding
from probemark.lsp.projects.window import Window
from probemark.lsp.views.lenses import targets_in

PROVE = "probemark.prove"


class Prove(Feature):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._running: dict[Cancel, tuple[Project, object]] = {}  # Each with the snapshot that it is about.

    def handlers(self) -> dict[str, Handler]:
        return {PROVE: self._prove}

    def lenses(self, project: Project, document: Document) -> list[types.CodeLens]:
        return [
            types.CodeLens(place, _command("Prove", document, symbol))
            for symbol, place in targets_in(project.state, document, self.client.encoding)
            if _is_offered(project, symbol)
        ]

    def actions(self, cursor: Cursor) -> list[Action]:
        project, document, found = cursor.project, cursor.document, list[Action]()
        saved = project.state.saved_file(document.file)
        for symbol, place in targets_in(project.state, document, self.client.encoding):
            unit = saved.outline.definition(symbol.name) if saved and saved.outline else None
            is_here = unit and 0 <= cursor.position.line - place.start.line <= unit.node.end_lineno - unit.node.lineno
            if is_here and _is_offered(project, symbol):
                command = _command(f"Prove that the edit to {symbol.name} changes nothing", document, symbol)
                found.append(command)
        return found

    def follow(self, projects: list[Project]) -> None:
        for cancel, (project, identity) in self._running.items():
            if not _is_current(project, identity):
                cancel.set()

    def close(self) -> None:
        for cancel in self._running:
            cancel.set()

    async def _prove(self, args: CommandArgs) -> Reply:
        project, symbol = args.project, args.symbol
        await project.current_snapshot()
        await project.until(lambda: not project.is_busy or _is_searched(project, symbol))
        searched, snapshot, cancel = project.state.result(symbol), project.state.snapshot, Cancel()
        if searched is None or snapshot is None:
            raise UserError(f"No saved edit affects {symbol.name}, so there is nothing to prove. Save an edit first.")

        def work(change: Change) -> Finding:
            from probemark.features.prove.proof import prove

            change.cancel = cancel
            return Finding.of(Witnesses(change).applied(prove(change, symbol, searched=searched)), change)

        self._running[cancel] = (project, snapshot.identity)
        try:
            with project.progress(f"proving {symbol.name}"):
                finding = await self.runner.run(project, work, is_long=True)
        except Cancelled:
            return {"message": f"The proof of {symbol.name} was dropped, since the code was edited."}
        finally:
            cancel.set()
            del self._running[cancel]
        result = finding.result
        if result.verdict != "unverified" and _is_current(project, snapshot.identity):
            project.state.conclude(finding)
            project.refresh()
        return {"message": f"{symbol.name}: {result.message}", "verdict": result.as_json()}


def _is_current(project: Project, identity: object) -> bool:
    return project.state.snapshot is not None and project.state.snapshot.identity == identity


def _is_searched(project: Project, symbol: Symbol) -> bool:
    """Its own verdict is final. Those of its callers can take a minute more."""
    result = project.state.result(symbol)
    return result is not None and not result.provisional and not project.state.is_waiting(symbol)


def _is_offered(project: Project, symbol: Symbol) -> bool:
    result = project.state.result(symbol)
    if result is None or result.proof or not _is_searched(project, symbol):
        return False
    saved = project.state.saved_file(symbol.file)
    unit = saved.outline.definition(symbol.name) if saved and saved.outline else None
    if unit is None or unit.kind != "function":
        return False
    # A proof rests on hints, so without them it could only disappoint.
    hints = [item.annotation for item in ast.walk(unit.node.args) if isinstance(item, ast.arg)]
    return all(hints) and (result.verdict == "same" or result.reason == "unreached")


def _command(title: str, document: Document, symbol: Symbol) -> types.Command:
    return types.Command(title=title, command=PROVE, arguments=[{"uri": document.uri, "target": symbol.name}])
