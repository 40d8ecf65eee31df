"""The settings of Django, Flask and pydantic-settings: values for those that lack one, and switches to try."""

from __future__ import annotations

import contextlib
import functools
import sys
import weakref
from collections.abc import Callable
from typing import Any

from ....protocol.usual_values import usual_variable
from ..core.patching import when_imported, wrap
from ..core.state import STATE

BY_TYPE = {"int": "1", "float": "1", "bool": "0", "EmailStr": "admin@example.com"}
NEVER_CHANGED = ("DEBUG", "TESTING", "USE_TZ")  # Frameworks have been set up by them.

_tables: list[Callable[[], Any]] = []  # Each gives a dictionary of settings, unless that is gone.


def install() -> None:
    when_imported("pydantic_settings.main", _patch_pydantic)
    when_imported("django.conf", _patch_django)
    when_imported("flask.config", _patch_flask)


def change(name: str, value: Any) -> None:
    """Gives a setting another value until the input ends."""
    with contextlib.suppress(Exception):  # Django's are changed in the copy that it keeps of each that has been read.
        getattr(sys.modules["django.conf"].settings, name)
    for values in filter(None, (table() for table in _tables)):
        if name in values:
            STATE.clean_ups.append(functools.partial(values.__setitem__, name, values[name]))
            values[name] = value


def _note_read(name: Any, value: Any, depth: int = 2) -> None:
    """A switch that the project's code reads could be the other way, and an empty setting could be filled."""
    is_worth_changing = STATE.is_in_call and (
        value is None or type(value) is bool or (type(value) is str and not value)
    )
    if (
        is_worth_changing
        and name not in NEVER_CHANGED
        and STATE.is_project_file(sys._getframe(depth).f_code.co_filename)
    ):
        other = not value if type(value) is bool else usual_variable(str(name))
        STATE.want("setting", name, {"const": other})


def _watch_attributes(cls: Any, is_setting: Callable[[Any, str], bool]) -> None:
    original = cls.__getattribute__

    def read(holder: Any, name: str) -> Any:
        value = original(holder, name)
        if not name.startswith("_") and is_setting(holder, name):
            _note_read(name, value)
        return value

    cls.__getattribute__ = read


def _patch_pydantic(module: Any) -> None:
    wrap(module.BaseSettings, "__init__", _initialise)
    _watch_attributes(module.BaseSettings, lambda holder, name: name in holder.__dict__)


def _patch_django(module: Any) -> None:
    def read_once(original: Callable[..., Any], settings: Any, name: str) -> Any:
        value = original(settings, name)
        _note_read(name, value, depth=3)
        return value

    _tables.append(lambda: vars(module.settings))
    _watch_attributes(module.LazySettings, lambda _, name: name.isupper())
    wrap(module.LazySettings, "__getattr__", read_once)


def _patch_flask(module: Any) -> None:
    def initialise(original: Callable[..., None], config: Any, *arguments: Any, **keywords: Any) -> None:
        original(config, *arguments, **keywords)
        _tables.append(weakref.ref(config))

    def reading(method: Callable[..., Any]) -> Callable[..., Any]:
        def read(config: Any, name: Any, *default: Any) -> Any:
            if name in config:
                _note_read(name, dict.get(config, name))
            return method(config, name, *default)

        return read

    wrap(module.Config, "__init__", initialise)
    module.Config.__getitem__, module.Config.get = reading(dict.__getitem__), reading(dict.get)


def _initialise(original: Callable[..., None], settings: Any, /, *arguments: Any, **given: Any) -> None:
    if not STATE.is_in_call:
        made = weakref.ref(settings)
        _tables.append(lambda: getattr(made(), "__dict__", None))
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
