"""Says which scenarios are worth trying after one, from what its call asked of the world."""

import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import date, timedelta
from typing import Any, NamedTuple

from probemark import tuning
from probemark.inputs.generation.builder import Builder
from probemark.inputs.inference.world_values import handed_out
from probemark.inputs.recipes.scenario import Action, Scenario
from probemark.inputs.scenarios.actions import OF_THE_WORLD, EntryFields
from probemark.inputs.scenarios.columns import small_numbers
from probemark.inputs.scenarios.conditions import read_query
from probemark.inputs.scenarios.documents import Documents
from probemark.inputs.scenarios.missing_tables import create_statements
from probemark.inputs.scenarios.query_rows import QueryRows
from probemark.inputs.scenarios.row_variants import Place, RowVariants
from probemark.inputs.scenarios.services import Services, reply_key
from probemark.inputs.scenarios.sessions import session_values
from probemark.inputs.scenarios.steering import steered
from probemark.protocol.world import DatabaseTable, Want, WorldTrace
from probemark.search.sides.trial import Trial
from probemark.search.worlds.queries import distinct_queries, shape_of_query, traces_of

SUBJECTS = ("email", "username")  # Besides its key, what a token may name a user by.
STEERING_STEPS: dict[type, Any] = {int: 1, date: timedelta(days=1)}
SAYS_WHO = re.compile(r"is_|admin|staff|role|superuser|moderator|activ|verified|confirmed|level|rank|group")


class Variation(NamedTuple):
    part: Hashable  # What is varied.
    kind: str  # A key of `tuning.KIND_TURNS`.
    scenarios: Iterable[Scenario]


