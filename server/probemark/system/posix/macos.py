"""Containment that macOS enforces, through a sandbox profile. Only a process that wants it imports this module."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Callable

LAYER = "the macOS sandbox"
RULES = """(version 1)
(allow default)
(deny file-write* network* process-exec)
(deny signal (target others))
(allow file-write* (literal "/dev/null") (subpath "/dev/fd") {folders})
"""
LOCAL_SOCKETS = "(allow network-outbound (remote unix-socket))\n"


def contain(writable: list[str], may_connect_locally: bool, apply: Callable[[bytes], int] | None = None) -> list[str]:
    """Lets this process write only in these folders, and reach no other. Returns the layers that are in force.

    Apple has deprecated the call, so its word is not taken: a write beside the folders must be seen to fail.
    """
    if (apply or _apply)(profile(writable, may_connect_locally).encode()) != 0:
        return []
    probe = os.path.join(os.path.dirname(writable[0]), f"probe-{os.getpid()}")
    try:
        os.mkdir(probe)
    except PermissionError:
        return [LAYER]
    os.rmdir(probe)
    return []


def profile(writable: list[str], may_connect_locally: bool) -> str:
    """A folder's name stays text: the profile's language quotes as JSON does."""
    folders = (f"(subpath {json.dumps(os.path.realpath(folder), ensure_ascii=False)})" for folder in writable)
    return RULES.format(folders=" ".join(folders)) + (LOCAL_SOCKETS if may_connect_locally else "")


def _apply(text: bytes) -> int:
    start = getattr(ctypes.CDLL("/usr/lib/libSystem.B.dylib"), "sandbox_init", None)
    return int(start(text, ctypes.c_uint64(0), ctypes.byref(ctypes.c_char_p()))) if start else -1
