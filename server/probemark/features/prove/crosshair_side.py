"""Leads CrossHair through both versions. It runs their code, so this file is only ever copied into the sandbox."""

import dataclasses
import importlib
import typing
from typing import Any

from crosshair.core import deep_realize
from crosshair.core_and_libs import analyze_function, run_checkables
from crosshair.options import AnalysisOptionSet
from crosshair.tracers import NoTracing

MOST_PATHS = 400
OLD, NEW = map(importlib.import_module, ("old_version", "new_version"))
found: list[Any] = []


def decide(agree: Any, name: str) -> Any:
    """True for a proof, the arguments as text for a counterexample, and otherwise None."""
    hints = typing.get_type_hints(getattr(OLD, name))
    agree.__annotations__ = {**hints, "return": bool}
    options = AnalysisOptionSet(per_condition_timeout=1e6, max_iterations=MOST_PATHS, report_all=True)
    states = [message.state.name for message in run_checkables(analyze_function(agree, options))]
    return found[-1] if found else states == ["CONFIRMED"] or None


def agrees(names: list[str], assumptions: list[str], *given: Any) -> bool:
    try:
        if not all(eval(text, vars(OLD))(*given) for text in assumptions):
            return True
    except Exception:
        return True
    if _outcome(OLD, names[0], given) == _outcome(NEW, names[1], given):
        return True
    real = deep_realize(given)
    with NoTracing():  # type: ignore[no-untyped-call]
        found.append(", ".join(map(repr, real)))
    return False


def _outcome(module: Any, name: str, given: tuple[Any, ...]) -> Any:
    own = _copied(given, module)
    try:
        result = getattr(module, name)(*own)
    except Exception as error:
        return [parent.__name__ for parent in type(error).__mro__], _seen(own, [])
    return None, _seen((own, result), [])


def _copied(value: Any, module: Any) -> Any:
    """Made of this version's own classes."""
    if isinstance(value, list | tuple):
        items = [_copied(item, module) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if isinstance(value, dict):
        return {key: _copied(item, module) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return getattr(module, type(value).__name__)(**_copied(_fields(value), module))
    return value


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _seen(value: Any, objects: list[Any]) -> Any:
    """With types, order and sharing. What cannot be seen is unequal to everything, so it is never proved."""
    if value is None or isinstance(value, int | str | float):
        return isinstance(value, bool), isinstance(value, float), value if value == value else ["nan"]
    if isinstance(value, tuple):
        return "tuple", [_seen(item, objects) for item in value]
    for index, other in enumerate(objects):
        if other is value:
            return index
    objects.append(value)
    if isinstance(value, list | dict):
        return isinstance(value, list), _seen(tuple(value.items() if isinstance(value, dict) else value), objects)
    if dataclasses.is_dataclass(value):
        return type(value).__name__, _seen(_fields(value), objects)
    return object()
