"""Chooses the scenarios that a search tries next, and shares its effort among the ways to the target."""

import dataclasses
import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from probemark import tuning
from probemark.analysis.graph import Symbol
from probemark.inputs.generation.cases import Cases
from probemark.inputs.generation.worlds import Worlds
from probemark.inputs.inference.world_values import handed_out
from probemark.inputs.recipes.recipe import OMIT, Guesswork, Node, Scene, actions_of, in_scenario
from probemark.inputs.recipes.scenario import Action, Scenario
from probemark.inputs.scenarios.actions import EntryFields
from probemark.inputs.scenarios.recorded_requests import RecordedRequest, scenario_of
from probemark.protocol.observation import Need, Observation
from probemark.protocol.world import EntryPoint, Want, WorldTrace
from probemark.search.sides.edit_coverage import EditCoverage
from probemark.search.sides.trial import Trial
from probemark.search.worlds.entries import ApplicationMap, EntryKey, entry_key
from probemark.search.worlds.growing import ScenarioGrower, Variation
from probemark.search.worlds.queries import shape_of_query, traces_of
from probemark.search.worlds.way_in import NO_PROGRESS, Headway, WayIn

LONGEST_COMPLAINT = 600


class WorldProposer:
    def __init__(
        self, cases: Cases, coverage: list[EditCoverage], known: ApplicationMap, follow: Callable[[list[Symbol]], None]
    ) -> None:
        """`follow` has the code of entry points instrumented."""
        self._rng, self._coverage, self._known, self._follow = cases.builder.rng, coverage, known, follow
        self._grower = ScenarioGrower(cases.builder, dict(known.tables), lambda word: word in self._edited_words)
        self._files = Worlds(cases.builder)
        self._supplied: Counter[Need] = Counter()
        self._direct = None if known.is_called_by_framework else WayIn(None)
        self._entries: dict[EntryKey, WayIn] = {}
        self._ways_gone: set[Hashable] = set()
        self._has_near_entries = self._has_far_entries = False
        self.is_needed = self._direct is None  # Whether calls have turned out to use the world.
        self.is_pressing = False  # Whether the last case that was proposed is too promising to count as idle.
        if self._direct is None:
            self.open_entries()

    @property
    def has_entries(self) -> bool:
        return bool(self._entries)

    @property
    def has_pressing(self) -> bool:
        """Whether promising scenarios are still waiting."""
        return any(way.is_pressing for way in filter(None, [self._direct, *self._entries.values()]))

    def open_entries(self) -> None:
        """Adds the routes and commands that lead to the target. Asked again, it adds all others, if none got there."""
        if not self._has_near_entries:
            self._has_near_entries, entries = True, self._known.leading_to_target()
            self._follow([symbol for entry in entries for symbol in self._known.symbols_of(entry)])
            for rank, entry in enumerate(entries):
                self._add(entry, 1 / (1 + rank / 3))
        if not self._has_far_entries and self._direct is None and not self._entries:
            self._open_far_entries()

    def offer_recorded(self, requests: Iterable[RecordedRequest]) -> None:
        """Has requests from a capture tried before any that are made up."""
        entries = [entry for item in self._known.descriptions for entry in item.entries]
        scenarios = filter(None, (scenario_of(request, entries, self._known.tables) for request in requests))
        for number, scenario in enumerate(itertools.islice(scenarios, tuning.MOST_RECORDED_REQUESTS)):
            self.is_needed, action = True, scenario.actions[-1]
            self.open_entries()
            if entry_key(action.entry) not in self._entries:
                self._follow(self._known.symbols_of(action.entry))
                self._add(action.entry, 1.0)
            way = self._entries[entry_key(action.entry)]
            assert way.fields is not None
            way.fields.learn((Want(*field) for field in action.values), 0)
            own = scenario.ending_with(Action(way.fields.entry, action.values, action.user))
            way.offer(number, "recorded", Headway(0), [_case_of(own)])

    def next_case(self) -> Node | None:
        """None if it is the turn of a direct call that the search is to make up."""
        self.is_pressing = False
        way = min(filter(None, [self._direct, *self._entries.values()]), key=lambda way: way.due, default=None)
        if way is None:
            return None
        is_direct = way is self._direct
        way.effort += tuning.WORLD_EFFORT if self.is_needed or not is_direct else 1
        chance = tuning.DIRECT_QUEUE_CHANCE if is_direct else 1 - tuning.VARY_SCENARIO_CHANCE
        is_pressing = way.is_pressing
        if (not way.good or self._rng.random() < chance) and (case := way.take()):
            self.is_pressing = is_pressing
            return case
        return None if is_direct else self._mixed(way)

    def dress(self, case: Node) -> Node:
        """A direct call in a scenario that has paid, once calls are known to need one."""
        if not self.is_needed or case.value.scenario or self._direct is None:
            return case
        return in_scenario(case, _scenario_of(self._rng.choice(self._direct.good)) if self._direct.good else Scenario())

    def ask_for_world(self, trial: Trial) -> None:
        """Has a call tried again with services that answer, and with a scratch database."""
        if self._direct:
            self._direct.offer("world", "forward", Headway(0), [in_scenario(trial.case, Scenario())])

    def learn(self, trial: Trial) -> bool:
        """Queues the scenarios that follow from a trial's, and says whether it went a new way."""
        way, progress = self._way_of(trial), self._progress(trial)
        if way is None or trial.guesswork == Guesswork.STRAY or not trial.has_ended:
            return False
        # The object of a row has columns to vary, even if the call makes no query.
        if way is self._direct and not any(seen.world for seen in trial.observations) and not handed_out(trial.case):
            if progress.stage == 0 and not self.is_needed:
                way.stage, way.share = 0, 1 / tuning.NEEDLESS_ENTRY_SHARE
            return False
        if not self.is_needed and way is self._direct:
            self.is_needed, way.share = True, 1
            self.open_entries()
        route = (id(way), *map(_route, trial.observations))
        is_new, scenario = route not in self._ways_gone and trial.old.ending != "invalid", _scenario_of(trial.case)
        self._ways_gone.add(route)
        if is_new:
            way.note(trial.case, progress)
        self._offer(way, trial, self._grower.forward(trial, scenario, way.fields), progress, is_new)
        if is_new:
            self._offer(way, trial, self._grower.around(trial, scenario, way.fields), progress)
        if way.fields:
            self._supply_files(way, trial, progress)
        is_lost = self._direct is None and all(
            item.stage == NO_PROGRESS and not item.is_advancing for item in self._entries.values()
        )
        if (
            is_lost
            and not (self._has_far_entries or (self._known.serving and not self._known.speaks_for_all_edits))
            and sum(item.effort for item in self._entries.values()) > tuning.FAR_ENTRIES_AFTER
        ):
            self._open_far_entries()
        return is_new and (progress.stage < NO_PROGRESS or way.stage == NO_PROGRESS)

    def steer(self, trial: Trial, observations: tuple[Observation, ...], compared: list[tuple[Any, Any]]) -> None:
        """Takes note of a second run of a trial, which has told what the code read and compared."""
        if way := self._way_of(trial):
            scenario, progress = _scenario_of(trial.case), self._progress(trial)
            traces = [seen.world or WorldTrace() for seen in observations]
            self._offer(way, trial, self._grower.read(scenario, traces, way.fields), progress)
            self._offer(way, trial, self._grower.steer(trial, scenario, way.fields, compared), progress)

    def _offer(
        self, way: WayIn, trial: Trial, variations: Iterable[Variation], progress: Headway, is_new: bool = True
    ) -> None:
        for part, kind, scenarios in variations:
            cases = map(functools.partial(in_scenario, trial.case), scenarios)
            way.offer(part, kind if is_new or kind == "edited" else "query", progress, cases)

    def _supply_files(self, way: WayIn, trial: Trial, progress: Headway) -> None:
        """For the files and variables that a command or a request looked for."""
        scene = trial.case.value
        for need in dict.fromkeys([*trial.old.needs, *trial.new.needs]):
            if (question := repr(need)) not in scene.scenario.answered:
                scenario = scene.scenario.answering(question)
                worlds = ((*scene.world, *self._files.supply(need)) for _ in range(tuning.SUPPLIES_PER_NEED))
                scenes = [dataclasses.replace(scene, world=world, scenario=scenario) for world in worlds]
                way.offer(need, "forward", progress, map(trial.case.holding, scenes[:1]))
                way.offer(need, "named", progress, map(trial.case.holding, scenes[1:]))

    def _mixed(self, way: WayIn) -> Node:
        """A case with parts of two that went new ways, or one that follows an action on another way in."""
        assert way.fields is not None
        rng = self._rng
        if not way.good:  # Its first case has not come back yet. The search passes over one that it knows.
            return _case_of(Scenario(actions=tuple(way.fields.first(int(way.fields.entry.kind == "request"))[:1])))
        case = rng.choice(way.good)
        donors = rng.choice([way, *(item for item in self._entries.values() if item.good)]).good or [case]
        ours, theirs = _scenario_of(case), _scenario_of(rng.choice(donors))
        if theirs.actions[-1].entry is not way.fields.entry and len(ours.actions) < tuning.LONGEST_SEQUENCE:
            rows = (*theirs.rows, *ours.rows)
            return in_scenario(case, ours.having(rows=rows, actions=(theirs.actions[-1], *ours.actions)))
        names = rng.sample(("rows", "replies", "keys", "actions"), rng.randint(1, 2))
        ours = ours.having(**{name: getattr(theirs, name) for name in names})
        if way.fields.known:
            options = list(way.fields.variants(ours.actions[-1], rng.choice(way.fields.known)))
            ours = ours.ending_with(rng.choice(options or ours.actions[-1:]))
        return in_scenario(case, ours)

    def _open_far_entries(self) -> None:
        """For what the text does not lead to, such as a middleware, a template's tag or an error's handler."""
        self._has_far_entries = True
        entries = [entry for item in self._known.descriptions for entry in item.entries if entry.kind == "request"]
        share = min(tuning.FAR_ENTRY_SHARE, tuning.ALL_FAR_ENTRIES_SHARE / max(len(set(map(entry_key, entries))), 1))
        for rank, entry in enumerate(
            sorted(entries, key=lambda entry: (entry.words != ["GET"], entry.address.count("/")))
        ):
            self._add(entry, share / (1 + rank / 1000))

    def _add(self, entry: EntryPoint, share: float) -> None:
        if entry_key(entry) in self._entries:
            return
        fields = EntryFields(entry, self._grower.documents)
        for version, description in enumerate(self._known.descriptions[:2]):
            twin = next((item for item in description.entries if entry_key(item) == entry_key(entry)), entry)
            fields.learn(twin.wants, version)
        way = self._entries[entry_key(entry)] = WayIn(fields, share)
        way.effort = 0 if self._direct is None else self._direct.effort * share * tuning.NEEDLESS_ENTRY_SHARE
        first = fields.first(int(entry.kind == "request"))
        way.offer("first", "edited", Headway(0), [_case_of(Scenario(actions=(action,))) for action in first])

    def _way_of(self, trial: Trial) -> WayIn | None:
        actions = actions_of(trial.case)
        return self._entries.get(entry_key(actions[-1].entry)) if actions else self._direct

    def _progress(self, trial: Trial) -> Headway:
        return Headway(self._stage(trial), max(map(_depth, trial.observations)))

    def _stage(self, trial: Trial) -> int:
        """An index into `tuning.PROGRESS_TURNS`."""
        runs = list(zip(self._coverage, trial.observations, strict=True))
        has_succeeded = any(_is_success(seen) for seen in trial.observations)
        traces = traces_of(trial)
        if (
            any(not side.aims.isdisjoint(seen.hits.call) for side, seen in runs)
            or traces[0].queries != traces[-1].queries
        ):
            return 0 if has_succeeded else 1
        if any(side.own and side.has_entered(seen.hits.call) for side, seen in runs):
            return 2
        return 2 if has_succeeded and not self._coverage[0].own else NO_PROGRESS

    @functools.cached_property
    def _edited_words(self) -> set[str]:
        """The names in the edited statements."""
        found: set[str] = set()
        for side in (coverage.side for coverage in self._coverage):
            for unit, index in (point for symbol in side.near for point in side.touched(symbol)):
                node = unit.sites[index].node
                if hasattr(node, "lineno"):
                    last = node.body[0].lineno if isinstance(getattr(node, "body", None), list) else node.end_lineno
                    found.update(
                        re.findall(r"[A-Za-z](?:_?[A-Za-z0-9])*", " ".join(unit.outline.lines[node.lineno - 1 : last]))
                    )
        return found


