"""All projects of one editor window, and which of them a document belongs to."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from probemark.errors import UserError
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document, path_of, root_as_spelled, source_path
from probemark.lsp.editor.notebooks import Cell, Notebook
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.idle import IdleWork
from probemark.lsp.projects.listing import NOTHING
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.state import ProjectState
from probemark.protocol.notebooks.cells import is_notebook
from probemark.source.layout import git_root, project_root


class Window:
    def __init__(self, client: Client) -> None:
        self.client = client
        self.is_shut_down = False
        self.followers: list[Callable[[list[Project]], None]] = []  # Told when a check may have begun or ended.
        self._engine = EngineThread()
        self._idle = IdleWork(client, self._engine)
        self._projects: dict[Path, Project] = {}  # The latest used last.

    def start(self) -> None:
        self.client.spawn(self.client.subscribe_to_configuration())
        self.follow_folders()

    def follow_folders(self) -> None:
        """Follows the project of each workspace folder, since an agent can edit one of which no file is open."""
        for folder in self.client.folders:
            if root := git_root(folder.resolve()):
                self._use(root, folder).refresh()

    def reconfigure(self, settings: Any) -> None:
        self.client.pushed_settings = settings
        for project in self._projects.values():
            project.reconfigure()

    def find(self, uri: str) -> tuple[Project, Document] | None:
        holders = (project for project in self._projects.values() if uri in project.state.documents)
        return next(((project, project.state.documents[uri]) for project in holders), None)

    def find_cell(self, uri: str) -> tuple[Project, Document, Cell | None] | None:
        """Like `find`, for the text of a file or of a notebook's cell."""
        for project in self._projects.values():
            for document in project.state.documents.values():
                cells = document.notebook.cells if document.notebook else ()
                if cell := next((cell for cell in cells if cell.uri == uri), None):
                    return project, document, cell
        found = self.find(uri)
        return (*found, None) if found else None

    def open(self, uri: str, text: str, version: int, notebook: Notebook | None = None) -> None:
        """A notebook that is opened as JSON is followed only on disk."""
        if is_notebook(path_of(uri)) and notebook is None:
            return
        self.forget(uri)
        if path := source_path(uri):
            root = project_root(path)
            document = Document(uri, path.relative_to(root).as_posix(), text, version, version, notebook)
            self._use(root, path_of(uri) or path).open(document)

    def edit(self, uri: str, text: str, version: int, notebook: Notebook | None = None) -> None:
        self.client.last_answer = None
        if found := self.find(uri):
            project, document = found
            if bool(document.notebook) == bool(notebook):
                document.text, document.version, document.notebook = text, version, notebook
                project.publisher.follow_typing(document)

    def save(self, uri: str) -> None:
        found, path = self.find(uri), source_path(uri)
        if found and path and git_root(path) not in (None, found[0].state.root):  # `git init` ran further up.
            self.open(uri, found[1].text, found[1].version, found[1].notebook)
            found = self.find(uri)
        if found:
            self._use(found[0].state.root, found[0].state.spelled_root).save(found[1])
        else:
            self.client.send_results(uri, self.client.server.workspace.get_text_document(uri).version, NOTHING, True)

    def forget(self, uri: str) -> None:
        if found := self.find(uri):
            del found[0].state.documents[uri]
            found[0].publisher.send_diagnostics()

    def project_at(self, uri: Any) -> Project:
        """The innermost project that holds `uri`, or for None the one that was used last."""
        roots = list(self._projects)[-1:]
        if uri is not None:
            path = path_of(uri) if isinstance(uri, str) else None
            roots = [root for root in self._projects if path and path.resolve().is_relative_to(root)]
        if not roots:
            raise UserError(f"{uri or 'That'} is in no project that is open here. Open one of its Python files first.")
        return self._projects[max(roots, key=lambda root: len(root.parts))]

    def project_holding(self, path: Path) -> Project:
        """The project of any file. It is opened if need be."""
        return self._use(project_root(path.resolve()), path)

    def shut_down(self) -> None:
        self.is_shut_down = True
        self.client.cancel_tasks()
        for project in self._projects.values():
            project.close()

    def close(self) -> None:
        """Ends the watchers and the workers, once the end of the event loop has cancelled all work."""
        for project in self._projects.values():
            project.close()
        self._engine.close()

    def _use(self, root: Path, spelled: Path) -> Project:
        project = self._projects.pop(root, None)
        if project is None:
            state = ProjectState(root, root_as_spelled(root, spelled))
            project = Project(state, self.client, self._engine, self._on_activity)
        self._projects[root] = project
        return project

    def _on_activity(self) -> None:
        projects = list(reversed(self._projects.values()))
        if self.is_shut_down or any(project.is_busy for project in projects):
            self._idle.pause(projects[0].state)
        else:
            self._idle.resume([project.state for project in projects])
        for follower in self.followers:
            follower(projects)
