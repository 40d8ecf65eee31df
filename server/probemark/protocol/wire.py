"""Requests and replies as lines of JSON. Each names its class, and leaves out the fields that hold their default."""

from __future__ import annotations

import functools
import json
from dataclasses import MISSING
from typing import Any

from . import requests
from .replies import WorkerReply
from .running import Replacement

CLASS_KEY = "@"
IN_REQUESTS = {name: item for name, item in vars(requests).items() if isinstance(item, type)}
IN_REQUESTS["Replacement"] = Replacement


def encode(message: requests.WorkerRequest | WorkerReply) -> bytes:
    return (_dumps(message) + "\n").encode()


def decode_request(line: bytes) -> requests.WorkerRequest:
    """Requests come from probemark itself, so nothing is checked. Tuples arrive as lists."""
    request: requests.WorkerRequest = _loads(line.decode())
    return request


def _as_json(record: Any) -> dict[str, Any]:
    name, defaults = _name_and_defaults(type(record))  # type: ignore[arg-type]
    found = {CLASS_KEY: name}
    for field, value in vars(record).items():
        if value != defaults[field]:
            found[field] = value
    return found


def _from_json(fields: dict[str, Any]) -> Any:
    return IN_REQUESTS[fields.pop(CLASS_KEY)](**fields) if CLASS_KEY in fields else fields


@functools.cache
def _name_and_defaults(cls: type) -> tuple[str, dict[str, Any]]:
    """A class's name, and the default of each of its fields, which is `MISSING` if it has none."""
    fields = getattr(cls, "__dataclass_fields__", {}).values()
    made = {field.name: field.default_factory() for field in fields if field.default_factory is not MISSING}
    return cls.__name__, {field.name: field.default for field in fields} | made


_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=_as_json).encode
_loads = json.JSONDecoder(object_hook=_from_json).decode
