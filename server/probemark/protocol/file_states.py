"""Short texts that change whenever a file or folder does. Cached results depend on them.

A read is a path with a prefix that says what was looked at: a file, all the names in a folder, or only those names
that can be modules, as an import does. The one other read is that of the variable `PATH`.
"""

from __future__ import annotations

import hashlib
import os
import stat
import time
import zlib

FILE, FOLDER, MODULES = "file:", "folder:", "modules:"
PATH_VARIABLE = "variable:PATH"
UNSURE = "?"
# Time stamps are coarse: a file written this recently can be written again and keep its own.
TICK_NANOSECONDS, COARSE_TICK_NANOSECONDS = 20_000_000, 2_000_000_000
IMPORTABLE = ("py", "pyc", "so", "pyd")

_stat, _listdir, _now = os.stat, os.listdir, time.time_ns  # The worker replaces these.


def state_of(read: str) -> str:
    """The present state of what a read looked at, or `UNSURE` if that could change unnoticed."""
    if read == PATH_VARIABLE:
        return _digest_of_path_variable()
    path = read.partition(":")[2]
    try:
        if not read.startswith(FILE):
            names = [name for name in _listdir(path) if read.startswith(FOLDER) or may_be_module(name)]
            return f"{len(names)} {zlib.crc32(os.fsencode('/'.join(sorted(names))))}"
        status = _stat(path)
    except (OSError, ValueError):
        return "absent"
    if not stat.S_ISREG(status.st_mode):
        return str(stat.S_IFMT(status.st_mode))
    written = max(status.st_ctime_ns, status.st_mtime_ns)
    if 0 <= _now() - written < (TICK_NANOSECONDS if written % 1_000_000 else COARSE_TICK_NANOSECONDS):
        return UNSURE
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"


def _digest_of_path_variable() -> str:
    return hashlib.sha1(os.fsencode(os.environ.get("PATH", ""))).hexdigest()


def may_be_module(name: str) -> bool:
    return name.rpartition(".")[2] in IMPORTABLE if "." in name else name.isidentifier() and name != "__pycache__"
