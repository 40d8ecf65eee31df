"""Whether an interpreter is one that the project says it runs on."""

from __future__ import annotations

import configparser
import contextlib
import functools
import re
import subprocess
import tomllib
from pathlib import Path

from probemark.source.layout import folders_up_to, read_disk
from probemark.source.settings import text_encoding

IN_SETUP_PY = re.compile(r"""\bpython_requires\s*=\s*["']([^"']+)["']""")


def why_unsupported(executable: str, folder: Path, root: Path, version: str | None = None) -> str | None:
    """What to tell the user, if the nearest `requires-python` at or above `folder` rules the interpreter out."""
    wanted, path = next(filter(None, map(_requirement, folders_up_to(folder, root))), ("", root))
    version = wanted and (version or _version_of(executable))
    if not version:
        return None
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    with contextlib.suppress(InvalidSpecifier):
        if version not in SpecifierSet(wanted):
            return (
                f"{executable} is Python {version}, but {path.relative_to(root)} has requires-python {wanted}. "
                "Name a suitable interpreter with --python."
            )
    return None


def _requirement(folder: Path) -> tuple[str, Path] | None:
    """The Python versions that the folder's packaging files ask for, and the file that says so."""
    readers = {"pyproject.toml": _from_pyproject, "setup.cfg": _from_setup_cfg, "setup.py": _from_setup_py}
    for name, read in readers.items():
        data = read_disk(folder / name) or b""
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError, configparser.Error):
            wanted = read(data.decode(text_encoding(data), "replace").removeprefix("\ufeff"))
            if isinstance(wanted, str):
                return wanted, folder / name
    return None


def _from_pyproject(text: str) -> object:
    return tomllib.loads(text)["project"]["requires-python"]


def _from_setup_cfg(text: str) -> object:
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    return parser["options"]["python_requires"]


def _from_setup_py(text: str) -> object:
    return IN_SETUP_PY.findall(text)[0]


@functools.cache
def _version_of(executable: str) -> str | None:
    try:
        done = subprocess.run([executable, "-V"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.match(r"Python (\d+\.\d+\.\d+)", done.stdout + done.stderr)
    return found[1] if found else None
