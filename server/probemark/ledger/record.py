"""One entry of the ledger, and its file format."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from probemark.errors import UserError
from probemark.protocol.views import is_view
from probemark.source.setting_rules import is_code

FORMAT_VERSION = 2  # Only a witness that needs it is written in version 2, so that older releases can read the rest.
UNWRITTEN = "unwritten"  # As `code`: the record was made before its target was.
STORED_FIELDS = ("kind", "target", "setup", "call", "expected", "rejected", "note", "by", "at", "code")
ASPECTS: dict[str, tuple[type, ...]] = {
    "value": (str, list), "exception": (str,), "output": (str,), "state": (dict,), "globals": (dict,),
    "effects": (list,), "aliasing": (list,), "awaits": (int,),
    "response": (dict,), "database": (dict,), "sent": (list,),
}  # fmt: skip

Kind = Literal["witness", "suggested", "invalid"]


class Damaged(UserError):
    """A file of the ledger that cannot be used."""

    def __init__(self, file: str, cause: str, line: int = 1, way_out: str = "Correct it or delete it") -> None:
        super().__init__(f"{file}:{line}: {cause}. {way_out}; probemark leaves it as it is.")
        self.file, self.line = file, line


@dataclass(frozen=True)
class Expected:
    """The result that a witness requires. Exactly one of `expression`, `raises` and `observed` is set."""

    shown: str
    expression: str | None = None
    raises: str | None = None
    observed: dict[str, Any] | None = field(default=None, hash=False)  # Views, by aspect.
    bisim: str | None = None  # bisim's own JSON, which then decides. It is only ever read.
    version: int = 1  # With 2, `observed` holds more than `pm1:` addresses see.


@dataclass(frozen=True)
class Record:
    """What the user said of one input of a target: its right result, that it is worth trying, or that it is invalid."""

    kind: Kind
    file: str
    target: str
    setup: str
    call: str
    expected: Expected | None = None
    rejected: tuple[str, ...] = ()  # Results that were seen and turned down.
    note: str = ""
    by: str = ""
    at: str = ""
    code: str = ""  # A digest of the target's body, by which it is recognised under another name.

    @property
    def id(self) -> str:
        """A digest of the input alone, so that branches which add different inputs add different files."""
        return hashlib.sha256(json.dumps([self.setup, self.call]).encode()).hexdigest()[:12]


def encode(record: Record) -> bytes:
    content: dict[str, Any] = {
        "version": record.expected.version if record.expected else 1,
        **{key: getattr(record, key) for key in STORED_FIELDS},
    }
    if record.setup:
        content["setup"] = record.setup.split("\n")
    if record.expected:
        parts = vars(record.expected).items()
        content["expected"] = {key: part for key, part in parts if part is not None and key != "version"}
    # A line for each field keeps a review short, however deep the observed value is.
    lines = [f'  "{key}": {json.dumps(part, ensure_ascii=False)}' for key, part in content.items() if part]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode(errors="backslashreplace")


def decode(content: bytes, file: str, place: str) -> Record:
    """Reads the record that is stored at `place` and is about the source file `file`. Raises `Damaged`."""
    try:
        found = json.loads(content)
    except json.JSONDecodeError as error:
        cause = "it holds a merge conflict" if b"<<<<<<<" in content else f"it is not JSON ({error.msg})"
        raise Damaged(place, cause, error.lineno) from None
    except (ValueError, RecursionError):
        raise Damaged(place, "it is not JSON in UTF-8") from None
    version = found.get("version") if isinstance(found, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        cause = f"it is in format {version}, and this probemark reads format {FORMAT_VERSION}"
        raise Damaged(place, cause, way_out="Upgrade probemark")
    try:
        _require(version in range(1, FORMAT_VERSION + 1), "version", f"a number from 1 to {FORMAT_VERSION}")
        return _parse_record(found, file)
    except _BadField as error:
        key, wanted = error.args
        line = content[: max(content.find(f'"{key}"'.encode()), 0)].count(b"\n") + 1
        raise Damaged(place, f'"{key}" must be {wanted}', line) from None


class _BadField(Exception):
    """Its arguments are the key of a field, and what that field must be."""


def _require(condition: object, key: str, wanted: str) -> None:
    if not condition:
        raise _BadField(key, wanted)


def _parse_record(found: dict[str, Any], file: str) -> Record:
    texts = {key: found.get(key, "") for key in ("target", "call", "note", "by", "at", "code")}
    lists = {key: found.get(key, []) for key in ("setup", "rejected")}
    for key, text in texts.items():
        _require(isinstance(text, str), key, "text")
    for key, items in lists.items():
        _require(isinstance(items, list) and all(isinstance(item, str) for item in items), key, "a list of texts")
    kind, setup = found.get("kind", ""), "\n".join(lists["setup"])
    _require(kind in get_args(Kind), "kind", "witness, suggested or invalid")
    _require(all(part.isidentifier() for part in texts["target"].split(".")), "target", "a target's name")
    _require(is_code(texts["call"], "eval"), "call", "a Python expression")
    _require(is_code(f"{setup}\npass", "exec"), "setup", "Python statements")
    expected = _parse_expected(found.get("expected"), found["version"]) if kind == "witness" else None
    return Record(kind, file, setup=setup, expected=expected, rejected=tuple(lists["rejected"]), **texts)


def _parse_expected(found: Any, version: int) -> Expected:
    ways = [key for key in ("expression", "raises", "observed") if isinstance(found, dict) and key in found]
    _require(len(ways) == 1, "expected", 'an object with one of "expression", "raises" and "observed"')
    part = found[ways[0]]
    if ways == ["expression"]:
        _require(isinstance(part, str) and is_code(part, "eval"), "expression", "a Python expression")
        return Expected(part, expression=part)
    if ways == ["raises"]:
        _require(isinstance(part, str) and part.isidentifier(), "raises", "the name of an exception")
        return Expected(f"raises {part}", raises=part)
    _require(isinstance(found.get("shown"), str), "shown", "text")
    is_valid = isinstance(part, dict) and part and all(map(_is_aspect, part.items()))
    _require(is_valid, "observed", "as probemark wrote it")
    return Expected(found["shown"], observed=part, version=version)


def _is_aspect(entry: tuple[str, Any]) -> bool:
    """Whether a key and value of `observed` are a known aspect, with views in the form that it takes."""
    aspect, part = entry
    if not isinstance(part, ASPECTS.get(aspect, ())):
        return False
    if aspect == "awaits":
        return True
    if aspect in ("response", "database", "sent"):
        listed: Any = part.values() if isinstance(part, dict) else part
        records = [part] if aspect == "response" else listed
        return all(isinstance(item, dict) and all(isinstance(text, str) for text in item.values()) for item in records)
    if str in ASPECTS[aspect]:
        return is_view(part)
    views: Any = part.values() if isinstance(part, dict) else part
    return all(map(is_view, views))
