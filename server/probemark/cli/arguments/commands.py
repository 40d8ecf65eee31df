"""What the parsers of all commands have in common."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable

TYPE_CHECKING = False  # Importing `typing` takes a fifth of the time that `--help` may take.
if TYPE_CHECKING:
    from typing import Any, NoReturn

FAILURE, INTERRUPTED = 4, 130
FAIL_ON = ("any", "change", "witness")
BASE_HELP = "the baseline (default: HEAD; `main...` is the merge base)"
EXIT_CODES = "exit codes: 0 same, 1 changed, 2 violated or signature, 3 unverified, 4 usage error or failure"


class Parser(argparse.ArgumentParser):
    def __init__(self, **details: Any) -> None:
        super().__init__(formatter_class=help_formatter, **details)

    def add_count(self, flag: str, purpose: str, most: int, least: int = 1, default: int | None = None) -> None:
        self.add_argument(flag, metavar="N", type=whole_number(least, most), default=default, help=purpose)

    def error(self, message: str) -> NoReturn:
        self.exit(FAILURE, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def help_formatter(prog: str) -> argparse.HelpFormatter:
    """Finds the width itself. For that, argparse would import `shutil`, and with it every compression library."""
    try:
        columns = int(os.environ.get("COLUMNS") or os.get_terminal_size(1).columns)
    except (OSError, ValueError):
        columns = 0
    return argparse.HelpFormatter(prog, width=(columns if columns > 0 else 80) - 2)


class _UnusedParser:
    """In place of the parser of a command that was not typed. It takes any call, and builds nothing."""

    def __getattr__(self, _: str) -> Any:
        return self

    def __call__(self, *_: object, **_details: object) -> Any:
        return self

    __getitem__ = __call__


class Commands:
    def __init__(self, parser: argparse.ArgumentParser, words: list[str], dest: str = "command") -> None:
        """Only the commands among the typed `words` get a parser."""

        def make(**details: Any) -> Any:
            return Parser(**details) if details["prog"].rpartition(" ")[2] in words else _UnusedParser()

        details: Any = {"metavar": dest.upper(), "required": dest != "command", "parser_class": make}
        self._choices = parser.add_subparsers(dest=dest, **details)
        self._words = words
        self._groups: dict[str, Commands] = {}
        self.purposes: dict[str, str] = {}

    def __getitem__(self, name: str) -> Parser:
        group, _, action = name.rpartition(" ")
        return self._groups[group][action] if group else self._choices.choices[name]

    def add(self, name: str, handler: str, purpose: str, runs_code: bool = True, has_json: bool = True) -> Parser:
        """Adds a command. `handler` is `module:function` in `cli.commands`, and is imported only when it runs."""
        added: Parser = self._choices.add_parser(name, help=purpose, description=purpose)
        self.purposes[name] = purpose
        added.set_defaults(handler=handler)
        if runs_code:
            added.add_argument("--python", metavar="EXE", help="the interpreter that runs the project's code")
            added.add_argument("--budget", metavar="SECONDS", type=seconds, help="search time per target (default: 3)")
            added.add_count("--search-calls", "inputs to try per target, in place of a time", most=10**9)
        if has_json:
            added.add_argument("--json", action="store_true", help="print JSON alone")
        return added

    def group(self, name: str, purpose: str) -> Commands:
        parser = self._choices.add_parser(name, help=purpose, description=purpose)
        self.purposes[name] = purpose
        self._groups[name] = Commands(parser, self._words, "action")
        return self._groups[name]


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        # Not `int`, which refuses thousands of digits with an error of its own.
        if text.isdecimal() and least <= float(text) <= most:
            return int(float(text))
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")

    return read


def seconds(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
