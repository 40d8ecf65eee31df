"""Prints single results and surveys, and writes the files that go with results."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from probemark import api
from probemark.cli.terminal.output import print_json, warn
from probemark.cli.terminal.show import coverage_text, say, show_result
from probemark.errors import UserError
from probemark.phrases import clip, line_list
from probemark.report.ci import as_markdown
from probemark.report.results import result_json, survey_message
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


def append_summary(path: Path, results: list[api.Result], baseline: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as stream:
            stream.write(as_markdown(results, baseline))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write.") from None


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
