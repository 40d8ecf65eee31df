"""Which model the user chose. No file of a project is read here: a clone must not pick a command or a URL."""

import os
import tomllib
import urllib.parse
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from probemark import system
from probemark.errors import UserError
from probemark.models.model import TIMEOUT_SECONDS
from probemark.source.setting_rules import SettingRule, count_rule, seconds_rule
from probemark.source.settings import text_encoding

FORMAT_VERSION = 1
BACKENDS = ("auto", "anthropic", "command", "claude", "editor")
VARIABLES = {
    "backend": "PROBEMARK_MODEL_BACKEND",
    "name": "PROBEMARK_MODEL",
    "base-url": "PROBEMARK_MODEL_URL",
    "command": "PROBEMARK_MODEL_COMMAND",
}


@dataclass(frozen=True)
class ModelConfig:
    backend: str = "auto"
    name: str | None = None
    base_url: str | None = None
    command: tuple[str, ...] = ()
    timeout: float = TIMEOUT_SECONDS
    max_tokens: int = 16_000


def load_model_config(given: Mapping[str, Any], origin: str) -> ModelConfig:
    """The model settings: those `given` (by `origin`) win over the environment, and that over the user's file."""
    sources = [
        _checked(given, origin),
        _checked({key: os.environ.get(name) for key, name in VARIABLES.items()}, "The PROBEMARK_MODEL variables"),
        _checked(_read_model_table(config_file()), f"[model] in {config_file()}"),
    ]
    backend = next((source["backend"] for source in sources if "backend" in source), "auto")
    values: dict[str, Any] = {}
    for source in reversed(sources):
        if source.get("backend", backend) == backend:  # A name or a limit meant for another back end is left out.
            values |= source
    return ModelConfig(**values)


def config_file() -> Path:
    return platformdirs.user_config_path("probemark") / "config.toml"


def _command_words(value: Any) -> tuple[str, ...]:
    """A command, given as a string or a list, as a tuple of words. Empty if it is malformed."""
    try:
        words = system.split_command(value) if isinstance(value, str) else value
    except ValueError:
        return ()
    is_valid = isinstance(words, list) and all(isinstance(word, str) and "\0" not in word for word in words)
    return tuple(words) if is_valid else ()


def is_url(value: Any) -> bool:
    if not isinstance(value, str) or not value.isprintable() or " " in value:
        return False
    try:
        parts = urllib.parse.urlsplit(value)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


RULES = {
    "backend": SettingRule(
        "How the model is reached.", lambda value: value in BACKENDS, f"one of {', '.join(BACKENDS)}"
    ),
    "name": SettingRule(
        "The model.", lambda value: isinstance(value, str) and value.isprintable(), "the name of a model"
    ),
    "base-url": SettingRule("A server that speaks the Messages API.", is_url, 'a URL, such as "http://127.0.0.1:8080"'),
    "command": SettingRule(
        "A program that reads a prompt and prints a reply.",
        lambda value: bool(_command_words(value)),
        'a command with its arguments, such as "ollama run NAME"',
    ),
    "timeout": seconds_rule("How long a reply may take, with its retries."),
    "max-tokens": count_rule("How long a reply of the Messages API may be."),
}


def _checked(table: Mapping[str, Any], origin: str) -> dict[str, Any]:
    """Validates one source of settings, and returns those that are set, under the names of the config's fields."""
    values = {}
    for key, value in table.items():
        if key not in RULES:
            raise UserError(f"{origin}: there is no setting {key!r}. The settings are: {', '.join(RULES)}.")
        if value in (None, "", []) or (key, value) == ("backend", "auto"):  # How editors spell "not set".
            continue
        if not RULES[key].accepts(value):
            raise UserError(f"{origin}: {key} is {value!r}, but must be {RULES[key].wanted}.")
        values[key.replace("-", "_")] = _command_words(value) if key == "command" else value
    if values.keys() & {"command", "base_url"}:
        values.setdefault("backend", "command" if "command" in values else "anthropic")
    return values


def _read_model_table(path: Path) -> dict[str, Any]:
    """The `[model]` table of the user's configuration file. Empty if there is no such file."""
    if not path.is_absolute():  # It would be looked for in the current folder, which is a project's.
        return {}
    try:
        data = path.read_bytes()
        content = tomllib.loads(data.decode(text_encoding(data), "replace").removeprefix("\ufeff"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Make it a readable file.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path} is not valid TOML: {error}. Correct it and try again.") from None
    if (version := content.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        hint = "A higher one needs a newer probemark"
        raise UserError(f"{path}: version is {version!r}, but must be the number {FORMAT_VERSION}. {hint}.")
    table = content.pop("model", {})
    if content or not isinstance(table, dict):
        raise UserError(f"{path} may hold `version` and a [model] table. Write [model] above the settings.")
    return table
