"""A connection that speaks PostgreSQL's protocol by itself, since a project need not have a driver that can be used.

It knows simple queries only: text goes in, and text comes out.
"""

from __future__ import annotations

import base64
import hashlib
import hmac
import os
import socket
import struct
from typing import NamedTuple

from ..... import system
from .....protocol.world import PostgresServer

PROTOCOL_VERSION = 3 << 16
ASKS_FOR_PASSWORD, ASKS_FOR_SCRAM, CHALLENGES = 3, 10, 11


class Error(Exception):
    """The server's refusal. It and the classes below are named as a driver's are."""

    def __init__(self, text: str, sqlstate: str = "") -> None:
        super().__init__(text)
        self.sqlstate = self.pgcode = sqlstate


class DatabaseError(Error): ...


class DataError(DatabaseError): ...


class IntegrityError(DatabaseError): ...


class InternalError(DatabaseError): ...


class OperationalError(DatabaseError): ...


class ProgrammingError(DatabaseError): ...


ERRORS_BY_CLASS = {"22": DataError, "23": IntegrityError, "25": InternalError, "42": ProgrammingError}


class QueryResult(NamedTuple):
    columns: list[tuple[str, int]]  # The name of each, and the number of its type.
    rows: list[list[str | None]]
    count: int  # type: ignore[assignment]  # Of the rows that it gave or changed, or -1.


class Wire:
    def __init__(self, connected: socket.socket) -> None:
        self._socket, self._arrived, self._is_busy = connected, bytearray(), False
        self.is_in_transaction = False

    @staticmethod
    def open(server: PostgresServer, database: str) -> Wire:
        is_local = server.host.startswith("/")
        family = socket.AF_INET6 if ":" in server.host else socket.AF_INET
        wire = Wire(system.local_socket() if is_local else socket.socket(family))
        wire._socket.setblocking(True)
        wire._socket.connect(f"{server.host}/.s.PGSQL.{server.port}" if is_local else (server.host, server.port))
        options = f"user\0{server.user}\0database\0{database}\0client_encoding\0UTF8\0\0"
        wire._send(b"", struct.pack("!I", PROTOCOL_VERSION) + options.encode())
        wire._sign_in(server.password.encode())
        wire._read_answer()
        return wire

    @property
    def descriptor(self) -> int:
        return self._socket.fileno()

    def query(self, sql: str) -> QueryResult:
        """Runs statements, and gives the result of the last."""
        if self._is_busy:
            raise OperationalError("an earlier query was cut off")
        if "\0" in sql:
            raise DataError("text cannot hold a NUL character")
        message, self._is_busy = sql.encode() + b"\0", True
        self._send(b"Q", message)
        return self._read_answer()

    def rows(self, sql: str) -> list[list[str]]:
        """The rows of a query, with an empty text for a null."""
        return [[value or "" for value in row] for row in self.query(sql).rows]

    def close(self) -> None:
        self._socket.close()

    def _send(self, kind: bytes, content: bytes) -> None:
        self._socket.sendall(kind + struct.pack("!I", len(content) + 4) + content)

    def _receive(self) -> tuple[bytes, bytes]:
        arrived = self._arrived
        while len(arrived) < 5 or len(arrived) <= int.from_bytes(arrived[1:5], "big"):
            if not (more := self._socket.recv(1 << 16)):
                raise OperationalError("the server closed the connection")
            arrived += more
        end = int.from_bytes(arrived[1:5], "big") + 1
        kind, content = bytes(arrived[:1]), bytes(arrived[5:end])
        del arrived[:end]
        return kind, content

    def _read_answer(self) -> QueryResult:
        result, error = QueryResult([], [], -1), None
        while True:
            kind, content = self._receive()
            if kind == b"T":
                result = QueryResult(_columns(content), [], -1)
            elif kind == b"D":
                result.rows.append(_values(content))
            elif kind == b"C":
                count = content.rstrip(b"\0").rpartition(b" ")[2]
                result = result._replace(count=int(count) if count.isdigit() else -1)
            elif kind == b"G":
                self._send(b"f", b"there is nothing to copy\0")
            elif kind == b"E":
                error = _error(content)
                if b"VFATAL" in content:
                    raise error
            elif kind == b"Z":
                self._is_busy, self.is_in_transaction = False, content != b"I"
                if error:
                    raise error
                return result

    def _sign_in(self, password: bytes) -> None:
        first = b"n=,r=" + base64.b64encode(os.urandom(18)) if password else b""
        while True:
            kind, content = self._receive()
            if kind == b"E":
                raise _error(content)
            request = int.from_bytes(content[:4], "big")
            if request == 0:
                return
            if request == ASKS_FOR_PASSWORD:
                self._send(b"p", password + b"\0")
            elif request == ASKS_FOR_SCRAM:
                self._send(b"p", b"SCRAM-SHA-256\0" + struct.pack("!I", len(first) + 3) + b"n,," + first)
            elif request == CHALLENGES:
                self._send(b"p", _scram_proof(password, first, content[4:]))
            elif request < ASKS_FOR_SCRAM:
                raise OperationalError("the server asks for a way to sign in other than a password with SCRAM")


def _scram_proof(password: bytes, first: bytes, challenge: bytes) -> bytes:
    """The client's final message of RFC 5802."""
    fields = {part[:1]: part[2:] for part in challenge.split(b",")}
    salted = hashlib.pbkdf2_hmac("sha256", password, base64.b64decode(fields[b"s"]), int(fields[b"i"]))
    key, final = hmac.digest(salted, b"Client Key", "sha256"), b"c=biws,r=" + fields[b"r"]
    signature = hmac.digest(hashlib.sha256(key).digest(), b",".join([first, challenge, final]), "sha256")
    return final + b",p=" + base64.b64encode(bytes(ours ^ theirs for ours, theirs in zip(key, signature)))


def _error(content: bytes) -> Error:
    fields = {part[:1]: part[1:].decode(errors="replace") for part in content.split(b"\0")}
    return ERRORS_BY_CLASS.get(fields[b"C"][:2], OperationalError)(fields[b"M"], fields[b"C"])


def _columns(content: bytes) -> list[tuple[str, int]]:
    found, rest = [], content[2:]
    while rest:
        name, _, rest = rest.partition(b"\0")
        found.append((name.decode(), int.from_bytes(rest[6:10], "big")))
        rest = rest[18:]
    return found


def _values(content: bytes) -> list[str | None]:
    found: list[str | None] = []
    at = 2
    while at < len(content):
        size = int.from_bytes(content[at : at + 4], "big", signed=True)
        found.append(None if size < 0 else content[at + 4 : at + 4 + size].decode())
        at += 4 + max(size, 0)
    return found
