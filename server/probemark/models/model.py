"""What features know of a language model: a prompt goes in, and text comes out."""

import asyncio
import contextlib
from typing import Protocol

from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.models.cache import ReplyCache
from probemark.models.replies import code_in

MAX_PROMPT = 200_000  # Characters.
MAX_REPLY = 1_000_000
POLL_SECONDS = 0.05
TIMEOUT_SECONDS = 600.0


class Backend(Protocol):
    label: str  # Says to people where a prompt goes.
    identity: str  # Back ends with the same identity share cached replies.

    async def reply(self, prompt: str) -> str:
        """A whole reply, or a `UserError`. Cancelling the task must stop the work."""


class Model:
    """A back end with a timeout, size limits and a cache of replies."""

    def __init__(self, backend: Backend, timeout: float = TIMEOUT_SECONDS, is_fresh: bool = False) -> None:
        """A fresh model reads nothing from the cache."""
        self.label = backend.label
        self._backend, self._timeout, self._is_fresh = backend, timeout, is_fresh
        self._cache = ReplyCache(backend.identity)
        self._asked: set[str] = set()

    def ask(self, prompt: str, cancel: Cancel | None = None) -> str:
        """The model's reply. It blocks, and every failure is a `UserError`, except what `cancel` raises."""
        if len(prompt) > MAX_PROMPT:
            raise UserError(f"The prompt is over {MAX_PROMPT:,} characters, so nothing was sent. Ask about less code.")
        prompt = _encodable(prompt)
        self._asked.add(prompt)
        if not self._is_fresh and (known := self._cache.get(prompt)):
            return known
        text = _encodable(asyncio.run(self._wait(prompt, cancel)))
        if not text.strip():
            raise UserError(f"The reply from {self.label} is empty. Try again, or choose another model.")
        if len(text) > MAX_REPLY:
            raise UserError(f"The reply from {self.label} is over {MAX_REPLY:,} characters. Choose another model.")
        self._cache.put(prompt, text)
        return text

    def ask_for_code(self, prompt: str, cancel: Cancel | None = None) -> list[str]:
        """The pieces of code in the reply, at least one. They may not parse."""
        text = self.ask(prompt, cancel)
        if found := code_in(text):
            return found
        self._cache.drop(_encodable(prompt))
        raise UserError(f"The reply from {self.label} holds no code: {excerpt(text)} Try again, or reword the request.")

    def forget(self) -> None:
        """Drops this model's replies from the cache, so that trying again after useless ones gets new ones."""
        for prompt in self._asked:
            self._cache.drop(prompt)

    async def _wait(self, prompt: str, cancel: Cancel | None) -> str:
        """Awaits the back end's reply, and stops it at the timeout or when `cancel` raises."""
        task = asyncio.create_task(self._backend.reply(prompt))
        try:
            async with asyncio.timeout(self._timeout):
                while not task.done():
                    if cancel:
                        cancel.check()
                    await asyncio.wait([task], timeout=POLL_SECONDS)
        except TimeoutError:
            way_out = "Try again, or raise the model's `timeout`."
            raise UserError(f"No reply came from {self.label} in {self._timeout:g} s. {way_out}") from None
        finally:
            if task.cancel():
                with contextlib.suppress(asyncio.CancelledError, UserError):
                    await task
        return task.result()


def excerpt(text: str, limit: int = 200) -> str:
    """Foreign text as one quoted line, with nothing that a terminal would obey."""
    line = " ".join("".join(letter if letter.isprintable() else " " for letter in text[: limit * 4]).split())
    return f'"{line[:limit]}{"…" if len(line) > limit else ""}"'


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode()
