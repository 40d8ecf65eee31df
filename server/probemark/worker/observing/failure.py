"""An exception, as the engine needs to know it."""

from __future__ import annotations

import dis
import re
from collections.abc import Callable
from types import TracebackType

from ...protocol.observation import Failure
from .view import exception_name

INPUT_FILE = "<input>"
UNBOUND = re.compile(r"\(\) (missing|takes|got) |is not callable|instantiate abstract")
RAISE = dis.opmap["RAISE_VARARGS"]
PRECALL = dis.opmap.get("PRECALL")  # Only Python 3.11 has it.
PRECALL_SIZE = 4


def failure_of(error: BaseException, in_project: Callable[[str], bool]) -> Failure:
    """Where an exception was raised, and whether a `raise` in the project or in a stand-in did it."""
    failure = Failure(exception_name(error))
    entry: TracebackType | None = error.__traceback__
    while entry is not None:
        code, line = entry.tb_frame.f_code, entry.tb_lineno or 0
        if code.co_filename == INPUT_FILE:
            failure.input_line = failure.input_line or line
        elif in_project(code.co_filename):
            failure.frames.append((code.co_filename, line))
        if entry.tb_next is None:
            is_ours = code.co_filename == INPUT_FILE or in_project(code.co_filename)
            is_raise = code.co_code[entry.tb_lasti] == RAISE
            failure.is_deliberate = isinstance(error, SystemExit) or (is_ours and is_raise)
            failure.offset = None if is_raise else _settled_offset(code.co_code, entry.tb_lasti)
        entry = entry.tb_next
    del failure.frames[4:-8]
    arguments = BaseException.args.__get__(error)  # type: ignore[attr-defined]
    if arguments and type(arguments[0]) is str:
        failure.text = arguments[0][:200]
        failure.is_unbound = failure.error == "TypeError" and bool(UNBOUND.search(failure.text))
    return failure


def _settled_offset(code: bytes, offset: int) -> int:
    """The same for a call however warm its code is: once specialized, the instruction before `CALL` makes the call."""
    return offset + PRECALL_SIZE if code[offset] == PRECALL else offset
