"""Starts, finds and ends processes. A tree is a process and all that it started, and goes by that process's id."""

from __future__ import annotations

import contextlib
import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

assert sys.platform != "win32"

if TYPE_CHECKING:
    from pathlib import Path
    from subprocess import Popen

IN_OWN_TREE: dict[str, Any] = {"start_new_session": True}  # Arguments for `Popen` that make `end_tree` work.
FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
PASSED_ON = (*FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)
NOBODY = 65534
NEEDED_VARIABLES: tuple[str, ...] = ()  # Without these, no program starts properly.
PYTHON_COMMANDS = ("python3",)

_fork = os.fork  # Users' code may replace it.


def fork() -> bool:
    """Copies this process. Returns True in the copy, and False in the original."""
    return _fork() == 0


def before_each_fork(action: Callable[[], None]) -> None:
    os.register_at_fork(before=action)


def forget_ended_children() -> None:
    """Lets this process's children end without being waited for."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def end_tree(tree: int) -> None:
    """Kills a process that was started `IN_OWN_TREE`, and all that it started, unless they have ended."""
    with contextlib.suppress(OSError):
        os.killpg(tree, signal.SIGKILL)


def end_member(pid: int, tree: int) -> None:
    """Kills one process, but only if it is in the tree and is not its root. So the id need not be trusted."""
    with contextlib.suppress(OSError, OverflowError):
        if pid > 1 and os.getpgid(pid) == tree != pid:
            os.kill(pid, signal.SIGKILL)


def is_process_alive(pid: int) -> bool:
    """Whether this user has a process with that id."""
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    return True


def parent_id() -> int:
    """It changes when the parent ends, where the system tells that."""
    return os.getppid()


def current_folder_of(pid: int) -> str | None:
    """The folder that another process works in, or None if the system does not tell."""
    if sys.platform == "darwin":
        import psutil

        with contextlib.suppress(psutil.Error):
            return str(psutil.Process(pid).cwd())
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/{pid}/cwd")
    return None


def split_command(line: str) -> list[str]:
    """The words of a command line, as the system's users would write it."""
    return shlex.split(line)


def join_command(words: list[str]) -> str:
    """A command line that users can paste."""
    return shlex.join(words)


def variables_for_home(folder: str) -> dict[str, str]:
    """Those that make a folder the home and the temporary one."""
    return {"HOME": folder, "TMPDIR": folder, "PWD": folder}


def provide_tzset(paused: Callable[[], AbstractContextManager[None]]) -> None:
    """Python has it here."""


def pause_around_socket_pairs(paused: Callable[[], AbstractContextManager[None]]) -> None:
    """Nothing to do: a pair of sockets needs no address here."""


def lower_own_priority(niceness: int) -> None:
    os.nice(niceness)


def set_tree_niceness(tree: int, niceness: int) -> bool:
    """Sets how readily a tree gives way to other programs. Returns whether that worked.

    Linux weighs each session as a whole, so `lower_own_priority` counts only against the rest of a process's own tree.
    It takes ten such changes a second.
    """
    try:
        with open(f"/proc/{tree}/autogroup", "w") as setting:
            setting.write(str(niceness))
    except OSError:
        return False
    return True


@contextlib.contextmanager
def passing_signals_to(child: Popen[bytes]) -> Iterator[None]:
    """Meanwhile, signals that would end this process go to the child instead."""

    def pass_on(number: int, _: object) -> None:
        if not (number in FROM_KEYBOARD and _has_the_keyboard()):  # Then the terminal has told the child as well.
            child.send_signal(number)

    before = {number: signal.signal(number, pass_on) for number in PASSED_ON}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _has_the_keyboard() -> bool:
    """Whether this process is in the foreground of a terminal."""
    for descriptor in range(3):
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


def without_privileges(folder: Path) -> dict[str, Any]:
    """Arguments for `Popen` with which a program that refuses to run as root is nobody, and owns this folder."""
    if os.geteuid() != 0:
        return {}
    folder.parent.chmod(0o711)
    os.chown(folder, NOBODY, NOBODY)
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def end_at_once(server: Popen[bytes]) -> None:
    """Has a PostgreSQL server end its own processes and free its shared memory, and waits for that."""
    server.send_signal(signal.SIGQUIT)
    server.wait()
