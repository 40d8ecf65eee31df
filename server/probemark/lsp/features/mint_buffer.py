"""Edits to a buffer in which the user may be typing, and the comment in which a result is typed."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from probemark.engine.wording import clip
from probemark.lsp.client import Client
from probemark.lsp.documents import Document
from probemark.lsp.text import Buffer, lines_of
from probemark.mint.text import LINE_END, LineEdit
from probemark.project.errors import UserError

ATTEMPTS = 4
ECHO_SECONDS = 4
MARK, ARROW = "# mint: ", " should give (a value, or `raises Name`): "


async def edit_buffer(client: Client, document: Document, label: str, plan: Callable[[str], list[LineEdit]]) -> None:
    """One workspace edit, which `plan` makes from the buffer's text. If the user types first, it is planned anew."""
    for _ in range(ATTEMPTS):
        version, edits = document.version, plan(document.text)
        if not edits:
            return
        is_applied = await _apply(client, document, label, edits)
        # Neovim drops an outdated edit and still says "applied", and may send an applied one back in parts.
        added = {line for edit in edits for line in lines_of(edit.text)[:-1]} if is_applied else set()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(ECHO_SECONDS):
                while document.version == version or not added <= set(document.lines):
                    await asyncio.sleep(0.02)
        if is_applied and (document.version == version or added <= set(document.lines)):
            return
        if document.version == version:
            break
    raise UserError(f"The editor did not take the edit to {document.file}. Make sure that it can be edited.")


async def _apply(client: Client, document: Document, label: str, edits: list[LineEdit]) -> bool:
    buffer, last = Buffer(document.lines, client.encoding), len(document.lines) - 1

    def position(line: int) -> types.Position:
        return types.Position(line, 0) if line <= last else buffer.end_of(last)

    changes = [types.TextEdit(types.Range(position(edit.start), position(edit.end)), edit.text) for edit in edits]
    if client.has_versioned_edits:
        named = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
        edit = types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(named, changes)])
    else:
        edit = types.WorkspaceEdit(changes={document.uri: changes})
    try:
        return (await client.server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, label))).applied
    except JsonRpcException:
        return False


async def add_comment(client: Client, document: Document, line_of: Callable[[], int], call: str) -> None:
    """Above the line of that index, with the cursor at its end."""

    def plan(text: str) -> list[LineEdit]:
        if comment_in(text):
            return []
        index, end = line_of(), found[0] if (found := LINE_END.search(text)) else "\n"
        below = lines_of(text)[index]
        return [LineEdit(index, index, f"{below.removesuffix(below.lstrip())}{MARK}{clip(call)}{ARROW}{end}")]

    await edit_buffer(client, document, "Type a result", plan)
    if comment := comment_in(document.text):
        end = Buffer(document.lines, client.encoding).end_of(comment[0])
        params = types.ShowDocumentParams(document.uri, take_focus=True, selection=types.Range(end, end))
        with contextlib.suppress(JsonRpcException):
            await client.server.window_show_document_async(params)


async def remove_comment(client: Client, document: Document) -> None:
    def plan(text: str) -> list[LineEdit]:
        return [LineEdit(found[0], found[0] + 1, "")] if (found := comment_in(text)) else []

    with contextlib.suppress(UserError):  # It is only a comment.
        await edit_buffer(client, document, "Remove the typed result", plan)


def comment_in(text: str) -> tuple[int, str] | None:
    """The index of its line, and what has been typed. A formatter may have removed the space at its end."""
    for index, line in enumerate(lines_of(text)):
        if line.lstrip().startswith(MARK) and ARROW.rstrip() in line:
            return index, line.partition(ARROW.rstrip())[2].strip()
    return None
