"""Stops work that a newer request has made pointless."""

import threading


class Cancelled(Exception):
    pass


class Cancel:
    """Set from any thread; noticed wherever the engine waits for a worker."""

    def __init__(self) -> None:
        self._event = threading.Event()

    def set(self) -> None:
        self._event.set()

    def check(self) -> None:
        if self._event.is_set():
            raise Cancelled
