"""One project's loop: something was saved, so take a snapshot, and run it unless it has been run already."""

import asyncio
import copy
import dataclasses
import logging
from collections.abc import Callable

from lsprotocol import types

from probemark import api
from probemark.errors import UserError
from probemark.ledger.accepted import accept, reopen
from probemark.ledger.files import Write
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.progress import Progress
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.publisher import Publisher
from probemark.lsp.projects.run import FAULT, UNTRUSTED, run_check
from probemark.lsp.projects.snapshot import Originals, Snapshot, take_snapshot
from probemark.lsp.projects.state import ProjectState, UndoStep
from probemark.lsp.projects.watch import Watcher
from probemark.report.errors import error_text
from probemark.source.layout import read_disk
from probemark.source.notebooks import as_source
from probemark.source.trust import grant_trust

log = logging.getLogger(__name__)


class Project:
    """Used from the event loop only. Snapshots are taken on a thread, beside the run that they may replace."""

    def __init__(
        self, state: ProjectState, client: Client, engine: EngineThread, on_activity: Callable[[], None]
    ) -> None:
        """`on_activity` is called whenever `is_busy` may have changed."""
        self.state = state
        self.publisher = Publisher(state, client)
        self._client, self._engine, self._on_activity = client, engine, on_activity
        self._workspace = api.Workspace(state.root, engine.pool)
        self._watcher = Watcher(self._workspace, self._disk_changed)
        self._options: api.Options | None = None
        self._originals = Originals()
        self._answered: set[str] = set()  # Files in whose ledger the user has done something.
        self._published = asyncio.Event()
        self._saved: list[str] = []  # Since the last snapshot, the latest first.
        self._is_stale = self._has_asked = self._may_reuse = False
        self._reading: asyncio.Task[None] | None = None
        self._run: asyncio.Task[None] | None = None

    @property
    def is_busy(self) -> bool:
        return self._reading is not None or self.state.is_running

    @property
    def is_in_workspace(self) -> bool:
        """False for the project of a file that the user only looked up."""
        root, folders = self.state.root, [folder.resolve() for folder in self._client.folders]
        return any(folder.is_relative_to(root) or root.is_relative_to(folder) for folder in folders)

    def open(self, document: Document) -> None:
        self.state.documents[document.uri] = document
        if document.file not in self._originals.opened:
            self._originals.opened[document.file] = document.as_source(self.state.root / document.file)
        self.publisher.send_diagnostics()
        self.refresh()

    def save(self, document: Document) -> None:
        document.saved_version = document.version
        self.state.documents[document.uri] = self.state.documents.pop(document.uri)
        self._saved.insert(0, document.file)
        self.publisher.resend_when_check_ends(document.uri)
        self.refresh()

    def reconfigure(self) -> None:
        self._options = None
        self.refresh()

    def trust(self) -> None:
        grant_trust(self.state.root)
        self.refresh()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._published.wait()

    async def current_snapshot(self) -> Snapshot:
        """A snapshot of the disk as it is now."""
        self.refresh()
        await self.until(lambda: self._reading is None)
        if self.state.snapshot is None:
            raise UserError(self.state.problem or FAULT)
        return self.state.snapshot

    async def trusted_snapshot(self) -> Snapshot:
        """The current snapshot, for work that runs the project's code."""
        snapshot = await self.current_snapshot()
        if not snapshot.is_trusted:
            raise UserError(UNTRUSTED)
        return snapshot

    def progress(self, message: str) -> Progress:
        return Progress(self._client, message)

    def record_undo_step(
        self, title: str, file: str, writes: list[Write], accepted: dict[str, bytes | None] | None = None
    ) -> str:
        """Notes something that the user did about a file, and checks again. Returns the id by which it is undone."""
        versions = {uri: document.version for uri, document in self.state.documents.items()}
        self.state.undo_steps.append(UndoStep(title, writes, versions, accepted or {}))
        self._answered.add(file)
        self.refresh()
        return self.state.undo_steps[-1].id

    async def accept_changes(self, file: str) -> str:
        session, title = (await self.current_snapshot()).session, f"accepting the changes in {file}"
        source = session.new.read(file)
        if source is None or file not in session.edited_files or session.new.syntax_error(file):
            raise UserError(f"{file} has no saved changes that parse, so there is nothing to accept. Save it first.")
        if not session.commit:
            return self.record_undo_step(title, file, [], self._set_accepted({file: source}))
        return self.record_undo_step(
            title, file, await asyncio.to_thread(accept, self.state.root, session.commit, file, source)
        )

    async def reopen(self, file: str) -> str:
        snapshot, title = await self.current_snapshot(), f"reopening {file}"
        if file not in snapshot.accepted:
            raise UserError(f"{file} has no accepted changes, so it is compared with its baseline already.")
        if not snapshot.session.commit:
            return self.record_undo_step(title, file, [], self._set_accepted({file: None}))
        return self.record_undo_step(title, file, await asyncio.to_thread(reopen, self.state.root, file))

    def take_back(self, step: UndoStep) -> None:
        self.state.undo_steps.remove(step)
        self._set_accepted(step.accepted)
        self.refresh()

    def refresh(self) -> None:
        self._is_stale = True
        self._reading = self._reading or self._client.spawn(self._read())
        self.publisher.send_status(is_busy=True)
        self._on_activity()

    def publish(self) -> None:
        """Brings all that the editor shows up to date."""
        self.publisher.send_diagnostics()
        self.publisher.send_results(settled=not self.is_busy)
        self.publisher.send_status(self.is_busy)
        self._client.refresh_lenses()
        self._published.set()
        self._published = asyncio.Event()
        self._on_activity()

    def close(self) -> None:
        self._watcher.stop()

    def _set_accepted(self, sources: dict[str, bytes | None]) -> dict[str, bytes | None]:
        """Sets what is accepted of some files of a project without history, and returns what was."""
        before = {file: self._originals.accepted.pop(file, None) for file in sources}
        self._originals.accepted.update((file, source) for file, source in sources.items() if source is not None)
        return before

    def _disk_changed(self, files: list[str] | None) -> None:
        """Refreshes, unless these files are as the snapshot has them, as after a save. None is any other change."""
        if files is None or not all(map(self._is_in_snapshot, files)):
            self.refresh()

    def _is_in_snapshot(self, file: str) -> bool:
        saved = self.state.saved_file(file)
        return saved is not None and saved.source == as_source(file, read_disk(self.state.root / file))

    async def _read(self) -> None:
        try:
            while self._is_stale:
                self._is_stale = False
                await self._read_once()
        finally:
            self._reading = None
        self.publish()

    async def _read_once(self) -> None:
        if self._options is None:
            self._options = api.Options()
            options = await self._client.options_for(self.state.spelled_root)
            if self._options:  # A change of configuration during the request resets it again.
                self._options = options
            self._is_stale = True
            return
        saved, before = list(self._saved), self.state.snapshot
        editor_trusts = self._client.trusts_its_folders and (self.is_in_workspace or not self._client.folders)
        options = dataclasses.replace(self._options, trusted=editor_trusts)
        urgent, in_use = [*saved, *(before.to_check if before else ())], [*self.state.open_files, *self._answered]
        try:
            originals = copy.deepcopy(self._originals)
            snapshot = await asyncio.to_thread(take_snapshot, self._workspace, options, urgent, in_use, originals)
        except UserError as error:
            if not self._client.wants_status:
                self._client.say_once(error_text(error))
            self._give_up(error_text(error), options)
        except Exception:
            log.exception("reading %s failed", self.state.root)
            self._give_up(FAULT, options)
        else:
            if saved == self._saved:  # Otherwise a newer save has already outdated it.
                self._saved = []
                self._adopt_snapshot(snapshot, was_saved=bool(saved))
        self._watcher.follow(self.state.open_files)

    def _give_up(self, problem: str, options: api.Options) -> None:
        if self._run:
            self._run.cancel()
        try:
            session = self._workspace.against({}, dataclasses.replace(options, trusted=False))
            session.ledger.witnessed()
        except UserError:  # Such as settings that cannot be read.
            self.state.lose_snapshot(problem, None)
        else:
            self.state.lose_snapshot(problem, session)

    def _adopt_snapshot(self, snapshot: Snapshot, was_saved: bool) -> None:
        state, before = self.state, self.state.snapshot
        state.take(snapshot)
        self._introduce(snapshot)
        is_news = before is None or before.identity != snapshot.identity
        if is_news or (was_saved and not state.is_running and not self._may_reuse):
            if self._run:
                self._run.cancel()
            state.begin_run()
            self._run = self._client.spawn(self._check(snapshot))
        elif was_saved:
            state.forget_failed_surveys()

    async def _check(self, snapshot: Snapshot) -> None:
        self._may_reuse = await run_check(snapshot, self.state, self._client, self._engine, self.publish)
        self.state.end_run()
        self.publish()

    def _introduce(self, snapshot: Snapshot) -> None:
        """Says what is said once about a project, and asks for trust, as soon as the user works in it."""
        for saved in snapshot.files.values():
            if found := saved.interpreter:
                self._client.log_once(f"Code in {self.state.root} runs in {found.executable} ({found.origin}).")
        if not snapshot.to_check and not (self.state.documents and self.is_in_workspace):
            return
        if snapshot.no_history:
            notice = f"{snapshot.no_history} Until then, each file is compared with itself as it was first opened."
            self._client.say_once(notice, types.MessageType.Info)
        if not snapshot.is_trusted and not self._has_asked:
            self._has_asked = True
            self._client.spawn(self._ask_for_trust())

    async def _ask_for_trust(self) -> None:
        question = f"probemark checks edits by running a project's code in a sandbox. Trust {self.state.root}?"
        if await self._client.ask(question, ["Trust", "Not now"]) == "Trust":
            try:
                self.trust()
            except UserError as error:
                self._client.say_once(error_text(error))
