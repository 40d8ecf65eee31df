"""Reads the fields of Django's forms, REST framework's serializers and WTForms as JSON Schema."""

from __future__ import annotations

import contextlib
import itertools
from typing import Any

from ....protocol.world import Schema, Slot
from ..core.state import STATE

# By a word in the name of a field's class, of one of its bases, or of a validator. The first that fits counts.
KINDS: tuple[tuple[str, Schema], ...] = (
    ("Boolean", {"type": "boolean"}),
    ("Submit", {"type": "boolean"}),
    ("Decimal", {"type": "number"}),
    ("Float", {"type": "number"}),
    ("Integer", {"type": "integer"}),
    ("DateTime", {"type": "string", "format": "date-time"}),
    ("Date", {"type": "string", "format": "date"}),
    ("Time", {"type": "string", "format": "time"}),
    ("Email", {"type": "string", "format": "email"}),
    ("URL", {"type": "string", "format": "uri"}),
    ("UUID", {"type": "string", "format": "uuid"}),
    ("File", {"type": "string", "format": "binary"}),
    ("Password", {"type": "string", "format": "password"}),
    ("JSON", {"type": "object"}),
    ("Dict", {"type": "object"}),
)
LIMITS = {"max_length": "maxLength", "min_length": "minLength", "max_value": "maximum", "min_value": "minimum"}
VALIDATOR_LIMITS = {
    "MaxLengthValidator": {"limit_value": "maxLength"},
    "MinLengthValidator": {"limit_value": "minLength"},
    "MaxValueValidator": {"limit_value": "maximum"},
    "MinValueValidator": {"limit_value": "minimum"},
    "Length": {"min": "minLength", "max": "maxLength"},
    "NumberRange": {"min": "minimum", "max": "maximum"},
}
MOST_CHOICES, DEEPEST = 12, 3


def note_fields(slot: Slot, fields: dict[str, Any]) -> None:
    """Notes a want for each field. One that is read-only is tried too: it must not be taken."""
    for name, field in fields.items():
        if "csrf" not in name:
            with contextlib.suppress(Exception):  # Choices may come from code that fails.
                schema = schema_of(field)
                is_file = schema.get("format") == "binary"
                STATE.want("file" if is_file else slot, name, schema, _is_required(field))


def schema_of(field: Any, depth: int = 0) -> Schema:
    validators = list(getattr(field, "validators", ()))
    names = [type(item).__name__ for item in validators] + [cls.__name__ for cls in type(field).__mro__[:-1]]
    child = getattr(field, "child", None) or getattr(field, "child_relation", None)
    if child is not None and "DictField" not in names:
        return {"type": "array", "items": schema_of(child, depth + 1)}
    if "Serializer" in names and depth < DEEPEST:
        parts = field.fields.items()
        properties = {name: schema_of(part, depth + 1) for name, part in parts}
        return {"type": "object", "properties": properties, "required": [name for name, part in parts if part.required]}
    schema = dict(next((found for name in names for word, found in KINDS if word in name), {"type": "string"}))
    schema |= {key: getattr(field, name) for name, key in LIMITS.items() if type(getattr(field, name, None)) is int}
    for validator in validators:
        limits = VALIDATOR_LIMITS.get(type(validator).__name__, {})
        found = {key: getattr(validator, name, None) for name, key in limits.items()}
        schema |= {key: value for key, value in found.items() if type(value) is int and value != -1}
        pattern = getattr(getattr(validator, "regex", None), "pattern", None)
        if isinstance(pattern, str) and "format" not in schema and not getattr(validator, "inverse_match", False):
            schema["pattern"] = pattern
    schema |= _choices_of(field, names)
    if getattr(field, "read_only", False):
        schema["readOnly"] = True
    return {"type": "array", "items": schema} if any("Multiple" in name for name in names) else schema


def _choices_of(field: Any, names: list[str]) -> Schema:
    """The values that a field lists. For one that takes the key of a row, the kind of that key."""
    if any(word in name for name in names for word in ("ModelChoice", "RelatedField", "QuerySelect")):
        model = getattr(getattr(field, "queryset", None), "model", None)
        key = model._meta.pk.get_internal_type() if model and not hasattr(field, "slug_field") else "Integer"
        return {"type": "string", "format": "uuid"} if "UUID" in key else {"type": "integer"}
    listed = itertools.islice(getattr(field, "choices", None) or (), MOST_CHOICES)
    values = (item[0] if isinstance(item, (tuple, list)) else item for item in listed)
    plain = [value for value in (getattr(value, "value", value) for value in values) if type(value) in (str, int)]
    return {"enum": [value for value in plain if value != ""]} if any(value != "" for value in plain) else {}


def _is_required(field: Any) -> bool:
    flags = getattr(field, "flags", None)
    return bool(getattr(flags, "required", False) if flags is not None else getattr(field, "required", False))
