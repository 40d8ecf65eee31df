"""Strings that match a regular expression or a time format."""

import datetime as dt
import functools
import importlib
import re
import string
import warnings
from random import Random
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.literals import COMPILE
from probemark.inputs.recipes.recipe import Node

_parser: Any = importlib.import_module("re._parser")

LONGEST = 200
LOOKS_LIKE_A_PATTERN = re.compile(r"\\[dwsbDWS.]|\[\^?[^\]]+\]|\(\?|\.[*+]|\)[*+?$]|\w\|\w|^\^|\w\$$")
TIME_FORMAT = re.compile(r"%[YmdHMSybIj].*%[YmdHMSybp]|^%[YmdHybj]$")
ORDINARY = string.ascii_lowercase * 2 + string.digits + "ABCXYZ _-./:"
CATEGORIES = {
    "DIGIT": "0011122345678999",
    "WORD": "aabcdexyzABZ019_é",
    "SPACE": "    \t\n",
    "NOT_DIGIT": "abZ -.",
    "NOT_WORD": " -.!/",
    "NOT_SPACE": "abcZ019-./",
}


@functools.lru_cache(maxsize=2000)
def parse_pattern(pattern: str, flags: int = 0) -> Any:
    """The parse tree of a regular expression, or None if it is not one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _parser.parse(pattern, flags & (re.VERBOSE | re.IGNORECASE))
    except (re.error, RecursionError, OverflowError, ValueError):
        return None


def pattern_in(node: Node) -> Any:
    """The parsed pattern of a string or of `re.compile(…)`; None for any other value."""
    if node.kind == "form" and node.value.names == (COMPILE,) and node.children:
        flags = re.search(r", (\d+)", node.value.expression)
        return parse_pattern(node.children[0].value, int(flags[1]) if flags else 0)
    if node.kind != "literal" or not isinstance(node.value, str):
        return None
    return parse_pattern(node.value, re.VERBOSE if "\n " in node.value else 0)


def sample(parsed: Any, rng: Random) -> str:
    """A random text that matches a parsed pattern. Look-arounds are only approximated, which gives near misses."""
    text = _Sampler(rng).sequence(parsed)[:LONGEST]
    if parsed.state.flags & re.IGNORECASE and rng.random() < tuning.PATTERN_CHANCES["other case"]:
        return rng.choice((text.upper(), text.lower(), text.title()))
    return text


def moment_in(time_format: str, rng: Random) -> str:
    """A random date and time, written in this `strftime` format."""
    day = rng.choice(((2024, 2, 29), (2025, 12, 31), (1999, 1, 1), (2024, rng.randint(1, 12), rng.randint(1, 28))))
    zone = dt.timezone(dt.timedelta(minutes=rng.choice((0, 60, -330))))
    moment = dt.datetime(*day, rng.choice((0, 9, 12, 23)), 30, rng.choice((0, 59)), rng.choice((0, 249)), zone)
    try:
        return moment.strftime(time_format)
    except ValueError:
        return time_format


class _Sampler:
    """Writes one random match, item by item of a pattern's parse tree."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._groups: dict[int, str] = {}
        self._repeat_chance = rng.choice(tuning.PATTERN_REPEAT_CHANCES)
        self._items_left = LONGEST * 2
        # A tidy sample has small numbers and no optional spaces, so two of them often agree in part.
        self._tidy = rng.random() < tuning.PATTERN_CHANCES["tidy"]

    def sequence(self, items: Any) -> str:
        return "".join(self._item(str(operation), argument) for operation, argument in items)

    def _item(self, operation: str, argument: Any) -> str:
        """The text for one item of the parse tree."""
        rng = self._rng
        self._items_left -= 1
        if self._items_left < 0:
            return ""
        if operation == "LITERAL":
            return chr(argument)
        if operation in ("ANY", "NOT_LITERAL"):
            return rng.choice(ORDINARY.replace(chr(argument or 0), ""))
        if operation == "IN":
            return self._character_in(argument)
        if operation == "BRANCH":
            return self.sequence(rng.choice(argument[1]))
        if operation == "SUBPATTERN":
            text = self._groups[argument[0]] = self.sequence(argument[3])
            return text
        if operation.endswith("_REPEAT"):
            if self._tidy and "CATEGORY_SPACE" in str(argument[2][:1]) and len(str(argument[2])) < 45:
                return " " * int(argument[0])
            return "".join(self.sequence(argument[2]) for _ in range(self._repetitions(*argument[:2])))
        if operation == "GROUPREF":
            return self._groups.get(argument, "")
        if operation == "GROUPREF_EXISTS":
            return self.sequence(argument[1] if argument[0] in self._groups else argument[2] or [])
        if operation == "ASSERT" and rng.random() < tuning.PATTERN_CHANCES["write look-around"]:
            return self.sequence(argument[1])
        return self.sequence(argument) if operation == "ATOMIC_GROUP" else ""

    def _repetitions(self, least: int, most: int) -> int:
        """How often to repeat an item that the pattern allows from `least` to `most` times."""
        if self._rng.random() > self._repeat_chance:
            return min(least, LONGEST)
        if self._tidy:
            return min(most, LONGEST, max(least, self._rng.choice((1, 1, 2))))
        return min(most, LONGEST, least + self._rng.choice(tuning.PATTERN_EXTRA_REPEATS))

    def _character_in(self, items: list[tuple[Any, Any]]) -> str:
        """A random character that a character class matches."""
        if str(items[0][0]) == "NEGATE":
            candidates = (*self._rng.sample(ORDINARY, 30), *string.printable)
            allowed = (char for char in candidates if not any(_matches(*item, char) for item in items[1:]))
            return next(allowed, "é")
        operation, argument = self._rng.choice(items)
        if self._tidy and (argument == (ord("0"), ord("9")) or str(argument) == "CATEGORY_DIGIT"):
            return self._rng.choice("001112")
        if str(operation) == "RANGE":
            low, high = argument
            code = self._rng.choice((low, high, self._rng.randint(low, high), self._rng.randint(low, high)))
            return "?" if 0xD800 <= code <= 0xDFFF else chr(code)
        if str(operation) == "LITERAL":
            return chr(argument)
        return self._rng.choice(CATEGORIES.get(str(argument).removeprefix("CATEGORY_"), "a"))


def _matches(operation: Any, argument: Any, char: str) -> bool:
    """Whether one item of a character class, such as `a-z` or a category, matches the character."""
    if str(operation) == "RANGE":
        return bool(argument[0] <= ord(char) <= argument[1])
    if str(operation) != "CATEGORY":
        return bool(argument == ord(char))
    category = str(argument)
    tests = {"DIGIT": char.isdigit(), "SPACE": char.isspace(), "WORD": char.isalnum() or char == "_"}
    return tests[category.rpartition("_")[2]] != ("NOT" in category)
