"""One implementation, as it is stored and sent. Whoever reads one has only the sender's word for it."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from probemark import api
from probemark.source.source_file import SUFFIX

FORMAT_VERSION = 1
LARGEST = 512 << 10
MOST_FILES = 100
ADDRESS = re.compile(r"pm\d{1,3}:[0-9a-f]{64}")
INTERFACE = re.compile(r"[0-9a-f]{64}")
FILE = re.compile(r"(?:[^\W\d]\w{0,99}/){0,20}\w[\w.-]{0,99}" + re.escape(SUFFIX))
TARGET = re.compile(r"[^\W\d]\w{0,99}(?:\.[^\W\d]\w{0,99}){0,5}")


class BadRegistryEntry(ValueError):
    """An entry that is malformed or too large. The text says what is required."""


@dataclass(frozen=True)
class RegistryEntry:
    address: str
    interface: str
    file: str
    target: str
    files: dict[str, str] = field(hash=False)  # Its module and those that it needs, from the import root.

    @property
    def id(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()

    def as_json(self) -> dict[str, Any]:
        return {"version": FORMAT_VERSION, **vars(self)}

    def encode(self) -> bytes:
        return json.dumps(self.as_json(), sort_keys=True).encode()


class FoundEntry(NamedTuple):
    entry: RegistryEntry
    where: Literal["local", "remote"]


class FalseClaim(NamedTuple):
    about: Literal["address", "interface"]
    address: str | None  # As it came out here.


class Unconfirmed(NamedTuple):
    found: FoundEntry
    cause: FalseClaim | api.NotRunnable


def entry_of(found: Any) -> RegistryEntry:
    """The entry for parsed JSON from anywhere. Raises `BadRegistryEntry`."""
    if not isinstance(found, dict) or found.get("version") != FORMAT_VERSION:
        raise BadRegistryEntry(f"an entry must be an object with version {FORMAT_VERSION}")
    for key, pattern in (("address", ADDRESS), ("interface", INTERFACE), ("file", FILE), ("target", TARGET)):
        if not isinstance(found.get(key), str) or not pattern.fullmatch(found[key]):
            raise BadRegistryEntry(f"{key} must match {pattern.pattern}")
    files = found.get("files")
    if not isinstance(files, dict) or found["file"] not in files or len(files) > MOST_FILES:
        raise BadRegistryEntry(f"files must hold the entry's own file, and at most {MOST_FILES} in all")
    if not all(FILE.fullmatch(name) and isinstance(text, str) for name, text in files.items()):
        raise BadRegistryEntry("files must map relative paths of Python modules to their text")
    entry = RegistryEntry(found["address"], found["interface"], found["file"], found["target"], files)
    if len(entry.encode()) > LARGEST:
        raise BadRegistryEntry(f"an entry may have at most {LARGEST >> 10} KB")
    return entry


def decode(content: bytes) -> RegistryEntry:
    try:
        found = json.loads(content)
    except (ValueError, RecursionError):
        raise BadRegistryEntry("an entry must be JSON") from None
    return entry_of(found)
