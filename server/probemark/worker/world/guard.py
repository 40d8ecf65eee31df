"""Records the effects that code tries, and refuses those that would leave the scratch folder.

The kernel does the enforcing where it can (see `system`); this layer says what was tried, and stands alone elsewhere.
"""

from __future__ import annotations

import _imp
import atexit
import contextlib
import os
import signal
import sys
from collections.abc import Callable, Iterator
from socket import AF_INET, AF_INET6
from types import FrameType
from typing import Any

from ... import system
from ...protocol.effects import HABITS, NOTATIONS, Effect
from ..introspection.builtin import Builtin

WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
MOST_EFFECTS = 200
MOST_REPEATS = 10
# Code can catch a refusal and return its text, so addresses depend on these two.
REFUSAL = "probemark's sandbox does not let code"
LONGEST_NOTATION = 200

REGISTRY_WRITES = ("CreateKey", "DeleteKey", "DeleteValue", "SetValue", "SaveKey", "LoadKey")

# event: (kind of effect, [(position of a path, position of the folder descriptor that it is relative to)])
FILE_EVENTS: dict[str, tuple[str, list[tuple[int, int | None]]]] = {
    "os.remove": ("delete", [(0, 1)]),
    "os.rmdir": ("delete", [(0, 1)]),
    "shutil.rmtree": ("delete", [(0, None)]),
    "os.mkdir": ("create", [(0, 2)]),
    "os.mknod": ("create", [(0, None)]),
    "os.rename": ("move", [(0, 2), (1, 3)]),
    "os.link": ("link", [(0, 2), (1, 3)]),
    "os.symlink": ("create", [(1, 2)]),
    "os.truncate": ("write", [(0, None)]),
    "os.chmod": ("chmod", [(0, 2)]),
    "os.chown": ("chown", [(0, 3)]),
    "os.utime": ("utime", [(0, 3)]),
    "os.chflags": ("chflags", [(0, None)]),
    "os.setxattr": ("xattr", [(0, None)]),
    "os.removexattr": ("xattr", [(0, None)]),
    "_winapi.CopyFile2": ("write", [(1, None)]),
    "_winapi.CreateJunction": ("create", [(1, None)]),
}
# event: (kind of effect, position of the argument that says what or where)
REFUSED_EVENTS: dict[str, tuple[str, int | None]] = {
    "socket.connect": ("connect", 1),
    "socket.bind": ("listen", 1),
    "socket.sendto": ("send", 1),
    "socket.sendmsg": ("send", 1),
    "socket.getaddrinfo": ("connect", 0),
    "socket.gethostbyname": ("look-up", 0),
    "socket.gethostbyaddr": ("look-up", 0),
    "socket.getnameinfo": ("look-up", 0),
    "socket.sethostname": ("set-hostname", None),
    "subprocess.Popen": ("run", 1),
    "os.system": ("run", 0),
    "os.exec": ("run", 1),
    "os.posix_spawn": ("run", 1),
    "os.fork": ("fork", None),
    "os.forkpty": ("fork", None),
    "os.kill": ("kill", None),
    "os.killpg": ("kill", None),
    "resource.setrlimit": ("set-limit", None),
    "resource.prlimit": ("set-limit", None),
    "syslog.syslog": ("syslog", None),
    "webbrowser.open": ("browse", 0),
    "os.spawn": ("run", 2),
    "os.startfile": ("run", 0),
    "_winapi.CreateProcess": ("run", 0),
    "_winapi.TerminateProcess": ("kill", None),
    "_winapi.CreateFile": ("write", 0),
    "_winapi.CreateNamedPipe": ("listen", 0),
    **dict.fromkeys((f"winreg.{name}" for name in REGISTRY_WRITES), ("write", 1)),
}

_realpath, _getframe = os.path.realpath, sys._getframe


