"""Results in the format that was asked for."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from probemark import api
from probemark.cli.terminal.output import print_json, warn
from probemark.cli.terminal.show import INDENT, STYLES, coverage_text, first_few, say, show_result, verdict_label
from probemark.errors import UserError
from probemark.phrases import clip, line_list, plural
from probemark.report.ci import Places, as_annotations, as_markdown, as_sarif
from probemark.report.results import message, result_json, survey_message
from probemark.source.source_file import SUFFIX


def print_result(result: api.Result, as_json: bool, scripts: Sequence[str] = ()) -> int:
    """Prints the one result of a command, and returns its exit code."""
    if as_json:
        print_json(result_json(result, scripts))
    else:
        show_result(result)
        save_scripts([(result, scripts)])
    return api.EXIT_CODES[result.verdict]


def save_scripts(found: Iterable[tuple[api.Result, Sequence[str]]]) -> None:
    """Writes the scripts of results into a new temporary folder, and says where that is."""
    named = [(result.target.strip("<>"), script) for result, scripts in found for script in scripts]
    if named:
        folder = Path(tempfile.mkdtemp(prefix="probemark-scripts-"))
        for number, (target, script) in enumerate(named, 1):
            (folder / f"{number}-{target}{SUFFIX}").write_text(script, encoding="utf-8")
        warn(f"The scripts are in {folder}. Run one with the project's Python, from the root of either version.")


def print_report(
    form: str, results: list[api.Result], baseline: str, fail_on: str, unread: list[str], places: Places
) -> None:
    if form == "text":
        show_results(results, baseline, unread)
    elif form == "sarif":
        print_json(as_sarif(results, fail_on, places))
    else:
        sys.stdout.write(
            as_markdown(results, baseline) if form == "markdown" else as_annotations(results, fail_on, places)
        )


def append_summary(path: Path, results: list[api.Result], baseline: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as stream:
            stream.write(as_markdown(results, baseline))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write.") from None


def show_results(results: list[api.Result], baseline: str, unread: Sequence[str] = ()) -> None:
    """Shows the gravest first. Users of an edit that were left out, or show no difference, take one line together.

    `unread` are the files that differ, are no code, and have no result.
    """
    if unread:
        say(
            (
                f"Not judged, since no code is known to read them: {first_few([*unread])}",
                "dim",
            )
        )
    if not results:
        say(f"No function or class is affected by {'any other' if unread else 'an'} edit since {baseline}.")
        return
    left_out, quiet = [], []
    for result in sorted(results, key=lambda item: (list(STYLES).index(item.verdict), item.cause is not None)):
        if result.rule == "left-out":
            left_out.append(result)
        elif result.verdict == "same" and result.cause:
            quiet.append(result.target)
        else:
            show_result(result)
    if left_out:
        say(verdict_label("unverified"), first_few([result.target for result in left_out]))
        say(INDENT, message(left_out[0]))
    if quiet:
        say(verdict_label("same"), f"{plural(len(quiet), 'user')} of the edited code: {first_few(quiet)}")
    counts = Counter[str](result.verdict for result in results)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in STYLES if verdict in counts)
    say(f"\n{tally}, against {baseline}.")


def show_survey(survey: api.Survey) -> None:
    say((survey.address, "bold") if survey.address else (survey_message(survey), "magenta"))
    if survey.ledger_hash:
        say((f"evidence {survey.ledger_hash}", "dim"))
    if coverage := coverage_text(survey.coverage):
        place = survey.target.location
        say((f"{place.file}:{place.line} {survey.target.name} · {coverage}", "dim"))
    if survey.coverage.unreached_lines:
        say((f"not reached: {line_list(survey.coverage.unreached_lines)}", "magenta"))
    for example in survey.examples:
        say("  ", example.input.summary, (" → ", "dim"), (clip(example.outcome.notation), "cyan"))
