"""Whether an interpreter is one that the project says it runs on."""

from __future__ import annotations

import configparser
import contextlib
import functools
import re
import subprocess
import tomllib
from pathlib import Path

from probemark.source.layout import read_disk
from probemark.source.settings import text_encoding

IN_SETUP_PY = re.compile(r"""\bpython_requires\s*=\s*["']([^"']+)["']""")


def unsupported(executable: str, folder: Path, root: Path, version: str | None = None) -> str | None:
    """What to tell the user, if the nearest `requires-python` at or above `folder` rules the interpreter out."""
    found = (_requirement(above) for above in (folder, *folder.parents) if above.is_relative_to(root))
    wanted, path = next(filter(None, found), ("", root))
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
    for name, read in (("pyproject.toml", _in_toml), ("setup.cfg", _in_cfg), ("setup.py", _in_script)):
        data = read_disk(folder / name) or b""
        with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError, configparser.Error):
            wanted = read(data.decode(text_encoding(data), "replace").removeprefix("\ufeff"))
            if isinstance(wanted, str):
                return wanted, folder / name
    return None


def _in_toml(text: str) -> object:
    return tomllib.loads(text)["project"]["requires-python"]


def _in_cfg(text: str) -> object:
    parser = configparser.RawConfigParser()
    parser.read_string(text)
    return parser["options"]["python_requires"]


def _in_script(text: str) -> object:
    return IN_SETUP_PY.findall(text)[0]


@functools.cache
def _version_of(executable: str) -> str | None:
    try:
        done = subprocess.run([executable, "-V"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.match(r"Python (\d+\.\d+\.\d+)", done.stdout + done.stderr)
    return found[1] if found else None
