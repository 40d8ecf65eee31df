"""Writes the generated parts of docs/reference from the code: `python3 .ci/dev.py python .ci/references.py`."""

import argparse
import dataclasses
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from probemark.cli.arguments.parser import GROUPS, build_parser
from probemark.source.setting_rules import DIRECTIVE_RULES, FORMAT_VERSION, RULES, SettingRule
from probemark.source.settings import Directives, Settings

ROOT = Path(__file__).resolve().parents[1]
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
SHARED_FLAGS = ("--python", "--budget", "--search-calls", "--json")


def pages() -> dict[Path, str]:
    """What each page of the reference should hold."""
    parts = {
        "commands": _commands(),
        "settings": _settings(RULES, Settings(Path())),
        "advice": _settings(DIRECTIVE_RULES, Directives()),
        "vscode": _vscode_settings(),
    }
    return {
        path: GENERATED.sub(lambda found: f"{found[1]}{parts[found[2]]}\n{found[3]}", path.read_text("utf-8"))
        for path in sorted((ROOT / "docs/reference").glob("*.md"))
    }


def _commands() -> str:
    check = build_parser(["check"]).commands["check"]
    shared = (action for action in check._actions if set(action.option_strings) & set(SHARED_FLAGS))
    parts = ["## Shared flags", _flags(shared)]
    for heading, names in GROUPS.items():
        parts.append(f"## {heading.capitalize()}")
        for name in names:
            parts += _command([name])
    return "\n\n".join(parts)


def _command(words: list[str]) -> Iterator[str]:
    parser = build_parser(words).commands[" ".join(words)]
    shown = [action for action in parser._actions if action.help != argparse.SUPPRESS and action.dest != "help"]
    if group := next((action for action in shown if action.nargs == argparse.PARSER), None):
        for name in group.choices or ():
            yield from _command([*words, name])
        return
    shared = [flag for action in shown for flag in action.option_strings if flag in SHARED_FLAGS]
    own = [action for action in shown if action.help and not set(action.option_strings) & set(SHARED_FLAGS)]
    needed = [_spelling(action) for action in shown if action.required or not action.option_strings]
    yield f"### {' '.join(words)}"
    yield f"`{' '.join(['probemark', *words, *needed])}`: {parser.description}."
    if own:
        yield _flags(own)
    ending = [f"Shared flags: {', '.join(f'`{flag}`' for flag in shared)}."] if shared else []
    if parser.epilog:
        ending.append(f"E{parser.epilog[1:]}.")
    if ending:
        yield " ".join(ending)


def _flags(actions: Iterable[argparse.Action]) -> str:
    return _table(["Argument", "Meaning"], ([f"`{_spelling(action)}`", str(action.help)] for action in actions))


def _spelling(action: argparse.Action) -> str:
    value = str(action.metavar or "|".join(action.choices or [action.dest.upper()]))
    if action.option_strings:
        return action.option_strings[0] if action.nargs == 0 else f"{action.option_strings[0]} {value}"
    return {"?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(str(action.nargs), value)


def _settings(rules: Mapping[str, SettingRule], defaults: Any) -> str:
    values = {"version": FORMAT_VERSION, **dataclasses.asdict(defaults)}
    rows = []
    for name, rule in rules.items():
        default = "found" if rule.is_guessed else _default(values[name.replace("-", "_")])
        rows.append([f"`{name}`", default, f"{rule.meaning} Takes {rule.wanted}."])
    return _table(["Setting", "Default", "Meaning"], rows)


def _vscode_settings() -> str:
    manifest = json.loads((ROOT / "vscode-extension/package.json").read_text("utf-8"))
    rows = (
        [f"`{name}`", _default(item.get("default")), _description(item)]
        for name, item in manifest["contributes"]["configuration"]["properties"].items()
    )
    return _table(["Setting", "Default", "Meaning"], rows)


def _description(setting: dict[str, Any]) -> str:
    """Without its links, which run commands of the editor."""
    return re.sub(r"\[(.*?)\]\(command:.*?\)", r"\1", setting.get("markdownDescription") or setting["description"])


def _default(value: Any) -> str:
    return "none" if value in (None, "") else f"`{json.dumps(value)}`"


def _table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8", newline="\n")
