"""Reads and validates a project's settings: the table `[tool.probemark]` in its `pyproject.toml`."""

import posixpath
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from probemark.errors import UserError
from probemark.source.setting_rules import DIRECTIVE_RULES, RULES, SettingRule

TEST_FILES = ("test_*.py", "*_test.py", "tests.py", "conftest.py", "tests/*", "test/*")
TOOLING_FILES = ("setup.py", "noxfile.py", "docs/*")  # By default, excluded only where they serve a project.
DEFAULT_EXCLUDE = (*TEST_FILES, *TOOLING_FILES)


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


def _validated_fields(table: dict[str, Any], rules: dict[str, SettingRule], where: str) -> dict[str, Any]:
    """A table's values as dataclass fields. One that breaks its rule is a `UserError` which names `where` it is."""
    for key, value in table.items():
        if key not in rules:
            raise UserError(f"{where} has no setting {key!r}. The settings are: {', '.join(rules)}.")
        if not rules[key].accepts(value):
            raise UserError(f"{where}: {key} is {value!r}, but must be {rules[key].wanted}.")
    return {key.replace("-", "_"): tuple(value) if isinstance(value, list) else value for key, value in table.items()}


def _settings_from(table: dict[str, Any], path: Path) -> Settings:
    fields = _validated_fields(table, RULES, f"[tool.probemark] in {path}")
    fields.pop("version", None)
    targets = {}
    for name, given in fields.pop("targets", {}).items():
        where = f'[tool.probemark.targets."{name}"] in {path}'
        targets[posixpath.normpath(name)] = Directives(**_validated_fields(given, DIRECTIVE_RULES, where))
    return Settings(path.parent, targets=targets, has_own_exclude="exclude" in fields, **fields)
