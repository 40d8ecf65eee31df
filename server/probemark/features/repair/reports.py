"""Answers as plain text of several lines, for a terminal or an editor's panel."""

from __future__ import annotations

import difflib
from collections.abc import Iterator

from probemark.features.repair.causes import Cause
from probemark.features.repair.explain import Explanation
from probemark.features.repair.mend import Repair
from probemark.source.syntax import decode

WIDEST_CODE = 56


def explanation_report(explanation: Explanation) -> str:
    return "\n\n".join(map(cause_report, explanation.causes)) or explanation.message


def cause_report(cause: Cause) -> str:
    """The input comes first, whole, so that it can be pasted into Python."""
    lines = [*cause.input.setup.splitlines(), cause.input.call, f"  {cause.outcome}"]
    return "\n".join([*lines, *[f"  {cause.because}"] * bool(cause.because), *_trace(cause)])


def repair_report(repair: Repair) -> str:
    file = repair.symbol.file
    log = [f"{file}:{mend.line}: {mend.why}" for mend in repair.mends]
    texts = (decode(source).split("\n") for source in (repair.before, repair.after))
    diff = "\n".join(difflib.unified_diff(next(texts), next(texts), f"a/{file}", f"b/{file}", lineterm="", n=2))
    return "\n\n".join(filter(None, ["\n".join(log), diff, *map(cause_report, repair.remaining), repair.message]))


def _trace(cause: Cause) -> Iterator[str]:
    places = [f"{step.file}:{step.line}" for step in cause.trace]
    width = min(max((len(step.code) for step in cause.trace), default=0), WIDEST_CODE)
    for place, step in zip(places, cause.trace, strict=True):
        yield f"    {place:<{max(map(len, places))}}  {step.code:<{width}}  {step.note}".rstrip()
