"""Finds a call that shows where two results differ, when they are so long that they print alike."""

from collections.abc import Callable

from probemark.protocol.observation import Observation

LONG = 2000  # In characters, from which a result is not printed whole.
SHOWN_ITEMS = 10


def print_alike(old: Observation, new: Observation) -> bool:
    """Whether two results were shortened to the same text."""
    text = old.outcome.text if old.outcome and old.outcome.kind == "returns" else ""
    return old.outcome == new.outcome and (len(text) >= LONG or "..." in text)


def narrowed(result: str, old: Observation, differs: Callable[[str], bool]) -> str | None:
    """An expression for the length of the `result` if that differs, and else for a short slice that does."""
    if differs(f"len({result})"):
        return f"len({result})"
    view = old.behavior.value
    form = view[0] if isinstance(view, list) else "seq"
    items = {"seq": result, "map": f"list({result}.items())", "bag": f"sorted({result})"}.get(form)
    if items is None:
        return None
    start, size = 0, SHOWN_ITEMS * 2**12
    while size > SHOWN_ITEMS:
        size //= 2
        if not differs(f"{items}[{start}:{start + size}]"):
            start += size
    call = f"{items}[{start}:{start + size}]"
    return call if differs(call) else None
