"""The editor: what it can do, and everything that the server says to it."""

import asyncio
import contextlib
import logging
import operator
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from probemark import api
from probemark.lsp.editor.documents import path_of
from probemark.lsp.editor.options import SECTION, is_switched_on, with_options
from probemark.report.editor.advice import for_editors

RESULTS, STATUS = "probemark/results", "probemark/status"
LENS_REFRESH_SECONDS = 0.1
CONFIGURATION_SECONDS = 3

log = logging.getLogger(__name__)


class Client:
    """Used from the event loop only."""

    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self.pushed_settings: Any = None  # From an editor that cannot be asked for them.
        self.last_answer: str | None = None  # To a command, until the user types again.
        self._said: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._lenses_are_stale = False

    def read_capabilities(self, params: types.InitializeParams) -> None:
        def has(name: str) -> Any:
            with contextlib.suppress(AttributeError):  # A part on the way is None.
                return operator.attrgetter(name)(params.capabilities)

        self.loop, self.startup = asyncio.get_running_loop(), params.initialization_options
        self.trusts_its_folders = is_switched_on(self.startup, "trusted")
        self.wants_results = is_switched_on(self.startup, "results")
        self.wants_status = is_switched_on(self.startup, "status")
        self.has_input_prompt = is_switched_on(self.startup, "inputPrompt")
        self.has_lenses = has("text_document.code_lens") is not None
        self.has_hint_refresh = bool(has("workspace.inlay_hint.refresh_support"))
        self.encoding = str(getattr(encoding := self.server.workspace.position_encoding, "value", encoding))
        self.has_progress = bool(has("window.work_done_progress"))
        self.has_action_literals = has("text_document.code_action.code_action_literal_support") is not None
        edits = "workspace.workspace_edit"
        self.has_versioned_edits = bool(has(f"{edits}.document_changes") or has(f"{edits}.resource_operations"))
        self._has_questions = has("window.show_message") is not None
        self._has_configuration = bool(has("workspace.configuration"))
        self._has_registration = bool(has("workspace.did_change_configuration.dynamic_registration"))
        self._has_lens_refresh = bool(has("workspace.code_lens.refresh_support"))
        markdown = types.MarkupKind.Markdown in (has("text_document.hover.content_format") or ())
        self.hover_markup = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText

    @property
    def folders(self) -> list[Path]:
        """The workspace's folders, as the editor spells them."""
        workspace = self.server.workspace
        uris = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri or ""]
        return [path for path in map(path_of, uris) if path]

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget_task)
        return task

    def cancel_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def options_for(self, folder: Path) -> api.Options:
        section = self.pushed_settings.get(SECTION) if isinstance(self.pushed_settings, dict) else None
        if self._has_configuration:
            item = types.ConfigurationItem(scope_uri=folder.as_uri(), section=SECTION)
            with contextlib.suppress(JsonRpcException, TimeoutError):
                request = self.server.workspace_configuration_async(types.ConfigurationParams([item]))
                section = next(iter(await asyncio.wait_for(request, CONFIGURATION_SECONDS) or ()), None)
        return with_options(with_options(api.Options(), self.startup, self.say_once), section, self.say_once)

    async def subscribe_to_configuration(self) -> None:
        if self._has_registration:
            wish = types.Registration(SECTION, types.WORKSPACE_DID_CHANGE_CONFIGURATION, {"section": SECTION})
            with contextlib.suppress(JsonRpcException):
                await self.server.client_register_capability_async(types.RegistrationParams([wish]))

    async def ask(self, question: str, answers: list[str]) -> str | None:
        """The answer that the user chooses, or None if there is none or the editor cannot ask."""
        if self._has_questions:
            actions = [types.MessageActionItem(answer) for answer in answers]
            params = types.ShowMessageRequestParams(types.MessageType.Info, question, actions)
            with contextlib.suppress(JsonRpcException):
                chosen = await self.server.window_show_message_request_async(params)
                return chosen.title if chosen else None
        return None

    def say(self, text: str, kind: types.MessageType) -> None:
        self.server.window_show_message(types.ShowMessageParams(kind, f"probemark: {for_editors(text)}"))

    def tell(self, reply: dict[str, Any]) -> None:
        """Shows a command's answer, which an editor without a plug-in would drop."""
        if (text := reply.get("error") or reply.get("message")) and not self.has_input_prompt:
            self.last_answer = text
            self.say(text, types.MessageType.Warning if "error" in reply else types.MessageType.Info)

    def say_once(self, text: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        if text not in self._said:
            self._said.add(text)
            self.say(text, kind)

    def log_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.server.window_log_message(types.LogMessageParams(types.MessageType.Info, text))

    def send_diagnostics(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        self.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

    def send_results(self, uri: str, version: int | None, lists: dict[str, list[Any]], settled: bool) -> None:
        if self.wants_results:
            self.server.protocol.notify(RESULTS, {"uri": uri, "version": version, **lists, "settled": settled})

    def send_status(self, uri: str, status: dict[str, str]) -> None:
        if self.wants_status:
            self.server.protocol.notify(STATUS, {"uri": uri, **status})

    def refresh_lenses(self) -> None:
        """Tells the editor to ask for lenses or hints again, once for a burst of results."""
        if (self._has_lens_refresh or self.has_hint_refresh) and not self._lenses_are_stale:
            self._lenses_are_stale = True
            self.spawn(self._refresh_lenses_soon())

    async def _refresh_lenses_soon(self) -> None:
        await asyncio.sleep(LENS_REFRESH_SECONDS)
        self._lenses_are_stale = False
        with contextlib.suppress(JsonRpcException):
            if self.has_hint_refresh and not self.has_lenses:
                await self.server.workspace_inlay_hint_refresh_async(None)
            elif self._has_lens_refresh:
                await self.server.workspace_code_lens_refresh_async(None)

    def _forget_task(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("a background task failed", exc_info=task.exception())
