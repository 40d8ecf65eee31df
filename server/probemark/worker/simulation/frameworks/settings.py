"""Gives the classes of pydantic-settings made-up values for the fields that nothing else gives one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....protocol.usual_values import usual_variable
from ..core.patching import when_imported, wrap

BY_TYPE = {"int": "1", "float": "1", "bool": "0", "EmailStr": "admin@example.com"}


def install() -> None:
    when_imported("pydantic_settings.main", lambda module: wrap(module.BaseSettings, "__init__", _initialise))


def _initialise(original: Callable[..., None], settings: Any, /, *arguments: Any, **given: Any) -> None:
    try:
        original(settings, *arguments, **given)
    except ValueError as error:
        problems: list[Any] = getattr(error, "errors", list)()
        missing = [item["loc"][0] for item in problems if item["type"] == "missing" and len(item["loc"]) == 1]
        if not missing:
            raise
        fields = type(settings).model_fields
        kinds = {name: getattr(getattr(fields.get(name), "annotation", None), "__name__", "") for name in missing}
        made_up = {
            name: BY_TYPE.get(kind) or usual_variable(f"{name}_{kind}" if "Dsn" in kind else name)
            for name, kind in kinds.items()
        }
        original(settings, *arguments, **given, **made_up)
