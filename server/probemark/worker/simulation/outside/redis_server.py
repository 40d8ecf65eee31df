"""Redis as redis-py's connections see it: both versions of its protocol, in front of `redis_store`."""

from __future__ import annotations

import re
import sys
import weakref
from typing import Any

from ..core.patching import when_imported
from ..core.state import STATE, while_on
from .connections import FakeSocket, FakeTransport
from .redis_store import OK, RedisError, RedisStore, Scored, StatusReply

STORE = RedisStore()
LENGTH = re.compile(rb"[*$](\d+)\r\n")

_async_connections: weakref.WeakSet[Any] = weakref.WeakSet()


def install() -> None:
    when_imported("redis.connection", lambda module: _patch(module, lambda _: FakeSocket(_Session().serve)))
    when_imported("redis.asyncio.connection", lambda module: _patch(module, _connect_async))
    STATE.stores["redis"] = STORE.contents
    STATE.resets += [STORE.clear, _forget_async_connections]


def _patch(module: Any, connect: Any) -> None:
    for name in ("Connection", "SSLConnection", "UnixDomainSocketConnection"):
        while_on(getattr(module, name), "_connect", connect)
    # The compiled parser would ask the system whether the socket has data.
    name = "_AsyncRESP2Parser" if "asyncio" in module.__name__ else "_RESP2Parser"
    module.DefaultParser = getattr(module, "PythonParser", None) or getattr(sys.modules["redis._parsers"], name)


async def _connect_async(connection: Any) -> None:
    import asyncio

    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(reader)
    transport: Any = FakeTransport(_Session().serve, protocol, loop)
    connection._reader, connection._writer = reader, asyncio.StreamWriter(transport, protocol, reader, loop)
    _async_connections.add(connection)


def _forget_async_connections() -> None:
    """The next input has another event loop, so they have to connect again."""
    for connection in _async_connections:
        connection._reader = connection._writer = None


class _Session:
    def __init__(self) -> None:
        self._protocol = 2
        self._queued: list[list[bytes]] | None = None  # Within a transaction.

    def serve(self, arrived: bytearray) -> bytes:
        answers = b""
        while words := _take_command(arrived):
            answers += self._encode(self._answer(words))
        return answers

    def _answer(self, words: list[bytes]) -> Any:
        name = words[0].decode().upper()
        if name == "HELLO":
            self._protocol = int(words[1])
            return {b"server": b"redis", b"version": b"7.4.0", b"proto": self._protocol}
        if name in ("MULTI", "DISCARD"):
            self._queued = [] if name == "MULTI" else None
            return OK
        if name == "EXEC":
            queued, self._queued = self._queued or [], None
            return list(map(STORE.answer, queued))
        if self._queued is None:
            return STORE.answer(words)
        self._queued.append(words)
        return StatusReply("QUEUED")

    def _encode(self, value: Any) -> bytes:
        is_new = self._protocol == 3
        if isinstance(value, (StatusReply, RedisError)):
            return f"{'+' if isinstance(value, StatusReply) else '-ERR '}{value}\r\n".encode()
        if value is None:
            return b"_\r\n" if is_new else b"$-1\r\n"
        if isinstance(value, int):
            return b":%d\r\n" % value
        if isinstance(value, float):
            return b",%r\r\n" % value if is_new else self._encode(b"%g" % value)
        if isinstance(value, bytes):
            return b"$%d\r\n%b\r\n" % (len(value), value)
        if isinstance(value, dict) or (isinstance(value, Scored) and not is_new):
            flat = [part for pair in (value.items() if isinstance(value, dict) else value) for part in pair]
            head = b"%%%d" % len(value) if is_new else b"*%d" % len(flat)
            return head + b"\r\n" + b"".join(map(self._encode, flat))
        head = b"~%d" if is_new and isinstance(value, set) else b"*%d"
        items = sorted(value) if isinstance(value, set) else value
        return head % len(items) + b"\r\n" + b"".join(map(self._encode, items))


def _take_command(arrived: bytearray) -> list[bytes] | None:
    """Takes the words of the first command away, if all of them have arrived."""
    head, words = LENGTH.match(arrived), []
    if head is None:
        return None
    end = head.end()
    for _ in range(int(head[1])):
        size = LENGTH.match(arrived, end)
        if size is None or len(arrived) < size.end() + int(size[1]) + 2:
            return None
        end = size.end() + int(size[1]) + 2
        words.append(bytes(arrived[size.end() : end - 2]))
    del arrived[:end]
    return words
