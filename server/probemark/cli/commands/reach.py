"""`reach`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from probemark.cli.arguments.commands import FAILURE
from probemark.cli.commands.models import model_from, names_a_model
from probemark.cli.terminal.output import print_json, progress, report_failure
from probemark.cli.terminal.show import say
from probemark.engine.change import Change, Options
from probemark.engine.coverage_data import write_coverage
from probemark.engine.pair import locate_target
from probemark.engine.witnessing.proposals import ModelProposer
from probemark.errors import UserError
from probemark.features.prove.branches import reach_with_solver
from probemark.runtime.pool import Pool


def reach_target(arguments: Namespace) -> int:
    version, symbol = locate_target(arguments.target)
    model = model_from(arguments) if arguments.ask_model or names_a_model(arguments) else None
    with Pool() as pool, progress("Searching"):
        change = Change(version, version, pool, Options(arguments.python))
        proposer = ModelProposer(change, model, arguments.rounds, arguments.max_inputs) if model else None
        reached = reach_with_solver(change, symbol, arguments.budget, proposer)
    if arguments.coverage_file:
        write_coverage(Path(arguments.coverage_file), [(version.path_of(symbol.file), reached.coverage)])
    if arguments.json:
        records = [stored.entry.record for stored in reached.kept]
        kept = [{"id": record.id, "setup": record.setup, "call": record.call} for record in records]
        asked = {"proposed": len(proposer.proposed), "error": reached.problem} if proposer else {}
        print_json({"kept": kept, "coverage": reached.coverage.as_json(), "dead_lines": reached.dead_lines, **asked})
    else:
        for stored in reached.kept:
            say((f"{'kept':<11}", "green"), stored.entry.summary)
        say(reached.message, proposer.remark if proposer else "")
    if reached.problem:
        report_failure(UserError(reached.problem), as_json=False)
        return FAILURE
    return 0
