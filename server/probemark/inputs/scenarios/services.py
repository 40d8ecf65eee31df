"""Scripts the replies of services, and fills Redis, with what code was seen to ask for."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from probemark import tuning
from probemark.inputs.generation.builder import Builder
from probemark.inputs.recipes.scenario import RedisKey, Scenario, ServiceReply
from probemark.inputs.scenarios.columns import code_texts, small_numbers
from probemark.inputs.scenarios.documents import Documents, merged
from probemark.protocol.world import Schema, Want

Parts = dict[str, Any]

USUAL_STATUSES = (404, 500, 429, 401, 201, 204)
LONG_DELAY = 599
OUTPUTS = ("a\n", "v1.2.3\n", "fix: a\nfeat: b\n", "1\n", "{}")
AWS_ERRORS = ((404, "NoSuchKey"), (403, "AccessDenied"), (404, "404"))
STORED: dict[str, tuple[Any, ...]] = {
    "string": ("1", "a", "{}", "[]"), "array": (["1", "2"], ["a"]), "set": (["1", "2"], ["a"]),
    "sorted": ({"1": 1, "2": 2}, {"a": 2, "b": 1}), "object": ({"a": "1"},),
}  # fmt: skip


def reply_key(want: Want) -> str:
    """The key of the replies for a request: its verb, and the last word of its address that is no identifier."""
    verb, *words = want.name.split(" ")
    plain = [word for word in words if re.fullmatch(r"[A-Za-z][A-Za-z_.-]*", word)]
    return " ".join([verb, *(plain[:2] if verb == "run" else plain)[-1:]])


class Services:
    def __init__(self, builder: Builder, documents: Documents, is_edited_word: Callable[[str], bool]) -> None:
        self._is_edited_word = is_edited_word
        self._builder, self._constants, self._documents = builder, builder.catalog.source_constants, documents
        self._schemas: dict[str, Schema] = {}  # By the key of a reply.

    def learn(self, want: Want) -> bool:
        """Takes note of what code has read from a reply, and says whether that is news."""
        key = reply_key(want)
        before = self._schemas.get(key, {})
        self._schemas[key] = merged(before, want.schema)
        return self._schemas[key] != before

    def answered(self, scenario: Scenario, key: str) -> Scenario:
        """The scenario in which this request succeeds."""
        return _replying(scenario, key, self._success(key))

    def reply_variants(self, scenario: Scenario, key: str) -> Iterator[Scenario]:
        """With each failure, once or for good, and with other contents."""
        verb, success = key.partition(" ")[0], self._success(key)
        failures, contents = list(self._failures(verb)), list(self._contents(key, success))
        for at in range(max(len(failures), len(contents))):
            for parts in contents[at : at + 1]:
                yield _replying(scenario, key, parts)
                if verb.isupper() and self._schemas.get(key):
                    yield _replying(scenario, key, parts, success)
            for parts in failures[at : at + 1]:
                yield from (_replying(scenario, key, parts), _replying(scenario, key, parts, success))

    def stored_variants(self, scenario: Scenario, want: Want) -> Iterator[Scenario]:
        """With a value at a key of Redis that the code has asked for."""
        kind = want.schema.get("type", "string")
        values = list(STORED[kind])
        if kind == "string":
            values[1:1] = (str(number + step) for number in small_numbers(self._constants) for step in (0, -1))
        elif names := want.schema.get("properties") or want.schema.get("examples"):
            values.insert(0, dict.fromkeys(names, "1") if kind == "object" else list(names))
        others = tuple(item for item in scenario.keys if item.key != want.name)
        named = kind if kind in ("set", "sorted") else ""
        return (scenario.having(keys=(*others, RedisKey(want.name, value, named))) for value in values)

    def _success(self, key: str) -> Parts:
        if key.startswith("run"):
            return {"text": OUTPUTS[0]}
        schema = self._schemas.get(key)
        return {"json": self._documents.last_page(schema)} if schema else {}

    def _failures(self, verb: str) -> Iterator[Parts]:
        if verb == "run":
            yield from ({"status": status} for status in (1, 2, 128))
        elif verb == "aws":
            codes = [(400, text) for text in code_texts(self._constants) if re.fullmatch(r"[A-Z]\w+|\d{3}", text)]
            yield from ({"status": status, "text": code} for status, code in (*codes, *AWS_ERRORS))
        elif verb != "mail":
            numbers = self._constants.closest("number", tuning.MOST_CONSTANTS_READ)
            # Clients differ in these by default, so they are tried only where the edit is about them.
            if self._is_edited_word("timeout"):
                yield from ({"delay": number + 1} for number in (LONG_DELAY, *small_numbers(self._constants)))
            if self._is_edited_word("allow_redirects") or self._is_edited_word("follow_redirects"):
                yield {"status": 307, "headers": {"Location": "/moved"}}
            named = (number for number in numbers if type(number) is int and 200 < number < 600)
            for status in dict.fromkeys((*named, *USUAL_STATUSES)):
                yield {"status": status}
                if status in (429, 503):
                    yield {"status": status, "headers": {"Retry-After": "2"}}
            yield {"failure": "timeout"}
        yield {"failure": "refused"}

    def _contents(self, key: str, success: Parts) -> Iterator[Parts]:
        if key.startswith("run"):
            yield from ({"text": text} for text in (*OUTPUTS[1:], *self._outputs()))
        elif schema := self._schemas.get(key):
            yield {"json": self._documents.usual(schema, "")}
            yield from ({"json": other} for other in self._documents.variants(schema, "", success["json"]))
            yield {"text": "not JSON"}
        elif key.partition(" ")[0].isupper():
            yield from ({"text": text} for text in self._outputs())
        elif key.startswith("aws"):
            yield from ({"json": {}}, {"text": json.dumps([1])})

    def _outputs(self) -> Iterator[str]:
        """Lines with the separators, and of the patterns, that the code mentions."""
        for separator in self._constants.closest("separator", tuning.MOST_CONSTANTS_TRIED):
            yield from ("".join(f"{separator.join(row[:size])}\n" for row in ("a1c", "b2d")) for size in (2, 3))
        for _ in range(tuning.MOST_CONSTANTS_TRIED):
            yield "".join(f"{self._builder.scalars.make('str', 'line')}\n" for _ in range(2))


def _replying(scenario: Scenario, key: str, *replies: Parts) -> Scenario:
    others = (reply for reply in scenario.replies if reply.key != key)
    return scenario.having(replies=(*others, *(ServiceReply(key, parts) for parts in replies)))
