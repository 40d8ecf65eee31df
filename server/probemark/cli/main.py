"""The argument parser. Commands are imported only when they run, so that `--help` is instant."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from typing import Any, NoReturn

from probemark import __version__
from probemark.cli.ledger_parser import add_ledger_commands

FAILURE = 4
EXIT_CODES = "exit codes: 0 same, 1 changed, 2 violated or signature, 3 unverified, 4 usage error or failure"


def main(argv: list[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return FAILURE
    module, _, function = arguments.handler.partition(":")
    try:
        code: int = getattr(importlib.import_module(f"probemark.{module}"), function)(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except Exception as error:
        from probemark.cli.output import report_failure

        report_failure(error, getattr(arguments, "json", False))
        return FAILURE
    return code


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(FAILURE, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="probemark", description="Did that edit change what the code does?", epilog=EXIT_CODES)
    parser.add_argument("--version", action="version", version=f"probemark {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str, handler: str, purpose: str, runs_code: bool = True, under: Any = commands
    ) -> argparse.ArgumentParser:
        added: argparse.ArgumentParser = under.add_parser(
            name, help=purpose, description=purpose, epilog=EXIT_CODES if runs_code else None
        )
        added.set_defaults(handler=handler)
        if runs_code:
            added.add_argument("--python", metavar="EXE", help="the interpreter that runs the project's code")
            added.add_argument("--budget", metavar="SECONDS", type=_seconds, help="search time per target (default: 3)")
        if name != "lsp":
            added.add_argument("--json", action="store_true", help="print JSON alone")
        return added

    check = command("check", "cli.judge:check", "judge every target that the work tree's edits can affect")
    check.add_argument("paths", nargs="*", metavar="PATH", help="only the edits in these files or folders")
    check.add_argument("--base", metavar="REF", help="the baseline (default: HEAD; `main...` is the merge base)")
    check.add_argument(
        "--fail-on",
        choices=("any", "change", "witness"),
        default="any",
        help="`change` passes unverified targets; `witness` passes changed ones too",
    )
    diff = command("diff", "cli.judge:diff", "compare two versions of a function, method or class")
    diff.add_argument("old", metavar="OLD:TARGET")
    diff.add_argument("new", metavar="NEW:TARGET")
    command("hash", "cli.judge:address", "give a target's address, coverage and examples").add_argument(
        "target", metavar="FILE:TARGET"
    )
    add_ledger_commands(commands, command)
    doctor = command(
        "doctor", "cli.doctor:doctor", "show the interpreter, the sandbox, and why a module does not import"
    )
    doctor.add_argument("files", nargs="*", metavar="FILE", help="modules to import (default: the edited ones)")
    command("demo", "cli.demo:demo", "edit a scratch copy of the example project, and show the verdicts")
    command("init", "cli.setup:init", "add [tool.probemark] to pyproject.toml", runs_code=False).add_argument(
        "path", nargs="?", default=".", metavar="FOLDER"
    )
    trust = command("trust", "cli.setup:trust", "let the language server run this project's code", runs_code=False)
    trust.add_argument("path", nargs="?", default=".", metavar="FOLDER")
    trust.add_argument("--revoke", action="store_true", help="take that back")
    lsp = command("lsp", "cli.main:serve", "start the language server on standard input and output", runs_code=False)
    lsp.add_argument("--stdio", action="store_true", help="accepted for editors that pass it")
    return parser


def serve(_: argparse.Namespace) -> int:
    from probemark.lsp.server import serve

    return serve()
