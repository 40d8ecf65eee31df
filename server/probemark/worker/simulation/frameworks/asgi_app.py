"""FastAPI and Starlette."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import re
import sys
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from ....protocol.world import EntryPoint, Schema, Slot, Want
from ..core.patching import when_imported, wrap
from ..core.state import STATE, Answer
from .requests import WebRequest, answer_of, note_credentials, sources_of, watch_headers

TOKEN_PREFIX = "token-of-"
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
CONVERTORS: dict[str, Schema] = {
    "IntegerConvertor": {"type": "integer"},
    "UUIDConvertor": {"type": "string", "format": "uuid"},
}
PLACES: dict[str, Slot] = {"path": "path", "query": "query", "header": "header"}
DEEPEST_SCHEMA = 12


def install() -> None:
    when_imported("starlette.datastructures", _watch_parameters)
    # Folders of static files come from a build of the front end, which a checkout lacks.
    when_imported("starlette.staticfiles", lambda module: wrap(module.StaticFiles, "__init__", _without_folder_check))
    when_imported("fastapi.applications", lambda module: wrap(module.FastAPI, "frontend", _without_folder_check))
    when_imported("fastapi.security.http", _watch_basic_credentials)
    for name in ("jwt", "jose.jwt"):
        when_imported(name, lambda module: wrap(module, "decode", _decode_token))


def _without_folder_check(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return original(*arguments, **{**keywords, "check_dir": False})


def _watch_parameters(structures: Any) -> None:
    def noting(original: Callable[..., Any], values: Any, name: Any) -> Any:
        # FastAPI's own look-ups are those that its routes declare.
        if STATE.is_in_call and not str(sys._getframe(2).f_globals.get("__name__")).startswith("fastapi"):
            STATE.want("query" if isinstance(values, structures.QueryParams) else "form", name)
        return original(values, name)

    watch_headers(structures.Headers, ("__getitem__", "__contains__"))
    for name in ("__getitem__", "getlist", "__contains__"):
        wrap(structures.ImmutableMultiDict, name, noting)


def _watch_basic_credentials(security: Any) -> None:
    original = security.HTTPBasic.__call__

    @functools.wraps(original)
    async def noting(scheme: Any, request: Any) -> Any:  # FastAPI awaits only what is declared `async`.
        note_credentials()
        return await original(scheme, request)

    security.HTTPBasic.__call__ = noting


def _decode_token(original: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Takes the token of whoever is signed in for one that the application has issued."""
    token = arguments[0] if arguments else keywords.get("jwt", keywords.get("token"))
    if not (STATE.user and isinstance(token, str) and token.startswith(TOKEN_PREFIX)):
        return original(*arguments, **keywords)
    key, row = next(iter(STATE.user.values())), STATE.user
    named = {name: row[name] for name in ("email", "username", "role") if name in row}
    return {"sub": STATE.subject, "user_id": key, "id": key, "type": "access", "exp": int(time.time()) + 3600, **named}


