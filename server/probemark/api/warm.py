"""Gets the workers ready for the next save of a file."""

import contextlib
import importlib

from probemark.runtime.process import WorkerLost
from probemark.search.worlds.entries import describe_world
from probemark.session.session import Session


def warm_up(session: Session, file: str) -> None:
    """Imports the file's module in both versions, so the project must be trusted. Failures wait for a real check."""
    if session.old.outline(file) and session.new.outline(file):
        with contextlib.suppress(WorkerLost):
            # One after the other: the second then finds the libraries of the first in the host.
            (old,) = session.pool.load([session.import_job(session.names[0], file)], session.cancel)
            (new,) = session.pool.load(
                [session.import_job(session.names[-1], file, file_being_edited=file)], session.cancel
            )
            if not old.failure and not new.failure:
                old.prepare()
                session.pool.keep_ready([old, new])
                if session.application(file):
                    importlib.import_module(
                        "probemark.search.worlds.world_proposer"
                    )  # Its SQL parser is slow to import.
                    describe_world(session, old, file)
