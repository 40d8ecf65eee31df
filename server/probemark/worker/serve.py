"""The worker's request loop. Every process runs the same loop; what it has been asked so far gives it its role."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import gc
import importlib
import os
import sys
import traceback
from importlib.util import decode_source
from types import ModuleType
from typing import Any

from .. import system
from ..protocol import replies, requests
from ..protocol.module_parts import leading_imports
from ..protocol.running import Replacement
from ..protocol.wire import decode_request, encode
from .describing.describe import Describer
from .importing.instrument import GENERIC_CLASS, LiveFunctions, swap_in_counters
from .importing.notebook import ImportedNotebook
from .importing.patch import Patcher
from .importing.reads import ReadsReporter
from .observing.counters import UNLIMITED
from .preload import preload, preload_harmless
from .run import InputRunner
from .sandbox import Sandbox
from .world.guard import REFUSAL

IMPORT_STEPS = 20_000_000
IMPORT_MEMORY = 4 << 30
SETUP_FILE = "<setup>"
NICENESS = 5
LONGEST_ERROR = 300

_exit = os._exit


def main(descriptor: int) -> None:
    channel = Channel(descriptor)
    request = channel.receive()
    assert isinstance(request, requests.StartRequest)
    system.forget_ended_children()
    system.lower_own_priority(NICENESS)
    sandbox = Sandbox(request)
    worker = Worker(channel, sandbox, request.setup)
    version = ".".join(map(str, sys.version_info[:3]))
    channel.send(replies.HelloReply(version, sandbox.containment.layers, sys.path, os.path.dirname(os.__file__)))
    gc.freeze()  # No function of the project exists yet, so forks need never look at these objects.
    worker.serve_requests()


class Channel:
    """Carries requests and replies over the connection. The process ends when the other side has gone."""

    def __init__(self, descriptor: int) -> None:
        self.connection = system.InheritedConnection(descriptor)
        self._pending = b""

    def receive(self) -> requests.WorkerRequest:
        try:
            while b"\n" not in self._pending:
                self._pending += self.connection.receive()
        except OSError:
            _exit(0)
        line, _, self._pending = self._pending.partition(b"\n")
        return decode_request(line)

    def send(self, reply: replies.WorkerReply) -> None:
        try:
            self.connection.send(encode(reply))
        except OSError:
            _exit(0)

    def switch_to_passed(self) -> None:
        """In a new fork: goes on with its own connection, and leaves the requests that are pending to its parent."""
        self.connection.switch_to_passed()
        self._pending = b""


class Worker:
    def __init__(self, channel: Channel, sandbox: Sandbox, setup: str) -> None:
        self._setup = setup
        self._sandbox = sandbox
        self._channel = channel
        self._importer = sandbox.importer
        self._describer = Describer(sandbox.importer)
        self._live = LiveFunctions()
        self._reporter = ReadsReporter(sandbox.importer, sandbox.reads)
        self._runs_inputs = False
        self._pause_at: str | None = None
        self._patcher: Patcher | None = None
        self._ballast: list[Any] = []
        self._importer.before_module = self._before_module

    def serve_requests(self) -> None:
        """Answers requests until the process ends. It returns only to let a paused import go on."""
        while True:
            request = self._channel.receive()
            if isinstance(request, requests.VersionRequest):
                self._importer.files.use(request.overlay)
            if isinstance(request, requests.ImportRequest):
                self._importer.counted_on_import = request.counted_on_import
                self._importer.patcher = Patcher(request.patch_path) if request.patch_path else None
            if isinstance(request, requests.ResumeRequest):
                return
            try:
                reply = self.answer(request)
            except BaseException as error:
                reply = replies.FailedReply(type(error).__name__, _text_of(error))
            if reply is not None:
                self._channel.send(reply)

    def answer(self, request: requests.WorkerRequest) -> replies.WorkerReply | None:
        if isinstance(request, requests.RunRequest):
            return self._run(request)
        if isinstance(request, requests.ForkRequest):
            return self._fork()
        if isinstance(request, requests.PreloadRequest):
            return self._preload(request)
        if isinstance(request, requests.LoadRequest):
            return self._load(request)
        if isinstance(request, requests.PatchRequest):
            return self._patch(request)
        if isinstance(request, requests.InstrumentRequest):
            return self._instrument(request)
        assert isinstance(request, requests.DescribeRequest)
        if request.about == "world":
            answer = dataclasses.asdict(self._sandbox.simulate().describe(request.name))
        else:
            answer = self._describer.answer(request)
        return replies.DescribeReply(answer, self._reporter.new_reads())

    def _fork(self) -> replies.ForkReply | None:
        """Returns None in the parent. The copy goes on with the connection that came with the request."""
        with self._sandbox.guard.paused():
            if not system.fork():
                self._channel.connection.close_passed()
                return None
            self._sandbox.containment.end_with_parent()
        self._channel.switch_to_passed()
        return replies.ForkReply(os.getpid())

    def _preload(self, request: requests.PreloadRequest) -> replies.DoneReply:
        if request.only_harmless:
            preload_harmless(request.modules, request.not_ready, self._sandbox)
        else:
            preload(request.modules)
        self._live.update()
        return replies.DoneReply()

    def _load(self, request: requests.LoadRequest) -> replies.ImportReply:
        sandbox, project, exception = self._sandbox, request.project, None
        self._pause_at, self._ballast = request.pause_at, _shift_addresses(request.layout)
        if request.only_for:
            self._importer.notebook = ImportedNotebook(request.path, request.only_for, request.cells)
        if project:
            sandbox.move_to(project.folder or sandbox.guard.folder)
            self._importer.enter_project(project, request.module, request.path)
            sandbox.writes.enter_project(project.root, sandbox.guard.folder)
        self._reporter.skip_libraries()
        sandbox.counters.reset(IMPORT_STEPS)
        with sandbox.guard.paused():
            system.limit_memory(IMPORT_MEMORY)
        try:
            if project:
                self._start_project()
            module = self._import(request.module) if request.module else None
            if module is not None and os.path.realpath(module.__file__ or "") != request.path:
                raise ImportError(f"the name {request.module!r} belongs to {module.__file__}")
        except BaseException as error:
            exception = self._import_exception(error)
        reply = self._import_reply()
        reply.exception, reply.hits = exception, list(sandbox.counters.take_hits())
        sandbox.counters.reset(UNLIMITED)
        sandbox.keep_state()
        objects, patcher = self._live.update(), self._importer.patcher
        if patcher and patcher.path in self._importer.loaded:
            reply.patchable = patcher.patchable(self._importer.loaded[patcher.path].code, self._live, objects)
        self._pause_at, self._importer.patcher, self._patcher = None, None, patcher
        return reply

    def _start_project(self) -> None:
        """Runs the `setup` setting, and starts the application."""
        simulation = self._sandbox.simulation
        with self._sandbox.writes.during_import():
            exec(compile(self._setup, SETUP_FILE, "exec", dont_inherit=True), {"__name__": "setup"})
            if simulation and simulation.application:
                simulation.start()

    def _import(self, name: str) -> ModuleType:
        with self._sandbox.writes.during_import():
            module = importlib.import_module(name)
            if self._sandbox.simulation:
                self._sandbox.simulation.after_import(source for source, _ in self._importer.loaded.values())
        return module

    def _before_module(self, module: ModuleType, path: str) -> None:
        """Pauses the import if this is the file to pause at, and gives each module the same clock and entropy."""
        if path == self._pause_at:
            # This process becomes the warm parent for edits of that file: its forks go on from exactly here.
            self._pause_at = None
            for statement in leading_imports(ast.parse(self._importer.read(path))):
                exec(compile(ast.Module([statement], []), path, "exec", dont_inherit=True), vars(module))
            self._live.update()
            self._channel.send(self._import_reply(is_paused=True))
            self.serve_requests()
        if not self._runs_inputs:
            self._sandbox.clock_and_random.reset(0)

    def _import_reply(self, is_paused: bool = False) -> replies.ImportReply:
        return replies.ImportReply(self._reporter.new_reads(), self._reporter.new_libraries(), is_paused=is_paused)

    def _import_exception(self, error: BaseException) -> replies.ImportException:
        frames = [(frame.f_code.co_filename, line or 0) for frame, line in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno or 1))
        text = _text_of(error)
        return replies.ImportException(
            type(error).__name__,
            text,
            missing=error.name if isinstance(error, ModuleNotFoundError) else None,
            frames=[frame for frame in frames if self._importer.is_project_file(frame[0])],
            is_refused=REFUSAL in text,  # Libraries wrap the refusal in errors of their own, and keep only its text.
            is_in_setup=any(file == SETUP_FILE for file, _ in frames),
        )

    def _patch(self, request: requests.PatchRequest) -> replies.ImportReply:
        assert self._patcher is not None
        path, importer = self._patcher.path, self._importer
        source = importer.read(path)
        code = self._patcher.patch(importer.loaded[path].code, source, request.edited, self._live)
        importer.note_loaded(path, source, code)
        return self._import_reply()

    def _instrument(self, request: requests.InstrumentRequest) -> replies.ImportReply:
        for path, module in request.modules.items():
            if path not in self._importer.loaded:
                # Imported inside a function: bring it in now, so that its code can be followed too.
                with contextlib.suppress(BaseException):
                    self._import(module)
                self._sandbox.keep_state()
        self._live.update()
        for path, units in request.units.items():
            if path in self._importer.loaded:
                source, code = self._importer.loaded[path]
                swap_in_counters(decode_source(source), code, units, self._live)
        return self._import_reply()

    def _run(self, request: requests.RunRequest) -> replies.DoneReply:
        if not self._runs_inputs:
            self._runs_inputs = True
            self._reporter.skip_libraries()
            gc.freeze()  # Collections would otherwise copy every page of the parent.
            self._sandbox.start_running(request.setup.memory)
            if request.setup.replacement:
                self._replace_function(request.setup.replacement)
        ballast = _shift_addresses(request.setup.layout)
        runner = InputRunner(self._sandbox, request, lambda: self._channel.send(replies.ProgressReply()))
        replaced = None
        for call in request.calls:
            if call.replacement and call.replacement != replaced:
                replaced = call.replacement
                self._replace_function(replaced)
            reply = runner.run(call)
            reply.reads = self._reporter.new_reads()
            self._channel.send(reply)
            if reply.is_spoiled:
                _exit(0)
        del ballast
        return replies.DoneReply(self._reporter.new_libraries())

    def _replace_function(self, replacement: Replacement) -> None:
        """Gives a live function another text, so that an edit can be tried without importing its module again."""
        (source, code), position = self._importer.loaded[replacement.path], replacement.position
        # What precedes it stays, since a method may use the type parameters of its class.
        before = decode_source(source).split("\n")[: position.first_line - 1] if position.owner else []
        lines = before if GENERIC_CLASS.search("\n".join(before)) else [""] * (position.first_line - 1)
        swap_in_counters("\n".join([*lines, replacement.text]), code, [position], self._live)


def _text_of(error: BaseException) -> str:
    """An exception's message, on one short line."""
    try:
        text = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:  # Its `__str__` can be the user's.
        return ""
    return " ".join(text.split())[:LONGEST_ERROR]


def _shift_addresses(amount: int) -> list[Any]:
    """Returns objects that push later ones to other addresses, so that a result which depends on those shows as noise.

    Forks would otherwise share their memory layout.
    """
    if not amount:
        return []
    blocks: list[Any] = [bytes(size) for size in range(0, 480, 16) for _ in range(40 + amount * 7)]
    blocks += [object() for _ in range(40 + amount * 7)]
    kept = blocks[:: amount + 1]
    blocks.sort(key=lambda block: hash((id(block), amount)))
    return kept
