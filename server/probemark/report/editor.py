"""Puts what is known about one target into the words of an editor's lenses, hovers and diagnostics."""

from collections.abc import Iterator, Sequence

from probemark import api
from probemark.ledger.index import LedgerEntry
from probemark.report.differences import DifferenceText
from probemark.report.results import differences, message, short_address, survey_message
from probemark.report.tables.shown import ShownTable
from probemark.report.witnesses import expected_text

CHECKING = "checking…"
MOST_ROWS = 8
LONGEST_CELL = 160
HOLDS = {True: "holds", False: "violated", None: "not run"}

Table = Sequence[Sequence[str]]  # The first row is the header.
Block = str | Table | ShownTable
Witnesses = dict[LedgerEntry, bool | None]  # Whether each holds, if that is known.


def verdict_label(result: api.Result) -> str:
    if result.verdict == "same":
        return message(result)
    verdict = f"unverified ({result.reason})" if result.verdict == "unverified" else result.verdict
    return f"{verdict} through {result.cause.name}" if result.cause else verdict


def no_verdict_label(name: str, edited_names: frozenset[str]) -> str:
    if name in edited_names:
        return "edited, not checked"
    return "members edited" if any(other.startswith(f"{name}.") for other in edited_names) else "not edited"


def address_label(known: api.Result | api.Survey) -> str:
    """The short address, after the baseline's if that is another."""
    if isinstance(known, api.Survey):
        return short_address(known.address) if known.address else "no address"
    shown = " → ".join(map(short_address, dict.fromkeys(filter(None, known.addresses))))
    return f"{shown} → no address" if shown and not known.addresses[-1] else shown


def coverage_label(coverage: api.Coverage | None) -> str:
    if coverage is None or not coverage.lines:
        return ""
    branches = f", {coverage.branches_reached}/{coverage.branches} branches" if coverage.branches else ""
    return f"{len(coverage.reached_lines)}/{coverage.lines} lines{branches}"


def witnesses_label(witnesses: Witnesses) -> str:
    states = list(witnesses.values())
    if states == [True]:
        return "1 witness holds"
    return f"{states.count(True)}/{len(states)} witnesses hold" if states else ""


def unreached_message(result: api.Result) -> str:
    """The message for the mark on a result's unreached lines."""
    return message(result) if result.reason == "unreached" else f"No input reached this edited code in {result.target}."


def hover_blocks(result: api.Result | None, survey: api.Survey | None, witnesses: Witnesses) -> Iterator[Block]:
    """A target's differences or the reason that it has no verdict, then its witnesses, and then examples."""
    texts = differences(result) if result else []
    if result and texts and texts[0].tables:
        yield from [texts[0].story] if result.cause else ()  # Otherwise its diagnostic says so, just above.
        yield from texts[0].tables
        yield from dict.fromkeys(text.story for text in texts[1:MOST_ROWS] if text.story != texts[0].story)
    elif result and texts:
        rows = [(_input_cell(text), text.old, text.new, text.aspect) for text in texts]
        yield [
            ("Input", "Witnessed" if result.verdict == "violated" else "Was", "Now", "Differs in"),
            *rows[:MOST_ROWS],
        ]
    elif result and result.verdict not in ("same", "added"):
        yield message(result)
    elif survey and survey.reason:
        yield survey_message(survey)
    rows = [
        (entry.input.summary, expected_text(entry.record.expected), HOLDS[holds], entry.record.note)
        for entry, holds in witnesses.items()
        if entry.record.expected
    ]
    if rows:
        yield [("Witness", "Expected", "State", "Note"), *rows[:MOST_ROWS]]
    search = survey or (result and result.evidence.runs)
    if search and search.examples and not (texts and texts[0].tables):
        examples = ((example.input.summary, example.outcome.notation) for example in search.examples[:MOST_ROWS])
        yield [("Example", "Result"), *examples]


def _input_cell(text: DifferenceText) -> str:
    """An input on one line, without its imports. A long one loses its start, so that the call stays."""
    if text.told:
        return text.told
    setup, call = text.setup, text.call
    statements = [line.strip() for line in setup.split("\n") if not line.startswith(("import ", "from "))]
    shown = "; ".join(filter(None, [*statements, call]))
    return shown if len(shown) <= LONGEST_CELL else "…" + shown[1 - LONGEST_CELL :]
