"""Runs batches of inputs in forks of stages, side by side. A fork that dies costs only the input that it was on."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from types import TracebackType

from probemark.cancel import Cancel
from probemark.runtime.loaded_module import LoadedModule
from probemark.runtime.messages import is_run_reply, libraries_in
from probemark.runtime.process import Message, Process, WorkerLost, wait_for

# The worker interrupts an input itself; silence for this much longer means that it cannot.
SILENCE_FACTOR = 4
SILENCE_MARGIN = 1.0
MOST_STALLS = 2
# Waking for each reply would cost more than a quick input does.
MANY = 20
GATHER_SECONDS = 0.002


@dataclass(frozen=True)
class Limits:
    steps: int
    seconds: float  # Of processor time, for each input.
    total: float = 1.5  # By the wall clock, for a batch. Its first input is always waited for.


@dataclass
class _Lane:
    process: Process
    deadline: float
    replies: list[Message] = field(default_factory=list)
    open: bool = True


class Runners:
    """One fork of each stage. They see the same inputs in the same order, so leaked state is the same on all."""

    def __init__(self, stages: list[LoadedModule], requests: list[Message], cancel: Cancel) -> None:
        self._stages = stages
        self._requests = requests
        self._cancel = cancel
        self._processes: list[Process] = []
        self._stop_at = 0.0
        self.history: list[Message] = []  # The inputs that the present forks have run.

    def __enter__(self) -> Runners:
        return self

    def __exit__(self, _kind: object, _error: object, _traceback: TracebackType | None) -> None:
        self.close()

    def start(self) -> Runners:
        if not self._processes:
            for stage in self._stages:
                self._processes.append(stage.fork())
        return self

    def run(
        self, inputs: list[Message], limits: Limits, meanwhile: Callable[[], None] | None = None
    ) -> list[tuple[Message, ...]]:
        """A reply from each stage for each input. Fewer when inputs keep hanging or the time is up.

        `meanwhile` is the caller's own work, done while the forks are busy.
        """
        rows: list[tuple[Message, ...]] = []
        stalls, self._stop_at = 0, time.monotonic() + limits.total
        while len(rows) < len(inputs) and stalls < MOST_STALLS and not (rows and time.monotonic() > self._stop_at):
            done = self._run_until_lost(inputs[len(rows) :], limits, None if rows else meanwhile)
            rows += done
            stalls += any(reply["outcome"] in ("time", "memory") for reply in done[-1])
        sides = len(set(self._stages))
        if sides < len(self._stages) and any(reply.get("wrote") for row in rows for reply in row):
            return self._one_copy_at_a_time(inputs, limits, sides)
        return rows

    def _one_copy_at_a_time(self, inputs: list[Message], limits: Limits, sides: int) -> list[tuple[Message, ...]]:
        """Forks of one stage share its folder, so side by side they would trip over each other's files."""
        self.close()
        copies = []
        for first in range(0, len(self._stages), sides):
            with Runners(self._stages[:sides], self._requests[first : first + sides], self._cancel) as alone:
                copies.append(alone.run(inputs, limits))
        return [tuple(reply for row in rows for reply in row) for rows in zip(*copies, strict=False)]

    def close(self) -> None:
        for process in self._processes:
            process.close()
        self._processes, self.history = [], []

    def _run_until_lost(
        self, inputs: list[Message], limits: Limits, meanwhile: Callable[[], None] | None
    ) -> list[tuple[Message, ...]]:
        patience = limits.seconds * SILENCE_FACTOR + SILENCE_MARGIN
        try:
            for stage, process, request in zip(self._stages, self.start()._processes, self._requests, strict=True):
                process.wait_until_ready(self._cancel)
                shared = {"do": "run", "inputs": inputs, "overlay": stage.overlay}
                process.send({**request, **shared, "steps": limits.steps, "seconds": limits.seconds})
            if meanwhile is not None:
                started = time.monotonic()
                meanwhile()
                self._stop_at += time.monotonic() - started
            lanes = [_Lane(process, time.monotonic() + patience) for process in self._processes]
            wanted, lost = len(inputs), False
            while waiting := [lane for lane in lanes if lane.open and not (lost and len(lane.replies) >= wanted)]:
                if any(len(inputs) - len(lane.replies) > MANY for lane in waiting):
                    time.sleep(GATHER_SECONDS)
                wait_for([lane.process for lane in waiting], min(lane.deadline for lane in waiting), self._cancel)
                for lane in waiting:
                    if not self._collect(lane, lanes.index(lane), inputs, patience):
                        wanted, lost = min(wanted, len(lane.replies)), True
                if (
                    time.monotonic() > self._stop_at
                    and 0 < (fewest := min(len(lane.replies) for lane in lanes)) < wanted
                ):
                    wanted, lost = fewest, True
        except BaseException:
            self.close()
            raise
        self.history += inputs
        if lost:
            self.close()
        return list(zip(*(lane.replies[:wanted] for lane in lanes), strict=True))

    def _collect(self, lane: _Lane, index: int, inputs: list[Message], patience: float) -> bool:
        """False when the fork is of no more use."""
        outcome, count = "time", len(inputs)
        try:
            while (message := lane.process.take()) is not None:
                lane.deadline = time.monotonic() + patience
                if message.get("done") and len(lane.replies) == count:
                    self._stages[index].note_libraries(libraries_in(message))
                    lane.open = False
                    return True
                if message.get("working"):
                    continue
                if len(lane.replies) == count or not is_run_reply(message, bool(inputs[len(lane.replies)].get("show"))):
                    raise WorkerLost
                if "news" in message:
                    self._stages[index].seen.note(message.pop("news"), by_fork=True)
                lane.replies.append(message)
                self._requests[index]["avoid"] += message.get("avoid", ())
                if message.get("spoiled") or message["outcome"] == "time":
                    lane.open = False
                    return False
            if time.monotonic() <= lane.deadline:
                return True
        except WorkerLost:
            outcome = "crashed"
        lane.replies += [{"outcome": outcome}] * (len(lane.replies) < count)
        lane.open = False
        return False
