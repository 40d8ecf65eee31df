"""One mint in one buffer: the dialogue on a thread of its own, from the first question to the edit."""

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from probemark import api
from probemark.cancel import Cancel, Cancelled
from probemark.errors import UserError
from probemark.features.mint.dialogue import Dialogue
from probemark.features.mint.generation import ModelRounds
from probemark.features.mint.placing import place
from probemark.features.mint.site import MintTask
from probemark.features.mint.steps import MintAnswer, MintEnd, MintProgress, MintQuestion
from probemark.features.mint.stubs import Stub
from probemark.lsp.editor.client import Client
from probemark.lsp.editor.documents import Document
from probemark.lsp.editor.models import model_for
from probemark.lsp.editor.progress import Progress
from probemark.lsp.features.command_runner import Reply
from probemark.lsp.features.editing import edit_buffer
from probemark.lsp.features.wizard.comment import remove_comment
from probemark.lsp.features.wizard.prompts import Prompt, dead_end, not_placed, prompt_for
from probemark.lsp.projects.engine_thread import IDLE_SECONDS
from probemark.lsp.projects.project import Project
from probemark.report.errors import error_text
from probemark.report.mint import end_message, problem_text, progress_text

PROGRESS = "probemark/mintProgress"

T = TypeVar("T")


class Wizard:
    """One mint in progress. It is used from the event loop only."""

    def __init__(
        self,
        client: Client,
        project: Project,
        document: Document,
        stub: Stub,
        options: api.Options,
        on_change: Callable[[Project], None],
    ) -> None:
        self.project, self.uri, self.stub = project, document.uri, stub
        self.prompt: Prompt | None = None  # None while it works.
        self.is_over = False
        self._client, self._on_change = client, on_change
        self._task = MintTask(project.state.root / document.file, stub, options, document.text)
        self._cancel, self._thread = Cancel(), ThreadPoolExecutor(1, "mint")
        self._dialogue: Dialogue | None = None
        self._step: MintQuestion | MintEnd | None = None  # The latest.
        self._progress: Progress | None = None
        self._idle_timer: asyncio.TimerHandle | None = None

    @property
    def document(self) -> Document | None:
        return self.project.state.documents.get(self.uri)

    async def turn(self, answer: MintAnswer | None) -> Reply:
        """Takes an answer, and replies `{question}`, `{message}` at the end, or `{error, question}` for a bad one."""
        asked = self.prompt
        self._show(None)
        try:
            with self.project.progress(f"minting {self.stub.name}") as self._progress:
                if answer and asked:
                    if answer.kind not in ("back", "reconsider") and (step := await self._run(self._catch_up)):
                        return await self._follow(step)
                    try:
                        await self._run(lambda dialogue: dialogue.answer(answer))
                    except UserError as error:
                        return {"error": error_text(error), **self._show(asked)}
                    if self.document:
                        await remove_comment(self._client, self.document)
                return await self._follow(await self._run(Dialogue.next))
        except Cancelled:
            return {}
        finally:
            if self.prompt is None:
                self.end()

    def end(self) -> None:
        if not self.is_over:
            self.is_over = True
            self.close()
            self._show(None)

    def close(self) -> None:
        self._cancel.set()
        self._thread.submit(self._let_workers_go)
        self._thread.shutdown(wait=False)

    async def _follow(self, step: MintQuestion | MintEnd) -> Reply:
        """Shows a question, or at the end writes the code and its tests."""
        self._step = step
        if isinstance(step, MintQuestion):
            return self._show(prompt_for(step))
        source, message = step.source, end_message(step)
        if source is None:
            return self._show(dead_end(step)) if step.questions or step.earlier else {"error": message}
        try:
            if self.document is None:
                raise UserError("Its file was closed. Open it again.")
            label = f"Mint {self.stub.name}"
            await edit_buffer(self._client, self.document, label, lambda text: place(text, self.stub, source))
        except UserError as error:
            return self._show(not_placed(error_text(error)))
        message = f"Minted {self.stub.name}. The file is not saved yet. {message}"
        try:
            if tests := await self._run(Dialogue.write_tests):
                message += f" Its tests are in {tests.relative_to(self.project.state.root)}."
        except UserError as error:
            message += f" No tests were written. {error_text(error)}"
        self.project.refresh()
        return {"message": message, "needs": "save"}

    def _show(self, prompt: Prompt | None) -> Reply:
        if self._idle_timer:
            self._idle_timer.cancel()
        self.prompt = None if self.is_over else prompt
        self._on_change(self.project)
        if self.prompt is None:
            return {}
        self._idle_timer = self._client.loop.call_later(IDLE_SECONDS, self._thread.submit, self._let_workers_go)
        return {"question": self.prompt.as_json()}

    async def _run(self, work: Callable[[Dialogue], T]) -> T:
        def step() -> T:
            if self._dialogue is None:
                rounds = ModelRounds(model_for(self._client), problem_text)
                self._dialogue = Dialogue(self._task, rounds, self._report, self._cancel)
            return work(self._dialogue)

        self._cancel.check()
        result = await self._client.loop.run_in_executor(self._thread, step)
        self._cancel.check()
        return result

    def _let_workers_go(self) -> None:
        if self._dialogue:
            self._dialogue.close()
        self._dialogue = None

    def _catch_up(self, dialogue: Dialogue) -> MintQuestion | MintEnd | None:
        """The dialogue's step, if it is not the one that was answered. After a long pause the dialogue is a new one."""
        step = dialogue.next()
        if isinstance(step, MintQuestion) and isinstance(self._step, MintQuestion):
            is_same = (step.input, step.options) == (self._step.input, self._step.options)
            return None if is_same else step
        return step if isinstance(step, MintEnd) else None

    def _report(self, progress: MintProgress) -> None:
        """Hands progress from the dialogue's thread to the event loop."""
        with contextlib.suppress(RuntimeError):  # The event loop has ended.
            self._client.loop.call_soon_threadsafe(self._tell, progress_text(progress))

    def _tell(self, message: str) -> None:
        if self._progress and self.prompt is None and not self.is_over:
            self._progress.tell(message)
            if self._client.has_input_prompt:
                self._client.server.protocol.notify(PROGRESS, {"uri": self.uri, "message": message})
