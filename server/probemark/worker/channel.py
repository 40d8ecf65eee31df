"""The worker's requests and replies, over its connection. The process ends when the other side has gone."""

from __future__ import annotations

import os

from .. import system
from ..protocol.replies import WorkerReply
from ..protocol.requests import WorkerRequest
from ..protocol.wire import decode_request, encode

_exit = os._exit


class Channel:
    def __init__(self, descriptor: int) -> None:
        self.connection = system.InheritedConnection(descriptor)
        self._pending = b""

    def receive(self) -> WorkerRequest:
        try:
            while b"\n" not in self._pending:
                self._pending += self.connection.receive()
        except OSError:
            _exit(0)
        line, _, self._pending = self._pending.partition(b"\n")
        return decode_request(line)

    def send(self, reply: WorkerReply) -> None:
        try:
            self.connection.send(encode(reply))
        except OSError:
            _exit(0)

    def switch_to_passed(self) -> None:
        """In a new fork: goes on with its own connection, and leaves the requests that are pending to its parent."""
        self.connection.switch_to_passed()
        self._pending = b""
