"""The values that are worth trying in a column."""

import contextlib
import datetime as dt
import re
import uuid
from decimal import Decimal
from typing import Any

from probemark import tuning
from probemark.inputs.values.source_constants import SourceConstants
from probemark.protocol.usual_values import NOW, usual_value
from probemark.protocol.world import TableColumn

MARKUP = "<b>a & b</b>"
PRESENT = NOW.replace(microsecond=0)
SECOND, HOUR, DAY = dt.timedelta(seconds=1), dt.timedelta(hours=1), dt.timedelta(days=1)
STEPS: dict[str, tuple[Any, ...]] = {
    "int": (1, 2, 3, 10), "float": (0.5, 1, 2), "decimal": (Decimal("0.01"), 1, 2), "date": (DAY, 2 * DAY, 3 * DAY),
    "datetime": (SECOND, HOUR / 4, HOUR, 2 * HOUR, DAY),
}  # fmt: skip
TIMES_OF_DAY = ((10, 0), (15, 30), (9, 15), (0, 0), (23, 59))
READERS: dict[str, Any] = {
    "int": int, "float": float, "bool": lambda value: bool(int(value)), "decimal": lambda value: Decimal(str(value)),
    "date": lambda value: dt.date.fromisoformat(value[:10]), "time": dt.time.fromisoformat, "text": str,
    "datetime": lambda value: dt.datetime.fromisoformat(value).replace(tzinfo=None),
    "uuid": lambda value: str(uuid.UUID(value)),
}  # fmt: skip


def as_column_value(column: TableColumn, written: Any) -> Any:
    """A value from SQL as the column's models take it. None if it is of another kind."""
    with contextlib.suppress(KeyError, ValueError, TypeError, AttributeError, ArithmeticError):
        return READERS[column.kind](written)
    return None


def usual_in(column: TableColumn, number: int = 1) -> Any:
    if column.choices:
        return column.choices[(number - 1) % len(column.choices)]
    value = usual_value(column.references[1] if column.references else column.name, column.kind, number)
    return value[-column.longest :] if column.longest and column.kind == "text" else value


def neighbours(column: TableColumn, value: Any) -> list[Any]:
    """The value, and then others on both sides of it, the nearest first."""
    if column.kind == "bool":
        return [value, not value]
    found = [value, *column.choices]
    if column.references or column.is_key or column.kind not in STEPS:
        found += [usual_in(column, number) for number in (1, 2, 3)]
    with contextlib.suppress(OverflowError):
        found += (near for step in STEPS.get(column.kind, ()) for near in (value + step, value - step))
    if column.kind == "text":
        found += [value + "a", value[:-1], *_days_around(value)]
    return found


def column_variants(column: TableColumn, constants: SourceConstants) -> list[Any]:
    """The likeliest to matter first."""
    if column.kind == "bool":
        return [True, False]
    found = list(column.choices[: tuning.MOST_CHOICES]) or [usual_in(column, number) for number in (2, 1)]
    if column.is_nullable:
        found.insert(1, None)
    if column.choices or column.references:
        return found
    numbers = small_numbers(constants)
    if column.kind in ("int", "float", "decimal"):
        found += map(READERS[column.kind], (0, *(number + step for number in numbers for step in (0, -1, 1))))
    elif column.kind in ("datetime", "date"):
        found += (item if column.kind == "datetime" else item.date() for item in moments(numbers))
    elif column.kind == "text":
        texts = (MARKUP, "", *code_texts(constants), "Two Words\nand more " * 20)
        found += (text[: column.longest] for text in texts)
    elif column.kind in ("texts", "ints"):
        found += [[], [*found[0], *found[-1]], *([text] for text in code_texts(constants) if column.kind == "texts")]
    return [value for at, value in enumerate(found) if value not in found[:at]]


def small_numbers(constants: SourceConstants) -> list[int]:
    numbers = (number for number in constants.closest("number", tuning.MOST_CONSTANTS_READ) if type(number) is int)
    return list(dict.fromkeys(number for number in numbers if 1 < number < 10**9))[: tuning.MOST_CONSTANTS_TRIED]


def code_texts(constants: SourceConstants) -> list[str]:
    texts = (text for text in constants.closest("text", tuning.MOST_CONSTANTS_READ) if re.fullmatch(r"\S{1,40}", text))
    return list(dict.fromkeys(texts))[: tuning.MOST_CONSTANTS_TRIED]


def moments(numbers: list[int]) -> list[dt.datetime]:
    """Times around now: near ones, and those that are as many hours, days or minutes away as the code's numbers say."""
    spans = [HOUR, DAY * 3, DAY * 400]
    for unit in (HOUR, DAY, HOUR / 60):
        spans += (unit * number + step for number in numbers if number < 10_000 for step in (-SECOND, SECOND))
    return [PRESENT + span * sign for span in spans for sign in (1, -1)]


def times_on(day: dt.datetime) -> list[dt.datetime]:
    return [day.replace(hour=hour, minute=minute, second=0) for hour, minute in TIMES_OF_DAY]


def _days_around(text: str) -> list[str]:
    """For a date that is kept as text."""
    with contextlib.suppress(ValueError, OverflowError):
        return [f"{dt.date.fromisoformat(text[:10]) + step}{text[10:]}" for step in (DAY, -DAY)]
    return []
