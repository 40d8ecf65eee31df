"""Starts an interpreter inside the sandbox, and keeps it warm with the libraries that projects import."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import site
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import probemark.worker
from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.protocol.file_states import FILE, UNSURE, state_of
from probemark.protocol.replies import HelloReply
from probemark.protocol.requests import PreloadRequest, StartRequest
from probemark.runtime.process import Process, WorkerLost
from probemark.runtime.scratch import Scratch

BOOT = Path(probemark.worker.__file__).with_name("boot.py")
START_SECONDS = 30.0
# Everything else in the user's environment stays out: it may hold secrets.
INHERITED = ("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "CONDA_PREFIX")
FIXED = {
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "USER": "user",
    "COLUMNS": "80",
    "MPLBACKEND": "Agg",
    # Thread pools do not survive a fork.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
}


@dataclass(frozen=True)
class Launch:
    """All that decides whether two pieces of work can share a warm interpreter."""

    executable: str
    environment: tuple[tuple[str, str], ...] = ()
    processes: str = "auto"
    setup: str = ""

    @property
    def forks(self) -> bool:
        return self.processes == "fork" or (self.processes == "auto" and _uses_linux())


def _uses_linux() -> bool:
    """`PROBEMARK_PORTABLE=1` takes the path of other systems: no fork, no seccomp and no Landlock."""
    return sys.platform == "linux" and os.environ.get("PROBEMARK_PORTABLE") != "1"


class Host:
    def __init__(self, launch: Launch, scratch: Scratch, cancel: Cancel) -> None:
        self.launch = launch
        self._scratch = scratch
        self._niceness = 0
        self._libraries: dict[str, bool] = {}  # Whether each is loaded yet.
        self.process = self._spawn()
        self.process.replies_to_skip = 0
        try:
            hello = self.process.receive(START_SECONDS, cancel)
            if not isinstance(hello, HelloReply):
                raise WorkerLost
        except WorkerLost:
            self.process.close()
            raise UserError(self._why_it_failed()) from None
        except BaseException:
            self.process.close()
            raise
        self.version: str = hello.version
        self.layers: list[str] = hello.layers
        self._path: list[str] = [entry for entry in hello.path if "-packages" in entry]
        self._stamps = self._path_stamps()
        self._standard = os.path.join(hello.standard_library, "")
        self._linked: dict[str, str] = {}  # See `worker.reads`.

    def is_current(self) -> bool:
        """False once a package has been installed or removed, or one that is installed as a link has been edited."""
        is_unedited = all(state_of(read) == state for read, state in self._linked.items())
        return is_unedited and self.process.is_running() and self._stamps == self._path_stamps()

    def note_reads(self, states: dict[str, str], root: Path) -> None:
        """Of an import. Stages watch the project's own modules."""
        watched_otherwise = tuple(FILE + folder for folder in (os.path.join(root, ""), self._standard))
        for read, state in states.items():
            is_module = read.startswith(FILE) and read.endswith(".py") and "-packages" not in read
            if is_module and state != UNSURE and not read.startswith(watched_otherwise):
                self._linked.setdefault(read, state)

    def set_niceness(self, niceness: int) -> None:
        """Linux weighs each session as a whole, so a worker's own `nice` counts only against the other workers."""
        if niceness != self._niceness:
            with contextlib.suppress(OSError):  # The kernel takes ten such changes a second; the next call tries again.
                Path(f"/proc/{self.process.pid}/autogroup").write_text(str(niceness))
                self._niceness = niceness

    def note_libraries(self, names: list[str]) -> None:
        # A framework's modules must not be imported before the setup that configures them.
        for name in () if self.launch.setup else names:
            self._libraries.setdefault(name, False)

    def fork(self) -> Process:
        """What an earlier fork had to import is imported here first, once, for all later forks."""
        missing = [name for name, loaded in self._libraries.items() if not loaded]
        if missing:
            self._libraries.update(dict.fromkeys(missing, True))
            self.process.alter(PreloadRequest(missing))
            self.process.replies_to_skip += 1
        return self.process.fork()

    def _path_stamps(self) -> list[int]:
        return [os.stat(entry).st_mtime_ns for entry in self._path if os.path.isdir(entry)]

    def _spawn(self) -> Process:
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        if entries := environment.get("PYTHONPATH"):  # The worker starts in another folder.
            environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries.split(os.pathsep)))
        environment |= {**FIXED, "PYTHONUSERBASE": site.getuserbase()}
        # The worker reads UTF-8, whatever our own locale is.
        environment |= {
            os.fsdecode(name.encode()): os.fsdecode(text.encode()) for name, text in self.launch.environment
        }
        folder = self._scratch.new_work_folder()
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                child = subprocess.Popen(
                    [self.launch.executable, "-S", BOOT, str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    cwd=folder,
                    env=environment,
                    start_new_session=True,
                )
            except OSError as error:
                ours.close()
                raise UserError(f"Cannot start {self.launch.executable}: {error.strerror}. {CHOOSE}") from None
        self._scratch.adopt(child.pid)

        def stop() -> None:
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
            self._scratch.release(child.pid)
            child.wait()
            shutil.rmtree(folder, ignore_errors=True)

        process = Process(ours, child.pid, stop)
        process.spawn = None if self.launch.forks else self._spawn
        process.replies_to_skip = 1
        with contextlib.suppress(WorkerLost):
            code, work = str(self._scratch.code), str(self._scratch.work)
            process.send(StartRequest(str(folder), _uses_linux(), self.launch.setup, code, [work, code]))
        return process

    def _why_it_failed(self) -> str:
        executable = self.launch.executable
        try:
            asked = [executable, "-S", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"]
            answer = subprocess.run(asked, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True).stdout
            version = tuple(map(int, answer.split(b".")))
        except (OSError, ValueError, subprocess.SubprocessError):
            return f"{executable} is not a working Python interpreter. {CHOOSE}"
        if version < (3, 9):
            return f"{executable} is Python {answer.decode().strip()}, and probemark needs 3.9 or later. {CHOOSE}"
        return f"{executable} stopped while starting in the sandbox; a `.pth` file may be the cause. {CHOOSE}"


CHOOSE = "Choose another with --python or the python setting."
