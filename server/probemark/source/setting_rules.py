"""Each setting: which values it takes, and what it means. The manual's reference is generated from this."""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from probemark import system

FORMAT_VERSION = 1
REGISTRY_URL = re.compile(r"https?://[\w.:\[\]-]+[\w./~%-]*", re.ASCII)


@dataclass(frozen=True)
class SettingRule:
    meaning: str
    accepts: Callable[[Any], bool]
    wanted: str  # Follows "must be" in an error.
    is_guessed: bool = False  # Without it, probemark finds a value by itself.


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


def seconds_rule(meaning: str) -> SettingRule:
    return SettingRule(
        meaning, lambda value: type(value) in (int, float) and 0 < value < math.inf, "a number of seconds above 0"
    )


def count_rule(meaning: str) -> SettingRule:
    return SettingRule(meaning, lambda value: type(value) is int and value > 0, "a whole number above 0")


def _switch_rule(meaning: str) -> SettingRule:
    return SettingRule(meaning, lambda value: isinstance(value, bool), "true or false")


RULES = {
    "version": SettingRule(
        "The version of this format.",
        lambda value: value == FORMAT_VERSION,
        f"{FORMAT_VERSION} (a higher one needs a newer probemark)",
    ),
    "python": SettingRule(
        "The interpreter that runs your code, or its environment's folder.",
        _is_text,
        'a path or a command, such as ".venv/bin/python"',
        is_guessed=True,
    ),
    "baseline": SettingRule(
        "What edits are compared with. With `...` after it, the merge base of that ref and `HEAD`.",
        _is_text,
        'a git ref, such as "HEAD"',
    ),
    "budget": seconds_rule(
        "Search time for each target. A search ends sooner once it has a difference or finds nothing new. "
        "Importing, shrinking and the address come on top."
    ),
    "search-calls": count_rule(
        "Inputs to try for each target, in place of `budget`, so that a busy machine cannot change a result."
    ),
    "callers-budget": seconds_rule("Time for all the users of the edited code. Those that are left are `unverified`."),
    "tolerance": SettingRule(
        "How far floats may differ in code that works on tables. `0` allows nothing.",
        lambda value: type(value) in (int, float) and 0 <= value < 1,
        "a share from 0 up to 1, such as 1e-9",
    ),
    "cache": _switch_rule("Whether results are kept in the cache on disk."),
    "exclude": SettingRule(
        "Files and folders that are not judged, at any depth. Your list replaces the default.",
        _is_text_list,
        'a list of patterns, such as ["tests/*"]',
    ),
    "pythonpath": SettingRule("More folders to import from.", _is_text_list, 'a list of folders, such as ["lib"]'),
    "env": SettingRule(
        "Environment variables for your code, which does not see yours.",
        _is_environment,
        'a table of strings, such as { MODE = "test" }',
    ),
    "test-command": SettingRule(
        "What the editor runs to learn inputs from the tests.",
        _is_command,
        'a command line, such as "pytest -q tests/unit"',
        is_guessed=True,
    ),
    "setup": SettingRule(
        "Runs in the sandbox before your module is imported: once for a warm process of each version, and again when "
        "a file that it imports is edited.",
        lambda value: _is_text(value) and is_code(value, "exec"),
        'Python statements, such as "import django; django.setup()"',
    ),
    "app": SettingRule(
        "The application to start, if any.",
        lambda value: isinstance(value, bool) or (isinstance(value, str) and _is_application(value)),
        'false, a settings module such as "config.settings", or an application such as "shop.web:create_app()"',
        is_guessed=True,
    ),
    "seeds": SettingRule(
        "Fills the empty scratch database with the rows that the application needs.",
        lambda value: _is_code_list(value, "exec"),
        'a list of Python statements, such as ["from shop.demo import fill; fill()"]',
        is_guessed=True,
    ),
    "database": SettingRule(
        "What stands in for the application's database.",
        lambda value: value in ("auto", "sqlite", "postgresql"),
        '"auto", "sqlite" or "postgresql"',
    ),
    "import-timeout": seconds_rule("How long an import may take."),
    "memory": SettingRule(
        "What a call may use, on top of what its imports took.",
        lambda value: type(value) is int and 64 <= value < 1 << 30,
        "a number of megabytes, at least 64",
    ),
    "processes": SettingRule(
        "`fork` copies a warm process, and is the default on Linux. `spawn` starts new ones ahead of time: slower and "
        "larger, but safe for libraries that do not survive a fork.",
        lambda value: value in ("auto", "fork", "spawn"),
        '"auto", "fork" or "spawn"',
    ),
    "registry": SettingRule(
        "The team's registry of implementations.",
        lambda value: isinstance(value, str) and bool(REGISTRY_URL.fullmatch(value)),
        'a URL such as "http://127.0.0.1:8765"',
    ),
    "targets": SettingRule(
        "Advice on single targets.",
        lambda value: isinstance(value, dict) and all(":" in key and isinstance(value[key], dict) for key in value),
        'a table for each target, such as [tool.probemark.targets."shop/tax.py:vat"]',
    ),
}
DIRECTIVE_RULES = {
    "examples": SettingRule(
        "The search tries these, and variations of them.",
        lambda value: _is_code_list(value, "exec"),
        'a list of calls in Python, such as ["vat(100)"]',
    ),
    "assume": SettingRule(
        "Inputs that make one of these false, or make it raise, are skipped. The address ignores them.",
        lambda value: _is_code_list(value, "eval"),
        'a list of conditions in Python, such as ["net >= 0"]',
    ),
    "ignore": _switch_rule("Whether the target gets no result. On a class, this covers its methods."),
}
