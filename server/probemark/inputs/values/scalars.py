"""Makes and varies numbers, dates and the other values that have no parts."""

import contextlib
import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.literals import KINDS
from probemark.inputs.values.formats import words_of
from probemark.inputs.values.patterns import sample
from probemark.inputs.values.source_constants import SourceConstants
from probemark.inputs.values.texts import Texts
from probemark.inputs.values.weighted import draw

NUMBER_KINDS = ("int", "float", "decimal", "fraction")
SMALL = (0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 7, 10, -1, -1, -2)
ROUND = (12, 24, 31, 50, 60, 99, 100, 101, 255, 256, 365, 999, 1000, 1024, 3600, 86400, 10**6, -10, -100, -1000)
FRACTIONS = (0.5, 0.5, 0.25, 0.1, 0.75, 0.05, 0.01, 0.005, 0.125, 0.999, 0.3)
ODD_FLOATS = (math.inf, -math.inf, math.nan)
DAYS = (
    (2024, 2, 29), (2024, 12, 31), (2025, 1, 1), (2025, 1, 31), (2023, 2, 28), (2000, 1, 1), (1970, 1, 1),
    (2025, 6, 11),
)  # fmt: skip
SECONDS = (1, 59, 60, 90, 3599, 3600, 86399, 86400, 7 * 86400, 30 * 86400, 365 * 86400)
ZONES = (dt.UTC, dt.UTC, dt.timezone(dt.timedelta(hours=2)), dt.timezone(dt.timedelta(hours=-5, minutes=-30)))
RANGES = {
    "year": (1999, 2030), "month": (1, 12), "day": (1, 31), "hour": (0, 23), "minute": (0, 59), "status": (200, 503),
}  # fmt: skip
COUNTS = frozenset(words_of("n k r count size length width height depth index idx limit step indent precision digits"))


