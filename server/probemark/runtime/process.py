"""One worker process, seen from outside."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import select
import signal
import socket
import time
from collections.abc import Callable, Sequence

from probemark.cancel import Cancel
from probemark.protocol.replies import DescribeReply, ForkReply, ImportReply, Reply
from probemark.protocol.requests import ForkRequest, Request, VersionRequest
from probemark.protocol.wire import encode
from probemark.runtime.messages import decode_reply

LONGEST_MESSAGE = 16 << 20
CANCEL_POLL_SECONDS = 0.01
FORK_SECONDS = 60.0


class WorkerLost(Exception):
    """It crashed, or it hung (`timed_out`) and was killed."""

    def __init__(self, timed_out: bool = False) -> None:
        super().__init__("the worker did not answer in time" if timed_out else "the worker ended")
        self.timed_out = timed_out


class Process:
    """A fork is a copy of a process. Without `fork`, a copy is a new process that is asked the same things."""

    def __init__(self, connection: socket.socket, pid: int | None, stop: Callable[[], None] | None = None) -> None:
        self.connection = connection
        self.pid = pid
        self.group = pid  # Of the interpreter that it was forked from.
        self.alive = True
        self.history: list[Request] = []
        self.replies_to_skip = 0
        self.spawn: Callable[[], Process] | None = None
        self._stop = stop
        self._spare: Process | None = None
        self._sources: dict[str, str] = {}  # Without `fork`: the digest of each module that it imported.
        self._buffer = b""
        self._lines: list[bytes] = []
        connection.settimeout(FORK_SECONDS)

    def send(self, request: Request, descriptors: Sequence[int] = ()) -> None:
        data = encode(request)
        try:
            if descriptors:
                socket.send_fds(self.connection, [data], descriptors)
            else:
                self.connection.sendall(data)
        except OSError:
            self.close()
            raise WorkerLost from None

    def alter(self, request: Request) -> None:
        """Send a request whose effect copies of this process must share. It has exactly one reply."""
        self.history.append(request)
        self.send(request)

    def receive(self, seconds: float, cancel: Cancel) -> Reply:
        deadline = time.monotonic() + seconds
        while (message := self.take()) is None:
            if not wait_for([self], deadline, cancel):
                self.close()
                raise WorkerLost(timed_out=True)
        return message

    def take(self) -> Reply | None:
        """The next message that has already arrived."""
        while self._lines:
            message = decode_reply(self._lines.pop())
            if message is None or not self._is_true_copy(message):
                self._lines.clear()
                self.close()
                break
            if not self.replies_to_skip:
                return message
            self.replies_to_skip -= 1
            if self.pid is None and isinstance(message, ForkReply) and message.pid > 1:
                self.pid = message.pid
        if not self.alive:
            raise WorkerLost
        return None

    def _is_true_copy(self, reply: Reply) -> bool:
        """A file can be saved while a copy is repeating the import."""
        if self.spawn is None or not isinstance(reply, ImportReply | DescribeReply) or not reply.reads:
            return True
        return all(self._sources.setdefault(path, digest) == digest for path, digest in reply.reads.modules.items())

    def read_available(self) -> None:
        try:
            data = self.connection.recv(1 << 20)
        except OSError:
            data = b""
        if not data:
            self.pid = None  # It has gone, and its number may be someone else's by now.
        *lines, self._buffer = (self._buffer + data).split(b"\n")
        self._lines[:0] = reversed(lines)
        if not data or len(self._buffer) > LONGEST_MESSAGE:
            self.close()

    def is_running(self) -> bool:
        while self.alive and _readable([self], 0):
            self.read_available()
        return self.alive

    def fork(self) -> Process:
        """Returns at once, so that several can start together. Call `wait_until_ready` before giving it work."""
        if self.spawn is not None:
            copy, self._spare = self._caught_up(self._spare or self.spawn()), self._caught_up(self.spawn())
            copy._sources = dict(self._sources)
        else:
            ours, theirs = socket.socketpair()
            with theirs:
                copy = Process(ours, None)
                copy.group = self.group
                try:
                    self.send(ForkRequest(), [theirs.fileno()])
                except WorkerLost:
                    copy.close()
                    raise
            copy.replies_to_skip = 1
        return copy

    def use_overlay(self, overlay: dict[str, str | None]) -> None:
        """Its version may since have left the disk, so spawned copies must import through the present overlay."""
        history = (
            [
                dataclasses.replace(request, overlay=overlay) if isinstance(request, VersionRequest) else request
                for request in self.history
            ]
            if self.spawn
            else self.history
        )
        if history == self.history:
            return
        self.history = history
        if self._spare is not None:
            self._spare.close()
            self._spare = None

    def _caught_up(self, copy: Process) -> Process:
        for request in self.history[len(copy.history) :]:
            copy.alter(request)
            copy.replies_to_skip += 1
        return copy

    def wait_until_ready(self, cancel: Cancel) -> None:
        """Learns its id, by which it can be ended, and keeps a slow start from being taken for a hang."""
        deadline = time.monotonic() + FORK_SECONDS
        while self.replies_to_skip:
            unread, self._lines = self._lines[: -self.replies_to_skip], self._lines[-self.replies_to_skip :]
            try:
                self.take()
            finally:
                self._lines = unread
            if self.replies_to_skip and not wait_for([self], deadline, cancel):
                self.close()
                raise WorkerLost(timed_out=True)

    def close(self) -> None:
        if self._spare is not None:
            self._spare.close()
        if not self.alive:
            return
        self.alive = False
        if self._stop is not None:
            self._stop()
        elif self.pid is not None and not self._has_ended():
            with contextlib.suppress(OSError, OverflowError):
                if os.getpgid(self.pid) == self.group != self.pid:  # It reported that id itself.
                    os.kill(self.pid, signal.SIGKILL)
        self.connection.close()

    def _has_ended(self) -> bool:
        poll = select.poll()
        poll.register(self.connection, select.POLLHUP)
        return any(event & select.POLLHUP for _, event in poll.poll(0))


def wait_for(processes: list[Process], deadline: float, cancel: Cancel) -> bool:
    """Read from whichever has written. False when the deadline passed in silence."""
    while True:
        cancel.check()
        ready = _readable(processes, CANCEL_POLL_SECONDS)
        for process in ready:
            process.read_available()
        if ready or time.monotonic() > deadline:
            return bool(ready)


def _readable(processes: list[Process], seconds: float) -> list[Process]:
    poll, by_descriptor = select.poll(), {process.connection.fileno(): process for process in processes}
    for descriptor in by_descriptor:
        poll.register(descriptor, select.POLLIN)
    return [by_descriptor[descriptor] for descriptor, _ in poll.poll(seconds * 1000)]
