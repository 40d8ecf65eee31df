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
counterexamples: list[Any] = []


def decide(agree: Any, name: str) -> Any:
    """Has CrossHair check `agree`. Returns True for a proof, a counterexample's arguments as text, or else None."""
    hints = typing.get_type_hints(getattr(OLD, name))
    agree.__annotations__ = {**hints, "return": bool}
    options = AnalysisOptionSet(per_condition_timeout=1e6, max_iterations=MOST_PATHS, report_all=True)
    states = [message.state.name for message in run_checkables(analyze_function(agree, options))]
    if counterexamples:
        return counterexamples[-1]
    return True if states == ["CONFIRMED"] else None


def agrees(names: list[str], assumptions: list[str], *given: Any) -> bool:
    """Whether both versions behave alike on these arguments, or an assumption excludes them. Notes them if not."""
    try:
        if not all(eval(text, vars(OLD))(*given) for text in assumptions):
            return True
    except Exception:
        return True
    if _outcome(OLD, names[0], given) == _outcome(NEW, names[1], given):
        return True
    real = deep_realize(given)
    with NoTracing():  # type: ignore[no-untyped-call]
        counterexamples.append(", ".join(map(repr, real)))
    return False


def _outcome(module: Any, name: str, given: tuple[Any, ...]) -> Any:
    """What one version does with a copy of the arguments: its exception or result, and the arguments afterwards."""
    own = _copied(given, module)
    try:
        result = getattr(module, name)(*own)
    except Exception as error:
        return [parent.__name__ for parent in type(error).__mro__], _comparable(own, [])
    return None, _comparable((own, result), [])


def _copied(value: Any, module: Any) -> Any:
    """A deep copy of the value, in which dataclasses are those of this version's module."""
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


def _comparable(value: Any, objects: list[Any]) -> Any:
    """The value in a form whose `==` sees types, order and sharing. An unknown kind of value equals nothing."""
    if value is None or isinstance(value, int | str | float):
        return isinstance(value, bool), isinstance(value, float), value if value == value else ["nan"]
    if isinstance(value, tuple):
        return "tuple", [_comparable(item, objects) for item in value]
    for index, other in enumerate(objects):
        if other is value:
            return index
    objects.append(value)
    if isinstance(value, list | dict):
        return isinstance(value, list), _comparable(tuple(value.items() if isinstance(value, dict) else value), objects)
    if dataclasses.is_dataclass(value):
        return type(value).__name__, _comparable(_fields(value), objects)
    return object()
