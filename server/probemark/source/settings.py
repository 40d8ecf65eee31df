"""`[tool.probemark]` in `pyproject.toml`."""

from __future__ import annotations

import ast
import math
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probemark.errors import UserError

FORMAT_VERSION = 1
DEFAULT_EXCLUDE = (
    "test_*.py",
    "*_test.py",
    "tests.py",
    "conftest.py",
    "tests/*",
    "test/*",
    "setup.py",
    "noxfile.py",
    "docs/*",
)


@dataclass(frozen=True)
class Directives:
    """What the user says about one target."""

    examples: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    ignore: bool = False


@dataclass(frozen=True)
class Settings:
    folder: Path
    python: str | None = None
    baseline: str = "HEAD"
    budget: float = 3.0
    search_calls: int | None = None
    callers_budget: float = 60.0
    cache: bool = True
    exclude: tuple[str, ...] = DEFAULT_EXCLUDE
    pythonpath: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    setup: str = ""
    test_command: str = ""
    import_timeout: float = 15.0
    memory: int = 512
    registry: str | None = None
    processes: str = "auto"
    targets: Mapping[str, Directives] = field(default_factory=dict)


def load_settings(start: Path, root: Path) -> Settings:
    """From the nearest `pyproject.toml` that has the table, between `start` and `root`."""
    for folder in (start, *start.parents):
        if not folder.is_relative_to(root):
            break
        table = _read_table(folder / "pyproject.toml")
        if table is not None:
            return _parse(table, folder / "pyproject.toml")
    return Settings(root)


def text_encoding(data: bytes) -> str:
    """TOML is UTF-8, but PowerShell's `>` writes UTF-16."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")


def is_seconds(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and 0 < value < math.inf


def is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and "\0" not in value


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_command(value: Any) -> bool:
    try:
        return _is_text(value) and bool(shlex.split(value))
    except ValueError:
        return False


def is_code(text: str, mode: str) -> bool:
    """`mode` is "exec" for statements and "eval" for one expression."""
    try:
        return bool(ast.parse(text, mode=mode).body)  # type: ignore[attr-defined]
    except (SyntaxError, ValueError, RecursionError):
        return False


def _is_code_list(value: Any, mode: str) -> bool:
    return _is_texts(value) and all(is_code(item, mode) for item in value)


def _is_environment(value: Any) -> bool:
    return isinstance(value, dict) and all(
        _is_text(name) and "=" not in name and (item == "" or _is_text(item)) for name, item in value.items()
    )


Rules = dict[str, tuple[Callable[[Any], bool], str]]
RULES: Rules = {
    "version": (lambda value: value == FORMAT_VERSION, f"{FORMAT_VERSION} (a higher one needs a newer probemark)"),
    "python": (_is_text, 'a path or a command, such as ".venv/bin/python"'),
    "baseline": (_is_text, 'a git ref, such as "HEAD"'),
    "budget": (is_seconds, "a number of seconds above 0"),
    "search-calls": (is_count, "a whole number above 0"),
    "callers-budget": (is_seconds, "a number of seconds above 0"),
    "cache": (lambda value: isinstance(value, bool), "true or false"),
    "exclude": (_is_texts, 'a list of patterns, such as ["tests/*"]'),
    "pythonpath": (_is_texts, 'a list of folders, such as ["lib"]'),
    "env": (_is_environment, 'a table of strings, such as { MODE = "test" }'),
    "test-command": (_is_command, 'a command line, such as "pytest -q tests/unit"'),
    "setup": (
        lambda value: _is_text(value) and is_code(value, "exec"),
        'Python statements, such as "import django; django.setup()"',
    ),
    "import-timeout": (is_seconds, "a number of seconds above 0"),
    "memory": (lambda value: type(value) is int and 64 <= value < 1 << 30, "a number of megabytes, at least 64"),
    "processes": (lambda value: value in ("auto", "fork", "spawn"), '"auto", "fork" or "spawn"'),
    "registry": (
        lambda value: (
            isinstance(value, str) and bool(re.fullmatch(r"https?://[\w.:\[\]-]+[\w./~%-]*", value, re.ASCII))
        ),
        'a URL such as "http://127.0.0.1:8765"',
    ),
    "targets": (
        lambda value: isinstance(value, dict) and all(":" in key and isinstance(value[key], dict) for key in value),
        'a table for each target, such as [tool.probemark.targets."shop/tax.py:vat"]',
    ),
}
DIRECTIVE_RULES: Rules = {
    "examples": (lambda value: _is_code_list(value, "exec"), 'a list of calls in Python, such as ["vat(100)"]'),
    "assume": (lambda value: _is_code_list(value, "eval"), 'a list of conditions in Python, such as ["net >= 0"]'),
    "ignore": (lambda value: isinstance(value, bool), "true or false"),
}


def _read_table(path: Path) -> dict[str, Any] | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    try:
        text = data.decode(text_encoding(data), "replace").removeprefix("\ufeff")
        tools = tomllib.loads(text).get("tool") if "probemark" in text else None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}. Correct it and try again.") from None
    table = tools.get("probemark") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise UserError(f"{path}: tool.probemark must be a table. Write [tool.probemark] above the settings.")
    return table


def _checked(table: dict[str, Any], rules: Rules, where: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in rules:
            raise UserError(f"{where} has no setting {key!r}. The settings are: {', '.join(rules)}.")
        if not rules[key][0](value):
            raise UserError(f"{where}: {key} is {value!r}, but must be {rules[key][1]}.")
    return {key.replace("-", "_"): tuple(value) if isinstance(value, list) else value for key, value in table.items()}


def _parse(table: dict[str, Any], path: Path) -> Settings:
    values = _checked(table, RULES, f"[tool.probemark] in {path}")
    values.pop("version", None)
    values["targets"] = {
        posixpath.normpath(name): Directives(
            **_checked(advice, DIRECTIVE_RULES, f'[tool.probemark.targets."{name}"] in {path}')
        )
        for name, advice in values.get("targets", {}).items()
    }
    return Settings(path.parent, **values)
