"""The type of a flag that takes a whole number."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections.abc import Callable


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        # Not `int`, which refuses thousands of digits with an error of its own.
        if text.isdecimal() and least <= float(text) <= most:
            return int(float(text))
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")

    return read
