"""Turns a request that `capture` recorded into a scenario. One that is damaged, or fits no route, gives none."""

import base64
import contextlib
import datetime as dt
import email.parser
import email.policy
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qs

from probemark import tuning
from probemark.inputs.recipes.recorded import MALFORMED
from probemark.inputs.recipes.scenario import Action, Field, Scenario, ServiceReply, TableRow
from probemark.inputs.scenarios.columns import as_column_value
from probemark.protocol.usual_values import NOW, number_of, usual_value
from probemark.protocol.world import DatabaseTable, EntryPoint, TableColumn

UUID = re.compile(r"\b[0-9a-f]{8}-?[0-9a-f]{4}-?[1-7][0-9a-f]{3}-?[0-9a-f]{4}-?[0-9a-f]{12}\b")
MOMENT = re.compile(r"\b(20\d\d-\d\d-\d\d)(?:([T ]\d\d:\d\d:\d\d\.\d{6}))?")
JSON_WEB_TOKEN = re.compile(r"\w+ ey[\w-]+\.([\w-]+)\.[\w-]*")
NEAR_DAYS = 400  # A date that is further from the recording does not depend on when that was made.
MADE_WITH_THE_SCHEMA = re.compile(r"permissions?$")

RecordedRequest = dict[str, Any]


def scenario_of(
    recorded: RecordedRequest, entries: list[EntryPoint], tables: Mapping[str, DatabaseTable]
) -> Scenario | None:
    with contextlib.suppress(*MALFORMED, StopIteration):
        subject = _subject_in(recorded["headers"].get("authorization", ""))
        request = _in_our_world({**recorded, "user": recorded.get("user") or subject})
        entry, inside = next(_routes_for(request, entries))
        rows = _rows(request["rows"], tables)
        user, column = _signed_in(request["user"], rows, tables)
        headers = dict(request["headers"])
        content_type = headers.pop("content-type", "")
        if user or subject:
            headers.pop("authorization", None)
        values: dict[Field, Any] = {
            **{("path", name): int(text) if text.isdecimal() else text for name, text in inside.items()},
            **{("query", name): value for name, value in _parameters(request["query"]).items()},
            **{("header", name): str(value) for name, value in headers.items()},
            **_body(content_type, request["body"]),
        }
        return Scenario(
            rows=rows,
            replies=tuple(map(_reply, request["replies"])),
            permissions=tuple(map(str, request["permissions"])),
            actions=(Action(entry, values, user),),
            subject=column,
        )
    return None


def _in_our_world(recorded: RecordedRequest) -> RecordedRequest:
    """With our own UUIDs in place of random ones, and with its dates as far from our present as from its own."""
    numbers: dict[str, int] = {}
    then = dt.datetime.fromtimestamp(recorded["time"], dt.UTC).replace(tzinfo=None)

    def numbered(found: re.Match[str]) -> str:
        return str(usual_value("id", "uuid", numbers.setdefault(found[0].replace("-", ""), len(numbers) + 1)))

    def moved(found: re.Match[str]) -> str:
        with contextlib.suppress(ValueError):
            moment = dt.datetime.fromisoformat(found[0])
            if abs(moment - then).days < NEAR_DAYS:
                if found[2]:  # One with a fraction was read from the clock. Any other keeps its time of day.
                    return (moment + (NOW - then)).isoformat(found[2][0], "microseconds")
                return str(moment.date() + (NOW.date() - then.date()))
        return found[0]

    text = json.dumps({"user": recorded["user"], **recorded})
    found: RecordedRequest = json.loads(MOMENT.sub(moved, UUID.sub(numbered, text)))
    return found


def _routes_for(request: RecordedRequest, entries: list[EntryPoint]) -> Iterator[tuple[EntryPoint, dict[str, str]]]:
    """Those that take its path, each with the values in it. One with fewer parameters comes first."""
    fitting = (entry for entry in entries if entry.kind == "request" and entry.words == [request["method"]])
    for entry in sorted(fitting, key=lambda entry: entry.address.count("{")):
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>[^/]+)", re.escape(entry.address))
        if found := re.fullmatch(pattern, request["path"]):
            yield entry, found.groupdict()


def _rows(recorded: dict[str, list[Any]], tables: Mapping[str, DatabaseTable]) -> tuple[TableRow, ...]:
    """Users come first, and tables that refer to many others last."""
    known = [tables[name] for name in recorded if name in tables and not MADE_WITH_THE_SCHEMA.search(name)]
    known.sort(key=lambda table: (not table.holds_users, sum(bool(column.references) for column in table.columns)))
    each = max(tuning.MOST_RECORDED_ROWS // max(len(known), 1), 2)
    return tuple(
        TableRow(table.name, dict(_row_values(table, row))) for table in known for row in recorded[table.name][:each]
    )


def _row_values(table: DatabaseTable, row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for column in table.columns:
        if column.name in row and "password" not in column.name:  # Its real hash would match no password here.
            value = None if row[column.name] is None else _column_value(column, row[column.name])
            if value is not None or (column.is_nullable and row[column.name] is None):
                yield column.name, value


def _column_value(column: TableColumn, stored: Any) -> Any:
    if column.kind not in ("json", "texts", "ints"):
        return as_column_value(column, stored)
    with contextlib.suppress(ValueError):
        return json.loads(stored) if isinstance(stored, str) else stored
    return None


def _subject_in(authorization: str) -> Any:
    """Whom a JSON Web Token names."""
    token = JSON_WEB_TOKEN.fullmatch(authorization)
    claims = json.loads(base64.urlsafe_b64decode(token[1] + "===")) if token else {}
    return claims.get("sub", claims.get("user_id"))


def _signed_in(name: Any, rows: tuple[TableRow, ...], tables: Mapping[str, DatabaseTable]) -> tuple[int, str]:
    """The number of the user with this key, address or name, and the column that has it unless that is the key."""
    if name is None:
        return 0, ""
    for row in (row for row in rows if tables[row.table].holds_users):
        key = tables[row.table].keys[0].name
        if column := next((item for item in (key, "email", "username") if str(row.values.get(item)) == str(name)), ""):
            return number_of(row.values[key]), "" if column == key else column
    return number_of(name), ""


def _parameters(text: str) -> dict[str, Any]:
    found = parse_qs(text, keep_blank_values=True)
    return {name: values[0] if len(values) == 1 else values for name, values in found.items() if "csrf" not in name}


def _body(content_type: str, text: str) -> dict[Field, Any]:
    if "json" in content_type and text:
        document = json.loads(text)
        is_table = isinstance(document, dict) and document
        return {("json", name): value for name, value in document.items()} if is_table else {("json", ""): document}
    if not text.startswith("--"):
        return {("form", name): value for name, value in _parameters(text).items()}
    message = email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(
        f"Content-Type: {content_type}\r\n\r\n{text}".encode()
    )
    fields: dict[Field, list[str]] = {}
    for part in message.iter_parts():
        field: Field = (
            "file" if part.get_filename() else "form",
            str(part.get_param("name", "", "content-disposition")),
        )
        fields.setdefault(field, []).append(bytes(part.get_payload(decode=True)).decode())
    return {field: values[0] if len(values) == 1 else values for field, values in fields.items()}


def _reply(recorded: dict[str, Any]) -> ServiceReply:
    parts = {name: recorded[name] for name in ("failure", "headers", "text") if recorded[name]}
    with contextlib.suppress(ValueError, KeyError):
        parts["json"] = json.loads(parts["text"])
        del parts["text"]
    return ServiceReply(
        recorded["method"], parts | ({} if recorded["status"] in (None, 200) else {"status": recorded["status"]})
    )
