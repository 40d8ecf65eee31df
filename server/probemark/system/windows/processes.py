"""Starts, finds and ends processes. A tree is a process and all that it started, and goes by that process's id."""

from __future__ import annotations

import contextlib
import re
import shlex
import signal
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

assert sys.platform == "win32"

if TYPE_CHECKING:
    from pathlib import Path
    from subprocess import Popen

    from .jobs import Job

NEW_GROUP, NO_WINDOW = 0x200, 0x8000000
IN_OWN_TREE: dict[str, Any] = {"creationflags": NEW_GROUP | NO_WINDOW}  # Out of the reach of Ctrl+C.
NEEDED_VARIABLES = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "PATHEXT", "COMSPEC", "PROCESSOR_ARCHITECTURE")
PYTHON_COMMANDS = ("py", "python")  # `python3` is usually a link to the store.

_jobs: dict[int, Job] = {}  # By tree.


def fork() -> bool:
    raise OSError("Windows cannot fork")


def before_each_fork(action: Callable[[], None]) -> None:
    """There are none."""


def forget_ended_children() -> None:
    """Windows keeps nothing of them."""


def put_into_job(tree: int) -> None:
    """Has a process, and all that it starts from now on, end with this one at the latest."""
    from .jobs import Job

    job = Job()
    if job.add(tree):
        _jobs[tree] = job
    else:
        job.end()


def end_tree(tree: int) -> None:
    """Kills a process that was started `IN_OWN_TREE`, and all that it started, unless they have ended."""
    if job := _jobs.pop(tree, None):
        job.end()
        return
    import psutil

    with contextlib.suppress(psutil.Error):
        root = psutil.Process(tree)
        for process in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                process.kill()


def end_member(pid: int, tree: int) -> None:
    """Only forks are ended so."""


def is_process_alive(pid: int) -> bool:
    import psutil

    return pid < 1 << 32 and bool(psutil.pid_exists(pid))


def parent_id() -> int:
    """Windows goes on naming a parent that has ended, so it is not asked."""
    return 0


def current_folder_of(pid: int) -> str | None:
    """The folder that another process works in, or None if the system does not tell."""
    import psutil

    with contextlib.suppress(psutil.Error):
        return str(psutil.Process(pid).cwd())
    return None


def split_command(line: str) -> list[str]:
    """The words of a command line, as the system's users would write it: a backslash is part of a path."""
    return shlex.split(line.replace("\\", "\\\\"))


def join_command(words: list[str]) -> str:
    """A command line that users can paste. The command prompt knows only double quotes."""
    return " ".join(word if re.fullmatch(r"[\w.:\\/-]+", word) else f'"{word}"' for word in words)


def variables_for_home(folder: str) -> dict[str, str]:
    """Those that make a folder the home and the temporary one."""
    return dict.fromkeys(("HOME", "TMPDIR", "PWD", "USERPROFILE", "TEMP", "TMP", "APPDATA", "LOCALAPPDATA"), folder)


def provide_tzset(paused: Callable[[], AbstractContextManager[None]]) -> None:
    """Adds `time.tzset`, which Python lacks here, so that inputs can be given another time zone."""

    def tzset() -> None:
        with paused(), contextlib.suppress(ImportError, OSError):
            import ctypes

            ctypes.CDLL("ucrtbase")._tzset()

    vars(time)["tzset"] = tzset


def pause_around_socket_pairs(paused: Callable[[], AbstractContextManager[None]]) -> None:
    """Every event loop needs a pair of sockets, which Windows makes by connecting to itself. That is no effect."""
    connect_to_itself = socket.socketpair

    def socketpair(*arguments: Any, **keywords: Any) -> Any:
        with paused():
            return connect_to_itself(*arguments, **keywords)

    vars(socket)["socketpair"] = socketpair


def lower_own_priority(niceness: int) -> None:
    with contextlib.suppress(ImportError):
        from . import jobs

        jobs.lower_own_priority()


def set_tree_niceness(tree: int, niceness: int) -> bool:
    return False


@contextlib.contextmanager
def passing_signals_to(child: Popen[bytes]) -> Iterator[None]:
    """Meanwhile, Ctrl+C is left to the child, which the console tells as well."""
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def without_privileges(folder: Path) -> dict[str, Any]:
    return {}


def end_at_once(server: Popen[bytes]) -> None:
    """Ends a PostgreSQL server with its own processes, and waits for that."""
    end_tree(server.pid)
    server.wait()
