"""Takes the simulated world through one input, and adds what the call did there to its observation."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..protocol.observation import Failure, Observation
from ..protocol.running import Call
from ..protocol.world import Record
from .observing.counters import StepLimitReached

if TYPE_CHECKING:  # Importing it is slow, and most code needs no world.
    from .simulation.lifecycle import Simulation

# A library raises these when it is used wrongly, or when the world lacks something. No caller counts on them.
ACCIDENTS = frozenset({
    "OperationalError", "ProgrammingError", "InterfaceError", "StatementError", "InvalidRequestError", "FieldError",
    "ArgumentError", "MissingGreenlet", "ImproperlyConfigured", "JSONDecodeError", "MissingSchema", "InvalidURL",
    "NotSupportedError", "SyntaxOrAccessError", "CompileError", "UnsupportedCompilationError",
})  # fmt: skip
WRITERS_OF_SQL = ("django.db.", "django.contrib.postgres.", "sqlalchemy.sql.", "sqlalchemy.dialects.")

SIMULATED = frozenset({
    "django", "flask", "werkzeug", "flask_sqlalchemy", "flask_login", "fastapi", "starlette", "sqlalchemy", "sqlmodel",
    "sqlite3", "requests", "httpx", "aiohttp", "botocore", "boto3", "redis", "celery", "huey", "click", "typer",
    "jinja2",
})  # fmt: skip


class WorldWatch:
    def __init__(self, simulation: Simulation, call: Call, is_on: bool, scrub: Callable[[str], str]) -> None:
        """Without `is_on`, the world is only put back after the input."""
        self.simulation, self.is_on, self._call, self._scrub = simulation, is_on, call, scrub

    def begin(self) -> None:
        self.simulation.begin(self.is_on, is_spying=self._call.operands)

    def begin_again(self) -> None:
        """Lets the input's setup run a second time."""
        self.simulation.end()
        self.begin()

    def end(self, observation: Observation) -> bool:
        """Puts the world back, and says whether the next input can count on it."""
        try:
            self.simulation.end()
        except Exception:
            return False
        return observation.ending != "steps" or not self.simulation.state.sent  # A client may have been cut off.

    def note(
        self,
        observation: Observation,
        value: Any,
        error: BaseException | None,
        failure_of: Callable[[BaseException], Failure],
    ) -> None:
        """Ends the call, and notes its response and what it has stored and sent."""
        state, behavior = self.simulation.state, observation.behavior
        if state.has_sent_too_much:
            raise StepLimitReached
        outcome = self.simulation.end_call(value)
        behavior.response = self._scrubbed(outcome.response)
        behavior.database = {name: self._scrubbed(record) for name, record in outcome.database.items()}
        behavior.sent = list(map(self._scrubbed, outcome.sent))
        trace = state.trace
        if behavior.response or behavior.database or behavior.sent or trace.wants or trace.queries:
            observation.world = trace
        if self._call.show and observation.world:
            observation.story = state.story
        if self.simulation.lacks_postgres and (failure := state.crash or error) and _is_about_sql(failure):
            state.cannot_simulate(f"SQL for postgresql that SQLite does not take ({type(failure).__name__})")
        observation.unsimulated = state.unsimulated
        if any(isinstance(item, OverflowError) and "SQLite" in str(item) for item in (error, state.crash)):
            observation.ending = (
                "unobservable"  # That is a limit of the scratch database, and perhaps not of the real one.
            )
        if state.crash is not None:
            observation.failure = failure_of(state.crash)
            observation.failure.is_deliberate = False
        elif observation.failure and observation.world and error is not None:
            observation.failure.is_deliberate |= _is_an_answer(error)

    def _scrubbed(self, record: Record) -> Record:
        return {name: self._scrub(text) for name, text in record.items()}


def is_simulated(value: Any) -> bool:
    """Whether a value is a framework's, or a client of a service. What is done to it shows in the world."""
    return any(str(cls.__module__).partition(".")[0] in SIMULATED for cls in type(value).__mro__)


def is_plumbing(value: Any) -> bool:
    """Whether a module's variable holds an installed library's object. In an application, that leads to all others."""
    file = getattr(sys.modules.get(str(type(value).__module__)), "__file__", None) or ""
    return "-packages" in file or is_simulated(value)


def _is_about_sql(error: BaseException) -> bool:
    """Whether a library failed by accident while it wrote a query."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return not _is_an_answer(error) and str(frame.f_globals.get("__name__")).startswith(WRITERS_OF_SQL)


def _is_an_answer(error: BaseException) -> bool:
    """Whether a library raised it to tell its caller something, as with `NotFound` or `HTTPError`."""
    kinds = [cls.__name__ for cls in type(error).__mro__]
    is_accident = not ACCIDENTS.isdisjoint(kinds[:1] if type(error).__module__.startswith("sqlalchemy") else kinds)
    return type(error).__module__ != "builtins" and not is_accident
