"""The verdict at the end of a target's first line, for editors that have no lenses."""

import asyncio
import contextlib

from lsprotocol import types

from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.text import Buffer
from probemark.lsp.projects.project import Project
from probemark.lsp.views.lenses import lens_text, targets_in

LONGEST_WAIT = 15  # Helix gives up on a request after 20 seconds.


async def hints_in(project: Project, document: Document, shown: types.Range, client: Client) -> list[types.InlayHint]:
    """The hints in a range. They wait for the check if the editor cannot be told to ask for them again."""
    state = project.state
    if client.has_lenses:
        return []
    if not client.has_hint_refresh:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(project.until(lambda: _is_settled(project, document)), LONGEST_WAIT)
        if not _is_settled(project, document):
            return []
    if not state.is_trusted:
        return []
    buffer = Buffer(document.lines, client.encoding)
    return [
        types.InlayHint(buffer.end_of(place.end.line), lens_text(state, document, symbol, "verdict"), padding_left=True)
        for symbol, place in targets_in(state, document, client.encoding)
        if shown.start.line <= place.start.line <= shown.end.line
        and (state.result(symbol) or state.witnesses_of(symbol))
    ]


def _is_settled(project: Project, document: Document) -> bool:
    saved = project.state.saved_file(document.file)
    return not project.is_busy and (saved is None or document.holds(saved.source))
