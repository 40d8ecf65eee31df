"""Runs one input and observes everything that it did."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from .. import system
from ..protocol.effects import KINDS_IN_VERSION_1, Effect
from ..protocol.observation import Failure, Hits, Observation, Outcome
from ..protocol.replies import CallReply
from ..protocol.requests import RunRequest
from ..protocol.running import Call
from ..protocol.tables import Sample
from ..protocol.views import REJECTED, UNSEEN, View
from ..protocol.world import uses_world
from .introspection.namespaces import namespace_of
from .observing.abilities import abilities_of
from .observing.counters import UNLIMITED, CalleeTracker, StepLimitReached, exported_pairs, orderings, repeats
from .observing.display import display
from .observing.failure import INPUT_FILE, failure_of
from .observing.lazy import runs_later, settle
from .observing.line_trace import LineTracer
from .observing.module_variables import WatchedVariables
from .observing.snapshot import ATOMS, StateSnapshot, shared_parts
from .observing.view import Drained, Scrubber, Viewer, changes, exception_name
from .observing.wide_view import WideViewer
from .sandbox import Sandbox, WorldState
from .tables.reading import table_class
from .tables.sampling import Sampler
from .tables.watch import TableWatch, run_if_lazy
from .world.fake_clock_and_random import real_sleep
from .world.guard import is_importing
from .world_watch import WorldWatch, is_plumbing, is_simulated

VIEW_STEPS = 5000
LONGEST_SHOWN = 2000


class TimeLimitReached(BaseException):
    """Not an Exception, so that ordinary handlers let it through."""


class InputRunner:
    """Runs the inputs of one request in this process, in order."""

    def __init__(self, sandbox: Sandbox, request: RunRequest, report_progress: Callable[[], None]) -> None:
        self._sandbox, self._counters, self._guard = sandbox, sandbox.counters, sandbox.guard
        self._files = sandbox.importer.files
        self._request, self._setup = request, request.setup
        self._report_progress = report_progress
        self._names = _names_in_scope(self._setup.module, self._setup.alias)
        self._plain_variables = WatchedVariables(self._setup.globals)
        self._variables_in_world = functools.cache(lambda: WatchedVariables(self._setup.globals, is_plumbing))
        self._avoided = set(self._setup.avoid)
        self._newly_avoided: list[str] = []
        self._timed_out = False
        self._samples: list[tuple[str, int, Sample]] = []
        self._world: WorldWatch | None = None  # The present input's, if services are simulated for it.
        self._wide_viewers: list[WideViewer] | None = None  # The present input's. None if it is observed as version 1.
        self._steps = request.steps  # That the present input may take.
        root = sandbox.importer.root.rstrip(os.sep)
        project = [(root, "<project>")] if root else []
        self._scrub = Scrubber([(sandbox.guard.folder, "<scratch>"), *project, *self._setup.scrub])
        self._tables = TableWatch(sandbox.importer, self._names.get("__file__", ""), self._scrub)
        system.on_time_limit(self._interrupt)

    def run(self, call: Call) -> CallReply:
        """Runs one input within its limits, and then undoes what it did to the process."""
        self._timed_out, self._newly_avoided, self._wide_viewers = False, [], None if call.as_version_1 else []
        self._files.serves_calls, self._files.has_served_call = not call.as_version_1, False
        self._steps = self._request.steps + call.extra_steps
        world = self._world_for(call)
        self._world = world if world and world.is_on else None
        self._counters.reset(self._steps)
        self._sandbox.clock_and_random.reset(call.seed)
        self._sandbox.clock_and_random.has_library_streams = self._world is not None
        threads = system.running_threads()
        try:
            system.set_time_limit(self._request.seconds)
            try:
                if world:
                    world.begin()
                observation = self._observe(call, threads)
            finally:
                system.set_time_limit(0)
        except StepLimitReached:
            observation = Observation("steps", hits=Hits(list(set(self._counters.hits))))
        except TimeLimitReached:
            observation = Observation("time", hits=Hits(list(set(self._counters.hits))))
        except MemoryError:
            observation = Observation("memory")
        except Exception:  # The observer failed, which says nothing about the code.
            observation = Observation("unobservable")
        self._counters.reset(UNLIMITED)
        observation.samples, self._samples = self._samples, []  # They are of use even if it did not finish.
        self._sandbox.needs.found, observation.is_marked = None, self._sandbox.spoils.is_marked
        is_world_lost = world is not None and not world.end(observation)
        reply = CallReply(observation, None, self._newly_avoided, self._guard.wrote_files)
        is_process_lost = (
            not self._sandbox.tidy() or system.running_threads() > threads or observation.ending == "memory"
        )
        reply.is_spoiled = is_world_lost or is_process_lost
        return reply

    def _world_for(self, call: Call) -> WorldWatch | None:
        """An application's inputs all have a world, but for those of addresses. Elsewhere an input has to ask."""
        if uses_world(call.setup):
            return WorldWatch(self._sandbox.simulate(), call, True, self._scrub)
        simulation = self._sandbox.simulation
        if simulation is None or simulation.application is None:
            return None
        return WorldWatch(simulation, call, not call.as_version_1, self._scrub)

    def _observe(self, call: Call, threads: int) -> Observation:
        """Runs an input's setup, assumption and call. The order matters: looking at values can run users' code."""
        names, observation = dict(self._names), Observation("invalid")
        behavior, hits = observation.behavior, observation.hits
        setup = compile(call.setup, INPUT_FILE, "exec", dont_inherit=True) if call.setup else None
        expression = compile(call.call, INPUT_FILE, "eval", dont_inherit=True)
        self._guard.reset()
        given_files = {}
        if notebook := self._sandbox.importer.notebook:
            self._guarded(lambda: notebook.supply(f"{call.setup}\n{call.call}", names))
            self._sandbox.take_output()
            self._guard.reset()
        if setup is not None:
            needs = self._sandbox.needs.found = []
            _, error = self._guarded(lambda: exec(setup, names))
            self._sandbox.needs.found, hits.setup = None, list(self._counters.take_hits())
            if error is not None:
                observation.needs = needs[-1:] if isinstance(error, FileNotFoundError) else []
                observation.failure = self._failure_of(error)
                self._note_search_hints(call, observation)
                return observation
            self._sandbox.take_output()
            self._guard.reset()
            given_files = self._sandbox.files_since() if call.show else {}
        if call.assume:
            holds, _ = self._guarded(lambda: bool(eval(call.assume, names)))
            self._counters.take_hits()
            if not holds:
                return Observation("invalid")
        watched = call.watch if self._setup.is_thorough else ()
        if self._world:
            watched = tuple(name for name in watched if not is_simulated(names.get(name)))
            self._world.simulation.begin_call()
        uses_tables = self._tables.begin(call, observation)
        if call.show and uses_tables:
            given = {name: item for name, item in names.items() if item is not self._names.get(name)}
            self._tables.note_given(observation, given, given_files)
        before = {name: StateSnapshot(names[name]) for name in watched if name in names}
        variables = self._variables_in_world() if self._world else self._plain_variables
        variables.remember()
        world = None if call.as_version_1 else self._sandbox.state_after_setup()

        value, error = self._run_call(call, lambda: self._settled(eval(expression, names), observation), observation)
        is_chosen = bool(observation.failure and observation.failure.is_deliberate)
        self._wait_for_threads(threads)
        if self._world:
            self._world.note(observation, value, error, self._failure_of)
        behavior.output = self._scrub(self._sandbox.take_output())
        behavior.effects = self._effects(world, call.as_version_1)
        if uses_tables and behavior.effects:
            self._tables.note_written(observation, self._sandbox.files_since(world))
        observation.is_blocked = self._guard.blocked > 0 or bool(observation.unsimulated)
        called = self._counters.take_hits()
        hits.call, hits.repeats = list(called), repeats(called)
        after = {name: StateSnapshot(names[name]) for name in before}
        altered_variables = variables.altered()

        if call.show:
            observation.outcome = Outcome("raises", exception_name(error)) if error else self._outcome_of(value)
        if error is not None:
            behavior.exception, viewer = exception_name(error), self._viewer()
            if isinstance(viewer, WideViewer) and observation.failure and self._setup.is_thorough:
                behavior.value = viewer.exception_details(error, is_chosen)
        elif not behavior.response:
            self._note_value(call, value, after, observation)
        behavior.globals = {name: self._viewer().view(item, 1) for name, item in altered_variables.items()}
        if self._counters.hits:
            hits.viewing = list(self._counters.take_hits().keys() - called.keys())
        altered = [name for name in before if before[name].differs_from(after[name])]
        if observation.failure:  # How far a failing call read its input is an accident of its implementation.
            altered = [name for name in altered if not isinstance(names[name], Iterator)]
        if altered and setup is not None:
            behavior.state = self._state_changes(setup, {name: names[name] for name in altered})
        has_later_effect = any(effect.kind not in KINDS_IN_VERSION_1 for effect in behavior.effects)
        viewers = self._wide_viewers or []
        has_seen_more = any(viewer.has_seen_more for viewer in viewers) or bool(behavior.written)
        observation.works_on_tables |= any(viewer.has_seen_table for viewer in viewers)
        has_other_world = world is not None or self._files.has_served_call or observation.world is not None
        observation.is_beyond_version_1 = has_other_world or has_later_effect or has_seen_more
        return observation

    def _settled(self, result: Any, observation: Observation) -> Any:
        """The result once it has been awaited or drained. Notes what else could have been done with it."""
        value = settle(result, observation)
        if self._world and (plain := self._world.simulation.plain(value)) is not value:
            return plain
        if self._wide_viewers is not None:
            run_if_lazy(value)
            is_own = type(result) not in ATOMS and self._sandbox.importer.is_project_class(type(result))
            observation.abilities = abilities_of(result, is_own, observation)
        return value

    def _run_call(
        self, call: Call, action: Callable[[], Any], observation: Observation
    ) -> tuple[Any, BaseException | None]:
        """Runs the call itself, notes how it ended, and returns its value and its exception."""
        tracer = LineTracer(self._sandbox.importer.is_project_file) if call.trace else None
        callees = self._counters.callees = None if self._setup.entries is None else CalleeTracker(self._setup.entries)
        needs, self._sandbox.clock_and_random.slept = self._sandbox.needs, 0
        needs.found = observation.needs
        if call.sample:
            sampler = Sampler(self._sandbox.importer.is_project_file)
            self._samples, action = sampler.samples, functools.partial(sampler.follow, action)
        value, error = self._guarded(action, tracer)
        needs.found = None
        if callees:
            observation.hits.below_target, self._counters.callees = list(callees.steps), None
        failure = error or (value.error if type(value) is Drained else None)
        observation.ending = "raised" if failure and (error or not value.items) else "returned"
        observation.steps = self._steps - self._counters.steps_left
        if tracer:
            observation.trace = tracer.line_trace(failure)
        if failure:
            observation.failure = self._failure_of(failure)
        self._note_search_hints(call, observation)
        return value, error

    def _note_search_hints(self, call: Call, observation: Observation) -> None:
        """Notes the comparisons that were made, and any use of the clock or of randomness."""
        if self._counters.operands:
            comparisons = self._counters.comparisons()
            observation.hits.orderings = orderings(comparisons)
            if call.operands:
                observation.operands = exported_pairs(comparisons)
        fakes = self._sandbox.clock_and_random
        observation.draws, observation.read_clock = list(fakes.draws), fakes.read_clock

    def _note_value(self, call: Call, value: Any, watched: dict[str, StateSnapshot], observation: Observation) -> None:
        """Notes as much of a returned value as was asked for: its view, its digest and what it shares."""
        has_parts = type(value) not in ATOMS
        may_be_skipped = has_parts and not runs_later(value)
        if may_be_skipped and call.digest_only:
            viewer = self._viewer()
            digest = viewer.digest(value)
            observation.digest = f"cut in process {os.getpid()}" if viewer.is_cut else digest  # Equal to no other.
        elif self._setup.is_thorough or not may_be_skipped:
            if has_parts:
                observation.behavior.aliasing = shared_parts(value, watched)
                observation.digest = None if table_class(type(value)) else self._viewer().digest(value)
            viewer = self._viewer()
            observation.behavior.value = viewer.view(value)
            observation.is_cut, observation.is_large = viewer.is_cut, viewer.is_large

    def _state_changes(self, setup: CodeType, altered: dict[str, Any]) -> dict[str, View]:
        """The parts of altered values that differ from their twins, which the setup makes afresh."""
        views = {name: self._viewer().view(value) for name, value in altered.items()}
        twins, fakes = dict(self._names), self._sandbox.clock_and_random
        self._counters.steps_left = self._steps
        self._sandbox.tidy()
        fakes.reset(fakes.seed)
        if self._world:
            self._world.begin_again()
        self._guarded(lambda: exec(setup, twins))
        found = {}
        for name, view in views.items():
            for accessor, part in changes(self._viewer().view(twins.get(name)), view).items():
                found[accessor.replace("{}", name, 1)] = part
        return found

    def _guarded(self, action: Callable[[], Any], tracer: LineTracer | None = None) -> tuple[Any, BaseException | None]:
        """Runs users' code, and returns its value and its exception. Only a limit that ran out is raised."""
        value, error = None, None
        try:
            value = tracer.follow(action) if tracer else action()
        except BaseException as caught:
            error = caught
        # Checked here as well, since code may swallow the interruption.
        if self._counters.steps_left < 0:
            raise StepLimitReached
        if self._timed_out:
            raise TimeLimitReached
        if isinstance(error, MemoryError):
            raise MemoryError
        return value, error

    def _viewer(self) -> Viewer:
        arguments = (self._sandbox.importer.is_project_class, self._scrub, self._read_member)
        if self._wide_viewers is None:
            return Viewer(*arguments)
        self._wide_viewers.append(WideViewer(*arguments))
        return self._wide_viewers[-1]

    def _read_member(self, action: Callable[[], View], label: str) -> View:
        """Runs users' code for a part of a view. Code that ran to no visible end does not count as reached."""
        if label in self._avoided:
            return UNSEEN
        counters, blocked = self._counters, self._guard.blocked
        steps, counters.steps_left, hits_before = counters.steps_left, VIEW_STEPS, len(counters.hits)
        try:
            view, error = self._guarded(action)
            if error is not None:
                is_accident = not self._failure_of(error).is_deliberate
                is_wrong_type = is_accident and isinstance(error, (TypeError, AttributeError))
                view = REJECTED if is_wrong_type else f"raises {exception_name(error)}"
                if is_accident:
                    del counters.hits[hits_before:]
            if self._guard.blocked == blocked:
                return view
        except StepLimitReached:
            pass
        except (TimeLimitReached, MemoryError):
            if not label:
                raise
            self._avoided.add(label)
            self._newly_avoided.append(label)
            self._timed_out = False
            self._report_progress()
        finally:
            counters.steps_left = steps
        del counters.hits[hits_before:]
        return UNSEEN

    def _outcome_of(self, value: Any) -> Outcome:
        """A returned value as a person reads it."""
        hits_before = len(self._counters.hits)
        if isinstance(value, int) and value.bit_length() > 6000:
            return Outcome("returns", f"an integer of {value.bit_length()} bits")
        shown = self._read_member(lambda: [display(value)], "")  # Anything but a list says that it failed.
        del self._counters.hits[hits_before:]
        if not isinstance(shown, list):
            return Outcome("returns", f"<{type(value).__name__}>")
        if type(value) is not Drained:
            return Outcome("returns", self._scrub(shown[0])[:LONGEST_SHOWN])
        whole = Outcome("yields", self._scrub(shown[0]), exception_name(value.error) if value.error else "")
        if len(whole.notation) <= LONGEST_SHOWN:
            return whole
        return Outcome("yields", whole.notation[len("yields ") : LONGEST_SHOWN])

    def _failure_of(self, error: BaseException) -> Failure:
        return failure_of(error, self._sandbox.importer.is_project_file)

    def _wait_for_threads(self, threads: int) -> None:
        """Gives those that the call started a moment to end, so that what they send or store is seen."""
        for _ in range(100 if self._world else 20):
            if system.running_threads() <= threads:
                return
            real_sleep(0.002)
        self._guard.note(Effect("thread"))

    def _effects(self, since: WorldState | None, as_version_1: bool) -> list[Effect]:
        """The call's effects, scrubbed."""
        effects = self._guard.effects + self._sandbox.leftovers(self._scrub, since)
        if not as_version_1:
            effects += self._sandbox.unusual_modes()
            if slept := self._sandbox.clock_and_random.slept:
                effects.append(Effect("sleep", content=f"{slept:.9g}"))
        return [Effect(effect.kind, self._scrub(effect.subject), self._scrub(effect.content)) for effect in effects]

    def _interrupt(self, frame: FrameType | None) -> None:
        """Ends an input whose time is up."""
        if is_importing(frame):  # A slow import inside a function is paid once, and is not the input's fault.
            self._report_progress()
            return
        self._timed_out = True
        raise TimeLimitReached


def _names_in_scope(module: str, alias: tuple[str, str] | None) -> dict[str, Any]:
    """The names that an input can use. `alias` lets inputs for the old target call a new one of another name."""
    names = dict(namespace_of(module))
    if alias:
        (old_top, *old_rest), (new_top, *new_rest) = alias[0].split("."), alias[1].split(".")
        names[old_top] = names[new_top]
        if old_rest != new_rest and old_rest and new_rest:
            member = next(vars(cls)[new_rest[-1]] for cls in names[new_top].__mro__ if new_rest[-1] in vars(cls))
            setattr(names[new_top], old_rest[-1], member)
    return names
