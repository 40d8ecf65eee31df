"""A feature that works only while no verdict is waiting."""

import abc
import asyncio
from collections.abc import Callable
from typing import TypeVar

from probemark import api
from probemark.lsp.features.command_runner import CommandRunner
from probemark.lsp.features.feature import Feature
from probemark.lsp.projects.engine_thread import EngineThread
from probemark.lsp.projects.project import Project
from probemark.lsp.projects.snapshot import Snapshot
from probemark.lsp.projects.window import Window

QUIET_SECONDS = 0.5  # Saves come in bursts.

T = TypeVar("T")


class Background(Feature, abc.ABC):
    def __init__(self, window: Window, runner: CommandRunner) -> None:
        super().__init__(window, runner)
        self._engine = EngineThread()  # Its own workers, so that those kept warm for the next save stay.
        self._task: asyncio.Task[None] | None = None

    @abc.abstractmethod
    def has_work(self, project: Project) -> bool:
        """Takes note of the project as it is now, and says whether there is work to do on it."""

    @abc.abstractmethod
    async def work_on(self, project: Project) -> None:
        """Does that work. The next save cancels it."""

    def follow(self, projects: list[Project]) -> None:
        due = [project for project in projects if self.has_work(project)]
        if self.window.is_shut_down or any(project.is_busy for project in projects):
            self.stop()
        elif due and (self._task is None or self._task.done()):
            self._task = self.client.spawn(self._work(due))

    def stop(self) -> None:
        task, self._task = self._task, None
        if task:
            task.cancel()

    def close(self) -> None:
        self._engine.close()

    async def in_sandbox(self, snapshot: Snapshot, work: Callable[[api.Session], T]) -> T:
        return await self._engine.run(snapshot.session, work)

    async def _work(self, projects: list[Project]) -> None:
        await asyncio.sleep(QUIET_SECONDS)
        for project in projects:
            await self.work_on(project)
