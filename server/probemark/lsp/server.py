"""The process: standard input and output, and which message goes where."""

from __future__ import annotations

import asyncio
import gc
import logging
import os
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from probemark import __version__
from probemark.lsp.actions import actions_at
from probemark.lsp.commands import Commands
from probemark.lsp.editor.client import Client
from probemark.lsp.projects.diagnostics import SOURCE
from probemark.lsp.projects.window import Window
from probemark.lsp.views.hints import hints_in
from probemark.lsp.views.hover import hover_at
from probemark.lsp.views.lenses import lenses_of

log = logging.getLogger(__name__)


def serve() -> int:
    """Returns when the editor says `exit` or closes the pipe, with every worker gone."""
    stdin, stdout = _take_standard_streams()
    logging.basicConfig(format="probemark: %(message)s")
    logging.getLogger("pygls").setLevel(logging.ERROR)
    # pygls splits lines at form feeds too, so its incremental edits can land on the wrong line.
    server = QuietServer(SOURCE, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
    window = Window(Client(server))
    _route_lifecycle(server, window)
    commands = Commands(window)
    _route_documents(server, window, commands)
    _route_requests(server, window, commands)
    for name in commands.handlers:
        _route_command(server, commands, name)
    gc.freeze()  # Or a full collection walks the protocol's thousands of classes in the middle of a save.
    try:
        server.start_io(stdin, stdout)
    finally:
        commands.close()
        window.close()
    return 0 if window.is_shut_down else 1


class QuietServer(LanguageServer):
    def report_server_error(self, error: Exception, source: Any) -> None:
        """pygls would raise a pop-up."""
        log.error("%s: %s", source.__name__, error)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Private copies, so that neither a stray `print` nor a child process can touch the protocol."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams


def _route_lifecycle(server: LanguageServer, window: Window) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        window.client.meet(params)

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        window.start()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configuration_changed(params: types.DidChangeConfigurationParams) -> None:
        window.reconfigure(params.settings)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_params: types.DidChangeWorkspaceFoldersParams) -> None:
        window.follow_folders()

    @server.feature(types.SHUTDOWN)
    def shutdown(_params: None) -> None:
        window.shut_down()


def _route_documents(server: LanguageServer, window: Window, commands: Commands) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        window.open(params.text_document.uri, params.text_document.text, params.text_document.version)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        window.edit(uri, server.workspace.get_text_document(uri).source, params.text_document.version)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        window.save(params.text_document.uri)
        for feature in commands.features:
            feature.saved(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        window.forget(params.text_document.uri)


def _route_requests(server: LanguageServer, window: Window, commands: Commands) -> None:
    """None of these waits for a check, but for the hints of an editor that cannot refresh them."""

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        found = window.find(params.text_document.uri)
        if found is None:
            return []
        offered = [lens for feature in commands.features for lens in feature.lenses(*found)]
        return [*lenses_of(found[0].state, found[1], window.client), *offered]

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        found, client = window.find(params.text_document.uri), window.client
        return found and hover_at(found[0].state, found[1], params.position, client.encoding, client.hover_markup)

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        found = window.find(params.text_document.uri)
        return await hints_in(*found, params.range, window.client) if found else []

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=["quickfix"]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        found = window.find(params.text_document.uri)
        return await actions_at(*found, params, window.client, commands) if found else []


def _route_command(server: LanguageServer, commands: Commands, name: str) -> None:
    @server.command(name)
    async def command(*arguments: Any) -> dict[str, Any]:
        # On `$/cancelRequest` pygls answers for a command, but lets it run on.
        task, request = asyncio.current_task(), server.protocol._request_futures.get(server.protocol.msg_id or 0)
        if task and request:
            request.add_done_callback(lambda done: done.cancelled() and task.cancel())
        return await commands.run(name, arguments[0] if arguments else None)
