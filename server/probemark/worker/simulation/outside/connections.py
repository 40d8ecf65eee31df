"""A socket and an asyncio transport whose other end is an object in this process."""

from __future__ import annotations

import contextlib
import io
import socket
from collections.abc import Callable
from typing import Any

# It is given the bytes that have arrived, takes away those that it can answer, and returns its answer.
Server = Callable[[bytearray], bytes]


class FakeSocket(io.RawIOBase):
    def __init__(self, server: Server, greeting: bytes = b"") -> None:
        self._server, self._arrived, self._answered = server, bytearray(), bytearray(greeting)
        self._failure: OSError | None = None
        self._is_file = False
        self.timeout: Any = None
        self.delay = 0.0  # The seconds that the answer takes.

    def sendall(self, data: Any) -> None:
        self._arrived += bytes(data)
        try:
            self._answered += self._server(self._arrived)
        except OSError as failure:  # A client meets it when it waits for the answer.
            self._failure = failure

    def recv(self, size: int, *_flags: int) -> bytes:
        if isinstance(self.timeout, (int, float)) and 0 < self.timeout < self.delay:
            raise socket.timeout("timed out")
        if self._failure:
            raise self._failure
        if not self._answered and not self._is_file:
            raise socket.timeout
        taken, self._answered = bytes(self._answered[:size]), self._answered[size:]
        return taken

    def readinto(self, buffer: Any, *_more: int) -> int:
        data = self.recv(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def makefile(self, *_arguments: Any, **_keywords: Any) -> Any:
        self._is_file = True
        return io.BufferedReader(self)

    def settimeout(self, seconds: float | None) -> None:
        self.timeout = seconds

    def readable(self) -> bool:
        return True

    def getpeername(self) -> tuple[str, int]:
        return "192.0.2.1", 1

    def close(self) -> None:
        """Does nothing, since a client may still read what it was answered."""

    def _ignore(self, *_arguments: Any) -> None:
        return None

    recv_into, getsockname = readinto, getpeername
    gettimeout = setblocking = setsockopt = shutdown = _ignore


class FakeTransport:
    def __init__(self, server: Server, protocol: Any, loop: Any) -> None:
        self._server, self._protocol, self._loop = server, protocol, loop
        self._arrived, self._is_closing = bytearray(), False
        protocol.connection_made(self)

    def write(self, data: Any) -> None:
        self._arrived += bytes(data)
        try:
            if answer := self._server(self._arrived):
                self._loop.call_soon(self._protocol.data_received, answer)
        except OSError as failure:
            self._end(failure)

    def writelines(self, pieces: Any) -> None:
        self.write(b"".join(pieces))

    def close(self) -> None:
        self._end(None)

    def is_closing(self) -> bool:
        return self._is_closing

    def get_extra_info(self, _name: str, default: Any = None) -> Any:
        return default

    def _end(self, failure: OSError | None) -> None:
        if not self._is_closing:
            self._is_closing = True
            with contextlib.suppress(RuntimeError):  # Its loop has been closed.
                self._loop.call_soon(self._protocol.connection_lost, failure)

    def _ignore(self, *_arguments: Any) -> None:
        return None

    abort = close
    pause_reading = resume_reading = _ignore
