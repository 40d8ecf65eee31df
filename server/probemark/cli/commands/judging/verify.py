"""`verify`: a capture, and then a check."""

import dataclasses
import signal
from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.cli.commands.judging.capture import record_command
from probemark.cli.commands.judging.edits import baseline_name, check_of, open_edits
from probemark.cli.terminal.check_reports import show_results
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json, warn
from probemark.cli.terminal.progress import ProgressBar
from probemark.errors import UserError
from probemark.report.capture import capture_json, capture_message, nothing_recorded_message
from probemark.report.results import result_json
from probemark.source.outline import MODULE


def verify(arguments: Namespace) -> int:
    options = options_from(arguments, baseline=arguments.base)
    with api.Pool() as pool:
        open_edits(pool, Path.cwd(), options, arguments.head)  # A wrong ref is reported before the tests are run.
        run, code = record_command(arguments, stdout=2 if arguments.json else None)
        if code == 128 + signal.SIGINT:
            return code
        if problem := run.wrong_python_warning():
            raise UserError(problem)
        if code:
            warn(f"The command ended with exit code {code}. The calls that it made are used all the same.")
        warn(capture_message(run.summary))
        options = dataclasses.replace(options, editor_python=run.summary.working)  # It has what the project needs.
        session = open_edits(pool, Path.cwd(), options, arguments.head)

        def is_wanted(symbol: Symbol) -> bool:
            is_edited = any(session.edits.is_edited(side, symbol) for side in (OLD, NEW))
            return not arguments.changed_only or is_edited or symbol.name == MODULE

        check = check_of(session, is_ours=is_wanted)
        with ProgressBar("Checking", lambda: (check.done, check.total)):
            results = list(check.results())
    if arguments.json:
        recorded = capture_json(run.summary) | {"exit_code": code}
        print_json({"baseline": session.commit, "results": list(map(result_json, results)), "capture": recorded})
    else:
        show_results(results, baseline_name(session))
    if not run.summary.targets:
        warn(nothing_recorded_message(run))
    is_unverified = not run.summary.targets and arguments.fail_on == "any"
    return api.exit_code(results, arguments.fail_on) or (api.EXIT_CODES["unverified"] if is_unverified else 0)
