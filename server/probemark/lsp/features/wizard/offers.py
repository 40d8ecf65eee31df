"""The inline wizard: mint a stub by answering questions.

A client with its own prompts gets each question as the answer to a command. For any other, the open question is a
diagnostic and its answers are code actions; it is asked through `showMessageRequest` as well, where there is that.
"""

from __future__ import annotations

import asyncio
import functools
import itertools
from collections.abc import Awaitable
from typing import TYPE_CHECKING, get_args

from lsprotocol import types

from probemark.errors import UserError
from probemark.features.mint.steps import AnswerKind, MintAnswer
from probemark.features.mint.stubs import Stub, find_stubs, stub_from
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.text import Buffer
from probemark.lsp.features.command_runner import CommandArgs, CommandRunner, Handler, Reply, replied
from probemark.lsp.features.feature import Action, Cursor, Feature
from probemark.lsp.features.wizard.comment import add_comment, comment_in, remove_comment
from probemark.lsp.features.wizard.prompts import Choice, Fields, Prompt
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.run import UNTRUSTED
from probemark.lsp.projects.window import Window
from probemark.phrases import clip

if TYPE_CHECKING:
    from probemark.lsp.features.wizard.wizard import Wizard

ANSWER, CANCEL = "probemark.mintAnswer", "probemark.mintCancel"
TYPE = Choice("Type another result…", {"type": True})
WHAT_IT_IS = "write it by answering a few questions"
HOW_TO_TYPE = "Type the result at the end of the comment, then choose it from the code actions."

stubs_in = functools.lru_cache(maxsize=8)(find_stubs)


class Mint(Feature):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._wizards: dict[str, Wizard] = {}  # By URI.

    def handlers(self) -> dict[str, Handler]:
        return {"probemark.mint": self._mint, ANSWER: self._answer, CANCEL: self._cancel}

    def lenses(self, project: Project, document: Document) -> list[types.CodeLens]:
        if not (project.state.snapshot and project.state.snapshot.is_trusted):
            return []
        return [
            types.CodeLens(self._range(document, stub.line - 1), self._offer(document, stub, f"Mint: {WHAT_IT_IS}"))
            for stub in stubs_in(document.text)
        ]

    def arranged(self, cursor: Cursor, actions: list[Action]) -> list[Action]:
        """The stub that is being minted has only the answers. While it cannot be found, they are offered anywhere."""
        document, wizard = cursor.document, self._wizard(cursor.document.uri)
        here = [stub for stub in stubs_in(document.text) if stub.line <= cursor.line <= stub.last_line]
        offers: list[Action] = [self._offer(document, stub, f"Mint {stub.name}: {WHAT_IT_IS}") for stub in here]
        if wizard is None or self.client.has_input_prompt:
            return offers + actions
        comment = comment_in(document.text)
        if any(stub.name == wizard.stub.name for stub in here) or (comment and comment[0] == cursor.line - 1):
            return self._answers(wizard, document)
        is_in_sight = any(stub.name == wizard.stub.name for stub in stubs_in(document.text))
        return offers + actions if is_in_sight else self._answers(wizard, document) + actions

    def close(self) -> None:
        for wizard in self._wizards.values():
            if not wizard.is_over:
                wizard.close()

    async def _mint(self, args: CommandArgs) -> Reply:
        project, uri, snapshot = args.project, args.text("uri"), await args.project.current_snapshot()
        if not snapshot.is_trusted:
            raise UserError(UNTRUSTED)
        new_wizard = await asyncio.to_thread(_import_wizard)
        document = project.state.documents.get(uri)
        if document is None:
            raise UserError("Mint writes into a buffer. Open the Python file first.")
        stub, wizard = _stub_of(args, document), self._wizard(uri)
        if wizard and wizard.stub.source == stub.source and not self.client.has_input_prompt:
            return self._ask_again(wizard)
        if wizard:
            wizard.end()
        wizard = new_wizard(self.client, project, document, stub, snapshot.session.options, self._publish)
        self._wizards[uri] = wizard
        return await self._turn(wizard, None)

    async def _answer(self, args: CommandArgs) -> Reply:
        wizard = self._wizard(args.text("uri"))
        if not (wizard and wizard.prompt and wizard.prompt.id == args.text("question")):
            raise UserError("That question is no longer open. Mint again to go on.")
        if args.fields.get("cancel"):
            return await self._cancel(args)
        if args.fields.get("type") and (document := wizard.document):
            await add_comment(self.client, document, lambda: _line_of(wizard, document), wizard.prompt.call)
            return {"message": HOW_TO_TYPE}
        return await self._turn(wizard, _answer_in(args.fields))

    async def _cancel(self, args: CommandArgs) -> Reply:
        wizard = self._wizard(args.text("uri"))
        if wizard is None:
            return {}
        wizard.end()
        if wizard.document:
            await remove_comment(self.client, wizard.document)
        return {"message": f"Stopped minting {wizard.stub.name}. Mint it again to go on from here."}

    async def _turn(self, wizard: Wizard, answer: MintAnswer | None) -> Reply:
        turn = wizard.turn(answer)
        if self.client.has_input_prompt:
            return await turn
        self.client.spawn(self._tell(wizard, turn))  # Helix gives up on a command after 20 seconds.
        return {}

    async def _tell(self, wizard: Wizard, turn: Awaitable[Reply]) -> None:
        self.client.tell(await replied(turn))
        await self._ask(wizard)

    def _ask_again(self, wizard: Wizard) -> Reply:
        self.client.spawn(self._ask(wizard))
        return {}

    async def _ask(self, wizard: Wizard) -> None:
        if (prompt := wizard.prompt) and (document := wizard.document):
            choices = {choice.line: choice for choice in _choices(prompt, document)}
            chosen = choices.get(await self.client.ask(prompt.line, list(choices)) or "")
            if chosen and wizard.prompt is prompt:
                args = CommandArgs(wizard.project, document.file, _argument(wizard, prompt, chosen))
                self.client.tell(await replied(self._answer(args)))

    def _wizard(self, uri: str) -> Wizard | None:
        self._wizards = {key: wizard for key, wizard in self._wizards.items() if not wizard.is_over}
        return self._wizards.get(uri)

    def _offer(self, document: Document, stub: Stub, title: str) -> types.Command:
        name = "probemark.client.mint" if self.client.has_input_prompt else "probemark.mint"
        return types.Command(title=title, command=name, arguments=[{"uri": document.uri, "target": stub.name}])

    def _answers(self, wizard: Wizard, document: Document) -> list[Action]:
        if not (prompt := wizard.prompt):
            return [types.Command(title="Cancel minting", command=CANCEL, arguments=[{"uri": wizard.uri}])]
        return [
            types.Command(title=choice.line, command=ANSWER, arguments=[_argument(wizard, prompt, choice)])
            for choice in _choices(prompt, document)
        ]

    def _publish(self, project: Project) -> None:
        if not self.client.has_input_prompt:
            project.publisher.show("mint", lambda: self._diagnostics(project))

    def _diagnostics(self, project: Project) -> dict[str, list[types.Diagnostic]]:
        found = {}
        for uri, wizard in self._wizards.items():
            if wizard.project is project and not wizard.is_over and (document := wizard.document):
                place, severity = (
                    self._range(document, _line_of(wizard, document)),
                    types.DiagnosticSeverity.Information,
                )
                message = wizard.prompt.line if wizard.prompt else f"Minting {wizard.stub.name}…"
                found[uri] = [types.Diagnostic(place, message, severity, code="mint", source="probemark.mint")]
        return found

    def _range(self, document: Document, index: int) -> types.Range:
        return types.Range(types.Position(index, 0), Buffer(document.lines, self.client.encoding).end_of(index))