class Scalars:
    def __init__(self, constants: SourceConstants, rng: Random, subject: str) -> None:
        self._constants, self._rng = constants, rng
        self.texts = Texts(constants, rng, subject)

    def make(self, kind: str, topic: str = "", guessed: bool = False) -> Any:
        """A value of this kind for a parameter named `topic`.

        If the kind was only `guessed`, `nan` and `inf` are left out unless the code mentions them.
        """
        rng = self._rng
        if kind in NUMBER_KINDS:
            return self._number(kind, topic, guessed)
        if kind in ("str", "bytes"):
            text = self.texts.make(topic)
            return text if kind == "str" else _encode(text, rng)
        if kind == "bool":
            return rng.random() < 0.5
        if kind == "complex":
            return complex(rng.choice(SMALL), rng.choice(SMALL))
        if kind == "none":
            return None
        if self._constants.has(kind) and rng.random() < tuning.CONSTANT_CHANCE:
            known = self._constants.pick(kind, rng)
            return known if rng.random() < tuning.CONSTANT_UNVARIED_CHANCE else self.vary(known)
        if kind == "timedelta":
            return self._duration()
        is_notable = rng.random() < tuning.TIME_CHANCES["notable day"]
        day = dt.date(*rng.choice(DAYS)) if is_notable else dt.date(2025, 1, 1) + dt.timedelta(rng.randrange(200))
        if kind == "date":
            return day
        clock = dt.time(*rng.choice(((0,), (12,), (9, 30), (23, 59, 59), (13, 5, 7, 250000), (0, 0, 0, 1))))
        zone = rng.choice(ZONES) if rng.random() < tuning.TIME_CHANCES["zone"] else None
        return clock.replace(tzinfo=zone) if kind == "time" else dt.datetime.combine(day, clock, zone)

    def matching(self, pattern: Any, kind: str, topic: str) -> str | bytes:
        """Text that matches, nearly matches, or holds a match."""
        rng = self._rng
        text, way = sample(pattern, rng), draw(rng, tuning.MATCH_WEIGHTS)
        if way == "varied":
            text = self.texts.vary(text, topic)
        elif way == "inside more text":
            text = rng.choice((f"a {text} b", text + sample(pattern, rng), f"{text} {sample(pattern, rng)}"))
        return text if kind == "str" else _encode(text, rng)

    def vary(self, value: Any, topic: str = "") -> Any:
        """A value of the same type that is close to this one."""
        rng, kind = self._rng, KINDS.get(type(value), "none")
        with contextlib.suppress(ArithmeticError, ValueError):
            if kind == "str":
                return self.texts.vary(value, topic)
            if kind == "bytes":
                text = self.texts.vary(value.decode("latin-1"), topic)
                return text.encode("latin-1") if max(text, default="a") <= "\xff" else _encode(text, rng)
            if kind == "bool":
                return not value
            if kind in NUMBER_KINDS:
                return self._nearby_number(value, kind)
            if kind == "date":
                return value + dt.timedelta(rng.choice((1, -1)) * int(self._amount_below(4000)))
            if kind in ("datetime", "timedelta") and rng.random() < tuning.TIME_CHANCES["shift"]:
                return value + rng.choice((1, -1)) * self._duration()
        return self.make(kind, topic)

    def _amount_below(self, most: int) -> Any:
        """A number of days or other units: next to a constant below `most`, or else an everyday one."""
        rng = self._rng
        use_constant = self._constants.has("number") and rng.random() < tuning.CONSTANT_AS_SIZE_CHANCE
        known = abs(self._constants.pick("number", rng)) if use_constant else most
        return known + rng.choice((0, 0, 1, -1)) if known < most else rng.choice((1, 1, 1, 2, 3, 7, 14, 30, 31, 365))

    def _duration(self) -> dt.timedelta:
        rng, way = self._rng, draw(self._rng, tuning.DURATION_WEIGHTS)
        if way == "below a second":
            return dt.timedelta(microseconds=rng.choice((0, 0, 1, 1000, 500000)))
        if way == "units":
            unit = rng.choice((1, 60, 3600, 86400, 86400, 365 * 86400))
            size = dt.timedelta(seconds=float(self._amount_below(5000)) * unit)
        else:
            seconds = rng.choice(SECONDS) * rng.choice((1, 1, 1, 2, 3, 10, 1.5, rng.randint(1, 2000)))
            size = dt.timedelta(seconds=seconds)
        return -size if rng.random() < tuning.TIME_CHANCES["negative duration"] else size

    def _number(self, kind: str, topic: str, guessed: bool) -> Any:
        rng, roll, chances = self._rng, self._rng.random(), tuning.NUMBER_CHANCES
        last = (words_of(topic) or [""])[-1]
        if kind == "int" and last in RANGES and roll < chances["named range"]:
            return rng.randint(*RANGES[last])
        if kind == "int" and last in COUNTS and rng.random() < chances["named count"]:
            return rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 5, 8))
        if roll < tuning.CONSTANT_CHANCE and self._constants.has("number"):
            known = self._convert(self._constants.pick("number", rng), kind)
            return known if rng.random() < tuning.CONSTANT_UNVARIED_CHANCE else self._nearby_number(known, kind)
        if kind == "float" and roll > 1 - chances["odd float"]:
            is_mentioned = not self._constants.words.isdisjoint(("nan", "inf", "isnan", "isinf", "isfinite"))
            return rng.choice((*(ODD_FLOATS if is_mentioned or not guessed else ()), -0.0, 1e-9, 1e16))
        whole = self._integer()
        if kind == "int" or rng.random() < chances["whole"]:
            return self._convert(whole, kind)
        if kind == "fraction":
            return Fraction(whole, rng.choice((2, 3, 4, 7, 10)))
        part = rng.choice(FRACTIONS) if rng.random() < chances["usual fraction"] else rng.randrange(100) / 100
        return self._convert(Decimal(whole) + Decimal(str(part)), kind)

    def _integer(self) -> int:
        rng, size = self._rng, draw(self._rng, tuning.INTEGER_WEIGHTS)
        if size == "small":
            return rng.choice(SMALL)
        if size == "medium":
            return rng.randint(-5, 130)
        if size == "round":
            return rng.choice(ROUND)
        if size == "large":
            return rng.randrange(10 ** rng.randint(3, 9))
        large: int = rng.choice(
            (10 ** rng.randint(4, 40), 2 ** rng.choice((16, 31, 32, 53, 63, 64)), 1024 ** rng.randint(1, 9))
        )
        return (large * rng.choice((1, 1, 1, 3, -1))) + rng.choice((0, 0, -1, 1))

    def _nearby_number(self, value: Any, kind: str) -> Any:
        """The value after a small step, a change of scale, or arithmetic with a constant from the source."""
        rng, way = self._rng, self._rng.choice(tuning.NUMBER_MUTATIONS)
        known = self._convert(self._constants.pick("number", rng, default=10), kind)
        if way == "step":
            step = rng.choice((1, 1, 1, 2, 3)) if kind == "int" else rng.choice((1, 0.5, 0.1, 0.01, 0.01, 0.005, 0.001))
            result = value + rng.choice((1, -1)) * self._convert(step, kind)
        elif way == "scale":
            result = rng.choice((-value, value * 2, value * 10, value * 1000, value // 2, value // 10))
        else:
            result = {"add": value + known, "subtract": value - known, "multiply": value * known, "replace": known}[way]
        if kind == "float" and 1e-6 < abs(result) < 1e9:
            return round(result, 9)
        too_long = (kind == "int" and result.bit_length() > 1100) or (kind == "decimal" and len(str(result)) > 26)
        return value if too_long else result

    def _convert(self, number: Any, kind: str) -> Any:
        """The number as this kind, limited to a size that the kind handles well."""
        if kind == "int":
            return int(number)
        if kind == "float":
            return float(number) if abs(number) < 10**300 else 1e300
        if kind == "fraction":
            return Fraction(str(number))
        exact = Decimal(str(float(number) if isinstance(number, Fraction) else number))
        return exact if abs(exact) < 10**15 else Decimal(10**9)


def _encode(text: str, rng: Random) -> bytes:
    """The text as UTF-8, now and then after a byte order mark or a byte that does not decode."""
    data = text.encode("utf-8", "replace")
    if rng.random() < tuning.TEXT_CHANCES["valid UTF-8"]:
        return data
    return rng.choice((b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\xe9", b"\x00")) + data
