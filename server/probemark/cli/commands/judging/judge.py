"""`check`, `diff` and `hash`."""

import os
from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json, progress, warn
from probemark.cli.terminal.reports import append_summary, print_report, print_result, save_scripts, show_survey
from probemark.cli.terminal.show import say
from probemark.errors import UserError
from probemark.features.gate.places import edited_places
from probemark.features.gate.shards import share_of
from probemark.ledger.accepted import accepted_sources
from probemark.report.coverage_data import write_coverage
from probemark.report.results import result_json, survey_json
from probemark.source.git import STAGED
from probemark.source.layout import project_root
from probemark.source.required_python import why_unsupported


def check(arguments: Namespace) -> int:
    if arguments.json and arguments.format != "text":
        raise UserError(f"--json and --format {arguments.format} both want standard output. Give one of them.")
    paths = [path for name in arguments.paths for path in _meanings(Path(name))]
    start = next(filter(os.path.isdir, (paths[0], *paths[0].parents)), paths[0]) if paths else Path.cwd()
    options = options_from(
        arguments, baseline=arguments.base, callers_budget=arguments.callers_budget, cache=not arguments.no_cache
    )
    with api.Pool() as pool:
        session = open_edits(pool, start, options, STAGED if arguments.staged else arguments.head)
        results = judge_edits(session, paths, share_of(*arguments.shard))
        if arguments.prove:
            from probemark.cli.commands.judging.prove import prove_results

            results = prove_results(session, results, arguments)
    scripts = [api.scripts_of(session, result) if arguments.scripts else [] for result in results]
    for problem in _unsupported_pythons(session, _edited_under(session, paths)):
        warn(problem)
    if arguments.coverage_file:
        reached = [(session.new.path_of(item.file), item.coverage) for item in results if item.coverage]
        write_coverage(Path(arguments.coverage_file), reached)
    accepted = [] if arguments.head else sorted(accepted_sources(session.new.root, session.commit or ""))
    baseline = baseline_name(session)
    if accepted:
        baseline += f" and the accepted changes in {', '.join(accepted)}"
    if arguments.summary:
        append_summary(Path(arguments.summary), results, baseline)
    if arguments.json:
        found = list(map(result_json, results, scripts))
        print_json({"baseline": session.commit, "results": found} | ({"accepted": accepted} if accepted else {}))
    else:
        judged = {result.file for result in results}
        unread = [
            file
            for file in session.edits.data.unclaimed()
            if file not in judged and _is_under(session.new.root / file, paths)
        ]
        places = edited_places(session, results) if arguments.format in ("sarif", "github") else {}
        print_report(arguments.format, results, baseline, arguments.fail_on, unread, places)
        save_scripts(zip(results, scripts, strict=True))
    unchecked = [f"{result.file}:{result.target}" for result in results if result.has_unchecked_witness]
    if unchecked and arguments.fail_on != "any":
        way_out = "Run `probemark doctor` to see which interpreter is used."
        warn(f"A witness of {unchecked[0]} could not be run, so it may be violated, and this check fails. {way_out}")
    return api.exit_code(results, arguments.fail_on)


def diff(arguments: Namespace) -> int:
    with api.Pool() as pool, progress("Comparing"):
        old, new = api.locate_pair(arguments.old, arguments.new)
        session = api.open_pair(old, new, pool, options_from(arguments))
        result = api.judge(session, new[1])
    return print_result(result, arguments.json, api.scripts_of(session, result) if arguments.scripts else [])


def address(arguments: Namespace) -> int:
    with api.Pool() as pool, progress("Probing"):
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


def open_edits(pool: api.Pool, folder: Path, options: api.Options, head: str | None = None) -> api.Session:
    """A session over the baseline of a folder's project and its work tree, or `head` in place of that."""
    workspace = api.Workspace(project_root(folder), pool)
    if head:
        return workspace.between(options.baseline or "HEAD", head, options)
    return workspace.against_git(options, folder=folder)


def baseline_name(session: api.Session) -> str:
    return session.options.baseline or f"commit {(session.commit or '')[:8]}"


def judge_edits(
    session: api.Session, paths: Sequence[Path] = (), is_ours: Callable[[Symbol], bool] = lambda _: True
) -> list[api.Result]:
    """Checks the edits and the witnesses under `paths`, or all of them, with a progress bar."""
    root, results = session.new.root, []

    def is_in_scope(file: str) -> bool:
        return _is_under(root / file, paths)

    run = api.Check(session, _edited_under(session, paths), is_in_scope, is_ours, is_in_scope)
    with progress("Checking") as report:
        for result in run.results():
            results.append(result)
            report(run.done, run.total)
    return results


def _meanings(path: Path) -> list[Path]:
    """The real path. A link inside the same project stands for itself too, since it may be what was edited."""
    if not os.path.islink(path):
        return [path.resolve()]
    real, link = Path(os.path.realpath(path)), path.parent.resolve() / path.name
    if not os.path.exists(real):
        return [link]
    return [real, link] if link.is_relative_to(project_root(real)) else [real]


def _edited_under(session: api.Session, paths: Sequence[Path]) -> list[str]:
    """The edited files that are under `paths`, or read data there. One that is named outright is never excluded."""
    root, edited = session.new.root, session.edited_files
    for path in paths:
        if not path.is_relative_to(root):
            raise UserError(f"{path} is outside the project at {root}. Check one project at a time.")
        differing = (*session.old.overlay, *session.old.gaps)
        if not os.path.lexists(path) and not any((root / file).is_relative_to(path) for file in differing):
            raise UserError(f"There is no file or folder {path}. Give a path from the current folder, {Path.cwd()}.")
    return [
        file
        for file in edited
        if any(_is_under(root / name, paths) for name in (file, *session.edits.data.named_in(file)))
        and (root / file in paths or session.is_judged(file))
    ]


def _is_under(path: Path, paths: Sequence[Path]) -> bool:
    return not paths or any(map(path.is_relative_to, paths))


def _unsupported_pythons(session: api.Session, files: list[str]) -> list[str]:
    """A warning for each interpreter of these files that their project does not support."""
    root = session.new.root
    folders = {(root / file).parent: file for file in files if not session.new.syntax_error(file)}
    problems = (why_unsupported(session.interpreter(file).executable, folder, root) for folder, file in folders.items())
    return sorted(set(filter(None, problems)))
