"""A check's results in the format that was asked for."""

from __future__ import annotations

import sys
from pathlib import Path

from probemark.cli.terminal.output import print_json
from probemark.engine.result import Result
from probemark.errors import UserError
from probemark.report.ci import as_annotations, as_markdown, as_sarif


def print_report(form: str, results: list[Result], baseline: str, fail_on: str) -> None:
    if form == "text":
        from probemark.cli.terminal.show import show_results

        show_results(results, baseline)
    elif form == "sarif":
        print_json(as_sarif(results, fail_on))
    else:
        text = as_markdown(results, baseline) if form == "markdown" else as_annotations(results, fail_on)
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))


def append_summary(path: Path, results: list[Result], baseline: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as stream:
            stream.write(as_markdown(results, baseline))
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Name a file in a folder that you can write.") from None
