"""Makes the cells of a column: like those of its samples, near the code's constants, and often equal to each other."""

import datetime as dt
import math
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.tables import Field
from probemark.inputs.values.source_constants import SourceConstants

PLAIN_TEXTS = ("a", "b", "c", "d", "e", "f", "g", "h")
PLAIN_NUMBERS = (1, 2, 3, 5, 10, 20, 0, -1, 4, 100, 7, -5)
# Days shortly before clocks change in Europe and America, and before a week, a month and a year end.
STARTS = tuple(
    dt.datetime.fromisoformat(day)
    for day in "2025-01-01 2025-01-04 2024-03-30 2024-10-26 2024-03-09 2024-11-02 2024-02-28 2024-12-29".split()  # noqa: SIM905
)
DAY, HOUR, MINUTE = dt.timedelta(days=1), dt.timedelta(hours=1), dt.timedelta(minutes=1)


class Cells:
    def __init__(self, constants: SourceConstants, rng: Random) -> None:
        self._constants, self._rng = constants, rng

    def one(self, column: Field) -> Any:
        """A value for the column. It is never missing."""
        rng = self._rng
        if column.categories:
            return rng.choice(column.categories)
        if column.kind in ("int", "float"):
            return self.as_number(column, self._number(column))
        if column.kind == "text":
            return self._text(column)
        if column.kind in ("moment", "date"):
            return self.series_of_moments(column, 3)[-1]
        if column.kind == "duration":
            return rng.choice((*column.known, DAY, HOUR, 90 * MINUTE, 36 * HOUR, dt.timedelta()))
        return rng.random() < 0.5 if column.kind == "bool" else rng.choice(column.known or (None,))

    def series_of_moments(self, column: Field, count: int) -> list[Any]:
        """Rising moments, evenly spaced or with gaps and repeats. Whole days stay whole days."""
        rng, known = self._rng, [item for item in column.known if isinstance(item, dt.date)]
        start = rng.choice(known if known and rng.random() < tuning.KNOWN_CELL_CHANCE else STARTS)
        start = start if isinstance(start, dt.datetime) else dt.datetime.combine(start, dt.time())
        is_daily = column.kind == "date" or bool(column.pattern and "%H" not in column.pattern)
        if known:
            is_daily |= all(getattr(item, "hour", 0) == getattr(item, "minute", 0) == 0 for item in known)
        else:
            is_daily |= str(column.name).lower().endswith(("day", "date", "_on")) or rng.random() < 0.3
        step = DAY if is_daily else rng.choice((DAY, HOUR, 11 * HOUR, 10 * MINUTE, MINUTE))
        start += dt.timedelta() if is_daily else rng.choice((0, 0, 1, 7, 22, 23)) * HOUR
        nearby = abs(int(min(abs(self._constants.pick("number", rng, 2)), 400)))
        gaps = rng.choice(((1,), (1, 1, 2, 5), (0, 1, 1), (1, 7, 31), (0, 1, nearby, nearby + 1)))
        found = [start]
        while len(found) < count:
            found.append(found[-1] + step * rng.choice(gaps))
        return [moment.date() if column.kind == "date" else moment for moment in found[:count]]

    def named_values(self, column: Field) -> list[Any]:
        """The values that the code sets against this column, or else the nearest of its kind that it mentions."""
        if column.kind in ("int", "float"):
            own = [item for item in column.named if type(item) in (int, float)]
            numbers = (*own, *self._constants.closest("number", tuning.MOST_NAMED_CELLS))
            return list(dict.fromkeys(self.as_number(column, item) for item in numbers))
        texts = [item for item in column.named if isinstance(item, str)]
        if column.categories:
            return [item for item in texts if item in column.categories]
        return texts if column.kind == "text" else []

    def as_number(self, column: Field, value: Any) -> Any:
        """A number that fits the column's dtype. Huge ones would only show overflow and rounding."""
        value = float(value) if abs(value) < tuning.LARGEST_CELL and math.isfinite(value) else 1.0
        if column.kind == "float":
            return round(value, 6)
        value = abs(value) if column.dtype.lower().startswith("u") else value
        return int(value) % 100 if column.dtype.endswith(("t8", "t16")) else int(value)

    def _number(self, column: Field) -> Any:
        rng = self._rng
        known = [item for item in column.known if type(item) in (int, float)]
        if known and rng.random() < tuning.KNOWN_CELL_CHANCE:
            return rng.choice(known)
        if rng.random() < tuning.NAMED_CELL_CHANCE and not column.is_key:
            named = [item for item in column.named if type(item) in (int, float)]
            value = rng.choice(named) if named and rng.random() < 0.7 else self._constants.pick("number", rng, 0)
            return self.as_number(column, value) + rng.choice((0, 0, 0, 1, -1, 0.5, -0.5))
        if column.is_key or str(column.name).lower().endswith("id"):
            return rng.randint(1, 9)
        return rng.choice(PLAIN_NUMBERS) + rng.choice((0, 0, 0, 0.5, 0.25, round(rng.random(), 3)))

    def _text(self, column: Field) -> Any:
        rng, named = self._rng, self.named_values(column)
        if named and rng.random() < tuning.NAMED_TEXT_CHANCE:
            text = rng.choice(named)
        elif column.known and rng.random() < tuning.KNOWN_TEXT_CHANCE:
            text = rng.choice(column.known)
        else:
            text = rng.choice(PLAIN_TEXTS)
        is_cleaned = "str" in self._constants.words
        if isinstance(text, str) and is_cleaned and rng.random() < tuning.UNTIDY_TEXT_CHANCE:
            other = self._constants.pick("separator" if rng.random() < 0.5 else "text", rng, "-")
            return rng.choice(
                (text.upper(), text.title(), f" {text}", f"{text} ", "", f"{text}{other}b{other}c", f"x{text} 12")
            )
        return text
