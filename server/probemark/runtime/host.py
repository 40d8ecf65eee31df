"""Starts an interpreter inside the sandbox, and keeps it warm with the libraries that projects import."""

import contextlib
import os
import re
import shutil
import site
import subprocess
from dataclasses import dataclass
from pathlib import Path

import probemark.worker
from probemark import system
from probemark.cancel import Cancel
from probemark.errors import UserError
from probemark.protocol.file_states import FILE, UNSURE, state_of
from probemark.protocol.replies import HelloReply
from probemark.protocol.requests import PreloadRequest, StartRequest
from probemark.protocol.wire import encode
from probemark.protocol.world import Application
from probemark.runtime.process import ForkingProcess, Process, Stop, WorkerLost
from probemark.runtime.scratch import Scratch
from probemark.runtime.spawning import SpawningProcess
from probemark.source.source_file import is_source

BOOT = Path(probemark.worker.__file__).with_name("boot.py")
SIMULATION = "_probemark_worker.worker.simulation.lifecycle"  # As a worker imports it.
START_SECONDS = 30.0
CHOOSE = "Choose another with --python or the python setting."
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

# The slow parts of Django that can be imported before it knows its settings.
DJANGO_WITHOUT_SETTINGS = (
    "django.db.models", "django.db.backends.sqlite3.base", "django.test", "django.views.generic", "django.core.mail",
    "django.contrib.admin",
)  # fmt: skip


@dataclass(frozen=True)
class Launch:
    """All that decides whether two pieces of work can share a warm interpreter."""

    executable: str
    environment: tuple[tuple[str, str], ...] = ()
    processes: str = "auto"
    setup: str = ""
    application: Application | None = None
    postgres_programs: str = ""  # Their folder, if the application is to have a server.

    @property
    def is_django(self) -> bool:
        return self.application is not None and self.application.framework == "django"

    @property
    def configured_packages(self) -> list[str]:
        """Those that must not be imported before the project has configured them. Any word of `setup` may be one."""
        words = re.findall(r"\w+", self.setup)
        return [*words, "django"] if self.is_django else words

    @property
    def forks(self) -> bool:
        is_wanted = self.processes == "fork" or (self.processes == "auto" and system.prefers_fork())
        return is_wanted and hasattr(os, "fork")


class Host:
    """A warm interpreter that has imported nothing of a project. Loaded modules start as its copies."""

    def __init__(self, launch: Launch, scratch: Scratch, cancel: Cancel) -> None:
        self.launch = launch
        self._scratch = scratch
        self._niceness = 0
        self._command = [launch.executable, "-S", str(BOOT)]
        if not launch.forks:
            self._command.append(str(scratch.new_bundle_path()))
        # Whether each is loaded.
        self._libraries = dict.fromkeys(DJANGO_WITHOUT_SETTINGS if launch.is_django else (), False)
        self.process: Process = (
            ForkingProcess(*self._start_interpreter())
            if launch.forks
            else SpawningProcess(self._start_interpreter, scratch)
        )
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
        self.version = hello.version
        self.layers = hello.layers
        self._path = [entry for entry in hello.path if "-packages" in entry]
        self._stamps = self._path_stamps()
        self._standard = os.path.join(hello.standard_library, "")
        self._linked: dict[str, str] = {}  # The state of each module that is installed as a link, by read.

    def is_current(self) -> bool:
        """Whether it still runs, no package was installed or removed, and none that is installed as a link edited."""
        is_unedited = all(state_of(read) == state for read, state in self._linked.items())
        return is_unedited and self.process.is_running() and self._stamps == self._path_stamps()

    def note_reads(self, states: dict[str, str], root: Path) -> None:
        """Notes which of an import's modules are installed as links. Loaded modules watch the project's own."""
        watched_otherwise = tuple(FILE + folder for folder in (os.path.join(root, ""), self._standard))
        for read, state in states.items():
            is_module = read.startswith(FILE) and is_source(read) and "-packages" not in read
            if is_module and state != UNSURE and not read.startswith(watched_otherwise):
                self._linked.setdefault(read, state)

    def is_compiled_library(self, read: str) -> bool:
        return read.endswith((".so", ".pyd")) and ("-packages" in read or not read.startswith(FILE + self._standard))

    def set_niceness(self, niceness: int) -> None:
        """Sets how readily all its processes give way to other programs. If that fails, the next call tries again."""
        if niceness != self._niceness and system.set_tree_niceness(self.process.tree, niceness):
            self._niceness = niceness

    def note_libraries(self, names: list[str]) -> None:
        """Notes libraries that a copy imported, so that later copies need not import them again."""
        if not self.launch.configured_packages:
            for name in names:
                self._libraries.setdefault(name, False)

    def copy_process(self) -> Process:
        """A copy of the interpreter, which first imports the libraries that were noted since the last copy."""
        if missing := [name for name, loaded in self._libraries.items() if not loaded]:
            self._libraries.update(dict.fromkeys(missing, True))
            self.process.alter(PreloadRequest(missing))
            self.process.replies_to_skip += 1
        return self.process.copy()

    def _path_stamps(self) -> list[int]:
        return [os.stat(entry).st_mtime_ns for entry in self._path if os.path.isdir(entry)]

    def _start_interpreter(self) -> tuple[system.WorkerConnection, int, Stop]:
        """Starts a worker and has it close its sandbox. Returns its connection, its id and a function that ends it."""
        scratch, executable = self._scratch, self.launch.executable
        folder = str(scratch.new_work_folder())
        server = scratch.postgres(self.launch.postgres_programs) if self.launch.postgres_programs else None
        try:
            child, connection = system.start_connected(self._command, folder, self._environment())
        except OSError as error:
            raise UserError(f"Cannot start {executable}: {error.strerror}. {CHOOSE}") from None
        scratch.watchdog.adopt(child.pid)

        def stop() -> None:
            system.end_tree(child.pid)
            scratch.watchdog.release(child.pid)
            child.wait()
            shutil.rmtree(folder, ignore_errors=True)

        writable = [str(scratch.work), str(scratch.code)]
        launch, use_kernel = self.launch, system.has_kernel_sandbox()
        request = StartRequest(
            folder, use_kernel, launch.setup, str(scratch.code), writable, launch.application, server
        )
        with contextlib.suppress(OSError):  # Waiting for its first reply shows that it has gone.
            connection.send(encode(request))
        return connection, child.pid, stop

    def _environment(self) -> dict[str, str]:
        inherited = {name: os.environ[name] for name in (*INHERITED, *system.NEEDED_VARIABLES) if name in os.environ}
        if entries := inherited.get("PYTHONPATH"):  # The worker starts in another folder.
            inherited["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, entries.split(os.pathsep)))
        # The worker reads UTF-8, whatever our own locale is.
        chosen = {os.fsdecode(name.encode()): os.fsdecode(text.encode()) for name, text in self.launch.environment}
        return {**inherited, **FIXED, "PYTHONUSERBASE": site.getuserbase(), **chosen}

    def _why_it_failed(self) -> str:
        """The message for an interpreter that did not start as a worker."""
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
