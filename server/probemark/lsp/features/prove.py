"""Prove: offered on a target in which the search found no difference."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cancel import Cancel, Cancelled
from probemark.errors import UserError
from probemark.lsp.editor.documents import Document
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Handler, Reply
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.state import Finding
from probemark.lsp.projects.window import Window
from probemark.lsp.views.lenses import command, targets_in
from probemark.report.results import message
from probemark.solver.problem.job import SolverOptions


class Prove(Feature):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._running: dict[Cancel, tuple[Project, object]] = {}  # Each with the snapshot that it is about.

    def handlers(self) -> dict[str, Handler]:
        return {"probemark.prove": self._prove}

    def lenses(self, project: Project, document: Document) -> list[types.CodeLens]:
        offers = self._offers(project, document)
        return [types.CodeLens(place, command("Prove", "prove", document.uri, symbol)) for symbol, place, _ in offers]

    def actions(self, cursor: Cursor) -> list[Action]:
        return [
            command(f"Prove that the edit to {symbol.name} changes nothing", "prove", cursor.document.uri, symbol)
            for symbol, place, node in self._offers(cursor.project, cursor.document)
            if 0 <= cursor.position.line - place.start.line <= node.end_lineno - node.lineno
        ]

    def follow(self, projects: list[Project]) -> None:
        for cancel, (project, identity) in self._running.items():
            if not _is_current(project, identity):
                cancel.set()

    def _offers(self, project: Project, document: Document) -> Iterator[tuple[Symbol, types.Range, Any]]:
        """The functions that are worth proving, each with the place of its name and its saved definition."""
        saved = project.state.saved_file(document.file)
        for symbol, place in targets_in(project.state, document, self.client.encoding):
            unit = saved.outline.definition(symbol.name) if saved and saved.outline else None
            finding = project.state.findings.get(symbol)
            if unit and finding and finding.is_provable and _is_searched(project, symbol):
                yield symbol, place, unit.node

    async def _prove(self, args: CommandArgs) -> Reply:
        project, symbol = args.project, args.symbol
        await project.current_snapshot()
        await project.until(lambda: not project.is_busy or _is_searched(project, symbol))
        searched, snapshot, cancel = project.state.result(symbol), project.state.snapshot, Cancel()
        if searched is None or snapshot is None:
            raise UserError(f"No saved edit affects {symbol.name}, so there is nothing to prove. Save an edit first.")

        def work(session: api.Session) -> Finding:
            pipeline = api.Pipeline(session.for_job(cancel))
            return Finding.of(pipeline.prove(symbol, SolverOptions(), searched.evidence), session)

        self._running[cancel] = (project, snapshot.identity)
        try:
            with project.progress(f"proving {symbol.name}"):
                finding = await self.runner.run(project, work, is_long=True)
        except Cancelled:
            return {"message": f"The proof of {symbol.name} was dropped, since the code was edited."}
        finally:
            cancel.set()
            del self._running[cancel]
        if finding.result.verdict != "unverified" and _is_current(project, snapshot.identity):
            project.state.conclude(finding)
            project.refresh()
        return {"message": f"{symbol.name}: {message(finding.result)}", "verdict": finding.json}


def _is_current(project: Project, identity: object) -> bool:
    return project.state.snapshot is not None and project.state.snapshot.identity == identity


def _is_searched(project: Project, symbol: Symbol) -> bool:
    """Whether a target's own search has ended. Those of its callers can take a minute more."""
    result = project.state.result(symbol)
    return result is not None and not result.evidence.is_provisional and not project.state.is_waiting(symbol)
