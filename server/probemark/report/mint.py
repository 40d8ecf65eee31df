"""Puts the steps of a mint into words and JSON."""

from collections.abc import Sequence
from typing import Any

from probemark import api
from probemark.errors import UserError
from probemark.features.mint.steps import Dropped, MintEnd, MintProgress, MintQuestion, Problem, RegistrySkipped
from probemark.ledger.index import LedgerEntry
from probemark.phrases import clip, plural
from probemark.report.errors import error_text
from probemark.report.registry import lookup_problem_text
from probemark.report.witnesses import expected_text

FLAWS = {
    "never-finishes": "It finishes on no input.",
    "never-returns": "It returns on no input, so no result of it can be pinned.",
    "reads-clock": "It reads the clock, so no result of it can be pinned.",
    "blocked": "It tries to leave the sandbox, so no result of it can be pinned.",
    "own-names": "It fails on its own names: {0.call} raises {0.exception}.",
    "flaky": "It is nondeterministic: {0.call} gives different results from one run to the next.",
}
STAGES = {
    "first-round": "Getting candidates",
    "next-round": "No candidate fits; getting new ones",
    "trying": "Trying candidate {0.count} of {0.total}",
    "searching": "Tried {inputs}",
    "choosing": "Choosing a question",
}
ENDS = {
    "stopped": "Stopped. Mint again to go on from here.",
    "cut-short": "The answers ended early. Run the same command to go on from here.",
    "nothing-ran": "No candidate could be run, so no code was written.",
    "nothing-fits": "No candidate fits all the answers, so no code was written. The answers are kept: "
    "mint again with other candidates, or write the code yourself and run `probemark check`.",
}


def progress_text(progress: MintProgress) -> str:
    return STAGES[progress.stage].format(progress, inputs=plural(progress.count, "input"))


def problem_text(problem: Problem) -> str:
    """Why a candidate, or what the registry holds, is not in the running."""
    if isinstance(problem, RegistrySkipped):
        return f"The registry was not asked. {error_text(problem.error)}"
    if not isinstance(problem, Dropped):
        return lookup_problem_text(problem)
    cause = problem.cause
    if isinstance(cause, api.NotRunnable) and (failure := cause.obstacle.failure):
        reason = f"It does not import: {failure.error}: {failure.text}."
    else:
        reason = error_text(cause) if isinstance(cause, UserError) else FLAWS[cause].format(problem)
    return f"Candidate {problem.number} was dropped. {reason}"


def end_message(end: MintEnd) -> str:
    if end.kind == "minted":
        fits = f"The code fits {plural(end.witnesses, 'answer')}.{_earlier_text(end.earlier)}"
        others = "So do other drafts that differ from it, but the limit on questions was reached."
        return f"{fits} {others}" if end.behaviors > 1 else fits
    if end.behaviors:
        return f"Stopped with {end.behaviors} behaviors left. Mint again to go on from here."
    return " ".join([ENDS[end.kind] + _earlier_text(end.earlier), *map(problem_text, end.problems[:3])])


def answer_text(entry: LedgerEntry) -> str:
    """What a stored answer says about its input."""
    return clip(expected_text(entry.record.expected)) if entry.record.expected else "no caller passes this"


def answers_texts(entries: Sequence[LedgerEntry]) -> list[str]:
    return [f"{clip(entry.input.summary)} → {answer_text(entry)}" for entry in entries]


def _earlier_text(entries: Sequence[LedgerEntry]) -> str:
    return f" Earlier answers counted too: {'; '.join(answers_texts(entries))}." if entries else ""


def question_json(question: MintQuestion) -> dict[str, Any]:
    options = [{"shown": option.shown, "candidates": option.candidates} for option in question.options]
    content: dict[str, Any] = {"setup": question.input.setup, "call": question.input.call, "options": options}
    if question.earlier:
        content["earlier"] = answers_texts(question.earlier)
    if question.asked_before:
        content["answered_before"] = answer_text(question.asked_before)
    return {**content, "number": question.number, "confirmation": question.is_confirmation}
