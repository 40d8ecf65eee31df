"""The comment in which a result is typed, in an editor that has no input box."""

import contextlib
from collections.abc import Callable

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from probemark.errors import UserError
from probemark.features.mint.text import LineEdit
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.text import Buffer, lines_of
from probemark.lsp.features.editing import edit_buffer
from probemark.phrases import clip
from probemark.source.text_files import LINE_END

MARK, ARROW = "# mint: ", " should give (a value, or `raises Name`): "


async def add_comment(client: Client, document: Document, line_of: Callable[[], int], call: str) -> None:
    """Adds the comment above the line of that index, and puts the cursor at its end."""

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
    """The index of the comment's line, and what has been typed. A formatter may have removed the space at its end."""
    for index, line in enumerate(lines_of(text)):
        if line.lstrip().startswith(MARK) and ARROW.rstrip() in line:
            return index, line.partition(ARROW.rstrip())[2].strip()
    return None
