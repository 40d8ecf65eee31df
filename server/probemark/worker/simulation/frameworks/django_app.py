"""Django, with or without REST framework."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any

from ....protocol.usual_values import usual_variable
from ....protocol.world import EntryPoint, Record, Schema, Slot, Want
from ..core.patching import when_imported, wrap
from ..core.state import STATE, Answer, as_text
from ..database.postgres.database import postgres_database
from ..database.scratch import MAIN
from ..database.sqlite.database import sqlite_database
from ..orm import rows
from ..orm.django_models import DjangoModels
from ..orm.sqlalchemy_engines import note_foreign_sql
from .commands import argparse_wants
from .fields import note_fields
from .requests import WebRequest, answer_of, note_header, sources_of, watch_headers, watch_session

METHODS = ("get", "post", "put", "patch", "delete")
CONVERTERS: dict[str, Schema] = {
    "IntConverter": {"type": "integer"},
    "UUIDConverter": {"type": "string", "format": "uuid"},
}
MEMORY_CACHE = "django.core.cache.backends.locmem.LocMemCache"
STATIC_FILES = "django.contrib.staticfiles.storage.StaticFilesStorage"

_forms: list[Any] = []  # Those that the present request has made. Their fields may change until it ends.


def install() -> None:
    when_imported("django", lambda django: wrap(django, "setup", _set_up))
    when_imported("django.utils.datastructures", _watch_parameters)
    when_imported("django.contrib.auth.backends", lambda module: wrap(module.ModelBackend, "has_perm", _has_permission))
    when_imported("django.http.request", lambda module: watch_headers(module.HttpHeaders, ("__getitem__",)))
    when_imported("django.contrib.sessions.backends.base", lambda module: watch_session(module.SessionBase))
    when_imported("django.forms.forms", lambda forms: wrap(forms.BaseForm, "__init__", _note_form))
    when_imported(
        "rest_framework.serializers", lambda module: wrap(module.BaseSerializer, "is_valid", _note_serializer)
    )


def _set_up(original: Callable[..., None], *arguments: Any, **keywords: Any) -> None:
    """Changes the settings as a test run would, and points all that they name at the simulation."""
    settings = import_module("django.conf").settings
    if not getattr(settings, "PROBEMARK_SERVER", ""):
        databases = settings.DATABASES or {"default": {}}
        settings.PROBEMARK_SERVER = databases.get("default", {}).get("ENGINE", "sqlite3").rpartition(".")[2]
        engine, address = ("postgresql", MAIN) if postgres_database() else ("sqlite3", sqlite_database(MAIN).address)
        for given in databases.values():
            given.update(ENGINE=f"django.db.backends.{engine}", NAME=address, OPTIONS={}, CONN_MAX_AGE=None)
            given.update(CONN_HEALTH_CHECKS=False, DISABLE_SERVER_SIDE_CURSORS=True)
        settings.DATABASES = databases
        for name, given in settings.CACHES.items():
            if "dummy" not in given.get("BACKEND", ""):
                given.update(BACKEND=MEMORY_CACHE, LOCATION=name, OPTIONS={})
        if not settings.is_overridden("MAILERS"):
            settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
        settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
        settings.ALLOWED_HOSTS, settings.ADMINS = [*settings.ALLOWED_HOSTS, "testserver"], []
        settings.DEBUG = settings.SECURE_SSL_REDIRECT = False
        settings.SECRET_KEY = settings._wrapped.SECRET_KEY or usual_variable("SECRET_KEY")  # An empty one raises.
        if hasattr(settings, "STORAGES"):
            settings.STORAGES = {**settings.STORAGES, "staticfiles": {"BACKEND": STATIC_FILES}}
    original(*arguments, **keywords)


def _watch_parameters(structures: Any) -> None:
    def noting(original: Callable[..., Any], values: Any, name: Any, *more: Any, **named: Any) -> Any:
        is_query = getattr(values, "_probemark_is_query", False)
        slot: Slot = "query" if is_query else "form" if type(values).__name__ == "QueryDict" else "file"
        if STATE.is_in_call and name != "csrfmiddlewaretoken":
            STATE.want(slot, name)
        return original(values, name, *more, **named)

    for name in ("__getitem__", "getlist", "__contains__"):
        wrap(structures.MultiValueDict, name, noting)


def _has_permission(original: Callable[..., bool], backend: Any, user_obj: Any, perm: str, obj: Any = None) -> bool:
    if user_obj.is_active and obj is None:
        if perm in STATE.story.permissions:
            return True
        STATE.want("permission", perm)
    return original(backend, user_obj, perm, obj)


def _note_form(original: Callable[..., None], form: Any, *arguments: Any, **keywords: Any) -> None:
    original(form, *arguments, **keywords)
    _forms.append(form)


def _note_serializer(original: Callable[..., Any], serializer: Any, *arguments: Any, **keywords: Any) -> Any:
    is_query = getattr(getattr(serializer, "initial_data", None), "_probemark_is_query", False)
    note_fields("query" if is_query else "json", dict(getattr(serializer, "fields", {})))
    return original(serializer, *arguments, **keywords)


class _Environment(dict[str, Any]):
    """As `request.META`, it notes the headers that are looked for in vain."""

    def __missing__(self, name: str) -> Any:
        self.get(name)
        raise KeyError(name)

    def get(self, name: str, default: Any = None) -> Any:
        if name not in self and str(name).startswith("HTTP_"):
            note_header(name.removeprefix("HTTP_").replace("_", "-"))
        return super().get(name, default)


class DjangoApplication:
    def __init__(self, settings_module: str) -> None:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", settings_module)
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # The simulation runs in the event loop what a thread would.
        if not import_module("django.apps").apps.ready:
            import_module("django").setup()
        self._settings, self._test = import_module("django.conf").settings, import_module("django.test")
        self.models = DjangoModels()
        rows.MODELS.append(self.models)
        self.models.create_tables()
        if "sqlite" not in self._settings.PROBEMARK_SERVER and not postgres_database():
            import_module("django.db").connection.execute_wrappers.append(self._noting_foreign_sql)
            wrap(import_module("django.db").NotSupportedError, "__init__", self._note_missing_feature)
        STATE.stores["cache"] = _cache_contents
        STATE.resets += [_forms.clear, _clear_caches]
        self._client: Any = None
        self._headers: dict[str, str] = {}
        self._user: Any = None
        self._handler = import_module("django.test.client").ClientHandler(enforce_csrf_checks=False)
        wrap(import_module("django.core.handlers.wsgi").WSGIRequest, "__init__", self._mark_request)

    def finish_start(self) -> None:
        """Imports the views and the middleware, which a request would otherwise do in every fork."""
        if getattr(self._settings, "ROOT_URLCONF", None):
            import_module("django.urls").get_resolver().reverse_dict  # noqa: B018
            self._handler.load_middleware()
            import_module("django.template").engines.all()

    def entries(self) -> list[EntryPoint]:
        has_routes = getattr(self._settings, "ROOT_URLCONF", None)
        patterns = import_module("django.urls").get_resolver().url_patterns if has_routes else []
        return [*_routes(patterns, "", {}), *_commands()]

    def begin(self) -> None:
        self._client, self._headers, self._user = None, {}, None

    def sign_in(self, user: Any) -> None:
        self._user, self._headers = user, {}
        apps = import_module("django.apps").apps
        if apps.is_installed("django.contrib.sessions"):
            self._connected().force_login(user)
        if apps.is_installed("rest_framework.authtoken"):
            token = import_module("rest_framework.authtoken.models").Token
            key = token.objects.get_or_create(user=user, defaults={"key": f"token-of-{user.pk}"})[0].key
            self._headers = {"Authorization": f"Token {key}"}

    def remember(self, name: str, value: Any) -> None:
        session = self._connected().session
        session[name] = value
        session.save()
        self._client.cookies[self._settings.SESSION_COOKIE_NAME] = session.session_key  # It may hold the values.

    def send(self, request: WebRequest) -> Answer:
        extra = {
            f"HTTP_{name.upper().replace('-', '_')}": value for name, value in (self._headers | request.headers).items()
        }
        if request.content_type:
            extra["CONTENT_TYPE"] = request.content_type
        _forms.clear()
        path = f"{request.path}?{request.query}" if request.query else request.path
        response = self._connected().generic(request.method, path, request.body, request.content_type, **extra)
        if response.exc_info:
            STATE.crash = response.exc_info[1]
        for form in _forms:
            if request.method != "GET" or form.is_bound:
                fields = {form.add_prefix(name): field for name, field in form.fields.items()}
                note_fields("query" if getattr(form.data, "_probemark_is_query", False) else "form", fields)
        answer: Answer = self.plain(response)
        return answer

    def incoming(self, request: WebRequest) -> Any:
        """A request object for a function that takes one, as the middleware would have left it."""
        factory = self._test.RequestFactory()
        made = factory.generic(request.method, f"{request.path}?{request.query}", request.body, request.content_type)
        if import_module("django.apps").apps.is_installed("django.contrib.auth"):
            made.user = self._user or import_module("django.contrib.auth.models").AnonymousUser()
        made.session = {}
        return made

    def manage(self, words: list[str]) -> None:
        management = import_module("django.core.management")
        try:
            management.call_command(*words)
        except management.CommandError as error:
            raise SystemExit(error.returncode) from None

    def plain(self, value: Any) -> Any:
        if not isinstance(value, import_module("django.http.response").HttpResponseBase):
            return value
        if not getattr(value, "is_rendered", True):
            if not hasattr(value, "accepted_renderer") and hasattr(value, "data"):
                return {"status": value.status_code, "data": value.data}
            value.render()
        body = b"".join(value.streaming_content) if value.streaming else value.content
        cookies = [("set-cookie", cookie.OutputString()) for cookie in value.cookies.values()]
        return answer_of(value.status_code, [*value.items(), *cookies], body)

    def _connected(self) -> Any:
        if self._client is None:
            self._client = self._test.Client(raise_request_exception=False)
            self._client.handler = self._handler
        return self._client

    def _mark_request(self, original: Callable[..., None], request: Any, environ: Any) -> None:
        original(request, _Environment(environ))
        request.GET._probemark_is_query = True
        has_own_way = self._headers or "HTTP_AUTHORIZATION" in environ
        if self._user is not None and not has_own_way and "rest_framework.views" in sys.modules:
            request._force_auth_user = type(self._user)._base_manager.filter(pk=self._user.pk).first()

    def _note_missing_feature(self, original: Callable[..., None], error: Exception, *arguments: Any) -> None:
        original(error, *arguments)
        note_foreign_sql(self._settings.PROBEMARK_SERVER, error)

    def _noting_foreign_sql(self, execute: Callable[..., Any], *statement: Any) -> Any:
        try:
            return execute(*statement)
        except Exception as error:
            if isinstance(
                error.__cause__, (sqlite3.OperationalError, sqlite3.ProgrammingError, sqlite3.InterfaceError)
            ):
                note_foreign_sql(self._settings.PROBEMARK_SERVER, error)
            raise


def _routes(patterns: list[Any], prefix: str, converters: dict[str, Any]) -> Iterator[EntryPoint]:
    normalize = import_module("django.utils.regex_helper").normalize
    for item in patterns:
        pattern = prefix + item.pattern.regex.pattern.removeprefix("^")
        known = {**converters, **getattr(item.pattern, "converters", {})}
        if hasattr(item, "url_patterns"):
            yield from _routes(item.url_patterns, pattern, known)
            continue
        template, names = normalize(pattern)[0]
        if "format" not in names:
            address = "/" + re.sub(r"%\((\w+)\)s", r"{\1}", template)
            wants = [
                Want("path", name, dict(CONVERTERS.get(type(known.get(name)).__name__, {})), True) for name in names
            ]
            for method, sources in _handlers(item.callback):
                yield EntryPoint("request", address, [method.upper()], sources, wants)


def _handlers(view: Any) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each method that a view takes, with the code that serves it. Of the admin site, only the project's own parts."""
    cls, actions = getattr(view, "cls", None) or getattr(view, "view_class", None), getattr(view, "actions", None)
    if hasattr(view, "model_admin") or hasattr(view, "admin_site"):
        if sources := sources_of(type(getattr(view, "model_admin", None) or view.admin_site)):
            yield from (("get", sources), ("post", sources))
    elif cls is None:
        yield from ((method, sources_of(view, type(view))) for method in ("get", "post"))
    else:
        names = actions or {method: method for method in METHODS if hasattr(cls, method)}
        yield from ((method, sources_of(getattr(cls, names[method]), cls)) for method in METHODS if method in names)