class Guard:
    def __init__(self, is_project_file: Callable[[str], bool], asks_for_paths: bool = True) -> None:
        """Without `asks_for_paths` it works as on a system that does not tell the path of a descriptor."""
        self._asks_for_paths = asks_for_paths
        self.folder = ""
        self.effects: list[Effect] = []
        self.blocked = 0  # How many attempts were refused, or went where they cannot be followed.
        self.wrote_files = False
        self.changed_process = False
        self._is_project_file = is_project_file
        self._watching = True
        self._server: tuple[Any, ...] = ()  # The addresses of the one server that code may reach.

    def let_reach(self, host: str, port: int) -> None:
        """Makes an exception for the scratch PostgreSQL server."""
        self._server = ((host, port), f"{host}/.s.PGSQL.{port}")

    def install(self, *tables: dict[str, Callable[[str, tuple[Any, ...]], None]]) -> None:
        """Adds the audit hook. It serves the `tables` of other handlers too, since each hook slows every event."""
        handlers: dict[str, Callable[[str, tuple[Any, ...]], None]] = {
            **dict.fromkeys(FILE_EVENTS, self._on_file_event),
            **dict.fromkeys(REFUSED_EVENTS, self._on_refused_event),
            **dict.fromkeys(("ctypes.dlopen", "ctypes.dlsym", "ctypes.call_function"), self._on_foreign_call),
            **dict.fromkeys(("os.putenv", "os.unsetenv", "os.chdir"), self._on_process_event),
            "open": self._on_open,
            "socket.__new__": self._on_new_socket,
            "sqlite3.connect": self._on_database,
        }

        readers = {event: [table[event] for table in tables if event in table] for known in tables for event in known}

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers and self._watching:
                handlers[event](event, arguments)
            if event in readers and self._watching:
                for reader in readers[event]:
                    reader(event, arguments)

        sys.addaudithook(hook)
        self._cover_silent_calls()

    def reset(self) -> None:
        self.effects, self.blocked = [], 0

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """Meanwhile nothing is recorded or refused, so that the worker can do its own housekeeping."""
        watching, self._watching = self._watching, False
        try:
            yield
        finally:
            self._watching = watching

    def note(self, effect: Effect, blocked: bool = False) -> None:
        """Records an effect, unless an import caused it or enough are recorded."""
        # What a library does while it is first imported depends on what was warm, not on the code under test.
        if not is_importing(_getframe()):
            if blocked:
                self.blocked += 1
            most_repeats = 1 if effect.kind in HABITS else MOST_REPEATS
            if len(self.effects) < MOST_EFFECTS and self.effects.count(effect) < most_repeats:
                self.effects.append(effect)

    def _refuse(self, effect: Effect) -> None:
        self.note(effect, blocked=True)
        raise PermissionError(1, f"{REFUSAL} {effect.notation}")

    def _on_open(self, _: str, arguments: tuple[Any, ...]) -> None:
        if arguments[2] & WRITE_FLAGS and not isinstance(arguments[0], int):
            self._check_path("write", arguments[0])

    def _on_database(self, _: str, arguments: tuple[Any, ...]) -> None:
        name = os.fsdecode(arguments[0])
        if name and ":memory:" not in name and "mode=memory" not in name and "mode=ro" not in name:
            self._check_path("open-database", name.removeprefix("file:").partition("?")[0])

    def _on_file_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        kind, places = FILE_EVENTS[event]
        for path, folder in places:
            if event == "os.mkdir" and os.path.isdir(arguments[path]):
                continue  # Nothing will be made, and `exist_ok` expects the usual error.
            self._check_path(kind, arguments[path], None if folder is None else arguments[folder])

    def _check_path(self, kind: str, path: Any, folder_descriptor: int | None = None) -> None:
        """Refuses a change to a path outside the scratch folder, and notes that of one inside."""
        try:
            name = self._path_of(path) if isinstance(path, int) else os.fsdecode(path)
            if folder_descriptor is not None and folder_descriptor >= 0:
                name = os.path.join(self._path_of(folder_descriptor), name)
            place = _realpath(name)
        except OSError:
            place = name = "a file by its descriptor"
        if (place + os.sep).startswith(self.folder + os.sep):
            self.wrote_files = True
        elif not (kind == "write" and (place == os.devnull or name in system.STREAM_PATHS)):
            self._refuse(Effect(kind, name))

    def _path_of(self, descriptor: int) -> str:
        """Where the system does not tell, it is looked for in the scratch folder. Raises OSError if it is not there."""
        if self._asks_for_paths:
            with contextlib.suppress(OSError):
                return system.path_of_descriptor(descriptor)
        wanted = os.fstat(descriptor)
        with self.paused():
            for folder, _, names in os.walk(self.folder):
                for path in (folder, *(os.path.join(folder, name) for name in names)):
                    if os.path.samestat(os.lstat(path), wanted):
                        return path
        raise FileNotFoundError

    def _on_refused_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        kind, position = REFUSED_EVENTS[event]
        what = "" if position is None else arguments[position]
        if event == "socket.connect" and what in self._server:
            return
        if isinstance(what, (list, tuple)):
            what = (":" if event.startswith("socket") else " ").join(map(str, what))
        subject = f"{os.fsdecode(what) if isinstance(what, bytes) else what}".rstrip()
        room = LONGEST_NOTATION - len(NOTATIONS[kind].format(subject=""))
        self._refuse(Effect(kind, subject[:room]))

    def _on_new_socket(self, _event: str, arguments: tuple[Any, ...]) -> None:
        """Where the kernel lets a socket connect, it lets only local ones be made. That refusal is noted here."""
        if self._server and self._server[0][0].startswith("/") and arguments[1] in (AF_INET, AF_INET6):
            self._refuse(Effect("connect", "a server"))

    def _on_foreign_call(self, _event: str, _arguments: tuple[Any, ...]) -> None:
        self.note(Effect("ctypes"), blocked=True)

    def _on_process_event(self, _event: str, _arguments: tuple[Any, ...]) -> None:
        self.changed_process = True

    def _cover_silent_calls(self) -> None:
        """Replaces the functions that have an effect but raise no audit event."""

        def audited(function: Callable[..., Any]) -> Callable[..., Any]:
            def create(path: Any, *arguments: Any, **keywords: Any) -> Any:
                sys.audit("os.mknod", path)
                return function(path, *arguments, **keywords)

            return create

        def register(function: Any, /, *_arguments: Any, **_keywords: Any) -> Any:
            if self._is_project_file(_getframe(1).f_code.co_filename):
                self.note(Effect("exit-handler"))
            return function

        handlers: dict[int, Any] = {}

        def handle(number: int, handler: Any) -> Any:
            # Never really installed: the worker's own time limits are signals.
            if self._is_project_file(_getframe(1).f_code.co_filename):
                self.note(Effect("signal-handler", str(int(number))))
            previous, handlers[number] = handlers.get(number, signal.SIG_DFL), handler
            return previous

        for name in ("mknod", "mkfifo"):
            if hasattr(os, name):
                setattr(os, name, audited(getattr(os, name)))
        vars(atexit)["register"] = register
        vars(signal)["signal"] = handle
        self._cover_fork_exec()
        system.pause_around_socket_pairs(self.paused)
        system.provide_tzset(self.paused)

    def _cover_fork_exec(self) -> None:
        """Refuses the call by which `multiprocessing` starts a program, in every copy of the module that has it."""

        def fork_exec(words: Any = None, executables: Any = None, *_details: Any) -> None:
            # The program alone: the arguments hold descriptors, which differ from run to run.
            self._refuse(Effect("run", os.path.basename(os.fsdecode(next(iter(executables or words or ()), "")))))

        def covering(create: Callable[..., Any]) -> Callable[..., Any]:
            def create_covered(*arguments: Any) -> Any:
                module = create(*arguments)
                if getattr(module, "__name__", None) == "_posixsubprocess":
                    module.fork_exec = Builtin(fork_exec)
                return module

            return create_covered

        for name in ("create_builtin", "create_dynamic"):
            setattr(_imp, name, covering(getattr(_imp, name)))
        for holder, name in (("_posixsubprocess", "fork_exec"), ("subprocess", "_fork_exec")):
            if hasattr(sys.modules.get(holder), name):
                setattr(sys.modules[holder], name, Builtin(fork_exec))


def is_importing(frame: FrameType | None) -> bool:
    """Whether this frame runs as part of an import that began within the present request."""
    while frame is not None and frame.f_code.co_name != "serve_requests":
        if frame.f_code.co_name == "_find_and_load":
            return True
        frame = frame.f_back
    return False
