"""Containment that Linux enforces, through Landlock and seccomp. Only a process that wants it imports this module."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from typing import Any

assert sys.platform == "linux"

_libc = ctypes.CDLL(None)
_prctl, _syscall = _libc.prctl, _libc.syscall

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
LANDLOCK_CREATE, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT = 444, 445, 446
WRITE_FILE, REFER, TRUNCATE = 1 << 1, 1 << 13, 1 << 14
REMOVE_AND_MAKE = 0b1_1111_1111 << 4
MAKE_DEVICE = 1 << 6 | 1 << 11

# System call numbers as (x86-64, arm64); None where the architecture has no such call.
REFUSED: dict[str, tuple[int | None, int | None]] = {
    "connect": (42, 203), "bind": (49, 200), "listen": (50, 201), "sendmsg": (46, 211), "sendmmsg": (307, 269),
    "execve": (59, 221), "execveat": (322, 281), "setsid": (112, 157), "setpgid": (109, 154),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "pidfd_send_signal": (424, 424), "ptrace": (101, 117),
    "process_vm_writev": (311, 271), "truncate": (76, 45), "io_uring_setup": (425, 425), "setpriority": (141, 140),
    "mount": (165, 40), "umount2": (166, 39), "unshare": (272, 97), "setns": (308, 268), "reboot": (169, 142),
    "swapon": (167, 224), "swapoff": (168, 225), "sethostname": (170, 161), "settimeofday": (164, 170),
    "clock_settime": (227, 112), "init_module": (175, 105), "finit_module": (313, 273), "delete_module": (176, 106),
    "shmget": (29, 194), "semget": (64, 190), "msgget": (68, 186), "mq_open": (240, 180), "mq_unlink": (241, 181),
    "add_key": (248, 217), "keyctl": (250, 219), "bpf": (321, 280),
}  # fmt: skip
# Landlock does not cover these. They report success and do nothing, so that `shutil.copy` works in the scratch folder.
SKIPPED: dict[str, tuple[int | None, int | None]] = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452), "chown": (92, None),
    "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54), "utime": (132, None), "utimes": (235, None),
    "futimesat": (261, None), "utimensat": (280, 88), "setxattr": (188, 5), "lsetxattr": (189, 6),
    "fsetxattr": (190, 7), "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "setxattrat": (463, 463), "removexattrat": (466, 466),
}  # fmt: skip
# Refused where there is no Landlock to tell the scratch folder from the rest.
ALTERING: dict[str, tuple[int | None, int | None]] = {
    "creat": (85, None), "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276), "mkdir": (83, None),
    "mkdirat": (258, 34), "rmdir": (84, None), "link": (86, None), "linkat": (265, 37), "unlink": (87, None),
    "unlinkat": (263, 35), "symlink": (88, None), "symlinkat": (266, 36), "mknod": (133, None), "mknodat": (259, 33),
}  # fmt: skip
SOCKET, SENDTO, OPEN, OPENAT, OPENAT2 = (41, 198), (44, 206), (2, None), (257, 56), (437, 437)
FORK, VFORK, CLONE, CLONE3 = (57, None), (58, None), (56, 220), (435, 435)
ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

LOAD, AND, JUMP_EQUAL, JUMP_AT_LEAST, JUMP_ANY_BIT, RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
ALLOW, SUCCEED, DENY, ABSENT = 0x7FFF0000, 0x50000, 0x50000 | 1, 0x50000 | 38
CLONE_THREAD = 0x10000
UNIX, INET, INET6 = 1, 2, 10

Instruction = tuple[int, int, int, int]


def contain(writable: list[str], may_connect_locally: bool) -> list[str]:
    """Lets this process write only in these folders, and reach no other. Returns the layers that are in force."""
    if _call(_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0:
        return []
    landlock = _restrict_files(writable)
    layers = [f"Landlock {landlock}"] if landlock else []
    if _install(_base_filter(landlock, may_connect_locally)):
        layers.append("seccomp" if landlock else "read-only seccomp")
    return layers


def forbid_forks() -> None:
    thread_only = [(LOAD, 0, 0, _argument(0)), (JUMP_ANY_BIT, 0, 1, CLONE_THREAD), _answer(ALLOW), _answer(DENY)]
    rules = _rule(FORK, [_answer(DENY)]) + _rule(VFORK, [_answer(DENY)]) + _rule(CLONE, thread_only)
    _install(rules + _rule(CLONE3, [_answer(ABSENT)]))


def run_offline(command: list[str]) -> None:
    """Becomes this program, which can make no socket, nor can its children. Ends with 1 if that cannot be enforced."""
    rules = _rule(SOCKET, [_answer(DENY)]) + _rule(REFUSED["io_uring_setup"], [_answer(DENY)])
    if _call(_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 or not _install(rules):
        sys.exit(1)
    os.execvp(command[0], command)


def end_with_parent() -> None:
    _call(_prctl, PR_SET_PDEATHSIG, 9, 0, 0, 0)


def _call(function: Any, *arguments: int | bytes) -> int:
    return int(function(*(ctypes.c_long(item) if isinstance(item, int) else item for item in arguments)))


def _restrict_files(writable: list[str]) -> int:
    """Has Landlock refuse writes outside these folders. Returns its version, or 0 if it is not in force."""
    version = _call(_syscall, LANDLOCK_CREATE, 0, 0, 1)
    if version < 1:
        return 0
    on_files = WRITE_FILE | (TRUNCATE if version >= 3 else 0)
    rights = on_files | REMOVE_AND_MAKE | (REFER if version >= 2 else 0)
    attributes = struct.pack("QQQ", rights, 0b11 if version >= 4 else 0, 0b11 if version >= 6 else 0)
    ruleset = _call(_syscall, LANDLOCK_CREATE, attributes, len(attributes), 0)
    if ruleset < 0:
        return 0
    for path, allowed in [(os.devnull, on_files), *((folder, rights & ~MAKE_DEVICE) for folder in writable)]:
        descriptor = os.open(path, os.O_PATH)
        _call(_syscall, LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
        os.close(descriptor)
    failed = _call(_syscall, LANDLOCK_RESTRICT, ruleset, 0)
    os.close(ruleset)
    return 0 if failed else version


def _base_filter(landlock: int, may_connect_locally: bool) -> list[Instruction]:
    """The seccomp rules for every worker, which make up for what this version of Landlock does not cover."""
    rules = _rule(REFUSED["connect"], [_answer(ALLOW)]) if may_connect_locally else []
    for numbers in (REFUSED if landlock else REFUSED | ALTERING).values():
        rules += _rule(numbers, [_answer(DENY)])
    for numbers in SKIPPED.values():
        rules += _rule(numbers, [_answer(SUCCEED)])
    # A socket may exist (event loops need a pair) but never gets an address.
    allowed = (UNIX,) if may_connect_locally else (UNIX, INET, INET6)
    families = [(JUMP_EQUAL, len(allowed) - index, 0, family) for index, family in enumerate(allowed)]
    rules += _rule(SOCKET, [(LOAD, 0, 0, _argument(0)), *families, _answer(DENY), _answer(ALLOW)])
    rules += _rule(SENDTO, [(LOAD, 0, 0, _argument(5)), (JUMP_EQUAL, 0, 1, 0), _answer(ALLOW), _answer(DENY)])
    if landlock < 3:
        # Landlock sees truncation from version 3 on; before that, a read-only open can empty any file.
        writes = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
        test = (JUMP_EQUAL, 0, 1, os.O_TRUNC) if landlock else (JUMP_ANY_BIT, 0, 1, writes | os.O_CREAT)
        mask = (AND, 0, 0, writes if landlock else 0xFFFFFFFF)
        for numbers, flags in ((OPEN, 1), (OPENAT, 2)):
            rules += _rule(numbers, [(LOAD, 0, 0, _argument(flags)), mask, test, _answer(DENY), _answer(ALLOW)])
        rules += _rule(OPENAT2, [_answer(ABSENT)])
    return rules


def _argument(index: int) -> int:
    """Where a filter finds an argument of the system call."""
    return 16 + 8 * index


def _answer(action: int) -> Instruction:
    return (RETURN, 0, 0, action)


def _rule(numbers: tuple[int | None, int | None], body: list[Instruction]) -> list[Instruction]:
    """Instructions that run `body` for one system call, and skip it for any other."""
    number = numbers[ARCHITECTURES.get(os.uname().machine, (0, 0))[0]]
    return [] if number is None else [(JUMP_EQUAL, 0, len(body), number), *body]


def _install(rules: list[Instruction]) -> bool:
    """Adds a seccomp filter that allows all that the rules pass over. Returns whether it is in force."""
    architecture = ARCHITECTURES.get(os.uname().machine)
    if architecture is None or sys.maxsize < 1 << 32:
        return False
    native_only = [(LOAD, 0, 0, 4), (JUMP_EQUAL, 1, 0, architecture[1]), _answer(DENY)]
    number = [(LOAD, 0, 0, 0), (JUMP_AT_LEAST, 0, 1, 0x40000000), _answer(DENY)]
    program = [*native_only, *number, *rules, _answer(ALLOW)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    return _call(_prctl, PR_SET_SECCOMP, 2, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0) == 0
