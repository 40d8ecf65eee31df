"""Puts what a capture recorded into words and JSON. It never shows a value."""

import shlex
from collections import Counter
from typing import Any

from probemark.errors import UserError
from probemark.features.capture.command import Capture
from probemark.features.capture.spool import CaptureSummary
from probemark.phrases import plural

MOST_NAMED = 5


def capture_message(summary: CaptureSummary) -> str:
    """Says how many calls were recorded, and which kinds of value could not be."""
    requests = f" and {plural(summary.requests, 'request')}" if summary.requests else ""
    text = f"Recorded {plural(summary.calls, 'call')}{requests} of {plural(len(summary.targets), 'function')}."
    kinds = Counter[str]()
    for (_, what), count in summary.missed.items():
        kinds[what] += count
    if not kinds:
        return text
    named = ", ".join(f"{what} ({count})" for what, count in kinds.most_common(MOST_NAMED))
    more = f", and {len(kinds) - MOST_NAMED} more kinds" if len(kinds) > MOST_NAMED else ""
    return f"{text} {plural(kinds.total(), 'call')} could not be rebuilt, for these arguments: {named}{more}."


def nothing_recorded_message(capture: Capture) -> str:
    """Says why a capture has no target."""
    if not capture.summary.pythons:
        cause = (
            "The command started no Python 3.9 or later that reads PYTHONPATH: -I, -E and -S hide it, and tox "
            "needs `passenv = PYTHONPATH, PROBEMARK_CAPTURE`."
        )
    elif capture.summary.missed:
        cause = "No call's arguments could be rebuilt."
    else:
        within = f"of {', '.join(capture.modules)} (see --modules) " if capture.modules else ""
        cause = (
            f"The command called no function {within}in {capture.root}. If it imports an installed copy of the "
            "project, install the work tree instead, with `pip install -e .`."
        )
    return f"NOTHING WAS RECORDED. {cause}"


def capture_json(summary: CaptureSummary) -> dict[str, Any]:
    missed = sorted(summary.missed.items())
    return {
        "calls": summary.calls,
        "requests": summary.requests,
        "targets": len(summary.targets),
        "by_target": {target: summary.by_target[target] for target in sorted(summary.targets)},
        "not_rebuilt": [{"target": target, "what": what, "calls": count} for (target, what), count in missed],
    }


def learning_json(capture: Capture, command: list[str], code: int) -> dict[str, Any]:
    """The editor's reply once the tests have ended with `code`. Raises if nothing was recorded."""
    failed = f" `{shlex.join(command)}` ended with exit code {code}; run it to see why." if code else ""
    if not capture.summary.targets:
        raise UserError(f"{nothing_recorded_message(capture)}{failed} The test-command setting names another command.")
    return {"message": capture_message(capture.summary) + failed, **capture_json(capture.summary)}
