"""Tells the log of requests what web frameworks, database libraries and HTTP clients do."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from .request_log import FollowedRequest, RequestLog

MOST_BYTES = 1 << 16


class FrameworkHooks:
    def __init__(self, log: RequestLog) -> None:
        self._log = log
        self._waiting: dict[str, Callable[[Any], None]] = {
            "django.core.handlers.base": self._follow_django,
            "django.db.backends.utils": self._follow_django_queries,
            "django.contrib.auth.backends": self._follow_permissions,
            "flask.app": self._follow_flask,
            "starlette.applications": self._follow_asgi,
            "sqlalchemy.engine.default": self._follow_sqlalchemy,
            "requests.sessions": lambda module: self._follow_client(module.Session, "request"),
            "httpx._client": self._follow_httpx,
        }

    def look_for_libraries(self) -> None:
        """Hooks into those that have been imported since the last call."""
        for name in self._waiting.keys() & sys.modules.keys():
            module = sys.modules[name]
            if not getattr(getattr(module, "__spec__", None), "_initializing", False):
                with contextlib.suppress(AttributeError, KeyError):  # Another release may lack the part.
                    self._waiting.pop(name)(module)

    def _follow_django(self, module: Any) -> None:
        def write(followed: FollowedRequest, request: Any) -> None:
            known = vars(request)
            users = (known.get("_cached_user"), known.get("user"))
            user = next((item for item in users if hasattr(type(item), "_meta")), None)
            key = user and vars(user).get(user._meta.pk.attname)
            body = _body_in(request.META, known.get("_body"), known.get("_post"))
            view, query = getattr(request.resolver_match, "func", None), request.META.get("QUERY_STRING", "")
            self._log.write(followed, view, query, dict(request.headers), body, user=key)

        self._follow_dispatch(module.BaseHandler, "get_response", lambda _, request: request, write)

    def _follow_flask(self, module: Any) -> None:
        def write(followed: FollowedRequest, request: Any) -> None:
            flask, known = sys.modules["flask"], vars(request)
            state = getattr(flask.g.get("_login_user"), "__dict__", {}).get("_sa_instance_state")
            keys = (dict.get(flask.session._get_current_object(), name) for name in ("_user_id", "user_id"))
            key = state.key[1][0] if state and state.key else next(filter(None, keys), None)
            body = _body_in(request.environ, known.get("_cached_data"), known.get("form"))
            view = flask.current_app.view_functions.get(request.endpoint)
            self._log.write(followed, view, request.query_string.decode(), dict(request.headers), body, user=key)

        def present_request(*_: Any) -> Any:
            return sys.modules["flask"].request._get_current_object()

        self._follow_dispatch(module.Flask, "full_dispatch_request", present_request, write)

    def _follow_dispatch(
        self, cls: type, name: str, request_in: Callable[..., Any], write: Callable[[FollowedRequest, Any], None]
    ) -> None:
        original = getattr(cls, name)

        @functools.wraps(original)
        def dispatch(*arguments: Any) -> Any:
            request = request_in(*arguments)
            followed = self._log.begin(request.method, request.path)
            if followed is None:
                return original(*arguments)
            try:
                return original(*arguments)
            finally:
                self._log.leave()
                with contextlib.suppress(Exception):
                    write(followed, request)

        setattr(cls, name, dispatch)

    def _follow_asgi(self, module: Any) -> None:
        original = module.Starlette.__call__

        @functools.wraps(original)
        async def call(app: Any, scope: Any, receive: Any, send: Any) -> None:
            followed = self._log.begin(scope["method"], scope["path"]) if scope["type"] == "http" else None
            if followed is None:
                await original(app, scope, receive, send)
                return
            body = bytearray()

            async def receive_and_note() -> Any:
                message = await receive()
                body.extend(message.get("body", b"")[: max(MOST_BYTES - len(body), 0)])
                return message

            try:
                await original(app, scope, receive_and_note, send)
            finally:
                self._log.leave()
                with contextlib.suppress(Exception):
                    headers = {name.decode(): value.decode() for name, value in scope["headers"]}
                    self._log.write(
                        followed, scope.get("endpoint"), scope["query_string"].decode(), headers, bytes(body)
                    )

        module.Starlette.__call__ = call

    def _before(self, cls: type, name: str, note: Callable[..., None]) -> None:
        """Has `note` called ahead of a method, with the present request and the method's arguments."""
        original = getattr(cls, name)

        @functools.wraps(original)
        def noting(*arguments: Any, **keywords: Any) -> Any:
            if followed := self._log.present:
                with contextlib.suppress(Exception):
                    note(followed, *arguments)
            return original(*arguments, **keywords)

        setattr(cls, name, noting)

    def _follow_django_queries(self, module: Any) -> None:
        def note(followed: FollowedRequest, cursor: Any, sql: str, *_: Any) -> None:
            models = sys.modules["django.apps"].apps.get_models(include_auto_created=True)
            tables = {model._meta.db_table for model in models}
            followed.note_statement(sql, tables, cursor.db.ops.quote_name, cursor.db.connection)

        self._before(module.CursorWrapper, "_execute", note)

    def _follow_sqlalchemy(self, module: Any) -> None:
        def note(followed: FollowedRequest, context: Any, *_: Any) -> None:
            registries = list(sys.modules["sqlalchemy.orm.mapper"]._mapper_registries)
            tables = {table.name: table for item in registries for table in item.metadata.tables.values()}
            quote = context.identifier_preparer.format_table
            followed.note_statement(
                context.statement, tables, lambda name: quote(tables[name]), context._dbapi_connection
            )

        self._before(module.DefaultExecutionContext, "pre_exec", note)

    def _follow_permissions(self, module: Any) -> None:
        original = module.ModelBackend.has_perm

        @functools.wraps(original)
        def has_perm(backend: Any, user_obj: Any, perm: Any, obj: Any = None) -> Any:
            is_held = original(backend, user_obj, perm, obj)
            if is_held and (followed := self._log.present):
                followed.permissions.add(str(perm))
            return is_held

        module.ModelBackend.has_perm = has_perm

    def _follow_httpx(self, module: Any) -> None:
        self._follow_client(module.Client, "send")
        original = module.AsyncClient.send

        @functools.wraps(original)
        async def send(client: Any, request: Any, **options: Any) -> Any:
            with _noting_reply(self._log.present, request.method) as replies:
                replies.append(await original(client, request, **options))
            return replies[0]

        module.AsyncClient.send = send

    def _follow_client(self, cls: type, name: str) -> None:
        original = getattr(cls, name)

        @functools.wraps(original)
        def send(client: Any, *arguments: Any, **keywords: Any) -> Any:
            first = arguments[0] if arguments else keywords.get("method", keywords.get("request"))
            with _noting_reply(self._log.present, str(getattr(first, "method", first)).upper()) as replies:
                replies.append(original(client, *arguments, **keywords))
            return replies[0]

        setattr(cls, name, send)


@contextlib.contextmanager
def _noting_reply(followed: FollowedRequest | None, method: str) -> Iterator[list[Any]]:
    """Gives a list to put the response into."""
    replies: list[Any] = []
    try:
        yield replies
    except Exception as error:
        if followed:
            followed.note_reply(method, None, b"", {}, "timeout" if "Timeout" in type(error).__name__ else "refused")
        raise
    if followed:
        with contextlib.suppress(Exception):
            followed.note_reply(method, replies[0].status_code, vars(replies[0]).get("_content"), replies[0].headers)


def _body_in(environ: dict[str, Any], cached: bytes | None, form: Any) -> bytes:
    """What a test's client has sent, or else what the application has read of a real request."""
    stream: Any = environ.get("wsgi.input")
    stream = getattr(stream, "_FakePayload__content", stream)
    if hasattr(stream, "getvalue") and not stream.closed:
        return bytes(stream.getvalue())
    return cached or sys.modules["urllib.parse"].urlencode(list(form.lists()) if form else [], doseq=True).encode()
