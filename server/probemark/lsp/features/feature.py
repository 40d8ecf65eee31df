"""What a feature may add to the server. It shows diagnostics through `Publisher.show`."""

from dataclasses import dataclass

from lsprotocol import types

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.lsp.editor.documents import Document
from probemark.lsp.features.command_runner import CommandRunner, Handler
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.window import Window
from probemark.lsp.views.calls import target_at

Action = types.CodeAction | types.Command


@dataclass(frozen=True)
class Cursor:
    """A place in a Python file of a trusted project."""

    project: Project
    document: Document
    position: types.Position  # In the client's encoding.

    @property
    def line(self) -> int:
        """Counted from 1."""
        return min(self.position.line + 1, len(self.document.lines))

    @property
    def target(self) -> str:
        """The name of the function or class around it, or nothing."""
        return (target_at(self.document.lines, self.line) or ("", None))[0]

    def results(self) -> list[api.Result]:
        """The results behind the diagnostics on this line, and that of the target around it."""
        own = self.project.state.findings.get(Symbol(self.document.file, self.target))
        marked = self.project.publisher.findings_at(self.document, self.line)
        return [finding.result for finding in dict.fromkeys([*marked, own]) if finding]


class Feature:
    """Used from the event loop only. A feature imports what is heavy when it is first needed, and off the loop."""

    def __init__(self, window: Window, runner: CommandRunner) -> None:
        self.window, self.client, self.runner = window, window.client, runner

    def handlers(self) -> dict[str, Handler]:
        """The feature's commands, by name."""
        return {}

    def actions(self, cursor: Cursor) -> list[Action]:
        return []

    async def actions_in_text(self, uri: str, text: str, line: int) -> list[Action]:
        """For an open document that is not Python. Its project may not be open, or not trusted. `line` is from 1."""
        return []

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        """The whole menu, for a feature whose actions come first, or replace the others."""
        return actions

    def lenses(self, project: Project, document: Document) -> list[types.CodeLens]:
        return []

    def saved(self, uri: str) -> None:
        """Called when any document is saved, Python or not."""

    def follow(self, projects: list[Project]) -> None:
        """Called when a check may have begun or ended. Background work waits until no project `is_busy`."""

    def close(self) -> None:
        """Called once the event loop has ended."""
