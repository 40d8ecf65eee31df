"""Finds the Python in which a project's code runs."""

import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from probemark import system
from probemark.errors import UserError
from probemark.source.layout import folders_up_to, read_disk
from probemark.source.settings import Settings

# For each tool: the files and the table that show that a project uses it, and the command that prints its environment.
TOOLS = {
    "Poetry": (("poetry.lock",), b"[tool.poetry]", ("poetry", "env", "info", "--path")),
    "pipenv": (("Pipfile",), None, ("pipenv", "--venv")),
    "Hatch": (("hatch.toml",), b"hatch", ("hatch", "env", "find")),
}
ACTIVE = ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV")
LAUNCHERS = ("py.exe", "python.bat")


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
    found = (
        _python_in_environment(path)
        if path.is_dir()
        else system.find_program(str(path) if os.sep in given or "/" in given else given)
    )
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
    # The active environment may be ours, or that of a sibling folder; then the file's own is the better guess.
    borrowed = active and (Path(active) == Path(sys.prefix) or any(Path(active).is_relative_to(f) for f in folders))
    activated = [(Path(active), "VIRTUAL_ENV")] if active else []
    conda = os.environ.get("CONDA_PREFIX")
    # conda's `base` is active in every shell, whatever the project. Another of its environments was chosen.
    is_base = os.environ.get("CONDA_DEFAULT_ENV", "base") == "base"
    in_conda = [(Path(conda), "conda")] if conda else []
    yield from _interpreters_in([] if borrowed else activated)
    yield from _interpreters_in(_in_project(folders))
    yield from _interpreters_in([*activated, *([] if is_base else in_conda)])
    yield from _interpreters_in(_kept_by_tools(folders, os.pathsep.join(path)))
    yield from _interpreters_in(in_conda)
    for command in system.PYTHON_COMMANDS:
        if found := system.find_program(command, path=os.pathsep.join(path)):
            yield Interpreter(_behind_shim(found, folders[0] if folders else Path.cwd()), "PATH")
    yield Interpreter(getattr(sys, "_base_executable", sys.executable), "probemark's own")


def _in_project(folders: list[Path]) -> Iterator[tuple[Path, str]]:
    """The places at which a project may have its environment, each with its name for the user."""
    for_uv = os.environ.get("UV_PROJECT_ENVIRONMENT")
    for folder in folders:
        if for_uv and (folder / "uv.lock").exists():
            yield folder / for_uv, "UV_PROJECT_ENVIRONMENT"
        yield from ((folder / name, name) for name in (".venv", "venv"))
        yield folder / ".pixi" / "envs" / (os.environ.get("PIXI_ENVIRONMENT_NAME") or "default"), "pixi"


def _kept_by_tools(folders: list[Path], path: str) -> Iterator[tuple[Path, str]]:
    """The environments that the project's tools keep elsewhere. Only they can tell where."""
    for folder in folders:
        project = read_disk(folder / "pyproject.toml") or b""
        for name, (files, table, command) in TOOLS.items():
            is_used = any((folder / file).exists() for file in files) or (table is not None and table in project)
            program = system.find_program(command[0], path=path) if is_used else None
            if program and (printed := _printed((program, *command[1:]), folder, path)):
                yield Path(printed), name


def _interpreters_in(environments: Iterable[tuple[Path, str]]) -> Iterator[Interpreter]:
    return (Interpreter(found, origin) for folder, origin in environments if (found := _python_in_environment(folder)))


def _python_in_environment(folder: Path) -> str | None:
    return next(filter(None, (system.find_program(str(folder / name)) for name in system.PYTHONS_IN_ENVIRONMENT)), None)


def _behind_shim(executable: str, folder: Path) -> str:
    """The interpreter that a launcher or a version manager's shim starts. Those need variables that workers lack."""
    with contextlib.suppress(OSError), open(executable, "rb") as file:
        if file.read(2) != b"#!" and Path(executable).name.lower() not in LAUNCHERS:
            return executable
    printed = _printed((executable, "-I", "-S", "-c", "import sys; print(sys.executable)"), folder, None)
    return system.find_program(printed or executable) or executable


@functools.cache
def _printed(command: tuple[str, ...], folder: Path, path: str | None) -> str | None:
    """The last line that a command prints, or None if it fails. A tool would answer with an active environment."""
    variables = {name: text for name, text in os.environ.items() if name not in ACTIVE} | (
        {"PATH": path} if path else {}
    )
    try:
        done = subprocess.run(
            command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout).strip().rpartition("\n")[2] if done.returncode == 0 else None
