"""Records the lines of the project that one call runs, and the variables that each of them changes."""

from __future__ import annotations

import enum
import itertools
import re
import sys
from collections import deque
from collections.abc import Callable
from types import FrameType
from typing import Any

from ...protocol.observation import LineTrace, TracedCall, TracedLine
from .digests import VALUE_MODULES
from .snapshot import ATOMS, fields

MOST_LINES = 1500
MOST_ATTRIBUTES = 20
MOST_ITEMS = 5
LONGEST_VALUE = 70
BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", dict: "{}"}


class LineTracer:
    def __init__(self, is_project_file: Callable[[str], bool]) -> None:
        self._is_project_file = is_project_file
        self._calls: dict[FrameType, TracedCall] = {}
        self._running: dict[FrameType, TracedLine] = {}  # The line that each frame is on.
        self._lines: deque[TracedLine] = deque(maxlen=MOST_LINES)  # In the order in which they ended.

    def follow(self, action: Callable[[], Any]) -> Any:
        """Runs the action while tracing it, and returns its value."""
        sys.settrace(self._on_call)
        try:
            return action()
        finally:
            sys.settrace(None)

    def line_trace(self, error: BaseException | None) -> LineTrace:
        """The last lines that were followed, those that the error passed through, and the calls of both."""
        failed, entry = [], error.__traceback__ if error else None
        while entry is not None:
            if entry.tb_frame in self._calls:
                positions: Any = getattr(entry.tb_frame.f_code, "co_positions", tuple)()  # Python 3.11 and later.
                span = next(itertools.islice(positions, entry.tb_lasti // 2, None), None)
                known_span = span if span and None not in span else None
                failed.append(TracedLine(self._calls[entry.tb_frame].number, entry.tb_lineno or 0, span=known_span))
            entry = entry.tb_next
        wanted = {0, *(line.call for line in (*self._lines, *failed))}
        return LineTrace([call for call in self._calls.values() if call.number in wanted], list(self._lines), failed)

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        if not self._is_project_file(frame.f_code.co_filename):
            return None
        if frame not in self._calls:
            caller = frame.f_back
            while caller is not None and caller not in self._calls:
                caller = caller.f_back
            code, values = frame.f_code, _variables(frame)
            caller_number = None if caller is None else self._calls[caller].number
            place = (code.co_filename, code.co_name, code.co_firstlineno)
            self._calls[frame] = TracedCall(len(self._calls), caller_number, *place, values, values)
        return self._on_line

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        call = self._calls[frame]
        ended = self._running.pop(frame, None) if event in ("line", "return") else None
        if ended is not None:
            before, call.variables = call.variables, _variables(frame)
            ended.assigned = {name: text for name, text in call.variables.items() if before.get(name) != text}
            if event == "return":
                ended.result = sketch(argument)
            self._lines.append(ended)
        if event == "line":
            self._running[frame] = TracedLine(call.number, frame.f_lineno or 0)
        return self._on_line


def sketch(value: Any, depth: int = 0) -> str:
    """A short `repr` for which none of the user's code runs."""
    kind = type(value)
    if kind in BRACKETS and value:
        items = list(itertools.islice(value, MOST_ITEMS if depth < 2 else 0))
        parts = [
            sketch(item, depth + 1) + (f": {sketch(value[item], depth + 1)}" if kind is dict else "") for item in items
        ]
        if len(value) > len(items):
            parts.append("…")
        inside = f"{parts[0]}," if kind is tuple and len(value) == 1 else ", ".join(parts)
        text = BRACKETS[kind][0] + inside + BRACKETS[kind][1]
    elif kind is int and value.bit_length() > 200:
        text = f"<int of {value.bit_length()} bits>"
    elif kind in ATOMS or kind in BRACKETS or str(kind.__module__).partition(".")[0] in VALUE_MODULES:
        text = f"<Match {value[0]!r}>" if kind is re.Match else repr(value)
    elif issubclass(kind, enum.Enum):
        text = f"{kind.__name__}.{value._name_}"
    else:
        text = f"<{kind.__name__}>"
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 1] + "…"


def _variables(frame: FrameType) -> dict[str, str]:
    """A short text for each local variable, and for the attributes of objects, as `self.name`."""
    found = {}
    for name, value in list(frame.f_locals.items()):
        if name.isidentifier():
            found[name] = sketch(value)
            if found[name].startswith("<") and not callable(value):
                for attribute, part in itertools.islice(fields(value).items(), MOST_ATTRIBUTES):
                    found[f"{name}.{attribute}"] = sketch(part)
    return found
