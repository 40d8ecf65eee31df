"""Command lines of click, typer and argparse: what they take, and how one is run."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from ....protocol.world import EntryPoint, Schema, Want
from .requests import sources_of

TYPES: dict[str, Schema] = {
    "int": {"type": "integer"},
    "integer": {"type": "integer"},
    "integer range": {"type": "integer"},
    "float": {"type": "number"},
    "float range": {"type": "number"},
    "uuid": {"type": "string", "format": "uuid"},
    "datetime": {"type": "string", "format": "date"},
    **{name: {"type": "string", "format": "file-name"} for name in ("file", "filename", "path", "Path")},
    "directory": {"enum": ["."]},
}


def entries_in(modules: list[str]) -> Iterator[EntryPoint]:
    """The commands that these modules have, each under the outermost group that it is in."""
    found: dict[int, tuple[str, Any]] = {}
    for module in modules:
        with contextlib.suppress(Exception):
            for name, value in list(vars(import_module(module)).items()):
                if id(value) not in found and (command := _as_command(value)) is not None:
                    found[id(value)] = (f"{module}:{name}", command)
    inner = {id(item) for _, command in found.values() for item in getattr(command, "commands", {}).values()}
    for address, command in found.values():
        if id(command) not in inner:
            yield from click_entries(address, command)


def click_entries(
    address: str, command: Any, words: tuple[str, ...] = (), outer: tuple[Any, ...] = ()
) -> Iterator[EntryPoint]:
    callbacks = (command.callback, *outer)
    for name, inner in getattr(command, "commands", {}).items():
        # The group's own options go in front of the subcommand, so only those that it needs are given.
        needed = [item for item in command.params if item.required and item.param_type_name == "option"]
        given = (word for item in needed for word in (item.opts[0], "a"))
        yield from click_entries(address, inner, (*words, *given, name), callbacks)
    if not hasattr(command, "commands") and sources_of(command.callback):
        sources = sources_of(*callbacks)
        options = (item for item in command.params if item.expose_value)
        yield EntryPoint("command", address, list(words), sources, list(map(_click_want, options)))


def run_command(command: Any, name: str, words: list[str], app: Any) -> None:
    """It ends with `SystemExit`, as it does for its users. One of Flask's gets the `app` that has been started."""
    flask = sys.modules.get("flask.cli")
    is_flasks = flask is not None and app is not None and isinstance(command, flask.AppGroup)
    options = {"obj": flask.ScriptInfo(create_app=lambda: app)} if flask and is_flasks else {}
    _as_command(command).main(words, name, **options)


def argparse_wants(actions: list[Any]) -> list[Want]:
    found = []
    for action in actions:
        schema = dict(TYPES.get(getattr(action.type, "__name__", ""), {"type": "string"}))
        if action.choices:
            schema["enum"] = list(map(str, action.choices))
        if not action.option_strings:
            found.append(Want("argument", action.dest, schema, action.nargs not in ("?", "*")))
        else:
            slot: Any = "flag" if action.nargs == 0 else "option"
            found.append(Want(slot, max(action.option_strings, key=len), schema, action.required))
    return found


def _as_command(value: Any) -> Any:
    kinds = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(value).__mro__}
    if ("typer", "Typer") in kinds:
        return sys.modules["typer.main"].get_command(value)
    return value if kinds & {("click", "Command"), ("typer", "Command")} else None


def _click_want(parameter: Any) -> Want:
    kind = parameter.type
    schema = dict(TYPES.get(kind.name, {"type": "string"}))
    if choices := getattr(kind, "choices", None):
        schema["enum"] = [str(getattr(item, "name", item)) for item in choices]
    limits = {"minimum": getattr(kind, "min", None), "maximum": getattr(kind, "max", None)}
    schema |= {key: value for key, value in limits.items() if type(value) in (int, float)}
    if parameter.param_type_name == "argument":
        return Want("argument", parameter.name, schema, parameter.required)
    is_flag = parameter.is_flag or parameter.count
    return Want(
        "flag" if is_flag else "option",
        max(parameter.opts, key=len),
        schema,
        parameter.required or bool(parameter.prompt),
    )
