"""What a feature may add to the server. It shows diagnostics through `Publisher.show`."""

from __future__ import annotations

from dataclasses import dataclass

from lsprotocol import types

from probemark.lsp.editor.documents import Document
from probemark.lsp.features.command_runner import CommandRunner, Handler
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.window import Window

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


class Feature:
    """Used from the event loop only. A feature imports what is heavy when it is first needed, and off the loop."""

    def __init__(self, window: Window, runner: CommandRunner) -> None:
        self.window, self.client, self.runner = window, window.client, runner

    def handlers(self) -> dict[str, Handler]:
        """By the name of the command."""
        return {}

    def actions(self, cursor: Cursor) -> list[Action]:
        return []

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        """The whole menu, for a feature whose actions come first, or replace the others."""
        return actions

    def lenses(self, project: Project, document: Document) -> list[types.CodeLens]:
        return []

    def saved(self, uri: str) -> None:
        """Any document that the editor tells of, Python or not."""

    def follow(self, projects: list[Project]) -> None:
        """A check may have begun or ended. Background work waits until no project `is_busy`."""

    def close(self) -> None:
        """The event loop has ended."""
