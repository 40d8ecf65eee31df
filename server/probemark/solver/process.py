"""The solver's own process, which can be ended at any moment. It reads the project's code and never runs it."""

import contextlib
import io
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import probemark
from probemark import system
from probemark.cancel import Cancel
from probemark.solver.problem.job import SolverAnswer, SolverOptions, SolverQuestion

POLL_SECONDS = 0.05
GRACE_SECONDS = 12.0  # For its start, and for a solver that overruns its own limit.
MEGABYTES = 2048
STACK = 255 << 20  # Windows allows less than 256 MB.
DEPTH = 30_000
START = "import sys; sys.path.insert(0, sys.argv[1]); from probemark.solver.process import serve; serve()"


def ask(subject: SolverQuestion, options: SolverOptions, cancel: Cancel) -> SolverAnswer:
    """Puts the question to a new solver process, and returns the last answer that it gave before it ended."""
    try:
        request = pickle.dumps((subject, options))
    except (RecursionError, pickle.PicklingError):
        return SolverAnswer("unsupported", "syntax that is so deep or so new")
    # With -P, a module in the current folder cannot stand in for one of ours.
    command = [sys.executable, "-P", "-c", START, str(Path(probemark.__file__).parents[1])]
    end, pipe = time.monotonic() + options.seconds + GRACE_SECONDS, subprocess.PIPE
    with tempfile.TemporaryFile() as given:
        given.write(request)
        given.seek(0)
        process = subprocess.Popen(command, stdin=given, stdout=pipe, stderr=pipe)
    with process:
        try:
            while process.returncode is None and time.monotonic() < end:
                cancel.check()
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=POLL_SECONDS)
        finally:
            process.kill()
        written, errors = process.communicate()
    if process.returncode == 1:
        if os.environ.get("PROBEMARK_DEBUG"):
            raise RuntimeError(f"the solver failed: {errors.decode(errors='replace')[-2000:]}")
        # The search's verdicts must outlive a fault in here.
        return SolverAnswer("unsupported", "this code, by a fault of its own that PROBEMARK_DEBUG=1 shows")
    answer, stream = SolverAnswer(), io.BytesIO(written)
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            answer = pickle.load(stream)
    return answer


def serve() -> None:
    """The solver process's main function: reads one question from stdin, and writes each answer to stdout."""
    import z3  # type: ignore[import-untyped]

    from probemark.solver.deepening import improving_answers

    sys.setrecursionlimit(DEPTH)
    z3.set_param("memory_max_size", MEGABYTES)
    subject, options = pickle.load(sys.stdin.buffer)
    parent, end = system.parent_id(), time.monotonic() + options.seconds + GRACE_SECONDS

    def work() -> None:
        with contextlib.suppress(z3.Z3Exception):  # Out of memory. The last answer stands.
            for answer in improving_answers(subject, options):
                pickle.dump(answer, sys.stdout.buffer)
                sys.stdout.buffer.flush()
        os._exit(0)

    threading.stack_size(STACK)
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    while worker.is_alive() and system.parent_id() == parent and time.monotonic() < end:
        worker.join(POLL_SECONDS * 4)
    sys.stderr.flush()
    os._exit(0 if worker.is_alive() else 1)
