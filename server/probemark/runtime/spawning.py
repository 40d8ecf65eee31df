"""A worker for systems without fork. Its copy is a new interpreter that is sent the same requests."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from probemark import system
from probemark.protocol.file_states import UNSURE, state_of
from probemark.protocol.replies import ImportReply, WorkerReply
from probemark.protocol.requests import PreloadRequest, VersionRequest, WorkerRequest
from probemark.runtime.process import Process, Stop, WorkerLost
from probemark.runtime.scratch import Scratch
from probemark.source.source_file import is_source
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
        self._looks: set[str] = set()  # Its other reads in the project. See `protocol.file_states`.
        self._expected_states: dict[str, str] = {}  # In a copy: those reads' states when it was sent its requests.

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
        """False if it saw other files than its original did: one can be saved while a copy is importing."""
        if not (isinstance(reply, ImportReply) and reply.reads):
            return True
        modules, states = reply.reads.modules, reply.reads.states
        if self.replies_to_skip:
            pairs = ((state, self._expected_states.get(read, state)) for read, state in states.items())
            has_same_looks = all(state == expected or UNSURE in (state, expected) for state, expected in pairs)
            return has_same_looks and all(item in self._imported.get(path, {item}) for path, item in modules.items())
        self._looks = self._looks | set(filter(self._is_look, states))
        self._imported = self._imported | {
            path: {*self._imported.get(path, ()), item} for path, item in modules.items()
        }
        return True

    def _is_look(self, read: str) -> bool:
        path = read.partition(":")[2]
        root = os.path.join(self._version.root, "") if self._version else None
        return root is not None and (path + os.sep).startswith(root) and "-packages" not in path and not is_source(path)

    def _take_spare(self) -> SpawningProcess | None:
        for owner, spare in list(self._usable_spares()):
            owner._spares.remove(spare)
            with contextlib.suppress(WorkerLost):
                if spare.is_running() and spare.take() is None and not spare._is_overtaken():
                    return spare
            spare.close()
        return None

    def _is_overtaken(self) -> bool:
        """Whether it is still importing, and a file that the import looks at has changed since it began."""
        if not self.replies_to_skip:
            return False
        return any(state_of(read) != state for read, state in self._expected_states.items())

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
        copy._imported, copy._looks = self._imported, self._looks
        copy._expected_states |= {read: state_of(read) for read in self._looks - copy._expected_states.keys()}
        for step in [step for step in self._history if step not in copy._history]:
            request = step.request
            if isinstance(request, VersionRequest) and self._version is not None:
                version = self._version.with_files(step.texts) if step.texts else self._version
                request = dataclasses.replace(request, overlay=self._scratch.overlay(version))
            copy._history.append(step)
            copy.send(request)
            copy.replies_to_skip += 1
        return copy
