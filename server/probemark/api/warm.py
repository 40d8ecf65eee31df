"""Gets the workers ready for the next save of a file."""

import contextlib
import importlib
import re

from probemark.runtime.host import SIMULATION
from probemark.runtime.loaded_module import LoadedModule
from probemark.runtime.process import WorkerLost
from probemark.search.worlds.entries import describe_world
from probemark.session.session import Session

# Outside an application, the simulation is imported when an input first needs it, which a save would wait for.
USES_SERVICES = re.compile(rb"\b(sqlite3|subprocess|urllib\.request|http\.client|smtplib)\b")


def warm_up(session: Session, file: str) -> None:
    """Imports the file's module in both versions, so the project must be trusted. Failures wait for a real check."""
    if session.old.outline(file) and session.new.outline(file):
        with contextlib.suppress(WorkerLost):
            old, new = _load_both(session, file)
            if not old.failure and not new.failure:
                old.prepare()
                if old.host.launch.forks and USES_SERVICES.search(session.new.read(file) or b""):
                    for module in (old, new, *new.ancestors):
                        module.note_libraries([SIMULATION])
                session.pool.keep_ready([old, new])
                if session.application(file):
                    # Its SQL parser is slow to import.
                    importlib.import_module("probemark.search.worlds.world_proposer")
                    describe_world(session, old, file)


def _load_both(session: Session, file: str) -> list[LoadedModule]:
    jobs = [
        session.import_job(session.names[0], file),
        session.import_job(session.names[-1], file, file_being_edited=file),
    ]
    session.pool.drop_unprepared(jobs[-1])
    if jobs[-1].launch.configured_packages:
        return session.pool.load(jobs, session.cancel)
    # One after the other: the second then finds the libraries of the first in the host, and shares their memory.
    return [session.pool.load([job], session.cancel)[0] for job in jobs]
