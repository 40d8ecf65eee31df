"""Follows a request through an application, and writes it down with the rows and the replies behind it."""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextvars import ContextVar
from typing import Any

MOST_PER_ROUTE, MOST_IN_ALL = 40, 4000  # Requests that are followed. Reading their rows takes time.
MOST_ROWS, MOST_REPLIES, LONGEST_TEXT, LONGEST_BODY = 30, 8, 2000, 8000
NAMES_TABLE = re.compile(r"""\b(?:FROM|JOIN|UPDATE|INTO)\s+(?:\W?\w+\W?\.)?\W?(\w+)""", re.IGNORECASE)
IN_A_ROUTE = re.compile(r"[^/]*\d[^/]*")
USUAL_HEADERS = re.compile(r"host|cookie|user-agent|connection|content-length|accept-encoding|x-csrf-?token")

Place = tuple[str, str]  # A file of the project, and a name in it.


class FollowedRequest:
    def __init__(self, method: str, path: str) -> None:
        self.parts: dict[str, Any] = {"method": method, "path": path, "time": time.time()}
        self.rows: dict[str, list[dict[str, Any]]] = {}
        self.replies: list[dict[str, Any]] = []
        self.permissions: set[str] = set()
        self.reached: dict[Place, list[int]] = {}  # The branches that it was the first to take.

    def note_statement(self, sql: str, tables: Collection[str], quote: Callable[[str], str], connection: Any) -> None:
        """Reads the tables that a statement is the request's first to use, past the library that sends it."""
        for name in NAMES_TABLE.findall(sql):
            if name in tables and name not in self.rows:
                self.rows[name] = []
                cursor = connection.cursor()
                try:
                    cursor.execute(f"SELECT * FROM {quote(name)} LIMIT {MOST_ROWS}")
                    columns = [item[0] for item in cursor.description]
                    self.rows[name] = [dict(zip(columns, map(_plain, row))) for row in cursor.fetchall()]
                finally:
                    cursor.close()

    def note_reply(self, method: str, status: int | None, content: Any, headers: Any, failure: str = "") -> None:
        text = content.decode(errors="replace") if isinstance(content, bytes) else ""
        if len(self.replies) < MOST_REPLIES and len(text) <= LONGEST_BODY:
            kept = {name: value for name, value in headers.items() if name.lower() in ("retry-after", "link", "etag")}
            self.replies.append({"method": method, "status": status, "text": text, "headers": kept, "failure": failure})


class RequestLog:
    def __init__(self, note: Callable[[dict[str, Any]], None], place_of: Callable[[Any], Place | None]) -> None:
        self._note, self._place_of = note, place_of
        self._present: ContextVar[FollowedRequest | None] = ContextVar("request", default=None)
        self._counts: Counter[str] = Counter()

    @property
    def present(self) -> FollowedRequest | None:
        return self._present.get()

    def begin(self, method: str, path: str) -> FollowedRequest | None:
        """None for a request inside another, and once there are enough of its kind."""
        route = f"{method} {IN_A_ROUTE.sub('#', path)}"
        if self.present or self._counts[route] >= MOST_PER_ROUTE or self._counts[""] >= MOST_IN_ALL:
            return None
        self._counts.update((route, ""))
        self._present.set(request := FollowedRequest(method, path))
        return request

    def leave(self) -> None:
        self._present.set(None)

    def write(
        self, request: FollowedRequest, view: Any, query: str, headers: dict[str, str], body: bytes, **more: Any
    ) -> None:
        """Stores it for its view, and for each function in which it took a new branch."""
        home = self._place_of(getattr(view, "cls", None) or getattr(view, "view_class", view))
        places = {home: [], **request.reached} if home else request.reached
        if places and len(body) <= LONGEST_BODY:
            named = {name.lower(): value for name, value in headers.items() if value not in ("", "*/*")}
            parts = {
                **request.parts,
                "query": query,
                "headers": {name: value for name, value in named.items() if not USUAL_HEADERS.fullmatch(name)},
                "body": body.decode(errors="replace"),
                "rows": {name: rows for name, rows in request.rows.items() if rows},
                "replies": request.replies,
                "permissions": sorted(request.permissions),
                **{name: _plain(value) for name, value in more.items()},
            }
            self._note({"request": parts, "places": [[*place, branches] for place, branches in places.items()]})


def _plain(value: Any, depth: int = 0) -> Any:
    """A value from a driver as JSON. What has no such form is its text, which the column's kind explains."""
    if value is None or type(value) in (bool, int, float):
        return value
    if type(value) is dict and depth < 5:
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if type(value) is list and depth < 5:
        return [_plain(item, depth + 1) for item in value[:MOST_ROWS]]
    return None if isinstance(value, (bytes, memoryview)) else str(value)[:LONGEST_TEXT]
