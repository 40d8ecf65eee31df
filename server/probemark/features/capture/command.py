"""Runs the user's command as it is, outside the sandbox, with the recorder in every Python that it starts."""

import contextlib
import fnmatch
import hashlib
import os
import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from probemark.errors import UserError
from probemark.features.capture.spool import CaptureSummary, Spool
from probemark.source.interpreter import find_interpreter
from probemark.source.layout import exclude_patterns
from probemark.source.required_python import why_unsupported
from probemark.source.settings import Settings, load_settings

RECORDER = Path(__file__).parents[2] / "worker" / "recording"
COLLECT_SECONDS = 2.0


class Capture:
    def __init__(self, root: Path, folder: Path, modules: Sequence[str] = (), python: str | None = None) -> None:
        """`python`, if given, is the interpreter that a bare `python` or `pytest` in the command runs in."""
        self.root, self._folder, self.modules = root, folder, list(modules)
        self._settings = load_settings(folder, root)
        self._python = python and find_interpreter(folder, root, self._settings, python).executable
        if self._python and (problem := why_unsupported(self._python, folder, root)):
            raise UserError(problem)
        self.summary = CaptureSummary()

    def start(self, command: Sequence[str], **streams: Any) -> subprocess.Popen[bytes]:
        """Starts the command with the recorder in its environment. `streams` go to `Popen`. Call `finish` next."""
        plan = {
            "root": os.path.realpath(self.root),
            "modules": self.modules,
            "excluded": _exclusion_regex(self._settings),
            "stamp": hashlib.sha1((RECORDER / "marks.py").read_bytes()).hexdigest(),
        }
        self._spool = Spool.create(self.root, plan)
        self.summary = self._spool.summary
        paths = [str(RECORDER / "start"), *filter(None, [os.environ.get("PYTHONPATH")])]
        added = {"PROBEMARK_CAPTURE": str(self._spool.folder), "PYTHONPATH": os.pathsep.join(paths)}
        if self._python:
            added["PATH"] = os.pathsep.join([os.path.dirname(self._python), *os.get_exec_path()])
            command = [*self._in_python(command[0], self._python), *command[1:]]
        if not os.path.dirname(command[0]):  # Windows would look beside our own interpreter first, and only for `.exe`.
            command = [shutil.which(command[0], path=added.get("PATH")) or command[0], *command[1:]]
        try:
            return subprocess.Popen(command, cwd=self._folder, env=os.environ | added, close_fds=False, **streams)
        except (OSError, ValueError) as error:
            shutil.rmtree(self._spool.folder, ignore_errors=True)
            cause = getattr(error, "strerror", error)
            raise UserError(f"Cannot run {command[0]}: {cause}. Give a command that works in this folder.") from None

    def finish(self, process: subprocess.Popen[bytes]) -> int:
        """Stores recorded calls until the command ends, and returns its exit code as a shell reports it."""
        pause = COLLECT_SECONDS
        while process.returncode is None:
            try:
                process.wait(pause)
            except subprocess.TimeoutExpired:
                began = time.process_time()
                with contextlib.suppress(UserError):  # The command goes on, and the last attempt reports it.
                    self._spool.collect()
                pause = max(COLLECT_SECONDS, (time.process_time() - began) * 50)
        self._spool.finish()
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    def wrong_python_warning(self) -> str | None:
        """A warning if the project does not support the Python that ran its code. Tools may bring other Pythons."""
        pythons, working = self.summary.pythons, self.summary.working
        used = [working] if working else list(pythons)
        problems = (why_unsupported(item, self._folder, self.root, pythons[item]) for item in used)
        return next(filter(None, problems), None)

    @staticmethod
    def _in_python(program: str, python: str) -> list[str]:
        """The words that run `program`, with a bare `python` or `pytest` taken from the interpreter `python`."""
        if re.fullmatch(r"python3?", program):
            return [python]
        is_missing = program == "pytest" and not os.path.exists(Path(python).with_name(program))
        return [python, "-m", program] if is_missing else [program]


def _exclusion_regex(settings: Settings) -> str:
    """A regular expression for the paths that `is_excluded` accepts, since the recorder cannot import that."""
    patterns = exclude_patterns(settings)
    # Newer versions of `fnmatch.translate` write syntax that older interpreters do not know.
    plain = (fnmatch.translate(pattern).replace("(?>", "(?:").replace(r"\z", r"\Z") for pattern in patterns)
    return "|".join(f"(?:^|/){pattern}" for pattern in plain) or "(?!)"
