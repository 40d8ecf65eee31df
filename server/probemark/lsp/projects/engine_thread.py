"""The one thread that may use the worker pool."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from probemark import api
from probemark.cancel import Cancel

IDLE_SECONDS = 300

T = TypeVar("T")


class EngineThread:
    """Work comes in small steps, first come first served, so that projects take turns."""

    def __init__(self) -> None:
        self.pool = api.Pool(follows_saves=True)
        self._thread = ThreadPoolExecutor(1, "engine")
        self._idle_timer: asyncio.TimerHandle | None = None

    async def run(self, session: api.Session, work: Callable[[api.Session], T]) -> T:
        """Does `work` in one step, with this thread's workers. It is cancelled with the caller's task."""
        job = session.for_job(pool=self.pool)
        return await self.call(lambda: work(job), job.cancel)

    async def call(self, step: Callable[[], T], cancel: Cancel) -> T:
        """Takes one step. Cancelling the caller's task sets `cancel`, which stops it."""
        loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._thread, step)
        except asyncio.CancelledError:
            cancel.set()
            raise
        finally:
            if self._idle_timer:
                self._idle_timer.cancel()
            self._idle_timer = loop.call_later(IDLE_SECONDS, self._thread.submit, self.pool.close)

    def close(self) -> None:
        self._thread.submit(self.pool.close)
        self._thread.shutdown()
