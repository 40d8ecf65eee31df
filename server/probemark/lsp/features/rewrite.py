"""The verified rewrite, as one edit to the buffer."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from typing import TYPE_CHECKING

from lsprotocol import types

from probemark.analysis.placeholders import is_unwritten
from probemark.engine.change import Change
from probemark.errors import UserError
from probemark.features.mint.text import LineEdit, Text, edits_between
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.text import lines_of
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.editing import edit_buffer
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.views.calls import target_at

if TYPE_CHECKING:
    from probemark.features.rewrite.rewriter import Rewrite

MOST_COMPARISONS = 5
PAUSE_SECONDS = 0.5
MOST_PAUSES = 60


class Rewriting(Feature):
    def handlers(self) -> dict[str, Handler]:
        return {"probemark.rewrite": self._rewrite}

    def actions(self, cursor: Cursor) -> list[Action]:
        name, node = target_at(cursor.document.lines, cursor.line) or ("", None)
        saved = cursor.project.state.saved_file(cursor.document.file)
        if not (node and cursor.line == node.lineno and saved and saved.is_judged) or is_unwritten(node):
            return []
        title, command = f"Simplify {name} with a language model", "probemark.rewrite"
        if self.client.has_input_prompt:
            title, command = f"Rewrite {name} with a language model…", "probemark.client.rewrite"
        return [types.Command(title, command, arguments=[{"uri": cursor.document.uri, "target": name}])]

    async def _rewrite(self, args: CommandArgs) -> Reply:
        return await self.runner.until_stopped(args.project, f"rewriting {args.symbol.name}", self._offer(args))

    async def _offer(self, args: CommandArgs) -> Reply:
        symbol, goal, text = args.symbol, args.text("goal", ""), self._document(args).text

        def propose(change: Change) -> Rewrite:
            from probemark.features.rewrite.rewriter import Rewriter
            from probemark.lsp.editor.models import model_for

            return Rewriter(change, symbol, text).run(model_for(self.client), goal)

        rewrite = await self.runner.run(args.project, propose, is_long=True)
        for _ in range(MOST_COMPARISONS):
            if rewrite.after is None:
                return {"error": rewrite.message}
            with contextlib.suppress(_Outdated):
                plan = functools.partial(_edits, rewrite)
                await edit_buffer(self.client, self._document(args), f"Rewrite {symbol.name}", plan)
                return {"message": f"{rewrite.message} It is not saved yet; undo takes it back."}
            carry = functools.partial(rewrite.carried_over, text=await self._text_at_rest(args))
            rewrite = await self.runner.run(args.project, carry, is_long=True)
        raise UserError(f"{args.file} kept changing, so it is left as it is. Ask again; the reply is cached.")

    async def _text_at_rest(self, args: CommandArgs) -> str:
        """Half a typed line does not parse."""
        for _ in range(MOST_PAUSES):
            text = self._document(args).text
            await asyncio.sleep(PAUSE_SECONDS)
            with contextlib.suppress(UserError):
                if Text(text) and text == self._document(args).text:
                    break
        return text

    def _document(self, args: CommandArgs) -> Document:
        documents = args.project.state.documents
        found = documents.get(args.text("uri"))
        found = found or next((item for item in documents.values() if item.file == args.file), None)
        if found is None:
            raise UserError(f"{args.file} is not open, and a rewrite is an edit to its buffer. Open it first.")
        return found


class _Outdated(Exception):
    """The user has typed since the comparison."""


def _edits(rewrite: Rewrite, text: str) -> list[LineEdit]:
    after = rewrite.after or ""
    if lines_of(text) not in (lines_of(rewrite.before), lines_of(after)):
        raise _Outdated
    return edits_between(text, Text(after).lines)