def _commands() -> Iterator[EntryPoint]:
    management = import_module("django.core.management")
    base = {action.dest for action in management.BaseCommand().create_parser("manage.py", "base")._actions}
    for name, app in management.get_commands().items():
        if STATE.is_project_file(getattr(sys.modules.get(app), "__file__", None) or ""):
            with contextlib.suppress(Exception):
                command = management.load_command_class(app, name)
                actions = [item for item in command.create_parser("manage.py", name)._actions if item.dest not in base]
                yield EntryPoint(
                    "manage", "", [name], sources_of(command.handle, type(command)), argparse_wants(actions)
                )


@functools.cache
def _memory_caches() -> Any:
    return import_module("django.core.cache.backends.locmem")


def _cache_contents() -> dict[str, Record]:
    import pickle
    import time

    found = {}
    for name, values in _memory_caches()._caches.items():
        for key, stored in values.items():
            end, value = _memory_caches()._expire_info[name].get(key), pickle.loads(stored)
            left = {"seconds left": f"{end - time.time():g}"} if end else {}
            found[repr(key.removeprefix(":1:"))] = {"value": as_text(repr(value)), **left}
    return found


def _clear_caches() -> None:
    for table in (*_memory_caches()._caches.values(), *_memory_caches()._expire_info.values()):
        table.clear()
