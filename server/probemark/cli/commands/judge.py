"""`check`, `diff` and `hash`."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.reports import append_summary, print_report
from probemark.engine.change import Change, Options
from probemark.engine.check import Check, Share, everything
from probemark.engine.coverage_data import write_coverage
from probemark.engine.pair import diff_targets, hash_target, locate_target
from probemark.engine.result import EXIT_CODES, Result, exit_code
from probemark.engine.witnessing.witnesses import Witnesses
from probemark.engine.workspace import Workspace
from probemark.errors import UserError
from probemark.features.gate.shards import share_of
from probemark.features.prove.deep import improvements
from probemark.ledger.accepted import accepted_sources
from probemark.runtime.pool import Pool
from probemark.source.git import STAGED
from probemark.source.layout import project_root
from probemark.source.required_python import why_unsupported


def check(arguments: Namespace) -> int:
    if arguments.json and arguments.format != "text":
        raise UserError(f"--json and --format {arguments.format} both want standard output. Give one of them.")
    share = share_of(*arguments.shard) if arguments.shard else everything
    paths = [Path(name).resolve() for name in arguments.paths]
    start = (
        next((folder for folder in (paths[0], *paths[0].parents) if folder.is_dir()), paths[0]) if paths else Path.cwd()
    )
    limits = {"budget": arguments.budget, "callers_budget": arguments.callers_budget}
    options = Options(arguments.python, baseline=arguments.base, cache=not arguments.no_cache, **limits)
    with Pool() as pool:
        workspace = Workspace(project_root(start), pool)
        if head := STAGED if arguments.staged else arguments.head:
            change = workspace.between(arguments.base or "HEAD", head, options)
        else:
            change = workspace.against_git(options, folder=start)
        files = files_under(change, paths)
        results = judge_files(change, files, paths, share)
        if arguments.prove:
            from probemark.cli.commands.prove import with_proofs

            results = with_proofs(change, results, arguments)
    for problem in _unsupported_pythons(change, files):
        print(f"probemark: {problem}", file=sys.stderr)
    if arguments.coverage_file:
        reached = [(change.versions[NEW].path_of(item.file), item.coverage) for item in results if item.coverage]
        write_coverage(Path(arguments.coverage_file), reached)
    accepted = sorted(accepted_sources(change.versions[NEW].root, change.commit or "")) if not arguments.head else []
    baseline = arguments.base or f"commit {(change.commit or '')[:8]}"
    baseline += f" and the accepted changes in {', '.join(accepted)}" * bool(accepted)
    if arguments.summary:
        append_summary(Path(arguments.summary), results, baseline)
    if arguments.json:
        found = [result.as_json() for result in results]
        print_json({"baseline": change.commit, "results": found} | ({"accepted": accepted} if accepted else {}))
    else:
        print_report(arguments.format, results, baseline, arguments.fail_on)
    return exit_code(results, arguments.fail_on)


def _unsupported_pythons(change: Change, files: list[str]) -> list[str]:
    root = change.versions[NEW].root
    folders = {(root / file).parent: file for file in files if not change.versions[NEW].syntax_error(file)}
    problems = (why_unsupported(change.interpreter(file).executable, folder, root) for folder, file in folders.items())
    return sorted(set(filter(None, problems)))


def judge_files(
    change: Change, files: list[str], paths: Sequence[Path] = (), share: Share = everything
) -> list[Result]:
    """The witnesses under `paths`, or all of them, are run whether or not their targets were edited."""

    def is_wanted(file: str) -> bool:
        return not paths or any(map((change.versions[NEW].root / file).is_relative_to, paths))

    results, run = list[Result](), Check(change, files, share)
    with progress("Checking") as report:
        for result in Witnesses(change).over(run.run(), is_wanted):
            results += [result] * share(Symbol(result.file, result.target))
            report(run.done, run.total)
        better = dict(improvements(change, results))
    return [better.get(result, result) for result in results]


def diff(arguments: Namespace) -> int:
    with Pool() as pool, progress("Comparing"):
        result = diff_targets(arguments.old, arguments.new, pool, Options(arguments.python, budget=arguments.budget))
    if arguments.json:
        print_json(result.as_json())
    else:
        from probemark.cli.terminal.show import show_result

        show_result(result)
    return EXIT_CODES[result.verdict]


def address(arguments: Namespace) -> int:
    with Pool() as pool, progress("Probing"):
        survey = hash_target(arguments.target, pool, Options(arguments.python, budget=arguments.budget))
        pushed = None
        if arguments.push and survey.address:
            from probemark.cli.commands.registry import push

            pushed = push(arguments, pool, survey.address)
    if arguments.coverage_file:
        source = locate_target(arguments.target)[0].path_of(survey.file)
        write_coverage(Path(arguments.coverage_file), [(source, survey.coverage)])
    if arguments.json:
        print_json(survey.as_json() | ({"pushed": pushed} if arguments.push else {}))
    else:
        from probemark.cli.terminal.show import say, show_survey

        show_survey(survey)
        if arguments.push:
            say(f"Pushed to {pushed}." if pushed else "Without an address, nothing was pushed.")
    return 0 if survey.address else EXIT_CODES["unverified"]


def files_under(change: Change, paths: list[Path]) -> list[str]:
    """A file that is named outright is judged even if the settings exclude it."""
    root = change.versions[0].root
    edited = {root / file: file for file in change.files}
    data = {file: [root / name for name in change.edits.data.named_in(file)] for file in edited.values()}
    for path in paths:
        if not path.is_relative_to(root):
            raise UserError(f"{path} is outside the project at {root}. Check one project at a time.")
        if not path.exists() and not any(file.is_relative_to(path) for file in edited):
            raise UserError(f"There is no file or folder {path}. Give a path from the current folder, {Path.cwd()}.")
    inside = (
        path
        for path, file in edited.items()
        if not paths or any(item.is_relative_to(wanted) for wanted in paths for item in (path, *data[file]))
    )
    return [edited[path] for path in inside if path in paths or change.is_judged(edited[path])]
