"""Results, laid out for a terminal. Users' text is never read as markup."""

from __future__ import annotations

import io
import re
import sys
from collections import Counter

from rich.console import Console
from rich.text import Text

from probemark.engine.result import Coverage, Result, Survey, short_address
from probemark.phrases import clip, line_list, plural

STYLES = {
    "signature": "bold red", "violated": "bold red", "changed": "bold yellow", "unverified": "magenta",
    "same": "green", "added": "cyan", "removed": "cyan",
}  # fmt: skip
INDENT = " " * 11
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(*parts: str | tuple[str, str]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    text = Text.assemble(*((CONTROL.sub(lambda found: repr(found[0])[1:-1], words), style) for words, style in styled))
    Console(soft_wrap=True, highlight=False).print(text)


def show_result(result: Result) -> None:
    via = [(f"  through {result.cause.target}", "dim")] if result.cause else []
    say(
        (f"{result.verdict:<11}", STYLES[result.verdict]),
        (f"{result.file}:{result.line} ", "dim"),
        (result.target, "bold"),
        *via,
    )
    stories = [difference.story + ", as witnessed" * difference.witnessed for difference in result.differences]
    for story in dict.fromkeys(stories) or [result.message]:
        say(INDENT, story)
    if result.verdict == "changed" and result.unreached_lines:
        say(INDENT, (f"not reached: {line_list(result.unreached_lines)}", "magenta"))
    addresses = dict.fromkeys(short_address(address) for address in (result.old_address, result.new_address) if address)
    details = [" → ".join(addresses), _coverage(result.coverage) if result.coverage and result.coverage.lines else ""]
    if any(details) and not result.cause:
        say(INDENT, (" · ".join(filter(None, details)), "dim"))


def show_results(results: list[Result], baseline: str) -> None:
    """The gravest first. Users of an edit that show no difference take one line together."""
    quiet = [result for result in results if result.verdict == "same" and result.cause]
    for result in sorted(results, key=lambda item: (list(STYLES).index(item.verdict), item.cause is not None)):
        if not result.is_left and not (result.verdict == "same" and result.cause):
            show_result(result)
    if left := [result for result in results if result.is_left]:
        say((f"{'unverified':<11}", STYLES["unverified"]), first_few([result.target for result in left]))
        say(INDENT, left[0].message)
    if quiet:
        names = first_few([result.target for result in quiet])
        say((f"{'same':<11}", STYLES["same"]), f"{plural(len(quiet), 'user')} of the edited code: {names}")
    counts = Counter(result.verdict for result in results)
    tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in STYLES if verdict in counts)  # type: ignore[index]
    say(
        f"\n{tally}, against {baseline}."
        if results
        else f"No function or class is affected by an edit since {baseline}."
    )


def first_few(names: list[str]) -> str:
    return ", ".join(names[:8]) + ", …" * (len(names) > 8)


def show_survey(survey: Survey) -> None:
    say((survey.address, "bold") if survey.address else (survey.message, "magenta"))
    if survey.evidence:
        say((f"evidence {survey.evidence}", "dim"))
    if survey.coverage.lines:
        say((f"{survey.file}:{survey.line} {survey.target} · {_coverage(survey.coverage)}", "dim"))
    if survey.coverage.unreached_lines:
        say((f"not reached: {line_list(survey.coverage.unreached_lines)}", "magenta"))
    for example in survey.examples:
        say("  ", example.summary, (" → ", "dim"), (clip(example.result), "cyan"))


def _coverage(coverage: Coverage) -> str:
    branches = f", {coverage.branches_reached}/{coverage.branches} branches" if coverage.branches else ""
    return f"{coverage.lines_reached}/{coverage.lines} lines{branches}"
