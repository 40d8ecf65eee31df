"""What the parsers of all commands have in common."""

from __future__ import annotations

import argparse

EXIT_CODES = "exit codes: 0 same, 1 changed, 2 violated or signature, 3 unverified, 4 usage error or failure"


class Commands:
    def __init__(self, parser: argparse.ArgumentParser, dest: str = "command", required: bool = False) -> None:
        self._choices = parser.add_subparsers(dest=dest, metavar=dest.upper(), required=required)
        self._groups: dict[str, Commands] = {}

    def __getitem__(self, name: str) -> argparse.ArgumentParser:
        group, _, action = name.rpartition(" ")
        return self._groups[group][action] if group else self._choices.choices[name]

    def add(
        self, name: str, handler: str, purpose: str, runs_code: bool = True, has_json: bool = True
    ) -> argparse.ArgumentParser:
        """`handler` is `module:function` under `probemark`, and is imported only when the command runs."""
        epilog = EXIT_CODES if runs_code else None
        added = self._choices.add_parser(name, help=purpose, description=purpose, epilog=epilog)
        added.set_defaults(handler=handler)
        if runs_code:
            added.add_argument("--python", metavar="EXE", help="the interpreter that runs the project's code")
            added.add_argument("--budget", metavar="SECONDS", type=seconds, help="search time per target (default: 3)")
        if has_json:
            added.add_argument("--json", action="store_true", help="print JSON alone")
        return added

    def group(self, name: str, purpose: str) -> Commands:
        parser = self._choices.add_parser(name, help=purpose, description=purpose)
        self._groups[name] = Commands(parser, "action", required=True)
        return self._groups[name]


def seconds(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
