"""The worker's request loop. Every process runs the same loop; what it has been asked so far gives it its role."""

from __future__ import annotations

import ast
import contextlib
import gc
import hashlib
import importlib
import os
import signal
import sys
import traceback
from importlib.util import decode_source
from types import ModuleType
from typing import Any

from . import kernel
from .channel import Channel
from .describe import Describer
from .imports import leading_imports
from .instrument import LiveFunctions, swap_in_counters
from .run import Runner
from .sandbox import Sandbox
from .trace import UNLIMITED
from .variant import Swapper

IMPORT_STEPS = 20_000_000
IMPORT_MEMORY = 4 << 30
SETUP_FILE = "<setup>"
NICENESS = 5

_fork, _exit = os.fork, os._exit


def main(descriptor: int) -> None:
    channel = Channel(descriptor)
    request = channel.receive()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.nice(NICENESS)
    worker = Worker(channel, Sandbox(request), request["setup"])
    version = ".".join(map(str, sys.version_info[:3]))
    channel.send({"version": version, "layers": worker.sandbox.layers, "path": sys.path})
    worker.serve_requests()


class Worker:
    def __init__(self, channel: Channel, sandbox: Sandbox, setup: str) -> None:
        self._setup = setup
        self.sandbox = sandbox
        self._channel = channel
        self._importer = sandbox.importer
        self._describer = Describer(sandbox.importer)
        self._live: LiveFunctions | None = None
        self._running = False
        self._pause_at: str | None = None
        self._known_modules: set[str] = set()
        self._importer.before_module = self._before_module

    def serve_requests(self) -> None:
        """Returns only to let a paused import go on."""
        while True:
            request = self._channel.receive()
            self._importer.overlay = request.get("overlay", self._importer.overlay)
            self._importer.early = request.get("early", self._importer.early)
            if request["do"] == "resume":
                return
            try:
                reply = getattr(self, "_" + request["do"])(request)
            except BaseException as error:
                reply = {"failed": "".join(traceback.format_exception_only(type(error), error)).strip()[:500]}
            if reply is not None:
                self._channel.send(reply)

    def _fork(self, request: dict[str, Any]) -> dict[str, Any] | None:
        descriptor = self._channel.passed_descriptor
        with self.sandbox.guard.paused():
            if _fork():
                os.close(descriptor)
                return None
            kernel.end_with_parent()
        self._channel.close()
        self._channel = Channel(descriptor)
        return {"pid": os.getpid()}

    def _preload(self, request: dict[str, Any]) -> dict[str, Any]:
        for name in request["modules"]:
            if name not in sys.modules:
                with contextlib.suppress(BaseException):
                    importlib.import_module(name)
        return {}

    def _load(self, request: dict[str, Any]) -> dict[str, Any]:
        self._pause_at = request["pause_at"]
        self.sandbox.move_to(request["folder"])
        self._importer.enter_project(request["roots"], request["search_path"], request["module"], request["path"])
        self._known_modules = set(sys.modules)
        self.sandbox.trace.reset(IMPORT_STEPS)
        with self.sandbox.guard.paused():
            kernel.limit_memory(IMPORT_MEMORY)
        reply: dict[str, Any] = {}
        try:
            exec(compile(self._setup, SETUP_FILE, "exec", dont_inherit=True), {"__name__": "setup"})
            module = importlib.import_module(request["module"])
            if os.path.realpath(module.__file__ or "") != request["path"]:
                raise ImportError(f"the name {request['module']!r} belongs to {module.__file__}")
        except BaseException as error:
            reply["error"] = self._import_failure(error)
        reply.update(self._loaded(), hits=list(self.sandbox.trace.take_hits()))
        self.sandbox.trace.reset(UNLIMITED)
        self.sandbox.keep_state()
        return reply

    def _before_module(self, module: ModuleType, path: str) -> None:
        if path == self._pause_at:
            # This process becomes the warm parent for edits of that file: its forks go on from exactly here.
            self._pause_at = None
            for statement in leading_imports(ast.parse(self._importer.read(path))):
                exec(compile(ast.Module([statement], []), path, "exec", dont_inherit=True), vars(module))
            self._channel.send({"paused": True, **self._loaded()})
            self.serve_requests()
        if not self._running:
            self.sandbox.world.reset(0)

    def _loaded(self) -> dict[str, Any]:
        digests = {path: hashlib.sha1(source).hexdigest() for path, (source, _) in self._importer.loaded.items()}
        return {"files": digests, "data_files": sorted(self._importer.data_files), "libraries": self._new_libraries()}

    def _new_libraries(self) -> list[str]:
        if len(sys.modules) == len(self._known_modules):
            return []
        found = [name for name in self._importer.external_modules() if name not in self._known_modules]
        self._known_modules = set(sys.modules)
        return found

    def _import_failure(self, error: BaseException) -> dict[str, Any]:
        frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno or 1))
        text = str(error.msg if isinstance(error, SyntaxError) else error)
        is_in_setup = any(file == SETUP_FILE for file, _ in frames)
        return {
            "type": type(error).__name__,
            "text": " ".join(text.split())[:300] + " (in the setup setting)" * is_in_setup,
            "missing": error.name if isinstance(error, ModuleNotFoundError) else None,
            "at": [list(frame) for frame in frames if self._importer.is_project_file(frame[0])],
        }

    def _instrument(self, request: dict[str, Any]) -> dict[str, Any]:
        for path, module in request["modules"].items():
            if path not in self._importer.loaded and module is not None:
                # Imported inside a function: bring it in now, so that its code can be followed too.
                with contextlib.suppress(BaseException):
                    importlib.import_module(module)
                self._live = None
        self._live = self._live or LiveFunctions()
        for path, units in request["units"].items():
            if path in self._importer.loaded:
                source, code = self._importer.loaded[path]
                swap_in_counters(decode_source(source), code, units, self._live)
        return self._loaded()

    def _describe(self, request: dict[str, Any]) -> dict[str, Any]:
        return {"answer": self._describer.answer(request)}

    def _run(self, request: dict[str, Any]) -> dict[str, Any]:
        if not self._running:
            self._running = True
            self._known_modules = set(sys.modules)
            gc.freeze()  # Collections would otherwise copy every page of the parent.
            self.sandbox.start_running(request["memory"])
        ballast = _shift_addresses(request["shift"])
        runner = Runner(self.sandbox, request, lambda: self._channel.send({"working": True}))
        swapper = Swapper(self._importer, self._live)
        for given in request["inputs"]:
            swapper.use(given.get("variant"))
            reply = runner.run(given)
            self._channel.send(reply)
            if reply.get("spoiled"):
                _exit(0)
        del ballast
        return {"done": True, "libraries": self._new_libraries()}


def _shift_addresses(amount: int) -> list[Any]:
    """Forks share their memory layout. Shift it, so that a result which depends on addresses shows as noise."""
    if not amount:
        return []
    blocks: list[Any] = [bytes(size) for size in range(0, 480, 16) for _ in range(40 + amount * 7)]
    blocks += [object() for _ in range(40 + amount * 7)]
    kept = blocks[:: amount + 1]
    blocks.sort(key=lambda block: hash((id(block), amount)))
    return kept
