"""`reach`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from probemark.cli.output import print_json, progress
from probemark.cli.show import say
from probemark.engine.change import Change, Options
from probemark.engine.coverage_data import write_coverage
from probemark.engine.pair import locate_target
from probemark.engine.reach import reach
from probemark.pool.pool import Pool


def reach_target(arguments: Namespace) -> int:
    version, symbol = locate_target(arguments.target)
    with Pool() as pool, progress("Searching"):
        reached = reach(Change(version, version, pool, Options(arguments.python)), symbol, arguments.budget)
    if arguments.coverage_file:
        write_coverage(Path(arguments.coverage_file), [(version.path_of(symbol.file), reached.coverage)])
    if arguments.json:
        records = [stored.entry.record for stored in reached.kept]
        kept = [{"id": record.id, "setup": record.setup, "call": record.call} for record in records]
        print_json({"kept": kept, "coverage": reached.coverage.as_json()})
    else:
        for stored in reached.kept:
            say((f"{'kept':<11}", "green"), stored.entry.summary)
        say(reached.message)
    return 0
