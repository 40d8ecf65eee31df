"""Progress on standard error. `rich` is imported only when a person is reading."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

LOOK_SECONDS, FIRST_LINE_SECONDS, LINE_SECONDS = 0.2, 2.0, 5.0


class ProgressBar:
    """Tells on standard error how far some work is: in a bar on a terminal, and elsewhere in a line now and then."""

    def __init__(self, title: str, counts: Callable[[], tuple[int, int]] | None = None) -> None:
        """`counts` is asked all along how much is done, and of how much. Only such work is told of in lines."""
        self._title, self._counts = title, counts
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
        if self._counts:
            threading.Thread(target=self._follow, args=(self._counts,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended.set()
        if self._bar:
            self._bar.stop()

    def report(self, done: int, total: int) -> None:
        if self._bar and total:
            description = f"{self._title} {done}/{total}"
            self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=description)

    @contextlib.contextmanager
    def hidden(self) -> Iterator[None]:
        """Takes the bar away while something else is printed."""
        if self._bar:
            self._bar.stop()
        yield
        if self._bar:
            self._bar.start()

    def _follow(self, counts: Callable[[], tuple[int, int]]) -> None:
        started, next_line = time.monotonic(), FIRST_LINE_SECONDS
        while not self._has_ended.wait(LOOK_SECONDS):
            (done, total), seconds = counts(), time.monotonic() - started
            self.report(done, total)
            if not self._bar and seconds >= next_line:
                sys.stderr.write(f"probemark: {done} of {total} checked after {seconds:.0f} s\n")
                next_line = seconds + LINE_SECONDS
