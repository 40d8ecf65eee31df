"""Puts inputs and results into the one line that an editor has room for."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from probemark.inputs.recipes.render import Input

LONGEST_INPUT = 220
LONGEST_VALUE = 90
IMPORT = re.compile(r"(from \S+ )?import \S+( as \w+)?")


def summary(given: Input) -> str:
    """The whole input on one line, without its imports."""
    lines = [
        line for line in given.setup.split("\n") if line and not IMPORT.fullmatch(line) and not line.startswith("#")
    ]
    text = re.sub(r":; +", ": ", "; ".join([*lines, given.call]))
    return text if len(text) <= LONGEST_INPUT else f"{text[: LONGEST_INPUT // 2]} … {text[-LONGEST_INPUT // 2 :]}"


def side_by_side(old: str, new: str) -> tuple[str, str]:
    """Long values are cut around the place where they start to differ."""
    if old != new and unicodedata.normalize("NFC", old) == unicodedata.normalize("NFC", new):  # They would look alike.
        old, new = (text.encode("ascii", "backslashreplace").decode() for text in (old, new))
    start = next((index for index, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    skip = start - 30 if max(len(old), len(new)) > LONGEST_VALUE and start > 50 else 0
    old, new = (clip(("…" if skip else "") + text[skip:]) for text in (old, new))
    return old, new


def clip(text: str) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 1] + "…"


def outcome_story(subject: str, old: str, new: str) -> str:
    old, new = side_by_side(old, new)
    for present, past in (("raises ", "raised "), ("yields ", "yielded "), ("does not finish", "did not finish")):
        if old.startswith(present):
            before = past + old.removeprefix(present).replace(", then raises ", ", then raised ")
            break
    else:
        before = f"{'returned' if new.startswith('does not') else 'was'} {old}"
    verb = (
        "returns " if not before.startswith("was ") and not new.startswith(("raises ", "yields ", "does not")) else ""
    )
    return f"{subject} {before}, now {verb}{new}"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def line_list(lines: Iterable[int]) -> str:
    """`line 3`, or `lines 3-5, 9`."""
    runs: list[list[int]] = []
    for line in sorted(set(lines)):
        if runs and runs[-1][1] == line - 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    parts = [str(first) if first == last else f"{first}-{last}" for first, last in runs]
    single = len(runs) == 1 and runs[0][0] == runs[0][1]
    return f"line{'' if single else 's'} {', '.join(parts[:6])}{', …' * (len(parts) > 6)}"
