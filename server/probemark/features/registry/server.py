"""The registry's HTTP routes. They store and return text; nothing here imports or runs it."""

from __future__ import annotations

import contextlib
import hmac
import ipaddress
import json
import socket
import threading
from collections.abc import Awaitable, Callable
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from probemark.errors import UserError
from probemark.features.registry.client import TOKEN
from probemark.features.registry.entry import LARGEST, BadRegistryEntry, RegistryEntry, decode
from probemark.features.registry.store import Key, RegistryStore

MOST_CONNECTIONS = 200

Handler = Callable[[Request], Awaitable[Any]]


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """Opens the server's socket. Without a token, only a loopback address is allowed."""
    try:
        family, _, _, _, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
        if not token and not _is_loopback(str(address[0])):
            raise UserError(f"Other machines can reach {host}, so the registry needs a token there. Set {TOKEN}.")
        return socket.create_server((str(address[0]), port), family=family, backlog=MOST_CONNECTIONS)
    except (OSError, OverflowError, UnicodeError) as error:
        raise UserError(f"Cannot listen on {host}:{port}: {error}. Give another --host or --port.") from None


def serve(store: RegistryStore, listener: socket.socket, token: str | None) -> None:
    routes = _Routes(store, token)
    app = Starlette(routes=routes.all(), exception_handlers={HTTPException: _error_response})
    config = uvicorn.Config(app, log_level="warning", lifespan="off", limit_concurrency=MOST_CONNECTIONS)
    uvicorn.Server(config).run([listener])


class _Routes:
    def __init__(self, store: RegistryStore, token: str | None) -> None:
        self._store, self._token = store, token
        self._writing = threading.Lock()  # SQLite's own waiting is by sleeps, which is unfair under load.

    def all(self) -> list[Route]:
        return [
            Route("/v1/health", self._guarded(self._health)),
            Route("/v1/entries", self._guarded(self._push), methods=["PUT"]),
            Route("/v1/address/{value}", self._guarded(self._find_handler("address"))),
            Route("/v1/interface/{value}", self._guarded(self._find_handler("interface"))),
        ]

    def _guarded(self, handler: Handler) -> Callable[[Request], Awaitable[Response]]:
        """Wraps a handler so that it checks access first, and answers with JSON or an HTTP error."""

        async def answer(request: Request) -> Response:
            given = request.headers.get("authorization", "").encode("latin-1")
            if self._token and not hmac.compare_digest(given, f"Bearer {self._token}".encode()):
                raise HTTPException(401, "the token is missing or wrong")
            # A web page can make its own name lead to this machine.
            if not self._token and not _is_loopback(request.url.hostname or ""):
                raise HTTPException(403, "without a token, the registry answers only to localhost")
            try:
                return _AsciiJsonResponse(await handler(request))
            except (BadRegistryEntry, ClientDisconnect) as error:
                raise HTTPException(400, str(error)) from None
            except UserError as error:
                raise HTTPException(503, str(error)) from None

        return answer

    async def _health(self, _: Request) -> Any:
        return {"ok": True, "entries": await run_in_threadpool(self._store.count)}

    async def _push(self, request: Request) -> Any:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST:
                raise HTTPException(413, f"an entry may have at most {LARGEST >> 10} KB")
        entry = decode(bytes(body))
        await run_in_threadpool(self._add, entry)
        return {"id": entry.id}

    def _add(self, entry: RegistryEntry) -> None:
        with self._writing:
            self._store.add(entry)

    def _find_handler(self, key: Key) -> Handler:
        async def find(request: Request) -> Any:
            wanted = (key, request.path_params["value"], request.query_params.get("name", ""))
            return {"entries": [entry.as_json() for entry in await run_in_threadpool(self._store.find, *wanted)]}

        return find


class _AsciiJsonResponse(JSONResponse):
    """A JSON response in ASCII. Source text may hold lone surrogates, which UTF-8 cannot carry."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


async def _error_response(_: Request, error: Any) -> Response:
    return _AsciiJsonResponse({"error": error.detail}, error.status_code)


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
