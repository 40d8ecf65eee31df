"""The registry's HTTP routes. They store and return text; nothing here imports or runs it."""

import contextlib
import hmac
import ipaddress
import json
import socket
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, get_args

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from probemark.errors import UserError
from probemark.features.registry.client import TOKEN
from probemark.features.registry.entry import LARGEST, BadRegistryEntry, RegistryEntry, decode
from probemark.features.registry.store import Key, RegistryStore

MOST_CONNECTIONS = 200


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
    writing = threading.Lock()  # SQLite's own waiting is by sleeps, which is unfair under load.

    def add(entry: RegistryEntry) -> None:
        with writing:
            store.add(entry)

    async def health(_: Request) -> Any:
        return {"ok": True, "entries": await run_in_threadpool(store.count)}

    async def push(request: Request) -> Any:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > LARGEST:
                raise HTTPException(413, f"an entry may have at most {LARGEST >> 10} KB")
        entry = decode(bytes(body))
        await run_in_threadpool(add, entry)
        return {"id": entry.id}

    async def find(key: Key, request: Request) -> Any:
        wanted = (key, request.path_params["value"], request.query_params.get("name", ""))
        return {"entries": [entry.as_json() for entry in await run_in_threadpool(store.find, *wanted)]}

    routes = [
        Route("/v1/health", partial(_answer, token, health)),
        Route("/v1/entries", partial(_answer, token, push), methods=["PUT"]),
        *(Route(f"/v1/{key}/{{value}}", partial(_answer, token, partial(find, key))) for key in get_args(Key)),
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _error_response})
    config = uvicorn.Config(app, log_level="warning", lifespan="off", limit_concurrency=MOST_CONNECTIONS)
    uvicorn.Server(config).run([listener])


async def _answer(token: str | None, handler: Callable[[Request], Awaitable[Any]], request: Request) -> Response:
    """Checks access, and then answers with the handler's JSON or with an HTTP error."""
    given = request.headers.get("authorization", "").encode("latin-1")
    if token and not hmac.compare_digest(given, f"Bearer {token}".encode()):
        raise HTTPException(401, "the token is missing or wrong")
    # A web page can make its own name lead to this machine.
    if not token and not _is_loopback(request.url.hostname or ""):
        raise HTTPException(403, "without a token, the registry answers only to localhost")
    try:
        return _json_response(await handler(request))
    except (BadRegistryEntry, ClientDisconnect) as error:
        raise HTTPException(400, str(error)) from None
    except UserError as error:
        raise HTTPException(503, str(error)) from None


def _json_response(content: Any, status: int = 200) -> Response:
    """A JSON response in ASCII. Source text may hold lone surrogates, which UTF-8 cannot carry."""
    return Response(json.dumps(content), status, media_type="application/json")


async def _error_response(_: Request, error: Any) -> Response:
    return _json_response({"error": error.detail}, error.status_code)


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
