"""The worker's end of its socket: JSON lines, and now and then the socket of a process to fork."""

from __future__ import annotations

import array
import fcntl
import os
import socket

from ..protocol.replies import Reply
from ..protocol.requests import Request
from ..protocol.wire import decode_request, encode

# Out of the way of code that closes "all" low descriptors.
LOWEST_DESCRIPTOR = 200

_write, _exit = os.write, os._exit


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = fcntl.fcntl(descriptor, fcntl.F_DUPFD, LOWEST_DESCRIPTOR)
        os.close(descriptor)
        self._socket = socket.socket(fileno=self._descriptor)
        self._socket.setblocking(True)
        self._pending = b""
        self.passed_descriptor = -1

    def receive(self) -> Request:
        """The next request. The process ends when the other side has gone."""
        while b"\n" not in self._pending:
            try:
                data, extras, _, _ = self._socket.recvmsg(1 << 18, socket.CMSG_SPACE(4))
            except OSError:
                _exit(0)
            if not data:
                _exit(0)
            for _, _, payload in extras:
                self.passed_descriptor = array.array("i", payload[:4])[0]
            self._pending += data
        line, _, self._pending = self._pending.partition(b"\n")
        return decode_request(line)

    def send(self, reply: Reply) -> None:
        data = encode(reply)
        try:
            while data:
                data = data[_write(self._descriptor, data) :]
        except OSError:
            _exit(0)

    def close(self) -> None:
        self._socket.close()
