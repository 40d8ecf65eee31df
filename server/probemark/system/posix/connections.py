"""The two ends of the stream of bytes between probemark and a worker."""

from __future__ import annotations

import array
import contextlib
import fcntl
import os
import select
import socket
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

assert sys.platform != "win32"

from .processes import IN_OWN_TREE

if TYPE_CHECKING:
    from subprocess import Popen

SEND_SECONDS = 60.0
BUFFER_BYTES = 1 << 20  # macOS gives 8 KB unless it is asked, so a spare worker would stall on its own replies.
LOWEST_DESCRIPTOR = 200  # Out of the way of code that closes "all" low descriptors.

_write = os.write  # Users' code may replace it.


def start_connected(command: list[str], folder: str, env: dict[str, str]) -> tuple[Popen[bytes], WorkerConnection]:
    """Starts a program in its own tree, without streams. An added argument gives it its `InheritedConnection`."""
    from subprocess import DEVNULL, Popen  # Not at the top, where every worker would import it.

    options = {"stdin": DEVNULL, "stdout": DEVNULL, "stderr": DEVNULL, **IN_OWN_TREE}
    with _new_connection() as (ours, theirs):
        return Popen([*command, str(theirs)], pass_fds=[theirs], cwd=folder, env=env, **options), ours


def local_socket() -> socket.socket:
    """One that connects to a path."""
    return socket.socket(socket.AF_UNIX)


@contextlib.contextmanager
def _new_connection() -> Iterator[tuple[WorkerConnection, int]]:
    """Gives our end, and the descriptor of the other to pass on meanwhile. If that fails, ours is closed too."""
    ours, theirs = socket.socketpair()
    for end in (ours, theirs):
        if end.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) < BUFFER_BYTES // 8:
            with contextlib.suppress(OSError):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, BUFFER_BYTES)
                end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER_BYTES)
    with theirs:
        try:
            yield WorkerConnection(ours), theirs.fileno()
        except OSError:
            ours.close()
            raise


class WorkerConnection:
    """probemark's end. Sending raises OSError once the worker has gone."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end
        self.arrived = b""  # While something was being sent.
        end.setblocking(False)

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._socket.send(rest) :]
            except BlockingIOError:
                self._wait_for_room()

    def send_with_new_connection(self, data: bytes) -> WorkerConnection:
        """Sends a few bytes together with one end of a new connection, and returns the other end."""
        self._wait_for_room()
        with _new_connection() as (ours, theirs):
            socket.send_fds(self._socket, [data], [theirs])
        return ours

    def receive(self) -> bytes:
        """The bytes that have arrived. None at all means that the worker has gone."""
        if self.arrived:
            data, self.arrived = self.arrived, b""
            return data
        try:
            return self._socket.recv(1 << 20)
        except OSError:
            return b""

    def has_ended(self) -> bool:
        """Whether the other end is closed, even if bytes are left to receive."""
        poll = select.poll()
        poll.register(self._socket, select.POLLHUP)
        return any(event & select.POLLHUP for _, event in poll.poll(0))

    def close(self) -> None:
        self._socket.close()

    def _wait_for_room(self) -> None:
        """Takes the worker's replies meanwhile: it reads no more while it cannot write those."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN | select.POLLOUT)
        while events := poll.poll(SEND_SECONDS * 1000):
            if events[0][1] & select.POLLOUT:
                return
            if not (data := self._socket.recv(1 << 20)):
                raise ConnectionResetError
            self.arrived += data
        raise TimeoutError


def readable(connections: Iterable[WorkerConnection], seconds: float) -> list[WorkerConnection]:
    """Waits at most that long until some of the connections have bytes or have ended, and returns those."""
    poll, by_descriptor = select.poll(), {connection.fileno(): connection for connection in connections}
    if waiting := [connection for connection in by_descriptor.values() if connection.arrived]:
        return waiting
    for descriptor in by_descriptor:
        poll.register(descriptor, select.POLLIN)
    return [by_descriptor[descriptor] for descriptor, _ in poll.poll(seconds * 1000)]


class InheritedConnection:
    """The worker's end. Sending and receiving raise OSError once probemark has gone."""

    def __init__(self, descriptor: int) -> None:
        self._passed = -1
        self._adopt(descriptor)

    def send(self, data: bytes) -> None:
        while data:
            data = data[_write(self._descriptor, data) :]

    def receive(self) -> bytes:
        """Waits for bytes, and keeps any new connection that comes with them."""
        data, extras, _, _ = self._socket.recvmsg(1 << 18, socket.CMSG_SPACE(4))
        if not data:
            raise ConnectionResetError
        for _, _, payload in extras:
            self._passed = array.array("i", payload[:4])[0]
        return data

    def switch_to_passed(self) -> None:
        """Closes this connection, and goes on with the new one that was last received."""
        self._socket.close()
        self._adopt(self._passed)

    def close_passed(self) -> None:
        os.close(self._passed)

    def _adopt(self, descriptor: int) -> None:
        self._descriptor = fcntl.fcntl(descriptor, fcntl.F_DUPFD, LOWEST_DESCRIPTOR)
        os.close(descriptor)
        self._socket = socket.socket(fileno=self._descriptor)
        self._socket.setblocking(True)
