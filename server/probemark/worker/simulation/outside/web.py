"""HTTP through `http.client`, urllib3 and all that is built on them, and through httpx and aiohttp."""

from __future__ import annotations

import functools
import json
import re
import socket
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from ....protocol.world import Record
from ..core import spies
from ..core.patching import when_imported
from ..core.state import STATE, ScriptedReply, as_json, as_text, while_on
from .connections import FakeSocket, FakeTransport

# A client adds these by itself, so they say nothing about the code that uses it.
CLIENTS_OWN = re.compile(
    r"(host|connection|content-length|accept-encoding|transfer-encoding|expect): .*|accept: \*/\*"
    r"|user-agent: (python-\w+|Python)[/-].*",
    re.IGNORECASE,
)
BLANK_JSON = "{}"

Headers = Iterable[tuple[str, str]]


class _Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes
    delay: float


def install() -> None:
    when_imported("http.client", _patch_connections)
    when_imported("urllib3.connection", _patch_connections)
    when_imported("httpx", _patch_httpx)
    when_imported("aiohttp", lambda module: while_on(module.TCPConnector, "_create_connection", _connect_aiohttp))


def body_record(content_type: str, body: bytes) -> str:
    """A body as text in which the order of keys, and the boundary between parts, do not count."""
    if "json" in content_type:
        try:
            return as_json(json.JSONDecoder().raw_decode(body.decode().strip())[0])
        except ValueError:
            return as_text(body)
    if "x-www-form-urlencoded" in content_type:
        return _sorted_query(as_text(body))
    if boundary := re.search(r'boundary="?([^";]+)', content_type):
        body = body.replace(boundary[1].encode(), b"boundary")
    return as_text(body)


def _sorted_query(query: str) -> str:
    return urlencode(sorted(parse_qsl(query, keep_blank_values=True), key=lambda pair: pair[0]), safe="/:@,")


def _exchange(method: str, url: str, headers: Headers, body: bytes, trusts_anyone: bool) -> _Response:
    """Notes a request, and gives its reply. Raises what a socket would for a reply that is a failure."""
    parts = urlsplit(url)
    host = re.sub(r":(80|443)$", "", parts.netloc.lower())
    query = f"?{_sorted_query(parts.query)}" if parts.query else ""
    record: Record = {"kind": "http", "to": f"{method} {parts.scheme}://{host}{parts.path or '/'}{query}"}
    named = {name.lower(): value for name, value in headers if not CLIENTS_OWN.fullmatch(f"{name}: {value}")}
    content_type = named.pop("content-type", "")
    record |= {f"header {name}": value for name, value in sorted(named.items())}
    if body:
        record |= {"header content-type": content_type.partition(";")[0], "body": body_record(content_type, body)}
    if trusts_anyone and parts.scheme == "https":
        record["check of the certificate"] = "off"
    STATE.send(record)
    words = [word for word in unquote(parts.path).split("/") if word and " " not in word]
    reply = STATE.reply_to(method, words) or ScriptedReply("")
    if reply.failure:
        raise socket.timeout("timed out") if reply.failure == "timeout" else ConnectionResetError("connection lost")
    text = reply.text or (BLANK_JSON if reply.json is None else json.dumps(reply.json))
    spies.watch(text, STATE.want("reply", " ".join([method, *words])), is_blank=reply.json is None)
    kind = "text/html; charset=utf-8" if reply.text else "application/json"
    return _Response(
        reply.status or 200, {"Content-Type": kind, **reply.headers}, text.encode(errors="replace"), reply.delay
    )


def _serve(origin: str, trusts_anyone: bool, note_delay: Callable[[float], None], arrived: bytearray) -> bytes:
    """Answers a request on the wire, once all of it has arrived."""
    head, end, rest = bytes(arrived).partition(b"\r\n\r\n")
    first, *lines = head.decode("latin-1").split("\r\n")
    headers = [(name, value.strip()) for name, _, value in (line.partition(":") for line in lines)]
    named = {name.lower(): value for name, value in headers}
    body = _unchunked(rest) if "chunked" in named.get("transfer-encoding", "") else rest
    if not end or body is None or len(body) < int(named.get("content-length", 0)):
        return b""
    arrived.clear()
    method, target, _ = first.split(" ", 2)
    response = _exchange(method, origin + target if target.startswith("/") else target, headers, body, trusts_anyone)
    note_delay(response.delay)
    fields = {**response.headers, "Content-Length": str(len(response.body)), "Connection": "close"}
    answer = "".join(
        [f"HTTP/1.1 {response.status} Status\r\n", *(f"{name}: {value}\r\n" for name, value in fields.items())]
    )
    return f"{answer}\r\n".encode("latin-1", "replace") + (b"" if method == "HEAD" else response.body)


def _unchunked(data: bytes) -> bytes | None:
    """A body that was sent in chunks, or None if its last one is still to come."""
    body = b""
    while found := re.match(rb"([0-9a-fA-F]+)\r\n", data):
        size = int(found[1], 16)
        if size == 0:
            return body if data.endswith(b"\r\n\r\n") else None
        body, data = body + data[found.end() : found.end() + size], data[found.end() + size + 2 :]
    return None


def _trusts_anyone(context: Any) -> bool:
    return getattr(context, "verify_mode", None) == 0


def _patch_connections(module: Any) -> None:
    def connect(scheme: str, connection: Any) -> None:
        context = getattr(connection, "ssl_context", None) or getattr(connection, "_context", None)
        trusts_anyone = getattr(connection, "cert_reqs", None) in ("CERT_NONE", 0) or _trusts_anyone(context)
        origin = f"{scheme}://{connection.host}:{connection.port}"
        fake: FakeSocket = FakeSocket(
            functools.partial(_serve, origin, trusts_anyone, lambda delay: setattr(fake, "delay", delay))
        )
        connection.sock, fake.timeout = fake, connection.timeout
        connection.is_verified = True

    while_on(module.HTTPConnection, "connect", functools.partial(connect, "http"))
    while_on(module.HTTPSConnection, "connect", functools.partial(connect, "https"))


def _patch_httpx(httpx: Any) -> None:
    def answer(transport: Any, request: Any, body: bytes) -> Any:
        trusts_anyone = _trusts_anyone(getattr(transport._pool, "_ssl_context", None))
        try:
            response = _exchange(request.method, str(request.url), request.headers.multi_items(), body, trusts_anyone)
            if (request.extensions.get("timeout", {}).get("read") or response.delay) < response.delay:
                raise socket.timeout("timed out")
        except OSError as failure:
            kind = httpx.ReadTimeout if isinstance(failure, socket.timeout) else httpx.ConnectError
            raise kind(str(failure), request=request) from None
        return httpx.Response(response.status, headers=response.headers, stream=httpx.ByteStream(response.body))

    async def handle_async(transport: Any, request: Any) -> Any:
        return answer(transport, request, await request.aread())

    while_on(
        httpx.HTTPTransport, "handle_request", lambda transport, request: answer(transport, request, request.read())
    )
    while_on(httpx.AsyncHTTPTransport, "handle_async_request", handle_async)


async def _connect_aiohttp(connector: Any, request: Any, *_more: Any) -> Any:
    protocol = connector._factory()
    trusts_anyone = request.ssl is False or connector._ssl is False
    server = functools.partial(_serve, str(request.url.origin()), trusts_anyone, lambda _: None)
    FakeTransport(server, protocol, connector._loop)
    return protocol
