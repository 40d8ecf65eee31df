"""Reads and validates a project's settings: the table `[tool.probemark]` in its `pyproject.toml`."""

import ast
import math
import posixpath
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probemark import system
from probemark.errors import UserError

FORMAT_VERSION = 1
TEST_FILES = ("test_*.py", "*_test.py", "tests.py", "conftest.py", "tests/*", "test/*")
TOOLING_FILES = ("setup.py", "noxfile.py", "docs/*")  # By default, excluded only where they serve a project.
DEFAULT_EXCLUDE = (*TEST_FILES, *TOOLING_FILES)
REGISTRY_URL = re.compile(r"https?://[\w.:\[\]-]+[\w./~%-]*", re.ASCII)


@dataclass(frozen=True)
class Directives:
    """What the user says about one target: calls to try, conditions that inputs must meet, or not to check it."""

    examples: tuple[str, ...] = ()
    assume: tuple[str, ...] = ()
    ignore: bool = False


@dataclass(frozen=True)
class Settings:
    """The values of one `[tool.probemark]` table, with the defaults for those that it does not set."""

    folder: Path  # Where the `pyproject.toml` is. Paths in the settings are relative to it.
    python: str | None = None
    baseline: str = "HEAD"
    budget: float = 3.0
    search_calls: int | None = None
    callers_budget: float = 60.0
    tolerance: float = 1e-9
    cache: bool = True
    exclude: tuple[str, ...] = DEFAULT_EXCLUDE
    has_own_exclude: bool = False
    pythonpath: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    setup: str = ""
    app: str | bool = True
    seeds: tuple[str, ...] | None = None
    database: str = "auto"
    test_command: str = ""
    import_timeout: float = 15.0
    memory: int = 512
    registry: str | None = None
    processes: str = "auto"
    targets: Mapping[str, Directives] = field(default_factory=dict)


def load_settings(start: Path, root: Path) -> Settings:
    """The settings in the nearest `pyproject.toml` that has any, from `start` up to `root`; else the defaults."""
    for folder in (start, *start.parents):
        if folder.is_relative_to(root) and (table := _read_table(folder / "pyproject.toml")) is not None:
            return _settings_from(table, folder / "pyproject.toml")
    return Settings(root)


