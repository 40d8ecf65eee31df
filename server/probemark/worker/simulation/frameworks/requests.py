"""What the web frameworks share: a request as bytes, a response as a record, and where a view's code is."""

from __future__ import annotations

import base64
import contextlib
import inspect
import json
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlencode

from ....protocol.usual_values import PASSWORD, usual_value
from ....protocol.world import EntryPoint
from ..core import spies
from ..core.file_contents import content_of
from ..core.patching import wrap
from ..core.state import STATE, Answer, as_text
from ..outside.web import body_record

BOUNDARY = "part-of-the-form"
INCIDENTAL_HEADERS = frozenset({"date", "content-length", "server-timing"})
FILE_TYPES = {"png": "image/png", "zip": "application/zip", "csv": "text/csv"}
SET_BY_CLIENT, ADDRESSES = ("host", "cookie", "content-type", "content-length"), ("origin", "referer")
PASS_LOOK_UPS_ON = (
    __name__.partition(".")[0], "collections.abc", "_collections_abc", "django.http.request", "werkzeug.datastructures",
    "starlette.datastructures",
)  # fmt: skip
DEEPEST_WRAPPER = 5


class WebRequest(NamedTuple):
    method: str
    path: str
    query: str
    headers: dict[str, str]
    content_type: str
    body: bytes


class WebFramework(Protocol):
    def entries(self) -> list[EntryPoint]: ...

    def begin(self) -> None:
        """Gives an input what code may take for granted inside the application."""

    def sign_in(self, user: Any) -> None:
        """`user` is the object of a model, if the row has one. `STATE.user` has the row."""

    def remember(self, name: str, value: Any) -> None:
        """Puts a value into the session."""

    def send(self, request: WebRequest) -> Answer: ...

    def plain(self, value: Any) -> Any:
        """A response as an `Answer`. Any other value as it is."""


def encoded(method: str, path: str, parts: dict[str, Any]) -> WebRequest:
    """`parts` are the keywords of `world.request`."""
    form, files, content_type, body = parts["form"] or {}, parts["files"] or {}, "", b""
    if parts["json"] is not None:
        text = json.dumps(parts["json"])
        content_type, body = "application/json", text.encode()
        spies.watch(text, STATE.want("json", ""))
    elif files:
        content_type, body = f"multipart/form-data; boundary={BOUNDARY}", _in_parts(form, files)
    elif method not in ("GET", "HEAD", "OPTIONS"):
        content_type, body = "application/x-www-form-urlencoded", urlencode(form, True, errors="replace").encode()
    query = urlencode(parts["query"] or {}, True, safe=":@/,", errors="replace")
    return WebRequest(method, path, query, dict(parts["headers"] or {}), content_type, body)


def with_headers(usual: dict[str, str], request: WebRequest) -> dict[str, str]:
    """A request's own headers replace the usual ones, however their names are written."""
    return {name.lower(): value for name, value in (usual | request.headers).items()}


def answer_of(status: int, headers: Iterable[tuple[str, str]], body: bytes) -> Answer:
    """The body of a server error is the framework's, and the layout of HTML is not behavior."""
    record = {"status": str(status)}
    for name, value in sorted((name.lower(), value) for name, value in headers):
        if name not in INCIDENTAL_HEADERS:
            key = name if name == "location" else f"header {name}"
            value = ", ".join(sorted(re.split(r",\s*", value))) if name in ("allow", "vary") else value
            record[key] = f"{record[key]}\n{value}" if key in record else value
    content_type = record.get("header content-type", "")
    if STATE.crash is not None and status == 500:
        return Answer({"status": record["status"]})
    if "html" in content_type:
        record["body"] = as_text(re.sub(rb"\s+", b" ", body).strip())
    elif body:
        record["body"] = body_record(content_type, body)
    return Answer(record)


def watch_headers(cls: type, methods: tuple[str, ...]) -> None:
    """Notes the headers that are looked up through these methods of a class."""

    def noting(original: Callable[..., Any], headers: Any, name: Any, *more: Any, **named: Any) -> Any:
        note_header(name)
        return original(headers, name, *more, **named)

    for method in methods:
        wrap(cls, method, noting)


def note_header(name: Any) -> None:
    """Only for the project's own code and for what answers cross-origin requests: frameworks look for dozens."""
    if not (STATE.is_in_call and isinstance(name, str)) or name.lower() in SET_BY_CLIENT:
        return
    frame = _reader()
    is_origin = name.lower() == "origin" and "cors" in frame.f_globals.get("__name__", "")
    if is_origin or STATE.is_project_file(frame.f_code.co_filename):
        STATE.want("header", name.lower(), {"type": "string", "format": "uri"} if name.lower() in ADDRESSES else {})


def note_credentials(*others: str) -> None:
    """Notes that a name and a password are looked for. Those of row 1 are offered, by what it may be known as.

    `others` are further values for the header.
    """
    pairs = (f"{usual_value(column, 'text')}:{PASSWORD}" for column in ("name", "email", "id"))
    basic = (f"Basic {base64.b64encode(pair.encode()).decode()}" for pair in pairs)
    STATE.want("header", "authorization", {"enum": [*others, *basic]})


def watch_session(cls: type) -> None:
    """Notes the keys that the project's own code looks up in a session of this class."""

    def noting(original: Callable[..., Any], session: Any, key: Any, *more: Any, **named: Any) -> Any:
        if STATE.is_in_call and STATE.is_project_file(_reader().f_code.co_filename):
            STATE.want("session", key)
        return original(session, key, *more, **named)

    for method in ("__getitem__", "get", "__contains__"):
        wrap(cls, method, noting)


def sources_of(*handlers: Any) -> list[tuple[str, str]]:
    """Where the project defines these functions and classes, and the functions that they wrap."""
    found: dict[tuple[str, str], None] = {}
    pending = [(handler, 0) for handler in handlers if handler is not None]
    for handler, depth in pending:
        handler = getattr(handler, "__func__", handler)
        if inspect.isclass(handler):
            for cls in handler.__mro__:
                found[getattr(sys.modules.get(cls.__module__), "__file__", None) or "", cls.__qualname__] = None
        elif inspect.isfunction(handler) and depth < DEEPEST_WRAPPER:
            if handler.__code__.co_name == handler.__name__:
                found[handler.__code__.co_filename, handler.__qualname__.partition(".<locals>")[0]] = None
            inner = [getattr(handler, "__wrapped__", None)]
            for cell in handler.__closure__ or ():
                with contextlib.suppress(ValueError):
                    inner.append(cell.cell_contents)
            pending += [(item, depth + 1) for item in inner if inspect.isfunction(item)]
    return [source for source in found if STATE.is_project_file(source[0])]


def _reader() -> Any:
    """The frame of the code that is looking something up."""
    frame: Any = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(PASS_LOOK_UPS_ON):
        frame = frame.f_back
    return frame


def _in_parts(form: dict[str, Any], files: dict[str, tuple[str, str]]) -> bytes:
    parts = [(f'name="{name}"', content_of("", item)) for name, value in form.items() for item in _listed(value)]
    for name, (file, text) in files.items():
        kind = FILE_TYPES.get(file.rpartition(".")[2], "text/plain")
        parts.append((f'name="{name}"; filename="{file}"\r\nContent-Type: {kind}', content_of(file, text)))
    heads = (f"--{BOUNDARY}\r\nContent-Disposition: form-data; {head}\r\n\r\n".encode() for head, _ in parts)
    return (
        b"".join(head + content + b"\r\n" for head, (_, content) in zip(heads, parts)) + f"--{BOUNDARY}--\r\n".encode()
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
