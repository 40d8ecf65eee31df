"""Values for a JSON Schema: the usual one, and others that are valid or nearly so."""

import re
from collections.abc import Iterator
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.scenarios.columns import DAY, HOUR, MARKUP, PRESENT, code_texts, moments, small_numbers
from probemark.inputs.values.patterns import parse_pattern, sample
from probemark.inputs.values.source_constants import SourceConstants
from probemark.protocol.usual_values import PASSWORD, usual_value
from probemark.protocol.world import Schema

# A reply that has one of these would have its reader ask again.
LEADS_ON = re.compile(r"next|cursor|more|continu|after|error", re.IGNORECASE)
LIKE_A_NUMBER = re.compile(
    r"(^|_)(id|count|total|size|pages?|amount|cents|quantity|price|height|width|weight|length|seconds|ms|mm|cm|kg)$",
    re.IGNORECASE,
)
LEADS_BACK = re.compile(r"next|redirect|return|goto|came_from|referr?er")  # Where a visitor is sent afterwards.
ELSEWHERE = ("https://elsewhere.invalid/a", "//elsewhere.invalid")
BY_FORMAT = {"email": "email", "uri": "url", "url": "url"}  # The name whose usual value has that format.
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
LONGEST_TEXT = 100_000


class Documents:
    def __init__(self, constants: SourceConstants) -> None:
        self._constants = constants

    def usual(self, schema: Schema, name: str, number: int = 1) -> Any:
        """A valid value. Those with different numbers differ, where they can."""
        schema = _plain(schema)
        listed = schema.get("enum") or schema.get("examples") or ([schema["const"]] if "const" in schema else None)
        if isinstance(listed, list):
            return listed[(number - 1) % len(listed)]
        match _kind(schema, name):
            case "object":
                return {
                    key: self.usual(part, key, number)
                    for key, part in _parts(schema).items()
                    if not part.get("readOnly")
                }
            case "array":
                count = min(max(schema.get("minItems", 1), 1), tuning.MOST_ROWS)
                return [self.usual(schema.get("items", {}), name.removesuffix("s"), number + at) for at in range(count)]
            case "boolean":
                return usual_value(name, "bool") or number > 1
            case "integer" | "number":
                least: Any = max(schema.get("minimum", 0), schema.get("exclusiveMinimum", -1) + 1, number)
                return int(min(least, schema.get("maximum", least), schema.get("exclusiveMaximum", least + 1) - 1))
        return self._usual_text(schema, name, number)

    def last_page(self, schema: Schema) -> Any:
        """The usual reply, which leads to no further request."""
        return _without_leads(self.usual(schema, ""))

    def variants(self, schema: Schema, name: str, value: Any) -> Iterator[Any]:
        """Other values for a place that holds this one, those that the schema points to first."""
        schema = _plain(schema)
        if isinstance(value, dict):
            for key, part in _parts(schema).items():
                inner = value.get(key)
                options = list(self.variants(part, key, inner))
                yield from ({**value, key: other} for other in options[: tuning.VARIANTS_PER_PART])
                yield {other: item for other, item in value.items() if other != key}
        elif isinstance(value, list):
            items, single = schema.get("items", {}), name.removesuffix("s")
            yield from ([self.usual(items, single, at) for at in (2, 3, 1)], [], value * 2)
            yield from ([other, *value[1:]] for first in value[:1] for other in self.variants(items, single, first))
        else:
            yield from (
                other for other in self._scalars(schema, name) if other != value or type(other) is not type(value)
            )

    def _scalars(self, schema: Schema, name: str) -> Iterator[Any]:
        yield from (
            *schema.get("enum", ())[: tuning.MOST_CHOICES],
            self.usual(schema, name),
            self.usual(schema, name, 2),
        )
        yield from (
            schema[key] + step for key in BOUNDS if type(schema.get(key)) in (int, float) for step in (0, 1, -1)
        )
        lengths = (schema[key] for key in ("maxLength", "minLength") if schema.get(key, LONGEST_TEXT) < LONGEST_TEXT)
        yield from ("a" * (length + step) for length in lengths for step in (0, 1, -1))
        numbers, kind, form = small_numbers(self._constants), _kind(schema, name), _format(schema, name)
        if kind in ("integer", "number"):
            yield from (3, 0, -1, *(number + step for number in numbers for step in (0, 1, -1)))
            yield from (1.5, "a", None)
        elif form in ("date", "date-time"):
            morning = (PRESENT + DAY).replace(hour=10, minute=0, second=0)
            others = [
                morning + step for step in (HOUR * 0, HOUR / 2, HOUR / 4, HOUR, HOUR * 5, HOUR * 6, DAY * 2, -DAY * 2)
            ]
            yield from (_written(moment, form) for moment in (*others, *moments(numbers)))
            yield from ("", "a")
        elif kind == "string":
            if "type" not in schema:  # Nothing has said that it is text.
                yield 2
            if LEADS_BACK.search(name):
                yield from ELSEWHERE
            usual = str(self.usual(schema, name))
            yield from (
                "",
                *code_texts(self._constants),
                f" {usual.title()} ",
                MARKUP,
                usual.upper(),
                "2",
                "true",
                None,
            )
            yield from (usual_value(name, "uuid"), "0", "a,b c", "/a", str((PRESENT + DAY).date()))
            yield from ("a" * (number + step) for number in numbers if number < LONGEST_TEXT for step in (0, 1))
            yield from (str(number + step) for number in numbers for step in (0, 1))
        else:
            yield None

    def _usual_text(self, schema: Schema, name: str, number: int) -> str:
        form = _format(schema, name)
        if form in ("date", "date-time"):
            return _written(usual_value("start", "datetime", number), form)
        if form in ("uuid", "uuid4", "time"):
            return str(usual_value(name, form.removesuffix("4"), number))
        text = PASSWORD if form == "password" else f"file{number}.txt" if form == "file-name" else ""
        text = text or usual_value(BY_FORMAT.get(form, name), "text", number)
        text = text.ljust(min(schema.get("minLength", 0), LONGEST_TEXT), "a")[: schema.get("maxLength")]
        pattern = parse_pattern(schema["pattern"]) if isinstance(schema.get("pattern"), str) else None
        return sample(pattern, Random(number)) if pattern and not re.search(schema["pattern"], text) else text


