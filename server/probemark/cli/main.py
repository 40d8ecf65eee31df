"""The entry point. Commands are imported only when they run, so that `--help` is instant."""

import importlib
import io
import os
import sys

from probemark.cli.arguments.commands import FAILURE, INTERRUPTED
from probemark.cli.arguments.parser import build_parser

# Syntax trees are many small objects that live long. With Python's own thresholds, walking them took half of a save.
COLLECTIONS = (30_000, 10, 10)


def main(argv: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A pipe on Windows has a code page, with few characters.
    parser = build_parser(sys.argv[1:] if argv is None else argv)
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
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILURE
    except Exception as error:
        from probemark.cli.terminal.output import report_failure

        report_failure(error, getattr(arguments, "json", False))
        return FAILURE
    return code
