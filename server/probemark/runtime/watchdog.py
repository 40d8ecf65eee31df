"""A tiny process that outlives its parent just long enough to end the workers and delete the scratch folder.

It reads `+PID` and `-PID` lines. The end of its input means that the parent has gone, however that happened.
"""

import contextlib
import os
import signal
import sys
import time


def main(scratch: str) -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    import shutil

    for _ in range(20):  # A dying worker may still be writing.
        shutil.rmtree(scratch, ignore_errors=True)
        if not os.path.exists(scratch):
            break
        _unlock(scratch)
        time.sleep(0.05)


def _unlock(scratch: str) -> None:
    """Code under test can make a folder with a mode that keeps even its owner out."""
    for folder, names, _ in os.walk(scratch):
        for path in (os.path.join(folder, name) for name in names):
            if not os.path.islink(path):
                with contextlib.suppress(OSError):
                    os.chmod(path, 0o700)


if __name__ == "__main__":
    main(sys.argv[1])
