"""Workspace edits to a buffer in which the user may be typing."""

import asyncio
import contextlib
import functools
from collections.abc import Callable

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.features.mint.text import LineEdit, edits_between
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import NOT_OPEN, Document
from probemark.lsp.editor.text import Buffer, lines_of, lines_of_source
from probemark.lsp.projects.project import Project
from probemark.protocol.notebooks.cells import is_notebook
from probemark.source.layout import read_disk
from probemark.source.outline import outline_of
from probemark.source.syntax import decode

ATTEMPTS = 4
ECHO_SECONDS = 4


async def edit_buffer(client: Client, document: Document, label: str, plan: Callable[[str], list[LineEdit]]) -> None:
    """Applies the edit that `plan` makes from the buffer's text. If the user types first, it is planned anew."""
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
    edit = document.workspace_edit(changes, client.has_versioned_edits)
    try:
        return (await client.server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, label))).applied
    except JsonRpcException:
        return False


async def edit_definitions(
    client: Client, project: Project, tried: Symbol, before: bytes, after: bytes, label: str
) -> None:
    """Carries a saved file's edit over to its buffer. The user may have typed anywhere but in what was tried."""
    uri, plan = project.publisher.uris(tried.file)[0], functools.partial(_carried_over, tried.name, before, after)
    if document := project.state.documents.get(uri):
        await edit_buffer(client, document, label, plan)
        return
    if is_notebook(tried.file):
        raise UserError(f"{tried.file} is not open as a notebook. Open it, and try again.")
    text = decode(read_disk(project.state.root / tried.file) or b"")
    if not await _apply(client, Document(uri, tried.file, text, NOT_OPEN, NOT_OPEN), label, plan(text)):
        raise UserError(f"The editor did not take the edit to {tried.file}. Open the file, and try again.")


def _carried_over(tried: str, before: bytes, after: bytes, text: str) -> list[LineEdit]:
    """The edits that put into `text` each definition that differs between `before` and `after`."""
    old, new, buffer = lines_of_source(before), lines_of_source(after), Buffer(lines_of(text), "utf-32")
    new_units, splices = outline_of(after).names, {}
    for name, units in outline_of(before).names.items():
        for ours, theirs in zip(units, new_units.get(name, ()), strict=False):
            if ours.kind != "class" and (ours.text != theirs.text or name == tried):
                was, place = old[ours.first_line - 1 : ours.node.end_lineno], buffer.line_range(before, ours.first_line)
                if place is None or buffer.lines[place.start.line : place.start.line + len(was)] != was:
                    raise UserError(f"{name} was edited meanwhile, so it is left as it is. Save it, and ask again.")
                splices[place.start.line, len(was)] = new[theirs.first_line - 1 : theirs.node.end_lineno]
    wanted = list(buffer.lines[: -1 if buffer.lines[-1] == "" else None])
    for (start, count), lines in sorted(splices.items(), reverse=True):
        wanted[start : start + count] = lines
    return edits_between(text, wanted)
