"""Work for when no save is waiting: warm workers for the next save, and surveys for the lenses of unedited targets."""

import asyncio
import functools
import gc
import logging
from collections.abc import Callable
from typing import TypeVar

from probemark import api
from probemark.analysis.graph import Symbol
from probemark.errors import UserError
from probemark.lsp.editor.client import Client
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.state import ProjectState
from probemark.report.errors import error_text

SURVEY_SECONDS = 0.15
MOST_SURVEYS_PER_FILE = 40
MOST_SURVEYED_FILES = 8
QUIET_SECONDS = 0.3  # Saves come in bursts.
WARMING_GRACE_SECONDS = 1.0

T = TypeVar("T")

log = logging.getLogger(__name__)


class IdleWork:
    def __init__(self, client: Client, engine: EngineThread) -> None:
        self._client, self._engine = client, engine
        self._task: asyncio.Task[None] | None = None
        self._warming: tuple[ProjectState, str] | None = None

    def resume(self, states: list[ProjectState]) -> None:
        """Starts the work, unless it is under way. `states` has the project that was used last first."""
        if self._task is None:
            self._task = self._client.spawn(self._work(states))

    def pause(self, busy: ProjectState) -> None:
        task, self._task = self._task, None
        if task and self._warming and self._warming[0] is busy and [self._warming[1]] == busy.open_files[:1]:
            # The save needs these very imports, and would only start them again.
            asyncio.get_running_loop().call_later(WARMING_GRACE_SECONDS, task.cancel)
        elif task:
            task.cancel()

    async def _work(self, states: list[ProjectState]) -> None:
        files = [(state, file) for state in states for file in state.open_files if _may_run(state, file)]
        if not files:
            return
        await self._warm(*files[0])
        await asyncio.sleep(QUIET_SECONDS)
        if self._task is not asyncio.current_task():
            return
        gc.collect()  # The trees of earlier saves are cycles, and would otherwise go in the middle of a later one.
        surveyed = [await self._survey_file(*entry) for entry in files[:MOST_SURVEYED_FILES]]
        if any(surveyed):  # That may have pushed the warm workers out of the pool.
            await self._warm(*files[0])

    async def _warm(self, state: ProjectState, file: str) -> None:
        self._warming = warming = (state, file)
        try:
            await self._attempt(state, functools.partial(api.warm_up, file=file))
        finally:
            if self._warming is warming:
                self._warming = None

    async def _survey_file(self, state: ProjectState, file: str) -> bool:
        saved = state.saved_file(file)
        targets = saved.outline.targets()[:MOST_SURVEYS_PER_FILE] if saved and saved.outline else []
        wanted = [symbol for name in targets if _lacks_address(state, symbol := Symbol(file, name))]
        for symbol in wanted:
            state.surveys[symbol] = await self._attempt(state, functools.partial(_survey, symbol=symbol))
            self._client.refresh_lenses()
        return bool(wanted)

    async def _attempt(self, state: ProjectState, step: Callable[[api.Session], T]) -> T | None:
        if state.snapshot is None:
            return None
        try:
            return await self._engine.run(state.snapshot.session, step)
        except UserError as error:
            self._client.say_once(error_text(error))
        except api.WorkerLost:
            pass  # The next save asks again.
        except Exception:
            log.exception("background work in %s failed", state.root)
        return None


def _may_run(state: ProjectState, file: str) -> bool:
    saved = state.saved_file(file)
    return bool(state.is_trusted and saved and saved.outline)


def _lacks_address(state: ProjectState, symbol: Symbol) -> bool:
    result = state.result(symbol)
    return symbol not in state.surveys and (result is None or result.verdict == "added")


def _survey(session: api.Session, symbol: Symbol) -> api.Survey | None:
    if session.directives(symbol).ignore:
        return None
    usual = session.budget(symbol.file)
    return api.survey(session, symbol, usual.times(SURVEY_SECONDS / usual.size))
