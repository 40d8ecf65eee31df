"""Runs a program that must not reach the network."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping

from .machine import uses_linux

LAUNCHER = "import sys; sys.path.insert(0, sys.argv[1]); import linux; linux.run_offline(sys.argv[2:])"


def output_offline(
    command: list[str], folder: str, variables: Mapping[str, str] | None, seconds: float
) -> bytes | None:
    """What a program prints. None if it fails or takes too long, and where the kernel cannot keep it offline."""
    import subprocess  # Imported late: workers have no use for it.

    if not uses_linux():
        return None
    from .posix.processes import IN_OWN_TREE, end_tree  # type: ignore[attr-defined, unused-ignore]

    launcher = ["-I", "-S", "-B", "-c", LAUNCHER, os.path.join(os.path.dirname(__file__), "posix")]
    words = [sys.executable, *launcher, *command]
    with subprocess.Popen(
        words,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        **IN_OWN_TREE,
    ) as child:
        try:
            output: bytes = child.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            end_tree(child.pid)
            return None
    return None if child.returncode else output
