"""`diff` and `hash`."""

from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.reports import print_result, show_survey
from probemark.cli.terminal.show import say
from probemark.report.coverage_data import write_coverage
from probemark.report.results import survey_json


def diff(arguments: Namespace) -> int:
    with api.Pool() as pool, ProgressBar("Comparing"):
        old, new = api.locate_pair(arguments.old, arguments.new)
        session = api.open_pair(old, new, pool, options_from(arguments))
        result = api.judge(session, new[1])
    return print_result(result, arguments.json, api.scripts_of(session, result) if arguments.scripts else [])


def address(arguments: Namespace) -> int:
    with api.Pool() as pool, ProgressBar("Probing"):
        session, symbol = api.open_target(arguments.target, pool, options_from(arguments))
        survey, pushed = api.survey(session, symbol), None
        if arguments.push and survey.address:
            from probemark.cli.commands.judging.registry import push

            pushed = push(arguments, pool, survey.address)
    if arguments.coverage_file:
        write_coverage(Path(arguments.coverage_file), [(session.new.path_of(symbol.file), survey.coverage)])
    if arguments.json:
        print_json(survey_json(survey) | ({"pushed": pushed} if arguments.push else {}))
    else:
        show_survey(survey)
        if arguments.push:
            say(f"Pushed to {pushed}." if pushed else "Without an address, nothing was pushed.")
    return 0 if survey.address else api.EXIT_CODES["unverified"]
