"""Makes and varies strings."""

import re
from random import Random

from probemark import tuning
from probemark.inputs.values.formats import FORMATS, formats_for
from probemark.inputs.values.patterns import moment_in, parse_pattern, sample
from probemark.inputs.values.source_constants import SourceConstants
from probemark.inputs.values.weighted import draw

PLAIN = ("", "a", "a", "b", "ab", "abc", "A", "a b", "Hello", "hello world", "0", "1", "12", " ", "x_y")
AWKWARD = (
    " a ", "a\n", "\n", "\t", "a\r\nb", "ß", "É", "é", "İ", "日本", "😀", "²", "Жук", "אב", "e\u0301", "\u200d",
    "１", "ﬁ", "’", "–", "٣", "\u00a0", "\x00", "\\", "'", '"', "%", "-1", "1.5",
)  # fmt: skip
FIXED_TEXTS = {"plain": PLAIN, "awkward": AWKWARD}
MARKS = " \n-_.,:;/\\?#&=+*%@!'\"()[]{}<>|~$0"
TOKEN = re.compile(r"[A-Za-z]+|\d+|.", re.DOTALL)
DIGIT = re.compile(r"[0-9]")
LONGEST = 5000
ALL_FORMATS = [pattern for _, pattern in FORMATS.values()]


class Texts:
    def __init__(self, constants: SourceConstants, rng: Random, subject: str) -> None:
        """`subject` is the target's name, which hints at a format where a parameter's name does not."""
        self._constants, self._rng, self._subject = constants, rng, subject

    def make(self, topic: str) -> str:
        """A text for a parameter named `topic`."""
        rng, way = self._rng, draw(self._rng, tuning.TEXT_WEIGHTS)
        if way in FIXED_TEXTS:
            return rng.choice(FIXED_TEXTS[way])
        if way == "piece":
            return self._piece(topic)
        if way == "varied piece":
            return self.vary(self._piece(topic), topic)
        if way == "long":
            return rng.choice("a1 ") * self._long_length()
        separator = ""
        if rng.random() < tuning.TEXT_CHANCES["separator"]:
            separator = self._constants.pick("separator", rng) or rng.choice(" ,-")
        return separator.join(self._piece(topic) for _ in range(rng.choice(tuning.JOINED_PIECES)))

    def vary(self, text: str, topic: str = "") -> str:
        """The text after one small change, to the whole of it or to one token: a word, a number or a mark."""
        rng = self._rng
        tokens = TOKEN.findall(text) or [""]
        index, way = rng.randrange(len(tokens)), rng.choice(tuning.TEXT_MUTATIONS)
        if way == "case":
            return rng.choice((str.upper, str.lower, str.title, str.swapcase))(text)
        if way == "add character":
            extra = rng.choice(("\n", "\n", " ", " ", "s", rng.choice(MARKS), rng.choice(AWKWARD)))
            return text + extra if rng.random() < tuning.TEXT_CHANCES["character last"] else extra + text
        if way == "add piece":
            piece = self._piece(topic)
            return (text + piece if rng.random() < tuning.TEXT_CHANCES["piece last"] else piece + text)[:LONGEST]
        if way == "cut":
            cut = rng.randint(0, len(text))
            by_token = ("".join(tokens[index:]), "".join(tokens[:index]))
            return rng.choice((*by_token, text[:cut], text[cut:], text[:cut] + text[cut + 1 :], text[:-1], text[1:]))
        if way.startswith("code or ") and len(DIGIT.findall(text)) >= 6:
            return self._other_code(text)
        self._change_tokens(tokens, index, way.removeprefix("code or "), topic)
        return "".join(tokens)[:LONGEST]

    def _change_tokens(self, tokens: list[str], index: int, way: str, topic: str) -> None:
        """Applies one of `tuning.TEXT_MUTATIONS` to the list, at `index`."""
        rng = self._rng
        if way == "lengthen":
            tokens[index] = (tokens[index] * LONGEST)[: self._long_length()]
        elif way == "digits" and (numbers := [i for i, text in enumerate(tokens) if text.isascii() and text.isdigit()]):
            index = rng.choice(numbers)
            tokens[index] = self._other_digits(tokens[index])
        elif way in ("digits", "replace"):
            tokens[index] = self._token()
        elif way == "delete":
            del tokens[index : index + rng.choice((1, 1, 2, 3))]
        elif way == "repeat":
            tokens[index:index] = tokens[index : index + rng.choice((1, 2, 2, 4))]
        elif way == "token case":
            tokens[index] = rng.choice((str.upper, str.title, str.lower))(tokens[index])
        elif way == "splice":
            other = TOKEN.findall(self._piece(topic))
            tokens[index:] = other[rng.randint(0, len(other)) :]
        else:
            tokens.insert(index + rng.randrange(2), self._token() if way == "insert token" else self._piece(topic))

    def _piece(self, topic: str) -> str:
        """A text that may mean something to the code: from its constants, or in a format that a name suggests."""
        rng, constants = self._rng, self._constants
        formats = {"named": formats_for(topic), "subject": formats_for(self._subject), "any": ALL_FORMATS}
        available = (kind for kind in tuning.PIECE_WEIGHTS if formats.get(kind) or constants.has(kind))
        source = draw(rng, {kind: tuning.PIECE_WEIGHTS[kind] for kind in available})
        if source in formats:
            return sample(parse_pattern(rng.choice(formats[source])), rng)
        known = constants.pick(source, rng)
        if source == "pattern":
            return sample(known, rng)
        return moment_in(known, rng) if source == "time format" else str(known)

    def _token(self) -> str:
        """A short text to put inside another."""
        source = draw(self._rng, tuning.TOKEN_WEIGHTS)
        known: str | None = self._constants.pick(source, self._rng)
        if known is not None and len(known) < 20:
            return known
        return self._rng.choice(FIXED_TEXTS.get(source, MARKS))

    def _other_digits(self, digits: str) -> str:
        """A run of digits to replace this one: a neighbour, a constant, or one of another width."""
        rng, number = self._rng, int(digits[:50])
        known = self._constants.pick("number", rng, default=10)
        same_width = "".join(rng.choices("0123456789", k=len(digits)))
        options = (0, 1, number + 1, abs(number - 1), known, "0" + digits, digits + "0", same_width, same_width)
        return str(rng.choice((*options, digits + str(rng.randrange(10)), "9" * rng.choice((len(digits), 7, 12)))))

    def _other_code(self, text: str) -> str:
        """The text with one digit drawn anew, and the last too: if that is a check digit, one in ten is then valid."""
        rng, chars = self._rng, list(text)
        places = [found.start() for found in DIGIT.finditer(text)]
        choices = places[:3] if rng.random() < tuning.TEXT_CHANCES["leading digit"] else places
        for place in (rng.choice(choices), places[-1]):
            chars[place] = rng.choice("0123456789")
        return "".join(chars)

    def _long_length(self) -> int:
        """A length for a long text, next to a constant from the source if one is suitable."""
        known = self._constants.pick("number", self._rng, default=100)
        return int(known) + self._rng.randint(-1, 1) if 1 <= known < LONGEST else self._rng.choice((64, 300))
