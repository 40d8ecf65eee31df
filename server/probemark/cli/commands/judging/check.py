"""`check`."""

import functools
import os
from argparse import Namespace
from pathlib import Path
from typing import Any

from probemark import api
from probemark.cli.arguments.commands import INTERRUPTED
from probemark.cli.commands.judging.edits import (
    baseline_name,
    check_of,
    edited_under,
    is_under,
    meanings_of,
    open_edits,
    unsupported_pythons,
)
from probemark.cli.terminal.check_reports import JsonLinesReport, JsonReport, Report, ReportForCi, TextReport
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import warn
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.reports import append_summary, save_scripts
from probemark.errors import UserError
from probemark.features.gate.shards import share_of
from probemark.features.gate.time_limit import results_within
from probemark.ledger.accepted import accepted_sources
from probemark.report.coverage_data import write_coverage
from probemark.report.results import result_json
from probemark.source.git import STAGED


def check(arguments: Namespace) -> int:
    if arguments.json and arguments.format != "text":
        raise UserError(f"--json and --format {arguments.format} both want standard output. Give one of them.")
    if arguments.time_limit and arguments.prove:
        raise UserError("--time-limit does not cover proofs. With --prove, limit each of them with --timeout.")
    paths = [path for name in arguments.paths for path in meanings_of(Path(name))]
    start = next(filter(os.path.isdir, (paths[0], *paths[0].parents)), paths[0]) if paths else Path.cwd()
    options = options_from(
        arguments, baseline=arguments.base, callers_budget=arguments.callers_budget, cache=not arguments.no_cache
    )
    open_session = functools.partial(
        open_edits, folder=start, options=options, head=STAGED if arguments.staged else arguments.head
    )
    with api.Pool() as pool:
        session = open_session(pool)
        accepted = [] if arguments.head else sorted(accepted_sources(session.new.root, session.commit or ""))
        baseline = baseline_name(session) + (f" and the accepted changes in {', '.join(accepted)}" if accepted else "")
        report = _report(arguments, session, paths, baseline, accepted)
        run = check_of(session, paths, share_of(*arguments.shard), open_session)
        is_whole = _judge(arguments, session, run, report)
    results = report.results
    for problem in unsupported_pythons(session, edited_under(session, paths)):
        warn(problem)
    if arguments.coverage_file:
        reached = [(session.new.path_of(item.file), item.coverage) for item in results if item.coverage]
        write_coverage(Path(arguments.coverage_file), reached)
    if arguments.summary:
        append_summary(Path(arguments.summary), results, baseline)
    code = api.exit_code(results, arguments.fail_on) if is_whole else INTERRUPTED
    report.finish(code)
    if arguments.scripts and not arguments.json and arguments.format != "jsonl":
        save_scripts((result, api.scripts_of(session, result)) for result in results)
    unchecked = [result for result in results if result.has_unchecked_witness]
    if unchecked and arguments.fail_on != "any" and is_whole:
        obstacle, name = unchecked[0].evidence.obstacle, f"{unchecked[0].file}:{unchecked[0].target}"
        is_late = obstacle is not None and obstacle.kind == "time-limit"
        way_out = "Raise --time-limit." if is_late else "Run `probemark doctor` to see which interpreter is used."
        warn(f"A witness of {name} could not be run, so it may be violated, and this check fails. {way_out}")
    return code


def _judge(arguments: Namespace, session: api.Session, run: api.Check, report: Report) -> bool:
    """Gives the report each result when there is one. Returns False if the user has interrupted that."""
    if arguments.prove:
        from probemark.cli.commands.judging.prove import prove_results

        with ProgressBar("Checking", lambda: (run.done, run.total)):
            searched = list(run.results())
        for result in prove_results(session, searched, arguments):
            report.add(result)
        return True
    try:
        with ProgressBar("Checking", lambda: (run.done, run.total)) as bar:
            for result in results_within(run, session.cancel, arguments.time_limit):
                report.add(result, bar.hidden)
    except KeyboardInterrupt:
        for result in run.unchecked("interrupted"):
            report.add(result)
        return False
    return True


def _report(
    arguments: Namespace, session: api.Session, paths: list[Path], baseline: str, accepted: list[str]
) -> Report:
    """The report in the format that was asked for."""

    def as_json(result: api.Result) -> dict[str, Any]:
        return result_json(result, api.scripts_of(session, result) if arguments.scripts else [])

    def unread() -> list[str]:
        return [file for file in session.edits.data.unclaimed() if is_under(session.new.root / file, paths)]

    about = {"baseline": session.commit} | ({"accepted": accepted} if accepted else {})
    if arguments.json:
        return JsonReport(about, as_json)
    if arguments.format == "jsonl":
        return JsonLinesReport(about, as_json)
    if arguments.format == "text":
        return TextReport(baseline, unread)
    return ReportForCi(arguments.format, session, baseline, arguments.fail_on)
