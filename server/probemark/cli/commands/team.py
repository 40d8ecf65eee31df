"""`merge-check` and `install-hook`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from pathlib import Path

from probemark.cli.terminal.output import print_json, progress
from probemark.cli.terminal.show import INDENT, first_few, say
from probemark.engine.change import Options
from probemark.engine.wording import plural, summary
from probemark.features.gate.hook import install_hook, remove_hook
from probemark.features.merge.branches import read_branches
from probemark.features.merge.merge import STATUSES, Merged, merge_exit_code, open_merge
from probemark.source.layout import project_root

STYLES = {2: "bold red", 3: "magenta", 0: "green"}
MOST_ALIKE = 3


def merge_check(arguments: Namespace) -> int:
    branches = read_branches(project_root(Path.cwd()), arguments.base, arguments.ours, arguments.theirs)
    options, results = Options(arguments.python, budget=arguments.budget, callers_budget=arguments.callers_budget), []
    with open_merge(branches, options) as merge, progress("Merging") as report:
        for result in merge.run():
            results.append(result)
            report(len(results), len(merge.targets))
    results.sort(key=lambda result: list(STATUSES).index(result.status))
    unmerged = sorted(branches.unmerged)
    if arguments.json:
        print_json({**branches.commits, "unmerged": unmerged, "results": [result.as_json() for result in results]})
    else:
        _show_all(results)
        tally = ", ".join(f"{count} {status}" for status, count in Counter(item.status for item in results).items())
        say(f"\n{tally}." if results else "Neither branch affects a function or a class.")
        if unmerged:
            say(f"git cannot merge {', '.join(unmerged)}, so the code that needs them has no merged result.")
    return merge_exit_code(results)


def install(arguments: Namespace) -> int:
    root = project_root(Path.cwd())
    hook = remove_hook(root) if arguments.remove else install_hook(root, arguments.fail_on)
    if arguments.json:
        print_json({"hook": str(hook.path), "installed": not arguments.remove, "kept": hook.kept and str(hook.kept)})
    elif arguments.remove:
        say(f"Took probemark out of {hook.path}." + " The earlier hook is back in its place." * bool(hook.kept))
    else:
        say(f"{hook.path} now judges what is staged." + f" It first runs your own hook, {hook.kept}." * bool(hook.kept))
    return 0


def _show_all(results: list[Merged]) -> None:
    """Many with one message, such as all of a module that does not import, take one entry together."""
    alike: dict[tuple[str, str], list[Merged]] = {}
    for result in results:
        alike.setdefault((result.status, result.message), []).append(result)
    for (status, message), group in alike.items():
        if len(group) > MOST_ALIKE:
            names = first_few([result.target for result in group])
            say((f"{status:<10} ", STYLES[STATUSES[status]]), f"{plural(len(group), 'target')}: {names}")
            say(INDENT, message)
        else:
            for result in group:
                _show(result)


def _show(result: Merged) -> None:
    place = (f"{result.file}:{result.line} ", "dim")
    say((f"{result.status:<10} ", STYLES[STATUSES[result.status]]), place, (result.target, "bold"))
    for conflict in result.conflicts:
        say(INDENT, summary(conflict.input))
        for side, shown in conflict.results.items():
            say(INDENT, (f"  {side:<8}", "dim"), shown)
    if not result.conflicts:
        say(INDENT, result.message)
