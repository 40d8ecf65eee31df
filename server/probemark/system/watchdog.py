"""A tiny process that outlives its parent just long enough to end the workers and delete the scratch folder.

This file is its script, so it imports nothing of ours, and as little else as it can before its parent has gone.
"""

import contextlib
import os
import signal
import sys
import time


class Watchdog:
    """The parent's handle. It writes `+PID` and `-PID` lines, whose end tells that it has gone, in any way."""

    def __init__(self, scratch: str) -> None:
        from subprocess import DEVNULL, PIPE, Popen
        from typing import Any

        command = [sys.executable, "-I", "-S", os.path.abspath(__file__), scratch]
        from . import IN_OWN_TREE

        streams: dict[str, Any] = {"stdin": PIPE, "stdout": DEVNULL, "stderr": DEVNULL}
        self._process = Popen(command, cwd=os.path.dirname(scratch), **streams, **IN_OWN_TREE)

    def adopt(self, tree: int) -> None:
        if sys.platform == "win32":
            from .windows.processes import put_into_job

            put_into_job(tree)  # That ends with this process, and no id is kept that could become another's.
        self._tell(f"+{tree}\n")

    def release(self, tree: int) -> None:
        self._tell(f"-{tree}\n")

    def clean_up(self) -> None:
        """Ends the adopted trees and deletes the folder now."""
        self._process.communicate()

    def _tell(self, line: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError, ValueError):
            self._process.stdin.write(line.encode())
            self._process.stdin.flush()


def main(scratch: str) -> None:
    trees: set[int] = set()
    for line in sys.stdin:
        (trees.add if line[0] == "+" else trees.discard)(int(line[1:]))
    if sys.platform != "win32":
        for tree in trees:
            with contextlib.suppress(OSError):
                os.killpg(tree, signal.SIGKILL)
    import shutil

    for _ in range(20):  # A dying worker may still be writing.
        shutil.rmtree(scratch, ignore_errors=True)
        if not os.path.exists(scratch):
            break
        _unlock(scratch)
        time.sleep(0.05)


def _unlock(scratch: str) -> None:
    """Opens up everything, since code under test can give it a mode that keeps even its owner out."""
    for folder, folders, files in os.walk(scratch):
        for path in (os.path.join(folder, name) for name in (*folders, *files)):
            if not os.path.islink(path):
                with contextlib.suppress(OSError):
                    os.chmod(path, 0o700)


if __name__ == "__main__":
    main(sys.argv[1])
