"""Styled lines for a terminal. `rich` and the engine are slow to import, so each waits until it is needed."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from probemark.phrases import line_list

if TYPE_CHECKING:
    from probemark import api
    from probemark.report.tables.shown import ShownTable

STYLES = {
    "signature": "bold red", "violated": "bold red", "changed": "bold yellow", "unverified": "magenta",
    "same": "green", "added": "cyan", "removed": "cyan",
}  # fmt: skip
INDENT = " " * 11
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
MOST_NAMES = 8


def say(*parts: str | tuple[str, str]) -> None:
    """Prints texts, or pairs of a text and its style, as one line. No text is read as markup or as control codes."""
    from rich.console import Console
    from rich.text import Text

    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    text = Text.assemble(*((CONTROL.sub(lambda found: repr(found[0])[1:-1], words), style) for words, style in styled))
    Console(soft_wrap=True, highlight=False).print(text)


def show_result(result: api.Result) -> None:
    from probemark.report.results import differences, short_address, stories

    place = (f"{result.evidence.target.location} ", "dim")
    through = f"  through {result.cause.name}" if result.cause else ""
    say(verdict_label(result.verdict), place, (result.target, "bold"), (through, "dim"))
    first, *others = stories(result)
    say(INDENT, first)
    if not result.cause:
        for text in differences(result)[:1]:
            show_tables(text.tables)
    for story in others:
        say(INDENT, story)
    if result.verdict == "changed" and result.unreached_lines:
        say(INDENT, (f"not reached: {line_list(result.unreached_lines)}", "magenta"))
    addresses = dict.fromkeys(short_address(address) for address in result.addresses if address)
    details = [" → ".join(addresses), coverage_text(result.coverage) if result.coverage else ""]
    if any(details) and not result.cause:
        say(INDENT, (" · ".join(filter(None, details)), "dim"))


def show_tables(tables: Iterable[ShownTable]) -> None:
    from probemark.report.tables.shown import aligned

    for table in tables:
        say(INDENT, "  ", (table.title, "italic"))
        for at, row in enumerate(aligned(table)):
            plain = "" if at else "dim"
            cells = [(f"{text}  ", "bold yellow" if is_marked else plain) for text, is_marked in row]
            say(INDENT, "    ", *cells[:-1], *((text.rstrip(), style) for text, style in cells[-1:]))


def verdict_label(verdict: str) -> tuple[str, str]:
    return verdict.ljust(len(INDENT)), STYLES[verdict]


def first_few(names: list[str]) -> str:
    return ", ".join(names if len(names) <= MOST_NAMES else [*names[:MOST_NAMES], "…"])


def coverage_text(coverage: api.Coverage) -> str:
    branches = f", {coverage.branches_reached}/{coverage.branches} branches" if coverage.branches else ""
    return f"{len(coverage.reached_lines)}/{coverage.lines} lines{branches}" if coverage.lines else ""
