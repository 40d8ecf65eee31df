"""Runs one input and observes everything that it did."""

from __future__ import annotations

import os
import signal
from _thread import _count as running_threads
from collections import Counter
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from .introspection.namespaces import namespace_of
from .observing.callee_tracker import CalleeTracker
from .observing.counters import UNLIMITED, OutOfSteps, exported_pairs, orderings
from .observing.failure import INPUT_FILE, described
from .observing.lazy import runs_later, settle
from .observing.line_trace import LineTrace
from .observing.module_variables import Globals
from .observing.snapshot import ATOMS, Snapshot, shared_parts
from .observing.view import REJECTED, UNSEEN, Drained, Scrubber, Viewer, changes, exception_name
from .sandbox import Sandbox
from .world.fake_clock_and_random import real_sleep
from .world.guard import is_importing

VIEW_STEPS = 5000
LONGEST_SHOWN = 2000

_set_timer, _set_handler = signal.setitimer, signal.signal


class OutOfTime(BaseException):
    pass


class Runner:
    """Runs the inputs of one request in this process, in order."""

    def __init__(self, sandbox: Sandbox, request: dict[str, Any], still_working: Callable[[], None]) -> None:
        self._sandbox, self._trace, self._guard = sandbox, sandbox.trace, sandbox.guard
        self._request = request
        self._still_working = still_working
        self._names = _names_in_scope(request["module"], request["aliases"])
        self._globals = Globals(request["globals"])
        self._avoided = set(request["avoid"])
        self._newly_avoided: list[str] = []
        self._timed_out = False
        roots = [(root.rstrip(os.sep), "<project>") for root in sandbox.importer.roots if len(root) > 1]
        self._scrub = Scrubber([(sandbox.guard.folder, "<scratch>"), *roots, *map(tuple, request["scrub"])])
        for number in (signal.SIGPROF, signal.SIGALRM):
            _set_handler(number, self._interrupt)

    def run(self, given: dict[str, Any]) -> dict[str, Any]:
        self._timed_out, self._newly_avoided = False, []
        self._trace.reset(self._request["steps"])
        self._sandbox.world.reset(given.get("seed", 0))
        threads, reply = running_threads(), {}
        try:
            self._arm(self._request["seconds"])
            try:
                reply = self._observe(given, threads)
            finally:
                self._arm(0)
        except OutOfSteps:
            reply = {"outcome": "steps"}
        except OutOfTime:
            reply = {"outcome": "time"}
        except MemoryError:
            reply = {"outcome": "memory"}
        except Exception as error:  # The observer failed, which says nothing about the code.
            reply = {"outcome": "unobservable", "cause": repr(error)[:200]}
        if reply["outcome"] in ("steps", "time"):
            reply["hits"] = list(set(self._trace.hits))
        self._trace.reset(UNLIMITED)
        if self._newly_avoided:
            reply["avoid"] = self._newly_avoided
        if self._sandbox.guard.wrote_files:
            reply["wrote"] = True
        if not self._sandbox.tidy() or running_threads() > threads or reply["outcome"] == "memory":
            reply["spoiled"] = True
        return reply

    def _observe(self, given: dict[str, Any], threads: int) -> dict[str, Any]:
        names = dict(self._names)
        setup = compile(given["setup"], INPUT_FILE, "exec", dont_inherit=True) if given["setup"] else None
        call = compile(given["call"], INPUT_FILE, "eval", dont_inherit=True)
        reply: dict[str, Any] = {}
        self._guard.reset()
        if setup is not None:
            _, error = self._guarded(lambda: exec(setup, names))
            reply["setup_hits"] = list(self._trace.take_hits())
            if error is not None:
                return {**reply, **self._failure(error), **self._feedback(given), "outcome": "invalid"}
            self._sandbox.take_output()
            self._guard.reset()
        if given.get("assume"):
            holds, _ = self._guarded(lambda: bool(eval(given["assume"], names)))
            self._trace.take_hits()
            if not holds:
                return {"outcome": "invalid"}
        watched = given["watch"] if self._request["thorough"] else ()
        before = {name: Snapshot(names[name]) for name in watched if name in names}
        self._globals.remember()
        journey = LineTrace(self._sandbox.importer.is_project_file) if given.get("journey") else None
        within = self._trace.within = CalleeTracker(self._request["entries"]) if "entries" in self._request else None
        value, error = self._guarded(lambda: settle(eval(call, names), reply), journey)
        if within:
            reply["within"], self._trace.within = list(within.steps), None
        failure = error or (value.error if type(value) is Drained else None)
        reply["outcome"] = "raised" if failure and (error or not value.items) else "returned"
        if journey:
            reply["journey"] = journey.told(failure)
        reply["steps"] = self._request["steps"] - self._trace.steps_left
        reply.update(self._failure(failure) if failure else {}, **self._feedback(given))
        seen: dict[str, Any] = {"output": self._scrub(self._sandbox.take_output()), "effects": self._effects(threads)}
        if self._guard.blocked:
            reply["blocked"] = True
        called = self._trace.take_hits()
        after = {name: Snapshot(names[name]) for name in before}
        altered_globals = self._globals.altered()
        if given.get("show"):
            reply["shown"] = f"raises {exception_name(error)}" if error else self._show(value)
        if error is not None:
            seen["exception"] = exception_name(error)
        elif given.get("lean") and type(value) not in ATOMS and not runs_later(value):
            viewer = self._viewer()
            digest = viewer.digest(value)
            reply["inside"] = f"cut in process {os.getpid()}" if viewer.is_cut else digest  # Equal to no other.
        elif self._request["thorough"] or type(value) in ATOMS or runs_later(value):
            seen["aliasing"] = [] if type(value) in ATOMS else shared_parts(value, after)
            if type(value) not in ATOMS:
                reply["inside"] = self._viewer().digest(value)
            viewer = self._viewer()
            seen["value"] = viewer.view(value)
            if viewer.is_cut:
                reply["cut"] = True
            if viewer.is_large:
                reply["large"] = True
        seen["globals"] = {name: self._viewer().view(item, 1) for name, item in altered_globals.items()}
        if viewed := self._trace.take_hits().keys() - called.keys():
            reply["viewed"] = list(viewed)
        altered = [name for name in before if before[name].differs_from(after[name])]
        if failure:  # How far a failing call read its input is an accident of its implementation.
            altered = [name for name in altered if not isinstance(names[name], Iterator)]
        if altered and setup is not None:
            seen["state"] = self._state_changes(setup, {name: names[name] for name in altered})
        return {**reply, **_coverage(called), "seen": {aspect: part for aspect, part in seen.items() if part}}

    def _state_changes(self, setup: CodeType, altered: dict[str, Any]) -> dict[str, Any]:
        """What users can see of the change: each altered value beside a twin that the call never touched."""
        views = {name: self._viewer().view(value) for name, value in altered.items()}
        twins = dict(self._names)
        self._trace.steps_left = self._request["steps"]
        self._sandbox.tidy()
        self._sandbox.world.reset(self._sandbox.world.seed)
        self._guarded(lambda: exec(setup, twins))
        found = {}
        for name, view in views.items():
            for accessor, part in changes(self._viewer().view(twins.get(name)), view).items():
                found[accessor.replace("{}", name, 1)] = part
        return found

    def _guarded(self, action: Callable[[], Any], journey: LineTrace | None = None) -> tuple[Any, BaseException | None]:
        value, error = None, None
        try:
            value = journey.follow(action) if journey else action()
        except BaseException as caught:
            error = caught
        # Checked here as well, since code may swallow the interruption.
        if self._trace.steps_left < 0:
            raise OutOfSteps
        if self._timed_out:
            raise OutOfTime
        if isinstance(error, MemoryError):
            raise MemoryError
        return value, error

    def _viewer(self) -> Viewer:
        return Viewer(self._sandbox.importer.is_project_class, self._scrub, self._attempt)

    def _attempt(self, action: Callable[[], Any], label: str) -> Any:
        """Read one member for a view. Code that ran to no visible end does not count as reached."""
        if label in self._avoided:
            return UNSEEN
        trace, blocked = self._trace, self._guard.blocked
        steps, trace.steps_left, mark = trace.steps_left, VIEW_STEPS, len(trace.hits)
        try:
            view, error = self._guarded(action)
            if error is not None:
                accident = not self._failure(error)["deliberate"]
                wrong_type = accident and isinstance(error, (TypeError, AttributeError))
                view = REJECTED if wrong_type else f"raises {exception_name(error)}"
                if accident:
                    del trace.hits[mark:]
            if self._guard.blocked == blocked:
                return view
        except OutOfSteps:
            pass
        except (OutOfTime, MemoryError):
            if not label:
                raise
            self._avoided.add(label)
            self._newly_avoided.append(label)
            self._timed_out = False
            self._still_working()
        finally:
            trace.steps_left = steps
        del trace.hits[mark:]
        return UNSEEN

    def _show(self, value: Any) -> str:
        mark = len(self._trace.hits)
        if isinstance(value, int) and value.bit_length() > 6000:
            return f"an integer of {value.bit_length()} bits"
        text = self._attempt(lambda: [_display(value)], "")
        del self._trace.hits[mark:]
        return self._scrub(text[0])[:LONGEST_SHOWN] if isinstance(text, list) else f"<{type(value).__name__}>"

    def _failure(self, error: BaseException) -> dict[str, Any]:
        return described(error, self._sandbox.importer.is_project_file)

    def _feedback(self, given: dict[str, Any]) -> dict[str, Any]:
        world, found = self._sandbox.world, {}
        if self._trace.operands:
            comparisons = self._trace.comparisons()
            found["orderings"] = orderings(comparisons)
            if given.get("operands"):
                found["operands"] = exported_pairs(comparisons)  # type: ignore[assignment]
        return (
            {**found, "draws": list(world.draws), "clock": world.read_clock}
            if world.draws or world.read_clock
            else found
        )

    def _effects(self, threads: int) -> list[str]:
        for _ in range(20):
            if running_threads() <= threads:
                break
            real_sleep(0.002)
        else:
            self._guard.note("leave a thread running")
        return sorted(map(self._scrub, self._guard.effects + self._sandbox.lasting_effects(self._scrub)))

    def _arm(self, seconds: float) -> None:
        # Processor time first, so that a busy machine cuts nothing short; the wall clock catches waiting.
        _set_timer(signal.ITIMER_PROF, seconds, seconds)
        _set_timer(signal.ITIMER_REAL, seconds * 4, seconds * 4)

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if self._imports_to_wait_for(frame):
            return
        self._timed_out = True
        raise OutOfTime

    def _imports_to_wait_for(self, frame: FrameType | None) -> bool:
        """A slow import inside a function is paid once, and is not the input's fault."""
        if not is_importing(frame):
            return False
        self._still_working()
        return True


def _names_in_scope(module: str, aliases: list[list[str]]) -> dict[str, Any]:
    """`aliases` lets inputs written for the old target call a new one of another name."""
    names = dict(namespace_of(module))
    for old, new in aliases:
        (old_top, *old_rest), (new_top, *new_rest) = old.split("."), new.split(".")
        names[old_top] = names[new_top]
        if old_rest != new_rest and old_rest and new_rest:
            member = next(vars(cls)[new_rest[-1]] for cls in names[new_top].__mro__ if new_rest[-1] in vars(cls))
            setattr(names[new_top], old_rest[-1], member)
    return names


def _display(value: Any) -> str:
    if type(value).__repr__ is object.__repr__:  # type: ignore[comparison-overlap]
        return f"<{type(value).__name__} object>"
    if type(value) in (list, tuple, dict) and len(Snapshot(value).mutable) > 30:
        import reprlib  # Shared parts can unfold to any size.

        return reprlib.repr(value)
    return repr(value)


def _coverage(counts: Counter[int]) -> dict[str, Any]:
    repeated = [number * 2 + (count > 3) for number, count in counts.items() if count > 1]
    return {"hits": list(counts), "repeats": repeated}
