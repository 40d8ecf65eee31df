"""Puts what is known about one target into the words of an editor's lenses, hovers and diagnostics."""

from collections.abc import Iterator, Sequence

from probemark import api
from probemark.inputs.recipes.render import Input
from probemark.ledger.index import LedgerEntry
from probemark.phrases import clip, side_by_side
from probemark.report.differences import DifferenceText
from probemark.report.editor.advice import for_editors
from probemark.report.results import differences, message, short_address, survey_message
from probemark.report.tables.shown import ShownTable
from probemark.report.witnesses import expected_text
from probemark.source.outline import MODULE

CHECKING = "checking…"
MOST_ROWS = 8
LONGEST_CELL, LONGEST_RESULT = 160, 60
LONGEST_EXAMPLE, SHORTEST_INPUT = 100, 40
MOST_NAMED_USERS = 5
UNSAVED = "edited: checked when you save"
ADDRESS = "pm1:… is its address, a fingerprint of its results on a fixed set of inputs. A change on others keeps it."
WITNESS = "A witness pins the right result of one call, and is checked on every save."
VERDICTS = {"added": "new", "signature": "signature breaks old calls", "violated": "witness violated"}
REASONS = {
    "unreached": "no input ran the edit",
    "unobserved": "a mistake would not have shown",
    "no-inputs": "no input worked",
    "nondeterministic": "results vary from run to run",
    "import-failed": "does not import",
    "syntax-error": "syntax error",
    "blocked": "stopped by the sandbox",
    "timeout": "too slow",
    "crashed": "ends the interpreter",
    "untrusted": "project not trusted",
    "unsupported": "cannot be checked",
}
HOLDS = {True: "holds", False: "violated", None: "not run"}

Table = Sequence[Sequence[str]]  # The first row is the header.
Block = str | Table | ShownTable
Witnesses = dict[LedgerEntry, bool | None]  # Whether each holds, if that is known.


def verdict_label(result: api.Result) -> str:
    """The verdict in a few words that need no manual."""
    if result.verdict == "same":
        return f"same: {message(result)}"
    if result.verdict == "unverified":
        cause = "not checked in time" if result.evidence.left_out else REASONS[result.reason or "unsupported"]
        label = f"unverified: {'not searched' if result.rule == 'past-change' else cause}"
    else:
        label = VERDICTS.get(result.verdict, result.verdict)
    return f"{label} (uses {result.cause.name})" if result.cause and result.cause.name != MODULE else label


def example_label(result: api.Result) -> str:
    """What shows the verdict, short enough for a lens. Empty if nothing does."""
    texts = differences(result)
    if not texts:
        return clip(message(result).partition(": ")[2], LONGEST_EXAMPLE) if result.verdict == "signature" else ""
    if len(texts[0].story) <= LONGEST_EXAMPLE:
        return clip(texts[0].story, LONGEST_EXAMPLE)
    subject = texts[0].told or Input(texts[0].setup, texts[0].call).summary
    rest = texts[0].story.removeprefix(subject)
    if len(rest) > LONGEST_EXAMPLE - SHORTEST_INPUT:
        rest = ": {} → {}".format(*texts[0].brief)
    return clip(subject, max(LONGEST_EXAMPLE - len(rest), SHORTEST_INPUT)) + rest


def no_verdict_label(name: str, edited_names: frozenset[str], accepted_names: frozenset[str]) -> str:
    if name in edited_names:
        return "edited, not checked"
    if any(other.startswith(f"{name}.") for other in edited_names):
        return "members edited"
    return "changes accepted" if name in accepted_names else "not edited"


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
    if states and set(states) == {None}:
        return "1 witness not run yet" if len(states) == 1 else f"{len(states)} witnesses not run yet"
    if states == [True]:
        return "1 witness holds"
    return f"{states.count(True)}/{len(states)} witnesses hold" if states else ""


def unreached_message(result: api.Result) -> str:
    """The message for the mark on a result's unreached lines."""
    if result.reason == "unreached":
        return for_editors(message(result))
    return f"No input reached this edited code in {result.target}."


def users_text(users: Sequence[api.Result]) -> str:
    """Names the users of an edit whose results it changes."""
    names = [user.target if user.target != MODULE else user.file for user in users]
    more = f" and {len(names) - MOST_NAMED_USERS} more" if len(names) > MOST_NAMED_USERS else ""
    return f"It also changes {', '.join(names[:MOST_NAMED_USERS])}{more}."


def hover_blocks(
    result: api.Result | None, survey: api.Survey | None, witnesses: Witnesses, users: Sequence[api.Result]
) -> Iterator[Block]:
    """A target's differences or the reason that it has no verdict, its changed users, its witnesses and examples."""
    texts = differences(result) if result else []
    if result and texts and texts[0].tables:
        yield from [texts[0].story] if result.cause else ()  # Otherwise its diagnostic says so, just above.
        yield from texts[0].tables
        yield from dict.fromkeys(text.story for text in texts[1:MOST_ROWS] if text.story != texts[0].story)
    elif result and texts:
        rows = [
            (_input_cell(text), *side_by_side(text.old, text.new, longest=LONGEST_RESULT), text.aspect)
            for text in texts
        ]
        yield [
            ("Input", "Witnessed" if result.verdict == "violated" else "Was", "Now", "Differs in"),
            *rows[:MOST_ROWS],
        ]
    elif result and result.verdict not in ("same", "added"):
        yield for_editors(message(result))
    elif survey and survey.reason:
        yield for_editors(survey_message(survey))
    if users:
        yield users_text(users)
    rows = [
        (entry.input.summary, expected_text(entry.record.expected), HOLDS[holds], entry.record.note)
        for entry, holds in witnesses.items()
        if entry.record.expected
    ]
    if rows:
        yield [("Witness", "Expected", "State", "Note"), *rows[:MOST_ROWS]]
        yield WITNESS
    search = survey or (result and result.evidence.runs)
    if search and search.examples and not (texts and texts[0].tables):
        examples = ((example.input.summary, example.outcome.notation) for example in search.examples[:MOST_ROWS])
        yield [("Example", "Result"), *examples]


def _input_cell(text: DifferenceText) -> str:
    """An input on one line, without its imports. A long one loses its start, so that the call stays."""
    if text.told:
        return text.told
    statements = [line.strip() for line in text.setup.split("\n") if not line.startswith(("import ", "from ", "#"))]
    shown = "; ".join(filter(None, [*statements, text.call]))
    return shown if len(shown) <= LONGEST_CELL else "…" + shown[1 - LONGEST_CELL :]
