"""Steers the digits of a code so that a remainder computed from them becomes the one that the code asks for."""

import re
from collections.abc import Iterator
from typing import Any

from probemark import tuning
from probemark.inputs.recipes.recipe import Node, replaced, walk
from probemark.inputs.recipes.shapes import is_free

DIGIT = re.compile(r"[0-9]")


def mend_check_digits(case: Node, compared: list[tuple[Node, Node]], moduli: list[int]) -> Iterator[Node]:
    """Inputs in which the first or last digits of a code are moved by the gap between two compared remainders.

    Check digits mostly enter their sum with a weight of 1 or -1, so one of these closes the gap.
    """
    pairs = ((_as_number(left.value), _as_number(right.value)) for left, right in compared)
    unequal = [(left, right) for left, right in pairs if left is not None and right is not None and left != right]
    gaps = dict.fromkeys((right - left, size) for left, right in unequal for size in moduli if max(left, right) <= size)
    for path, node in walk(case):
        if node.kind == "literal" and type(node.value) in (str, int) and is_free(node) and gaps:
            text = str(node.value) if isinstance(node.value, str) or node.value.bit_length() < 200 else ""
            for gap, modulus in gaps:
                for moved in _moved(text, gap, modulus):
                    yield replaced(case, path, node.holding(type(node.value)(moved)))


def _as_number(value: Any) -> int | None:
    """A remainder, which may have been written as digits."""
    if isinstance(value, str) and len(value) <= 2 and value.isascii() and value.isdigit():
        return int(value)
    return value if type(value) is int and value >= 0 else None


def _moved(text: str, gap: int, modulus: int) -> Iterator[str]:
    """The text with its last digits, or its first, raised or lowered by `gap`."""
    places, width = [found.start() for found in DIGIT.finditer(text)], 1 if modulus <= 11 else 2
    if len(places) < tuning.FEWEST_DIGITS_IN_CODE:
        return
    for window in (places[-width:], places[:width]):
        for sign in (1, -1):
            number = (int("".join(text[place] for place in window)) + sign * gap) % modulus
            if number < 10**width:
                digits = dict(zip(window, f"{number:0{width}}", strict=True))
                yield "".join(digits.get(place, char) for place, char in enumerate(text))
