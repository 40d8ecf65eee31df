"""Mail through `smtplib`, which the frameworks use too."""

from __future__ import annotations

import re
import socket
from typing import Any

from ....protocol.world import Record
from ..core.patching import when_imported
from ..core.state import STATE, as_text, while_on
from .connections import FakeSocket

# They differ from one sending to the next, or only say how the rest is encoded.
INCIDENTAL_HEADERS = re.compile(r"date|message-id|mime-version|content-.*")
END_OF_MESSAGE = b"\r\n.\r\n"
ANSWERS = {
    b"EHLO": b"250-mail\r\n250-STARTTLS\r\n250-SMTPUTF8\r\n250 AUTH PLAIN",
    b"AUTH": b"235 ok",
    b"QUIT": b"221 ok",
}


def install() -> None:
    while_on(socket, "getfqdn", lambda name="": name or "host.invalid")
    when_imported("smtplib", _patch_smtplib)


def _patch_smtplib(smtplib: Any) -> None:
    def connect(_client: Any, *_address: Any) -> FakeSocket:
        reply = STATE.reply_to("mail", [])
        if reply and reply.failure:
            raise ConnectionRefusedError("connection refused")
        return FakeSocket(_Session().serve, b"220 mail\r\n")

    for client in (smtplib.SMTP, smtplib.SMTP_SSL):
        while_on(client, "_get_socket", connect)
    while_on(smtplib.SMTP, "starttls", lambda *_, **__: (220, b"ok"))


class _Session:
    def __init__(self) -> None:
        self._recipients: list[str] = []
        self._is_in_message = False

    def serve(self, arrived: bytearray) -> bytes:
        if not arrived.endswith(END_OF_MESSAGE if self._is_in_message else b"\r\n"):
            return b""
        data = bytes(arrived)
        arrived.clear()
        verb = data[:4].upper()
        if self._is_in_message:
            message = data[: -len(END_OF_MESSAGE) + 2].replace(b"\r\n..", b"\r\n.")
            STATE.send({"kind": "mail", "to": ", ".join(sorted(self._recipients)), **_message_record(message)})
            self._recipients, self._is_in_message = [], False
            return b"250 ok\r\n"
        if verb == b"RCPT":
            self._recipients.append(as_text(data.partition(b"<")[2].rpartition(b">")[0]))
        self._is_in_message = verb == b"DATA"
        return (b"354 ok" if self._is_in_message else ANSWERS.get(verb, b"250 ok")) + b"\r\n"


def _message_record(data: bytes) -> Record:
    from email import header, message_from_bytes

    message = message_from_bytes(data)
    headers = {name.lower(): str(header.make_header(header.decode_header(value))) for name, value in message.items()}
    record = {f"header {name}": headers[name] for name in sorted(headers) if not INCIDENTAL_HEADERS.fullmatch(name)}
    for part in (part for part in message.walk() if not part.is_multipart()):
        kind = part.get_filename() or part.get_content_type()
        name = "body" if kind == "text/plain" else f"part {kind}"
        record[name] = record.get(name, "") + as_text(part.get_payload(decode=True)).replace("\r\n", "\n").strip()
    return record
