"""The statements of a function that are not behavior: logs, warnings, and whatever only serves those."""

from collections.abc import Iterator

from probemark.analysis.equivalence.statements import Step
from probemark.analysis.equivalence.term import Term

WITH_BLOCKS = ("If", "For", "With", "Try")


def idle_steps(steps: list[Step]) -> set[Step]:
    """Those that no observation could depend on, as long as they do not fail."""
    idle = {step for step in steps if step.is_log}
    while True:
        read = {name for step in steps if step not in idle for name in _variables_read(step)}
        found = {
            step for at, step in enumerate(steps) if step not in idle and _is_idle(step, steps[at + 1 :], idle, read)
        }
        if not found:
            return idle
        idle |= found


def _is_idle(step: Step, following: list[Step], idle: set[Step], read: set[str]) -> bool:
    term = step.term
    if term.kind in ("Assign", "AugAssign"):
        *targets, value = term.children
        return all(item.kind == "local" and item.value not in read for item in targets) and not _may_act(value)
    if term.kind not in WITH_BLOCKS or any(map(_may_act, term.children)):
        return False
    if term.kind == "With":
        return all(item.children[0].kind == "message" for item in term.children)
    depth = len(step.path)
    ends = (at for at, later in enumerate(following) if len(later.path) <= depth)
    return idle.issuperset(following[: next(ends, len(following))])


def _may_act(term: Term) -> bool:
    """Whether an expression is a call that may be there for its effect. A built-in function and the clock have none."""
    callee = (term.children[0] if term.kind == "Await" else term).callee
    return callee is not None and not (
        callee.kind == "library" and callee.value.startswith(("builtins.", "time.", "datetime."))
    )


def _variables_read(step: Step) -> Iterator[str]:
    parts = step.term.children
    if step.term.kind in ("Assign", "AugAssign"):
        parts = (*(target for target in parts[:-1] if target.kind != "local"), parts[-1])
    pending = list(parts)
    while pending:
        term = pending.pop()
        if term.kind == "local":
            yield term.value
        elif term.kind != "message":
            pending += term.children