def merged(first: Schema, second: Schema) -> Schema:
    """A schema with all that either has learnt. Where they disagree, the first counts."""
    shared = (key for key in first if isinstance(first[key], dict) and isinstance(second.get(key), dict))
    return {**second, **first, **{key: merged(first[key], second[key]) for key in shared}}


def _plain(schema: Any) -> Schema:
    """Of a schema with options, the first that is not null."""
    if not isinstance(schema, dict):
        return {}
    options = (item for key in ("anyOf", "oneOf", "allOf") for item in schema.get(key, ()) if item != {"type": "null"})
    return {**schema, **_plain(next(options, None))}


def _parts(schema: Schema) -> dict[str, Schema]:
    return {key: _plain(part) for key, part in schema.get("properties", {}).items()}


def _kind(schema: Schema, name: str) -> str:
    if isinstance(schema.get("type"), str):
        return str(schema["type"])
    if re.match(r"(is|has|can)_|ok$|success", name):
        return "boolean"
    return "integer" if LIKE_A_NUMBER.search(name) else "string"


def _format(schema: Schema, name: str) -> str:
    guessed = "date-time" if name.endswith("_at") else "date" if re.search(r"(^|_)(day|date)$", name) else ""
    return str(schema.get("format", guessed))


def _written(moment: Any, form: str) -> str:
    return f"{moment:%Y-%m-%d}" if form == "date" else f"{moment:%Y-%m-%dT%H:%M:%S}+00:00"


def _without_leads(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: None if LEADS_ON.search(key) else _without_leads(part) for key, part in value.items()}
