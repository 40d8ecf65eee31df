"""Work for when no save is waiting: warm workers for the next save, and surveys for the lenses of unedited targets."""

from __future__ import annotations

import asyncio
import functools
import logging
from collections.abc import Callable
from typing import TypeVar

from probemark.analysis.directives import directives_for
from probemark.analysis.edits import NEW
from probemark.analysis.graph import Symbol
from probemark.engine.caching.cache import Cache
from probemark.engine.change import Change
from probemark.engine.result import Survey
from probemark.engine.survey import survey
from probemark.engine.warm import warm_up
from probemark.errors import UserError
from probemark.lsp.editor.client import Client
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.state import State
from probemark.runtime.process import WorkerLost

SURVEY_BUDGET = 0.15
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
        self._warming: tuple[State, str] | None = None

    def resume(self, states: list[State]) -> None:
        """The project that was used last comes first."""
        if self._task is None:
            self._task = self._client.spawn(self._work(states))

    def pause(self, busy: State) -> None:
        task, self._task = self._task, None
        if task and self._warming and self._warming[0] is busy and [self._warming[1]] == busy.open_files[:1]:
            # The save needs these very imports, and would only start them again.
            asyncio.get_running_loop().call_later(WARMING_GRACE_SECONDS, task.cancel)
        elif task:
            task.cancel()

    async def _work(self, states: list[State]) -> None:
        files = [(state, file) for state in states for file in state.open_files if _may_run(state, file)]
        if not files:
            return
        await self._warm(*files[0])
        await asyncio.sleep(QUIET_SECONDS)
        if self._task is not asyncio.current_task():
            return
        surveyed = [await self._survey_file(*entry) for entry in files[:MOST_SURVEYED_FILES]]
        if any(surveyed):  # That may have pushed the warm workers out of the pool.
            await self._warm(*files[0])

    async def _warm(self, state: State, file: str) -> None:
        self._warming = warming = (state, file)
        try:
            await self._attempt(state, functools.partial(warm_up, file=file))
        finally:
            if self._warming is warming:
                self._warming = None

    async def _survey_file(self, state: State, file: str) -> bool:
        saved = state.saved_file(file)
        targets = saved.outline.targets()[:MOST_SURVEYS_PER_FILE] if saved and saved.outline else []
        wanted = [symbol for name in targets if _lacks_address(state, symbol := Symbol(file, name))]
        for symbol in wanted:
            found = await self._attempt(state, functools.partial(_survey, symbol=symbol))
            state.add_survey(symbol, found)
            self._client.refresh_lenses()
        return bool(wanted)

    async def _attempt(self, state: State, step: Callable[[Change], T]) -> T | None:
        if state.snapshot is None:
            return None
        change = state.snapshot.fresh_change()
        try:
            return await self._engine.call(functools.partial(step, change), change.cancel)
        except UserError as error:
            self._client.say_once(str(error))
        except WorkerLost:
            pass  # The next save asks again.
        except Exception:
            log.exception("background work in %s failed", state.root)
        return None


def _may_run(state: State, file: str) -> bool:
    saved = state.saved_file(file)
    return bool(state.snapshot and state.snapshot.is_trusted and saved and saved.outline)


def _lacks_address(state: State, symbol: Symbol) -> bool:
    result = state.result(symbol)
    return symbol not in state.surveys and (result is None or result.verdict == "added")


def _survey(change: Change, symbol: Symbol) -> Survey | None:
    if directives_for(change.edits.graphs[NEW], symbol, change.settings(symbol.file)).ignore:
        return None
    return Cache(change).answer("survey", symbol, lambda seen: (survey(seen, symbol, budget=SURVEY_BUDGET),))[0]
