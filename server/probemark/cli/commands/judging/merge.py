"""`merge-check`."""

from argparse import Namespace
from collections import Counter
from pathlib import Path

from probemark import api
from probemark.cli.terminal.options import options_from
from probemark.cli.terminal.output import print_json
from probemark.cli.terminal.progress import ProgressBar
from probemark.cli.terminal.show import INDENT, first_few, say
from probemark.features.merge.branches import read_branches
from probemark.features.merge.merge import MOST_WARM_MODULES, STATUSES, Merge, Merged, merge_exit_code
from probemark.phrases import plural
from probemark.report.merge import conflict_input, conflict_results, merge_json, merge_message
from probemark.source.layout import project_root

STYLES = {2: "bold red", 3: "magenta", 0: "green"}
MOST_ALIKE = 3


def merge_check(arguments: Namespace) -> int:
    branches = read_branches(project_root(Path.cwd()), arguments.base, arguments.ours, arguments.theirs)
    results, unmerged = [], sorted(branches.unmerged)
    with api.Pool(MOST_WARM_MODULES) as pool, ProgressBar("Merging") as bar:
        merge = Merge(branches, pool, options_from(arguments, callers_budget=arguments.callers_budget))
        for result in merge.run():
            results.append(result)
            bar.report(len(results), len(merge.targets))
    results.sort(key=lambda result: list(STATUSES).index(result[1].status))
    if arguments.json:
        print_json({**branches.commits, "unmerged": unmerged, "results": [merge_json(*result) for result in results]})
    else:
        _show_all(results)
        counts = Counter(merged.status for _, merged in results)
        tally = ", ".join(f"{count} {status}" for status, count in counts.items())
        say(f"\n{tally}." if results else "Neither branch affects a function or a class.")
        if unmerged:
            say(f"git cannot merge {', '.join(unmerged)}, so the code that needs them has no merged result.")
    return merge_exit_code([merged for _, merged in results])


def _show_all(results: list[tuple[api.Place, Merged]]) -> None:
    """Many with one message, such as all of a module that does not import, take one entry together."""
    alike: dict[tuple[str, str], list[tuple[api.Place, Merged]]] = {}
    for place, merged in results:
        alike.setdefault((merged.status, merge_message(place, merged)), []).append((place, merged))
    for (status, message), group in alike.items():
        heading = (f"{status:<10} ", STYLES[STATUSES[status]])
        if len(group) > MOST_ALIKE:
            say(heading, f"{plural(len(group), 'target')}: {first_few([place.name for place, _ in group])}")
            say(INDENT, message)
            continue
        for place, merged in group:
            say(heading, (f"{place.location.file}:{place.location.line} ", "dim"), (place.name, "bold"))
            say(INDENT, conflict_input(merged.conflict) if merged.conflict else message)
            if merged.conflict:
                for side, shown in conflict_results(merged.conflict).items():
                    say(INDENT, (f"  {side:<8}", "dim"), shown)
