"""Small pieces of text that reports and error messages share."""

from collections.abc import Iterable

LONGEST_VALUE = 90
MOST_LINE_RANGES = 6


def clip(text: str) -> str:
    """The text on one line, cut to a length that suits a message."""
    text = " ".join(text.splitlines())
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def line_list(lines: Iterable[int]) -> str:
    """`line 3`, or `lines 3-5, 9`."""
    numbers = sorted(set(lines))
    firsts = [line for line in numbers if line - 1 not in numbers]
    lasts = [line for line in numbers if line + 1 not in numbers]
    ranges = [str(first) if first == last else f"{first}-{last}" for first, last in zip(firsts, lasts, strict=True)]
    if len(ranges) > MOST_LINE_RANGES:
        ranges[MOST_LINE_RANGES:] = ["…"]
    return f"{'line' if len(numbers) == 1 else 'lines'} {', '.join(ranges)}"
