"""The argument parser. Commands are imported only when they run, so that `--help` is instant."""

import argparse
import importlib
import io
import os
import sys

from probemark import __version__
from probemark.cli.arguments.commands import EXIT_CODES, FAILURE, Commands, Parser

# The modules of `arguments/`, in the order of `--help`. A later one may add flags to an earlier one's commands.
FEATURES = (
    "judge",
    "ledger",
    "capture",
    "mint",
    "rewrite",
    "prove",
    "policy",
    "team",
    "repair",
    "setup",
    "registry",
    "bisim",
)
# Syntax trees are many small objects that live long. With Python's own thresholds, walking them took half of a save.
COLLECTIONS = (30_000, 10, 10)


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows has a code page, with few characters.
    parser = _parser(sys.argv[1:] if argv is None else argv)
    arguments = parser.parse_args(argv)
    if arguments.command is None:
        parser.print_help(sys.stderr)
        return FAILURE
    import gc  # Not for `--help`.

    gc.set_threshold(*COLLECTIONS)
    module, _, function = arguments.handler.partition(":")
    try:
        code: int = getattr(importlib.import_module(f"probemark.cli.commands.{module}"), function)(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except Exception as error:
        from probemark.cli.terminal.output import report_failure

        report_failure(error, getattr(arguments, "json", False))
        return FAILURE
    return code


def _parser(words: list[str]) -> argparse.ArgumentParser:
    parser = Parser(prog="probemark", description="Did that edit change what the code does?", epilog=EXIT_CODES)
    parser.add_argument("--version", action="version", version=f"probemark {__version__}")
    commands = Commands(parser, words)
    for feature in FEATURES:
        importlib.import_module(f"probemark.cli.arguments.{feature}").add_commands(commands)
    return parser
