"""Runs batches of inputs in forks of loaded modules, side by side. A fork that dies costs only its present input."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from probemark.cancel import Cancel
from probemark.protocol.observation import Ending, Observation
from probemark.protocol.replies import CallReply, DoneReply, ProgressReply
from probemark.protocol.requests import RunRequest
from probemark.protocol.running import Call, Limits, RunnerSetup
from probemark.protocol.world import WORLD_SECONDS, uses_world
from probemark.runtime.loaded_module import LoadedModule
from probemark.runtime.messages import answers
from probemark.runtime.process import Process, WorkerLost, wait_for

# The worker interrupts an input itself; silence for this much longer means that it cannot.
SILENCE_FACTOR = 4
SILENCE_MARGIN = 1.0
MOST_STALLS = 2
# Waking for each reply would cost more than a quick input does.
MANY_CALLS = 20
GATHER_SECONDS = 0.002

Row = tuple[Observation, ...]  # One call's, from each module.
Task = Callable[[], None]


class Runners:
    """One fork of each module. They see the same inputs in the same order, so leaked state is the same on all."""

    def __init__(self, modules: list[LoadedModule], setups: list[RunnerSetup], cancel: Cancel) -> None:
        self._modules = modules
        self._setups = setups
        self._cancel = cancel
        self._processes: list[Process] = []
        self._stop_at = 0.0
        self.seconds_starting = 0.0  # Spent waiting for forks to be ready. Without `fork`, each takes an import.
        self.history: list[Call] = []  # The inputs that the present forks have run.

    def __enter__(self) -> Runners:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> Runners:
        """Asks for the forks, unless they exist, without waiting for them."""
        if not self._processes:
            for module in self._modules:
                self._processes.append(module.fork())
        return self

    def wait_until_ready(self) -> None:
        started = time.monotonic()
        for process in self.start()._processes:
            process.wait_until_ready(self._cancel)
        self.seconds_starting += time.monotonic() - started

    def run(self, calls: list[Call], limits: Limits, meanwhile: Task | None = None) -> list[Row]:
        """A row for each call, with an observation from each module. Fewer rows if calls keep hanging or time is up.

        `meanwhile` is the caller's own work, done while the forks are busy.
        """
        is_application = self._modules[0].host.launch.application is not None
        if limits.seconds < WORLD_SECONDS and (is_application or any(uses_world(call.setup) for call in calls)):
            limits = dataclasses.replace(limits, seconds=WORLD_SECONDS, total=max(limits.total, WORLD_SECONDS))
        rows: list[tuple[CallReply, ...]] = []
        stalls, self._stop_at = 0, time.monotonic() + limits.total
        while len(rows) < len(calls) and stalls < MOST_STALLS and not (rows and time.monotonic() > self._stop_at):
            rows += self._run_until_lost(calls[len(rows) :], limits, None if rows else meanwhile)
            if any(reply.observation.ending in ("time", "memory") for reply in rows[-1]):
                stalls += 1
        distinct = len(set(self._modules))
        # Forks of one module write to the same scratch folder. A spawned process has its own.
        share_folders = distinct < len(self._modules) and self._modules[0].host.launch.forks
        if share_folders and any(reply.wrote_files for row in rows for reply in row):
            return self._run_copies_in_turn(calls, limits, distinct)
        return [tuple([reply.observation for reply in row]) for row in rows]

    def close(self) -> None:
        """Ends the forks. The next run starts fresh ones."""
        for process in self._processes:
            process.close()
        self._processes, self.history = [], []

    def _run_copies_in_turn(self, calls: list[Call], limits: Limits, distinct: int) -> list[Row]:
        """Runs the calls again with one fork of each module at a time, since its forks share a folder for files."""
        self.close()
        copies = []
        for first in range(0, len(self._modules), distinct):
            with Runners(self._modules[:distinct], self._setups[first : first + distinct], self._cancel) as alone:
                copies.append(alone.run(calls, limits))
        return [tuple(observation for row in rows for observation in row) for rows in zip(*copies, strict=False)]

    def _run_until_lost(self, calls: list[Call], limits: Limits, meanwhile: Task | None) -> list[tuple[CallReply, ...]]:
        """At least one row of replies, and more until a fork is lost or the time is up."""
        try:
            forks = list(zip(self._modules, self._setups, self.start()._processes, strict=True))
            started = time.monotonic()
            for module, setup, process in forks:
                process.wait_until_ready(self._cancel)
                process.send(RunRequest(module.overlay, setup, calls, limits.steps, limits.seconds))
            self.seconds_starting += time.monotonic() - started
            if meanwhile is not None:
                meanwhile()
            # Or a slow start would cut the batch short, which takes another start, and so on.
            self._stop_at += time.monotonic() - started
            patience = limits.seconds * SILENCE_FACTOR + SILENCE_MARGIN
            batches = [_ForkBatch(*fork, calls, patience, time.monotonic() + patience) for fork in forks]
            cut_at = self._wait_for_replies(batches, len(calls))
        except BaseException:
            self.close()
            raise
        self.history += calls
        if cut_at is not None:
            self.close()
        return list(zip(*(batch.replies[:cut_at] for batch in batches), strict=True))

    def _wait_for_replies(self, batches: list[_ForkBatch], count: int) -> int | None:
        """Returns None if every fork finished and can go on, or else the number of calls that all have answered."""
        wanted, is_cut = count, False
        while waiting := [item for item in batches if item.is_open and not (is_cut and len(item.replies) >= wanted)]:
            if any(count - len(batch.replies) > MANY_CALLS for batch in waiting):
                time.sleep(GATHER_SECONDS)
            wait_for([batch.process for batch in waiting], min(batch.deadline for batch in waiting), self._cancel)
            for batch in waiting:
                if not batch.collect():
                    wanted, is_cut, batch.is_open = min(wanted, len(batch.replies)), True, False
            fewest = min(len(batch.replies) for batch in batches)
            if time.monotonic() > self._stop_at and 0 < fewest < wanted:
                wanted, is_cut = fewest, True
        return wanted if is_cut else None


@dataclass
class _ForkBatch:
    """One fork's work on a list of calls."""

    module: LoadedModule
    setup: RunnerSetup
    process: Process
    calls: list[Call]
    patience: float  # The seconds of silence after which the fork counts as hung.
    deadline: float
    replies: list[CallReply] = field(default_factory=list)
    is_open: bool = True

    def collect(self) -> bool:
        """Takes the replies that have arrived. Returns whether the fork is still of use."""
        try:
            while (reply := self.process.take()) is not None:
                self.deadline = time.monotonic() + self.patience
                is_complete = len(self.replies) == len(self.calls)
                if isinstance(reply, CallReply) and not is_complete:
                    self._accept(reply)
                    if reply.is_spoiled or reply.observation.ending == "time":
                        return False
                elif isinstance(reply, DoneReply) and is_complete:
                    self.module.note_libraries(reply.libraries)
                    self.is_open = False
                    return True
                elif not isinstance(reply, ProgressReply):
                    raise WorkerLost
        except WorkerLost:
            self._end_present_call("crashed")
            return False
        if time.monotonic() > self.deadline:
            self._end_present_call("time")
            return False
        return True

    def _accept(self, reply: CallReply) -> None:
        if not answers(reply.observation, self.calls[len(self.replies)]):
            raise WorkerLost
        if reply.reads:
            self.module.reads.note_from_fork(reply.reads)
        self.setup.avoid.extend(reply.avoid)
        self.replies.append(reply)

    def _end_present_call(self, ending: Ending) -> None:
        if len(self.replies) < len(self.calls):
            self.replies.append(CallReply(Observation(ending)))
