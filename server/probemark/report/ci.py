"""A check's results as Markdown, SARIF and GitHub's annotations. Whatever came from the code stays text."""

import re
import urllib.parse
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from probemark import __version__, api
from probemark.analysis.graph import Symbol
from probemark.phrases import line_list, plural
from probemark.report.results import differences, message, result_json
from probemark.source.source_file import Location

MEANINGS = {
    "violated": "A witness does not hold.",
    "signature": "A call that the old version accepted no longer binds.",
    "changed": "An input gives different results.",
    "unverified": "The edit could not be judged.",
    "same": "No difference was found, and every part of the edit is accounted for.",
    "added": "The target is new.",
    "removed": "The target is gone.",
}
ADVICE = {
    "violated": "A witness is a call with the result that someone confirmed. Mend the code, or pin the new result.",
    "signature": "Callers outside this change may still make that call. Keep accepting it, or update them all.",
    "changed": "Both versions were run on the input in the message. If the new result is not meant, mend the edit.",
    "unverified": "The edit may or may not change behavior. The message says what stood in the way, and what to do.",
}
QUIET = ("same", "added", "removed")
MOST_ROWS = 200  # GitHub takes a summary of 1 MiB.
LONGEST_LINE = 600

Places = Mapping[Symbol, Location]  # Where to show the results that do not belong on their target's first line.


def as_markdown(results: list[api.Result], baseline: str) -> str:
    counts = Counter(result.verdict for result in _gravest_first(results))
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) or "no function or class is affected"
    lines = [f"### probemark: {tally}", "", f"Against {_code(baseline)}.", "", *_rows(_findings(results))]
    if quiet := [result for result in _gravest_first(results) if result.verdict in QUIET]:
        summary = f"<summary>{plural(len(quiet), 'target')} without a finding</summary>"
        lines += ["", f"<details>{summary}", "", *_rows(quiet), "", "</details>"]
    return "\n".join(lines) + "\n"


def as_annotations(results: list[api.Result], fail_on: str, places: Places) -> str:
    """The gravest first, since GitHub shows only ten of each level."""
    lines = []
    for result in _findings(results):
        level = _level(result, fail_on).replace("note", "notice")
        file, line = _place_of(result, places)
        fields = {"file": file, "line": str(line), "title": f"{result.target}: {result.verdict}"}
        place = ",".join(f"{key}=" + _escaped(value, "%\r\n:,") for key, value in fields.items())
        lines.append(f"::{level} {place}::" + _escaped("\n".join(_stories(result)), "%\r\n") + "\n")
    return "".join(lines)


def as_sarif(results: list[api.Result], fail_on: str, places: Places) -> dict[str, Any]:
    rules = [
        {
            "id": name,
            "shortDescription": {"text": MEANINGS[name]},
            "fullDescription": {"text": f"{MEANINGS[name]} {advice}"},
            "help": {"text": f"{advice} To see it on your machine, run `probemark check --base` with the base branch."},
        }
        for name, advice in ADVICE.items()
    ]
    driver = {"name": "probemark", "version": __version__, "rules": rules}
    found = [_sarif_result(result, fail_on, places) for result in _findings(results)]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": found}],
    }


def _sarif_result(result: api.Result, fail_on: str, places: Places) -> dict[str, Any]:
    file, line = _place_of(result, places)
    artifact = {"uri": urllib.parse.quote(file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}
    # Brackets would make a link, and braces a placeholder.
    text = re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\[\]\\]", r"\\\g<0>", "\n".join(_stories(result))))
    return {
        "ruleId": result.verdict,
        "level": _level(result, fail_on),
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": line}}}],
        "partialFingerprints": {"target/v1": f"{result.file}:{result.target}"},
        "properties": result_json(result),
    }


def _place_of(result: api.Result, places: Places) -> tuple[str, int]:
    """The line of a cell is no line of the notebook's JSON, so such a result is marked at the top."""
    place = places.get(result.symbol, result.evidence.target.location)
    return place.file, place.line if place.cell is None else 1


def _gravest_first(results: list[api.Result]) -> list[api.Result]:
    return sorted(results, key=lambda result: (list(MEANINGS).index(result.verdict), result.cause is not None))


def _findings(results: list[api.Result]) -> list[api.Result]:
    """A user that was not searched is no finding: the change that it follows from is."""
    return [item for item in _gravest_first(results) if item.verdict not in QUIET and item.rule != "past-change"]


def _rows(results: list[api.Result]) -> Iterator[str]:
    for result in results[:MOST_ROWS]:
        through = f" through {_code(result.cause.name)}" if result.cause else ""
        yield f"- **{result.verdict}** {_code(result.target)}{through} in {_code(str(result.evidence.target.location))}"
        if result.verdict not in QUIET:
            yield from (f"  - {_code(story)}" for story in _stories(result))
    if len(results) > MOST_ROWS:
        yield f"- and {len(results) - MOST_ROWS} more"


def _level(result: api.Result, fail_on: str) -> str:
    if api.exit_code([result], fail_on):
        return "error"
    return "warning" if result.verdict == "changed" else "note"


def _stories(result: api.Result) -> list[str]:
    stories = list(dict.fromkeys(difference.story for difference in differences(result))) or [message(result)]
    if result.verdict == "changed" and result.unreached_lines:
        stories.append(f"not reached: {line_list(result.unreached_lines)}")
    return stories


def _code(text: str) -> str:
    """Nothing is markup inside a code span, not even a mention or an issue's number."""
    text = " ".join(text[:LONGEST_LINE].splitlines()).encode(errors="backslashreplace").decode()
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(character):02X}" if character in special else character for character in text)
