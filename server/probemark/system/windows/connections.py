"""The two ends of the stream of bytes between probemark and a worker: its standard input and output."""

from __future__ import annotations

import contextlib
import os
import queue
import socket
import sys
import threading
from collections.abc import Iterable
from typing import IO, TYPE_CHECKING, NoReturn

assert sys.platform == "win32"

from .processes import IN_OWN_TREE

if TYPE_CHECKING:
    from subprocess import Popen

_read, _write = os.read, os.write  # Users' code may replace them.
_news = threading.Condition()  # Some connection has got bytes, or has ended.


def start_connected(command: list[str], folder: str, env: dict[str, str]) -> tuple[Popen[bytes], WorkerConnection]:
    """Starts a program in its own tree, without streams. An added argument gives it its `InheritedConnection`.

    Standard handles are the only ones that get through the launcher in a virtual environment.
    """
    from subprocess import DEVNULL, PIPE, Popen  # Not at the top, where every worker would import it.

    child = Popen([*command, "0"], 0, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, cwd=folder, env=env, **IN_OWN_TREE)
    assert child.stdin is not None and child.stdout is not None
    return child, WorkerConnection(child.stdin, child.stdout)


def local_socket() -> socket.socket:
    raise OSError("Windows's Python has no sockets that are files")


class WorkerConnection:
    """probemark's end. A thread serves each direction, so that neither side ever waits for the other to read."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._arrived: list[bytes] = []
        self._has_ended = False
        threading.Thread(target=self._write_requests, args=(requests,), daemon=True).start()
        threading.Thread(target=self._read_replies, args=(replies,), daemon=True).start()

    @property
    def has_news(self) -> bool:
        return bool(self._arrived) or self._has_ended

    def send(self, data: bytes) -> None:
        """Raises OSError once the worker has gone."""
        if self._has_ended:
            raise BrokenPipeError
        self._outgoing.put(data)

    def send_with_new_connection(self, data: bytes) -> WorkerConnection:
        _no_fork()

    def receive(self) -> bytes:
        """The bytes that have arrived. None at all means that the worker has gone."""
        with _news:
            parts, self._arrived = self._arrived, []
        return b"".join(parts)

    def has_ended(self) -> bool:
        return self._has_ended

    def close(self) -> None:
        self._outgoing.put(None)

    def _write_requests(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while (data := self._outgoing.get()) is not None:
                _write_all(pipe.fileno(), data)

    def _read_replies(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while data := pipe.read(1 << 18):
                with _news:
                    self._arrived.append(data)
                    _news.notify_all()
        with _news:
            self._has_ended = True
            _news.notify_all()


def readable(connections: Iterable[WorkerConnection], seconds: float) -> list[WorkerConnection]:
    """Waits at most that long until some of the connections have bytes or have ended, and returns those."""
    waiting = list(connections)
    with _news:
        return _news.wait_for(lambda: [connection for connection in waiting if connection.has_news], seconds)


class InheritedConnection:
    """The worker's end. Sending and receiving raise OSError once probemark has gone."""

    def __init__(self, descriptor: int) -> None:
        """Moves the pipes out of the way of code that prints or reads."""
        self._requests, self._replies = os.dup(descriptor), os.dup(descriptor + 1)
        nothing = os.open(os.devnull, os.O_RDWR)
        for standard in (descriptor, descriptor + 1):
            os.dup2(nothing, standard)
        os.close(nothing)

    def send(self, data: bytes) -> None:
        _write_all(self._replies, data)

    def receive(self) -> bytes:
        if not (data := _read(self._requests, 1 << 18)):
            raise ConnectionResetError
        return data

    def switch_to_passed(self) -> None:
        _no_fork()

    def close_passed(self) -> None:
        _no_fork()


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[_write(descriptor, data) :]


def _no_fork() -> NoReturn:
    raise OSError("Windows cannot fork")
