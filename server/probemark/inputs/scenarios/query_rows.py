"""Adds the rows to a scenario that a query would find, or would just miss."""

import contextlib
import operator
import re
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.scenario import Scenario, TableRow
from probemark.inputs.scenarios.columns import as_column_value, neighbours, times_on, usual_in
from probemark.inputs.scenarios.conditions import ColumnRef, ColumnTest, QueryNeeds, Way
from probemark.protocol.usual_values import number_of
from probemark.protocol.world import DatabaseTable, TableColumn

COMPARISONS = {
    "=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def with_row(scenario: Scenario, table: DatabaseTable, values: Mapping[str, Any]) -> Scenario:
    """The scenario with one more row, or with more values for the one that has this key."""
    key = {column.name: values.get(column.name) for column in table.keys}
    for at, row in enumerate(scenario.rows):
        if row.table == table.name and key and all(row.values.get(name) == value for name, value in key.items()):
            merged = TableRow(table.name, {**row.values, **values})
            return scenario.having(rows=(*scenario.rows[:at], merged, *scenario.rows[at + 1 :]))
    return scenario.having(rows=(*scenario.rows, TableRow(table.name, values)))


class QueryRows:
    def __init__(self, needs: QueryNeeds, rng: Random) -> None:
        self._needs, self._rng = needs, rng

    def meeting(self, scenario: Scenario) -> Scenario:
        return self._added(scenario, self._needs.meeting[0])

    def variants(self, scenario: Scenario) -> Iterator[Scenario]:
        """Scenarios in which a dropped or moved condition, another order, another join or another limit would show."""
        needs, met = self._needs, self.meeting(scenario)
        first, misses = needs.meeting[0], needs.missing[: tuning.MOST_NEAR_MISSES]
        crowded = met
        for way in (*misses, *needs.meeting[1 : tuning.MOST_NEAR_MISSES]):
            crowded = self._added(crowded, way)
        yield from (crowded, self.many(scenario, tuning.ROWS_TO_SORT))
        yield from (self._added(scenario, way) for way in (*misses, *needs.meeting[1 : tuning.MOST_NEAR_MISSES]))
        if len(needs.tables) > 1:
            yield from (self._added(met, first, only=alias) for alias in needs.tables)
        if 1 < needs.rows_spanned < tuning.MOST_ROWS:
            yield self.many(scenario, needs.rows_spanned + 1)
        yield from (self._added(scenario, first, choice) for choice in (1, 2))
        yield from (self.many(scenario, tuning.ROWS_TO_SORT) for _ in range(tuning.ORDERS_TRIED) if needs.arranged_by)

    def many(self, scenario: Scenario, count: int) -> Scenario:
        """With so many rows that meet the query, in no order of any column that it sorts by."""
        orders = {column: self._rng.sample(range(1, count + 1), count) for column in self._needs.arranged_by}
        for at in range(count):
            columns = ((column, self._column(column), order[at]) for column, order in orders.items())
            free = {
                ref: _ranked(column, rank) for ref, column, rank in columns if not (column.is_key or column.is_unique)
            }
            scenario = self._added(scenario, self._needs.meeting[0], self._rng.randrange(count), free)
        return scenario

    def _added(
        self, scenario: Scenario, way: Way, choice: int = 0, free: dict[ColumnRef, Any] | None = None, only: str = ""
    ) -> Scenario:
        """With a row of each table, or of `only` one. `choice` picks among the values that pass a column's tests."""
        values = dict(free or {})
        for ref in dict.fromkeys(test.column for test in way):
            fitting = _fitting(self._column(ref), [test for test in way if test.column == ref])
            if fitting:
                values[ref] = fitting[choice % len(fitting)]
        tested = {test.column.alias for test in way} | {ref.alias for ref in free or ()}
        main = next(iter(self._needs.tables))
        for alias, table in self._needs.tables.items():
            self._follow_links(values)
            if len(table.keys) == 1 and (key := ColumnRef(alias, table.keys[0].name)) not in values:
                is_new = alias in (only, main) or self._is_child(alias) or (alias in tested and bool(scenario.rows))
                values[key] = usual_in(table.keys[0], self._number(scenario, alias, way, is_new))
        self._follow_links(values)
        for ours, theirs in self._needs.links:
            values.setdefault(ours, values.setdefault(theirs, usual_in(self._column(theirs))))
        for alias, table in reversed(self._needs.tables.items()):
            if alias == (only or alias):
                scenario = with_row(
                    scenario, table, {ref.name: item for ref, item in values.items() if ref.alias == alias}
                )
        return scenario

    def _number(self, scenario: Scenario, alias: str, way: Way, is_new: bool) -> int:
        """The number of a row whose key the query leaves open."""
        table, user = self._needs.tables[alias], scenario.acting_user
        tests = [test for test in way if test.column.alias == alias]
        is_look_up = any(test.operator == "=" and self._column(test.column).is_unique for test in tests)
        if table.holds_users and (is_look_up or not is_new):
            return user or 1
        taken = [number_of(row.values.get(table.keys[0].name)) for row in scenario.rows if row.table == table.name]
        return max([*taken, max(user, 1) if table.holds_users else 0]) + 1 if is_new else 1

    def _is_child(self, alias: str) -> bool:
        """Whether its rows refer to those that they are joined to."""
        return any(ref.alias == alias and not self._column(ref).is_key for link in self._needs.links for ref in link)

    def _follow_links(self, values: dict[ColumnRef, Any]) -> None:
        for ours, theirs in self._needs.links * 2:
            if ours in values:
                values.setdefault(theirs, values[ours])
            elif theirs in values:
                values[ours] = values[theirs]

    def _column(self, ref: ColumnRef) -> TableColumn:
        column = self._needs.tables[ref.alias].column(ref.name)
        assert column is not None
        return column


def _ranked(column: TableColumn, rank: int) -> Any:
    return rank % 2 == 1 if column.kind == "bool" else usual_in(column, rank)


def _as_tests_of(column: TableColumn, test: ColumnTest) -> ColumnTest:
    """The test with an operand of the column's kind. A time that is compared with a date has to be on that day."""
    if test.operator in ("like", "null", "has"):
        return test
    is_day = column.kind == "datetime" and test.operator == "=" and len(str(test.operand)) == len("YYYY-MM-DD")
    return test._replace(operator="day" if is_day else test.operator, operand=as_column_value(column, test.operand))


def _fitting(column: TableColumn, tests: list[ColumnTest]) -> list[Any]:
    """The values that pass all tests, those on a boundary first."""
    read = [_as_tests_of(column, test) for test in tests]
    read = [test for test in read if test.operand is not None or test.operator == "null"]
    around = [_candidates(column, test) for test in read]
    options = [values[at] for at in range(max(map(len, around), default=0)) for values in around if at < len(values)]
    allowed = (value for value in options if value is not None or column.is_nullable)
    allowed = (
        value
        for value in allowed
        if not column.choices or value is None or value in column.choices or any(value == test.operand for test in read)
    )
    is_key = column.is_key or column.references
    fitting = [
        value
        for value in allowed
        if all(_passes(value, test) for test in read) and not (is_key and type(value) is int and value < 1)
    ]
    return [value for at, value in enumerate(fitting) if value not in fitting[:at]]


def _candidates(column: TableColumn, test: ColumnTest) -> list[Any]:
    if test.operator == "null":
        return [None, *(usual_in(column, number) for number in (1, 2))]
    if test.operator == "like":
        pattern = str(test.operand)
        bare = re.sub(r"\\(.)|%", lambda found: found[1] or "", pattern)
        return [bare, pattern.replace("%", "a"), bare.swapcase(), f"a{bare}", f"{bare}a", usual_in(column, 2)]
    if test.operator == "has":
        usual, wanted = usual_in(column, 2), test.operand
        if isinstance(wanted, dict):
            return [wanted, {}, dict.fromkeys(wanted, "other")]
        return [wanted, usual, [*wanted, *usual], wanted[:1], wanted[1:]]
    if test.operator == "day":
        return [*times_on(test.operand), *neighbours(column, test.operand)]
    return neighbours(column, test.operand)


def _passes(value: Any, test: ColumnTest) -> bool:
    if test.operator == "null" or value is None:
        return test.operator == "null" and (value is None) == test.holds
    if test.operator == "like":
        pattern = ".*".join(re.escape(part.replace("\\", "")) for part in str(test.operand).split("%"))
        return bool(re.fullmatch(pattern, str(value), re.IGNORECASE | re.DOTALL)) == test.holds
    if test.operator == "has":
        parts, wanted = (item.items() if isinstance(item, dict) else item for item in (value, test.operand))
        return all(part in parts for part in wanted) == test.holds
    if test.operator == "day":
        return bool(value.date() == test.operand.date()) == test.holds
    with contextlib.suppress(TypeError):
        return bool(COMPARISONS[test.operator](value, test.operand)) == test.holds
    return False
