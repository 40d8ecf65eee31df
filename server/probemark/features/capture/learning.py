"""A capture of the project's tests for someone who has no terminal: it finds the command, and tells how it went."""

from __future__ import annotations

import shlex
import subprocess
from pathlib import Path
from typing import Any

from probemark import system
from probemark.analysis.edits import NEW
from probemark.engine.change import Change
from probemark.errors import UserError
from probemark.features.capture.command import Capture, describe_capture
from probemark.source.layout import MARKERS

HAS_PYTEST = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('pytest'))"


class Learning:
    def __init__(self, change: Change, file: str, command: list[str]) -> None:
        """The tests are those of the package that `file` is in, run by its interpreter."""
        root, file = change.versions[NEW].root, file or "any.py"
        inside = (folder for folder in (root / file).parents if folder.is_relative_to(root))
        folder = next((folder for folder in inside if any((folder / name).exists() for name in MARKERS)), root)
        python = change.interpreter(file).executable
        self._capture = Capture(root, folder, python=python)
        self._command = command or shlex.split(change.settings(file).test_command) or _usual(python, folder)

    def start(self) -> subprocess.Popen[bytes]:
        """In a process group of its own, and with no way to the editor's pipes."""
        nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return self._capture.start(self._command, **system.IN_OWN_TREE, **nowhere)

    def finish(self, process: subprocess.Popen[bytes]) -> dict[str, Any]:
        code, summary = self._capture.finish(process), self._capture.summary
        failed = f" `{shlex.join(self._command)}` ended with exit code {code}; run it to see why." if code else ""
        if nothing := self._capture.why_nothing():
            raise UserError(f"{nothing}{failed} The test-command setting names another command.")
        return {"message": f"{describe_capture(summary)}{failed}", **summary.as_json()}


def _usual(python: str, folder: Path) -> list[str]:
    if (folder / "manage.py").exists():
        return ["python", "manage.py", "test"]
    if subprocess.run([python, "-c", HAS_PYTEST], stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
        return ["python", "-m", "pytest", "-q"]
    is_plain_folder = (folder / "tests").is_dir() and not (folder / "tests" / "__init__.py").exists()
    return ["python", "-m", "unittest", "discover", *(["-s", "tests"] if is_plain_folder else [])]
