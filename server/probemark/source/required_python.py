"""Whether an interpreter is one that the project says it runs on."""

import configparser
import contextlib
import functools
import re
import subprocess
import sys
import tomllib
from pathlib import Path

from probemark.source.layout import folders_up_to, read_disk
from probemark.source.settings import text_encoding

OLDEST_PYTHON = (3, 9)
LOWER_BOUND = re.compile(r"(?:>=?|~=?|==|\^)\s*(\d{1,2})(?:\.(\d{1,3}))?")
NEWEST_PYTHON = (3, 15)
IN_SETUP_PY = re.compile(r"""\bpython_requires\s*=\s*["']([^"']+)["']""")


def why_unsupported(executable: str, folder: Path, root: Path, version: str | None = None) -> str | None:
    """What to tell the user, if the nearest `requires-python` at or above `folder` rules the interpreter out,
    or if it is newer than probemark.
    """
    wanted, path = next(filter(None, map(_requirement, folders_up_to(folder, root))), ("", root))
    version = version or _version_of(executable)
    if not version:
        return None
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    with contextlib.suppress(InvalidSpecifier):
        if version not in SpecifierSet(wanted):
            cause = f"{executable} is Python {version}, but {path.relative_to(root)} has requires-python {wanted}."
            return f"{cause} Name a suitable interpreter with --python."
    return why_too_new(executable, version)


def why_too_new(executable: str, version: str) -> str | None:
    """What to tell the user of a Python that is newer than any that probemark was tested with."""
    if tuple(map(int, re.findall(r"\d+", version)[:2])) <= NEWEST_PYTHON:
        return None
    cause = f"{executable} is Python {version}, and probemark knows Python up to {'.'.join(map(str, NEWEST_PYTHON))}."
    return f"{cause} Code with newer syntax may be unverified. Upgrade probemark, or use an older Python."


def oldest_supported(folder: Path, root: Path) -> tuple[int, int]:
    """The oldest Python that the project around a folder supports. If it does not say, probemark's own oldest."""
    wanted, _ = next(filter(None, map(_requirement, folders_up_to(folder, root))), ("", root))
    bounds = [(int(major), int(minor or 0)) for major, minor in LOWER_BOUND.findall(wanted)]
    return min(bounds, default=OLDEST_PYTHON)


def _requirement(folder: Path) -> tuple[str, Path] | None:
    """The Python versions that the folder's packaging files ask for, and the file that says so."""
    for name in ("pyproject.toml", "setup.cfg", "setup.py"):
        data = read_disk(folder / name) or b""
        with contextlib.suppress(
            ValueError, LookupError, TypeError, AttributeError, RecursionError, configparser.Error
        ):
            wanted = _declared_in(name, data.decode(text_encoding(data), "replace").removeprefix("\ufeff"))
            if isinstance(wanted, str):
                return wanted, folder / name
    return None


def _declared_in(name: str, text: str) -> object:
    """The requirement in the text of the packaging file `name`. Raises `LookupError` if it has none."""
    if name == "pyproject.toml":
        tables = tomllib.loads(text)
        return tables.get("project", {}).get("requires-python") or tables["tool"]["poetry"]["dependencies"]["python"]
    if name == "setup.cfg":
        parser = configparser.RawConfigParser()
        parser.read_string(text)
        return parser["options"]["python_requires"]
    return IN_SETUP_PY.findall(text)[0]


@functools.cache
def _version_of(executable: str) -> str | None:
    if executable == sys.executable:
        return ".".join(map(str, sys.version_info[:3]))
    try:
        done = subprocess.run([executable, "-V"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.match(r"Python (\d+\.\d+\.\d+)", done.stdout + done.stderr)
    return found[1] if found else None
