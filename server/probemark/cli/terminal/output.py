"""JSON, errors and progress. `rich` is imported only when a person is reading."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from probemark.errors import UserError
from probemark.runtime.process import WorkerLost

Report = Callable[[int, int], None]


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2))


def describe_failure(error: Exception) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, WorkerLost):
        return "A worker process was ended from outside, perhaps for lack of memory. Try again."
    if os.environ.get("PROBEMARK_DEBUG"):
        return "".join(traceback.format_exception(error))
    return f"A fault in probemark itself: {error!r}. Run it again with PROBEMARK_DEBUG=1 and report what it prints."


def report_failure(error: Exception, as_json: bool) -> None:
    message = describe_failure(error)
    print(f"probemark: {message}", file=sys.stderr)
    if as_json:
        print_json({"error": message})


@contextlib.contextmanager
def progress(title: str) -> Iterator[Report]:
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
