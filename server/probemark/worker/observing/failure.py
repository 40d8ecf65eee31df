"""An exception, as the engine needs to know it."""

from __future__ import annotations

import dis
from collections.abc import Callable
from types import TracebackType
from typing import Any

from .view import exception_name

INPUT_FILE = "<input>"
RAISE = dis.opmap["RAISE_VARARGS"]


def described(error: BaseException, in_project: Callable[[str], bool]) -> dict[str, Any]:
    """Where it was raised, and whether a `raise` in the project or in a stand-in did it."""
    places = []
    deliberate, input_line, offset = False, 0, None
    entry: TracebackType | None = error.__traceback__
    while entry is not None:
        code = entry.tb_frame.f_code
        if code.co_filename == INPUT_FILE:
            input_line = input_line or entry.tb_lineno
        elif in_project(code.co_filename):
            places.append([code.co_filename, entry.tb_lineno])
        if entry.tb_next is None:
            ours = code.co_filename == INPUT_FILE or in_project(code.co_filename)
            is_raise = code.co_code[entry.tb_lasti] == RAISE
            deliberate = isinstance(error, SystemExit) or (ours and is_raise)
            offset = None if is_raise else entry.tb_lasti
        entry = entry.tb_next
    del places[4:-8]
    found = {"error": exception_name(error), "deliberate": deliberate, "at": places, "line": input_line}
    # `offset` tells failures on one line apart. It is None for any `raise`, a library's too.
    words = BaseException.args.__get__(error)[:1]  # type: ignore[attr-defined]
    return {**found, "offset": offset, "text": words[0][:200] if words and type(words[0]) is str else ""}
