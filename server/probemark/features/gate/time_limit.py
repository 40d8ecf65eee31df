"""Ends a check at a time limit, so that what it has found stays and the rest is named."""

import threading
from collections.abc import Iterator

from probemark import api
from probemark.cancel import Cancel, Cancelled


def results_within(check: api.Check, cancel: Cancel, seconds: float | None) -> Iterator[api.Result]:
    """The check's results. Those that are not there after so many seconds are `unverified`. `cancel` is the check's."""
    has_run_out = threading.Event()

    def stop() -> None:
        has_run_out.set()
        cancel.set()

    timer = threading.Timer(min(seconds or threading.TIMEOUT_MAX, threading.TIMEOUT_MAX), stop)
    timer.daemon = True
    timer.start()
    try:
        for result in check.results():
            yield result
            cancel.check()
    except Cancelled:
        if not has_run_out.is_set():
            raise
        yield from check.unchecked("time-limit")
    finally:
        timer.cancel()
