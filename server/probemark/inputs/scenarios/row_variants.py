"""Varies the rows of a scenario, those that it only implies too."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from probemark.inputs.recipes.scenario import Scenario
from probemark.inputs.scenarios.columns import MARKUP, column_variants, times_on, usual_in
from probemark.inputs.scenarios.query_rows import with_row
from probemark.inputs.values.source_constants import SourceConstants
from probemark.protocol.usual_values import number_of
from probemark.protocol.world import DatabaseTable, TableColumn

Place = tuple[DatabaseTable, Mapping[str, Any]]  # A row, with the values that are stated for it.


class RowVariants:
    def __init__(self, tables: Mapping[str, DatabaseTable], constants: SourceConstants) -> None:
        self._tables, self._constants = tables, constants

    def rows_in(self, scenario: Scenario, handed_out: list[tuple[str, int]]) -> list[Place]:
        """The last row of each table, the user's and those that are `handed_out` to a call, and then their parents."""
        found: dict[str, Place] = {}
        users = [(table.name, scenario.acting_user) for table in self._tables.values() if table.holds_users]
        for name, number in (*handed_out, *users):
            if number and name in self._tables:
                found.setdefault(name, self._numbered(scenario, self._tables[name], number))
        for row in reversed(scenario.rows):
            if row.table in self._tables:
                found.setdefault(row.table, (self._tables[row.table], row.values))
        for table, values in list(found.values()):
            for column in table.columns:
                if (
                    column.references
                    and column.references[0] in self._tables
                    and (column.is_required or values.get(column.name))
                ):
                    parent = self._tables[column.references[0]]
                    found.setdefault(
                        parent.name, self._numbered(scenario, parent, number_of(values.get(column.name, 1)))
                    )
        return list(found.values())

    def of_column(self, scenario: Scenario, place: Place, column: TableColumn) -> Iterator[Scenario]:
        table, values = place
        present, options = values.get(column.name, ...), column_variants(column, self._constants)
        if isinstance(present, dt.datetime):
            options[1:1] = times_on(present)[:3]
        others = (value for value in options if value != present)
        return (with_row(scenario, table, {**values, column.name: value}) for value in others)

    def filled(self, scenario: Scenario, places: list[Place]) -> Iterator[Scenario]:
        """With markup in every text; with a value in each empty column; with references too; and with empty texts."""
        for fill in (_with_markup, _without_gaps, _with_references, _emptied):
            changed = scenario
            for table, values in places:
                filling = {column.name: fill(column) for column in table.columns if not column.is_key}
                added = {name: value for name, value in filling.items() if value is not None}
                changed = with_row(changed, table, {**added, **values})
            yield changed

    def with_children(
        self, scenario: Scenario, places: list[Place], is_named: Callable[[str], bool]
    ) -> Iterator[Scenario]:
        """With a row that refers to one of these, as a cascade or a count would notice."""
        parents = {table.name: values for table, values in places}
        for table in sorted(self._tables.values(), key=lambda table: not is_named(table.model.rpartition(":")[2])):
            for column in table.columns:
                if column.references and column.references[0] in parents and table.name not in parents:
                    value = parents[column.references[0]].get(column.references[1])
                    if value is not None and not self._tables[column.references[0]].holds_users:
                        yield with_row(scenario, table, {column.name: value})

    def _numbered(self, scenario: Scenario, table: DatabaseTable, number: int) -> Place:
        key = {column.name: usual_in(column, number) for column in table.keys[:1]}
        stated = (row.values for row in scenario.rows if row.table == table.name and key.items() <= row.values.items())
        return table, next(stated, key)


def _with_markup(column: TableColumn) -> str | None:
    is_free = column.kind == "text" and not (column.references or column.choices or "password" in column.name)
    return MARKUP[: column.longest] if is_free else None


def _emptied(column: TableColumn) -> str | None:
    return "" if _with_markup(column) and not column.is_unique else None


def _without_gaps(column: TableColumn) -> Any:
    is_left = column.is_required or column.references or column.choices or column.kind == "bool"
    return None if is_left or "password" in column.name else usual_in(column)


def _with_references(column: TableColumn) -> Any:
    return usual_in(column) if column.references and not column.is_required else _without_gaps(column)
