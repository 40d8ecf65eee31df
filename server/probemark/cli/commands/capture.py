"""`capture`, `attach` and `verify`."""

from __future__ import annotations

import json
import signal
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from probemark import system
from probemark.cli.terminal.output import print_json
from probemark.errors import UserError
from probemark.features.capture import spool
from probemark.features.capture.command import Capture, describe_capture
from probemark.source.layout import project_root

UNVERIFIED = 3


def capture(arguments: Namespace) -> int:
    run, code = _run(arguments, project_root(Path.cwd()))
    _warn(run.wrong_python_warning())
    _warn(run.why_nothing())
    if arguments.json:
        print("\n" + json.dumps(run.summary.as_json()))  # The command may have left its last line open.
    elif run.summary.targets or run.summary.missed:
        _warn(describe_capture(run.summary))
    return code


def attach(arguments: Namespace) -> int:
    summary = spool.attach(arguments.pid, Path.cwd())
    if arguments.json:
        print_json(summary.as_json())
    else:
        print(describe_capture(summary))
    return 0


def verify(arguments: Namespace) -> int:
    from probemark.analysis.edits import NEW, OLD
    from probemark.analysis.graph import Symbol
    from probemark.cli.commands.judge import judge_files
    from probemark.engine.change import Change, Options
    from probemark.engine.result import exit_code
    from probemark.engine.workspace import Workspace
    from probemark.runtime.pool import Pool
    from probemark.source.outline import MODULE

    root = project_root(Path.cwd())
    with Pool() as pool:
        workspace = Workspace(root, pool)

        def change_with(python: str | None) -> Change:
            options = Options(arguments.python, python, arguments.base, arguments.budget)
            if arguments.head:
                return workspace.between(arguments.base or "HEAD", arguments.head, options)
            return workspace.against_git(options, folder=Path.cwd())

        change_with(None)  # A wrong ref is reported before the tests are waited for.
        run, code = _run(arguments, root, **({"stdout": 2} if arguments.json else {}))
        if code == 128 + signal.SIGINT:
            return code
        if problem := run.wrong_python_warning():
            raise UserError(problem)
        _warn(code and f"The command ended with exit code {code}. The calls that it made are used all the same.")
        _warn(describe_capture(run.summary))
        change = change_with(run.summary.working)  # The tests' interpreter has what the project needs.

        def is_wanted(symbol: Symbol) -> bool:
            is_edited = any(change.edits.is_edited(side, symbol) for side in (OLD, NEW))
            return not arguments.changed_only or is_edited or symbol.name == MODULE

        results = judge_files(change, list(filter(change.is_judged, change.files)), share=is_wanted)
    if arguments.json:
        recorded = run.summary.as_json() | {"exit_code": code}
        print_json({"baseline": change.commit, "results": [item.as_json() for item in results], "capture": recorded})
    else:
        from probemark.cli.terminal.show import show_results

        show_results(results, arguments.base or f"commit {(change.commit or '')[:8]}")
    _warn(nothing := run.why_nothing())
    return exit_code(results, arguments.fail_on) or (UNVERIFIED if nothing and arguments.fail_on == "any" else 0)


def _run(arguments: Namespace, root: Path, **streams: Any) -> tuple[Capture, int]:
    words = arguments.words[arguments.words[:1] == ["--"] :]
    if not words:
        raise UserError(f"There is no command to record. Write it last: `probemark {arguments.command} -- pytest -q`.")
    run = Capture(root, Path.cwd(), arguments.modules, arguments.python)
    process = run.start(words, **streams)
    with system.passing_signals_to(process):
        return run, run.finish(process)


def _warn(message: object) -> None:
    if message:
        print(f"probemark: {message}", file=sys.stderr)