class ScenarioGrower:
    def __init__(
        self, builder: Builder, tables: dict[str, DatabaseTable], is_edited_word: Callable[[str], bool]
    ) -> None:
        self._rng, self._catalog, self._tables = builder.rng, builder.catalog, tables
        self._constants, self._is_edited_word = builder.catalog.source_constants, is_edited_word
        self.documents = Documents(self._constants)
        self._services, self._rows = (
            Services(builder, self.documents, is_edited_word),
            RowVariants(tables, self._constants),
        )

    def forward(self, trial: Trial, scenario: Scenario, fields: EntryFields | None) -> Iterator[Variation]:
        """Scenarios that supply what the call looked for and was not given, so that it may get further."""
        traces = traces_of(trial)
        self._tables.update({table.name: table for trace in traces for table in trace.tables})
        if len(scenario.answered) > tuning.MOST_GROWTH * 3:
            return
        # First, since a missing permission or sign-in turns a request away whatever rows there are.
        yield from self._permitted(scenario, traces)
        for want in _wants(traces):
            yield from self._supplied(scenario, want)
        queries = [sql for sql in distinct_queries(traces) if sql not in scenario.answered][
            -tuning.MOST_QUERIES_STEERED :
        ]
        for sql in reversed(queries):
            yield Variation(
                shape_of_query(sql), self._kind_of(sql, traces, "forward"), self._meeting(scenario, [sql], queries)
            )
        if len(queries) > 1:
            yield Variation("all queries", "forward", self._meeting(scenario, queries, queries))
        if fields:
            for version, trace in enumerate(traces[:2]):
                fields.learn(trace.wants, version)
            yield from self._completed(scenario, fields)

    def around(self, trial: Trial, scenario: Scenario, fields: EntryFields | None) -> Iterator[Variation]:
        """Scenarios that differ from this one in one respect that the call may notice."""
        traces, places = traces_of(trial), self._rows.rows_in(scenario, handed_out(trial.case))
        for sql in distinct_queries(traces)[-tuning.MOST_QUERIES_STEERED :]:
            yield Variation(
                shape_of_query(sql), self._kind_of(sql, traces, "query"), self._near(scenario.answering(sql), sql)
            )
        for want in _wants(traces):
            if want.slot == "reply":
                yield Variation(reply_key(want), "named", self._services.reply_variants(scenario, reply_key(want)))
            elif want.slot == "redis":
                yield Variation(shape_of_query(want.name), "named", self._services.stored_variants(scenario, want))
        yield from self._other_settings(scenario, traces)
        yield Variation("users", "user", self._as_others(scenario))
        yield from self._of_rows(scenario, places)
        for action in scenario.actions[-1:]:
            assert fields is not None
            for field in fields.known:
                kind = (
                    "edited"
                    if fields.is_edited(field)
                    else self._kind_of_name(field[1].lstrip("-").replace("-", "_"), "named")
                )
                yield Variation(field, kind, map(scenario.ending_with, fields.variants(action, field)))
            if trial.old.behavior.database or trial.new.behavior.database:
                yield Variation("sequences", "user", self._sequences(scenario, fields))

    def read(self, scenario: Scenario, traces: list[WorldTrace], fields: EntryFields | None) -> Iterator[Variation]:
        """Scenarios with documents that hold what a run was seen to read of them."""
        for want in _wants(traces):
            if want.slot == "reply" and (self._services.learn(want) or self._lacks(scenario, want)):
                key = reply_key(want)
                yield Variation(key, "forward", [self._services.answered(scenario, key).answering(key)])
        if fields:
            for version, trace in enumerate(traces[:2]):
                fields.learn(trace.wants, version)
            yield from self._completed(scenario, fields)

    def steer(
        self, trial: Trial, scenario: Scenario, fields: EntryFields | None, compared: list[tuple[Any, Any]]
    ) -> Iterator[Variation]:
        """Scenarios whose parts are equal, or next, to what the code compared them with."""
        places, known = self._rows.rows_in(scenario, handed_out(trial.case)), fields.known if fields else []
        for pair in compared[: tuning.MOST_STEERED_SCENARIOS]:
            for found, other in (pair, pair[::-1]):
                step = STEERING_STEPS.get(type(other))
                wanted = (other, other + step, other - step) if step and other not in (date.min, date.max) else (other,)
                options = [
                    item
                    for value in wanted
                    if value != found
                    for item in steered(scenario, places, known, found, value)
                ]
                if options:
                    yield Variation(repr(other), "steered", options)

    def _supplied(self, scenario: Scenario, want: Want) -> Iterator[Variation]:
        question = reply_key(want) if want.slot == "reply" else f"{want.slot} {want.name}"
        if question in scenario.answered:
            return
        scenario = scenario.answering(question)
        if want.slot == "table":
            statements = dict.fromkeys((*scenario.tables, *create_statements(self._catalog.code.graph.version, want)))
            yield Variation(question, "forward", [scenario.having(tables=tuple(statements))])
        elif want.slot == "stored":
            yield Variation(shape_of_query(question), "forward", [scenario.having(files=(*scenario.files, want.name))])
        elif want.slot == "session":
            values = session_values(self._catalog.code.graph.version, want.name)
            sessions = ((*scenario.session, (want.name, value)) for value in values)
            yield Variation(question, "forward", [scenario.having(session=session) for session in sessions])
        elif want.slot == "redis":
            yield Variation(shape_of_query(question), "forward", [next(self._services.stored_variants(scenario, want))])
        elif want.slot == "reply" and want.name.startswith("run"):
            yield Variation(question, "forward", [self._services.answered(scenario, question)])

    def _permitted(self, scenario: Scenario, traces: list[WorldTrace]) -> Iterator[Variation]:
        """With all permissions that were asked about, and later with each alone: a page's menu may ask about dozens."""
        asked = [[want.name for want in trace.wants if want.slot == "permission"] for trace in traces]
        names = [name for name in dict.fromkeys(itertools.chain(*asked)) if name not in scenario.answered]
        scenario = scenario.answering(*names)
        if names:
            yield Variation("permissions", "forward", [scenario.having(permissions=(*scenario.permissions, *names))])
        for name in names:
            is_shared = all(name in own for own in asked)
            kind = self._kind_of_name(name.rpartition(".")[2], "other") if is_shared else "edited"
            yield Variation(name, kind, [scenario.having(permissions=(*scenario.permissions, name))])

    def _lacks(self, scenario: Scenario, want: Want) -> bool:
        return bool(want.schema) and all(reply.key != reply_key(want) for reply in scenario.replies)

    def _completed(self, scenario: Scenario, fields: EntryFields) -> Iterator[Variation]:
        """With the fields that have become known since the scenario's request was made."""
        if (question := f"{len(fields.known)} fields") not in scenario.answered:
            actions = (fields.completed(scenario.actions[-1], only_required) for only_required in (True, False))
            yield Variation(
                question, "forward", [scenario.ending_with(action).answering(question) for action in actions]
            )

    def _meeting(self, scenario: Scenario, chosen: list[str], asked: list[str]) -> Iterator[Scenario]:
        grown = scenario
        for needs in filter(None, (read_query(sql, self._tables) for sql in chosen)):
            grown = QueryRows(needs, self._rng).meeting(grown)
        if grown.rows != scenario.rows and len(scenario.rows) < tuning.MOST_GROWTH:
            yield grown.answering(*asked[: asked.index(chosen[-1]) + 1])

    def _near(self, scenario: Scenario, sql: str) -> Iterator[Scenario]:
        if needs := read_query(sql, self._tables):
            rows = QueryRows(needs, self._rng)
            yield from rows.variants(scenario)
            if "COUNT(" in sql.upper():
                counts = (number for number in small_numbers(self._constants) if number < tuning.MOST_ROWS)
                yield from (rows.many(scenario, count + step) for count in counts for step in (0, -1, 1))

    def _other_settings(self, scenario: Scenario, traces: list[WorldTrace]) -> Iterator[Variation]:
        """Only those that every version reads during the call. One that reads it on import would miss the change."""
        first, *others = ({want.name: want for want in trace.wants if want.slot == "setting"} for trace in traces)
        for name, want in first.items():
            if all(name in read for read in others) and name not in dict(scenario.settings):
                kind = self._kind_of_name(name, "forward" if name in self._constants.words else "other")
                yield Variation(
                    name, kind, [scenario.having(settings=(*scenario.settings, (name, want.schema["const"])))]
                )

    def _as_others(self, scenario: Scenario) -> Iterator[Scenario]:
        if scenario.actions and scenario.actions[-1].entry.kind == "request":
            action = scenario.actions[-1]
            yield from (
                scenario.ending_with(Action(action.entry, action.values, user))
                for user in (2, 0, 1)
                if user != action.user
            )
            yield from (scenario.having(subject=name) for name in SUBJECTS if action.user and not scenario.subject)
        elif not scenario.actions and any(table.holds_users for table in self._tables.values()):
            yield from (scenario.having(user=user) for user in (1, 2) if user != scenario.user)

    def _of_rows(self, scenario: Scenario, places: list[Place]) -> Iterator[Variation]:
        if places:
            yield Variation("filled", "user", self._rows.filled(scenario, places))
            yield Variation("children", "other", self._rows.with_children(scenario, places, self._is_edited_word))
        for place in places:
            for column in (
                column for column in place[0].columns if not column.is_key and "password" not in column.name
            ):
                is_role = place[0].holds_users and SAYS_WHO.search(column.name)
                is_named = not self._constants.words.isdisjoint((column.name, column.name.removesuffix("_id")))
                kind = self._kind_of_name(column.name, "named" if is_named or is_role else "other")
                if kind != "other" or column.choices or column.references or column.kind == "bool":
                    yield Variation((place[0].name, column.name), kind, self._rows.of_column(scenario, place, column))

    def _sequences(self, scenario: Scenario, fields: EntryFields) -> Iterator[Scenario]:
        """The last action after itself, and after its like, as a cache or a limit would notice."""
        last = scenario.actions[-1]
        other = Action(last.entry, last.values, 2 if last.user == 1 else last.user)
        counts = [1, *(number for number in small_numbers(self._constants) if number < tuning.LONGEST_SEQUENCE)]
        yield from (scenario.having(actions=(*[last] * count, final)) for count in counts for final in (last, other))
        for field in fields.known:
            for varied in list(fields.variants(last, field))[1:3]:
                yield scenario.having(actions=(last, varied))

    def _kind_of(self, sql: str, traces: list[WorldTrace], otherwise: str) -> str:
        """A query that only one version makes is what the edit is about."""
        return "edited" if any(sql not in trace.queries for trace in traces) else otherwise

    def _kind_of_name(self, name: str, otherwise: str) -> str:
        return "steered" if self._is_edited_word(name) or self._is_edited_word(name.removesuffix("_id")) else otherwise


def _wants(traces: list[WorldTrace]) -> list[Want]:
    return [want for trace in traces for want in trace.wants if want.slot in OF_THE_WORLD]
