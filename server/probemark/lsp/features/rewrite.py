"""The verified rewrite, as one edit to the buffer."""

import asyncio
import contextlib
import functools

from lsprotocol import types

from probemark import api
from probemark.analysis.placeholders import is_unwritten
from probemark.errors import UserError
from probemark.features.mint.text import LineEdit, Text, edits_between
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.text import lines_of
from probemark.lsp.features.command_runner import CommandArgs, Handler, Reply
from probemark.lsp.features.editing import edit_buffer
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.views.calls import target_at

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
        """Asks for a rewrite, and applies it. It is judged again whenever the user has typed meanwhile."""
        from probemark.features.rewrite.rewriter import Rewrite, Rewriter
        from probemark.lsp.editor.models import model_for
        from probemark.report.rewrite import objection, objection_for_model, rewrite_message

        symbol, goal, text = args.symbol, args.text("goal", ""), self._document(args).text

        def propose(session: api.Session) -> Rewrite:
            return Rewriter(session, symbol, text).run(model_for(self.client), objection_for_model, goal)

        rewrite = await self.runner.run(args.project, propose, is_long=True)
        if rewrite.after is None:
            return {"error": rewrite_message(rewrite)}
        for _ in range(MOST_COMPARISONS):
            with contextlib.suppress(_Outdated):
                plan = functools.partial(_edits, rewrite.before, rewrite.after)
                await edit_buffer(self.client, self._document(args), f"Rewrite {symbol.name}", plan)
                return {
                    "message": f"{rewrite_message(rewrite)} It is not saved yet; undo takes it back.",
                    "needs": "save",
                }
            carry = functools.partial(rewrite.carried_over, text=await self._text_at_rest(args))
            rewrite = await self.runner.run(args.project, carry, is_long=True)
            if rewrite.after is None:
                cause = objection(rewrite.attempts[-1])
                raise UserError(f"Ask again: the rewrite of {symbol.name} does not fit what you typed since. {cause}")
        raise UserError(f"{args.file} kept changing, so it is left as it is. Ask again; the reply is cached.")

    async def _text_at_rest(self, args: CommandArgs) -> str:
        """The buffer's text once the user has paused and it parses, or when the wait is over."""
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


def _edits(before: str, after: str, text: str) -> list[LineEdit]:
    if lines_of(text) not in (lines_of(before), lines_of(after)):
        raise _Outdated
    return edits_between(text, Text(after).lines)
