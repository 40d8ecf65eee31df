"""The clock and the entropy that code sees. Both follow from an input's seed, so that two versions can be compared."""

from __future__ import annotations

import datetime
import gc
import hashlib
import os
import random
import selectors
import sys
import time
from collections.abc import Callable
from typing import Any

from ...protocol.clock import clock_at
from ...system import running_threads
from ..introspection.builtin import Builtin

MOST_DRAWS = 50

real_sleep = time.sleep


class FakeClockAndRandom:
    def __init__(self) -> None:
        # With these, one more draw in one library leaves the tokens and keys of all others as they were.
        self.has_library_streams = False
        self.awaits_real_server = False  # Then an event loop's timer must not run out before an answer can come.
        self.reset(0)

    def reset(self, seed: int) -> None:
        """Starts the clock and the random numbers afresh from a seed."""
        self.seed = seed
        self.read_clock = False
        self.draws: list[str] = []
        self.slept = 0.0  # The seconds of all sleeps that came to their end. Those side by side are added up.
        self._elapsed = 0.0
        self._seeded = False
        self._blocks: dict[bytes, int] = {}  # How many each stream has given.

    def install(self) -> None:
        self._pin_clock()
        self.pin_datetime()
        self._pin_entropy()
        self._skip_waits()
        self._count_asyncio_sleeps()

    def now(self) -> float:
        self.read_clock = True
        return clock_at(self.seed) + self._elapsed

    def _uptime(self) -> float:
        return 1000.0 + self._elapsed

    def _sleep(self, seconds: float) -> None:
        if seconds < 0:
            raise ValueError("sleep length must be non-negative")
        self._elapsed += seconds
        if running_threads():
            real_sleep(min(seconds, 0.001))  # How often a thread polls is a matter of timing, so it is not counted.
        else:
            self.slept += seconds

    def _pin_clock(self) -> None:
        names = vars(time)

        def in_nanoseconds(clock: Callable[[], float]) -> Callable[[], int]:
            return Builtin(lambda: int(clock() * 1000) * 1_000_000)

        def at_now(convert: Callable[[float], Any]) -> Callable[..., Any]:
            return Builtin(lambda seconds=None: convert(self.now() if seconds is None else seconds))

        for name in ("time", "monotonic", "perf_counter", "process_time", "thread_time"):
            names[name] = self.now if name == "time" else self._uptime
            names[name + "_ns"] = in_nanoseconds(names[name])
        for name in ("localtime", "gmtime", "ctime"):
            names[name] = at_now(names[name])
        strftime, asctime = time.strftime, time.asctime
        names["strftime"] = Builtin(lambda form, when=None: strftime(form, time.localtime() if when is None else when))
        names["asctime"] = Builtin(lambda when=None: asctime(time.localtime() if when is None else when))
        names["sleep"] = self._sleep

    def pin_datetime(self) -> None:
        # A subclass in its place would break `type(x) is datetime`, so the built-in type's own table is changed.
        def now(cls: Any, tz: Any = None) -> Any:
            return cls.fromtimestamp(self.now(), tz)

        def utcnow(cls: Any) -> Any:
            return now(cls, datetime.timezone.utc).replace(tzinfo=None)

        gc.get_referents(vars(datetime.datetime))[0].update(now=classmethod(now), utcnow=classmethod(utcnow))
        gc.get_referents(vars(datetime.date))[0].update(today=classmethod(lambda cls: cls.fromtimestamp(self.now())))
        sys._clear_type_cache()

    def _note_draw(self, way: str) -> None:
        """Notes that code used this source of randomness."""
        if len(self.draws) < MOST_DRAWS:
            self.draws.append(way)

    def _urandom(self, size: int) -> bytes:
        self._note_draw("urandom")
        stream = _installed_caller() if self.has_library_streams else b""
        self._blocks[stream] = self._blocks.get(stream, 0) + 1
        return hashlib.shake_128(b"%b%d:%d" % (stream, self.seed, self._blocks[stream])).digest(size)

    def _pin_entropy(self) -> None:
        names, shared, seed = vars(random), vars(random)["_inst"], random.Random.seed

        def recorded(name: str) -> Callable[..., Any]:
            method = getattr(shared, name)

            def draw(*arguments: Any, **keywords: Any) -> Any:
                if not self._seeded:
                    self._seeded = True
                    seed(shared, self.seed)
                self._note_draw("randrange" if name == "randint" else name)
                return method(*arguments, **keywords)

            return Builtin(draw)

        def seed_from_input(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed(generator, self._urandom(16) if a is None else a, version)

        setattr(random.Random, "seed", seed_from_input)  # noqa: B010
        for name in random.__all__:
            if getattr(names[name], "__self__", None) is shared:
                names[name] = recorded(name)
        vars(os)["urandom"] = names["_urandom"] = self._urandom

    def _skip_waits(self) -> None:
        """Makes an event loop that has only timers to wait for move the clock instead."""
        selector: Any = selectors.DefaultSelector
        select = selector.select

        def select_now(instance: Any, timeout: float | None = None) -> Any:
            if timeout is None or timeout <= 0:
                return select(instance, timeout)
            has_socket = self.awaits_real_server and len(instance.get_map()) > 1  # One is the loop's own.
            ready = select(instance, min(timeout, 0.05) if running_threads() or has_socket else 0)
            if not ready:
                self._elapsed += timeout + 1e-9
            return ready

        selector.select = select_now

    def _count_asyncio_sleeps(self) -> None:
        """Waits for the first event loop, since importing `asyncio` ahead of time would slow every start."""
        selector: Any = selectors.DefaultSelector
        initialise = selector.__init__

        def initialise_and_count(instance: Any) -> None:
            initialise(instance)
            if "asyncio.base_events" in sys.modules:
                selector.__init__ = initialise
                self._count_timers(sys.modules["asyncio.base_events"].BaseEventLoop)

        selector.__init__ = initialise_and_count

    def _count_timers(self, loop_class: Any) -> None:
        call_later = loop_class.call_later

        def counting(loop: Any, delay: float, callback: Any, *arguments: Any, **keywords: Any) -> Any:
            def wake(*given: Any) -> None:
                self.slept += 0 if running_threads() else delay
                callback(*given)

            is_sleep = getattr(callback, "__name__", "") == "_set_result_unless_cancelled"
            return call_later(loop, delay, wake if is_sleep else callback, *arguments, **keywords)

        loop_class.call_later = counting


def _installed_caller() -> bytes:
    """The module of an installed library that asks for entropy, past the standard library's own. Else empty."""
    frame = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__") in ("random", "secrets", "uuid", __name__):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).encode() if "-packages" in frame.f_code.co_filename else b""
