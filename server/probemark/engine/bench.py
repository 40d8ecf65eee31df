"""Runs written inputs on one target, each in a fresh fork."""

from __future__ import annotations

from probemark.analysis.edits import NEW, OLD
from probemark.analysis.graph import Symbol
from probemark.engine.change import Change
from probemark.engine.excuses import why_not_imported
from probemark.engine.result import Reason
from probemark.engine.searching.lab import PATIENT_LIMITS, Lab
from probemark.engine.witnessing.book import is_defined
from probemark.errors import UserError
from probemark.inputs.recipes.render import Input
from probemark.runtime.process import Message

FAILURES = {
    "steps": "does not finish",
    "time": "does not finish in time",
    "memory": "runs out of memory",
    "crashed": "ends the interpreter",
    "unobservable": "gives a result that cannot be observed",
}


class NotRunnable(UserError):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


def open_lab(change: Change, symbol: Symbol, sides: tuple[int, ...] = (NEW,), deep: bool = False) -> Lab:
    """Imported and prepared."""
    for side in sides:
        where = f"the baseline's {symbol.file}" if side == OLD else symbol.file
        if error := change.versions[side].syntax_error(symbol.file):
            raise NotRunnable("syntax-error", error.explain(where))
        if not is_defined(change.edits.graphs[side], symbol):
            raise NotRunnable("unsupported", f"There is no {symbol.name} in {where}. Save the file, or name another.")
    lab = Lab(change, dict.fromkeys(sides, symbol), deep=deep)
    for loaded in lab.sides:
        if failure := loaded.stage.failure:
            python = change.interpreter(symbol.file, loaded.index).executable
            raise NotRunnable("import-failed", why_not_imported(failure, symbol.file, python, loaded.index == OLD))
    target = lab.target()
    if target is None:
        raise NotRunnable("unsupported", f"{symbol.name} does not exist once {symbol.file} is imported here.")
    lab.prepare(target)
    return lab


def run_alone(lab: Lab, given: Input, copies: int = 1) -> tuple[Message, ...]:
    """A reply from each side, then from each side's further copies."""
    with lab.runners(copies) as runners:
        return runners.run([given.message(show=True)], PATIENT_LIMITS)[0]


def failure_of(reply: Message) -> str | None:
    """Why there is nothing to observe."""
    if reply["outcome"] == "invalid":
        return f"fails in its setup, with {reply.get('error')}"
    return FAILURES.get(reply["outcome"])
