"""JSON, errors and progress. `rich` is imported only when a person is reading."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


def warn(message: str) -> None:
    print(f"probemark: {message}", file=sys.stderr)


def report_failure(error: Exception, as_json: bool) -> None:
    from probemark.report.errors import error_text  # It imports the engine, which some commands do without.

    warn(message := error_text(error))
    if as_json:
        print_json({"error": message})


@contextlib.contextmanager
def progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal's standard error, gone again when the work is done. Yields `report(done, total)`."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, description=f"{title} {done}/{total}")