def text_encoding(data: bytes) -> str:
    """The encoding of a configuration file: UTF-8, unless it starts with the UTF-16 mark that PowerShell writes."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value) and "\0" not in value


def _is_text_list(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_command(value: Any) -> bool:
    try:
        return _is_text(value) and bool(system.split_command(value))
    except ValueError:
        return False


def is_code(text: str, mode: str) -> bool:
    """Whether the text parses as Python: as one or more statements if `mode` is "exec", as an expression if "eval"."""
    try:
        return bool(ast.parse(text, mode=mode).body)  # type: ignore[attr-defined]
    except (SyntaxError, ValueError, RecursionError):
        return False


def _is_code_list(value: Any, mode: str) -> bool:
    return _is_text_list(value) and all(is_code(item, mode) for item in value)


def _is_application(text: str) -> bool:
    module, colon, expression = text.partition(":")
    return all(map(str.isidentifier, module.split("."))) and (not colon or is_code(expression, "eval"))


def _is_environment(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    return all(_is_text(name) and "=" not in name and (item == "" or _is_text(item)) for name, item in value.items())


Rule = tuple[Callable[[Any], bool], str]  # A test of a setting's value, and what to tell the user that it must be.
SECONDS: Rule = (lambda value: type(value) in (int, float) and 0 < value < math.inf, "a number of seconds above 0")
COUNT: Rule = (lambda value: type(value) is int and value > 0, "a whole number above 0")
SWITCH: Rule = (lambda value: isinstance(value, bool), "true or false")
RULES: dict[str, Rule] = {
    "version": (lambda value: value == FORMAT_VERSION, f"{FORMAT_VERSION} (a higher one needs a newer probemark)"),
    "python": (_is_text, 'a path or a command, such as ".venv/bin/python"'),
    "baseline": (_is_text, 'a git ref, such as "HEAD"'),
    "budget": SECONDS,
    "search-calls": COUNT,
    "callers-budget": SECONDS,
    "tolerance": (lambda value: type(value) in (int, float) and 0 <= value < 1, "a share from 0 up to 1, such as 1e-9"),
    "cache": SWITCH,
    "exclude": (_is_text_list, 'a list of patterns, such as ["tests/*"]'),
    "pythonpath": (_is_text_list, 'a list of folders, such as ["lib"]'),
    "env": (_is_environment, 'a table of strings, such as { MODE = "test" }'),
    "test-command": (_is_command, 'a command line, such as "pytest -q tests/unit"'),
    "setup": (
        lambda value: _is_text(value) and is_code(value, "exec"),
        'Python statements, such as "import django; django.setup()"',
    ),
    "app": (
        lambda value: isinstance(value, bool) or (isinstance(value, str) and _is_application(value)),
        'false, a settings module such as "config.settings", or an application such as "shop.web:create_app()"',
    ),
    "seeds": (
        lambda value: _is_code_list(value, "exec"),
        'a list of Python statements, such as ["from shop.demo import fill; fill()"]',
    ),
    "database": (lambda value: value in ("auto", "sqlite", "postgresql"), '"auto", "sqlite" or "postgresql"'),
    "import-timeout": SECONDS,
    "memory": (lambda value: type(value) is int and 64 <= value < 1 << 30, "a number of megabytes, at least 64"),
    "processes": (lambda value: value in ("auto", "fork", "spawn"), '"auto", "fork" or "spawn"'),
    "registry": (
        lambda value: isinstance(value, str) and bool(REGISTRY_URL.fullmatch(value)),
        'a URL such as "http://127.0.0.1:8765"',
    ),
    "targets": (
        lambda value: isinstance(value, dict) and all(":" in key and isinstance(value[key], dict) for key in value),
        'a table for each target, such as [tool.probemark.targets."shop/tax.py:vat"]',
    ),
}
DIRECTIVE_RULES: dict[str, Rule] = {
    "examples": (lambda value: _is_code_list(value, "exec"), 'a list of calls in Python, such as ["vat(100)"]'),
    "assume": (lambda value: _is_code_list(value, "eval"), 'a list of conditions in Python, such as ["net >= 0"]'),
    "ignore": SWITCH,
}


def _read_table(path: Path) -> dict[str, Any] | None:
    """The `[tool.probemark]` table of a `pyproject.toml`. None if the file or the table is missing."""
    try:
        data = path.read_bytes()
        text = data.decode(text_encoding(data), "replace").removeprefix("\ufeff")
        tools = tomllib.loads(text).get("tool") if "probemark" in text else None
    except OSError:
        return None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}. Correct it and try again.") from None
    table = tools.get("probemark") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise UserError(f"{path}: tool.probemark must be a table. Write [tool.probemark] above the settings.")
    return table


def _validated_fields(table: dict[str, Any], rules: dict[str, Rule], where: str) -> dict[str, Any]:
    """A table's values as dataclass fields. One that breaks its rule is a `UserError` which names `where` it is."""
    for key, value in table.items():
        if key not in rules:
            raise UserError(f"{where} has no setting {key!r}. The settings are: {', '.join(rules)}.")
        if not rules[key][0](value):
            raise UserError(f"{where}: {key} is {value!r}, but must be {rules[key][1]}.")
    return {key.replace("-", "_"): tuple(value) if isinstance(value, list) else value for key, value in table.items()}


def _settings_from(table: dict[str, Any], path: Path) -> Settings:
    fields = _validated_fields(table, RULES, f"[tool.probemark] in {path}")
    fields.pop("version", None)
    targets = {}
    for name, given in fields.pop("targets", {}).items():
        where = f'[tool.probemark.targets."{name}"] in {path}'
        targets[posixpath.normpath(name)] = Directives(**_validated_fields(given, DIRECTIVE_RULES, where))
    return Settings(path.parent, targets=targets, has_own_exclude="exclude" in fields, **fields)