class AsgiApplication:
    def __init__(self, app: Any) -> None:
        self.app = app
        self._loop: asyncio.AbstractEventLoop | None = None
        self._state: dict[str, Any] = {}
        self._cookies: dict[str, str] = {}
        if getattr(app, "middleware_stack", True) is None:
            app.middleware_stack = app.build_middleware_stack()

    def entries(self) -> list[EntryPoint]:
        return list(_routes(self.app, ""))

    def begin(self) -> None:
        self._cookies = {}

    def sign_in(self, user: Any) -> None:
        """Nothing is needed: each request carries a token while there is a user."""

    def remember(self, name: str, value: Any) -> None:
        STATE.cannot_simulate("a value in a session of Starlette")

    def send(self, request: WebRequest) -> Answer:
        if self._loop is None:
            self._start_loop()
        assert self._loop is not None
        return self._loop.run_until_complete(self._exchange(request))

    def plain(self, value: Any) -> Any:
        is_response = isinstance(value, import_module("starlette.responses").Response) and hasattr(value, "body")
        return answer_of(value.status_code, value.headers.items(), value.body) if is_response else value

    def _start_loop(self) -> None:
        """Runs the application's start-up, and has its shut-down follow the input's call."""
        loop = self._loop = asyncio.new_event_loop()
        STATE.clean_ups.append(self._close_loop)
        was_in_call, STATE.is_in_call = STATE.is_in_call, False
        try:
            lifespan = self.app.router.lifespan_context(self.app)
            self._state = dict(loop.run_until_complete(lifespan.__aenter__()) or {})
            STATE.clean_ups.append(lambda: loop.run_until_complete(lifespan.__aexit__(None, None, None)))
        finally:
            STATE.is_in_call = was_in_call

    def _close_loop(self) -> None:
        loop, self._loop = self._loop, None
        assert loop is not None
        with contextlib.closing(loop):
            if tasks := asyncio.all_tasks(loop):
                loop.run_until_complete(asyncio.wait(tasks, timeout=1))  # On the input's clock, which does not wait.
                for task in tasks:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(tasks, timeout=1))

    async def _exchange(self, request: WebRequest) -> Answer:
        unread, messages, has_ended = [{"type": "http.request", "body": request.body}], [], asyncio.Event()

        async def receive() -> dict[str, Any]:
            if unread:
                return unread.pop()
            await has_ended.wait()
            return {"type": "http.disconnect"}

        async def send(message: dict[str, Any]) -> None:
            messages.append(message)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                has_ended.set()

        try:
            await self.app(self._scope(request), receive, send)
        except Exception as error:
            STATE.crash = error
        start: Any = messages[0] if messages else {"status": 500}
        headers = [(name.decode("latin-1"), value.decode("latin-1")) for name, value in start.get("headers", ())]
        cookies = (value.partition(";")[0].partition("=") for name, value in headers if name == "set-cookie")
        self._cookies |= {name: value for name, _, value in cookies}
        return answer_of(start["status"], headers, b"".join(message.get("body", b"") for message in messages))

    def _scope(self, request: WebRequest) -> dict[str, Any]:
        from urllib.parse import unquote

        headers = {"host": "localhost", "content-type": request.content_type, "content-length": str(len(request.body))}
        headers["cookie"] = "; ".join(f"{name}={value}" for name, value in self._cookies.items())
        if STATE.user:
            headers["authorization"] = f"Bearer {TOKEN_PREFIX}{next(iter(STATE.user.values()))}"
        headers |= {name.lower(): value for name, value in request.headers.items()}
        return {
            "type": "http",
            "asgi": {"version": "3.0", "spec_version": "2.4"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": "http",
            "path": unquote(request.path),
            "raw_path": request.path.encode(),
            "root_path": "",
            "query_string": request.query.encode(),
            "headers": [
                (name.encode(), value.encode("latin-1", "replace")) for name, value in headers.items() if value
            ],
            "client": ("192.0.2.1", 50000),
            "server": ("localhost", 80),
            "state": dict(self._state),
        }


def _routes(app: Any, prefix: str) -> Iterator[EntryPoint]:
    document: dict[str, Any] = {}
    with contextlib.suppress(Exception):  # Starlette has none.
        document = app.openapi()
    # Later releases of FastAPI keep an included router as one route.
    flattened = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in flattened(getattr(app, "routes", ())):
        endpoint = getattr(route, "endpoint", None)
        if endpoint is None:
            yield from _routes(getattr(route, "app", None), prefix + (getattr(route, "path", "") or ""))
            continue
        methods = getattr(route, "methods", None) or [method for method in METHODS if hasattr(endpoint, method.lower())]
        for method in (method for method in METHODS if method in methods):
            operation = _inlined(
                document.get("paths", {}).get(route.path_format, {}).get(method.lower(), {}), document, 0
            )
            kinds = {name: type(convertor).__name__ for name, convertor in route.param_convertors.items()}
            wants = {name: Want("path", name, dict(CONVERTORS.get(kind, {})), True) for name, kind in kinds.items()}
            declared = list(_declared_wants(operation, document))
            wants = {name: want for name, want in wants.items() if not any(item.name == name for item in declared)}
            if sources := sources_of(getattr(endpoint, method.lower(), None), endpoint):
                yield EntryPoint("request", prefix + route.path_format, [method], sources, [*wants.values(), *declared])


def _declared_wants(operation: dict[str, Any], document: dict[str, Any]) -> Iterator[Want]:
    for item in operation.get("parameters", ()):
        if item["in"] in PLACES:
            yield Want(PLACES[item["in"]], item["name"], item.get("schema", {}), item.get("required", False))
    schemes = document.get("components", {}).get("securitySchemes", {})
    for scheme in (schemes.get(name, {}) for option in operation.get("security", ()) for name in option):
        if scheme.get("type") == "apiKey" and scheme["in"] in PLACES:
            yield Want(PLACES[scheme["in"]], scheme["name"], {"type": "string", "format": "secret"}, True)
    for content_type, content in list(operation.get("requestBody", {}).get("content", {}).items())[:1]:
        schema, slot = content.get("schema", {}), "json" if "json" in content_type else "form"
        if "properties" not in schema:
            yield Want("json", "", schema, True)
        for name, part in schema.get("properties", {}).items():
            is_file = slot == "form" and bool(re.search("binary|octet-stream", str(part)))
            yield Want(
                "file" if is_file else "json" if slot == "json" else "form",
                name,
                part,
                name in schema.get("required", ()),
            )


def _inlined(schema: Any, document: dict[str, Any], depth: int) -> Any:
    """A part of an OpenAPI document, with what it refers to in place of each reference, and without its responses."""
    if isinstance(schema, list):
        return [_inlined(item, document, depth + 1) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if depth > DEEPEST_SCHEMA:
        return {}
    if isinstance(schema.get("$ref"), str):
        return _inlined(
            document["components"]["schemas"].get(schema["$ref"].rpartition("/")[2], {}), document, depth + 1
        )
    return {key: _inlined(part, document, depth + 1) for key, part in schema.items() if depth or key != "responses"}
