"""Job objects, by which Windows limits a group of processes and ends them together."""

from __future__ import annotations

import ctypes
import sys
from ctypes import wintypes

assert sys.platform == "win32"

EXTENDED_LIMITS, UI_RESTRICTIONS = 9, 4
LIMIT_PROCESSES, LIMIT_MEMORY, NO_CRASH_DIALOG, END_ON_CLOSE = 0x8, 0x100, 0x400, 0x2000
# The clipboard, the system's settings, the display, the desktop, and shutting down.
ALL_BUT_HANDLES = 0xFE
SET_QUOTA_AND_TERMINATE = 0x101
BELOW_NORMAL = 0x4000


class _Limits(ctypes.Structure):
    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("most_processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("scheduling", wintypes.DWORD * 2),
        ("transfers", ctypes.c_uint64 * 6),
        ("most_memory", ctypes.c_size_t),
        ("most_job_memory", ctypes.c_size_t),
        ("peak_memory", ctypes.c_size_t),
        ("peak_job_memory", ctypes.c_size_t),
    )


# A library object of our own, so that users' code keeps its own idea of these functions.
_kernel = ctypes.WinDLL("kernel32")
_create, _open_process, _close = _kernel.CreateJobObjectW, _kernel.OpenProcess, _kernel.CloseHandle
_assign, _terminate, _set_priority = (
    _kernel.AssignProcessToJobObject,
    _kernel.TerminateJobObject,
    _kernel.SetPriorityClass,
)
_set, _query = _kernel.SetInformationJobObject, _kernel.QueryInformationJobObject
_create.restype = _open_process.restype = wintypes.HANDLE
THIS_PROCESS = wintypes.HANDLE(-1)


class Job:
    """Its processes end with it, and it ends with the process that made it."""

    def __init__(self) -> None:
        self._handle, self._limits = wintypes.HANDLE(_create(None, None)), _Limits()
        self._apply(END_ON_CLOSE | NO_CRASH_DIALOG)

    def add(self, pid: int | None = None) -> bool:
        """Puts a process into it, or this one. Returns whether that worked."""
        if pid is None:
            return bool(_assign(self._handle, THIS_PROCESS))
        process = wintypes.HANDLE(_open_process(SET_QUOTA_AND_TERMINATE, False, pid))
        is_added = bool(_assign(self._handle, process))
        _close(process)
        return is_added

    def forbid_more(self) -> bool:
        """Lets it start no process, and keeps it from the clipboard and the desktop."""
        restrictions = wintypes.DWORD(ALL_BUT_HANDLES)
        _set(self._handle, UI_RESTRICTIONS, ctypes.byref(restrictions), ctypes.sizeof(restrictions))
        self._limits.most_processes = 1
        return self._apply(LIMIT_PROCESSES)

    def limit_memory(self, extra_bytes: int) -> None:
        """Allows this much on top of the most that a process has used so far."""
        used = _Limits()
        _query(self._handle, EXTENDED_LIMITS, ctypes.byref(used), ctypes.sizeof(used), None)
        self._limits.most_memory = min(used.peak_memory + extra_bytes, sys.maxsize)
        self._apply(LIMIT_MEMORY)

    def end(self) -> None:
        _terminate(self._handle, 1)
        _close(self._handle)

    def _apply(self, flags: int) -> bool:
        self._limits.flags |= flags
        return bool(_set(self._handle, EXTENDED_LIMITS, ctypes.byref(self._limits), ctypes.sizeof(self._limits)))


def lower_own_priority() -> None:
    _set_priority(THIS_PROCESS, BELOW_NORMAL)
