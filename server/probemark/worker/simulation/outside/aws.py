"""Amazon's services through boto3. A call is noted with its parameters, and answered from the service's own model."""

from __future__ import annotations

import contextlib
import datetime
import io
import re
import sys
from collections.abc import Callable, Iterable
from typing import Any

from ..core.patching import when_imported, wrap
from ..core.state import STATE, ScriptedReply, as_json, as_text, while_on

DEEPEST = 4
LEADS_TO_MORE = re.compile(r"Token$|Marker$|^LastEvaluated|^Unprocessed|^Failed|^Errors$")
SCALARS = {"string": "a", "integer": 1, "long": 1, "float": 1.5, "double": 1.5, "boolean": False, "blob": b"a"}
ASKS_FOR_CLIENT = re.compile(rb"""\.(?:client|resource)\(\s*["']([\w-]+)["']""")

_loaded: set[str] = set()


def install() -> None:
    when_imported("botocore.client", lambda module: while_on(module.BaseClient, "_make_api_call", _call))
    when_imported("botocore.credentials", _patch_credentials)
    when_imported("botocore.session", lambda module: wrap(module.Session, "get_config_variable", _with_region))


def load_models(sources: Iterable[bytes]) -> None:
    """Makes a client for each service that these texts ask for. The first is slow, and forks then share its work."""
    for service in {name.decode() for source in sources for name in ASKS_FOR_CLIENT.findall(source)} - _loaded:
        _loaded.add(service)
        with contextlib.suppress(Exception):
            sys.modules["boto3"].client(service)


def _patch_credentials(module: Any) -> None:
    while_on(module.CredentialResolver, "load_credentials", lambda _: module.Credentials("made-up", "made-up"))


def _with_region(original: Callable[..., Any], session: Any, name: str, *more: Any, **named: Any) -> Any:
    found = original(session, name, *more, **named)
    return "us-east-1" if STATE.is_on and name == "region" and not found else found


def _call(client: Any, operation: str, parameters: dict[str, Any]) -> Any:
    service = client.meta.service_model
    given = {name: _content(value) for name, value in sorted(parameters.items())}
    STATE.send({"kind": "aws", "to": f"{service.service_name} {operation}", **given})
    reply = STATE.reply_to("aws", [operation]) or ScriptedReply("")
    metadata = {"ResponseMetadata": {"HTTPStatusCode": reply.status or 200}}
    if reply.failure:
        raise sys.modules["botocore.exceptions"].EndpointConnectionError(endpoint_url=client.meta.endpoint_url)
    if (reply.status or 200) >= 400:
        code = reply.text or str(reply.status)
        raise client.exceptions.from_code(code)({"Error": {"Code": code, "Message": code}, **metadata}, operation)
    shape = service.operation_model(operation).output_shape
    return {
        **(_example(shape, reply.text or "{}", 0) if reply.json is None and shape else reply.json or {}),
        **metadata,
    }


def _content(value: Any) -> str:
    value = value.read() if hasattr(value, "read") else value
    return as_text(value) if isinstance(value, (str, bytes, bytearray)) else as_json(value)


def _example(shape: Any, text: str, depth: int) -> Any:
    """A value of a shape of botocore's, with one item in each list and no further page."""
    kind = shape.type_name
    if kind == "structure":
        members = [] if depth > DEEPEST else shape.members.items()
        return {name: _example(part, text, depth + 1) for name, part in members if not LEADS_TO_MORE.search(name)}
    if kind == "list":
        return [_example(shape.member, text, depth + 1)]
    if kind == "blob" and shape.serialization.get("streaming"):
        data = text.encode(errors="replace")
        return sys.modules["botocore.response"].StreamingBody(io.BytesIO(data), len(data))
    if kind == "timestamp":
        return datetime.datetime(2025, 1, 1, tzinfo=datetime.timezone.utc)
    return shape.enum[0] if getattr(shape, "enum", None) else SCALARS.get(kind, {})
