"""Small pieces of text that reports and error messages share."""

import unicodedata
from collections.abc import Iterable, Sequence

LONGEST_VALUE = 90
MOST_LINE_RANGES = 6


def clip(text: str, longest: int = LONGEST_VALUE) -> str:
    """The text on one line, cut to a length that suits a message."""
    text = " ".join(text.splitlines())
    return text if len(text) <= longest else text[: longest - 1] + "…"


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


def side_by_side(old: str, new: str, *, longest: int = LONGEST_VALUE) -> tuple[str, str]:
    """Two texts made short. Long ones are cut around the place where they start to differ, so that it shows."""
    if old != new and unicodedata.normalize("NFC", old) == unicodedata.normalize("NFC", new):  # They would look alike.
        old, new = (text.encode("ascii", "backslashreplace").decode() for text in (old, new))
    if old != new and old.splitlines() == new.splitlines():
        old, new = (text.encode("unicode_escape").decode() for text in (old, new))
    shared = shared_length(old, new)
    if max(len(old), len(new)) > longest and shared > longest // 2:
        start = shared - longest // 3
        if (item := old.find(", ", start, shared)) >= 0:  # An item is easier to read from its start.
            start = item + 2
        old, new = (f"…{text[start:]}" for text in (old, new))
    return clip(old, longest), clip(new, longest)


def shared_length(old: Sequence[str], new: Sequence[str]) -> int:
    """The length of the start that two texts or lists have in common."""
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (ours, theirs) in pairs if ours != theirs), min(len(old), len(new)))
