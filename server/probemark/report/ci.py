"""A check's results as Markdown, SARIF and GitHub's annotations. Whatever came from the code stays text."""

from __future__ import annotations

import re
import urllib.parse
from collections import Counter
from typing import Any

from probemark import __version__
from probemark.engine.result import Result, exit_code
from probemark.phrases import line_list, plural

MEANINGS = {
    "violated": "A witness does not hold.",
    "signature": "A call that the old version accepted no longer binds.",
    "changed": "An input gives different results.",
    "unverified": "The edit could not be judged.",
    "same": "No difference was found, and all of the edit ran.",
    "added": "The target is new.",
    "removed": "The target is gone.",
}
QUIET = ("same", "added", "removed")
MOST_ROWS = 200  # GitHub takes a summary of 1 MiB.
LONGEST_LINE = 600


def as_markdown(results: list[Result], baseline: str) -> str:
    counts = Counter(result.verdict for result in _gravest_first(results))
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) or "no function or class is affected"
    lines = [f"### probemark: {tally}", "", f"Against {_code(baseline)}.", ""]
    loud = [result for result in _gravest_first(results) if result.verdict not in QUIET]
    quiet = [result for result in _gravest_first(results) if result.verdict in QUIET]
    for result in loud[:MOST_ROWS]:
        lines += [f"- {_heading(result)}", *(f"  - {_code(story)}" for story in _stories(result))]
    lines += [f"- and {len(loud) - MOST_ROWS} more"] * (len(loud) > MOST_ROWS)
    if quiet:
        lines += ["", f"<details><summary>{plural(len(quiet), 'target')} without a finding</summary>", ""]
        lines += [f"- {_heading(result)}" for result in quiet[:MOST_ROWS]]
        lines += [f"- and {len(quiet) - MOST_ROWS} more"] * (len(quiet) > MOST_ROWS) + ["", "</details>"]
    return "\n".join(lines) + "\n"


def as_annotations(results: list[Result], fail_on: str) -> str:
    """The gravest first, since GitHub shows only ten of each level."""
    lines = []
    for result in _gravest_first(results):
        if result.verdict not in QUIET:
            level = _level(result, fail_on).replace("note", "notice")
            fields = {"file": result.file, "line": str(result.line), "title": f"{result.target}: {result.verdict}"}
            place = ",".join(f"{key}=" + _escaped(value, "%\r\n:,") for key, value in fields.items())
            lines.append(f"::{level} {place}::" + _escaped("\n".join(_stories(result)), "%\r\n") + "\n")
    return "".join(lines)


def as_sarif(results: list[Result], fail_on: str) -> dict[str, Any]:
    rules = [{"id": name, "shortDescription": {"text": text}} for name, text in MEANINGS.items() if name not in QUIET]
    driver = {"name": "probemark", "version": __version__, "rules": rules}
    found = [_sarif_result(result, fail_on) for result in _gravest_first(results) if result.verdict not in QUIET]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": found}],
    }


def _sarif_result(result: Result, fail_on: str) -> dict[str, Any]:
    artifact = {"uri": urllib.parse.quote(result.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    # Brackets would make a link, and braces a placeholder.
    text = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", "\n".join(_stories(result))))
    return {
        "ruleId": result.verdict,
        "level": _level(result, fail_on),
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": result.line}}}],
        "partialFingerprints": {"target/v1": f"{result.file}:{result.target}"},
        "properties": result.as_json(),
    }


def _gravest_first(results: list[Result]) -> list[Result]:
    return sorted(results, key=lambda result: (list(MEANINGS).index(result.verdict), result.cause is not None))


def _level(result: Result, fail_on: str) -> str:
    return "error" if exit_code([result], fail_on) else "warning" if result.verdict == "changed" else "note"


def _heading(result: Result) -> str:
    through = f" through {_code(result.cause.target)}" if result.cause else ""
    return f"**{result.verdict}** {_code(result.target)}{through} in {_code(f'{result.file}:{result.line}')}"


def _stories(result: Result) -> list[str]:
    stories = list(dict.fromkeys(difference.story for difference in result.differences)) or [result.message]
    is_partial = result.verdict == "changed" and bool(result.unreached_lines)
    return stories + [f"not reached: {line_list(result.unreached_lines)}"] * is_partial


def _code(text: str) -> str:
    """Nothing is markup inside a code span, not even a mention or an issue's number."""
    text = " ".join(text[:LONGEST_LINE].splitlines()).encode(errors="backslashreplace").decode()
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(character):02X}" if character in special else character for character in text)
