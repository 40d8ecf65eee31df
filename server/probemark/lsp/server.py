"""The process: standard input and output, and which message goes where."""

import asyncio
import gc
import logging
import os
from collections.abc import Callable
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from probemark import __version__
from probemark.lsp.actions import actions_at, actions_in_text
from probemark.lsp.commands import FeatureSet
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.notebooks import SYNC, Notebook, OpenNotebooks, moved
from probemark.lsp.projects.diagnostics import SOURCE
from probemark.lsp.projects.window import Window
from probemark.lsp.views.calls import target_json
from probemark.lsp.views.hints import hints_in
from probemark.lsp.views.hover import hover_at
from probemark.lsp.views.lenses import lenses_of
from probemark.source.syntax import parse_in_one_thread_at_a_time

TARGET_AT = "probemark/targetAt"

log = logging.getLogger(__name__)


def serve() -> int:
    """Returns when the editor says `exit` or closes the pipe, with every worker gone."""
    stdin, stdout = _take_standard_streams()
    logging.basicConfig(format="probemark: %(message)s")
    logging.getLogger("pygls").setLevel(logging.ERROR)
    logging.getLogger("pygls.workspace.text_document").disabled = True  # It complains of each edit to a cell.
    # pygls splits lines at form feeds too, so its incremental edits can land on the wrong line.
    server = QuietServer(
        SOURCE, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full, notebook_document_sync=SYNC
    )
    window = Window(Client(server))
    feature_set = FeatureSet(window)
    _route_notifications(server, window, feature_set)
    _route_requests(server, window, feature_set)
    for name in feature_set.handlers:
        _route_command(window.client, feature_set, name)
    parse_in_one_thread_at_a_time()
    gc.freeze()  # Or a full collection walks the protocol's thousands of classes in the middle of a save.
    try:
        server.start_io(stdin, stdout)
    finally:
        feature_set.close()
        window.close()
    return 0 if window.is_shut_down else 1


class QuietServer(LanguageServer):
    def report_server_error(self, error: Exception, source: Any) -> None:
        """Logs an error, for which pygls would raise a pop-up."""
        log.error("%s: %s", source.__name__, error)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Private copies of the streams, so that neither a stray `print` nor a child process can touch the protocol."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams


def _route_notifications(server: LanguageServer, window: Window, feature_set: FeatureSet) -> None:
    """Routes the messages that change the window's state, and that have no answer of their own."""

    def opened(item: types.TextDocumentItem) -> None:
        window.open(item.uri, item.text, item.version)

    def changed(uri: str, version: int) -> None:
        window.edit(uri, server.workspace.get_text_document(uri).source, version)

    def notebook_opened(notebook: Notebook) -> None:
        window.open(notebook.uri, notebook.text, notebook.version, notebook)

    def notebook_changed(notebook: Notebook) -> None:
        window.edit(notebook.uri, notebook.text, notebook.version, notebook)

    def closed(uri: str) -> None:
        if (found := window.find(uri)) and not found[1].notebook:  # A notebook may be open as JSON too.
            window.forget(uri)

    def saved(uri: str) -> None:
        window.save(uri)
        for feature in feature_set.features:
            feature.saved(uri)

    notebooks = OpenNotebooks(server)
    handlers: dict[str, Callable[[Any], None]] = {
        types.INITIALIZE: lambda params: window.client.read_capabilities(params),
        types.INITIALIZED: lambda _: window.start(),
        types.WORKSPACE_DID_CHANGE_CONFIGURATION: lambda params: window.reconfigure(params.settings),
        types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: lambda _: window.follow_folders(),
        types.SHUTDOWN: lambda _: window.shut_down(),
        types.TEXT_DOCUMENT_DID_OPEN: lambda params: opened(params.text_document),
        types.TEXT_DOCUMENT_DID_CHANGE: lambda params: changed(params.text_document.uri, params.text_document.version),
        types.TEXT_DOCUMENT_DID_SAVE: lambda params: saved(params.text_document.uri),
        types.TEXT_DOCUMENT_DID_CLOSE: lambda params: closed(params.text_document.uri),
        types.NOTEBOOK_DOCUMENT_DID_OPEN: lambda params: notebook_opened(notebooks.open(params)),
        types.NOTEBOOK_DOCUMENT_DID_CHANGE: lambda params: notebook_changed(notebooks.change(params)),
        types.NOTEBOOK_DOCUMENT_DID_SAVE: lambda params: saved(params.notebook_document.uri),
        types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda params: window.forget(notebooks.close(params)),
    }
    for method, handler in handlers.items():
        server.feature(method)(handler)


def _route_requests(server: LanguageServer, window: Window, feature_set: FeatureSet) -> None:
    """Routes the questions about a document. Only the hints of an editor that cannot refresh them wait for a check."""

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    def code_lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        found = window.find_cell(params.text_document.uri)
        if found is None:
            return []
        project, document, cell = found
        offered = [lens for feature in feature_set.features for lens in feature.lenses(project, document)]
        lenses = [*lenses_of(project.state, document, window.client), *offered]
        return (
            [moved(lens, cell.from_text(lens.range)) for lens in lenses if cell.holds(lens.range)] if cell else lenses
        )

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        found = window.find_cell(params.text_document.uri)
        if found is None:
            return None
        (project, document, cell), place = found, types.Range(params.position, params.position)
        shown = hover_at(project.state, document, (cell.to_text(place) if cell else place).start, window.client)
        return moved(shown, cell.from_text(shown.range)) if cell and shown and shown.range else shown

    @server.feature(TARGET_AT)
    def target_at(params: Any) -> dict[str, str]:
        found = window.find_cell(params.textDocument.uri)
        if found is None:
            return {"error": "Put the cursor in a function of a saved Python file first."}
        (_, document, cell), position = found, types.Position(params.position.line, 0)
        line = (cell.to_text(types.Range(position, position)).start if cell else position).line
        return {"uri": document.uri, **target_json(document.lines, min(line + 1, len(document.lines)))}

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def inlay_hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        found = window.find(params.text_document.uri)
        return await hints_in(*found, params.range, window.client) if found else []

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=["quickfix"]))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        found = window.find_cell(params.text_document.uri)
        if found is None:
            return await actions_in_text(params, window.client, feature_set)
        project, document, cell = found
        params.range = cell.to_text(params.range) if cell else params.range
        return await actions_at(project, document, params, window.client, feature_set)


def _route_command(client: Client, feature_set: FeatureSet, name: str) -> None:
    @client.server.command(name)
    async def command(*arguments: Any) -> dict[str, Any]:
        # On `$/cancelRequest` pygls answers for a command, but lets it run on.
        protocol = client.server.protocol
        task, request = asyncio.current_task(), protocol._request_futures.get(protocol.msg_id or 0)
        if task and request:
            request.add_done_callback(lambda done: done.cancelled() and task.cancel())
        reply = await feature_set.run(name, arguments[0] if arguments else None)
        client.tell(reply)
        return reply
