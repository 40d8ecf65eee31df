"""`reach`."""

from argparse import Namespace
from pathlib import Path

from probemark import api
from probemark.cli.arguments.commands import FAILURE
from probemark.cli.commands.writing.models import model_from, names_a_model
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json, warn
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import say
from probemark.features.witness.proposals import ModelProposer
from probemark.features.witness.reach import reach
from probemark.report.coverage_data import write_coverage
from probemark.report.errors import error_text
from probemark.report.reach import reach_json, reach_message


def reach_target(arguments: Namespace) -> int:
    with api.Pool() as pool:
        session, symbol = api.open_target(arguments.target, pool, options_from(arguments))
        proposer = None
        if arguments.ask_model or names_a_model(arguments):
            proposer = ModelProposer(session, model_from(arguments), arguments.rounds, arguments.max_inputs)
        with ProgressBar("Searching"):
            reached = reach(session, symbol, proposer)
    if arguments.coverage_file:
        write_coverage(Path(arguments.coverage_file), [(session.new.path_of(symbol.file), reached.coverage)])
    if arguments.json:
        print_json(reach_json(reached, proposer))
    else:
        for stored in reached.kept:
            say((f"{'kept':<11}", "green"), stored.entry.input.summary)
        say(reach_message(reached, proposer))
    if reached.problem:
        warn(error_text(reached.problem))
    return FAILURE if reached.problem else 0
