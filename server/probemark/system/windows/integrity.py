"""Lowers this process's integrity level, at which Windows refuses it any write to the user's files and registry."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import byref, c_void_p, wintypes

assert sys.platform == "win32"

from .jobs import THIS_PROCESS

LOW = "S-1-16-4096"
WRITABLE_WHEN_LOW = "S:(ML;OICI;NW;;;LW)"
FILE_OBJECT, LABEL = 1, 0x10
ALL_ACCESS, IMPERSONATION, INTEGRITY_LEVEL, IS_INTEGRITY = 0xF01FF, 2, 25, 0x20

_security = ctypes.WinDLL("advapi32")


class _Label(ctypes.Structure):
    _fields_ = (("sid", c_void_p), ("attributes", wintypes.DWORD))


def lower_integrity(writable: list[str]) -> bool:
    """Leaves only these folders writable. Returns whether that is in force.

    There is no way back, so a copy of the token is tried first: a write inside must work, and one beside must fail.
    """
    token, copy = wintypes.HANDLE(), wintypes.HANDLE()
    if not all(map(_make_writable, writable)) or not _security.OpenProcessToken(THIS_PROCESS, ALL_ACCESS, byref(token)):
        return False
    is_copied = _security.DuplicateTokenEx(token, ALL_ACCESS, None, IMPERSONATION, IMPERSONATION, byref(copy))
    if not (is_copied and _lower(copy) and _security.SetThreadToken(None, copy)):
        return False
    try:
        works = all(map(_can_write, writable)) and not _can_write(os.path.dirname(writable[0]))
    finally:
        _security.RevertToSelf()
    return works and _lower(token)


def _lower(token: wintypes.HANDLE) -> bool:
    sid = c_void_p()
    if not _security.ConvertStringSidToSidW(LOW, byref(sid)):
        return False
    label = _Label(sid, IS_INTEGRITY)
    size = ctypes.sizeof(label) + _security.GetLengthSid(sid)
    return bool(_security.SetTokenInformation(token, INTEGRITY_LEVEL, byref(label), size))


def _make_writable(folder: str) -> bool:
    descriptor, labels, flag = c_void_p(), c_void_p(), wintypes.BOOL()
    return bool(
        _security.ConvertStringSecurityDescriptorToSecurityDescriptorW(WRITABLE_WHEN_LOW, 1, byref(descriptor), None)
        and _security.GetSecurityDescriptorSacl(descriptor, byref(flag), byref(labels), byref(flag))
        and _security.SetNamedSecurityInfoW(folder, FILE_OBJECT, LABEL, None, None, None, labels) == 0
    )


def _can_write(folder: str) -> bool:
    probe = os.path.join(folder, f"probe-{os.getpid()}")
    try:
        os.mkdir(probe)
    except OSError:
        return False
    os.rmdir(probe)
    return True
