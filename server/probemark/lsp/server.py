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
from probemark.lsp.client import Client
from probemark.lsp.commands import Commands
from probemark.lsp.diagnostics import SOURCE
from probemark.lsp.hints import hints_in
from probemark.lsp.hover import hover_at
from probemark.lsp.lenses import lenses_of
from probemark.lsp.session import Session

log = logging.getLogger(__name__)


def serve() -> int:
    """Returns when the editor says `exit` or closes the pipe, with every worker gone."""
    stdin, stdout = _take_standard_streams()
    logging.basicConfig(format="probemark: %(message)s")
    logging.getLogger("pygls").setLevel(logging.ERROR)
    # pygls splits lines at form feeds too, so its incremental edits can land on the wrong line.
    server = QuietServer(SOURCE, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
    session = Session(Client(server))
    _route_lifecycle(server, session)
    commands = Commands(session)
    _route_documents(server, session, commands)
    _route_requests(server, session, commands)
    for name in commands.handlers:
        _route_command(server, commands, name)
    gc.freeze()  # Or a full collection walks the protocol's thousands of classes in the middle of a save.
    try:
        server.start_io(stdin, stdout)
    finally:
        commands.close()
        session.close()
    return 0 if session.is_shut_down else 1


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


def _route_lifecycle(server: LanguageServer, session: Session) -> None:
    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        session.client.meet(params)

    @server.feature(types.INITIALIZED)
    def initialized(_params: types.InitializedParams) -> None:
        session.start()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def configuration_changed(params: types.DidChangeConfigurationParams) -> None:
        session.reconfigure(params.settings)

    @server.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def folders_changed(_params: types.DidChangeWorkspaceFoldersParams) -> None:
        session.follow_folders()

    @server.feature(types.SHUTDOWN)
    def shutdown(_params: None) -> None:
        session.shut_down()


def _route_documents(server: LanguageServer, session: Session, commands: Commands) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        session.open(params.text_document.uri, params.text_document.text, params.text_document.version)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        session.edit(uri, server.workspace.get_text_document(uri).source, params.text_document.version)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        session.save(params.text_document.uri)
        for feature in commands.features:
            feature.saved(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        session.forget(params.text_document.uri)


def _route_requests(server: LanguageServer, session: Session, commands: Commands) -> None:
    """None of these waits for a check, but for the hints of an editor that cannot refresh them."""

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        found = session.find(params.text_document.uri)
        if found is None:
            return []
        offered = [lens for feature in commands.features for lens in feature.lenses(*found)]
        return [*lenses_of(found[0].state, found[1], session.client), *offered]

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        found, client = session.find(params.text_document.uri), session.client
        return found and hover_at(found[0].state, found[1], params.position, client.encoding, client.hover_markup)

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        found = session.find(params.text_document.uri)
        return await hints_in(*found, params.range, session.client) if found else []

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=["quickfix"]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        found = session.find(params.text_document.uri)
        return await actions_at(*found, params, session.client, commands) if found else []


def _route_command(server: LanguageServer, commands: Commands, name: str) -> None:
    @server.command(name)
    async def command(*arguments: Any) -> dict[str, Any]:
        # On `$/cancelRequest` pygls answers for a command, but lets it run on.
        task, request = asyncio.current_task(), server.protocol._request_futures.get(server.protocol.msg_id or 0)
        if task and request:
            request.add_done_callback(lambda done: done.cancelled() and task.cancel())
        return await commands.run(name, arguments[0] if arguments else None)
