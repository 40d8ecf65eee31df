"""Makes and varies strings."""

from __future__ import annotations

import re
from random import Random

from probemark.inputs.values.formats import FORMATS, formats_for
from probemark.inputs.values.patterns import moment_in, parse_pattern, sample
from probemark.inputs.values.source_constants import SourceConstants

PLAIN = ("", "a", "a", "b", "ab", "abc", "A", "a b", "Hello", "hello world", "0", "1", "12", " ", "x_y")
AWKWARD = (
    " a ", "a\n", "\n", "\t", "a\r\nb", "ß", "É", "é", "İ", "日本", "😀", "²", "Жук", "אב", "e\u0301", "\u200d",
    "１", "ﬁ", "’", "–", "٣", "\u00a0", "\x00", "\\", "'", '"', "%", "-1", "1.5",
)  # fmt: skip
MARKS = " \n-_.,:;/\\?#&=+*%@!'\"()[]{}<>|~$0"
TOKEN = re.compile(r"[A-Za-z]+|\d+|.", re.DOTALL)
DIGIT = re.compile(r"[0-9]")
LONGEST = 5000
ALL_FORMATS = [pattern for _, pattern in FORMATS.values()]


class Texts:
    def __init__(self, palette: SourceConstants, rng: Random, subject: str) -> None:
        """`subject` is the target's name, which hints at a format where a parameter's name does not."""
        self._palette, self._rng, self._subject = palette, rng, subject

    def make(self, topic: str) -> str:
        rng, roll = self._rng, self._rng.random()
        if roll < 0.16:
            return rng.choice(PLAIN)
        if roll < 0.21:
            return rng.choice(AWKWARD)
        if roll < 0.78:
            return self._piece(topic)
        if roll < 0.88:
            return self.vary(self._piece(topic), topic)
        if roll < 0.98:
            separator = self._from("separator") or rng.choice(" ,-") if rng.random() < 0.5 else ""
            return separator.join(self._piece(topic) for _ in range(rng.choice((2, 2, 3, 4))))
        return rng.choice("a1 ") * self._length()

    def vary(self, text: str, topic: str = "") -> str:
        rng = self._rng
        tokens = TOKEN.findall(text) or [""]
        index, way = rng.randrange(len(tokens)), rng.randrange(15)
        if way == 0:
            return rng.choice((str.upper, str.lower, str.title, str.swapcase))(text)
        if way == 1:
            extra = rng.choice(("\n", "\n", " ", " ", "s", rng.choice(MARKS), rng.choice(AWKWARD)))
            return text + extra if rng.random() < 0.7 else extra + text
        if way == 2:
            piece = self._piece(topic)
            return (text + piece if rng.random() < 0.6 else piece + text)[:LONGEST]
        if way == 3:
            cut = rng.randint(0, len(text))
            return rng.choice(
                (
                    "".join(tokens[index:]),
                    "".join(tokens[:index]),
                    text[:cut],
                    text[cut:],
                    text[:cut] + text[cut + 1 :],
                    text[:-1],
                    text[1:],
                )
            )
        if way in (4, 8, 10) and len(DIGIT.findall(text)) >= 6:
            return self._other_code(text)
        if way == 14:
            tokens[index] = (tokens[index] * LONGEST)[: self._length()]
        elif way in (4, 5):
            digits = [position for position, token in enumerate(tokens) if token.isascii() and token.isdigit()]
            if digits:
                index = rng.choice(digits)
                tokens[index] = self._other_digits(tokens[index])
            else:
                tokens[index] = self._token()
        elif way == 6:
            del tokens[index : index + rng.choice((1, 1, 2, 3))]
        elif way == 7:
            tokens[index:index] = tokens[index : index + rng.choice((1, 2, 2, 4))]
        elif way == 8:
            tokens[index] = rng.choice((str.upper, str.title, str.lower))(tokens[index])
        elif way in (9, 10):
            tokens[index] = self._token()
        elif way == 11:
            other = TOKEN.findall(self._piece(topic))
            tokens[index:] = other[rng.randint(0, len(other)) :]
        else:
            tokens.insert(index + rng.randrange(2), self._token() if way == 12 else self._piece(topic))
        return "".join(tokens)[:LONGEST]

    def _from(self, kind: str) -> str | None:
        return self._palette.pick(kind, self._rng) if self._palette.has(kind) else None

    def _piece(self, topic: str) -> str:
        rng, palette = self._rng, self._palette
        named = formats_for(topic)
        sources = ("text", "pattern", "sample", "time format", "named", "subject", "any")
        weights = (
            *(weight * palette.has(kind) for kind, weight in zip(sources, (5, 5, 3, 1), strict=False)),
            5 * bool(named), 2 * bool(formats_for(self._subject)), 1.5,
        )  # fmt: skip
        source = rng.choices(sources, weights)[0]
        if source == "pattern":
            return sample(palette.pick(source, rng), rng)
        if source == "time format":
            return moment_in(palette.pick(source, rng), rng)
        if source in ("text", "sample"):
            return str(palette.pick(source, rng))
        patterns = named if source == "named" else formats_for(self._subject) if source == "subject" else ALL_FORMATS
        return sample(parse_pattern(rng.choice(patterns)), rng)

    def _token(self) -> str:
        rng, roll = self._rng, self._rng.random()
        known = self._from("text") if roll < 0.45 else self._from("separator") if roll < 0.55 else None
        if known is not None and len(known) < 20:
            return known
        return rng.choice(MARKS if roll < 0.75 else AWKWARD if roll < 0.85 else PLAIN)

    def _other_digits(self, digits: str) -> str:
        rng, number = self._rng, int(digits[:50])
        known = self._palette.pick("number", rng) if self._palette.has("number") else 10
        same_width = "".join(rng.choices("0123456789", k=len(digits)))
        options = (0, 1, number + 1, abs(number - 1), known, "0" + digits, digits + "0", same_width, same_width)
        return str(rng.choice((*options, digits + str(rng.randrange(10)), "9" * rng.choice((len(digits), 7, 12)))))

    def _other_code(self, text: str) -> str:
        """A long number often ends in a check digit. Drawing that anew too keeps one change in ten valid."""
        rng, chars = self._rng, list(text)
        places = [found.start() for found in DIGIT.finditer(text)]
        for place in (rng.choice(places[:3] if rng.random() < 0.4 else places), places[-1]):
            chars[place] = rng.choice("0123456789")
        return "".join(chars)

    def _length(self) -> int:
        known = self._palette.pick("number", self._rng) if self._palette.has("number") else 100
        return int(known) + self._rng.randint(-1, 1) if 1 <= known < LONGEST else self._rng.choice((64, 300))
