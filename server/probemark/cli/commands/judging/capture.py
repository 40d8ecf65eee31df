"""`capture` and `attach`. They start without the engine."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from probemark import system
from probemark.cli.terminal.output import print_json, warn
from probemark.errors import UserError
from probemark.features.capture import spool
from probemark.features.capture.command import Capture
from probemark.report.capture import capture_json, capture_message, nothing_recorded_message
from probemark.source.layout import project_root


def capture(arguments: Namespace) -> int:
    run, code = record_command(arguments)
    if problem := run.wrong_python_warning():
        warn(problem)
    if not run.summary.targets:
        warn(nothing_recorded_message(run))
    if arguments.json:
        print("\n" + json.dumps(capture_json(run.summary)))  # The command may have left its last line open.
    elif run.summary.targets or run.summary.missed:
        warn(capture_message(run.summary))
    return code


def attach(arguments: Namespace) -> int:
    summary = spool.attach(arguments.pid, Path.cwd())
    if arguments.json:
        print_json(capture_json(summary))
    else:
        print(capture_message(summary))
    return 0


def record_command(arguments: Namespace, **streams: Any) -> tuple[Capture, int]:
    """Runs the command that ends the command line. Returns its capture and its exit code."""
    words = arguments.words[1:] if arguments.words[:1] == ["--"] else arguments.words
    if not words:
        raise UserError(f"There is no command to record. Write it last: `probemark {arguments.command} -- pytest -q`.")
    run = Capture(project_root(Path.cwd()), Path.cwd(), arguments.modules, arguments.python)
    process = run.start(words, **streams)
    with system.passing_signals_to(process):
        return run, run.finish(process)
