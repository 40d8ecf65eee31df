"""A worker for systems without fork. Its copy is a new interpreter that is sent the same requests."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from probemark import system
from probemark.protocol.replies import ImportReply, WorkerReply
from probemark.protocol.requests import PreloadRequest, VersionRequest, WorkerRequest
from probemark.runtime.process import Process, Stop, WorkerLost
from probemark.runtime.scratch import Scratch
from probemark.source.version import Version

COPIES_AFTER_A_PAUSE = 5  # One is patched, one describes, one searches and two confirm.

Start = Callable[[], tuple[system.WorkerConnection, int, Stop]]


@dataclass(frozen=True, eq=False)
class _Step:
    """A request that has altered a process, with the texts that it saw of the files that may have changed since."""

    request: WorkerRequest
    texts: Mapping[str, bytes | None]


class SpawningProcess(Process):
    """Copies are started ahead. A spare of the process that this one was copied from needs only the last few steps."""

    def __init__(self, start: Start, scratch: Scratch) -> None:
        super().__init__(*start())
        self._start, self._scratch = start, scratch
        self._parent: SpawningProcess | None = None
        self._history: list[_Step] = []
        self._spares: list[SpawningProcess] = []
        self._version: Version | None = None
        self._texts: Mapping[str, bytes | None] = {}
        self._imported: dict[str, set[str]] = {}  # The digests of each module that it has imported or patched.

    def copy(self) -> Process:
        copy = self._caught_up(self._take_spare() or SpawningProcess(self._start, self._scratch))
        copy._parent, copy._version, copy._texts = self, self._version, self._texts
        # The last spare of each process goes unused, which only an idle core can afford.
        if system.has_spare_core() and next(self._usable_spares(), None) is None:
            self.stock(1)
        return copy

    def alter(self, request: WorkerRequest) -> None:
        self._history.append(_Step(request, self._texts))
        self.send(request)

    def bring_along(self, count: int) -> None:
        self._spares = list(filter(None, (self._take_spare() for _ in range(count))))
        self.stock(len(self._spares))

    def use_version(self, version: Version, texts: Mapping[str, bytes | None]) -> None:
        self._version, self._texts = version, texts

    def stock(self, count: int) -> None:
        while len(self._spares) > count:
            self._spares.pop().close()
        self._spares += (SpawningProcess(self._start, self._scratch) for _ in range(count - len(self._spares)))
        for spare in self._spares:
            with contextlib.suppress(WorkerLost):  # It is passed over when it is wanted.
                self._caught_up(spare)

    def close(self) -> None:
        self.stock(0)
        super().close()

    def _accepts(self, reply: WorkerReply) -> bool:
        """False if it imported another text than its original did: a file can be saved while a copy is importing."""
        modules = reply.reads.modules if isinstance(reply, ImportReply) and reply.reads else {}
        if self.replies_to_skip:
            return all(digest in self._imported.get(path, {digest}) for path, digest in modules.items())
        self._imported = self._imported | {
            path: {*self._imported.get(path, ()), item} for path, item in modules.items()
        }
        return True

    def _take_spare(self) -> SpawningProcess | None:
        for owner, spare in list(self._usable_spares()):
            owner._spares.remove(spare)
            with contextlib.suppress(WorkerLost):
                if spare.is_running() and spare.take() is None:
                    return spare
            spare.close()
        return None

    def _usable_spares(self) -> Iterator[tuple[SpawningProcess, SpawningProcess]]:
        """Its own and its ancestors' spares that have imported the project, and done nothing that it has not."""
        owner: SpawningProcess | None = self
        while owner is not None:
            for spare in owner._spares:
                steps = [step for step in spare._history if not isinstance(step.request, PreloadRequest)]
                if owner is self or (steps and all(step in self._history for step in steps)):
                    yield owner, spare
            owner = owner._parent

    def _caught_up(self, copy: SpawningProcess) -> SpawningProcess:
        """Sends a copy the requests that it has not had yet, and returns it."""
        copy._imported = self._imported
        for step in [step for step in self._history if step not in copy._history]:
            request = step.request
            if isinstance(request, VersionRequest) and self._version is not None:
                version = self._version.with_files(step.texts) if step.texts else self._version
                request = dataclasses.replace(request, overlay=self._scratch.overlay(version))
            copy._history.append(step)
            copy.send(request)
            copy.replies_to_skip += 1
        return copy
