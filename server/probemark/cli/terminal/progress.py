"""Progress on standard error. `rich` is imported only when a person is reading."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

FIRST_LINE_SECONDS, LINE_SECONDS = 2.0, 5.0


class ProgressBar:
    """Tells on standard error how far some work is: in a bar on a terminal, and elsewhere in a line now and then."""

    def __init__(self, title: str) -> None:
        self._title = self._text = title
        self._bar: Bar | None = None
        self._has_ended = threading.Event()

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, TextColumn, TimeElapsedColumn
            from rich.progress import Progress as Bar

            columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
            self._bar = Bar(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(self._title, total=None)
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended.set()
        if self._bar:
            self._bar.stop()

    def report(self, done: int, total: int) -> None:
        """Only work that reports is told of in lines."""
        is_first, self._text = self._text == self._title, f"{self._title} {done}/{total}"
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=done, total=total or None, description=self._text)
        elif is_first:
            threading.Thread(target=self._write_lines, daemon=True).start()

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Takes the bar away while something else is printed."""
        if self._bar:
            self._bar.stop()
        yield
        if self._bar:
            self._bar.start()

    def _write_lines(self) -> None:
        started, pause = time.monotonic(), FIRST_LINE_SECONDS
        while not self._has_ended.wait(pause):
            sys.stderr.write(f"probemark: {self._text} ({time.monotonic() - started:.0f} s)\n")
            pause = LINE_SECONDS
