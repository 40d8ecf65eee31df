"""The two ends of the stream of bytes between probemark and a worker."""

from __future__ import annotations

import array
import contextlib
import fcntl
import os
import select
import socket
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from .processes import IN_OWN_TREE

if TYPE_CHECKING:
    from subprocess import Popen

SEND_SECONDS = 60.0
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
        end.settimeout(SEND_SECONDS)

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def send_with_new_connection(self, data: bytes) -> WorkerConnection:
        """Sends a few bytes together with one end of a new connection, and returns the other end."""
        with _new_connection() as (ours, theirs):
            socket.send_fds(self._socket, [data], [theirs])
        return ours

    def receive(self) -> bytes:
        """The bytes that have arrived. None at all means that the worker has gone."""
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


def readable(connections: Iterable[WorkerConnection], seconds: float) -> list[WorkerConnection]:
    """Waits at most that long until some of the connections have bytes or have ended, and returns those."""
    poll, by_descriptor = select.poll(), {connection.fileno(): connection for connection in connections}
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
