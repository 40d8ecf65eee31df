"""Work-done progress for one run. The run never waits for the editor to accept it."""

from __future__ import annotations

import contextlib
import uuid

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from probemark.lsp.editor.client import Client

MANY = 10


class Progress:
    def __init__(self, client: Client, message: str = "checking") -> None:
        self._client = client
        self._channel = client.server.work_done_progress
        self._token = f"probemark-{uuid.uuid4()}"
        self._has_begun = self._is_over = False
        self._message, self._percentage = message, 0

    def __enter__(self) -> Progress:
        if self._client.has_progress:
            self._client.spawn(self._begin())
        return self

    def __exit__(self, *_error: object) -> None:
        self._is_over = True
        if self._has_begun:
            self._end()

    def report(self, done: int, total: int) -> None:
        left = f", {total - done} left" if total - done > MANY else ""
        message = f"checked {done} of {total}{left}"
        if total and message != self._message:
            # The total grows once, and the protocol wants a percentage that never falls.
            self._percentage = max(self._percentage, 100 * done // total)
            self.tell(message)

    def tell(self, message: str) -> None:
        self._message = message
        if self._has_begun:
            report = types.WorkDoneProgressReport(message=message, percentage=self._percentage)
            self._channel.report(self._token, report)

    async def _begin(self) -> None:
        with contextlib.suppress(JsonRpcException):
            await self._channel.create_async(self._token)
            begin = types.WorkDoneProgressBegin(title="probemark", message=self._message, percentage=self._percentage)
            self._channel.begin(self._token, begin)
            self._has_begun = True
            if self._is_over:
                self._end()

    def _end(self) -> None:
        with contextlib.suppress(OSError, ValueError):  # The editor may be gone.
            # Helix shows this in place of the answer to the command that caused the run.
            self._channel.end(self._token, types.WorkDoneProgressEnd(message=self._client.last_answer))
