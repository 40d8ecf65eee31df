"""Searches some targets in other processes of probemark's, since one search cannot keep more than two cores busy."""

import contextlib
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Set
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any

import probemark
from probemark import system, tuning
from probemark.analysis.graph import Symbol
from probemark.runtime.pool import Pool
from probemark.runtime.process import CANCEL_POLL_SECONDS
from probemark.session.cache_store import digest
from probemark.session.session import Session
from probemark.verdict.caching.cache import Cache
from probemark.verdict.decision.evidence import Evidence
from probemark.verdict.runs.kept_runs import kept_runs, new_runs

START = "import sys; sys.path.insert(0, sys.argv[1]); from probemark.verdict.side_by_side import serve; serve()"

Reopen = Callable[[Pool], Session]  # Opens the same session in another process, so it must pickle.


class Searchers:
    """They take targets from the end of a list, while the check goes through it from the start."""

    def __init__(self, session: Session, reopen: Reopen) -> None:
        self._session, self._reopen = session, reopen
        self._waiting: deque[Symbol] = deque()
        self._taken: dict[Symbol, Future[Evidence | None]] = {}
        self._lock = threading.Lock()
        self._processes: list[subprocess.Popen[bytes]] = []

    def start(self, symbols: list[Symbol], cleared: Callable[[], Set[Symbol]]) -> None:
        """Does nothing a second time. `cleared` gives the helpers whose edits need not run again."""
        if self._processes or len(symbols) < 2:
            return
        self._waiting = deque(symbols)
        command = [sys.executable, "-P", "-c", START, str(Path(probemark.__file__).parents[1])]
        streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        for _ in range(min(system.usable_cores() // 2, len(symbols) - 1, tuning.MOST_SEARCHERS)):
            with contextlib.suppress(OSError):
                self._processes.append(process := subprocess.Popen(command, **streams, **system.IN_OWN_TREE))
                threading.Thread(target=self._feed, args=(process, cleared), daemon=True).start()

    def take(self, symbol: Symbol) -> Evidence | None:
        """Waits for a search that was begun. None if there is none, or it failed: then the caller is to search."""
        with self._lock:
            if symbol in self._waiting:
                self._waiting.remove(symbol)
            future = self._taken.pop(symbol, None)
        while future:
            self._session.cancel.check()
            with contextlib.suppress(TimeoutError):
                return future.result(CANCEL_POLL_SECONDS)
        return None

    def close(self) -> None:
        """Each has a watchdog, which then ends its workers and deletes its folder."""
        for process in self._processes:
            process.kill()
            process.wait()

    def _feed(self, process: subprocess.Popen[bytes], cleared: Callable[[], Set[Symbol]]) -> None:
        assert process.stdin and process.stdout
        future: Future[Evidence | None] = Future()
        with contextlib.suppress(OSError, EOFError, pickle.PickleError), process.stdin, process.stdout:
            _send(process.stdin, self._reopen)
            is_alike = pickle.load(process.stdout) == _identity(self._session)  # A file may have been saved since.
            while is_alike and (symbol := self._claim(future)):
                _send(process.stdin, (symbol, cleared()))
                future.set_result(pickle.load(process.stdout))
                future = Future()
        future.set_result(None)

    def _claim(self, future: Future[Evidence | None]) -> Symbol | None:
        with self._lock:
            if not self._waiting:
                return None
            self._taken[symbol := self._waiting.pop()] = future
            return symbol


def serve() -> None:
    """A searcher's whole life. Any fault ends it in silence, and the check meets that fault itself."""
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    with Pool() as pool:
        session = pickle.load(requests)(pool)
        cache = Cache(session)
        _send(replies, _identity(session))
        while True:
            symbol, cleared = pickle.load(requests)
            _send(replies, kept_runs(cache, symbol, cleared) or new_runs(cache, symbol, cleared))


def _send(stream: IO[bytes], message: object) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _identity(session: Session) -> str:
    return digest(session.commit, [sorted(version.overlay.items()) for version in session.versions.values()])