def _case_of(scenario: Scenario) -> Node:
    return Node("case", Scene(scenario=scenario), (OMIT,))


def _scenario_of(case: Node) -> Scenario:
    scenario: Scenario = case.value.scenario or Scenario()
    return scenario


def _is_success(seen: Observation) -> bool:
    status = seen.behavior.response.get("status", "200")
    is_to_sign_in = "login" in seen.behavior.response.get("location", "")
    return (
        seen.ending == "returned" and not seen.failure and (status < "400" or status == "exit 0") and not is_to_sign_in
    )


def _depth(seen: Observation) -> int:
    queries = set(map(shape_of_query, seen.world.queries)) if seen.world else ()
    steps = len(queries) + min(len(seen.behavior.sent), 3) + bool(seen.behavior.database) + 3 * _is_success(seen)
    return len(seen.hits.call) + tuning.SITES_PER_STEP * steps


def _route(seen: Observation) -> Hashable:
    """What tells a run from others: where it went, what it asked for and changed, and what it complained of."""
    behavior, trace = seen.behavior, seen.world or WorldTrace()
    body = behavior.response.get("body", "")
    complaint = (
        re.sub(r'\d+|"input": [^}]*', "", body) if not _is_success(seen) and len(body) < LONGEST_COMPLAINT else ""
    )
    return (
        frozenset(seen.hits.call),
        behavior.response.get("status"),
        behavior.exception,
        complaint,
        frozenset(map(shape_of_query, trace.queries)),
        frozenset((name.partition("[")[0], *record) for name, record in behavior.database.items()),
        frozenset(record.get("kind") for record in behavior.sent),
        min(len(behavior.sent), 3),
        len(body or behavior.output or str(behavior.value)) > 4,
        bool(seen.hits.repeats),
    )
