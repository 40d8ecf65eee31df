"""Makes and varies numbers, dates and the other values that have no parts."""

from __future__ import annotations

import datetime as dt
import math
from decimal import Decimal
from fractions import Fraction
from random import Random
from typing import Any

from probemark.inputs.recipes.literals import KINDS
from probemark.inputs.values.formats import words_of
from probemark.inputs.values.patterns import sample
from probemark.inputs.values.source_constants import SourceConstants
from probemark.inputs.values.texts import Texts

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
    "year": (1999, 2030),
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 23),
    "minute": (0, 59),
    "status": (200, 503),
}
COUNTS = frozenset(words_of("n k r count size length width height depth index idx limit step indent precision digits"))


class Scalars:
    def __init__(self, palette: SourceConstants, rng: Random, subject: str) -> None:
        self._palette, self._rng = palette, rng
        self.texts = Texts(palette, rng, subject)

    def make(self, kind: str, topic: str = "", guessed: bool = False) -> Any:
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
        if self._palette.has(kind) and rng.random() < 0.3:
            known = self._palette.pick(kind, rng)
            return known if rng.random() < 0.5 else self.vary(known)
        if kind == "timedelta":
            return self._duration()
        day = (
            dt.date(*rng.choice(DAYS)) if rng.random() < 0.4 else dt.date(2025, 1, 1) + dt.timedelta(rng.randrange(200))
        )
        if kind == "date":
            return day
        clock = dt.time(*rng.choice(((0,), (12,), (9, 30), (23, 59, 59), (13, 5, 7, 250000), (0, 0, 0, 1))))
        zone = rng.choice(ZONES) if rng.random() < 0.2 else None
        return clock.replace(tzinfo=zone) if kind == "time" else dt.datetime.combine(day, clock, zone)

    def matching(self, pattern: Any, kind: str, topic: str) -> str | bytes:
        """Text that matches, nearly matches, or holds a match."""
        rng = self._rng
        text, roll = sample(pattern, rng), rng.random()
        if roll < 0.15:
            text = self.texts.vary(text, topic)
        elif roll < 0.25:
            text = rng.choice((f"a {text} b", text + sample(pattern, rng), f"{text} {sample(pattern, rng)}"))
        return text if kind == "str" else _encode(text, rng)

    def vary(self, value: Any, topic: str = "") -> Any:
        """A neighbour of the same type."""
        rng, kind = self._rng, KINDS.get(type(value), "none")
        try:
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
                return value + dt.timedelta(rng.choice((1, -1)) * int(self._known_size(4000)))
            if kind in ("datetime", "timedelta"):
                return value + rng.choice((1, -1)) * self._duration() if rng.random() < 0.8 else self.make(kind)
        except (ArithmeticError, ValueError):
            pass
        return self.make(kind, topic)

    def _known_size(self, most: int) -> Any:
        rng = self._rng
        known = abs(self._palette.pick("number", rng)) if self._palette.has("number") and rng.random() < 0.5 else most
        return known + rng.choice((0, 0, 1, -1)) if known < most else rng.choice((1, 1, 1, 2, 3, 7, 14, 30, 31, 365))

    def _duration(self) -> dt.timedelta:
        rng, roll = self._rng, self._rng.random()
        if roll < 0.1:
            return dt.timedelta(microseconds=rng.choice((0, 0, 1, 1000, 500000)))
        if roll < 0.55:
            unit = rng.choice((1, 60, 3600, 86400, 86400, 365 * 86400))
            size = dt.timedelta(seconds=float(self._known_size(5000)) * unit)
        else:
            size = dt.timedelta(
                seconds=rng.choice(SECONDS) * rng.choice((1, 1, 1, 2, 3, 10, 1.5, rng.randint(1, 2000)))
            )
        return -size if rng.random() < 0.15 else size

    def _number(self, kind: str, topic: str, guessed: bool) -> Any:
        rng, roll = self._rng, self._rng.random()
        last = (words_of(topic) or [""])[-1]
        if kind == "int" and last in RANGES and roll < 0.7:
            return rng.randint(*RANGES[last])
        if kind == "int" and last in COUNTS and rng.random() < 0.5:
            return rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 5, 8))
        if roll < 0.3 and self._palette.has("number"):
            known = self._convert(self._palette.pick("number", rng), kind)
            return known if rng.random() < 0.5 else self._nearby_number(known, kind)
        if kind == "float" and roll > 0.96:
            cares = not self._palette.words.isdisjoint(("nan", "inf", "isnan", "isinf", "isfinite"))
            return rng.choice((*(ODD_FLOATS if cares or not guessed else ()), -0.0, 1e-9, 1e16))
        whole = self._integer()
        if kind == "int" or rng.random() < 0.3:
            return self._convert(whole, kind)
        if kind == "fraction":
            return Fraction(whole, rng.choice((2, 3, 4, 7, 10)))
        part = rng.choice(FRACTIONS) if rng.random() < 0.55 else rng.randrange(100) / 100
        return self._convert(Decimal(whole) + Decimal(str(part)), kind)

    def _integer(self) -> int:
        rng, roll = self._rng, self._rng.random()
        if roll < 0.62:
            return rng.choice(SMALL)
        if roll < 0.78:
            return rng.randint(-5, 130)
        if roll < 0.9:
            return rng.choice(ROUND)
        if roll < 0.96:
            return rng.randrange(10 ** rng.randint(3, 9))
        large: int = rng.choice((10 ** rng.randint(4, 40), 2 ** rng.choice((10, 16, 20, 30, 31, 32, 53, 63, 64))))
        return (large * rng.choice((1, 1, 1, 3, -1))) + rng.choice((0, 0, -1, 1))

    def _nearby_number(self, value: Any, kind: str) -> Any:
        rng, way = self._rng, self._rng.randrange(12)
        known = self._convert(self._palette.pick("number", rng) if self._palette.has("number") else 10, kind)
        if way < 5:
            step = rng.choice((1, 1, 1, 2, 3)) if kind == "int" else rng.choice((1, 0.5, 0.1, 0.01, 0.01, 0.005, 0.001))
            result = value + rng.choice((1, -1)) * self._convert(step, kind)
        elif way < 8:
            result = rng.choice((-value, value * 2, value * 10, value * 1000, value // 2, value // 10))
        else:
            result = (value + known, value - known, value * known, known)[way - 8]
        if kind == "float" and 1e-6 < abs(result) < 1e9:
            return round(result, 9)
        too_long = (kind == "int" and result.bit_length() > 1100) or (kind == "decimal" and len(str(result)) > 26)
        return value if too_long else result

    def _convert(self, number: Any, kind: str) -> Any:
        if kind == "int":
            return int(number)
        if kind == "float":
            return float(number) if abs(number) < 10**300 else 1e300
        if kind == "fraction":
            return Fraction(str(number))
        exact = Decimal(str(float(number) if isinstance(number, Fraction) else number))
        return exact if abs(exact) < 10**15 else Decimal(10**9)


def _encode(text: str, rng: Random) -> bytes:
    """Mostly UTF-8, and now and then bytes that are not."""
    data = text.encode("utf-8", "replace")
    return data if rng.random() < 0.9 else rng.choice((b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\xe9", b"\x00")) + data
