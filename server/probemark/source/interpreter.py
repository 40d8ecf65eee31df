"""Finds the Python in which a project's code runs."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from probemark.errors import UserError
from probemark.source.layout import folders_up_to
from probemark.source.settings import Settings

ASK_POETRY = ("poetry", "env", "info", "--executable")


@dataclass(frozen=True)
class Interpreter:
    executable: str
    origin: str  # Where it was found, in words for the user.


def find_interpreter(
    folder: Path, root: Path, settings: Settings, forced: str | None = None, editor: str | None = None
) -> Interpreter:
    """The Python for code in `folder`: `forced` by the command line, the setting, the `editor`'s, or one found."""
    if forced:
        return _locate(forced, Path.cwd(), "--python")
    if settings.python:
        return _locate(settings.python, settings.folder, "the python setting")
    if editor:
        return _locate(editor, root, "the editor's python option")
    return next(_discover(folders_up_to(folder, root)))


def _locate(given: str, base: Path, origin: str) -> Interpreter:
    """The interpreter for a command, a path or an environment's folder that the user gave, relative to `base`."""
    # Not resolved: the link in a virtual environment is what makes it one.
    path = base / os.path.expanduser(given)
    found = _python_in_environment(path) if path.is_dir() else shutil.which(path if os.sep in given else given)
    if found is None:
        way_out = "Create that environment, or name another interpreter there."
        raise UserError(f"There is no Python interpreter at {given} (from {origin}). {way_out}")
    return Interpreter(os.path.abspath(found), origin)


def _discover(folders: list[Path]) -> Iterator[Interpreter]:
    """The interpreters that a project in these folders may mean, the most likely first."""
    active, path = os.environ.get("VIRTUAL_ENV"), os.get_exec_path()
    if active and "PRE_COMMIT" in os.environ and any(Path(active).glob(".install_state_*")):
        # pre-commit has put the hook's own environment before the project's.
        path = [folder for folder in path if not Path(folder).is_relative_to(active)]
        active = None
    local = [folder / name for folder in folders for name in (".venv", "venv")]
    # The active environment may be ours, or that of a sibling folder; then the file's own is the better guess.
    borrowed = active and (Path(active) == Path(sys.prefix) or any(Path(active).is_relative_to(f) for f in folders))
    environments = [(str(folder), folder.name) for folder in local]
    environments.insert(len(local) if borrowed else 0, (active or "", "VIRTUAL_ENV"))
    for environment, origin in [*environments, (os.environ.get("CONDA_PREFIX", ""), "conda")]:
        if environment and (found := _python_in_environment(Path(environment))):
            yield Interpreter(found, origin)
    for folder in folders:
        if (folder / "poetry.lock").exists() and (found := _printed_executable(ASK_POETRY, folder)):
            yield Interpreter(found, "Poetry")
    if found := shutil.which("python3", path=os.pathsep.join(path)):
        yield Interpreter(_behind_shim(found, folders[0] if folders else Path.cwd()), "PATH")
    yield Interpreter(getattr(sys, "_base_executable", sys.executable), "probemark's own")


def _python_in_environment(folder: Path) -> str | None:
    return shutil.which(str(folder / "bin" / "python"))


def _behind_shim(executable: str, folder: Path) -> str:
    """The interpreter that a version manager's shim starts. A shim needs variables that the worker lacks."""
    if "shims" not in Path(executable).parts:
        return executable
    command = (executable, "-I", "-S", "-c", "import sys; print(sys.executable)")
    return _printed_executable(command, folder) or executable


@functools.cache
def _printed_executable(command: tuple[str, ...], folder: Path) -> str | None:
    """Runs a command that prints the path of an executable, and returns that path. None if it fails."""
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return shutil.which(done.stdout.strip()) if done.returncode == 0 else None
