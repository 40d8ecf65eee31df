"""One worker process, seen from outside, and the kind that is copied by `fork`."""

from __future__ import annotations

import abc
import time
from collections.abc import Callable, Mapping

from probemark import system
from probemark.cancel import Cancel
from probemark.protocol.replies import ForkReply, WorkerReply
from probemark.protocol.requests import ForkRequest, WorkerRequest
from probemark.protocol.wire import encode
from probemark.runtime.messages import decode_reply
from probemark.source.version import Version

LONGEST_REPLY = 16 << 20
CANCEL_POLL_SECONDS = 0.01
READY_SECONDS = 60.0

Stop = Callable[[], None]  # Ends a process.


class WorkerLost(Exception):
    """A worker crashed, or it hung (`timed_out`) and was killed."""

    def __init__(self, timed_out: bool = False) -> None:
        super().__init__("the worker did not answer in time" if timed_out else "the worker ended")
        self.timed_out = timed_out


class Process(abc.ABC):
    """Its first reply only says that it has started, and is skipped unless `replies_to_skip` is reset."""

    def __init__(self, connection: system.WorkerConnection, tree: int, stop: Stop) -> None:
        self.connection = connection
        self.tree = tree  # The id of the interpreter that it is, or was forked from.
        self.replies_to_skip = 1
        self._stop = stop
        self._is_open = True
        self._partial_line = b""
        self._lines: list[bytes] = []  # The oldest last.

    @abc.abstractmethod
    def copy(self) -> Process:
        """A process in the same state. It may still be starting: call `wait_until_ready` before giving it work."""

    def alter(self, request: WorkerRequest) -> None:
        """Sends a request whose effect later copies must share. It has exactly one reply."""
        self.send(request)

    def use_version(self, version: Version, texts: Mapping[str, bytes | None]) -> None:  # noqa: B027
        """Says what its version is now, for copies that read it again. `texts` are files that are about to change."""

    def stock(self, count: int) -> None:  # noqa: B027
        """Starts so many copies ahead, if copies are slow to make."""

    def bring_along(self, count: int) -> None:  # noqa: B027
        """Has so many of the copies that were started ahead do its latest requests now, side by side with it."""

    def send(self, request: WorkerRequest) -> None:
        try:
            self.connection.send(encode(request))
        except OSError:
            self.close()
            raise WorkerLost from None

    def receive(self, seconds: float, cancel: Cancel) -> WorkerReply:
        """Waits for the next reply. A process that takes longer is ended."""
        deadline = time.monotonic() + seconds
        while (reply := self.take()) is None:
            self._wait_or_end(deadline, cancel)
        return reply

    def take(self) -> WorkerReply | None:
        """The next reply, if it has already arrived."""
        self._skip_replies()
        if self._lines:
            return self._next_reply()
        if not self._is_open:
            raise WorkerLost
        return None

    def wait_until_ready(self, cancel: Cancel) -> None:
        """Waits for the replies that are to be skipped, so that a slow start is not taken for a hang."""
        deadline = time.monotonic() + READY_SECONDS
        self._skip_replies()
        while self.replies_to_skip:
            if not self._is_open:
                raise WorkerLost
            self._wait_or_end(deadline, cancel)
            self._skip_replies()

    def read_available(self) -> None:
        """Reads from the connection, which must be readable, and keeps the lines for `take`."""
        data = self.connection.receive()
        *lines, self._partial_line = (self._partial_line + data).split(b"\n")
        self._lines[:0] = reversed(lines)
        if not data or len(self._partial_line) > LONGEST_REPLY:
            self.close()

    def is_running(self) -> bool:
        while self._is_open and system.readable([self.connection], 0):
            self.read_available()
        return self._is_open

    def close(self) -> None:
        """Ends the process. Replies that have arrived can still be taken."""
        if self._is_open:
            self._is_open = False
            self._stop()
            self.connection.close()

    @abc.abstractmethod
    def _accepts(self, reply: WorkerReply) -> bool:
        """Notes what a reply says about the process itself, and returns whether the process can still be used."""

    def _next_reply(self) -> WorkerReply:
        reply = decode_reply(self._lines.pop())
        if reply is None or not self._accepts(reply):
            self._lines.clear()
            self.close()
            raise WorkerLost
        return reply

    def _skip_replies(self) -> None:
        while self.replies_to_skip and self._lines:
            self._next_reply()
            self.replies_to_skip -= 1

    def _wait_or_end(self, deadline: float, cancel: Cancel) -> None:
        if not wait_for([self], deadline, cancel):
            self.close()
            raise WorkerLost(timed_out=True)


class ForkingProcess(Process):
    """A process that is copied by `fork`."""

    def __init__(self, connection: system.WorkerConnection, tree: int, stop: Stop | None = None) -> None:
        """Only the root of a tree has a `stop`. A fork is ended by the id that it reports."""
        super().__init__(connection, tree, stop or self._end_fork)
        self._pid: int | None = None

    def copy(self) -> Process:
        try:
            return ForkingProcess(self.connection.send_with_new_connection(encode(ForkRequest())), self.tree)
        except OSError:
            self.close()
            raise WorkerLost from None

    def _accepts(self, reply: WorkerReply) -> bool:
        if self._pid is None and isinstance(reply, ForkReply):
            self._pid = reply.pid
        return True

    def _end_fork(self) -> None:
        if self._pid is not None and not self.connection.has_ended():  # Else the id may be another's by now.
            system.end_member(self._pid, self.tree)


def wait_for(processes: list[Process], deadline: float, cancel: Cancel) -> bool:
    """Waits until some of the processes have written, and reads from those. False if the deadline passed in silence."""
    by_connection = {process.connection: process for process in processes}
    while True:
        cancel.check()
        ready = system.readable(by_connection, CANCEL_POLL_SECONDS)
        for connection in ready:
            by_connection[connection].read_available()
        if ready or time.monotonic() > deadline:
            return bool(ready)
