"""Child programs. None is started: each ends at once, with a scripted status and output."""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import re
import shlex
import sys
from typing import Any

from ....protocol.world import Record
from ..core.patching import when_imported
from ..core.state import STATE, ScriptedReply, as_text, while_on

LONGEST_OUTPUT = 4000  # It is written before anything reads, so it has to fit into a pipe.
NO_PIPE = -1
# They ask programs about the machine, once, and cope without an answer.
CURIOUS_MODULES = ("platform", "ctypes.util", "uuid")


def install() -> None:
    when_imported("subprocess", lambda module: while_on(module.Popen, "_execute_child", _execute_child))
    while_on(os, "system", lambda command: (_run([as_text(command)], True, {}).status or 0) << 8)


def _run(words: list[str], is_shell: bool, record: Record) -> ScriptedReply:
    """Notes a command line, and gives its reply. Without a shell's syntax in it, one is the same as its words."""
    if is_shell and not re.search(r"[|&;<>$`*?(\\]", words[0]):
        with contextlib.suppress(ValueError):
            words, is_shell = shlex.split(words[0]), False
    record.update(kind="program", to=words[0] if is_shell else shlex.join(words))
    STATE.send(record)
    plain = [word for word in " ".join(words).split() if re.fullmatch(r"\w[\w.-]*", word)]
    return STATE.reply_to("run", plain[:3]) or ScriptedReply("")


def _execute_child(process: Any, given: Any, _program: Any, *options: Any) -> None:
    """`options` are those that `Popen` passes on, in the order that it has had since Python 3.3."""
    folder, environment, is_shell, pipes = options[3], options[4], options[7], options[8:14]
    words = [given] if isinstance(given, (str, bytes, os.PathLike)) else list(given)
    if _is_asked_by_library():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))
    record: Record = {}
    if folder is not None and os.path.abspath(folder) != os.getcwd():
        record["folder"] = os.fsdecode(folder)
    added = (environment or {}).items() - os.environ.items()
    record |= {f"variable {as_text(name)}": as_text(value) for name, value in sorted(added)}
    reply = _run(list(map(os.fsdecode, words)), is_shell, record)
    if reply.failure:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fsdecode(words[0]))
    childs_input, _, _, childs_output, _, _ = pipes
    output = reply.text.encode(errors="replace")[:LONGEST_OUTPUT]
    if childs_output != NO_PIPE:
        os.write(childs_output, output)
    if process.stdin is not None:
        STATE.clean_ups.append(functools.partial(_note_input, record, os.dup(childs_input)))
    process._close_pipe_fds(*pipes)
    process.pid, process.returncode = 4242, reply.status or 0


def _note_input(record: Record, descriptor: int) -> None:
    with open(descriptor, "rb", buffering=0) as pipe:
        os.set_blocking(descriptor, False)
        if data := pipe.read():
            record["body"] = as_text(data)


def _is_asked_by_library() -> bool:
    frame = sys._getframe(1)
    while frame.f_back and not STATE.is_project_file(frame.f_code.co_filename):
        if frame.f_globals.get("__name__") in CURIOUS_MODULES:
            return True
        frame = frame.f_back
    return False
