"""Puts a rewrite, and the objections to its attempts, into words and JSON."""

import difflib
from typing import Any

from probemark.features.mint.text import LINE
from probemark.features.rewrite.rewriter import Attempt, Rewrite
from probemark.models.context import fenced
from probemark.phrases import plural
from probemark.report.errors import error_text
from probemark.report.results import differences, message, result_json, stories

LONGEST_OBJECTION = 1500


def objection(attempt: Attempt) -> str:
    """Why an attempt was rejected."""
    outcome = attempt.outcome
    return error_text(outcome) if isinstance(outcome, Exception) else "; ".join(stories(outcome))


def objection_for_model(attempt: Attempt) -> str:
    """The objection, and each difference as the whole input that shows it."""
    found = differences(attempt.result) if attempt.result else []
    inputs = (fenced(f"{item.setup}\n{item.call}".strip()[:LONGEST_OBJECTION]) for item in found)
    return "\n".join([objection(attempt)[:LONGEST_OBJECTION], *inputs])


def rewrite_message(rewrite: Rewrite) -> str:
    last, name = rewrite.attempts[-1], rewrite.symbol.name
    if rewrite.after and last.result:
        return f"The rewrite of {name} {'is' if last.result.proof else 'shows'} {message(last.result)}."
    tries = plural(len(rewrite.attempts), "attempt")
    return f"No rewrite of {name} was judged same in {tries}, so nothing is changed. The last: {objection(last)}"


def diff_lines(rewrite: Rewrite) -> list[str]:
    """The accepted rewrite as a unified diff."""
    if rewrite.after is None:
        return []
    old, new = ([line.rstrip("\r\n") for line in LINE.findall(text)] for text in (rewrite.before, rewrite.after))
    return list(difflib.unified_diff(old, new, f"a/{rewrite.symbol.file}", f"b/{rewrite.symbol.file}", lineterm=""))


def rewrite_json(rewrite: Rewrite, is_written: bool) -> dict[str, Any]:
    return {
        "file": rewrite.symbol.file,
        "target": rewrite.symbol.name,
        "message": rewrite_message(rewrite),
        "source": rewrite.after,
        "diff": "".join(f"{line}\n" for line in diff_lines(rewrite)),
        "written": is_written,
        "attempts": list(map(_attempt_json, rewrite.attempts)),
    }


def _attempt_json(attempt: Attempt) -> dict[str, Any]:
    result = result_json(attempt.result) if attempt.result else None
    return {"code": attempt.code, "objection": None if attempt.is_accepted else objection(attempt), "result": result}
