"""How long each thread has waited for workers to start. Without `fork`, each start takes an import."""

import contextlib
import threading
import time
from collections.abc import Iterator


class _Waited(threading.local):
    seconds = 0.0


_waited = _Waited()


def seconds_waited_for_starts() -> float:
    return _waited.seconds


@contextlib.contextmanager
def waiting_for_start() -> Iterator[None]:
    started = time.monotonic()
    yield
    _waited.seconds += time.monotonic() - started
