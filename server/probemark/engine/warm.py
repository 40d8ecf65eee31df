"""Gets the workers ready for the next save of a file."""

from __future__ import annotations

import contextlib

from probemark.analysis.edits import NEW, OLD
from probemark.engine.change import Change
from probemark.runtime.process import WorkerLost


def warm_up(change: Change, file: str) -> None:
    """Imports the file's module in both versions, so the project must be trusted. Failures wait for a real check."""
    if all(version.outline(file) for version in change.versions):
        with contextlib.suppress(WorkerLost):
            # One after the other: the second then finds the libraries of the first in the host.
            (old,) = change.pool.stages([change.load(OLD, file)], change.cancel)
            (new,) = change.pool.stages([change.load(NEW, file, volatile=file)], change.cancel)
            if not old.failure and not new.failure:
                old.prepare()
                change.pool.keep_ready([old, new])
