"""What is overlooked when tables are compared: rounding noise, and an order of rows that a version does not keep."""

import dataclasses
from collections.abc import Callable

from probemark.protocol.observation import Behavior
from probemark.protocol.tables import TableContent, are_close, table_in
from probemark.protocol.views import View

NARROW_FLOATS = 1e4  # Times the tolerance, for floats of 32 bits.


def without_noise(old: Behavior, new: Behavior, tolerance: float) -> Behavior:
    """`new`, with each float that is within the relative tolerance of the one in `old` replaced by that."""

    def by_name(ours: dict[str, View], theirs: dict[str, View]) -> dict[str, View]:
        return {name: _snapped(ours.get(name), view, tolerance) for name, view in theirs.items()}

    return dataclasses.replace(
        new,
        value=_snapped(old.value, new.value, tolerance),
        state=by_name(old.state, new.state),
        globals=by_name(old.globals, new.globals),
        written=by_name(old.written, new.written),
    )


def with_sorted_rows(behavior: Behavior) -> Behavior:
    written = {name: _each_table(view, _sorted) for name, view in behavior.written.items()}
    return dataclasses.replace(behavior, value=_each_table(behavior.value, _sorted), written=written)


def _snapped(old: View, new: View, tolerance: float) -> View:
    if old == new or type(old) is not type(new):
        return new
    if isinstance(new, str):
        return old if are_close(old, new, tolerance) else new
    if isinstance(new, dict):
        return {name: _snapped(old.get(name), part, tolerance) for name, part in new.items()}
    if len(old) != len(new):
        return new
    is_narrow = any(isinstance(part, str) and part.lower() == "float32" for part in new[:2])
    tolerance *= NARROW_FLOATS if is_narrow else 1
    return [_snapped(ours, theirs, tolerance) for ours, theirs in zip(old, new, strict=True)]


def _each_table(view: View, change: Callable[[TableContent], TableContent]) -> View:
    if table := table_in(view):
        return change(table).as_view()
    if isinstance(view, dict):
        return {name: _each_table(part, change) for name, part in view.items()}
    return [_each_table(part, change) for part in view] if isinstance(view, list) else view


def _sorted(table: TableContent) -> TableContent:
    rows = sorted(table.shown_rows)
    columns = (
        dataclasses.replace(column, cells=tuple(row[at] for row in rows)) for at, column in enumerate(table.columns)
    )
    return dataclasses.replace(table, columns=tuple(columns))
