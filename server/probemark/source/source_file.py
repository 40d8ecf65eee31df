"""Which files hold code, how they are named as modules, and how a place in one is given."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import PurePath, PurePosixPath

from probemark.protocol.notebooks.cells import is_notebook

SUFFIX = ".py"
PACKAGE_FILE = f"__init__{SUFFIX}"
SHEBANG = re.compile(rb"#![^\r\n]*(?:[/ \t](?:python|pypy)[\d.]*t?|\buv run\b[^\r\n]*--script)(?:\s|$)")
LONGEST_SHEBANG = 256


def is_source(file: str | PurePath) -> bool:
    """Whether a file's name says that it holds code. `Version.holds_code` knows scripts without a suffix too."""
    return str(file).endswith(SUFFIX)


def is_named_as_code(file: str | PurePath) -> bool:
    """Whether it is a module or a notebook. The copies that Jupyter keeps of those are neither."""
    return is_source(file) or (is_notebook(file) and ".ipynb_checkpoints" not in str(file))


def may_be_script(file: str | PurePath) -> bool:
    """Whether a file has no suffix, so that its first line decides whether it holds code."""
    name = os.path.basename(file)
    return bool(name) and "." not in name[1:]


def is_script(file: str | PurePath, content: bytes | None) -> bool:
    """Whether a file without a suffix starts with a line that has Python run it."""
    return may_be_script(file) and SHEBANG.match((content or b"")[:LONGEST_SHEBANG]) is not None


def is_source_on_disk(path: str | PurePath) -> bool:
    """Whether the file at this path holds code, by its name or by its first line."""
    if not may_be_script(path):
        return is_named_as_code(path)
    try:
        if not os.path.isfile(path):  # Opening a pipe may never end.
            return False
        with open(path, "rb") as file:
            return is_script(path, file.read(LONGEST_SHEBANG))
    except OSError:
        return False


@dataclass(frozen=True)
class SourceFile:
    """A file of code, named by its path below the project's root, with forward slashes."""

    name: str

    @classmethod
    def candidates(cls, module_path: str) -> tuple[SourceFile, SourceFile]:
        """The two files that an import of `shop/tax` can mean: a module and a package."""
        return cls(module_path + SUFFIX), cls(str(PurePosixPath(module_path, PACKAGE_FILE)))

    @property
    def is_package(self) -> bool:
        return self.name.rpartition("/")[2] == PACKAGE_FILE

    @property
    def module_path(self) -> str:
        """`shop/tax`, for both `shop/tax.py` and `shop/tax/__init__.py`."""
        return self.name.removesuffix(SUFFIX).removesuffix("/__init__")


@dataclass(frozen=True, order=True)
class Location:
    """A line of a file, counted from 1. Results hold places as data, and never inside a text."""

    file: str
    line: int
    cell: int | None = None  # In a notebook's result. Then the line counts within that cell.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.cell is None else f"{self.file}:cell {self.cell}:{self.line}"

    @property
    def of_cell(self) -> str:
        """What follows `line 3` in a sentence."""
        return "" if self.cell is None else f" of cell {self.cell}"