def _import_wizard() -> type[Wizard]:
    from probemark.lsp.features.wizard.wizard import Wizard

    return Wizard


def _stub_of(args: CommandArgs, document: Document) -> Stub:
    if args.fields.get("signature") is not None:
        return stub_from(args.text("signature"), args.text("intent", ""))
    for stub in stubs_in(document.text):
        if stub.name == args.text("target"):
            return stub
    raise UserError(
        f"{args.text('target')} is not a stub. It needs a docstring, and `...` for its code, in a file that parses."
    )


def _line_of(wizard: Wizard, document: Document) -> int:
    """The index of the stub's first line. While the text does not parse, a line that looks like it will do."""
    exact = (stub.line - 1 for stub in stubs_in(document.text) if stub.name == wizard.stub.name)
    start = wizard.stub.signature.partition("(")[0]
    alike = (index for index, line in enumerate(document.lines) if line.lstrip().startswith(start))
    return next(itertools.chain(exact, alike), 0)


def _choices(prompt: Prompt, document: Document) -> list[Choice]:
    choices, typed = list(prompt.choices), (comment_in(document.text) or (0, ""))[1]
    if prompt.call and typed:
        word, _, name = typed.partition(" ")
        return [Choice(f"Answer {clip(typed)}", {"raises": name} if word == "raises" else {"expect": typed}), *choices]
    if prompt.call:
        choices.insert(sum("choose" in choice.answer for choice in choices), TYPE)
    return choices


def _argument(wizard: Wizard, prompt: Prompt, choice: Choice) -> Fields:
    return {"uri": wizard.uri, "question": prompt.id, **choice.answer}


def _answer_in(fields: Fields) -> MintAnswer:
    kinds = get_args(AnswerKind)
    given = [kind for kind in kinds if fields.get(kind) is not None and fields[kind] is not False]
    if len(given) != 1:
        raise UserError(f"An answer is exactly one of: {', '.join(kinds)}.")
    return MintAnswer(given[0], fields[given[0]])
