"""Flask, with the extensions that keep users, databases, forms and mail."""

from __future__ import annotations

import contextlib
import re
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from ....protocol.usual_values import usual_variable
from ....protocol.world import EntryPoint, Schema, Slot, Want
from ..core.patching import when_imported, wrap
from ..core.state import STATE, Answer, while_on
from ..orm import sqlalchemy_models
from .commands import click_entries
from .fields import note_fields
from .requests import (
    WebRequest,
    answer_of,
    note_credentials,
    sources_of,
    watch_headers,
    watch_session,
    with_headers,
)

CONVERTERS: dict[str, Schema] = {
    "IntegerConverter": {"type": "integer"},
    "FloatConverter": {"type": "number"},
    "UUIDConverter": {"type": "string", "format": "uuid"},
}
PARTS: dict[str, Slot] = {"args": "query", "form": "form", "files": "file", "values": "query"}
TYPES = {int: "integer", float: "number"}
SESSION_KEYS = ("user_id", "uid")  # Where an application without Flask-Login is likely to keep its user.

_forms: list[Any] = []


def install() -> None:
    when_imported("werkzeug.datastructures", _watch_parameters)
    when_imported(
        "werkzeug.datastructures", lambda module: wrap(module.Authorization, "from_header", _note_authorization)
    )
    when_imported("flask.sessions", lambda module: watch_session(module.SecureCookieSession))
    when_imported("wtforms.form", lambda module: wrap(module.BaseForm, "process", _note_form))
    when_imported("flask_wtf.csrf", lambda module: while_on(module, "validate_csrf", lambda *_, **__: None))
    # It would count across inputs, in threads of its own.
    when_imported("flask_limiter", lambda module: wrap(module.Limiter, "init_app", _without_limits))


def _watch_parameters(structures: Any) -> None:
    def noting(original: Callable[..., Any], values: Any, name: Any, *more: Any, **named: Any) -> Any:
        flask = sys.modules.get("flask")
        if STATE.is_in_call and flask and flask.has_request_context() and name != "csrf_token":
            parts = vars(flask.request._get_current_object())
            for part in (part for part in PARTS if parts.get(part) is values):
                kind = TYPES.get(named.get("type"))  # type: ignore[arg-type]
                STATE.want(PARTS[part], name, {"type": kind} if kind else {})
        return original(values, name, *more, **named)

    watch_headers(structures.EnvironHeaders, ("__getitem__", "get", "__contains__"))
    for cls in (structures.MultiDict, structures.CombinedMultiDict):
        for name in ("__getitem__", "get", "getlist", "__contains__"):
            wrap(cls, name, noting)


def _note_authorization(original: Callable[..., Any], header: Any) -> Any:
    note_credentials("Bearer token-of-1")  # Signing in through Flask-Login sends none, and an API beside it needs one.
    return original(header)


def _note_form(original: Callable[..., Any], form: Any, *arguments: Any, **keywords: Any) -> Any:
    _forms.append(form)
    return original(form, *arguments, **keywords)


def _without_limits(original: Callable[..., Any], limiter: Any, app: Any) -> Any:
    app.config["RATELIMIT_ENABLED"] = False
    return original(limiter, app)


class FlaskApplication:
    def __init__(self, app: Any) -> None:
        self.app, self._flask = app, import_module("flask")
        import_module("flask.testing")
        app.config.update(PROPAGATE_EXCEPTIONS=False, DEBUG=False)
        app.secret_key = app.secret_key or "made-up-for-a-check"
        self._flask.got_request_exception.connect(_note_crash, app)
        if extension := app.extensions.get("sqlalchemy"):
            sqlalchemy_models.MODELS.application_session = getattr(extension, "db", extension).session
        if hasattr(mail := app.extensions.get("mail"), "suppress"):
            mail.suppress, mail.server = False, getattr(mail, "server", None) or usual_variable("MAIL_SERVER")
        self._client: Any = None
        self._context: Any = None
        self._headers: dict[str, str] = {}
        STATE.resets[:0] = [self._clear_caches, self._leave_context, _forms.clear]

    def entries(self) -> list[EntryPoint]:
        found = []
        for rule in self.app.url_map.iter_rules():
            view = self.app.view_functions.get(rule.endpoint)
            cls, address = getattr(view, "view_class", None), re.sub(r"<(?:[^<>]*:)?(\w+)>", r"{\1}", rule.rule)
            wants = [Want("path", name, _schema_of(converter), True) for name, converter in rule._converters.items()]
            for method in sorted((rule.methods or {"GET"}) - {"HEAD", "OPTIONS"}):
                if sources := sources_of(getattr(cls, method.lower(), None), cls or view):
                    found.append(EntryPoint("request", address, [method], sources, wants))
        return [*found, *click_entries("flask", self.app.cli)]

    def begin(self) -> None:
        self._client, self._headers = self.app.test_client(), {}
        self._enter_context()

    def sign_in(self, user: Any) -> None:
        key = next(iter((STATE.user or {}).values()), None)
        has_manager = user is not None and hasattr(self.app, "login_manager")
        given = {"_user_id": user.get_id(), "_fresh": True} if has_manager else dict.fromkeys(SESSION_KEYS, key)
        if "flask-jwt-extended" in self.app.extensions:
            token = import_module("flask_jwt_extended").create_access_token(STATE.subject)
            self._headers = {"Authorization": f"Bearer {token}"}
        elif not has_manager:
            self._headers = {"Authorization": f"Bearer token-of-{key}"}
        self._put_in_session(given)

    def remember(self, name: str, value: Any) -> None:
        self._put_in_session({name: value})

    def send(self, request: WebRequest) -> Answer:
        # Inside another context, a request would share `g` and its database session with it.
        self._leave_context()
        _forms.clear()
        try:
            response = self._client.open(
                request.path,
                method=request.method,
                query_string=request.query,
                headers=with_headers(self._headers, request),
                data=request.body,
                content_type=request.content_type or None,
            )
            answer: Answer = self.plain(response)
            response.close()
        finally:
            self._enter_context()
        for form in _forms:
            if request.method != "GET":
                note_fields("form", {field.name: field for field in form})
        return answer

    def plain(self, value: Any) -> Any:
        if not isinstance(value, import_module("werkzeug.wrappers").Response):
            return value
        value.direct_passthrough = False
        return answer_of(value.status_code, value.headers.items(), value.get_data())

    def _put_in_session(self, values: dict[str, Any]) -> None:
        """For requests, and for a direct call."""
        self._leave_context()
        with self._client.session_transaction() as session:
            session.update(values)
            kept = dict(session)
        self._enter_context()
        self._flask.session.update(kept)

    def _enter_context(self) -> None:
        self._context = self.app.test_request_context()
        self._context.push()

    def _leave_context(self) -> None:
        context, self._context = self._context, None
        if context is not None:
            with contextlib.suppress(Exception):
                context.pop()

    def _clear_caches(self) -> None:
        for backend in self.app.extensions.get("cache", {}).values():
            getattr(backend, "_cache", {}).clear()


def _note_crash(_app: Any, exception: BaseException, **_more: Any) -> None:
    STATE.crash = exception


def _schema_of(converter: Any) -> Schema:
    if items := getattr(converter, "items", None):
        return {"enum": sorted(items)}
    return dict(CONVERTERS.get(type(converter).__name__, {}))
