"""The worker's request loop. Every process runs the same loop; what it has been asked so far gives it its role."""

from __future__ import annotations

import ast
import contextlib
import gc
import importlib
import os
import signal
import sys
import traceback
from importlib.util import decode_source
from types import ModuleType
from typing import Any

from ..protocol.leading_imports import leading_imports
from .channel import Channel
from .describing.describe import Describer
from .importing.instrument import LiveFunctions, swap_in_counters
from .importing.patch import Patcher
from .importing.reads_reporter import ReadsReporter
from .importing.variant import Swapper
from .observing.counters import UNLIMITED
from .preload import preload, preload_harmless
from .run import Runner
from .sandbox import Sandbox
from .world import kernel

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
    places = {"path": sys.path, "standard": os.path.dirname(os.__file__)}
    channel.send({"version": version, "layers": worker.sandbox.layers, **places})
    gc.freeze()  # No function of the project exists yet, so forks need never look at these objects.
    worker.serve_requests()


class Worker:
    def __init__(self, channel: Channel, sandbox: Sandbox, setup: str) -> None:
        self._setup = setup
        self.sandbox = sandbox
        self._channel = channel
        self._importer = sandbox.importer
        self._describer = Describer(sandbox.importer)
        self._live = LiveFunctions()
        self._news = ReadsReporter(sandbox.importer, sandbox.reads)
        self._running = False
        self._pause_at: str | None = None
        self._patcher: Patcher | None = None
        self._importer.before_module = self._before_module

    def serve_requests(self) -> None:
        """Returns only to let a paused import go on."""
        while True:
            request = self._channel.receive()
            self._importer.overlay = request.get("overlay", self._importer.overlay)
            self._importer.early = request.get("early", self._importer.early)
            if "mark" in request:
                self._importer.patcher = Patcher(request["mark"]) if request["mark"] else None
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
        if request.get("carefully"):
            preload_harmless(request["modules"], self.sandbox)
        else:
            preload(request["modules"])
        self._live.update()
        return {}

    def _load(self, request: dict[str, Any]) -> dict[str, Any]:
        """Without roots, it goes on from an earlier load: that of the module's package, or of the setup alone."""
        self._pause_at, name, is_first = request["pause_at"], request["module"], "roots" in request
        if is_first:
            self.sandbox.move_to(request["folder"] or self.sandbox.guard.folder)
            self._importer.enter_project(request["roots"], request["search_path"], name, request["path"])
        self._news.skip_libraries()
        self.sandbox.trace.reset(IMPORT_STEPS)
        with self.sandbox.guard.paused():
            kernel.limit_memory(IMPORT_MEMORY)
        reply: dict[str, Any] = {}
        try:
            if is_first:
                exec(compile(self._setup, SETUP_FILE, "exec", dont_inherit=True), {"__name__": "setup"})
            module = importlib.import_module(name) if name else None
            if module is not None and os.path.realpath(module.__file__ or "") != request["path"]:
                raise ImportError(f"the name {name!r} belongs to {module.__file__}")
        except BaseException as error:
            reply["error"] = self._import_failure(error)
        reply.update(self._loaded(), hits=list(self.sandbox.trace.take_hits()))
        self.sandbox.trace.reset(UNLIMITED)
        self.sandbox.keep_state()
        objects, patcher = self._live.update(), self._importer.patcher
        if patcher and patcher.path in self._importer.loaded:
            reply["patchable"] = patcher.patchable(self._importer.loaded[patcher.path][1], self._live, objects)
        self._pause_at, self._importer.patcher, self._patcher = None, None, patcher
        return reply

    def _patch(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self._patcher is not None
        path, importer = self._patcher.path, self._importer
        source = importer.read(path)
        importer.note(
            path, source, self._patcher.patch(importer.loaded[path][1], source, request["edited"], self._live)
        )
        return self._loaded()

    def _before_module(self, module: ModuleType, path: str) -> None:
        if path == self._pause_at:
            # This process becomes the warm parent for edits of that file: its forks go on from exactly here.
            self._pause_at = None
            for statement in leading_imports(ast.parse(self._importer.read(path))):
                exec(compile(ast.Module([statement], []), path, "exec", dont_inherit=True), vars(module))
            self._live.update()
            self._channel.send({"paused": True, **self._loaded()})
            self.serve_requests()
        if not self._running:
            self.sandbox.world.reset(0)

    def _loaded(self) -> dict[str, Any]:
        return {**self._news.files(), "libraries": self._news.libraries()}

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
        self._live.update()
        for path, units in request["units"].items():
            if path in self._importer.loaded:
                source, code = self._importer.loaded[path]
                swap_in_counters(decode_source(source), code, units, self._live)
        return self._loaded()

    def _describe(self, request: dict[str, Any]) -> dict[str, Any]:
        return {"answer": self._describer.answer(request), **self._news.files()}

    def _run(self, request: dict[str, Any]) -> dict[str, Any]:
        if not self._running:
            self._running = True
            self._news.skip_libraries()
            gc.freeze()  # Collections would otherwise copy every page of the parent.
            self.sandbox.start_running(request["memory"])
        ballast = _shift_addresses(request["shift"])
        runner = Runner(self.sandbox, request, lambda: self._channel.send({"working": True}))
        swapper = Swapper(self._importer, self._live)
        for given in request["inputs"]:
            swapper.use(given.get("variant"))
            reply = runner.run(given)
            news = self._news.files()
            self._channel.send({**reply, "news": news} if news else reply)
            if reply.get("spoiled"):
                _exit(0)
        del ballast
        return {"done": True, "libraries": self._news.libraries()}


def _shift_addresses(amount: int) -> list[Any]:
    """Forks share their memory layout. Shift it, so that a result which depends on addresses shows as noise."""
    if not amount:
        return []
    blocks: list[Any] = [bytes(size) for size in range(0, 480, 16) for _ in range(40 + amount * 7)]
    blocks += [object() for _ in range(40 + amount * 7)]
    kept = blocks[:: amount + 1]
    blocks.sort(key=lambda block: hash((id(block), amount)))
    return kept
