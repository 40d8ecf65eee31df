"""Says how a pydantic model of either major version is built: its fields, their aliases and their bounds."""

from __future__ import annotations

from typing import Any

from .hints import HintReader, Shape, with_bounds


def model_fields(cls: Any, hints: HintReader) -> list[dict[str, Any]] | None:
    """A model's fields as the parameters of its constructor. None for another class."""
    libraries = {base.__module__ for base in cls.__mro__ if base.__name__ == "BaseModel"}
    if libraries.isdisjoint(("pydantic.main", "pydantic.v1.main")):
        return None
    if hasattr(cls, "model_fields"):
        return [_field(cls, name, field, hints) for name, field in cls.model_fields.items()]
    if cls.__init__.__module__ not in libraries:  # It has a constructor of its own, which says what it takes.
        return None
    return [_first_version_field(cls, name, field, hints) for name, field in cls.__fields__.items()]


def _field(cls: Any, name: str, field: Any, hints: HintReader) -> dict[str, Any]:
    choices = getattr(field.validation_alias, "choices", [field.validation_alias, field.alias])
    alias = next((choice for choice in choices if isinstance(choice, str)), name)
    if cls.model_config.get("validate_by_alias") is False:
        alias = name
    shape = _bounded(hints.shape(field.annotation, cls.__module__), field.metadata)
    return _parameter(name, alias, field.is_required(), shape)


def _first_version_field(cls: Any, name: str, field: Any, hints: HintReader) -> dict[str, Any]:
    hint, notes = getattr(field, "annotation", field.outer_type_), [field.field_info]
    if isinstance(hint, type) and any(base.__name__.startswith("Constrained") for base in hint.__mro__):
        notes.append(hint)  # As from `conint(gt=0)`, which holds its own bounds.
        hint = next(base for base in hint.__mro__ if base.__module__ in ("builtins", "decimal", "datetime"))
    return _parameter(name, field.alias, field.required is True, _bounded(hints.shape(hint, cls.__module__), notes))


def _bounded(shape: Shape, notes: Any) -> Shape:
    """A field's shape with its bounds. Those of an optional field hold for its value when it has one."""
    if shape["kind"] != "union":
        return with_bounds(shape, notes)
    return {**shape, "of": [part if part["kind"] == "none" else with_bounds(part, notes) for part in shape["of"]]}


def _parameter(name: str, alias: str, is_required: bool, shape: Shape) -> dict[str, Any]:
    return {
        "name": alias if alias.isidentifier() else name,
        "alias": alias,
        "kind": "keyword",
        "optional": not is_required,
        "shape": {**shape, "validated": True},
    }
